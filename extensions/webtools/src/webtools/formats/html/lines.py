"""Gather text into lines, and lines into blocks with their links and anchors."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from turbohtml import Comment, Element, Node

from webtools.base.patterns import pattern
from webtools.document import LINK_END, SYNTAX_END, SYNTAX_START, Block, BlockKind
from webtools.formats.html import attributes, inline

BREAK = "\x01"  # stands for <br> while white space is collapsed
_BLOCK_NAMES = (
    "address article aside body caption center dd details dialog div fieldset figcaption figure "
    "footer form header hgroup hr legend main nav p search section summary tbody td th tr"
)
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CODE_TAGS = ("pre", "xmp", "listing", "plaintext", "textarea")
LIST_TAGS = ("ul", "ol", "menu", "dir")
ENDS_LINE = frozenset(_BLOCK_NAMES.split()).union(
    HEADINGS, CODE_TAGS, LIST_TAGS, ("li", "blockquote", "dl", "dt", "table", "frame")
)
LAID_OUT = frozenset(("span", "a", "label", "time", "small", "strong", "b", "em", "i", "code"))

_BLANKS = " \n\t\xa0" + BREAK
SIGN = pattern(r"[¶#§🔗⚓∞◆\ue000-\uf8ff]\ufe0f?|link|(?i:permalink|anchor)")
_CLOSING_MARKS = f"{LINK_END}{SYNTAX_START}`{SYNTAX_END}"
_UNSPACED_SCRIPTS = "\u0e00"  # from Thai on, most scripts put no spaces between words
_SETS_CHILDREN_APART = frozenset(("flex", "inline-flex", "grid", "d-flex", "d-inline-flex"))
_STANDS_APART = pattern(
    r"(^| )([mp][lrsex]-[1-9]|(inline-)?block( |$))|badge|pill|chip|classifier", re.IGNORECASE
)

Box = tuple[Element, int, int]  # an element, and the start and end of the blocks that it holds


@dataclass(slots=True)
class Span:
    """A link or a mark that is open: it wraps the line's parts from `start` on."""

    start: int
    wrap: Callable[[str], str]
    target: str | None = None


class Lines:
    """The blocks so far, and the line being gathered. `Walk` feeds it."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []  # inner ones first
        self._parts: list[str] = []  # of the line being gathered
        self._first: Node | None = None  # holds the line's first words
        self._last_boxed: Element | None = None
        self._links: list[str] = []
        self._anchors: list[str] = []
        self._trailing: list[str] = []  # anchors that came after the last block's last word
        self._named_at = 0  # how many parts the line had at its last anchor
        self._spans: list[Span] = []
        self._kind: BlockKind = "paragraph"
        self._level = 0
        self._lead = ""  # of the next block
        self._indent = ""  # of the blocks after it
        self._list_start: int | None = None  # the first block of the outermost open list
        self._definitions = 0

    def _set_apart(self, after: Element) -> None:
        """Put a space before `after` if only a style sheet keeps it from the word before it."""
        end = self._parts[-1].rstrip(_CLOSING_MARKS)[-2:]
        if not _is_letter(end[-1:]):
            return
        start = after.text[:2]
        if not _is_letter(start[:1]) or any(s.wrap is inline.code for s in self._spans):
            return
        before = after.previous_sibling
        if isinstance(before, Comment):  # React puts them between neighbours
            before = before.previous_sibling
        if not isinstance(before, Element) or before.tag not in LAID_OUT:
            before = None
        if _is_laid_out(before, after) or (before and _differ(before, end, after, start)):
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
                if span.target and len(span.target) > attributes.LONG and self._links:
                    span.target, span.wrap = None, str  # so long a link is given once
        text = "".join(parts).strip().replace("\n", " ")
        if not text.isascii() or "  " in text or "\t" in text:
            text = " ".join(text.split())
        if BREAK in text:
            gap = "\n" if self._kind == "paragraph" else " "
            text = gap.join(filter(None, map(str.strip, text.split(BREAK))))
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
            if type(first) is Element and first.tag not in ENDS_LINE:
                if first == self._last_boxed:  # its names will be read for each of its lines
                    for name in ("class", "id", "role"):
                        attributes.short(first, name)
                self._last_boxed = first
                self.boxes.append((first, len(self.blocks), len(self.blocks) + 1))
            if self._anchors or self._trailing or self._definitions:
                self._add(block)
            else:
                self.blocks.append(block)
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

    def _close(self, span: Span) -> None:
        parts = self._parts
        text = "".join(parts[span.start :])
        words = text.strip(_BLANKS)
        if not words or words.isspace():
            return
        if span.target is not None:
            if "#" in span.target and SIGN.fullmatch(words) and (len(words) < 3 or self._level):
                del parts[span.start :]
                return
            self._links.append(span.target)
        parts[span.start :] = (text.replace(words, span.wrap(words), 1),)
        if self._named_at > span.start:
            self._named_at = span.start


def _is_letter(character: str) -> bool:
    """Whether it is a letter or a digit of a script that uses spaces."""
    return character.isalnum() and character < _UNSPACED_SCRIPTS


def _is_laid_out(before: Element | None, after: Element) -> bool:
    """Whether the class names or the style say that there is room before `after`."""
    parent = after.parent
    if isinstance(parent, Element):
        names = attributes.short(parent, "class").split()
        style = attributes.short(parent, "style")
        if not _SETS_CHILDREN_APART.isdisjoint(names) or "flex" in style or "grid" in style:
            return True
    return any(_STANDS_APART.search(e.attr("class") or "") for e in (before, after) if e)


def _differ(before: Element, end: str, after: Element, start: str) -> bool:
    """Whether neighbours, which meet with these letters, look like two things and not one word."""
    if len(end + start) < 4:
        return False
    if start[0].isupper() and not end[1].isupper():
        return True
    names = before.attr("class"), after.attr("class")
    if before.tag != after.tag:
        return all(names) and names[0] != names[1]
    return before.tag == "a" or names[0] != names[1]
