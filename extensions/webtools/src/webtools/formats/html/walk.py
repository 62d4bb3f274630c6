"""One walk over the tree: its text as blocks, and which elements hold which blocks."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from turbohtml import Document, DocumentFragment, Element, Node, Text

from webtools.base.text import clean, one_line
from webtools.document import LINK_END, Block, BlockKind, link
from webtools.formats.html import code, inline, tables

# Each level takes up to three of Python's 1,000 frames. What lies deeper is kept as plain text.
MAX_DEPTH = 200
MAX_HEADING_LINES = 3  # a heading with more was probably left open
MAX_LEAD = 40  # lists and quotes are indented no further

_BREAK = "\x01"  # stands for <br> while white space is collapsed
_BLANKS = " \n\t\xa0" + _BREAK
_PLAIN_BYTES = b"\t\n" + bytes(range(32, 127))
_SIGN = re.compile(r"[¶#§🔗⚓∞◆\ue000-\uf8ff]\ufe0f?|link|(?i:permalink|anchor)")
_WORDS_MEET = re.compile(r".[^\W_\u0e00-\uffff]{2}.")  # in a script that uses spaces
_COPY = re.compile(r"copy( (code|page|link|to clipboard))?", re.IGNORECASE)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_LAID_OUT = frozenset(("span", "a", "label", "time", "small", "strong", "b"))
_BLOCK_TAGS = (
    "address article aside body caption center dd details dialog div fieldset figcaption figure "
    "footer form header hgroup hr legend main nav p search section summary tbody td th tr"
)


Box = tuple[Element, int, int]  # an element, and the start and end of the blocks that it holds


@dataclass(slots=True)
class _Span:
    """A link or a mark that is open: it wraps the line's parts from `start` on."""

    start: int
    wrap: Callable[[str], str]
    target: str | None = None


