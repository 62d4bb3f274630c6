"""One walk over the tree: its text as blocks, and which elements hold which blocks."""

from __future__ import annotations

import re
from collections.abc import Callable

from turbohtml import Document, DocumentFragment, Element, Node, Text

from webtools.base.limits import MAX_URL
from webtools.base.patterns import pattern
from webtools.base.text import clean, one_line
from webtools.document import Block, link, syntax
from webtools.formats.html import code, highlighted, inline, tables
from webtools.formats.html.lines import (
    BREAK,
    CODE_TAGS,
    ENDS_LINE,
    HEADINGS,
    LAID_OUT,
    LIST_TAGS,
    SIGN,
    Box,
    Lines,
    Span,
)

__all__ = ["Box", "Walk"]

# In calls, of which Python allows 1,000: one for a plain element, up to three for any other.
# The parser itself nests no deeper than 512 elements.
MAX_DEPTH = 510
MAX_HEADING_LINES = 3  # a heading with more was probably left open
MAX_LEAD = 40  # lists and quotes are indented no further
MAX_LINK_NAME = 100  # characters, for a frame or a link in code

_PLAIN_BYTES = b"\t\n" + bytes(range(32, 127))
_COPY = pattern(r"copy( (code|page|link|to clipboard))?", re.IGNORECASE)
_NO_WORD = " \n([.,:="  # the most common ends of a part that are not a word's
_TOO_DEEP = "Some markup is nested too deeply to follow. Its text is kept, without its structure."


class Walk(Lines):
    def __init__(self, tree: Document) -> None:
        super().__init__()
        self.notes: list[str] = []
        self._number: int | None = None  # of the next item of an ordered list
        self._step = 1
        self._grid = tables.Grid()
        self._named = {e: name for e in tree.select("[id]") if (name := e.attr("id"))}
        _clean_text(tree)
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
        """Most of a page's time is spent here, so the common cases are spared their calls."""
        if depth > MAX_DEPTH:
            self._flatten(parent)
            return
        parts, blocks, named = self._parts, self.blocks, self._named
        for node in parent:
            if type(node) is Text:
                text = node.data
                if parts:
                    parts.append(text)
                elif not text.isspace():
                    self._first = parent
                    parts.append(text)
            elif type(node) is Element:
                tag = node.tag
                if parts:
                    if tag in ENDS_LINE:
                        self._flush()
                    elif tag in LAID_OUT and parts[-1][-1:] not in _NO_WORD:
                        self._set_apart(node)
                if node in named:
                    self._anchors.append(named[node])
                    self._named_at = len(parts)
                start = len(blocks)
                if tag in _ROLES:
                    _ROLES[tag](self, node, depth + 3)
                else:
                    self._children(node, depth + 1)
                    if parts and tag in ENDS_LINE:
                        self._flush()
                if len(blocks) > start:
                    self.boxes.append((node, start, len(blocks)))
            elif type(node) is DocumentFragment:
                self._children(node, depth + 1)

    def _flatten(self, parent: Node) -> None:
        if _TOO_DEEP not in self.notes:
            self.notes.append(_TOO_DEEP)
        self._name_all(parent)
        self._parts.append(" ".join(parent.strings))

    def _within(self, span: Span, element: Element, depth: int) -> None:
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
        if not target or len(target) > MAX_URL:
            self._children(element, depth)
        elif not self._spans and (wrap := self._bare_link(element, target)):
            if self._add_bare(element, wrap):
                self._links.append(target)
        elif target[0] == "#" and self._is_late_permalink(element, target):
            heading = self.blocks[-1]
            heading.anchors = [*heading.anchors, target[1:], self._anchors.pop()]
        else:
            self._within(Span(len(self._parts), link, target), element, depth)

    def _bare_link(self, element: Element, target: str) -> Callable[[str], str] | None:
        """How to write a link that holds only text, or one <span> or <code> of text."""
        inner = element.find()
        if inner is not None:
            if len(element) > 1 or inner.find() is not None or inner in self._named:
                return None
            if inner.tag != "span":
                return inline.linked_code if inner.tag == "code" else None
        return None if "#" in target and _may_be_sign(element) else link

    def _add_bare(self, element: Element, wrap: Callable[[str], str]) -> bool:
        """Add an element of text alone, as most are, without a span. False if it is blank."""
        parts, text = self._parts, element.text
        words = text.strip()
        if not words:
            if parts:
                parts.append(text)
            return False
        if not parts:
            self._first = element.find() or element
        parts.append(wrap(text) if words == text else text.replace(words, wrap(words), 1))
        return True

    def _is_late_permalink(self, element: Element, target: str) -> bool:
        """Whether it is an empty link to itself after its heading, as in rendered READMEs."""
        before = element.previous_sibling
        return (
            isinstance(before, Element)
            and before.tag in HEADINGS
            and element.attr("id") == f"user-content-{target[1:]}"
            and bool(self.blocks and before.text.strip())
            and not element.text.strip()
        )

    def _mark(self, element: Element, depth: int) -> None:
        tag = element.tag
        if tag == "code" and not self._parts and code.stands_alone(element):
            self._code(element, depth)
        elif element.find() is None or element.select_one(":not(span), [id]") is None:
            self._add_bare(element, inline.MARKS[tag])
        else:
            self._within(Span(len(self._parts), inline.MARKS[tag]), element, depth)

    def _checkbox(self, element: Element, depth: int) -> None:
        if not self._parts and self._lead and element.matches("[type=checkbox][disabled]"):
            self._parts.append("[x] " if element.checked else "[ ] ")

    def _break(self, element: Element, depth: int) -> None:
        parts = self._parts
        tail = "".join(parts[-2:]).rstrip()
        if tail.endswith(BREAK) and self._kind == "paragraph":
            self._flush()
        else:
            parts.append(BREAK)

    def _picture(self, element: Element, depth: int) -> None:
        text = inline.picture(element)
        # A picture that loads late is followed by its twin for browsers without scripts.
        if text and not (element.closest("noscript") and text in self._parts[-2:]):
            self._parts.append(text)

    def _frame(self, element: Element, depth: int) -> None:
        """Link to what is embedded. Like a picture's description, the words are not the page's."""
        target = element.attr("src")
        if not target:
            return
        name = (
            element.attr("title")
            or element.attr("name")
            or target.partition("?")[0].rpartition("//")[2]
        )
        words = f"Frame: {one_line(name, MAX_LINK_NAME)}"
        before = self.blocks[-1] if self.blocks else None
        if before is None or element.closest("frameset"):  # the page may have nothing else to say
            self._add(Block("paragraph", link(words), links=[target]))
        elif before.kind == "paragraph" and before.text.endswith(":"):
            before.text += f" {link(syntax(words))}"
            before.links = [*before.links, target]
        else:
            self._add(Block("paragraph", link(syntax(words)), links=[target]))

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
        self._children(element, depth)
        self._flush()
        self._lead, self._indent = lead if len(self.blocks) == count else indent, indent

    def _code(self, element: Element, depth: int) -> None:
        self._add_code(element, highlighted.read(element))
        if links := code.links_in(element):
            words = syntax(", ").join(link(syntax(one_line(name, MAX_LINK_NAME))) for name in links)
            self._add(Block("paragraph", syntax("Links: ") + words, links=list(links.values())))

    def _add_code(self, element: Element, found: highlighted.Code) -> None:
        self._name_all(element)
        text = found.text.strip("\n").rstrip()
        # A page may have a copy for each colour scheme, or a plain one to copy from.
        repeated = self.blocks and self.blocks[-1].kind == "code" and self.blocks[-1].text == text
        if text and not (repeated and element.closest("td, th") is None):
            language = "diff" if found.is_diff else code.language(element)
            self._add(Block("code", text, language=language))

    def _table(self, table: Element, depth: int) -> None:
        rows = tables.rows_of(table)
        elements = [tables.cells_of(row) for row in rows]
        if listing := code.listing(elements):
            self._add_code(table, listing)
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


