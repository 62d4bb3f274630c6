"""How well each passage answers a question: BM25 over its words, its neighbours and its titles."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from webtools.document import Block
from webtools.document.links import LINK
from webtools.reading.layout import Layout
from webtools.reading.passages import LONG
from webtools.reading.sections import Section, Span
from webtools.reading.terms import Question, Term
from webtools.reading.titles import Titles
from webtools.reading.words import WORD, rarity_of

K1, B = 0.6, 0.6
# What a term is worth to a passage, in occurrences, when it stands elsewhere:
NEAR = {3: 0.15, -2: 0.15, 2: 0.25, -1: 0.25, 1: 0.35}  # this many passages before it
TITLE = 0.8  # in a heading, defined term or key above it
SCOPE = 40  # passages; the title of a longer section says little about each, unless it is a name
RARE = 1.0  # the least rarity (IDF) of a term for which all that is worth working out
# Factors for a whole passage:
ASIDE = 0.6  # it is not main content
MENU = 0.3  # it has links too, or is a table of contents

MAX_RANKED = 200
CONTENDERS = 5  # the best passages, which decide what the question is taken to be about

_LEADER = re.compile(r" … \d")  # in a PDF's table of contents


class Scores:
    """The scores of the passages within `spans`, for one question."""

    def __init__(
        self, layout: Layout, phrasing: str, question: Question, spans: Sequence[Span], full: bool
    ) -> None:
        self._layout = layout
        self._passages = layout.passages
        self._question = question
        self._count = sum(len(self._passages.between(*span)) for span in spans)
        self.titles = titles = Titles(layout, phrasing, question)
        self._scores: defaultdict[int, float] = defaultdict(float)
        self.ceiling = 0.0  # the score that no passage can reach by its words

        for term in (*question.phrases, *question.terms):
            self._add(term)
        if question.strict:
            self._keep_phrases()
        titles.favour_asked_for(self._scores)
        self._keep_best(spans, full)
        titles.favour_defined_code(self._scores)
        titles.rule_out_siblings(self._scores, self._in_order()[:CONTENDERS])
        self.best = [(self._scores[index], index) for index in self._in_order()]

    def shares(self) -> tuple[float, float]:
        """How much of the question stands around one of the best passages, and in all the text.

        Words are weighed by their rarity.
        """
        passages, last = self._passages, len(self._passages) - 1
        places = [[(0, passages.ends[last])]]
        for _, index in self.best[:CONTENDERS]:
            near = passages.starts[max(index - 1, 0)], passages.ends[min(index + 1, last)]
            above = self._layout.sections.around(passages.ends[index] - 1)
            places.append([near, *(section.title_span for section in above)])
        held, total = [0.0] * len(places), 0.0
        for name in self._question.wanted:
            forms = [term for term in self._question.terms if term.name == name]
            rarity = rarity_of(len(set(map(passages.at, forms[0].places))) or 1, self._count)
            total += rarity
            for index, spans in enumerate(places):
                inside = (term.likeness for term in forms if term.stands_in(spans))
                held[index] += rarity * max(inside, default=0)
        return (max(held[1:]) / total, held[0] / total) if total else (1, 1)

    def _add(self, term: Term) -> None:
        passages = self._passages
        counts = Counter(map(passages.at, term.places))
        if not counts:
            return
        rarity = rarity_of(len(counts), self._count)
        titled = self.titles.add(term)
        amounts: dict[int, float] = {}
        if rarity > RARE or term.name in self.titles.names:
            amounts = self._beside(counts) | self._under(titled, term)
        starts, ends, slope = passages.starts, passages.ends, B / passages.average
        for index, count in counts.items():
            length = 1 - B + slope * (ends[index] - starts[index])
            amounts[index] = amounts.get(index, 0) + count / length
        weight, scores = term.weight * rarity, self._scores
        self.ceiling += weight
        for index, amount in amounts.items():
            scores[index] += weight * amount / (amount + K1)

    def _beside(self, holders: Counter[int]) -> dict[int, float]:
        """What a term is worth to the passages near those that hold it."""
        amounts: dict[int, float] = {}
        owners = self._passages.owners
        for step, amount in NEAR.items():
            for index in holders:
                if 0 <= index + step < len(owners) and owners[index + step] == owners[index]:
                    amounts[index + step] = amount
        return amounts

    def _under(self, titled: list[Section], term: Term) -> dict[int, float]:
        """What a term is worth to the passages under the titles that hold it."""
        amounts: dict[int, float] = {}
        most = self._count // 2 if term.name in self.titles.names else 0
        for section in titled:
            under = self._passages.between(section.start, section.end)
            if len(under) <= max(SCOPE, most):
                amounts.update(dict.fromkeys(under, TITLE))
            amounts[under.start] = 2 * TITLE
        return amounts

    def _keep_phrases(self) -> None:
        at = self._passages.at
        held = Counter(i for phrase in self._question.phrases for i in set(map(at, phrase.places)))
        self._scores = defaultdict(float, {i: self._scores[i] * n for i, n in held.items()})

    def _keep_best(self, spans: Sequence[Span], full: bool) -> None:
        """Forget all but the best passages, and mark down those that are not main content."""
        whole, scores = self._layout.whole, self._scores
        kept: defaultdict[int, float] = defaultdict(float)
        main = 0
        for index in self._in_order():
            start, end = self._passages.span(index)
            if not any(left < end and start < right for left, right in spans):
                continue
            block = whole.blocks[whole.block_at(end - 1)]
            leaders = len(_LEADER.findall(whole.text, start, end)) if whole.paged else 0
            if leaders > 2 or _is_link(block):
                kept[index] = MENU * scores[index]
            elif not (block.main or full):
                kept[index] = (MENU if block.links else ASIDE) * scores[index]
            else:
                kept[index] = scores[index]
                main += 1
                if main == MAX_RANKED:
                    break
        self._scores = kept

    def _in_order(self) -> list[int]:
        """The passages, the best first; of equals, the earliest."""
        return sorted(sorted(self._scores), key=self._scores.__getitem__, reverse=True)


def _is_link(block: Block) -> bool:
    """Whether a list item or row only leads elsewhere in the page, as in its contents or index."""
    if not block.links or not (block.lead or block.kind == "row") or len(block.text) > LONG:
        return False
    inward = all(target.startswith("#") for target in block.links)
    return inward and not WORD.search(LINK.sub("", block.text))
