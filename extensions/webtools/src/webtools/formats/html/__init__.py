"""HTML: bytes to a Document whose blocks are all the visible text, with the main content marked."""

from __future__ import annotations

from urllib.parse import urldefrag, urljoin

import turbohtml

from webtools.document import Block, Document
from webtools.formats.html import walls
from webtools.formats.html.unseen import remove_unseen
from webtools.formats.html.walk import Walk
from webtools.text import one_line

MAX_TITLE = 300
# A longer wait means that the page is there to be read first.
MAX_REFRESH_SECONDS = 10


def read(data: bytes, url: str, charset: str | None) -> Document:
    """Read a page. `charset` is the label in its Content-Type header, if any."""
    document, _ = read_whole(data, url, charset)
    return document


def read_whole(data: bytes, url: str, charset: str | None) -> tuple[Document, Walk]:
    """Read a page without choosing its main content."""
    tree = _parse(data, charset)
    named = tree.select_one("title:not(svg *)")
    title = one_line(named.text, MAX_TITLE) if named else ""
    base = _join(url, tag.attr("href") or "") if (tag := tree.select_one("base[href]")) else url
    refresh = _refresh(tree, url, base)
    scripted = tree.find("script") is not None
    remove_unseen(tree)
    walk = Walk(tree)
    if not refresh:
        walls.check(data, title, walk.blocks, scripted=scripted)
    title = title or next(
        (one_line(b.plain, MAX_TITLE) for b in walk.blocks if b.kind == "heading"), ""
    )
    return Document(title, walk.blocks, base, walk.notes, refresh), walk


def is_challenge(data: bytes) -> bool:
    """Whether the body of a reply is a check for bots, and not the page that was asked for."""
    tree = _parse(data, None)
    named = tree.find("title")
    title = named.text if named else ""
    remove_unseen(tree)
    return walls.is_challenge(data, title, Walk(tree).blocks)


def _parse(data: bytes, charset: str | None) -> turbohtml.Document:
    try:
        return turbohtml.parse(
            data,
            encoding=charset or None,
            detect_encoding=True,
            positions=False,
            allow_declarative_shadow_roots=False,
        )
    except (LookupError, ValueError):  # like a browser, ignore a label that names no encoding
        if not charset:
            raise
        return _parse(data, None)


def _join(base: str, target: str) -> str:
    try:
        url = urljoin(base, target.strip())
    except ValueError:
        return base
    return url if url.lower().startswith(("http://", "https://")) else base


def _refresh(tree: turbohtml.Document, url: str, base: str) -> str:
    """Where the page sends its reader at once, if anywhere."""
    seconds, target = tree.meta_refresh() or (0, "")
    if seconds > MAX_REFRESH_SECONDS or target.startswith("#"):
        return ""
    return "" if url and urldefrag(_join(base, target)).url == urldefrag(url).url else target


def read_fragment(html: str) -> list[Block]:
    """The blocks of a piece of HTML that is all content, such as a post. It may have none."""
    tree = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
    remove_unseen(tree)
    return Walk(tree).blocks
