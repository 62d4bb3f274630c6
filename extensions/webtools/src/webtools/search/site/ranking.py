"""Which of the pages that a search has read answer its query. This runs in a reader."""

import re
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from webtools import reading
from webtools.base.settings import MIN_CHARS
from webtools.base.text import one_line
from webtools.conversion.parcels import Parcel
from webtools.document import Block, Document
from webtools.reading.phrasings import without_subject
from webtools.reading.words import fold, split_words
from webtools.search.site.catalogue import NAME
from webtools.search.site.leads import standing

PASSAGE_WEIGHTS = (1, 0.3, 0.09)  # of a page's best passage, its second and its third
LEAD_WEIGHT = 0.5  # of the catalogue's opinion, beside the passages'
DEFINITION_WEIGHT = 0.5  # for the page that defines a name, over those that use it
MAX_SNIPPET = 200
MAX_SECTION = 80

_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:\.\w+)*")


class Ranked(NamedTuple):
    page: int  # its place among those that were ranked
    score: float
    section: str  # the heading above its best passage
    fragment: str
    snippet: str


class Ranking(NamedTuple):
    pages: list[Ranked]  # those that have a passage for the query, the best first
    sure: bool = False  # whether the best one matches
    strength: float = 0  # how well it does, from 0 to 1


def rank(pages: list[Parcel], lead_scores: list[float], query: str) -> Ranking:
    """The pages' passages are ranked in one document, so that their scores can be compared."""
    documents = [page.unpack(Document.from_json) for page in pages]
    joined, firsts = _joined(documents)
    whole = joined.whole
    passages: defaultdict[int, list[reading.Passage]] = defaultdict(list)
    for passage in reading.rank(joined, query):
        passages[bisect_right(firsts, whole.block_at(passage.start)) - 1].append(passage)
    if not passages:
        return Ranking([])

    def worth(page: int) -> float:
        best = zip(PASSAGE_WEIGHTS, passages[page], strict=False)
        total = sum(weight * passage.score for weight, passage in best)
        return total * standing(documents[page].url, query)

    top = max(map(worth, passages))
    scores = {page: worth(page) / top + LEAD_WEIGHT * lead_scores[page] for page in passages}
    for page in scores:
        if _defines(documents[page], query):
            scores[page] += DEFINITION_WEIGHT
    order = sorted(scores, key=scores.__getitem__, reverse=True)
    places = {page: _place(joined, passages[page][0], firsts[page]) for page in order}
    first = documents[order[0]]
    narrower = without_subject(query, first.title)
    if narrower != query and (inside := reading.rank(first, narrower)):
        places[order[0]] = _place(first, inside[0], 0)
    ranked = [Ranked(page, scores[page], *places[page]) for page in order]
    view = reading.ask(first, query, MIN_CHARS)
    strength = 0 if _lacks_names(first, query) else view.score
    return Ranking(ranked, view.match == "sure", strength)


def _defines(document: Document, query: str) -> bool:
    """Whether a name in the query, such as shlex.split, is one of the page's anchors."""
    names = {name for name in _DOTTED_NAME.findall(query) if len(split_words(name)) > 1}
    return bool(names) and any(not names.isdisjoint(block.anchors) for block in document.blocks)


def _lacks_names(document: Document, query: str) -> bool:
    """Whether the query has names such as KeepAliveTimeout, and the page at most their parts."""
    names = [fold(name) for name in NAME.findall(query) if len(split_words(name)) > 1]
    text = fold(document.whole.text) if names else ""
    return bool(names) and not any(name in text for name in names)


def _joined(documents: list[Document]) -> tuple[Document, list[int]]:
    """The main content of all, and the index of each one's first block."""
    blocks: list[Block] = []
    firsts = []
    for document in documents:
        firsts.append(len(blocks))
        main = [block for block in document.blocks if block.main and block.kind != "page"]
        if not main or main[0].kind != "heading" or main[0].level > 1:
            blocks.append(Block("heading", document.title or "-", 1))  # ends the page before
        blocks += main
    return Document("", blocks), firsts


def _place(document: Document, passage: reading.Passage, top: int) -> tuple[str, str, str]:
    """A passage's section, fragment and snippet. Its page starts at block `top`."""
    whole = document.whole
    body, last = whole.block_at(passage.start), whole.block_at(passage.end - 1)
    while body < last and document.blocks[body].kind == "heading":
        body += 1
    text = whole.text[max(passage.start, whole.starts[body]) : passage.end]
    above = [block for block in document.blocks[top:body] if block.main]
    return *_section([*above, document.blocks[body]]), one_line(text, MAX_SNIPPET)


def _section(blocks: list[Block]) -> tuple[str, str]:
    """The heading or term that a page's `blocks` end under, and its fragment."""
    depth = blocks[-1].level
    first_heading = next((block for block in blocks if block.kind == "heading"), None)
    for block in reversed(blocks):
        if block is first_heading:  # the page's own title
            break
        if block.kind == "heading":
            depth = 0
        is_above = block.kind == "heading" or (block.kind == "term" and block.level <= depth)
        if is_above and block.anchors:
            return one_line(block.plain, MAX_SECTION), block.anchors[0]
    return "", ""
