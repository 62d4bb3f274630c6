"""A text cut into passages, the pieces that are ranked."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from webtools.document import Block, Document, Whole
from webtools.reading.sections import Sections, Span, node_start

SHORT, LONG = 100, 400  # a passage's length, as far as its blocks allow
TITLE_KINDS = ("heading", "term", "header", "page")  # blocks that stay with what follows them

# Where to cut, the best first. A cut falls after the match.
_SENTENCE = r"[.!?][\"')”]?\s(?![a-z])|[。！？]|[।؟]\s?"
_CLAUSE = r"[.:;,，、；،]\s"
_LINE_CUTS, _PROSE_CUTS = (
    [re.compile(f"(?s).*(?:{cut})") for cut in cuts]
    for cuts in (
        (r"\n\n", r"\.\n", r"\n", _SENTENCE, _CLAUSE, r"[\s,]"),
        (r"\n\n", _SENTENCE, r"\n", _CLAUSE, r"[\s,，、]"),
    )
)
_SPACING = re.compile(r"[,\]}]*+(?:\s*\n)?")  # what follows a node on its line
_LETTER = re.compile(r"\w")


class Passages:
    """Passages go by their index, in the order of the text."""

    def __init__(self, document: Document, sections: Sections) -> None:
        whole = document.whole
        if document.nodes or (sections.in_text and sections.all):
            spans = list(_of_file(document, sections))
        else:
            spans = list(_of_blocks(whole, {section.block for section in sections.all}))
        self.starts = [start for start, _ in spans]
        self.ends = [end for _, end in spans]
        self.average = max(len(whole.text), 1) / max(len(spans), 1)
        self.at = partial(bisect_right, self.starts[1:])  # the passage at a position
        self.owners = [bisect_left(sections.starts, end) for end in self.ends]  # same in a section

    def __len__(self) -> int:
        return len(self.starts)

    def span(self, index: int) -> Span:
        return self.starts[index], self.ends[index]

    def between(self, start: int, end: int) -> range:
        return range(self.at(start), bisect_left(self.starts, end))


def cut_before(text: str, least: int, most: int, block: Block) -> int:
    """The end of a line or sentence of `block`, else of a word, from `least` to `most`."""
    for cut in _LINE_CUTS if block.kind in ("code", "verbatim") else _PROSE_CUTS:
        if match := cut.match(text, least, most):
            return match.end()
    return most


def _of_blocks(whole: Whole, titles: set[int]) -> Iterator[Span]:
    """Cut at blocks, then at lines or sentences, and never across a section."""
    gaps = set(whole.gaps)
    start = end = 0
    main, after_title = True, False
    for index, block in enumerate(whole.blocks):
        left, right = whole.starts[index], whole.ends[index]
        is_title = block.kind in TITLE_KINDS or index in titles
        if after_title:
            complete = end - start > LONG or left in gaps
        else:
            complete = is_title or end - start >= SHORT or right - start > LONG
        if end > start and (complete or block.main != main):
            yield start, end
            start = end
        if start == end:
            start = left
        while right - start > LONG and right - left > SHORT:
            cut = _next_cut(whole.text, start, left, right, block)
            yield start, cut
            start = left = cut
        end, main, after_title = right, block.main, is_title
    if end > start:
        yield start, end


def _next_cut(text: str, start: int, left: int, right: int, block: Block) -> int:
    """Where a passage from `start` ends, within the rest of a block from `left` to `right`."""
    least = max(start + SHORT, left + SHORT // 3)
    most = min(max(start + LONG, least), right - SHORT // 3)
    return cut_before(text, least, most, block)


def _of_file(document: Document, sections: Sections) -> Iterator[Span]:
    """Cut wherever a section starts or ends, and then between simple values or lines."""
    text, nodes = document.whole.text, document.nodes
    node_starts = [node.start for node in nodes]
    edges = {0, len(text), *sections.starts, *(section.end for section in sections.all)}
    for start, end in pairwise(sorted(edges)):
        if spacing := _SPACING.match(text, start, end):
            start = spacing.end()
        if not _LETTER.search(text, start, end):
            continue
        while end - start > LONG:
            index = bisect_right(node_starts, start + LONG) - 1
            cut = start
            if index >= 0 and node_starts[index] > start:
                cut = node_start(text, nodes[index], floor=start)
            if cut < start + SHORT // 3:
                cut = _next_cut(text, start, start, end, document.blocks[0])
            yield start, cut
            start = cut
        yield start, end
