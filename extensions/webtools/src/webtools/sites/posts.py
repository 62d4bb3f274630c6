"""Setting out a thread's posts, so that none can pose as another."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from webtools.base.text import one_line
from webtools.document import Block, Document
from webtools.formats.markdown import escape_lines

MAX_LINE = 300  # of a title, or of the line that names a post's author
MAX_THREAD = 2_000_000  # characters of posts; 500 ordinary comments have a tenth of that

_BYLINE = re.compile(
    r"^(?=\W*(\w+ )?(Comment|Review|Answer|Opened|Asked)\b.{0,40} by )", re.I | re.M
)


def line(*facts: object) -> str:
    """The facts that are not empty, on one line."""
    return one_line(" · ".join(str(fact) for fact in facts if fact), MAX_LINE)


def start(title: str, url: str, *facts: object) -> Document:
    """A thread, as yet without posts."""
    title = line(title)
    blocks = [Block("heading", title, 1), Block("paragraph", line(*facts))]
    return Document(title, [block for block in blocks if block.text], url)


def post(byline: str, anchors: Sequence[str], body: list[Block]) -> list[Block]:
    """A post under a heading of level 2, which its body can neither write nor imitate.

    Each body is converted alone, so a fence or a tag that it leaves open ends with it.
    """
    for block in body:
        block.anchors = ()
        if block.kind == "heading":
            block.level = min(block.level + 2, 6)
        if block.kind in ("heading", "paragraph", "term"):
            block.text = escape_lines(block.text)
            if _BYLINE.search(block.plain):
                block.lead = f"> {block.lead}"
    if body:
        body[0].tight = False
    return [Block("heading", byline, 2, anchors=anchors), *body]


def add_posts(document: Document, posts: list[Any], convert: Callable[[Any], list[Block]]) -> None:
    """Add as many posts as MAX_THREAD allows."""
    size = 0
    for count, item in enumerate(posts):
        size += len(item.get("body") or "")
        if size > MAX_THREAD:
            document.notes.append(f"Too long: the last {len(posts) - count} posts are left out.")
            return
        document.blocks += convert(item)
