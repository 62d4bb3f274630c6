"""Tables: tell data from layout, and fold the blocks of each cell into rows."""

from __future__ import annotations

from dataclasses import dataclass

from turbohtml import Element

from webtools.base.text import one_line
from webtools.document import Block, syntax
from webtools.formats.html import inline

# Spans may add this many characters to a page. Real tables stay far below; a few kilobytes of
# spans that multiply would otherwise ask for gigabytes.
SPAN_BUDGET = 2_000_000
MAX_COLSPAN = 1000  # as in browsers
# In a table without header cells, a cell with more than this is a column of the page's layout.
MAX_CELL_BLOCKS = 8
MAX_CELL_CHARS = 1500
# Code of several lines follows its row, exact. The cell shows this much of it on one line.
MAX_CODE_IN_CELL = 500


@dataclass(slots=True)
class Cell:
    element: Element
    blocks: list[Block]


@dataclass(slots=True)
class _Slot:
    """What stands at one place of the grid."""

    text: str
    links: list[str]


_EMPTY = _Slot("", [])


def rows_of(table: Element) -> list[Element]:
    rows: list[Element] = []
    for child in table:
        if isinstance(child, Element):
            if child.tag in ("thead", "tbody", "tfoot"):
                rows += (row for row in child if isinstance(row, Element) and row.tag == "tr")
            elif child.tag == "tr":
                rows.append(child)
    return rows


def cells_of(row: Element) -> list[Element]:
    return [cell for cell in row if isinstance(cell, Element) and cell.tag in ("td", "th")]


def is_data(table: Element, rows: list[list[Cell]]) -> bool:
    if not any(sum(bool(cell.blocks) for cell in row) > 1 for row in rows):
        return False
    if len(rows) > 1 and any(len(row) > 1 and row[0].element.tag == "th" for row in rows):
        return True
    if table.attr("role") in ("presentation", "none"):
        return False
    total = bulky = 0
    for row in rows:
        for cell in row:
            size = sum(len(block.text) for block in cell.blocks)
            total += size
            if (
                size > MAX_CELL_CHARS
                or len(cell.blocks) > MAX_CELL_BLOCKS
                or any(block.kind in ("heading", "row", "header") for block in cell.blocks)
            ):
                bulky += size
    return bulky * 2 < total


class Grid:
    """Turns the data tables of one page into blocks, within one budget for their spans."""

    def __init__(self) -> None:
        self.budget = SPAN_BUDGET

    def blocks(self, rows: list[list[Cell]]) -> list[Block]:
        heads = _header_rows(rows)
        grid = self._expand(rows, heads)
        if heads > 1:
            grid[:heads] = [_merge(grid[:heads])]
            rows = [[cell for row in rows[:heads] for cell in row], *rows[heads:]]
        if heads:
            grid[0] += [_EMPTY] * (max(map(len, grid)) - len(grid[0]))
        blocks: list[Block] = []
        anchors: list[str] = []
        for index, (cells, slots) in enumerate(zip(rows, grid, strict=True)):
            inner = [block for cell in cells for block in cell.blocks]
            anchors += (anchor for block in inner for anchor in block.anchors)
            if not inner:
                continue
            row = Block("header" if heads and not index else "row", "")
            row.text = "\t".join([slot.text for slot in slots])
            row.links = [target for slot in slots for target in slot.links]
            row.tight = bool(blocks) and blocks[-1].kind != "code"
            row.anchors, anchors = anchors, []
            blocks.append(row)
            blocks += (Block("code", b.text, language=b.language) for b in inner if _follows(b))
        return blocks

    def _expand(self, rows: list[list[Cell]], heads: int) -> list[list[_Slot]]:
        """Give each row a slot for each column. A row span repeats its text, to keep rows whole."""
        grid: list[list[_Slot]] = []
        above: dict[int, tuple[_Slot, int]] = {}  # by column: what reaches down, and to which row
        group = None
        for index, cells in enumerate(rows):
            if cells and (parent := _group(cells[0])) != group:
                group, above = parent, {}
            slots: list[_Slot] = []
            for cell in cells:
                while above and self._carry(above, slots, index):
                    pass
                slot = _slot(cell.blocks)
                down = _span(cell.element.attr("rowspan"), len(rows)) or len(rows)
                across = _span(cell.element.attr("colspan"), MAX_COLSPAN) or 1
                # A cell as wide as its row is a heading or a remark, and is said once.
                again = slot if len(cells) > 1 or slots or index < heads - 1 else _EMPTY
                for column in range(across):
                    if column and not self._afford(again):
                        break
                    slots.append(again if column else slot)
                    if down > 1:
                        above[len(slots) - 1] = slots[-1], index + down
            last = max(above, default=-1) if self.budget > 0 else -1
            while len(slots) <= last and self._afford(_EMPTY):
                if not self._carry(above, slots, index):
                    slots.append(_EMPTY)
            above = {c: span for c, span in above.items() if span[1] > index + 1 and last >= 0}
            grid.append(slots)
        return grid

    def _carry(self, above: dict[int, tuple[_Slot, int]], slots: list[_Slot], row: int) -> bool:
        slot, end = above.get(len(slots), (_EMPTY, 0))
        if end <= row or not self._afford(slot):
            return False
        slots.append(slot)
        return True

    def _afford(self, slot: _Slot) -> bool:
        self.budget -= len(slot.text) + 10 * (1 + len(slot.links))
        return self.budget > 0


def _group(cell: Cell) -> object:
    row = cell.element.parent
    return row and row.parent


def _span(value: str | None, most: int) -> int:
    if value is None:
        return 1
    digits = value.strip()[:9]
    return min(int(digits), most) if digits.isdecimal() else 1


def _header_rows(rows: list[list[Cell]]) -> int:
    """How many of the first rows name the columns."""
    count = 0
    for row in rows[:-1]:
        group = _group(row[0]) if row else None
        in_head = isinstance(group, Element) and group.tag == "thead"
        named = all(cell.element.tag == "th" or not cell.blocks for cell in row)
        if not (in_head or (named and (len(row) > 1 or not count))):
            break
        count += 1
    return count if any(cell.blocks for row in rows[:count] for cell in row) else 0


def _merge(heads: list[list[_Slot]]) -> list[_Slot]:
    """Stacked header rows as one: each column's names, from the top down."""
    columns: list[dict[str, _Slot]] = [{} for _ in range(max(map(len, heads)))]
    for row in heads:
        for names, slot in zip(columns, row, strict=False):
            if slot.text:
                names.setdefault(slot.text, slot)
    return [
        _Slot(" / ".join(names), [target for slot in names.values() for target in slot.links])
        for names in columns
    ]


def _follows(block: Block) -> bool:
    """Whether the block is code that a row cannot hold as it is."""
    return block.kind == "code" and any(sign in block.text for sign in "\n\t|")


def _slot(blocks: list[Block]) -> _Slot:
    parts: list[str] = []
    for block in blocks:
        if _follows(block):
            parts.append(syntax(f"`{one_line(block.text, MAX_CODE_IN_CELL)}`"))
        elif block.kind == "code":
            parts.append(inline.code(block.text))
        else:
            mark = block.lead.strip("> ")
            text = block.text.replace("\n", " ").replace("\t", ", ")
            parts.append(f"{syntax(mark + ' ')}{text}" if mark else text)
    return _Slot(" ".join(parts), [target for block in blocks for target in block.links])
