"""DuckDuckGo's HTML endpoint. First page only: asking for a later one provokes a block."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

from webtools.base.errors import WebError
from webtools.net.reply import Reply
from webtools.search.provider import (
    Blocked,
    Hit,
    Provider,
    Query,
    Request,
    Unrecognised,
    fit,
    quote_commands,
)

if TYPE_CHECKING:
    from turbohtml import Element

MAX_QUERY = 499
# Country first. Where a country has several, the first serves languages that are not listed.
_REGIONS = """ar-es au-en at-de be-nl be-fr br-pt bg-bg ca-en ca-fr cl-es cn-zh co-es hr-hr cz-cs
dk-da ee-et fi-fi fr-fr de-de gr-el hk-tzh hu-hu is-is in-en id-en ie-en il-en it-it jp-jp kr-kr
lv-lv lt-lt my-en mx-es nl-nl nz-en no-no pk-en pe-es ph-en pl-pl pt-pt ro-ro ru-ru xa-ar sg-en
sk-sk sl-sl za-en es-es es-ca se-sv ch-de ch-fr tw-tzh th-en tr-tr us-en us-es ua-uk uk-en vn-en"""
_COUNTRIES = {"gb": "uk", "si": "sl", "sa": "xa", "sl": "none"}  # where ISO's code is not theirs
_CHALLENGE = 'form#challenge-form, #anomaly-modal, [class*="anomaly-modal"]'
_OWN = r"(?:(?:https?:)?//(?:\w+\.)?duckduckgo\.com)?"


def request(query: Query, region: str, key: str) -> Request:
    # A !bang redirects to another site; a backslash in front, to the first hit.
    text, cut = fit(quote_commands(query.text, r"!|^\\"), MAX_QUERY, query.site)
    code = _region(region)
    fields = {"q": text, "kl": code or "wt-wt"}
    if query.recency:
        fields["df"] = query.recency[0]
    unapplied = ("region",) if region and not code else ()
    return Request({"Accept": "text/html"}, parameters=fields, unapplied=unapplied, cut=cut)


def _region(region: str) -> str:
    language, _, country = region.lower().partition("-")
    country = _COUNTRIES.get(country, country)
    codes = [code for code in _REGIONS.split() if code.startswith(f"{country}-")]
    if f"{country}-{language}" in codes:
        return f"{country}-{language}"
    return codes[0] if codes else "xa-ar" if language == "ar" else ""


def parse(reply: Reply) -> list[Hit]:
    import turbohtml

    from webtools.formats.plain import decode

    # Only elements decide: the page echoes the query, and a snippet can quote any marker.
    page = turbohtml.parse(decode(reply.body, reply.content_type))
    if page.select_one(_CHALLENGE):
        raise Blocked("a bot check")
    if reply.status in (202, 403, 418, 429):
        raise Blocked(f"HTTP {reply.status}")
    if reply.status == 303:  # its answer to a !bang; it has not searched, and has not blocked
        raise WebError(
            "http", "it took the query for a command (HTTP 303). Reword it without ! or \\"
        )
    if reply.status != 200:
        raise WebError("http", f"HTTP {reply.status}")
    hits = [hit for block in page.select("#links .result:not(.result--ad)") if (hit := _hit(block))]
    if not hits and not page.select_one(".result--no-result"):
        raise Unrecognised(reply)
    return hits


def _hit(block: Element) -> Hit | None:
    if (link := block.select_one("a.result__a")) is None:
        return None
    url = (link.attr("href") or "").strip()
    if wrapped := re.match(rf"{_OWN}/l/?\?(?:[^&]*&)*?uddg=([^&]*)", url):
        url = unquote(wrapped[1])
    if re.match(rf"{_OWN}/y\.js", url):  # an ad
        return None
    snippet = block.select_one(".result__snippet")
    date = "".join(span.text for span in block.select(".result__extras__url > span"))
    return Hit(link.text, url, "" if snippet is None else snippet.text, date)


PROVIDER = Provider(
    "duckduckgo", "DuckDuckGo", "https://html.duckduckgo.com/html/", request, parse, strict=True
)
