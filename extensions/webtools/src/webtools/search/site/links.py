"""What links, llms.txt and sitemaps say about a site's pages."""

import re
import zlib
from collections.abc import Iterator, Sequence
from html import unescape

from webtools.base.limits import MAX_TEXT
from webtools.document import Block, Document
from webtools.document.links import LINK, Links
from webtools.search.site import scope
from webtools.search.site.catalogue import Catalogue

MAX_CONTEXT = 300  # characters; the rest of a longer line says little about its link
MAX_CONTENTS_PAGES = 3

_CONTENTS_WORDS = re.compile(
    r"(?i)(full |complete |general |alphabetical )?((table of )?contents|index|site ?map|docs"
    r"|documentation|(see )?all (items|classes|pages|packages|modules)\b.{0,20}|reference|guides?)"
)
_CONTENTS_NAME = re.compile(r"/(contents|toc|all|index-all|bookindex|sitemap)(\.html|/)?$")
_LOCATION = re.compile(rb"<(?:\w+:)?loc>\s*(?:<!\[CDATA\[)?([^<\s\]]+)")
_GZIP_BITS = 31


def add_links(catalogue: Catalogue, document: Document, roots: Sequence[str] = ()) -> None:
    """An entry for each link, in menus too. With `roots`, only for lines that have one of them."""
    resolver = Links(document.url)
    blocks = document.blocks
    for index, block in enumerate(blocks):
        if not block.links:
            continue
        context = _context(block, blocks[index + 1 : index + 2])
        if roots:
            line = f"{block.text} {context} {' '.join(block.links)}".lower()
            if not any(root in line for root in roots):
                continue
        for words, url in _links(block, resolver):
            catalogue.add(url, words, f"{url.partition('#')[2]} {context}")


def contents_pages(document: Document, within: str) -> list[str]:
    """The pages that a start page calls its contents, index or the like."""
    resolver = Links(document.url)
    named, worded = [], []
    for block in document.blocks:
        for words, url in _links(block, resolver):
            address = url.partition("#")[0]
            if not scope.lies_in(address, within):
                continue
            if _CONTENTS_NAME.search(address):
                named.append(address)
            elif _CONTENTS_WORDS.fullmatch(words.strip()):
                worded.append(address)
    own = scope.page_key(document.url)
    others = {scope.page_key(url): url for url in named + worded if scope.page_key(url) != own}
    return list(others.values())[:MAX_CONTENTS_PAGES]


def read_sitemap(data: bytes) -> tuple[list[str], list[str]]:
    """The pages that a sitemap lists or, if it lists other sitemaps, those."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = zlib.decompressobj(_GZIP_BITS).decompress(data, MAX_TEXT)
        except zlib.error:
            return [], []
    urls = [unescape(url.decode(errors="replace")) for url in _LOCATION.findall(data)]
    return ([], urls) if b"sitemapindex" in data[:2000] else (urls, [])


def _links(block: Block, resolver: Links) -> Iterator[tuple[str, str]]:
    for words, target in zip(LINK.findall(block.text), block.links, strict=False):
        if url := resolver.resolve(target):
            yield Block("paragraph", words).plain, url


def _context(block: Block, following: list[Block]) -> str:
    """The rest of a short line, and the definition under a term."""
    rest = LINK.sub(" ", block.text) if len(block.text) <= MAX_CONTEXT else ""
    if block.kind == "term" and following and following[0].kind == "paragraph":
        rest += " " + following[0].plain[:MAX_CONTEXT]
    return rest
