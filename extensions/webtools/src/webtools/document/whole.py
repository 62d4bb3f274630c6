"""A document's whole text, in which offsets count."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import TYPE_CHECKING

from webtools.document.marks import LINK_END, LINK_START

if TYPE_CHECKING:
    from webtools.document.model import Document

PAGE_SPAN = 1_000_000  # the offsets set aside for each page of a PDF that is read in parts


class Whole:
    """A document's whole Markdown text, with links as bare words. Offsets count in this text."""

    def __init__(self, document: Document) -> None:
        self.blocks = blocks = document.blocks
        self.starts: list[int] = []  # of each block
        self.ends: list[int] = []
        parts: list[str] = []
        end = 0
        for block in blocks:
            gap = "" if not parts else "\n" if block.tight else "\n\n"
            text = block.markdown
            if block.links:
                text = text.replace(LINK_START, "").replace(LINK_END, "")
            parts += gap, text
            self.starts.append(end + len(gap))
            end += len(gap) + len(text)
            self.ends.append(end)
        self.text = "".join(parts)
        self.paged = bool(document.page_count)
        self._in_parts = document.in_parts
        marks = [i for i, b in enumerate(blocks) if b.kind == "page"] if self.paged else []
        self._pages = [blocks[index].level for index in marks]
        self._page_starts = [self.starts[index] for index in marks]
        # A long PDF may hold only some stretches of its pages. Where each but the first starts:
        self.gaps = [
            self.page_start(page)
            for before, page in pairwise(self._pages)
            if self._in_parts and page != before + 1
        ]

    def block_at(self, position: int) -> int:
        """The index of the block at `position`; between two blocks, of the later one."""
        return bisect_right(self.ends, position)

    def page_at(self, position: int) -> int:
        return self._pages[max(bisect_right(self._page_starts, position) - 1, 0)]

    def page_start(self, page: int) -> int:
        index = bisect_left(self._pages, page)
        return self._page_starts[index] if index < len(self._pages) else len(self.text)

    def stretch(self, position: int) -> tuple[int, int]:
        """The text around `position` from which no page is missing."""
        index = bisect_right(self.gaps, position)
        start = self.gaps[index - 1] if index else 0
        if index == len(self.gaps):
            return start, len(self.text)
        return start, self.ends[self.block_at(self.gaps[index]) - 1]

    def offset(self, position: int) -> int:
        """The offset that callers are given for a position in `text`."""
        if not self._in_parts:
            return position
        page = self.page_at(position)
        if position >= self.stretch(position)[1]:
            return page * PAGE_SPAN
        return (page - 1) * PAGE_SPAN + position - self.page_start(page)

    def position(self, offset: int) -> int:
        if not self._in_parts:
            return offset
        before, within = divmod(offset, PAGE_SPAN)
        return min(self.page_start(before + 1) + within, self.page_start(before + 2))
