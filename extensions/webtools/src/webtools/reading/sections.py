"""A document's sections: under its headings and defined terms, or the nodes of a data file."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from webtools.base.text import one_line
from webtools.document import Document, Node, Whole
from webtools.document.pointers import pointer_step
from webtools.reading.definitions import definitions
from webtools.reading.release_titles import release_levels
from webtools.reading.title_lines import title_lines
from webtools.reading.words import VERSION

TERM_RANK = 6  # added to a term's level, which puts it below every heading
SMALL_NODE = 420  # characters; such a node is read as one piece, so its members are no sections
PAGE_SHARE = 0.8
REPEATS = 3
MAX_SYNONYMS = 8  # of the terms that share a definition, those that its title names
MAX_NAME = 100  # characters of the key and value that name a member of a list
NAME_WITHIN = 60  # they are looked for among so many of the member's first nodes

_NAME_KEYS = ("name", "title", "tag_name", "version", "id")  # the most telling first

# Headings of boxes, which end long before the next heading.
_CALLOUTS = ("Note", "Tip", "Warning", "Caution", "Important")

Span = tuple[int, int]


@dataclass(slots=True, eq=False)
class Section:
    rank: int  # lower for an outer section
    start: int
    body: int  # where its title ends; several terms in a row share one definition
    end: int
    parent: Section | None
    block: int = 0  # that of its title
    key: str | None = None  # of a node
    name: Span | None = None  # the text that names it, if that is not at its start

    @property
    def title_span(self) -> Span:
        return self.name or (self.start, self.body)

    def path(self) -> Iterator[Section]:
        """This section and those around it, from the inside out."""
        section: Section | None = self
        while section:
            yield section
            section = section.parent

    def pointer(self, limit: int) -> str:
        """A node's key path as a JSON Pointer; of one longer than `limit`, the end."""
        keys = [one_line(section.key or "", limit) for section in self.path()]
        path = "".join("/" + pointer_step(key) for key in reversed(keys))
        return path if len(path) <= limit else "…" + path[1 - limit :]


class Sections:
    def __init__(self, document: Document) -> None:
        self._whole = whole = document.whole
        # In a text file, which is one block, sections start and end within that block.
        self.in_text = len(document.blocks) == 1 and document.blocks[0].kind == "verbatim"
        if document.nodes:
            self.all = _of_nodes(whole.text, document.nodes)
        elif self.in_text and not document.text_kind:
            self.all = _of_lines(whole.text)
        elif document.text_kind == "source":
            self.all = _of_source(whole.text)
        else:
            self.all = _of_titles(whole)
        self.starts = [section.start for section in self.all]

    def at(self, position: int) -> Section | None:
        """The innermost section that holds `position`."""
        index = bisect_right(self.starts, position)
        section = self.all[index - 1] if index else None
        while section and section.end <= position:
            section = section.parent
        return section

    def around(self, position: int) -> list[Section]:
        """The sections that hold `position`, from the inside out."""
        section = self.at(position)
        return list(section.path()) if section else []

    def titled_at(self, position: int) -> Section | None:
        """The section whose title holds `position`."""
        starts, sections = self._by_title
        index = bisect_right(starts, position) - 1
        return sections[index] if index >= 0 and position < sections[index].title_span[1] else None

    def outermost(self, start: int, end: int) -> Iterator[Section]:
        """The sections that start between two positions, without those inside them."""
        index = bisect_left(self.starts, start)
        while index < len(self.all) and self.starts[index] < end:
            yield self.all[index]
            index = bisect_left(self.starts, self.all[index].end, index + 1)

    def is_page(self, section: Section) -> bool:
        """Whether the section is nearly all of the page, as that of the page's own title is."""
        if section.key is not None or section.parent:
            return False
        main, whole = self._main_blocks or [0], self._whole
        length = whole.ends[main[-1]] - whole.starts[main[0]]
        return section.end - section.start > PAGE_SHARE * length

    def title(self, section: Section, limit: int) -> str:
        if section.name:
            return one_line(self._whole.text[slice(*section.name)].rstrip("{:( "), limit)
        if section.key is not None:
            return one_line(section.key, limit)
        if self.in_text:
            lines = self._whole.text[section.start : section.body].split("\n")
            return one_line(next(line for line in lines if re.search(r"\w", line)), limit)
        last = min(self._whole.block_at(section.body), section.block + MAX_SYNONYMS)
        blocks = self._whole.blocks[section.block : last]
        return one_line(", ".join(block.plain[: 4 * limit] for block in blocks), limit)

    def text_end(self, section: Section) -> int:
        """Where the section's own words end, before any footer or mark of a new page."""
        if self.in_text:
            end = section.end
            while end > section.body and self._whole.text[end - 1].isspace():
                end -= 1
            return end
        blocks = self._whole.blocks
        index = bisect_left(self._whole.starts, section.end) - 1
        is_main = blocks[section.block].main
        if is_main:
            index = self._main_blocks[bisect_right(self._main_blocks, index) - 1]
        return self._whole.ends[index]

    @cached_property
    def with_versions(self) -> list[tuple[Section, str]]:
        """The sections whose title has something like a version number, and their titles."""
        text = self._whole.text
        found = (s for s in self.all if VERSION.search(text, *s.title_span))
        return [(section, self.title(section, 200)) for section in found]

    @cached_property
    def _by_title(self) -> tuple[list[int], list[Section]]:
        if not self.in_text:
            return self.starts, self.all
        sections = sorted(self.all, key=lambda section: section.title_span)
        return [section.title_span[0] for section in sections], sections

    @cached_property
    def _main_blocks(self) -> list[int]:
        return [i for i, b in enumerate(self._whole.blocks) if b.main and b.kind != "page"]


