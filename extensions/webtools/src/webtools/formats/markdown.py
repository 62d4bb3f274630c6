"""Markdown: its structure as blocks, and its words as they were written."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from html import unescape
from typing import Any

import pyromark
from pyromark import Options

from webtools.base.text import clean, one_line
from webtools.document import LINK_START, Block, BlockKind, Document, link, syntax
from webtools.formats import markdown_source, verbatim
from webtools.formats.backticks import inline_code
from webtools.formats.plain import titled, to_text

MAX_CHARS = 8_000_000  # takes seconds to parse; a longer file is given as it is
MAX_INFO = 200  # characters after a code fence
MAX_LEAD = 40  # lists and quotes are indented no further

_OPTIONS = Options.ENABLE_FOOTNOTES | Options.ENABLE_MATH | Options.ENABLE_STRIKETHROUGH
_EMPHASES = ("Emphasis", "Strong", "Strikethrough")
# Marks that plain text keeps too, since it would mean something else: 2*3*4, __init__, ~~wrong~~.
_LITERAL_MARK = re.compile(rb"(?<=[^\W_])\*|__\w{1,60}__|~")
# TeX between \( and \) or \[ and \]. Without a command or a script, these are just escapes.
_TEX = re.compile(rb"\\[(\[](?:[^\\\n]|\\[^()\[\]\n])*+\\[)\]]")
_TEX_SIGN = re.compile(rb"(?<!\\)(\\[a-zA-Z]|[_^])")
_AS_WRITTEN = {"InlineMath": "${}$", "DisplayMath": "$${}$$", "FootnoteReference": "[^{}]"}
_COMMENT = re.compile(r"<!--.*?-->|(<!--.*)", re.DOTALL)  # one that never ends is text
_FRONT_MATTER = re.compile(r"--- *\n(\w[\w-]*:.*?)\n--- *(\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title: *+([^\n>|].*)", re.MULTILINE)
_OWN_ANCHOR = re.compile(r" \{(?::? ?#|/\*)([\w.:-]+) ?(?:\*/)?\}$")
_LOOKS_LIKE_BLOCK = re.compile(rf"^(?=[ {LINK_START}]*(#{{1,6}}\s|```|~~~))", re.MULTILINE)
_LAYOUT = re.compile(
    r"\s*</?(a|b|blockquote|br|center|dd|details|div|dl|dt|em|figure|h[1-6]|hr|i|img|li|ol|p"
    r"|picture|pre|source|span|strong|sub|summary|sup|table|tbody|td|th|thead|tr|ul)[\s/>]"
)
_ATTRIBUTE = re.compile(r"""\s(href|id|name|alt|src)=(?:"([^"]*)"|'([^']*)')""")


def read(data: bytes, url: str, content_type: str) -> Document:
    text = clean(verbatim.without_terminal_codes(to_text(data, content_type)))
    if len(text) > MAX_CHARS:
        document = titled([Block("verbatim", text)], url)
        document.notes.append("The file is too long for its headings and links to be read.")
        return document
    matter = _FRONT_MATTER.match(text)
    if not matter:
        return titled(_parse_clean(text), url)
    blocks = [Block("code", matter[1], language="yaml"), *_parse_clean(text[matter.end() :])]
    title = _TITLE.search(matter[1])
    return titled(blocks, url, title[1].strip().strip("\"'") if title else "")


def parse(text: str) -> list[Block]:
    return _parse_clean(clean(verbatim.without_terminal_codes(text)))


def _parse_clean(text: str) -> list[Block]:
    return _Reader(markdown_source.prepare(text)).blocks


def escape_lines(text: str) -> str:
    """Keep the lines of a paragraph from passing for a heading or a code fence."""
    return _LOOKS_LIKE_BLOCK.sub(lambda _: syntax("\\"), text)


