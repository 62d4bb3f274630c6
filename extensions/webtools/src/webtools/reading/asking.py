"""Putting a question to a document."""

from collections.abc import Sequence
from typing import NamedTuple

from webtools.base.errors import WebError
from webtools.base.text import one_line
from webtools.document import Document
from webtools.reading.excerpts import Excerpts
from webtools.reading.fragments import Part, find_part, not_found
from webtools.reading.layout import Layout
from webtools.reading.link_style import LinkStyle
from webtools.reading.outline import Outline
from webtools.reading.phrasings import without_subject
from webtools.reading.ranking import Ranking
from webtools.reading.selection import select
from webtools.reading.view import View, next_offset
from webtools.reading.window import Window, window

# A miss should cost little:
OUTLINE_CHARS = 400  # for the outline, when nothing matches
FAINT_CHARS = 600  # for a weak match that is far from sure
FAINT = 0.7  # see Ranking.sureness
WEAK_CHARS = 1500  # for any other weak match

_RETRY = "Try the page's likely words"
_WARNINGS = {
    "none": "No passage matches the query.",
    "weak": "Weak match: this may not answer the query.",
}


class Passage(NamedTuple):
    score: float  # from 0 to 1; comparable within one ranking
    start: int  # in `document.whole.text`
    end: int


def ask(
    document: Document,
    query: str,
    budget: int,
    style: LinkStyle | None = None,
    fragment: str = "",
    *,
    full: bool = False,
) -> View:
    """The passages that answer `query`, in the fragment's part or else in the whole document."""
    layout = Layout.of(document)
    part, ranking, notes = _search(layout, query, fragment, full)
    view = _reply(Excerpts(layout, budget, style), part, ranking, style, full)
    view.notes = [*notes, *view.notes, *_doubts(ranking, part)]
    view.match, view.score = ranking.match, ranking.score
    return view


def focus(document: Document, query: str | Sequence[str], budget: int) -> str:
    """What `ask` shows, as one text that starts with any warning."""
    if isinstance(query, list | tuple) and all(isinstance(part, str) for part in query):
        query = "; ".join(query)
    if not (isinstance(query, str) and query.strip() and isinstance(budget, int) and budget > 0):
        raise WebError("usage", 'Give a query and a budget, as in focus("set a timeout", 1500).')
    layout = Layout.of(document)
    part, ranking, _ = _search(layout, query, "", full=False)
    warning = f"{_WARNINGS[ranking.match]} {_RETRY}.\n\n" if ranking.match != "sure" else ""
    if len(warning) >= budget:
        return warning[:budget].rstrip()
    view = _reply(Excerpts(layout, budget - len(warning)), part, ranking, None, full=False)
    return (warning + view.text).rstrip()


def rank(document: Document, query: str) -> list[Passage]:
    """The best passages for `query`, the best first, however few of its words they have."""
    layout = Layout.of(document)
    totals = Ranking(layout, query, (0, len(layout.whole.text)), full=False).totals
    ranked = [Passage(score, *layout.passages.span(index)) for index, score in totals.items()]
    return sorted(ranked, key=lambda passage: -passage.score)


def _search(
    layout: Layout, query: str, fragment: str, full: bool
) -> tuple[Part, Ranking, list[str]]:
    """Rank the fragment's part or, if nothing there matches, the page. Notes say which."""
    notes = []
    query = without_subject(query, layout.document.title)
    part = find_part(layout, fragment) if fragment else None
    if part and part.noun:
        ranking = Ranking(layout, query, (part.start, part.end), full=full)
        name = f"#{one_line(fragment, 80)}"
        if ranking.match != "none":
            return part, ranking, [part.note or f"Only {name} was searched."]
        notes.append(f"Nothing in {name} matches, so the whole page was searched.")
    elif not part and (lacking := not_found(fragment)):
        notes.append(f"{lacking}, so all of it was searched.")
    part = Part(0, len(layout.whole.text), "page")
    return part, Ranking(layout, query, (part.start, part.end), full=full), notes


def _reply(
    excerpts: Excerpts, part: Part, ranking: Ranking, style: LinkStyle | None, full: bool
) -> View:
    layout, budget = excerpts.layout, excerpts.budget
    document = layout.document
    if shown := _all_of(excerpts, part, ranking, full):
        notes = [f"Shown: the whole {part.noun}.", *shown.notes(part.start)]
        return View(shown.text.rstrip(), next_offset(document, part.end), notes)
    if ranking.match == "none":
        outline = Outline(layout, min(budget, OUTLINE_CHARS), part.start, part.end, full=full)
        return View(outline.text(), None)
    if ranking.match == "weak":
        room = FAINT_CHARS if ranking.sureness < FAINT else WEAK_CHARS
        excerpts = Excerpts(layout, min(budget, room), style)
    chosen = select(excerpts, ranking)
    pages = document.page_count
    size = f"{pages} pages" if pages else f"{len(layout.whole.text)} characters"
    hint = "Each section shown is whole." if chosen.is_whole else "To read on, pass an offset."
    note = f"Shown: the best passages of {size}. {hint}"
    if chosen.unshown and ranking.match == "sure":
        note += f" Left out: at least {chosen.unshown} more that match as well."
    return View(chosen.text, next_offset(document, chosen.end), [note])


def _all_of(excerpts: Excerpts, part: Part, ranking: Ranking, full: bool) -> Window | None:
    """All of the part, if it fits. That is its main content, unless a best passage lies outside."""
    layout, whole = excerpts.layout, excerpts.whole
    if layout.document.in_parts:
        return None
    for index in ranking.turns[0] if ranking.match != "none" else ():
        full = full or not whole.blocks[whole.block_at(layout.passages.ends[index] - 1)].main
    # Links only make the text longer, and it is quicker to try without them.
    for writer in (Excerpts(layout, excerpts.budget), excerpts):
        shown = window(writer, part.start, part.end, excerpts.budget, full=full)
        if shown.end < part.end:
            return None
    return shown


def _doubts(ranking: Ranking, part: Part) -> list[str]:
    """The notes on what was not found, and on what to try next."""
    notes = []
    if ranking.match != "sure":
        notes.append(_WARNINGS[ranking.match])
    elif unmatched := [found.phrasing for found in ranking.found if not found.matches]:
        notes.append(f"Nothing matches: {one_line('; '.join(unmatched), 120)}.")
    if ranking.missing:
        where = "on the page" if part.noun == "page" else f"in that {part.noun}"
        if ranking.release:
            where = f"under {one_line(ranking.release.name, 40)}"
        notes.append(f"Not {where}: {one_line(', '.join(ranking.missing), 120)}.")
    if ranking.match != "sure":
        notes.append(f"{_RETRY}, in 2-3 phrasings parted by ';', or leave out the query.")
    return notes
