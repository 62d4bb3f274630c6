"""What the rules share: asking an API, taking a raw file, and setting out a thread's posts."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from webtools import formats
from webtools.base.errors import WebError
from webtools.base.text import one_line
from webtools.document import Block, Document
from webtools.net.policy import Target
from webtools.net.reply import Reply

MAX_LINE = 300  # of a title, or of the line that names a post's author
MAX_THREAD = 2_000_000  # characters of posts; 500 ordinary comments have a tenth of that

_BYLINE = re.compile(
    r"^(?=\W*(\w+ )?(Comment|Review|Answer|Opened|Asked)\b.{0,40} by )", re.I | re.M
)


async def together(*calls: Awaitable[Any]) -> list[Any]:
    """Like `asyncio.gather`, but no call is left running when another fails."""
    results = await asyncio.gather(*calls, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


def parse(reply: Reply, service: str) -> Any:
    """An API's JSON. A failure is raised with the start of the API's own message."""
    if reply.status != 200:
        raise failure(reply, service)
    try:
        return json.loads(reply.body)
    except (ValueError, RecursionError) as error:
        raise WebError("unreadable", f"{service} did not answer in JSON.") from error


def failure(reply: Reply, service: str) -> WebError:
    found = re.search(rb'"(?:error_)?message"\s*:\s*"((?:[^"\\]|\\.)*)', reply.body[:2000])
    said = one_line(found[1].decode(errors="replace"), 200).rstrip(".") if found else ""
    limited = reply.status == 429 or re.search("rate limit|too many requests|throttle", said, re.I)
    message = f"{service} answered with status {reply.status}{': ' * bool(said)}{said}."
    return WebError("blocked" if limited else "http", message)


def raw_file(reply: Reply, target: Target) -> Reply | Document:
    """A repository's file. As on the site, `?plain=1` asks for its lines and not its structure."""
    if reply.status != 200:
        raise failure(reply, "The source of the raw file")
    if "html" in reply.content_type and not re.search(r"/raw[./]", reply.url):
        raise WebError("http", "The raw file led to another page, probably to sign in.")
    if re.search(r"[?&]plain=1\b", target.url):
        kind = formats.sniff(reply.body, reply.url, reply.content_type)
        if kind in ("markdown", "notebook"):
            return formats.read("text", reply.body, reply.url, reply.content_type)
    return reply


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
    from webtools.formats.markdown import escape_lines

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


async def add_posts(
    document: Document, posts: list[Any], convert: Callable[[Any], list[Block]]
) -> None:
    """Add as many posts as MAX_THREAD allows. Meanwhile the caller's deadline can still fire."""
    size = 0
    for count, item in enumerate(posts):
        size += len(item.get("body") or "")
        if size > MAX_THREAD:
            document.notes.append(f"Too long: the last {len(posts) - count} posts are left out.")
            return
        document.blocks += convert(item)
        await asyncio.sleep(0)
