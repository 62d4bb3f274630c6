"""What the links of a page or of llms.txt say about a site's pages."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from webtools.document import Block, Document
from webtools.document.links import LINK, Links
from webtools.search.site import scope
from webtools.search.site.catalogue import Catalogue

MAX_CONTEXT = 300  # characters; the rest of a longer line says little about its link
LANDING_LINKS = 8  # a start page that leads to fewer pages is a landing page

# What a site calls the pages that list its other pages...
_LIST_NAME = re.compile(
    r"(?i)/(contents|toc|index-all|allclasses[\w-]*|overview-tree|site_?-?map"
    r"|(book|gen|keyword|concept|class|function)_?-?index)(\.html|/)?$"
)
_LIST_WORDS = re.compile(
    r"(?i)((full|complete|general|alphabetical|keyword|concept|site) )?"
    r"((table of )?contents|index|site ?map)"
    r"|(see |.{0,20}list(ing)? of )?all (\S+ )?"
    r"(items|classes|pages|packages|modules|documents)\b.{0,20}"
)
# ...and those that are likely to have a menu of them.
_SECTION_WORDS = re.compile(
    r"(?i)docs|documentation|manual|(api )?reference|api|(user )?guides?|modules|commands"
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


def contents_pages(documents: list[Document], within: str) -> list[str]:
    """The pages in the folder `within` that are likely to list others, the likeliest first.

    `documents` are the start page, and any such pages that were read already.
    """
    named, worded, sections, others = [], [], [], []
    for document in documents:
        resolver = Links(document.url)
        for words, url in chain.from_iterable(_links(block, resolver) for block in document.blocks):
            address = url.partition("#")[0]
            if not scope.lies_in(address, within):
                continue
            if _LIST_NAME.search(address):
                named.append(address)
            elif _LIST_WORDS.fullmatch(words.strip()):
                worded.append(address)
            elif _SECTION_WORDS.fullmatch(words.strip()) and document is documents[0]:
                sections.append(address)
            elif scope.is_page(address):
                others.append(address)
    found = named + worded + sections
    if len(set(others)) < LANDING_LINKS:  # such a page has no menu, but those that it leads to have
        found += others
    read = {scope.page_key(document.url) for document in documents}
    by_key = {scope.page_key(url): url for url in found}
    return [url for key, url in by_key.items() if key not in read]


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
