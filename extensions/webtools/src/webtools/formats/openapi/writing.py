"""The manual's blocks. Every word of the file passes through here, and is cleaned."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from webtools.base.text import clean
from webtools.document import LINK_START, Block, link
from webtools.document.links import LINK
from webtools.formats import backticks, markdown
from webtools.formats.openapi.spec import Spec, TooLong, as_text
from webtools.formats.verbatim import escape_unseen, without_terminal_codes

MAX_BLOCKS = 190_000  # a little under what a Document may hold

_to_json = json.JSONEncoder(ensure_ascii=False).encode
_MAY_BE_MARKDOWN = re.compile(r"[\n`*<\[\\&]|(?<!\w)_|^[#>~]")


def words(value: Any) -> str:
    """A value as one line of text."""
    return " ".join(_cleaned(as_text(value)).split())


def _cleaned(text: str) -> str:
    return text if text.isprintable() and text.isascii() else clean(without_terminal_codes(text))


def exact(value: Any) -> str:
    """A string as it is, and any other value as JSON."""
    text = value if isinstance(value, str) else _to_json(value)
    return text if text.isprintable() else escape_unseen(text.replace("\r\n", "\n"))[0]


def code(name: str) -> str:
    return backticks.inline_code(exact(name).replace("\n", "\\n") or '""')


def literal(value: Any) -> str:
    """A value as inline code. A string keeps its quotes, since "1" is not 1."""
    return code(_to_json(value))


def address(url: Any) -> str:
    """A link whose words are its target."""
    return link(words(url)) if words(url) else ""


def unresolved(ref: str) -> str:
    if ref.startswith("#"):
        return f"{code(ref)}, which the file does not define"
    return f"defined in {address(ref)}"


class Writer:
    def __init__(self, spec: Spec) -> None:
        self.blocks: list[Block] = []
        self._spec = spec
        self.section = ""  # the latest heading, without a summary
        self._level = 0  # of that heading
        self._parsed: dict[str, list[Block]] = {}
        self._lists: dict[str, list[Block]] = {}

    def heading(self, level: int, text: str, anchors: Sequence[str] = ()) -> None:
        self.section, self._level = text.partition(": ")[0], level
        self._add(Block("heading", text or "(no name)", level, anchors=anchors))

    def line(self, text: str, description: Any = "", anchors: Sequence[str] = ()) -> None:
        """A paragraph: `text`, and after a colon the description, if there is one."""
        self._described(Block("paragraph", text, anchors=anchors), description)

    def item(
        self, depth: int, text: str, description: Any = "", anchors: Sequence[str] = ()
    ) -> None:
        """The same as an item of a list, `depth` lists down."""
        lead, tight = "  " * depth + "- ", bool(self.blocks[-1].lead)
        self._described(Block("paragraph", text, 0, lead, tight, anchors=anchors), description)

    def prose(self, description: Any) -> None:
        """Markdown, whose headings come below the latest of the manual's own."""
        for block in self._markdown(description):
            if block.kind == "heading":
                # Redoc's fragment for a heading in a description:
                anchors = [*block.anchors, f"section/{block.plain.replace(' ', '-')}"]
                block = replace(block, level=min(self._level + block.level, 6), anchors=anchors)
            self._add(block)

    def example(self, value: Any, language: str = "") -> None:
        language = language if isinstance(value, str) else "json"
        text = exact(value).strip("\n")
        self._add(Block("code", text if text.strip() else _to_json(value), language=language))

    def repeated(self, key: str, write_items: Callable[[], None]) -> None:
        """Items that many operations have in common are worked out only once."""
        self._spec.count(len(key))
        if key not in self._lists:
            start = len(self.blocks)
            write_items()
            self._lists[key] = self.blocks[start:]
        elif items := self._lists[key]:
            first, is_in_list = items[0], bool(self.blocks[-1].lead)
            self._add(first if first.tight == is_in_list else replace(first, tight=is_in_list))
            for item in items[1:]:
                self._add(item)

    def _described(self, block: Block, description: Any) -> None:
        if LINK_START in block.text:
            block.links = LINK.findall(block.text)
        rest = self._markdown(description) if description else []
        if rest and rest[0].kind == "paragraph" and not rest[0].lead:
            block.text += f": {rest[0].text}"
            block.links = (*block.links, *rest[0].links)
            rest = rest[1:]
        self._add(block)
        indent = " " * len(block.lead)
        for later in rest:
            kind = "paragraph" if later.kind == "heading" else later.kind  # it ends no section
            lead = indent + later.lead if kind == "paragraph" else later.lead
            self._add(replace(later, kind=kind, level=0, lead=lead))

    def _markdown(self, description: Any) -> list[Block]:
        text = as_text(description)
        self._spec.count(len(text))
        if text not in self._parsed:
            cleaned = _cleaned(text).strip()
            if _MAY_BE_MARKDOWN.search(cleaned):
                self._parsed[text] = markdown.parse(cleaned)
            else:
                self._parsed[text] = [Block("paragraph", cleaned)] if cleaned else []
        return self._parsed[text]

    def _add(self, block: Block) -> None:
        self._spec.count(len(block.text))
        for anchor in block.anchors:
            self._spec.count(len(anchor))
        if len(self.blocks) == MAX_BLOCKS:
            raise TooLong
        self.blocks.append(block)
