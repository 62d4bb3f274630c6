"""The part of a document that a URL's fragment stands for."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from webtools.base.text import one_line
from webtools.document import Block, Document
from webtools.document.pointers import pointer_key
from webtools.reading.layout import Layout
from webtools.reading.sections import Span, node_start
from webtools.reading.words import fold

_LINES = r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?"


class Part(NamedTuple):
    start: int
    end: int
    noun: str = "section"  # empty for a part that has no natural end
    note: str = ""  # if it is not quite what was asked for


def find_part(layout: Layout, fragment: str) -> Part | None:
    """The part that `fragment` names. As in a browser, its text comes before its anchor."""
    anchor, _, directives = fragment.partition(":~:")
    for directive in directives.split("&"):
        if directive.startswith("text=") and (part := _quoted(layout, directive[len("text=") :])):
            return part
    if not anchor:
        return None
    document, name = layout.document, unquote(anchor)
    if name.startswith("/") and (part := _pointed_at(document, name)):
        return part
    lines = re.fullmatch(_LINES, name)
    if lines and document.blocks and document.blocks[0].kind == "verbatim":
        first, last = sorted((int(lines[1]), int(lines[2] or lines[1])))
        span = _line_span(layout.whole.text, first, last)
        return Part(*span, "range of lines") if span else None
    return _anchored(layout, {anchor, name, f"user-content-{name}"})


def not_found(fragment: str) -> str:
    """The start of a sentence on a fragment that names no part; empty for the top of the page."""
    if fragment.lower() in ("", "top"):
        return ""
    return f"The page has no #{one_line(unquote(fragment), 80)}"


def _quoted(layout: Layout, directive: str) -> Part | None:
    """A text fragment, "prefix-,start,end,-suffix", opens the block in which its text starts."""
    pieces = directive.split(",")
    prefix = pieces.pop(0)[:-1] if pieces[1:] and pieces[0].endswith("-") else ""
    suffix = pieces.pop()[1:] if pieces[1:] and pieces[-1].startswith("-") else ""
    if pieces[1:]:
        suffix = ""  # it follows the end of a range
    whole, phrases = layout.whole, layout.text.phrases
    for sought in (f"{prefix} {pieces[0]} {suffix}", pieces[0]):
        phrase = fold(unquote(sought)).strip()
        found = list(phrases.find(phrase, 0, len(whole.text))) if phrase else []
        if found:
            in_main = (at for at, _ in found if whole.blocks[whole.block_at(at)].main)
            start = layout.passages.starts[layout.passages.at(next(in_main, found[0][0]))]
            return Part(start, len(whole.text), "")
    return None


def _pointed_at(document: Document, pointer: str) -> Part | None:
    """The node that a JSON Pointer names, or else the last one on its way."""
    steps = pointer.split("/")[1:]
    keys = [pointer_key(step) for step in steps]
    found, depth = None, 0
    for node in document.nodes:
        if node.depth <= depth or depth == len(keys):
            break
        if node.depth == depth + 1 and node.key == keys[depth]:
            found, depth = node, node.depth
    if not found:
        return None
    note = ""
    if depth < len(keys):
        note = f"The pointer could be followed only to /{one_line('/'.join(steps[:depth]), 80)}."
    return Part(node_start(document.whole.text, found), found.end, "node", note)


def _anchored(layout: Layout, names: set[str]) -> Part | None:
    whole = layout.whole
    index = _block_named(whole.blocks, names)
    if index is None:
        return None
    start = whole.starts[index]
    section = layout.sections.at(start)
    if section and start < section.body:
        return Part(section.start, section.end)
    return (
        Part(start, section.end, "rest of the section")
        if section
        else Part(start, len(whole.text), "")
    )


def _block_named(blocks: list[Block], names: set[str]) -> int | None:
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


def _line_span(text: str, first: int, last: int) -> Span | None:
    lines = text.split("\n", last)
    before = max(first - 1, 0)
    start = sum(map(len, lines[:before])) + before
    end = min(sum(map(len, lines[:last])) + last, len(text))
    return (start, end) if start < end else None
