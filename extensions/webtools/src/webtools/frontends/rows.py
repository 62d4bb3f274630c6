"""The summary that Pi shows of a collapsed result: one line for each hit or page."""

import re
from typing import Any

from webtools.base.text import one_line
from webtools.results import Page, Result

LABEL_CHARS = 80
LINE_CHARS = 500
_MATCHES = {"sure": "passages found", "weak": "weak match", "none": "no match"}


def row(item: Result | Page) -> dict[str, Any]:
    page = item.page if isinstance(item, Result) else item  # a hit may come with its page
    address = re.sub(r"^https?://(www\.)?", "", item.url)
    failed = bool(page and page.error)
    facts = _outcome(page) if page else []
    if item.title and not failed:
        facts.append(address)
    return {
        "number": item.number,
        "label": one_line(item.title or address, LABEL_CHARS),
        "note": one_line(" · ".join(facts), LINE_CHARS),
        "failed": failed,
    }


def _outcome(page: Page) -> list[str]:
    if page.error:
        count = len(page.suggestions)
        offers = [f"{count} {'page' if count == 1 else 'pages'} suggested"] if count else []
        return [*offers, page.error.message]
    if page.match == "none":
        return [_MATCHES[page.match]]
    shown = len(page.text)
    if page.page_count:
        size = f"{shown:,} characters from a {page.page_count:,}-page PDF"
    elif shown < page.total_chars:
        size = f"{shown:,} of {page.total_chars:,} characters"
    else:
        size = f"{shown:,} characters"
    return [_MATCHES[page.match], size] if page.match else [size]
