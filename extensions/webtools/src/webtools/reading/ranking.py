"""Passages, and how well each answers a question: BM25 over their words and their headings."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from webtools.document import Whole
from webtools.reading.sections import Sections
from webtools.reading.terms import Term, Text
from webtools.reading.writer import cut_before

SHORT, LONG = 150, 500  # a passage's length, as far as its blocks allow
K1, B = 0.9, 0.5
HEADING = 0.6  # the worth of a term in a heading above the passage
NEIGHBOUR = 0.15  # the share of its score that a passage lends to those beside it
ASIDE = 0.5  # the worth of a passage that is not main content
ENOUGH = 0.34  # the share of a question's terms that a page must have to be about it


@dataclass
class Ranking:
    best: list[tuple[float, int]]  # score and passage, the best first; empty if nothing matches
    missing: list[str]  # words and phrases of the question that the page lacks


class Passages:
    def __init__(self, whole: Whole) -> None:
        self._whole = whole
        self._text = Text(whole.text)
        self.sections = Sections.of(whole)
        spans = list(_spans(whole))
        self.starts = [start for start, _ in spans]
        self.ends = [end for _, end in spans]
        self._average = len(whole.text) / max(len(spans), 1)
        self._heads = [section.start for section in self.sections.all]

    @classmethod
    def of(cls, whole: Whole) -> "Passages":
        passages: Passages = whole.memo.get("passages") or cls(whole)
        whole.memo["passages"] = passages
        return passages

    def rank(self, query: str) -> Ranking:
        phrases, terms = self._text.phrases(query), self._text.terms(query)
        if lacking := [f'"{phrase.name}"' for phrase in phrases if not phrase.places]:
            return Ranking([], lacking)
        found = {term.name for term in terms if term.places}
        telling = [term.name for term in terms if term.telling]
        missing = [name for name in telling if name not in found]
        if not phrases and len(telling) - len(missing) < ENOUGH * len(telling):
            return Ranking([], missing)
        own: defaultdict[int, float] = defaultdict(float)
        for term in (*phrases, *terms):
            self._add(term, own)
        scores = defaultdict(float, own)
        for index, score in own.items():
            for other in (index - 1, index + 1):
                if 0 <= other < len(self.starts) and not self._parted(max(index, other)):
                    scores[other] += NEIGHBOUR * score
        if phrases:
            held = Counter(i for phrase in phrases for i in set(self._holding(phrase.places)))
            scores = defaultdict(float, {i: scores[i] * count for i, count in held.items()})
        whole = self._whole
        best = [
            (score if whole.blocks[whole.block_at(self.starts[i])].main else ASIDE * score, i)
            for i, score in scores.items()
        ]
        return Ranking(sorted(best, key=lambda item: (-item[0], item[1])), missing)

    def _holding(self, places: list[int]) -> list[int]:
        starts = self.starts
        return [max(bisect_right(starts, place) - 1, 0) for place in places]

    def _parted(self, index: int) -> bool:
        """Whether a section starts with this passage."""
        return self._whole.blocks[self._whole.block_at(self.starts[index])].kind in (
            "heading",
            "term",
        )

    def _add(self, term: Term, scores: defaultdict[int, float]) -> None:
        counts = Counter(self._holding(term.places))
        rarity = math.log(1 + (len(self.starts) - len(counts) + 0.5) / (len(counts) + 0.5))
        starts, ends, average = self.starts, self.ends, self._average
        amounts = defaultdict(
            float,
            {
                index: count / (1 - B + B * (ends[index] - starts[index]) / average)
                for index, count in counts.items()
            },
        )
        sections, heads = self.sections.all, self._heads
        named = {
            at
            for place in term.places
            if (at := bisect_right(heads, place) - 1) >= 0 and place < sections[at].body
        }
        for section in (sections[at] for at in named):
            first = bisect_right(starts, section.start) - 1
            last = min(bisect_left(starts, section.end), first + 30)
            amounts[first] += 1
            for index in range(first + 1, last):
                amounts[index] += HEADING
        weight = term.weight * rarity * (K1 + 1)
        for index, amount in amounts.items():
            scores[index] += weight * amount / (amount + K1)


def _spans(whole: Whole) -> Iterator[tuple[int, int]]:
    """Cut the text into passages: at blocks, then at lines or sentences, never across a section."""
    start = end = 0
    main, titled = True, False
    for block, left, right in zip(whole.blocks, whole.starts, whole.ends, strict=True):
        title = block.kind in ("heading", "term", "header", "page")
        if (
            block.main != main
            or (not titled and (title or end - start >= SHORT or right - start > LONG))
            or (titled and end - start > LONG)
        ):
            if end > start:
                yield start, end
            start = end
        if start == end:
            start = left
        while right - start > LONG and right - left > SHORT:
            pieces = -(-(right - start) // LONG)
            size = (right - start) // pieces
            low = max(start + size // 2, left + SHORT // 2)
            cut = cut_before(whole.text, low, min(max(start + LONG, low + 1), right - SHORT // 2))
            yield start, cut
            start = left = cut
        end, main, titled = right, block.main, title
    if end > start:
        yield start, end