def _may_be_sign(anchor: Element) -> bool:
    """Whether a link may be a heading's link to itself, which is empty or a sign such as ¶."""
    return SIGN.fullmatch(anchor.text.strip() or "#") is not None


def _clean_text(tree: Document) -> None:
    """Remove the characters that no reader sees. Most pages have none, which is quick to tell."""
    unusual = tree.text.encode(errors="surrogatepass").translate(None, _PLAIN_BYTES)
    text = unusual.decode(errors="surrogatepass").replace("\xa0", "")
    if clean(text) != text:
        for node in tree.descendants:
            if type(node) is Text and not (text := node.data).isprintable():
                node.data = clean(text)


def _integer(value: str | None, default: int) -> int:
    if value and len(value) < 10 and value.strip().removeprefix("-").isdecimal():
        return int(value)
    return default


_Role = Callable[[Walk, Element, int], None]
_ROLES: dict[str, _Role] = {
    **dict.fromkeys((*HEADINGS, "dt"), Walk._titled),
    **dict.fromkeys(LIST_TAGS, Walk._list),
    **dict.fromkeys(("li", "blockquote"), Walk._item),
    **dict.fromkeys(CODE_TAGS, Walk._code),
    **dict.fromkeys(inline.MARKS, Walk._mark),
    "dl": Walk._definition_list,
    "table": Walk._table,
    "frame": Walk._frame,
    "a": Walk._link,
    "br": Walk._break,
    "img": Walk._picture,
    "input": Walk._checkbox,
    "button": Walk._button,
}
