"""A document's sections: their extent, and the fragments that lead to them."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from urllib.parse import unquote

from webtools.base.text import one_line
from webtools.document import Whole

TERM_RANK = 6  # added to a term's level, which puts it below every heading

# Headings of boxes, which end long before the next heading.
_CALLOUTS = ("Note", "Tip", "Warning", "Caution", "Important")


@dataclass(slots=True)
class Section:
    """A heading or a defined term, with the text under it."""

    block: int
    rank: int
    start: int
    body: int  # where the heading ends; several terms in a row share one definition
    end: int
    parent: "Section | None"


class Sections:
    def __init__(self, whole: Whole) -> None:
        self._whole = whole
        self.all: list[Section] = []
        blocks, inner = whole.blocks, None
        for index, block in enumerate(blocks):
            kind = block.kind
            if kind == "heading" and block.text not in _CALLOUTS:
                rank = block.level
            elif kind == "term":
                rank = TERM_RANK + block.level
                if inner and inner.rank == rank and inner.body == whole.ends[index - 1]:
                    inner.body = whole.ends[index]
                    continue
            elif inner and inner.rank > TERM_RANK + block.level and kind != "page":
                if inner.body == whole.ends[index - 1]:  # what follows a term is its definition
                    continue
                rank = TERM_RANK + block.level + 1  # the text after a definition
            else:
                continue
            start = whole.starts[index]
            while inner and (inner.rank >= rank or not blocks[inner.block].main):
                inner.end, inner = start, inner.parent
            if kind == "term" or rank <= TERM_RANK:
                if not block.main and inner:  # a sidebar's heading names nothing after it
                    continue
                inner = Section(index, rank, start, whole.ends[index], len(whole.text), inner)
                self.all.append(inner)
        self._starts = [section.start for section in self.all]

    @classmethod
    def of(cls, whole: Whole) -> "Sections":
        sections: Sections = whole.memo.get("sections") or cls(whole)
        whole.memo["sections"] = sections
        return sections

    def at(self, position: int) -> Section | None:
        """The innermost section that holds `position`."""
        index = bisect_right(self._starts, position)
        section = self.all[index - 1] if index else None
        while section and section.end <= position:
            section = section.parent
        return section

    def title(self, section: Section, limit: int) -> str:
        blocks = self._whole.blocks[section.block : self._whole.block_at(section.body)]
        return one_line(", ".join(block.plain[: 4 * limit] for block in blocks), limit)

    def find(self, fragment: str) -> tuple[int, int] | None:
        """The stretch of text that a URL's fragment stands for."""
        whole, name = self._whole, unquote(fragment)
        lines = re.fullmatch(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?", name)
        if lines and whole.blocks and whole.blocks[0].kind == "verbatim":
            return _line_span(whole.text, *sorted((int(lines[1]), int(lines[2] or lines[1]))))
        index = self._anchored({fragment, name, f"user-content-{name}"})
        if index is None:
            return None
        start = whole.starts[index]
        section = self.at(start)
        if section and start < section.body:
            return section.start, section.end
        return start, section.end if section else len(whole.text)

    def _anchored(self, names: set[str]) -> int | None:
        blocks = self._whole.blocks
        for index, block in enumerate(blocks):
            if block.anchors and not names.isdisjoint(block.anchors):
                return index
        slugs = {_slug(name) for name in names} - {""}
        for index, block in enumerate(blocks):
            spellings = (*block.anchors, block.plain) if block.kind == "heading" else block.anchors
            if not slugs.isdisjoint(map(_slug, spellings)):
                return index
        return None


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _line_span(text: str, first: int, last: int) -> tuple[int, int] | None:
    lines = text.split("\n", last)
    start = sum(map(len, lines[: max(first - 1, 0)])) + max(first - 1, 0)
    end = sum(map(len, lines[:last])) + last
    return (start, min(end, len(text))) if start < min(end, len(text)) else None
