"""The file behind a page that only displays it: an OpenAPI description, Markdown, or a frame.

Each is fetched as if the page had redirected to it.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from webtools.base.errors import WebError
from webtools.base.text import one_line
from webtools.conversion import viewing
from webtools.conversion.viewing import File
from webtools.document.links import is_hash_route
from webtools.formats.source import Source, Unread
from webtools.net.reply import Reply
from webtools.pages.content import Content
from webtools.pages.status import check_status
from webtools.pages.visit import Visit

if TYPE_CHECKING:
    from webtools.formats.docsify import Route

MAX_INCLUDES = 20
MAX_OTHERS = 8  # named in a note
MIN_OFFERED_CHARS = 100

_AS_DATA = {"Accept": "application/json, */*"}  # some servers answer a browser with the viewer
_AS_MARKDOWN = {"Accept": "text/markdown"}


@dataclass(frozen=True)
class Found:
    content: Content
    frame: Reply | None = None  # if it is a page of its own, which may need scripts in turn


async def read(page: Reply, fragment: str, visit: Visit, *, is_shell: bool) -> Found | None:
    """The content that `page` displays, or None if it names no source. Raises if that fails."""
    source = await visit.run(viewing.find, _file(page), fragment)
    if isinstance(source, Unread):
        scripts = list((await _optional(source.urls, visit)).values())
        source = await visit.run(viewing.find, _file(page), fragment, scripts)
    if isinstance(source, Source) and source.kind == "openapi settings":
        settings = _file(await _required(source.url, visit, _AS_DATA))
        source = await visit.run(viewing.find_in_settings, settings, page.url)

    match source:
        case Source(kind="openapi"):
            return Found(await _openapi(source, page, fragment, visit))
        case Source(kind="docsify", route=route) if route:
            return Found(await _docsify(route, visit))
        case Source(kind="frame"):
            return await _frame(source, fragment, visit)
    # A site's Markdown is often made by a program, and worse than its HTML. And since a server is
    # not told of a hash route, it would send another page's.
    if not is_shell or is_hash_route(fragment):
        return None
    url = source.url if isinstance(source, Source) and source.kind == "markdown" else ""
    return await _markdown(url, page, visit)


async def _openapi(source: Source, page: Reply, fragment: str, visit: Visit) -> Content:
    if source.text:
        file = File(source.text.encode(errors="replace"), page.url, "application/json")
    else:
        file = _file(await _required(source.url, visit, _AS_DATA))
    converted = await visit.run(viewing.convert_openapi, file)
    note = f"Read from the page's OpenAPI description.{_also(source, 'APIs')}"
    return Content(file.url, converted, fragment=fragment if fragment != "/" else "", notes=(note,))


async def _docsify(route: Route, visit: Visit) -> Content:
    sidebar = [route.sidebar] if route.sidebar else []
    menu = asyncio.create_task(_optional(sidebar, visit))
    try:
        page = _file(await _required(route.file, visit))
        files = await menu
    finally:
        menu.cancel()
    if page.is_page:
        raise WebError("http", f"The site has no file at {one_line(route.file, 200)}.")
    includes = await visit.run(viewing.docsify_includes, route, page)
    files |= await _optional(includes[:MAX_INCLUDES], visit)
    converted = await visit.run(viewing.convert_docsify, route, page, files)
    missing = sum(url not in files for url in includes)
    notes = (f"{missing} of the files that it includes could not be read.",) if missing else ()
    return Content(page.url, converted, fragment=route.anchor, notes=notes)


async def _frame(source: Source, fragment: str, visit: Visit) -> Found:
    url, _, own_fragment = source.url.partition("#")
    reply = await _required(url, visit)
    converted = await visit.convert(reply)
    if converted.about.refresh:
        raise WebError("unreadable", f"Its frame, {one_line(url, 200)}, redirects. Read that URL.")
    note = f"The page is only a frame around this one.{_also(source, 'frames')}"
    content = Content(reply.url, converted, reply.body, own_fragment or fragment, notes=(note,))
    return Found(content, reply)


async def _markdown(named_url: str, page: Reply, visit: Visit) -> Found | None:
    """The Markdown that a shell names, or else that its server gives when asked."""
    if named_url:
        reply = await _required(named_url, visit, _AS_MARKDOWN)
    else:
        try:
            reply = await visit.follow(page.url, _AS_MARKDOWN)
        except WebError:
            return None
        if reply.status != 200 or "markdown" not in reply.content_type.lower():
            return None
    if _file(reply).is_page:
        return None
    converted = await visit.convert(reply)
    # A program that converts the shell itself finds no more in it than we did.
    if not named_url and converted.total_chars < MIN_OFFERED_CHARS:
        return None
    note = "The page is empty without its scripts, so this is the site's Markdown for it."
    return Found(Content(reply.url, converted, notes=(note,)))


async def _required(url: str, visit: Visit, headers: dict[str, str] | None = None) -> Reply:
    reply = await visit.follow(url, headers)
    await check_status(reply, visit)
    return reply


async def _optional(urls: Sequence[str], visit: Visit) -> dict[str, File]:
    """Those of the files that can be had, fetched side by side."""

    async def fetch(url: str) -> File | None:
        try:
            file = _file(await _required(url, visit))
        except WebError:
            return None
        return None if file.is_page and not url.endswith(".html") else file

    files = await asyncio.gather(*map(fetch, urls))
    return {url: file for url, file in zip(urls, files, strict=True) if file}


def _file(reply: Reply) -> File:
    return File(reply.body, reply.url, reply.content_type)


def _also(source: Source, things: str) -> str:
    urls = ", ".join(one_line(url, 200) for url in source.others[:MAX_OTHERS])
    more = ", and more" if len(source.others) > MAX_OTHERS else ""
    return f" Its other {things}: {urls}{more}" if urls else ""
