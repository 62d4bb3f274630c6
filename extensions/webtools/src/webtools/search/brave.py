"""Brave's web search API, which needs a key."""

import html
import re
from dataclasses import replace

from webtools.net.reply import Reply
from webtools.search.provider import (
    BadKey,
    Hit,
    Provider,
    Query,
    Request,
    Unrecognised,
    failure,
    fit,
    hits_from,
    quoted,
    read_json,
)

MAX_QUERY, MAX_WORDS = 400, 50
# Brave rejects a request with any other country or language.
_COUNTRIES = """AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL
PT RU SA SE TR TW US ZA"""
_LANGUAGES = """ar bg bn ca cs da de en es et eu fi fr gl gu he hi hr hu is it kn ko lt lv ml mr ms
nb nl pa pl ro ru sk sl sr sv ta te th tr uk vi"""
_IRREGULAR = {
    **{"ja": "jp", "no": "nb", "pt": "pt-pt", "pt-BR": "pt-br"},
    **{"zh": "zh-hans", "zh-HK": "zh-hant", "zh-TW": "zh-hant"},
}


def request(query: Query, region: str, key: str) -> Request:
    text, cut = fit(query.text, MAX_QUERY, query.site, MAX_WORDS)
    language, _, country = region.partition("-")
    spelling = _IRREGULAR.get(region) or _IRREGULAR.get(language, "")
    fields = {
        "q": text,
        "count": str(query.max_results),
        "text_decorations": "false",
        "result_filter": "web",
        "freshness": query.recency and f"p{query.recency[0]}",
        "country": country if country in _COUNTRIES.split() else region and "ALL",
        "search_lang": language if language in _LANGUAGES.split() else spelling,
    }
    return Request(
        {"Accept": "application/json", "X-Subscription-Token": key},
        parameters={name: value for name, value in fields.items() if value},
        unapplied=("region",) if fields["country"] == "ALL" else (),
        cut=cut,
    )


def parse(reply: Reply) -> list[Hit]:
    body = read_json(reply.body)
    if reply.status != 200:
        error = body["error"] if isinstance(body.get("error"), dict) else {}
        if error.get("code") == "SUBSCRIPTION_TOKEN_INVALID":
            raise BadKey(quoted(reply.api_message(), f"HTTP {reply.status}"))
        # The seconds until each window starts again: that of one second, then that of a month.
        resets = re.findall(r"\d{1,9}", reply.headers.get("x-ratelimit-reset", "")) or ["0"]
        seconds = int(resets[-1 if error.get("code") == "QUOTA_LIMITED" else 0])
        raise failure(reply.status, reply.api_message(), seconds if reply.status == 429 else 0)
    if body.get("web") is None:
        if body.get("type") != "search":
            raise Unrecognised(reply)
        return []
    hits = hits_from(body["web"]["results"], "description", "page_age")
    return [replace(hit, title=_plain(hit.title), snippet=_plain(hit.snippet)) for hit in hits]


def _plain(text: str) -> str:
    return html.unescape(re.sub("</?strong>", "", text))


PROVIDER = Provider(
    "brave",
    "Brave",
    "https://api.search.brave.com/res/v1/web/search",
    request,
    parse,
    key_variable="BRAVE_API_KEY",
    needs_key=True,
    gap=1.1,  # one a second on the smallest plan
)
