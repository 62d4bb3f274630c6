"""Reading a document in order, from its top or from where the caller points."""

from webtools.base.text import ranges
from webtools.document import Document
from webtools.reading.excerpts import Excerpts
from webtools.reading.fragments import Part, find_part, not_found
from webtools.reading.layout import Layout
from webtools.reading.link_style import LinkStyle
from webtools.reading.outline import Outline
from webtools.reading.view import View, next_offset, total_chars
from webtools.reading.window import Window, window

OUTLINE_SHARE = 5  # an outline takes at most a fifth of a page's budget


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
    """The text in order: from an offset, a PDF's page, a fragment's part, or the top."""
    layout, whole = Layout.of(document), document.whole
    notes: list[str] = []
    part = Part(whole.page_start(page) if page else whole.position(offset), len(whole.text), "")
    if fragment and not (offset or page):
        if named := find_part(layout, fragment):
            part = named
            notes += filter(None, [part.note])
            full = full or not whole.blocks[whole.block_at(part.start)].main
        elif lacking := not_found(fragment):
            notes.append(f"{lacking}; this is its start.")

    excerpts = Excerpts(layout, budget, style)
    shown = window(excerpts, part.start, part.end, budget, full=full)
    if shown.end < part.end and not (offset or page):
        shown = _with_outline(excerpts, part, full) or shown

    view = View(shown.text, next_offset(document, shown.end), notes)
    extent = f"characters {part.start}-{shown.end} of {total_chars(document)}"
    if document.page_count:
        last_page = whole.page_at(max(shown.end - 1, part.start))
        view.pages = range(whole.page_at(part.start), last_page + 1)
        pages = f"{ranges(view.pages, 'page')} of {document.page_count}"
        extent = pages if document.in_parts else f"{extent} ({pages})"
    if part.noun and shown.end >= part.end and _is_all_there(document, part):
        more = f" The page goes on at offset={view.next_offset}." if view.next_offset else ""
        notes.append(f"Shown: the whole {part.noun}, {extent}.{more}")
    elif view.next_offset is not None:
        notes.append(f"Shown: {extent}. Continue with offset={view.next_offset}, or pass a query.")
    elif part.start or offset or page:
        notes.append(f"Shown: {extent}, the end.")
    notes += shown.notes(part.start)
    return view


def _is_all_there(document: Document, part: Part) -> bool:
    """A section that reaches the last page read of a long PDF may go on after it."""
    return not document.in_parts or part.end < document.whole.stretch(part.start)[1]


def _with_outline(excerpts: Excerpts, part: Part, full: bool) -> Window | None:
    """The start of a part, followed by the outline of its rest; None if that has no sections."""
    budget, room = excerpts.budget, excerpts.budget // OUTLINE_SHARE
    least = window(excerpts, part.start, part.end, budget - room - 2, full=full)
    outline = Outline(excerpts.layout, room, least.end, part.end, full=full)
    size = len(outline.text())
    if not size:
        return None
    shown = window(excerpts, part.start, part.end, budget - size - 2, full=full)
    contents = outline.text(shown.end)
    if not contents:
        return None
    shown.text = f"{shown.text.rstrip()}\n\n{contents}"
    return shown
