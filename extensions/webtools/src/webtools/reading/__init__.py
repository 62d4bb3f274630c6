"""From a Document to a view of it within a budget. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from webtools.base.errors import WebError
from webtools.base.text import one_line, ranges
from webtools.document import PAGE_SPAN, Document
from webtools.reading.outline import outline
from webtools.reading.phrasings import split_phrasings
from webtools.reading.sections import Sections
from webtools.reading.window import window
from webtools.reading.writer import LinkStyle, Writer

__all__ = [
    "LinkStyle",
    "Match",
    "Passage",
    "View",
    "ask",
    "focus",
    "rank",
    "read_on",
    "split_phrasings",
    "total_chars",
]

Match = Literal["sure", "weak", "none"]

OUTLINE_SHARE = 5  # an outline takes at most a fifth of a page's budget
MUCH_SKIPPED = 1000  # characters; also a third of what was passed over or shown


@dataclass
class View:
    text: str  # with its links' targets still open, see `LinkStyle.finish`
    next_offset: int | None
    notes: list[str] = field(default_factory=list)
    pages: range = range(0)  # of a PDF, those that were read in order
    match: Match | None = None  # None without a query
    score: float = 0  # from 0 to 1: how well the best passage answers, comparable between pages


class Passage(NamedTuple):
    score: float
    start: int  # in `document.whole.text`
    end: int


def total_chars(document: Document) -> int:
    return document.page_count * PAGE_SPAN if document.in_parts else len(document.whole.text)


def read_on(
    document: Document,
    budget: int,
    style: LinkStyle | None = None,
    offset: int = 0,
    page: int = 0,
    fragment: str = "",
    *,
    full: bool = False,
) -> View:
    """The text in order: from an offset, a PDF's page, a fragment's section, or the top."""
    whole, notes = document.whole, []
    start, stop = whole.position(offset), len(whole.text)
    if page:
        start = whole.page_start(page)
    elif fragment and (section := Sections.of(whole).find(fragment)):
        start, stop = section
        full = full or not whole.blocks[whole.block_at(start)].main
    elif fragment and fragment.lower() != "top":
        notes.append(f"The page has no #{one_line(fragment, 80)}; this is its start.")
    writer = Writer(document, budget, style)
    shown = window(writer, start, stop, budget, full=full)
    text = shown.text
    if shown.end < stop and not offset and not page:
        room = budget // OUTLINE_SHARE
        # From a little before the end of the window, which shrinks to make room.
        if contents := outline(document, room, max(shown.end - room, start + 1), stop, full=full):
            shown = window(writer, start, stop, budget - len(contents) - 2, full=full)
            contents = outline(document, len(contents), shown.end, stop, full=full)
            text = f"{shown.text.rstrip()}\n\n{contents}" if contents else shown.text

    total, end = total_chars(document), whole.offset(shown.end)
    view = View(text, end if end < total else None, notes)
    extent = f"characters {start}-{end} of {total}"
    if document.page_count:
        view.pages = range(whole.page_at(start), whole.page_at(max(shown.end - 1, start)) + 1)
        pages = f"{ranges(view.pages, 'page')} of {document.page_count}"
        extent = pages if document.in_parts else f"{extent} ({pages})"
    if view.next_offset is not None:
        notes.append(f"Shown: {extent}. Continue with offset={end}, or pass a query.")
    elif start or offset or page:
        notes.append(f"Shown: {extent}, the end.")
    if shown.skipped >= max(MUCH_SKIPPED, (shown.end - start) // 3):
        notes.append(f"{shown.skipped} characters of menus, sidebars or comments were left out;")
        notes.append("full=true shows them.")
    return view


def ask(
    document: Document,
    query: str,
    budget: int,
    style: LinkStyle | None = None,
    fragment: str = "",
    *,
    full: bool = False,
) -> View:
    """The passages that answer `query` or, if there are none, the outline."""
    from webtools.reading.passages import answer

    found = answer(Writer(document, budget, style), query)
    missing = one_line(", ".join(found.ranking.missing), 200)
    lacks = f" Not on the page: {missing}." if missing else ""
    if not found.runs:
        contents = outline(document, budget)
        remedy = "pass an offset from its outline" if contents else "leave out the query"
        note = f"No passage matches the query.{lacks} Try other words, or {remedy}."
        return View(contents, None, [note], match="none")
    total = total_chars(document)
    size = f"{document.page_count} pages" if document.page_count else f"{total} characters"
    weak = " They match few of the query's words, and may not answer it." * found.ranking.weak
    note = f"Shown: the best passages of {size}.{weak}{lacks} To read on, pass a passage's offset."
    end = document.whole.offset(found.runs[-1][1])
    match: Match = "weak" if found.ranking.weak else "sure"
    next_offset = end if end < total else None
    return View(found.text, next_offset, [note], match=match, score=found.ranking.share)


def rank(document: Document, query: str) -> list[Passage]:
    """The best passages for `query`, the best first, however few of its words they have."""
    from webtools.reading.ranking import Passages

    passages = Passages.of(document.whole)
    scores: dict[int, float] = {}
    for phrasing in split_phrasings(query):
        best = passages.rank(phrasing).best
        for score, index in best:
            scores[index] = scores.get(index, 0) + score / best[0][0]
    found = (Passage(s, passages.starts[i], passages.ends[i]) for i, s in scores.items())
    return sorted(found, key=lambda passage: -passage.score)


def focus(document: Document, query: str | Sequence[str], budget: int) -> str:
    if isinstance(query, list | tuple) and all(isinstance(part, str) for part in query):
        query = "; ".join(query)
    if not (isinstance(query, str) and query.strip() and isinstance(budget, int) and budget > 0):
        raise WebError("usage", 'Give a query and a budget, as in focus("set a timeout", 1500).')
    view = ask(document, query, budget)
    if view.match != "none":
        return view.text
    line = "No passage matches the query.\n\n"
    return (line + outline(document, budget - len(line)))[:budget].rstrip()