def _of_titles(whole: Whole) -> list[Section]:
    sections: list[Section] = []
    blocks, gaps = whole.blocks, set(whole.gaps)
    # A term such as "Returns:" that comes again and again labels a field of its section.
    labels = Counter(b.text for b in blocks if b.kind == "term" and b.text.endswith(":"))
    levels = release_levels(blocks)
    inner: Section | None = None
    for index, block in enumerate(blocks):
        kind = "heading" if index in levels else block.kind
        is_title = kind == "term" or (kind == "heading" and block.text not in _CALLOUTS)
        if kind == "term" and labels[block.text] >= REPEATS:
            is_title = bool(inner and inner.rank >= TERM_RANK + block.level)
        follows_title = inner is not None and inner.body == whole.ends[index - 1]
        if is_title:
            rank = levels.get(index, block.level) if kind == "heading" else TERM_RANK + block.level
            if inner and kind == "term" and inner.rank == rank and follows_title:
                inner.body = whole.ends[index]
                continue
        elif kind == "page":
            if whole.starts[index] not in gaps:
                continue
            rank = 0  # no section goes on over missing pages
        elif inner and inner.rank > TERM_RANK + block.level and not follows_title:
            rank = TERM_RANK + block.level + 1  # the text after a definition ends it
        else:
            continue

        start = whole.starts[index]
        while inner and (inner.rank >= rank or not blocks[inner.block].main):
            inner.end = start
            inner = inner.parent
        if is_title and (block.main or not inner):  # a sidebar's heading names nothing after it
            inner = Section(rank, start, whole.ends[index], len(whole.text), inner, index)
            sections.append(inner)
    return sections


def _of_lines(text: str) -> list[Section]:
    sections: list[Section] = []
    inner: Section | None = None
    for start, body, rank in title_lines(text):
        while inner and inner.rank >= rank:
            inner.end = start
            inner = inner.parent
        inner = Section(rank, start, body, len(text), inner)
        sections.append(inner)
    return sections


def _of_source(text: str) -> list[Section]:
    sections: list[Section] = []
    inner: Section | None = None
    for start, line, end in definitions(text):
        while inner and inner.end <= start:
            inner = inner.parent
        inner = Section(inner.rank + 1 if inner else 1, start, line[1], end, inner, name=line)
        sections.append(inner)
    return sections


def _of_nodes(text: str, nodes: list[Node]) -> list[Section]:
    """Each member of a large node is a section, unless it is a short and simple value."""
    sections: list[Section] = []
    inner: Section | None = None
    for index, node in enumerate(nodes):
        while inner and inner.rank >= node.depth:
            inner = inner.parent
        if inner and inner.end - inner.start <= SMALL_NODE:
            continue
        has_members = index + 1 < len(nodes) and nodes[index + 1].depth > node.depth
        if has_members or node.end - node.start > SMALL_NODE:
            key_at = text.find(node.key, node.start, node.start + len(node.key) + 1)
            body = key_at + len(node.key) if key_at >= 0 else node.start
            start = node_start(text, node, floor=nodes[index - 1].start + 1 if index else 0)
            if sections and sections[-1] is not inner:
                start = max(start, sections[-1].end)
            inner = Section(node.depth, start, body, node.end, inner, key=node.key)
            if node.key.isdigit() and node.end - node.start > SMALL_NODE:
                inner.name = _name(node, nodes[index + 1 : index + NAME_WITHIN])
            sections.append(inner)
    return sections


def _name(member: Node, following: list[Node]) -> Span | None:
    """The key and value that name a member of a list, of which its number says nothing."""
    names = {}
    parent = ""
    for node, after in pairwise([*following, member]):
        depth = node.depth - member.depth
        if depth < 1:
            break
        if depth == 1:
            parent = node.key
        is_own = depth == 1 or (depth == 2 and parent == "metadata")  # as Kubernetes has it
        if is_own and after.depth <= node.depth and node.end - node.start <= MAX_NAME:
            names[node.key] = node.start, node.end
    return next((names[key] for key in _NAME_KEYS if key in names), None)


def node_start(text: str, node: Node, floor: int = 0) -> int:
    """Where a node starts with its indentation and the comments above it, from `floor` on."""
    start = node.start
    line = text.rfind("\n", floor, start) + 1
    if not line or text[line:start].strip(" \t-"):
        return start
    while True:
        above = text.rfind("\n", floor, line - 1) + 1
        if not above or not text[above:line].lstrip().startswith(("#", "//")):
            return line
        line = above
