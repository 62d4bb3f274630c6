"""How well each passage answers a question: BM25 over its words, its neighbours and its titles."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence

from webtools.document import Block
from webtools.document.links import LINK
from webtools.reading.layout import Layout
from webtools.reading.passages import LONG
from webtools.reading.sections import Section, Span
from webtools.reading.terms import Question, Term
from webtools.reading.words import STOP_WORDS, WORD, fold, split_words, stem_of

K1, B = 0.6, 0.6
# What a term is worth to a passage, in occurrences, when it stands elsewhere:
NEAR = {3: 0.15, -2: 0.15, 2: 0.25, -1: 0.25, 1: 0.35}  # this many passages before it
TITLE = 0.8  # in a heading, defined term or key above it
SCOPE = 40  # passages; the title of a longer section says little about each, unless it is a name
RARE = 1.5  # the least rarity (IDF) of a term for which all that is worth working out
# Factors for a whole passage:
ASIDE = 0.6  # it is not main content
MENU = 0.3  # it has links too, or is a table of contents
RULED_OUT = 0.3  # it is about another class or platform than the one that the question names
OTHER_CODE = 0.6  # it has nothing to do with the function or option that the question names
TITLE_COVER = 0.5  # the least part of a question that counts as asking for a title
MAX_TITLES = 60
MAX_DEFINITIONS = 20

MAX_RANKED = 200
CONTENDERS = 5  # the best passages, which decide what the question is taken to be about
CLOSE = 0.6  # of the best score

_LEADER = re.compile(r" … \d")  # in a PDF's table of contents
_NAME = re.compile(r"(?<=\s)[A-Z]\w+|\b\w+[A-Z]\w*|\b[A-Z]\w+(?=[.:#]+\w)|\b\d+\b")
_PLATFORMS = {"android", "debian", "fedora", "ios", "linux", "macos", "ubuntu", "unix", "windows"}


class Scores:
    """The scores of the passages within `spans`, for one question."""

    def __init__(
        self, layout: Layout, phrasing: str, question: Question, spans: Sequence[Span], full: bool
    ) -> None:
        self._layout = layout
        self._passages = layout.passages
        self._question = question
        self._count = sum(len(self._passages.between(*span)) for span in spans)
        self._stems = _telling_stems(phrasing)
        # The page's own subject is no name that tells its sections apart.
        subject = set(split_words(layout.document.title))
        self._names = ({fold(name) for name in _NAME.findall(phrasing)} | _PLATFORMS) - subject
        self._names.update(question.code)
        self._titles: defaultdict[Section, set[str]] = defaultdict(set)  # the terms in each
        self._scores: defaultdict[int, float] = defaultdict(float)
        self.ceiling = 0.0  # the score that no passage can reach by its words
        self.titled: set[Section] = set()  # the sections whose title is the question

        for term in (*question.phrases, *question.terms):
            self._add(term)
        if question.strict:
            self._keep_phrases()
        self._favour_own_titles()
        self._keep_best(spans, full)
        self._favour_defined_code()
        self._rule_out_siblings()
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
            places.append([near, *((section.start, section.body) for section in above)])
        held, total = [0.0] * len(places), 0.0
        for name in self._question.wanted:
            forms = [term for term in self._question.terms if term.name == name]
            rarity = self._rarity(len(set(map(passages.at, forms[0].places))) or 1)
            total += rarity
            for index, spans in enumerate(places):
                inside = (term.likeness for term in forms if _stands_in(term, spans))
                held[index] += rarity * max(inside, default=0)
        return (max(held[1:]) / total, held[0] / total) if total else (1, 1)

    def is_in_a_title(self) -> bool:
        """Whether the best passage's title has a word of the question that few others have."""
        section = self._layout.sections.at(self._passages.ends[self.best[0][1]] - 1)
        if not section or section not in self._titles:
            return False
        titles = Counter(name for names in self._titles.values() for name in names)
        return any(titles[name] == 1 for name in self._titles[section])

    def _rarity(self, holders: int) -> float:
        return math.log(1 + (max(self._count - holders, 0) + 0.5) / (holders + 0.5))

    def _add(self, term: Term) -> None:
        passages = self._passages
        counts = Counter(map(passages.at, term.places))
        if not counts:
            return
        rarity = self._rarity(len(counts))
        titled = self._titled_with(term)
        amounts: dict[int, float] = {}
        if rarity > RARE or term.name in self._names:
            amounts = self._beside(counts) | self._under(titled, term)
        starts, ends, slope = passages.starts, passages.ends, B / passages.average
        for index, count in counts.items():
            length = 1 - B + slope * (ends[index] - starts[index])
            amounts[index] = amounts.get(index, 0) + count / length
        weight, scores = term.weight * rarity, self._scores
        self.ceiling += weight
        for index, amount in amounts.items():
            scores[index] += weight * amount / (amount + K1)

    def _titled_with(self, term: Term) -> list[Section]:
        """The sections that have the term in their title."""
        sections, starts = self._layout.sections.all, self._layout.sections.starts
        titled: dict[Section, None] = {}
        for place in term.places if sections else ():
            section = sections[bisect_right(starts, place) - 1]
            if section.start <= place < section.body:
                titled[section] = None
        if term.likeness == 1:
            for section in titled:
                self._titles[section].add(term.name)
        return list(titled)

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
        most = self._count // 2 if term.name in self._names else 0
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

    def _favour_own_titles(self) -> None:
        """A section called just what was asked comes before those that only have the words."""
        wanted = len(self._stems) or 1
        fitting = [s for s, names in self._titles.items() if len(names) >= TITLE_COVER * wanted]
        fitting.sort(
            key=lambda section: (-len(self._titles[section]), section.body - section.start)
        )
        top = max(self._scores.values(), default=0)
        for section in fitting[:MAX_TITLES]:
            index = self._passages.at(section.start)
            words = self._words_naming(section)
            if index in self._scores and words >= TITLE_COVER * wanted:
                own = self._scores[index]
                # One word of several may be a title by chance, and has to score by itself too.
                base = top if words >= min(wanted, 2) else own
                self._scores[index] = base + own * words / wanted
                self.titled.add(section)

    def _favour_defined_code(self) -> None:
        """Where a title defines the code asked about, passages that ignore it count for less."""
        code = set(self._question.code)
        defining = [section for section, names in self._titles.items() if names & code]
        if not defining or len(defining) > MAX_DEFINITIONS:
            return
        about = {
            self._passages.at(place)
            for term in self._question.terms
            if term.name in code
            for place in term.places
        }
        for section in defining:
            about.update(self._passages.between(section.start, section.end))
        for index in self._scores.keys() - about:
            self._scores[index] *= OTHER_CODE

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

    def _rule_out_siblings(self) -> None:
        """If the question names a good passage's section, mark down the sections beside that."""
        sections, passages, ranked = self._layout.sections, self._passages, self._in_order()
        named = self._named_section(ranked)
        if not named:
            return
        names = self._titles[named] & self._names
        # A passage stays if it has the name, or a word of the question that the section lacks.
        staying = {
            passages.at(place)
            for term in self._question.terms
            if term.likeness == 1 and " " not in term.name
            if term.name in names or not _stands_in(term, [(named.start, named.end)])
            for place in term.places
        }
        for index in set(ranked) - staying:
            for section in sections.around(passages.ends[index] - 1):
                if self._titles.get(section, set()) & self._names:
                    break
                if section.parent is named.parent:
                    self._scores[index] *= RULED_OUT

    def _named_section(self, ranked: list[int]) -> Section | None:
        """The outermost section around one of the best passages whose title has a name asked."""
        sections = self._layout.sections
        for index in ranked[:CONTENDERS]:
            if self._scores[index] < CLOSE * self._scores[ranked[0]]:
                break
            for section in reversed(sections.around(self._passages.ends[index] - 1)):
                if self._titles.get(section, set()) & self._names and not sections.is_page(section):
                    return section
        return None

    def _words_naming(self, section: Section) -> int:
        """How many telling words the section's title has, if all of them are in the question.

        In a title such as "POST /orders: Create an order", each side of the colon counts alone.
        """
        most = 0
        for side in self._layout.sections.title(section, 200).split(": "):
            stems = _telling_stems(side)
            if stems <= self._stems:
                most = max(most, len(stems))
        return most

    def _in_order(self) -> list[int]:
        """The passages, the best first; of equals, the earliest."""
        return sorted(sorted(self._scores), key=self._scores.__getitem__, reverse=True)


def _telling_stems(text: str) -> set[str]:
    words = split_words(text)
    return {stem_of(word) for word in words if word not in STOP_WORDS and not word.isdigit()}


def _is_link(block: Block) -> bool:
    """Whether a list item or row only leads elsewhere in the page, as in its contents or index."""
    if not block.links or not (block.lead or block.kind == "row") or len(block.text) > LONG:
        return False
    inward = all(target.startswith("#") for target in block.links)
    return inward and not WORD.search(LINK.sub("", block.text))


def _stands_in(term: Term, spans: list[Span]) -> bool:
    places = term.places
    return any(bisect_left(places, start) < bisect_left(places, end) for start, end in spans)
