"""Passages, and how well each answers a question: BM25 over their words and their context."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from webtools.document import Whole
from webtools.reading.sections import Sections
from webtools.reading.terms import Question, Term, Text
from webtools.reading.writer import cut_before

SHORT, LONG = 150, 420  # a passage's length, as far as its blocks allow
K1, B = 0.9, 0.5
# What a term is worth to a passage, in occurrences, when it stands elsewhere:
NEAR = {3: 0.15, -2: 0.15, 2: 0.25, -1: 0.25, 1: 0.35}  # this many passages before it
HEADING = 0.8  # in the heading or defined term above it
SCOPE = 40  # passages; the heading of a longer section says little about each
RARE = 1.5  # the least rarity (IDF) of a term for which all that is worth working out
ASIDE, MENU = 0.6, 0.3  # the worth of a passage that is not main content; of one with links too
# Shares of a question's words, weighed by their rarity. A page is not about the question if...
NEAR_SHARE = 0.22  # ...less than this stands around any of its best passages,
BOTH_SHARES = 0.7  # ...or that share and the whole page's come to less than this.
SURE_SHARE = 0.35  # Below this, around the best passages, the match is called weak.
MAX_RANKED = 200
_LEADER = re.compile(r" … \d")  # in a PDF's table of contents


@dataclass
class Ranking:
    best: list[tuple[float, int]]  # score and passage, the best first; empty if nothing matches
    missing: list[str]  # words or phrases of the question that the page lacks
    weak: bool = False
    share: float = 1  # of the question, around its best passages


class Passages:
    def __init__(self, whole: Whole) -> None:
        self._text = Text(whole.text)
        self.sections = Sections.of(whole)
        spans = list(_spans(whole))
        self.starts = [start for start, _, _ in spans]
        self.ends = [end for _, end, _ in spans]
        self._asides = {
            index: MENU if whole.blocks[whole.block_at(end - 1)].links else ASIDE
            for index, (_, end, main) in enumerate(spans)
            if not main
        }
        for index, (start, end, _) in enumerate(spans) if whole.paged else ():
            if len(_LEADER.findall(whole.text, start, end)) > 2:
                self._asides[index] = MENU
        self._holder = partial(bisect_right, self.starts[1:])
        average = len(whole.text) / max(len(spans), 1)
        self._lengths = [1 - B + B * (end - start) / average for start, end, _ in spans]
        heads = [section.start for section in self.sections.all]
        self._owners = [bisect_left(heads, end) - 1 for end in self.ends]  # the latest section

    @classmethod
    def of(cls, whole: Whole) -> "Passages":
        passages: Passages = whole.memo.get("passages") or cls(whole)
        whole.memo["passages"] = passages
        return passages

    def rank(self, query: str) -> Ranking:
        question = self._text.find(query)
        lacking = [phrase.name for phrase in question.phrases if not phrase.places]
        missing = lacking or question.missing
        if lacking and question.strict:
            return Ranking([], missing)
        scores: defaultdict[int, float] = defaultdict(float)
        for term in (*question.phrases, *question.terms):
            self._add(term, scores)
        if question.strict:
            held = Counter(i for p in question.phrases for i in set(map(self._holder, p.places)))
            scores = defaultdict(float, {index: scores[index] * n for index, n in held.items()})
        for index in self._asides.keys() & scores.keys():
            scores[index] *= self._asides[index]
        best = sorted(sorted(scores), key=scores.__getitem__, reverse=True)[:MAX_RANKED]
        ranked = [(scores[index], index) for index in best]
        if not best or question.has_code or len(lacking) < len(question.phrases):
            return Ranking(ranked, missing)
        last = len(self.starts) - 1
        around = [(self.starts[max(i - 1, 0)], self.ends[min(i + 1, last)]) for i in best[:5]]
        page, *near = self._shares(question, [(0, self.ends[-1]), *around])
        if max(near) < NEAR_SHARE or max(near) + page < BOTH_SHARES:
            return Ranking(ranked, missing, share=0)
        return Ranking(ranked, missing, weak=max(near) < SURE_SHARE, share=max(near))

    def _shares(self, question: Question, spans: list[tuple[int, int]]) -> list[float]:
        """How much of the question each stretch of the text holds."""
        held, total = [0.0] * len(spans), 0.0
        for name in question.wanted:
            forms = [term for term in question.terms if term.name == name]
            rarity = self._rarity(len(set(map(self._holder, forms[0].places))) or 1)
            total += rarity
            for index, (start, end) in enumerate(spans):
                inside = (
                    t for t in forms if bisect_left(t.places, start) < bisect_left(t.places, end)
                )
                held[index] += rarity * max((term.likeness for term in inside), default=0)
        return [amount / total if total else 1 for amount in held]

    def _rarity(self, holders: int) -> float:
        return math.log(1 + (len(self.starts) - holders + 0.5) / (holders + 0.5))

    def _add(self, term: Term, scores: defaultdict[int, float]) -> None:
        counts = Counter(map(self._holder, term.places))
        rarity = self._rarity(len(counts))
        amounts = self._context(term, counts) if rarity > RARE else {}
        for index, count in counts.items():
            amounts[index] = amounts.get(index, 0) + count / self._lengths[index]
        weight = term.weight * rarity
        for index, amount in amounts.items():
            scores[index] += weight * amount / (amount + K1)

    def _context(self, term: Term, holders: Counter[int]) -> dict[int, float]:
        """What a term is worth to the passages beside it, and to those under a heading with it."""
        amounts: dict[int, float] = {}
        owners, starts = self._owners, self.starts
        for step, amount in NEAR.items():
            for index in holders:
                if 0 <= index + step < len(owners) and owners[index + step] == owners[index]:
                    amounts[index + step] = amount
        for index in holders:
            if owners[index] >= 0:
                section = self.sections.all[owners[index]]
                if term.places[bisect_left(term.places, starts[index])] < section.body:
                    end = bisect_left(starts, section.end)
                    under = range(index, end if end - index <= SCOPE else index)
                    amounts.update(dict.fromkeys(under, HEADING))
                    amounts[index] = 2 * HEADING
        return amounts


def _spans(whole: Whole) -> Iterator[tuple[int, int, bool]]:
    """Cut the text into passages: at blocks, then at lines or sentences, never across a section.

    Yields where each starts and ends, and whether it is main content.
    """
    start = end = 0
    main, after_title = True, False
    for block, left, right in zip(whole.blocks, whole.starts, whole.ends, strict=True):
        title = block.kind in ("heading", "term", "header", "page")
        if after_title:  # which stays with what it names
            complete = end - start > LONG
        else:
            complete = title or end - start >= SHORT or right - start > LONG
        if end > start and (complete or block.main != main):
            yield start, end, main
            start = end
        if start == end:
            start = left
        while right - start > LONG and right - left > SHORT:
            least = max(start + SHORT, left + SHORT // 3)
            most = min(max(start + LONG, least), right - SHORT // 3)
            cut = cut_before(whole.text, least, most, block)
            yield start, cut, block.main
            start = left = cut
        end, main, after_title = right, block.main, title
    if end > start:
        yield start, end, main
