"""Tavily's search API, with a key or in its keyless mode."""

import re

from webtools.net.reply import Reply
from webtools.search.provider import (
    Hit,
    Provider,
    Query,
    Request,
    failure,
    fit,
    hits_from,
    post_json,
    read_json,
)

MAX_QUERY = 400
_COUNTRIES = """AE united arab emirates, AR argentina, AT austria, AU australia, BD bangladesh,
BE belgium, BG bulgaria, BR brazil, CA canada, CH switzerland, CL chile, CN china, CO colombia,
CZ czech republic, DE germany, DK denmark, EE estonia, EG egypt, ES spain, FI finland, FR france,
GB united kingdom, GR greece, HR croatia, HU hungary, ID indonesia, IE ireland, IL israel,
IN india, IS iceland, IT italy, JP japan, KE kenya, KR south korea, LT lithuania, LU luxembourg,
LV latvia, MA morocco, MX mexico, MY malaysia, NG nigeria, NL netherlands, NO norway,
NZ new zealand, PE peru, PH philippines, PK pakistan, PL poland, PT portugal, RO romania,
RS serbia, RU russia, SA saudi arabia, SE sweden, SG singapore, SI slovenia, SK slovakia,
TH thailand, TR turkey, TW taiwan, UA ukraine, US united states, VN vietnam, ZA south africa"""


def request(query: Query, region: str, key: str) -> Request:
    text, cut = fit(query.text, MAX_QUERY)
    country = dict(re.findall(r"([A-Z]{2}) ([a-z ]+)", _COUNTRIES)).get(region[-2:])
    body = {
        "query": text,
        "max_results": query.max_results,
        "search_depth": "basic",
        "include_domains": query.site and [query.site],
        "time_range": query.recency,
        "country": country,
    }
    return post_json(
        {name: value for name, value in body.items() if value},
        {"Authorization": f"Bearer {key}"} if key else {"X-Tavily-Access-Mode": "keyless"},
        unapplied=("region",) if region and not country else (),
        cut=cut,
    )


def parse(reply: Reply) -> list[Hit]:
    body = read_json(reply.body)
    if isinstance(error := body.get("error"), dict):  # the keyless mode's own form
        status = 429 if "cap_reached" in str(error.get("code")) else reply.status
        seconds = error.get("retry_after_seconds", 0)
        raise failure(status, reply.api_message(), seconds if type(seconds) in (int, float) else 0)
    if reply.status != 200:
        raise failure(reply.status, reply.api_message())
    return hits_from(body["results"], "content", "published_date")


PROVIDER = Provider(
    "tavily", "Tavily", "https://api.tavily.com/search", request, parse, "TAVILY_API_KEY"
)
