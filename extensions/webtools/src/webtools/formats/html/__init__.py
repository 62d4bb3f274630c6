"""HTML: bytes to a Document whose blocks are all the visible text, with the main content marked."""

from __future__ import annotations

from urllib.parse import urldefrag, urljoin

import turbohtml

from webtools.base.text import one_line
from webtools.document import Block, Document
from webtools.formats.html import content, generators, metadata, model, notices, threads, walls
from webtools.formats.html.layout import Layout
from webtools.formats.html.unseen import remove_unseen
from webtools.formats.html.walk import Box, Walk
from webtools.formats.html.xhtml import as_html

MAX_TITLE = 300
# How long a page may wait before it sends its reader on. After that, it is there to be read.
REFRESH_SECONDS, SHORT_PAGE_REFRESH_SECONDS = 1, 10


def read(
    data: bytes, url: str, charset: str | None, classifier: model.Model | None = None
) -> Document:
    """Read a page. `charset` is the label in its Content-Type header, if any."""
    tree = _parse(data, charset)
    scripted = walls.is_active(tree)
    threads.prepare(tree)
    declared = metadata.declared(tree)
    document, boxes = _read_tree(tree, data, url)
    thread = []
    if kept := generators.content(tree, boxes, len(document.blocks)):
        content.set_main(document.blocks, kept)
    elif document.blocks:
        layout = Layout(document.blocks, boxes, document.title)
        judgement = content.mark(layout, classifier or model.trained())
        thread = threads.find(layout, judgement, declared, url)
        document.blocks = thread or document.blocks
    if scripted and not document.refresh:
        document.scripts = walls.need_for_scripts(tree, document.blocks)
    if document.blocks and document.scripts != "shell":
        if not thread:  # its posts have dates of their own
            notices.add_dates(document, declared)
        notices.add_next_page(document.blocks, declared, url, is_thread=bool(thread))
    return document


def read_whole(data: bytes, url: str, charset: str | None) -> tuple[Document, Layout]:
    """Read a page without choosing its main content."""
    document, boxes = _read_tree(_parse(data, charset), data, url)
    return document, Layout(document.blocks, boxes, document.title)


def _read_tree(tree: turbohtml.Document, data: bytes, url: str) -> tuple[Document, list[Box]]:
    title = _title(tree)
    base = next((_join(url, href) for e in tree.select("base") if (href := e.attr("href"))), url)
    seconds, refresh = tree.meta_refresh() or (0, "")
    remove_unseen(tree)
    walk = Walk(tree)
    blocks = walk.blocks
    patience = SHORT_PAGE_REFRESH_SECONDS if walls.is_short(blocks) else REFRESH_SECONDS
    if seconds > patience or _is_same_page(refresh, url, base):
        refresh = ""
    if walls.is_short(blocks):
        walls.refuse_challenge(data, title, blocks)
    title = title or next((one_line(b.plain, MAX_TITLE) for b in blocks if b.kind == "heading"), "")
    return Document(title, blocks, base, walk.notes, refresh), walk.boxes


def read_fragment(html: str) -> list[Block]:
    """The blocks of a piece of HTML that is all content, such as a post. It may have none."""
    tree = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
    remove_unseen(tree)
    return Walk(tree).blocks


def is_challenge(data: bytes) -> bool:
    """Whether the body of a reply is a check for bots, and not the page that was asked for."""
    tree = _parse(data, None)
    title = _title(tree)
    remove_unseen(tree)
    blocks = Walk(tree).blocks
    return walls.is_short(blocks) and walls.is_challenge(data, title, blocks)


def _parse(data: bytes, charset: str | None) -> turbohtml.Document:
    try:
        return turbohtml.parse(
            as_html(data),
            encoding=charset or None,
            detect_encoding=True,
            positions=False,
            allow_declarative_shadow_roots=False,
        )
    except (LookupError, ValueError):  # like a browser, ignore a label that names no encoding
        if not charset:
            raise
        return _parse(data, None)


def _title(tree: turbohtml.Document) -> str:
    element = tree.select_one("title:not(svg *)")
    return one_line(element.text, MAX_TITLE) if element else ""


def _join(base: str, target: str) -> str:
    try:
        url = urljoin(base, target.strip())
    except ValueError:
        return base
    return url if url.lower().startswith(("http://", "https://")) else base


def _is_same_page(target: str, url: str, base: str) -> bool:
    if not target or target.startswith("#"):
        return True
    return bool(url) and urldefrag(_join(base, target)).url == urldefrag(url).url
