"""A document and its blocks."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from webtools.document.links import Links
from webtools.document.marks import LINK_END, LINK_START, SYNTAX_END, SYNTAX_START
from webtools.document.whole import Whole

# A PDF of up to this many pages is read whole, in about a second. A longer one is read in parts,
# so that a page far inside opens without waiting for the pages before it.
WHOLE_PDF_PAGES = 300
PART_PAGES = 20

_SYNTAX = re.compile(f"{SYNTAX_START}[^{SYNTAX_END}]*{SYNTAX_END}")
_NOT_QUOTE = re.compile("[^>]")
_BACKTICKS = re.compile("`{3,}")

BlockKind = Literal[
    "heading",  # `level` is 1 to 6
    "paragraph",  # also a list item or a quote, by its `lead`
    "term",  # defined by what follows it; `level` is its depth among definition lists, from 1
    "code",  # fenced, never indented; holds no links or syntax
    "header",  # a table's header row; cells are parted by tabs
    "row",  # any other table row
    "page",  # the start of page `level` of a PDF; has no text
    "verbatim",  # a whole text file, as it is; holds no links or syntax
]


@dataclass(slots=True)
class Block:
    kind: BlockKind
    text: str
    level: int = 0  # see BlockKind; for other kinds, that of the term whose definition it is in
    lead: str = ""  # list and quote marks before the first line, such as "> " or "  1. "
    tight: bool = False  # no blank line before it: a list's or a table's later lines
    links: Sequence[str] = ()  # one target for each link in the text, as the page wrote it
    anchors: Sequence[str] = ()  # the URL fragments that lead here
    language: str = ""  # of code
    main: bool = True  # false for navigation, sidebars and comments

    @property
    def fence(self) -> str:
        """A code fence that the code cannot close."""
        if "```" not in self.text:
            return "```"
        return "`" * (max(map(len, _BACKTICKS.findall(self.text))) + 1)

    @property
    def is_item(self) -> bool:
        """Whether it starts a list item, as opposed to going on with one."""
        return bool(self.lead.strip("> "))

    @property
    def plain(self) -> str:
        """The words alone."""
        text = _SYNTAX.sub("", self.text) if SYNTAX_START in self.text else self.text
        return text.replace(LINK_START, "").replace(LINK_END, "")

    @property
    def markdown(self) -> str:
        """The block as Markdown, with its links still in their brackets."""
        kind = self.kind
        if kind == "code":
            return f"{self.fence}{self.language}\n{self.text}\n{self.fence}"
        if kind == "page":
            return f"<!-- page {self.level} -->"
        text = self.text.replace(SYNTAX_START, "").replace(SYNTAX_END, "")
        if kind == "heading":
            text = f"{'#' * self.level} {text}"
        elif kind == "row" or kind == "header":
            rule = "\n|" + "---|" * (text.count("\t") + 1) if kind == "header" else ""
            cells = text.replace("|", "\\|").replace("\t", " | ")
            return f"| {cells} |{rule}"
        if self.lead and "\n" in text:
            text = text.replace("\n", "\n" + _NOT_QUOTE.sub(" ", self.lead))
        return self.lead + text


class Node(NamedTuple):
    """A member of a JSON or YAML file, as a stretch of the file's text."""

    start: int  # of its key, if it has one
    end: int
    depth: int  # from 1
    key: str  # in a list, its place, from 0


@dataclass
class Document:
    """A page or file of any format, as a title and a list of blocks."""

    title: str
    blocks: list[Block] = field(repr=False)
    url: str = ""  # links resolve against it
    notes: list[str] = field(default_factory=list)  # sentences on what was cut, skipped or failed
    refresh: str = ""  # where an HTML page sends its reader at once
    # Of an HTML page: a "shell" is empty until its scripts run; they may add to a "thin" one.
    scripts: Literal["", "thin", "shell"] = ""
    dates: str = ""  # those that a page declares, as "Published 2014-03-02 · Updated 2019-06-11"
    image_type: str = ""  # set when the bytes are a picture that a model can be shown
    page_count: int = 0  # of a PDF, whichever of its pages the blocks cover
    scans: list[int] = field(default_factory=list)  # PDF pages that are pictures without text
    doubtful: list[int] = field(default_factory=list)  # PDF pages with symbols that are not known
    bookmarks: list[tuple[int, str, int]] = field(default_factory=list)  # level, title, PDF page
    # Of a text file, whose one block is "verbatim":
    text_kind: Literal["", "source", "data", "rows"] = ""  # "data" has nodes, "rows" a header
    nodes: list[Node] = field(default_factory=list, repr=False)  # in the order of their starts
    header_end: int = 0  # where the header row of a CSV file ends

    def __post_init__(self) -> None:
        self.layout: object = None  # where `reading` keeps what it has worked out

    @property
    def text(self) -> str:
        """The main content as plain text."""
        return self.as_text()

    @property
    def markdown(self) -> str:
        """The main content as Markdown, with real links."""
        return self.as_markdown()

    def as_text(self, *, full: bool = False) -> str:
        shown = (b for b in self.blocks if (full or b.main) and b.kind != "page")
        return _join([(block, text) for block in shown if (text := block.plain)])

    def as_markdown(self, *, full: bool = False) -> str:
        links = Links(self.url)
        shown = (block for block in self.blocks if full or block.main)
        return _join([(block, links.write(block.markdown, block.links)) for block in shown])

    def focus(self, query: str | Sequence[str], max_chars: int = 4000) -> str:
        """The passages that answer `query`; failing that, a line that says so and the outline."""
        from webtools.reading import focus

        return focus(self, query, max_chars)

    @property
    def in_parts(self) -> bool:
        return self.page_count > WHOLE_PDF_PAGES

    @cached_property
    def whole(self) -> Whole:
        return Whole(self)

    @classmethod
    def joined(cls, parts: Sequence[Document]) -> Document:
        """Parts of a long PDF, in order, as one document."""
        return replace(
            parts[0],
            blocks=[block for part in parts for block in part.blocks],
            notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
            scans=[page for part in parts for page in part.scans],
            doubtful=[page for part in parts for page in part.doubtful],
        )

    def to_json(self) -> str:
        return json.dumps(self._to_columns(), ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, data: str | bytes) -> Document:
        return cls._from_columns(json.loads(data))

    def __reduce__(self) -> tuple[object, ...]:
        return self._from_columns, (self._to_columns(),)

    def _to_columns(self) -> dict[str, Any]:
        """A list for each field of the blocks packs several times as fast as one for each block."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["blocks"] = [list(map(attrgetter(each.name), self.blocks)) for each in fields(Block)]
        return values

    @classmethod
    def _from_columns(cls, values: dict[str, Any]) -> Document:
        values["blocks"] = list(map(Block, *values["blocks"]))
        values["nodes"] = list(map(Node._make, values["nodes"]))
        return cls(**values)


def _join(rendered: Sequence[tuple[Block, str]]) -> str:
    parts: list[str] = []
    for block, text in rendered:
        parts += "\n" if block.tight else "\n\n", text
    return "".join(parts[1:])