class _Line:
    """The text, links and anchors of the block being gathered."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.links: list[str] = []
        self.anchors: list[str] = []
        self._depth = 0  # of links and pictures; only the outermost leads anywhere
        self._outer = 0, "", False

    def take(self) -> str:
        text, self.parts = "".join(self.parts), []
        self._depth, self._outer = 0, (0, "", False)
        return text

    def open_link(self, target: str, *, picture: bool) -> None:
        if not self._depth:
            self._outer = len(self.parts), target, picture
        self._depth += 1

    def close_link(self) -> None:
        self._depth = max(self._depth - 1, 0)
        start, target, picture = self._outer
        if self._depth or not target:
            return
        self._outer = 0, "", False
        words = "".join(self.parts[start:]).strip() or ("image" if picture else "")
        if words and not target.startswith("data:"):
            self.links.append(clean(target))
            words = (syntax("!") if picture else "") + link(words)
        self.parts[start:] = [words]

    def tag(self, html: str) -> None:
        """Most tags stay as written, since `List<String>` looks like one too."""
        name = re.split(r"[\s>]|(?<=\w)/", html[1:], maxsplit=1)[0]
        values = {m[1]: clean(unescape(m[2] or m[3] or "")) for m in _ATTRIBUTE.finditer(html)}
        if name == "a" and values:
            self.anchors += (values[key] for key in ("id", "name") if key in values)
            if "href" in values:
                self.open_link(values["href"], picture=False)
        elif name == "/a" and (self._depth or self.anchors):
            self.close_link()
        elif name == "img" and values:
            self.open_link(values.get("src", ""), picture=True)
            self.parts.append(values.get("alt", ""))
            self.close_link()
        elif not name.startswith("!--"):
            self.parts.append("\n" if name == "br" else html)


class _Reader:
    """Turns the parser's events into blocks."""

    def __init__(self, text: str) -> None:
        self.blocks: list[Block] = []
        self._source = text.encode()
        self._line = _Line()
        self._marks: list[str] = []  # what closes each open emphasis
        self._lead = ""  # of the next block
        self._indents = [""]  # of later blocks, for each open item and quote
        self._numbers: list[int | None] = []  # of the next item of each open list
        self._tight = False
        self._language = ""
        self._cells: list[str] = []
        self._cells_end = 0
        self._slugs: Counter[str] = Counter()
        self._in_code = False
        formulas = (found for found in _TEX.finditer(self._source) if _TEX_SIGN.search(found[0]))
        self._formula_edges = [edge for found in formulas for edge in found.span()]

        options = _OPTIONS
        if not markdown_source.has_ragged_tables(text):  # else their lines stay as they are
            options |= Options.ENABLE_TABLES
        events: Iterator[Any] = pyromark.events_with_range(text, options=options, merge_text=True)
        for event, span in events:
            if isinstance(event, str):  # a line break or a rule
                self._line.parts.append("\n")
                continue
            ((name, value),) = event.items()
            if name == "Text" and self._formula_edges and not self._in_code:
                self._line.parts.append(self._as_written_if_tex(value, span))
            elif name == "Text" or name == "Html":
                self._line.parts.append(clean(value))  # an entity can spell a control character
            elif name == "Start" or name == "End":
                ((tag, detail),) = [(value, None)] if isinstance(value, str) else value.items()
                (self._start if name == "Start" else self._end)(tag, detail, span)
            elif name == "InlineHtml":
                self._line.tag(value)
            elif name == "Code":
                self._line.parts.append(inline_code(value))
            else:
                self._line.parts.append(_AS_WRITTEN[name].format(value))

    def _touches_formula(self, start: int, end: int) -> bool:
        edges_before = bisect_right(self._formula_edges, start)
        return edges_before % 2 == 1 or edges_before < bisect_left(self._formula_edges, end)

    def _as_written_if_tex(self, text: str, span: dict[str, int]) -> str:
        """The parser takes a formula's backslashes for escapes."""
        start, end = span["start"], span["end"]
        if not self._touches_formula(start, end):
            return clean(text)
        if self._source[start - 1 : start] == b"\\":
            start -= 1
        return self._source[start:end].decode()

    def _start(self, tag: str, detail: Any, span: dict[str, int]) -> None:
        if tag in _EMPHASES:
            source, at = self._source, span["start"]
            is_double = tag != "Emphasis" and source[at] == source[at + 1]
            mark = chr(source[at]) * (2 if is_double else 1)
            is_literal = _LITERAL_MARK.match(source, at) or self._touches_formula(at, at + 1)
            self._marks.append(mark if is_literal else syntax(mark))
            self._line.parts.append(self._marks[-1])
            return
        if tag in ("Link", "Image"):
            target = "" if detail["link_type"] == "Email" else detail["dest_url"]
            self._line.open_link(target, picture=tag == "Image")
            return
        if tag == "TableCell":
            return
        self._add("paragraph")  # the text of a tight list's item has no paragraph of its own
        if tag == "List":
            self._tight = bool(self._numbers)
            self._numbers.append(detail)
        elif tag == "Item":
            if (number := self._numbers[-1]) is not None:
                self._numbers[-1] = number + 1
            self._nest("- " if number is None else f"{number}. ")
        elif tag == "BlockQuote":
            self._nest("> ")
        elif tag == "FootnoteDefinition":
            self._nest(f"[^{detail}]: ")
        elif tag == "CodeBlock":
            info = "" if detail == "Indented" else detail["Fenced"]
            self._language = one_line(info.replace("`", ""), MAX_INFO)
            self._in_code = True

    def _end(self, tag: str, detail: Any, span: dict[str, int]) -> None:
        if tag == "TableCell":
            self._cells.append(" ".join(self._line.take().split()))
            self._cells_end = span["end"]
        elif tag in _EMPHASES:
            self._line.parts.append(self._marks.pop())
        elif tag in ("Link", "Image"):
            self._line.close_link()
        elif tag in ("TableHead", "TableRow"):
            self._row("header" if tag == "TableHead" else "row", span["end"])
        elif tag == "Heading":
            self._heading(int(detail[1]))
        elif tag == "CodeBlock":
            self._code()
        elif tag == "HtmlBlock":
            self._html(_COMMENT.sub(r"\1", markdown_source.unfenced(self._line.take())))
        else:
            self._add("paragraph")
            if tag == "List":
                self._numbers.pop()
            elif tag in ("Item", "BlockQuote", "FootnoteDefinition"):
                self._indents.pop()
                self._lead = self._indents[-1]
            self._tight = tag == "Item"

    def _code(self) -> None:
        if self._language == markdown_source.FORMULA:
            self._add("paragraph")
        elif (code := self._line.take().strip("\n")).strip():
            self.blocks.append(Block("code", code, language=self._language))
        elif " " in self._language:  # a directive, such as "{versionadded} 1.2"
            self.blocks.append(Block("paragraph", escape_lines(self._language)))
        self._tight = self._in_code = False

    def _nest(self, mark: str) -> None:
        indent = self._indents[-1]
        if len(indent) < MAX_LEAD:
            self._lead += mark
            indent += mark if mark == "> " else " " * min(len(mark), MAX_LEAD)
        self._indents.append(indent)

    def _add(self, kind: BlockKind, level: int = 0) -> Block | None:
        line = self._line
        if not line.parts or not (text := line.take()).strip():
            return None
        tight = self._tight and bool(self.blocks) and (kind == "row" or bool(self.blocks[-1].lead))
        block = Block(kind, text, level, "", tight, line.links or (), line.anchors or ())
        if kind in ("paragraph", "heading"):
            block.text, block.lead = escape_lines(text.strip()), self._lead
        self.blocks.append(block)
        self._line, self._lead, self._tight = _Line(), self._indents[-1], False
        return block

    def _heading(self, level: int) -> None:
        text = " ".join(self._line.take().split())
        if own := _OWN_ANCHOR.search(text):
            text = text[: own.start()]
            self._line.anchors.append(own[1])
        self._line.parts.append(text)
        if block := self._add("heading", level):
            self._name(block)

    def _name(self, heading: Block) -> None:
        """Give a heading the anchor that GitHub gives it."""
        slug = re.sub(r"[^\w -]", "", heading.plain.lower()).replace(" ", "-")
        seen = self._slugs[slug]
        heading.anchors = [*heading.anchors, f"{slug}-{seen}" if seen else slug]
        self._slugs[slug] += 1

    def _row(self, kind: BlockKind, end: int) -> None:
        # The parser drops the cells beyond the header's, which an unescaped bar often makes.
        extra = self._source[self._cells_end : end].decode().strip().strip("|").split()
        self._line.parts.append(" | ".join(filter(None, ("\t".join(self._cells), " ".join(extra)))))
        self._cells = []
        self._tight = bool(self._add(kind)) or self._tight

    def _html(self, source: str) -> None:
        if not _LAYOUT.match(source) or "```" in source:
            self._line.parts.append(source)
            self._add("paragraph")
            return
        from webtools.formats.html import read_fragment

        blocks = read_fragment(source)
        for block in blocks:
            if block.kind == "heading":
                self._name(block)
        if not blocks:  # a lone anchor names the next block
            found = _ATTRIBUTE.finditer(source)
            self._line.anchors += (m[2] or m[3] or "" for m in found if m[1] in ("id", "name"))
        elif not blocks[0].lead:
            blocks[0].lead, self._lead = self._lead, self._indents[-1]
        self.blocks += blocks
        self._tight = False
