"""anydoc's model of a document, and marked text, as blocks."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

import anydoc

from webtools.base.text import clean
from webtools.document import Block, BlockKind
from webtools.formats.markdown import MAX_LEAD, escape_lines
from webtools.formats.office import marks
from webtools.formats.office.lists import marked_items
from webtools.formats.office.marks import ANY_MARK, CODE, CODE_END, Item, Line, Mended
from webtools.formats.office.package import MAX_UNPACKED, too_large
from webtools.formats.office.text import (
    as_code,
    emphasis_of,
    emphasised,
    holds_code,
    is_blank,
    is_code,
    is_listing,
    unmarked,
)


class Writer:
    """Gathers a file's blocks. Its methods take marked text that is already clean."""

    def __init__(self, mended: Mended) -> None:
        self.blocks: list[Block] = []
        self.notes: list[str] = []
        self._asides = mended.asides
        self._stand_ins = mended.stand_ins
        self._code: list[str] = []  # the lines of the open code block
        self._lead = ""  # of the next block
        self._indent = ""  # of the blocks after it
        self._anchors: list[str] = []  # of the next block
        self._footnotes: dict[str | None, int] = {}
        self._slides = 0
        self._pictures = 0  # without a description
        self._room = MAX_UNPACKED  # for the cells of tables, which merging multiplies

    def document(self, model: anydoc.Document) -> None:
        self._footnotes = {note.id: number for number, note in enumerate(model.notes, 1)}
        self._write(model.blocks)
        for number, note in enumerate(model.notes, 1):
            self._nested(f"[^{number}]: ", note.blocks)

    def lines(self, items: list[Item]) -> None:
        for item in items:
            if not isinstance(item, Line):
                self.rows(item, has_header=True)
            elif item.is_title:
                self.heading(item.text, 2)
            else:
                self.paragraph(item.text, item.lead)

    def finish(self) -> list[Block]:
        """All blocks, with one copy of each header before them, and the other asides after."""
        self._end_code()
        body, self.blocks = self.blocks, []
        asides = ((label, " ".join(clean(text).split())) for label, text in self._asides)
        for label, text in dict.fromkeys(asides):
            if ANY_MARK.sub("", text).strip():
                self.add("paragraph", f"{clean(label)}: {text}")
        headers = [block for block in self.blocks if block.text.startswith("Header")]
        others = [block for block in self.blocks if not block.text.startswith("Header")]
        others.sort(key=lambda block: block.text.startswith("Comment"))
        if self._pictures:
            self.notes.append(f"Pictures without a description are left out: {self._pictures}.")
        return headers + body + others

    def paragraph(self, text: str, lead: str = "") -> None:
        if text.startswith(marks.SLIDE):
            self._slides += 1
            self.heading(f"Slide {self._slides}{text[1:]}", 1, f"slide-{self._slides}")
        elif text.startswith(marks.ASIDE):
            label, _, words = text[1:].partition(marks.ASIDE)
            self._asides.append((label, words))
        elif not lead and not self._lead.strip("> ") and is_code(text):
            self._code.append(as_code(text))
        elif self._code and is_blank(text):
            self._code.append("")
        else:
            self._lead += lead
            if self.add("paragraph", text) is None and lead:
                self._lead = self._indent

    def heading(self, text: str, level: int, anchor: str | None = None) -> None:
        text = " ".join(text.replace(CODE, "").replace(CODE_END, "").split())
        if block := self.add("heading", text):
            block.level = level
            slug = re.sub(r"[^\w -]", "", block.plain.lower()).replace(" ", "-")
            block.anchors = list(dict.fromkeys([*block.anchors, clean(anchor or slug), slug]))

    def rows(self, rows: Iterable[Sequence[str]], *, has_header: bool) -> None:
        """A table, from the marked text of its cells."""
        for number, cells in enumerate(rows):
            self._room -= len(cells) + sum(map(len, cells))
            if self._room < 0:
                raise too_large()
            line = "\t".join([" ".join(cell.replace(marks.TAB, " ").split()) for cell in cells])
            if block := self.add("header" if has_header and not number else "row", line):
                block.tight = number > 0 and self._follows("header", "row")

    def add(self, kind: BlockKind, marked: str) -> Block | None:
        text, links = unmarked(marked)
        if not text.strip():
            return None
        self._end_code()
        block = Block(kind, text, links=links or (), anchors=self._anchors or ())
        self.blocks.append(block)
        if kind in ("paragraph", "heading"):
            block.text = escape_lines(text.replace("\t", " ").strip())
            block.lead = self._lead
            block.tight = block.is_item and len(self.blocks) > 1 and self.blocks[-2].is_item
        self._lead, self._anchors = self._indent, []
        return block

    def flat(self, blocks: list[anydoc.Block]) -> str:
        """The marked text of a cell."""
        lines = []
        for block in blocks:
            if (content := block.content) is not None:
                lines.append(self._inlines(content))
            elif block.list:
                lines += (mark + self.flat(item.blocks) for mark, item in marked_items(block.list))
            elif block.table:
                lines += (" | ".join(cells) for cells in self._cells(block.table))
            elif block.kind == "code_block":
                lines.append(CODE + as_code(self._text(block.text)) + CODE_END)
            elif block.kind == "math":
                lines.append(f"${clean(block.text or '')}$")
            else:
                lines.append(self.flat(block.blocks or []))
        return "\n".join(lines)

    def _write(self, blocks: list[anydoc.Block]) -> None:
        for block in blocks:
            if block.kind == "paragraph":
                self.paragraph(self._inlines(block.content or []))
            elif block.kind == "heading":
                level = min(block.level or 1, 6)
                self.heading(self._inlines(block.content or []), level, block.anchor)
            elif block.list:
                self._list(block.list)
            elif block.table:
                self._table(block.table)
            elif block.kind == "block_quote":
                self._nested("> ", block.blocks or [])
            elif block.kind == "code_block":
                self._end_code()
                self._code.append(as_code(self._text(block.text)))
                self._end_code(clean(block.lang or "").replace("`", "").strip())
            elif block.kind == "math":
                self.add("paragraph", f"$${clean(block.text or '')}$$")

    def _nested(self, mark: str, blocks: list[anydoc.Block]) -> None:
        self._end_code()
        outer = self._indent
        if len(outer) < MAX_LEAD:
            self._lead += mark
            self._indent += mark if mark == "> " else " " * min(len(mark), MAX_LEAD)
        self._write(blocks)
        self._end_code()
        self._lead = self._indent = outer

    def _list(self, items: anydoc.List) -> None:
        # Code typed into a slide's placeholder inherits its bullets.
        blocks = [block for item in items.items for block in item.blocks]
        if items.marker == "bullet" and all(block.kind == "paragraph" for block in blocks):
            lines = ["".join(self._text(i.text) for i in b.content or []) for b in blocks]
            if is_listing(lines):
                self._write(blocks)
                return
        for mark, item in marked_items(items):
            self._nested(mark, item.blocks)

    def _table(self, table: anydoc.Table) -> None:
        grid = table.grid
        if table.kind == "layout" or (len(grid) == 1 and len(grid[0]) == 1):
            for cell in (slot.cell for row in grid for slot in row):
                self._write(cell.blocks if cell else [])
            return
        has_header = table.header_rows > 0
        for has_code, rows in groupby(self._cells(table), holds_code):
            if has_code:  # a row has no room for its lines
                for text in (text for row in rows for text, _ in groupby(row)):
                    self.paragraph(text)
                    self._end_code()
            else:
                self.rows(rows, has_header=has_header)
            has_header = False

    def _cells(self, table: anydoc.Table) -> list[list[str]]:
        """A merged cell's text stands in each of its rows, and in each column that it heads."""
        rows: list[list[str]] = []
        grid, header_rows = table.grid, table.header_rows
        below = grid[header_rows] if header_rows < len(grid) else []
        headed = {column for column, slot in enumerate(below) if slot.cell and slot.cell.blocks}
        for number, slots in enumerate(grid):
            rows.append([])
            for column, slot in enumerate(slots):
                if cell := slot.cell:
                    text = self.flat(cell.blocks)
                elif slot.origin_col == column or (number < header_rows and column in headed):
                    text = rows[slot.origin_row or 0][slot.origin_col or 0]
                else:
                    text = ""
                rows[-1].append(text)
                self._room -= len(text)
                if self._room < 0:
                    raise too_large()
        return rows

    def _inlines(self, inlines: list[anydoc.Inline]) -> str:
        if len(inlines) == 1 and not emphasis_of(inlines[0]):
            return self._inline(inlines[0])
        parts = []
        for emphasis, run in groupby(inlines, emphasis_of):
            text = "".join(map(self._inline, run))
            parts.append(emphasised(text, emphasis) if emphasis else text)
        return "".join(parts)

    def _inline(self, inline: anydoc.Inline) -> str:
        kind = inline.kind
        if kind == "text":
            return self._text(inline.text)
        if kind == "link" and inline.target:
            words = self._inlines(inline.content or [])
            if inline.target.kind == "anchor":
                return words
            target = clean(inline.target.value)
            return marks.linked(words if words.strip() else target, target)
        if kind == "image":
            description = " ".join(clean(inline.alt or "").split())
            self._pictures += not description
            return f"[{description}]" if description else ""
        if kind == "math":
            return f"${clean(inline.text or '')}$"
        if kind == "note_ref":
            return f"[^{self._footnotes.get(inline.note_id, '?')}]"
        if kind == "checkbox":
            return "[x]" if inline.checked else "[ ]"
        if kind == "anchor":
            self._anchors.append(clean(inline.anchor or ""))
        return "\n" if kind == "line_break" else ""

    def _text(self, text: str | None) -> str:
        return clean((text or "").translate(self._stand_ins) if self._stand_ins else text or "")

    def _end_code(self, language: str | None = None) -> None:
        """`language` is given for code that the file itself calls a block."""
        if not self._code:
            return
        code = "\n".join(self._code).strip("\n").rstrip()
        self._code = []
        if not code:
            return
        block = Block("code", code, anchors=self._anchors or (), language=language or "")
        if language is None and len(code.split()) == 1:  # a lone name, such as a defined term
            block.kind, block.lead = "paragraph", self._indent
            block.text = escape_lines(unmarked(CODE + code.strip() + CODE_END)[0])
        self.blocks.append(block)
        self._anchors = []

    def _follows(self, *kinds: str) -> bool:
        return len(self.blocks) > 1 and self.blocks[-2].kind in kinds
