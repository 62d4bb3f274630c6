"""The outline: where a document's sections start."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from webtools.base.text import one_line
from webtools.reading.layout import Layout

MAX_ENTRY = 70  # characters of a title
LEAST_LINE = len("- x (page=1)\n")
STRAY = 3  # so few sections of a lower level would only puzzle

_HEAD = "Outline:"
_THINNED = "Outline (not all sections):"


class Entry(NamedTuple):
    start: int
    rank: int
    text: str


class Outline:
    """As many of the sections from `start` to `stop` as fit into `room` characters."""

    def __init__(self, layout: Layout, room: int, start: int, stop: int, *, full: bool) -> None:
        listing = _bookmarks if layout.document.in_parts else _sections
        ranks, entry = listing(layout, start, stop, full)
        entry = cache(entry)
        chosen = _thin(ranks, lambda index: len(entry(index).text), room - len(_THINNED))
        self._entries = [entry(index) for index in chosen]
        self._head = _HEAD if len(chosen) == len(ranks) else _THINNED

    def text(self, start: int = 0) -> str:
        """The outline's lines, from the section at `start` on."""
        lines: list[str] = []
        above: list[int] = []
        for entry in self._entries:
            if entry.start >= start:
                above = [rank for rank in above if rank < entry.rank]
                lines.append(f"{' ' * len(above)}- {entry.text}")
                above.append(entry.rank)
        return "\n".join([self._head, *lines]) if lines else ""


# Each section's rank, and a function that writes its entry: a page can have a million sections.
Listing = tuple[list[int], Callable[[int], Entry]]


def _sections(layout: Layout, start: int, stop: int, full: bool) -> Listing:
    sections, blocks = layout.sections, layout.whole.blocks
    later = sections.all[bisect_left(sections.starts, start) : bisect_left(sections.starts, stop)]
    listed = [section for section in later if full or blocks[section.block].main]

    def entry(index: int) -> Entry:
        section = listed[index]
        if section.key is None:
            title = sections.title(section, MAX_ENTRY)
        else:
            title = section.pointer(MAX_ENTRY)
        return Entry(section.start, section.rank, f"{title} (offset={section.start})")

    return [section.rank for section in listed], entry


def _bookmarks(layout: Layout, start: int, stop: int, full: bool) -> Listing:
    whole = layout.whole
    first_page = whole.page_at(start) if start else 0
    listed = [bookmark for bookmark in layout.document.bookmarks if bookmark[2] >= first_page]

    def entry(index: int) -> Entry:
        level, title, page = listed[index]
        return Entry(
            whole.page_start(page + 1), level, f"{one_line(title, MAX_ENTRY)} (page={page})"
        )

    return [level for level, _, _ in listed], entry


def _thin(ranks: Sequence[int], length: Callable[[int], int], room: int) -> list[int]:
    """Choose an outline's entries: whole levels while they fit, then an even share of the next."""
    levels = defaultdict(list)
    for index, rank in enumerate(ranks):
        levels[rank].append(index)
    chosen: list[int] = []
    for depth, rank in enumerate(sorted(levels)):
        level = levels[rank]
        count = min(len(level), room // LEAST_LINE)
        while count > 0:
            # Counted back from the last, so that the outline reaches the end of the page.
            some = [level[-1 - step * len(level) // count] for step in range(count)]
            size = sum(length(index) + depth + len("- \n") for index in some)
            if size <= room:
                break
            count = min(count - 1, count * room // size)
        if count < len(level):
            enough = count > (STRAY if len(chosen) > 1 else 0)
            return sorted(chosen + some if enough else chosen)
        chosen += level
        room -= size
    return sorted(chosen)
