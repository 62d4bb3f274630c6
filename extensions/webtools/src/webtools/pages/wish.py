"""What a caller wants to see of a page, and which argument counts where several compete."""

import re
from dataclasses import dataclass

from webtools.base.errors import WebError
from webtools.conversion.jobs import Converted
from webtools.conversion.views import Selection
from webtools.reading import LinkStyle

QUERY_CHARS = 4000  # the budget of a page's passages, unless the caller names one

_PDF_PAGE = re.compile(r"(?:^|&)page=(\d{1,9})")


@dataclass(frozen=True)
class Wish:
    style: LinkStyle
    offset: int = 0
    page: int = 0
    query: str = ""
    max_chars: int | None = None
    full: bool = False
    images: bool = False  # whether the caller can be shown pictures
    for_search: bool = False  # a search hit is searched whole, whatever its fragment


def select(
    wish: Wish, fragment: str, converted: Converted, cap: int
) -> tuple[Selection, list[str]]:
    """Decide where to read, and check that the place exists. Also returns what was ignored."""
    page_count = converted.about.page_count
    offset, page, query = wish.offset, wish.page, wish.query
    notes = []
    if page and not page_count:
        if not offset and page > 1:
            raise WebError("usage", "Only a PDF has pages. To read on, pass offset instead.")
        notes.append("Ignored: page, as this is no PDF.")
        page = 0
    fragment_page = _PDF_PAGE.search(fragment) if page_count else None

    given = {"offset": offset, "page": page, "query": query, "#fragment": fragment}
    winner, *losers = [name for name, value in given.items() if value] or [""]
    if winner == "query" and not fragment_page:
        losers = []  # the query searches the fragment's section
    if losers:
        notes.append(f"Ignored: {', '.join(losers)}, as {winner} comes first.")
    if "page" in losers:
        page = 0
    if "query" in losers:
        query = ""
    if "#fragment" in losers:
        fragment = ""
    elif fragment_page:
        page, fragment = int(fragment_page[1]), ""

    if offset and offset >= converted.total_chars:
        end = converted.total_chars
        message = f"offset={offset} is past the end of the page, {end}. Give a lower one."
        raise WebError("usage", message)
    if page > page_count:
        message = f"page={page} is past the end. The PDF has pages 1 to {page_count}."
        raise WebError("usage", message)
    budget = min(cap, wish.max_chars or (QUERY_CHARS if query else cap))
    return Selection(budget, wish.style, offset, page, query, fragment, wish.full), notes