class Walk:
    def __init__(self, tree: Document) -> None:
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []  # inner ones first
        self.notes: list[str] = []
        self._parts: list[str] = []  # of the line being gathered
        self._first: Node | None = None  # holds the line's first words
        self._links: list[str] = []
        self._anchors: list[str] = []
        self._trailing: list[str] = []  # anchors that came after the last block's last word
        self._named_at = 0  # how many parts the line had at its last anchor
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
        unusual = tree.text.encode(errors="surrogatepass").translate(None, _PLAIN_BYTES)
        self._dirty = clean(text := unusual.decode(errors="surrogatepass")) != text
        code.retag(tree)
        self._children(tree, 0)
        self._flush()
        if self.blocks and self._anchors:
            self.blocks[-1].anchors = [*self.blocks[-1].anchors, *self._anchors]
        if self._grid.budget <= 0:
            self.notes.append(
                "Table cells span too many rows and columns to repeat them all. "
                "Their text is kept, but columns may be out of line."
            )

    def _children(self, parent: Node, depth: int) -> None:
        parts, blocks = self._parts, self.blocks
        if depth > MAX_DEPTH:
            self._name_all(parent)
            parts.append(clean(" ".join(parent.strings)))
            return
        depth += 1
        last = None  # the element just before, if there is no text between
        for node in parent:
            if type(node) is Element:
                tag = node.tag
                if parts:
                    if tag in _ENDS_LINE:
                        self._flush()
                    elif last and tag in _LAID_OUT and last.tag in _LAID_OUT:
                        self._part(last, node)
                last = node
                if name := node.attr("id"):
                    self._anchors.append(name)
                    self._named_at = len(parts)
                start = len(blocks)
                role = _ROLES.get(tag)
                if role is None:
                    self._children(node, depth)
                elif role is _BLOCK:  # by far the most common, so spared a call
                    self._children(node, depth)
                    if parts:
                        self._flush()
                else:
                    role(self, node, depth)
                if len(blocks) > start:
                    self.boxes.append((node, start, len(blocks)))
            elif type(node) is Text:
                last = None
                text = node.data
                if not parts:
                    if text.isspace():
                        continue
                    self._first = parent
                parts.append(clean(text) if self._dirty else text)
            elif type(node) is DocumentFragment:
                self._children(node, depth)

    def _part(self, before: Element, after: Element) -> None:
        """Put a space between neighbours that only a style sheet keeps apart."""
        end, start = self._parts[-1].rstrip(LINK_END)[-2:], after.text[:2]
        if not _WORDS_MEET.fullmatch(end + start) or len(end + start) < 4:
            return
        if any(span.wrap is inline.code for span in self._spans):
            return
        if (
            (start[0].isupper() and not end[1].isupper())
            or before.tag == after.tag == "a"
            or (before.tag == after.tag and before.attr("class") != after.attr("class"))
        ):
            self._parts.append(" ")

    def _flush(self) -> None:
        """End the line being gathered."""
        parts = self._parts
        if not parts:
            return
        if self._spans:
            for span in reversed(self._spans):
                self._close(span)
                span.start = 0
        text = " ".join("".join(parts).split())
        if _BREAK in text:
            gap = "\n" if self._kind == "paragraph" else " "
            text = gap.join(filter(None, map(str.strip, text.split(_BREAK))))
        if text:
            block = Block(self._kind, text, self._level, self._lead)
            if self._lead != self._indent:
                start = self._list_start
                block.tight = (
                    start is not None and len(self.blocks) > start and bool(self.blocks[-1].lead)
                )
                self._lead = self._indent
            if self._links:
                block.links, self._links = self._links, []
            first = self._first
            if type(first) is Element and first.tag not in _ENDS_LINE:
                self.boxes.append((first, len(self.blocks), len(self.blocks) + 1))
            self._add(block)
        self._first, self._named_at = None, 0
        parts.clear()

    def _add(self, block: Block) -> None:
        block.level = block.level or self._definitions
        if self._trailing:
            # Old pages leave a paragraph open, so a heading's anchor falls at that paragraph's end.
            if block.kind == "heading" and self.blocks:
                self.blocks[-1].anchors = self.blocks[-1].anchors[:-1]
                self._anchors += self._trailing
            self._trailing = []
        if self._anchors:
            block.anchors, self._anchors = self._anchors, []
            if self._named_at and not "".join(self._parts[self._named_at :]).strip():
                self._trailing = block.anchors[-1:] if block.kind == "paragraph" else []
        self.blocks.append(block)

    def _name_all(self, parent: Node) -> None:
        for inner in parent.select("[id], a[name]"):
            self._anchors += filter(None, (inner.attr("id"), inner.attr("name")))

    def _close(self, span: _Span) -> None:
        parts = self._parts
        text = "".join(parts[span.start :])
        words = text.strip(_BLANKS)
        if not words or words.isspace():
            return
        if span.target is not None:
            if "#" in span.target and _SIGN.fullmatch(words) and (len(words) < 3 or self._level):
                del parts[span.start :]
                return
            self._links.append(span.target)
        parts[span.start :] = (text.replace(words, span.wrap(words), 1),)
        if self._named_at > span.start:
            self._named_at = span.start

    def _within(self, span: _Span, element: Element, depth: int) -> None:
        spans = self._spans
        if spans and any(s.wrap is span.wrap for s in spans) and (span.target or len(spans) > 2):
            self._children(element, depth)
            return
        spans.append(span)
        self._children(element, depth)
        self._close(spans.pop())

    def _block(self, element: Element, depth: int) -> None:
        self._children(element, depth)
        self._flush()

    def _link(self, element: Element, depth: int) -> None:
        if name := element.attr("name"):
            self._anchors.append(name)
            self._named_at = len(self._parts)
        target = element.attr("href")
        if not target:
            self._children(element, depth)
        elif target[0] == "#" and self._is_late_permalink(element, target):
            heading = self.blocks[-1]
            heading.anchors = [*heading.anchors, target[1:], self._anchors.pop()]
        else:
            self._within(_Span(len(self._parts), link, target), element, depth)

    def _is_late_permalink(self, element: Element, target: str) -> bool:
        """Whether it is an empty link to itself after its heading, as in rendered READMEs."""
        before = element.previous_sibling
        return (
            isinstance(before, Element)
            and before.tag in _HEADINGS
            and element.attr("id") == f"user-content-{target[1:]}"
            and bool(self.blocks)
            and not element.text.strip()
        )

    def _mark(self, element: Element, depth: int) -> None:
        if element.tag == "code" and not self._parts and code.stands_alone(element):
            self._code(element, depth)
        else:
            self._within(_Span(len(self._parts), inline.MARKS[element.tag]), element, depth)

    def _checkbox(self, element: Element, depth: int) -> None:
        if not self._parts and self._lead and element.matches("[type=checkbox][disabled]"):
            self._parts.append("[x] " if element.checked else "[ ] ")

    def _break(self, element: Element, depth: int) -> None:
        parts = self._parts
        tail = "".join(parts[-2:]).rstrip()
        if tail.endswith(_BREAK) and self._kind == "paragraph":
            self._flush()
        else:
            parts.append(_BREAK)

    def _picture(self, element: Element, depth: int) -> None:
        text = inline.picture(element)
        # A picture that loads late is followed by its twin for browsers without scripts.
        if text and not (element.closest("noscript") and text in self._parts[-2:]):
            self._parts.append(text)

    def _frame(self, element: Element, depth: int) -> None:
        if target := element.attr("src"):
            words = link(f"Frame: {one_line(element.attr('name') or target, 100)}")
            self._add(Block("paragraph", words, links=[target]))

    def _formula(self, element: Element, depth: int) -> None:
        self._parts.append(inline.formula(element))

    def _button(self, element: Element, depth: int) -> None:
        if not _COPY.fullmatch(element.text.strip()):
            self._parts.append(" ")
            self._children(element, depth)
            self._parts.append(" ")

    def _titled(self, element: Element, depth: int) -> None:
        outer = self._kind, self._level
        if element.tag == "dt":
            self._kind, self._level = "term", max(self._definitions, 1)
        else:
            self._kind, self._level = "heading", int(element.tag[1])
        first, first_box = len(self.blocks), len(self.boxes)
        self._block(element, depth)
        lines = self.blocks[first : first + MAX_HEADING_LINES + 1]
        if 1 < len(lines) <= MAX_HEADING_LINES and all(b.kind == "heading" for b in lines):
            lines[0].text = " ".join(line.text for line in lines)
            lines[0].links = [target for line in lines for target in line.links]
            lines[0].anchors = [name for line in lines for name in line.anchors]
            del self.blocks[first + 1 :], self.boxes[first_box:]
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
        self._name_all(element)
        if text := (clean(text) if self._dirty else text).strip("\n").rstrip():
            self._add(Block("code", text, language=code.language(element)))

    def _table(self, table: Element, depth: int) -> None:
        rows = tables.rows_of(table)
        elements = [tables.cells_of(row) for row in rows]
        if (text := code.listing(elements)) is not None:
            self._add_code(table, text)
            return
        for part in table:
            if isinstance(part, Element) and part.tag != "tr":
                if name := part.attr("id"):
                    self._anchors.append(name)
                if part.tag == "caption":
                    self._block(part, depth + 1)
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
            self._trailing = []
            del boxes[first_box:]
            blocks[first_block:] = self._grid.blocks(cells)
            for block in blocks[first_block:] if self._definitions else ():
                block.level = self._definitions


def _integer(value: str | None, default: int) -> int:
    if value and len(value) < 10 and value.strip().removeprefix("-").isdecimal():
        return int(value)
    return default


_Role = Callable[[Walk, Element, int], None]
_BLOCK_ROLES: dict[str, _Role] = {
    **dict.fromkeys(_BLOCK_TAGS.split(), Walk._block),
    **dict.fromkeys((*_HEADINGS, "dt"), Walk._titled),
    **dict.fromkeys(("ul", "ol", "menu", "dir"), Walk._list),
    **dict.fromkeys(("li", "blockquote"), Walk._item),
    **dict.fromkeys(("pre", "xmp", "listing", "plaintext", "textarea"), Walk._code),
    "dl": Walk._definition_list,
    "table": Walk._table,
    "frame": Walk._frame,
}
_ROLES: dict[str, _Role] = {
    **_BLOCK_ROLES,
    **dict.fromkeys(inline.MARKS, Walk._mark),
    **dict.fromkeys(("math", "script"), Walk._formula),
    "a": Walk._link,
    "br": Walk._break,
    "img": Walk._picture,
    "input": Walk._checkbox,
    "button": Walk._button,
}
_BLOCK = Walk._block
_ENDS_LINE = frozenset(_BLOCK_ROLES)
