"""The outline: where a document's sections start."""

from collections.abc import Iterable, Sequence

from webtools.base.text import one_line
from webtools.document import Document
from webtools.reading.sections import Sections

MAX_TITLE = 70
_HEAD = "Outline:"
_THINNED = "Outline (not all sections):"


def outline(
    document: Document, room: int, start: int = 0, stop: int = -1, *, full: bool = False
) -> str:
    """The sections from `start` to `stop`, in at most `room` characters."""
    whole = document.whole
    if document.in_parts:
        entries = [
            (level, f"{one_line(title, MAX_TITLE)} (page={page})")
            for level, title, page in document.bookmarks
            if page >= whole.page_at(start)
        ]
    else:
        sections = Sections.of(whole)
        later = [s for s in sections.all if start <= s.start and not 0 <= stop <= s.start]
        entries = [
            (s.rank, f"{sections.title(s, MAX_TITLE)} (offset={s.start})")
            for s in later
            if full or whole.blocks[s.block].main
        ]
    lines: list[str] = []
    above: list[int] = []
    for rank, line in entries:
        above = [other for other in above if other < rank] + [rank]
        lines.append(f"{' ' * (len(above) - 1)}- {line}")
    ranks = [rank for rank, _ in entries]
    sizes = [len(line) + 1 for line in lines]
    if lines and len(_HEAD) + sum(sizes) <= room:
        return "\n".join([_HEAD, *lines])
    chosen = _thin(ranks, sizes, room - len(_THINNED))
    shown = [lines[index] for index in chosen]
    return "\n".join([_THINNED, *shown]) if shown else ""


def _thin(ranks: Sequence[int], sizes: Sequence[int], room: int) -> Iterable[int]:
    """Choose an outline's lines: whole levels while they fit, then an even share of the next."""
    chosen: list[int] = []
    for rank in sorted(set(ranks)):
        level = [index for index, other in enumerate(ranks) if other == rank]
        size = sum(sizes[index] for index in level)
        if size > room:
            count = len(level) * room // size
            while count > (3 if chosen else 0):  # a stray few would only puzzle
                # Counted back from the last, so that the outline reaches the end of the page.
                some = [level[-1 - step * len(level) // count] for step in range(count)]
                if sum(sizes[index] for index in some) <= room:
                    return sorted(chosen + some)
                count = count * 19 // 20
            break
        chosen += level
        room -= size
    return sorted(chosen)
