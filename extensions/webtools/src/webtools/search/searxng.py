"""A SearXNG instance of the user's choice."""

from webtools.base.errors import WebError
from webtools.net.reply import REDIRECTS, Reply
from webtools.search.provider import (
    Blocked,
    Hit,
    Provider,
    Query,
    Request,
    failure,
    fit,
    hits_from,
    quote_commands,
    quoted,
    read_json,
)

MAX_QUERY = 499  # that of DuckDuckGo, which is among the usual engines


def request(query: Query, region: str, key: str) -> Request:
    # These words would choose an engine or redirect, choose a language, and set a time limit.
    text, cut = fit(quote_commands(query.text, r"!|:\w|<\d"), MAX_QUERY, query.site)
    fields = {"q": text, "format": "json", "time_range": query.recency, "language": region}
    parameters = {name: value for name, value in fields.items() if value}
    return Request({"Accept": "application/json"}, parameters=parameters, cut=cut)


def parse(reply: Reply) -> list[Hit]:
    body = read_json(reply.body)
    if reply.status == 403:
        raise WebError("http", "HTTP 403; the instance must list json in its search.formats")
    if reply.status in (401, 404, *REDIRECTS):
        raise WebError("http", f"HTTP {reply.status}; the user should check searxng_url")
    if reply.status == 429:
        # Its limiter turns every program away, however slowly it asks.
        remedy = "the user must add this machine to pass_ip in its limiter.toml, or turn it off"
        raise Blocked(f"HTTP 429; if the instance's limiter is on, waiting will not help: {remedy}")
    if reply.status != 200:
        raise failure(reply.status, reply.api_message())
    hits = hits_from(body["results"], "content", "publishedDate")
    if not hits and (down := body.get("unresponsive_engines")):
        # One engine that is always down would otherwise turn each empty search into a long rest.
        reasons = ", ".join(": ".join(map(str, engine)) for engine in down)
        raise Blocked(quoted(reasons, "its engines did not answer"), seconds=10)
    return hits


PROVIDER = Provider("searxng", "SearXNG", "", request, parse, keeps_to_site=False)
