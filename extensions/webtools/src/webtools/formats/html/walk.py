"""One walk over the tree: its text as blocks, and which elements hold which blocks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from turbohtml import Document, DocumentFragment, Element, Node, Text

from webtools.document import Block, BlockKind, link
from webtools.formats.html import code, inline, tables
from webtools.text import clean

# Each level takes up to three of Python's 1,000 frames. What lies deeper is kept as plain text.
MAX_DEPTH = 200
MAX_LEAD = 40  # lists and quotes are indented no further

_BREAK = "\x01"  # stands for <br> while white space is collapsed
_SIGNS = frozenset(("¶", "#", "§", "🔗", "\uf0c1", "link", "Permalink", "Copy", "Copy code"))
_BLOCK_TAGS = (
    "address article aside body caption center dd details dialog div fieldset figcaption figure "
    "footer form header hgroup hr legend main nav p search section summary tbody td th tr"
)


@dataclass(slots=True)
class _Span:
    """A link or a mark that is open: it wraps the line's parts from `start` on."""

    start: int
    wrap: Callable[[str], str]
    target: str | None = None


class Walk:
    def __init__(self, tree: Document) -> None:
        self.blocks: list[Block] = []
        self.boxes: list[tuple[Element, int, int]] = []  # an element and its blocks; inner first
        self.notes: list[str] = []
        self._parts: list[str] = []  # of the line being gathered
        self._links: list[str] = []
        self._anchors: list[str] = []
        self._spans: list[_Span] = []
        self._kind: BlockKind = "paragraph"
        self._level = 0
        self._lead = ""  # of the next block
        self._indent = ""  # of the blocks after it
        self._number: int | None = None  # of the next item of an ordered list
        self._step = 1
        self._list_start: int | None = None  # the first block of the outermost open list
        self._definitions = 0
        self._grid = tables.Grid()
        text = tree.text
        self._dirty = clean(text) != text
        self._children(tree, 0)
        self._flush()
        if self._grid.budget <= 0:
            self.notes.append(
                "Table cells span too many rows and columns to repeat them all. "
                "Their text is kept, but columns may be out of line."
            )

    def _children(self, parent: Node, depth: int) -> None:
        parts, blocks = self._parts, self.blocks
        if depth > MAX_DEPTH:
            parts.append(clean(" ".join(parent.strings)))
            return
        depth += 1
        for node in parent:
            if type(node) is Text:
                parts.append(clean(node.data) if self._dirty else node.data)
            elif type(node) is Element:
                role = _ROLES.get(node.tag)
                if parts and node.tag in _ENDS_LINE:
                    self._flush()
                if name := node.attr("id"):
                    self._anchors.append(name)
                start = len(blocks)
                if role is None:
                    self._children(node, depth)
                elif role is Walk._block:  # by far the most common, so spared a call
                    self._children(node, depth)
                    if parts:
                        self._flush()
                else:
                    role(self, node, depth)
                if len(blocks) > start:
                    self.boxes.append((node, start, len(blocks)))
            elif type(node) is DocumentFragment:
                self._children(node, depth)

    def _flush(self) -> None:
        """End the line being gathered."""
        parts = self._parts
        if self._spans:
            for span in reversed(self._spans):
                self._close(span)
                span.start = 0
        text = " ".join("".join(parts).split())
        parts.clear()
        if _BREAK in text:
            gap = "\n" if self._kind == "paragraph" else " "
            text = gap.join(filter(None, map(str.strip, text.split(_BREAK))))
        if not text:
            return
        block = Block(self._kind, text, self._level, self._lead)
        if self._lead != self._indent:
            start = self._list_start
            block.tight = (
                start is not None and len(self.blocks) > start and bool(self.blocks[-1].lead)
            )
            self._lead = self._indent
        if self._links:
            block.links, self._links = self._links, []
        if self._anchors:
            block.anchors, self._anchors = self._anchors, []
        self.blocks.append(block)

    def _close(self, span: _Span) -> None:
        parts = self._parts
        text = "".join(parts[span.start :])
        words = text.strip(" \n\t\xa0" + _BREAK)
        if not words or words.isspace():
            return
        if span.target is not None:
            if words in _SIGNS and "#" in span.target:
                del parts[span.start :]
                return
            self._links.append(span.target)
        parts[span.start :] = (text.replace(words, span.wrap(words), 1),)

    def _within(self, span: _Span, element: Element, depth: int) -> None:
        for outer in self._spans:
            if outer.wrap is span.wrap and (span.wrap is link or len(self._spans) > 2):
                self._children(element, depth)
                return
        self._spans.append(span)
        self._children(element, depth)
        self._close(self._spans.pop())

    def _block(self, element: Element, depth: int) -> None:
        self._children(element, depth)
        self._flush()

    def _link(self, element: Element, depth: int) -> None:
        target = element.attr("href")
        if target is not None:
            self._within(_Span(len(self._parts), link, target), element, depth)
            return
        if name := element.attr("name"):
            self._anchors.append(name)
        self._children(element, depth)

    def _mark(self, element: Element, depth: int) -> None:
        self._within(_Span(len(self._parts), inline.MARKS[element.tag]), element, depth)

    def _break(self, element: Element, depth: int) -> None:
        parts = self._parts
        tail = "".join(parts[-2:]).rstrip()
        if tail.endswith(_BREAK) and self._kind == "paragraph":
            self._flush()
        else:
            parts.append(_BREAK)

    def _picture(self, element: Element, depth: int) -> None:
        self._parts.append(inline.picture(element))

    def _formula(self, element: Element, depth: int) -> None:
        self._parts.append(inline.formula(element))

    def _button(self, element: Element, depth: int) -> None:
        if not element.text.strip().lower().startswith("copy"):
            self._parts.append(" ")
            self._children(element, depth)
            self._parts.append(" ")

    def _titled(self, element: Element, depth: int) -> None:
        outer = self._kind, self._level
        if element.tag == "dt":
            self._kind, self._level = "term", max(self._definitions, 1)
        else:
            self._kind, self._level = "heading", int(element.tag[1])
        self._block(element, depth)
        self._kind, self._level = outer

    def _definition_list(self, element: Element, depth: int) -> None:
        self._definitions += 1
        self._block(element, depth)
        self._definitions -= 1

    def _list(self, element: Element, depth: int) -> None:
        outer = self._number, self._step, self._list_start
        self._number, self._step = None, 1
        if element.tag == "ol":
            first = 1
            if element.attr("reversed") is not None:
                first = sum(isinstance(item, Element) for item in element)
                self._step = -1
            self._number = _integer(element.attr("start"), first)
        if self._list_start is None:
            self._list_start = len(self.blocks)
        self._block(element, depth)
        self._number, self._step, self._list_start = outer

    def _item(self, element: Element, depth: int) -> None:
        lead, indent, count = self._lead, self._indent, len(self.blocks)
        if element.tag == "blockquote":
            mark = under = "> "
        elif self._number is None:
            mark, under = "- ", "  "
        else:
            number = _integer(element.attr("value"), self._number)
            self._number = number + self._step
            mark = f"{number}. "
            under = " " * len(mark)
        if len(lead) < MAX_LEAD:
            self._lead, self._indent = lead + mark, indent + under
        self._block(element, depth)
        self._lead, self._indent = lead if len(self.blocks) == count else indent, indent

    def _code(self, element: Element, depth: int) -> None:
        self._add_code(element, code.code_text(element))

    def _add_code(self, element: Element, text: str) -> None:
        self._anchors += (inner.attr("id") or "" for inner in element.select("[id]"))
        if text := clean(text).strip("\n").rstrip():
            block = Block("code", text, language=code.language(element))
            block.anchors, self._anchors = self._anchors, []
            self.blocks.append(block)

    def _table(self, table: Element, depth: int) -> None:
        rows = tables.rows_of(table)
        elements = [tables.cells_of(row) for row in rows]
        if (text := code.listing(elements)) is not None:
            self._add_code(table, text)
            return
        if caption := table.select_one(":scope > caption"):
            self._block(caption, depth + 1)
        blocks, boxes = self.blocks, self.boxes
        first_block, first_box = len(blocks), len(boxes)
        outer = self._lead, self._indent
        self._lead = self._indent = ""
        cells: list[list[tables.Cell]] = []
        for row, members in zip(rows, elements, strict=True):
            if name := row.attr("id"):
                self._anchors.append(name)
            cells.append([])
            row_start = len(blocks)
            for element in members:
                if name := element.attr("id"):
                    self._anchors.append(name)
                start = len(blocks)
                self._block(element, depth + 2)
                cells[-1].append(tables.Cell(element, blocks[start:]))
                if len(blocks) > start:
                    boxes.append((element, start, len(blocks)))
            if len(blocks) > row_start:
                boxes.append((row, row_start, len(blocks)))
        self._lead, self._indent = outer
        if tables.is_data(table, cells):
            del boxes[first_box:]
            blocks[first_block:] = self._grid.blocks(cells)


def _integer(value: str | None, default: int) -> int:
    if value and len(value) < 10 and value.strip().removeprefix("-").isdecimal():
        return int(value)
    return default


_Role = Callable[[Walk, Element, int], None]
_BLOCK_ROLES: dict[str, _Role] = {
    **dict.fromkeys(_BLOCK_TAGS.split(), Walk._block),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "dt"), Walk._titled),
    **dict.fromkeys(("ul", "ol", "menu", "dir"), Walk._list),
    **dict.fromkeys(("li", "blockquote"), Walk._item),
    **dict.fromkeys(("pre", "xmp", "listing", "plaintext", "textarea"), Walk._code),
    "dl": Walk._definition_list,
    "table": Walk._table,
}
_ROLES: dict[str, _Role] = {
    **_BLOCK_ROLES,
    **dict.fromkeys(inline.MARKS, Walk._mark),
    **dict.fromkeys(("math", "script"), Walk._formula),
    "a": Walk._link,
    "br": Walk._break,
    "img": Walk._picture,
    "button": Walk._button,
}
_ENDS_LINE = frozenset(_BLOCK_ROLES)
