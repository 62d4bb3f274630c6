"""The steps of a site's search whose cost the site decides. They run in readers."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from webtools import reading
from webtools.base.settings import MIN_CHARS
from webtools.base.text import one_line
from webtools.conversion.parcels import Parcel, held
from webtools.document import Block, Document
from webtools.formats.plain import decode
from webtools.reading.words import STOP_WORDS, root_of, split_words
from webtools.search.site import indexes, links, scope
from webtools.search.site.catalogue import Catalogue
from webtools.search.site.indexes import Index
from webtools.search.site.leads import Lead, best_leads, most_mentioned

PASSAGE_WEIGHTS = (1, 0.3, 0.09)  # of a page's best passage, its second and its third
LEAD_WEIGHT = 0.5  # of the catalogue's opinion, beside the passages'
MAX_SNIPPET = 240
MAX_SECTION = 80


class Built(NamedTuple):
    parcel: Parcel
    page_count: int


class Ranked(NamedTuple):
    page: int  # its place among those that were ranked
    score: float
    section: str  # the heading above its best passage
    fragment: str
    snippet: str


def survey(data: bytes, url: str, page: Parcel, within: str) -> tuple[Index | None, list[str]]:
    """A start page's index, if it names one, and its contents pages."""
    index = indexes.find(data.decode(errors="replace"), url)
    return index, links.contents_pages(page.unpack(Document.from_json), within)


def from_index(index: Index, data: bytes) -> Built | None:
    try:
        catalogue = indexes.read(index, decode(data, ""))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None  # some hosts answer any path with a page
    return _built(catalogue) if catalogue.urls else None


def from_links(base: str, pages: list[Parcel], listed: list[str]) -> Built:
    """A catalogue of what these pages link to, and of the addresses that a sitemap has `listed`."""
    catalogue = Catalogue(base)
    for page in pages:
        document = page.unpack(Document.from_json)
        catalogue.add(document.url, document.title)
        links.add_links(catalogue, document)
    for url in listed:
        catalogue.page(url)
    return _built(catalogue.finish())


def count_pages(catalogue: Parcel, within: str) -> int:
    return sum(scope.lies_in(url, within) for url in catalogue.unpack(Catalogue.unpack).urls)


def choose(
    catalogue: Parcel, read: list[Parcel], query: str, within: str, count: int
) -> list[Lead]:
    """The pages to read, the best first. The links of those that were `read` count too."""
    known = catalogue.unpack(Catalogue.unpack)
    roots = [root_of(word) for word in split_words(query) if word not in STOP_WORDS]
    learnt = Catalogue(known.base)
    for page in read:
        links.add_links(learnt, page.unpack(Document.from_json), roots)
    catalogues = [known, learnt.finish()]
    leads = best_leads(catalogues, query, within, count)
    if len(leads) < count:
        leads += most_mentioned(catalogues, within, count)
    return leads


def rank(pages: list[Parcel], lead_scores: list[float], query: str) -> tuple[list[Ranked], bool]:
    """The pages that have a passage for the query, the best first, and whether the best is sure.

    Their passages are ranked in one document, so that the scores can be compared.
    """
    documents = [page.unpack(Document.from_json) for page in pages]
    blocks: list[Block] = []
    firsts = []
    for document in documents:
        firsts.append(len(blocks))
        main = [block for block in document.blocks if block.main and block.kind != "page"]
        if not main or main[0].kind != "heading" or main[0].level > 1:
            blocks.append(Block("heading", document.title or "-", 1))  # ends the page before
        blocks += main
    joined = Document("", blocks)
    whole = joined.whole
    passages: defaultdict[int, list[reading.Passage]] = defaultdict(list)
    for passage in reading.rank(joined, query):
        passages[bisect_right(firsts, whole.block_at(passage.start)) - 1].append(passage)
    if not passages:
        return [], False

    def worth(page: int) -> float:
        best = zip(PASSAGE_WEIGHTS, passages[page], strict=False)
        return sum(weight * passage.score for weight, passage in best)

    top = max(map(worth, passages))
    ranked = []
    for page, (best, *_) in passages.items():
        score = worth(page) / top + LEAD_WEIGHT * lead_scores[page]
        first, last = whole.block_at(best.start), whole.block_at(best.end - 1)
        section, fragment = _section(blocks[firsts[page] : last + 1], first - firsts[page])
        snippet = one_line(whole.text[best.start : best.end].lstrip("# "), MAX_SNIPPET)
        ranked.append(Ranked(page, score, section, fragment, snippet))
    ranked.sort(key=lambda each: -each.score)
    return ranked, reading.ask(documents[ranked[0].page], query, MIN_CHARS).match == "sure"


def _section(blocks: list[Block], start: int) -> tuple[str, str]:
    """The heading or term above a passage that starts at block `start`, and its fragment."""
    titles = ("heading", "term")
    while start + 1 < len(blocks) and blocks[start].kind == blocks[start + 1].kind == "heading":
        start += 1
    depth = blocks[start].level if blocks[start].kind != "heading" else 0
    for block in reversed(blocks[: start + 1]):
        is_above = block.kind == "heading" or block.level <= depth
        if block.kind in titles and is_above and block.anchors:
            if block.kind == "heading" and block.level == 1:
                break
            return one_line(block.plain, MAX_SECTION), block.anchors[0]
        if block.kind == "heading":
            depth = 0
    return "", ""


def _built(catalogue: Catalogue) -> Built:
    parcel = Parcel.of(catalogue.pack())
    held.remember(parcel.key, len(parcel.data), lambda: catalogue)
    return Built(parcel, len(catalogue.urls))
