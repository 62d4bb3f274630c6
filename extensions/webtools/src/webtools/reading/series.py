"""A document's lists and tables: the series of blocks that mislead when shown in part."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from webtools.document import Block, Whole


@dataclass(slots=True)
class Series:
    noun: str  # for its members: "item" or "row"
    start: int
    end: int
    members: list[int]  # where each starts
    depths: list[int]

    def count(self, start: int, end: int) -> int:
        """How many members start between two positions, without those nested in them."""
        depths = self.depths[bisect_left(self.members, start) : bisect_left(self.members, end)]
        return depths.count(min(depths, default=0))


class SeriesIndex:
    def __init__(self, whole: Whole) -> None:
        self._all: list[Series] = []
        current = None
        for block, start, end in zip(whole.blocks, whole.starts, whole.ends, strict=True):
            noun = _member_noun(block)
            if not noun:
                # Code within an item is not indented, and a list goes on over a page's end.
                if block.kind not in ("code", "page") or start in whole.gaps:
                    current = None
                continue
            new_table = noun == "row" and (block.kind == "header" or not block.tight)
            if not current or current.noun != noun or new_table:
                if noun == "item" and not block.is_item:  # the text under a heading within a list
                    current = None
                    continue
                current = Series(noun, start, end, [], [])
                self._all.append(current)
            current.end = end
            if block.kind == "row" or block.is_item:
                current.members.append(start)
                current.depths.append(depth(block))
        self._starts = [series.start for series in self._all]

    def at(self, position: int) -> Series | None:
        index = bisect_right(self._starts, position) - 1
        return self._all[index] if index >= 0 and position < self._all[index].end else None


def depth(block: Block) -> int:
    """How far an item's mark is indented, or else the block's text."""
    return block.lead.rindex(block.lead.split()[-1]) if block.is_item else len(block.lead)


def _member_noun(block: Block) -> str:
    if block.kind in ("row", "header"):
        return "row"
    in_list = block.lead and block.lead.replace("> ", "")
    return "item" if in_list and block.kind == "paragraph" else ""
