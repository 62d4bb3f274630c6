"""What the links of a page or of llms.txt say about a site's pages."""

import re
from collections.abc import Iterator, Sequence

from webtools.document import Block, Document
from webtools.document.links import LINK, Links
from webtools.search.site import scope
from webtools.search.site.catalogue import Catalogue

MAX_CONTEXT = 300  # characters; the rest of a longer line says little about its link
MAX_CONTENTS_PAGES = 3
LANDING_LINKS = 8  # a start page that leads to fewer pages is a landing page

_CONTENTS_WORDS = re.compile(
    r"(?i)(full |complete |general |alphabetical )?((table of )?contents|index|site ?map|docs"
    r"|documentation|reference|guides?"
    r"|(see )?all (\S+ )?(items|classes|pages|packages|modules)\b.{0,20})"
)
_CONTENTS_NAME = re.compile(
    r"/(contents|toc|index-all|allclasses[\w-]*|overview-tree|bookindex|sitemap)(\.html|/)?$"
)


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
    """The pages that a start page calls its contents, index or the like.

    A landing page has no menu, but the few pages that it leads to have.
    """
    resolver = Links(document.url)
    named, worded, pages = [], [], []
    for block in document.blocks:
        for words, url in _links(block, resolver):
            address = url.partition("#")[0]
            if not scope.lies_in(address, within):
                continue
            if _CONTENTS_NAME.search(address):
                named.append(address)
            elif _CONTENTS_WORDS.fullmatch(words.strip()):
                worded.append(address)
            elif scope.is_page(address):
                pages.append(address)
    if len(set(pages)) < LANDING_LINKS:
        worded += pages
    own = scope.page_key(document.url)
    others = {scope.page_key(url): url for url in named + worded if scope.page_key(url) != own}
    return list(others.values())[:MAX_CONTENTS_PAGES]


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
