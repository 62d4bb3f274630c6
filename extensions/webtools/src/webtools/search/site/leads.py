"""Which pages of a catalogue a query favours.

A page scores by BM25 over the words of all its entries, and over those of its best one. No page
needs all of the query's words.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from webtools.reading import split_phrasings
from webtools.reading.words import STOP_WORDS, fold, rarity_of, stem_of, stemmer
from webtools.search.site import scope
from webtools.search.site.catalogue import NAME, Catalogue, terms_of

WORD_LIST_WEIGHT = 2  # of a source that lists each page's words, beside the two BM25 scores
HISTORY_WEIGHT = 0.6  # see `standing`
K1, B = 1.2, 0.5

_HISTORY_PATH = re.compile(
    r"(?i)/(change_?-?log|changes\b|what_?-?s_?-?new|rel(ease)?_?-?(notes|log)|releases?[/.-]"
    r"|history/|news\b|[\d.]+-announce)"
)
_HISTORY_WORDS = re.compile(
    r"(?i)\d\.\d|\b(changelog|change[ds]|new in|s new|release|version|deprecat|upgrad"
    r"|removed|added)"
)

Scores = defaultdict[int, float]  # by page


class Lead(NamedTuple):
    """A page that may answer a query."""

    url: str
    score: float  # the best has 1
    title: str
    heading: str  # of its best entry
    fragment: str


def best_leads(catalogues: Sequence[Catalogue], query: str, within: str, count: int) -> list[Lead]:
    """The best pages in the folder `within`. Each phrasing is ranked apart."""
    pages = _Pages(catalogues)
    totals: Scores = defaultdict(float)
    best_entries: dict[int, tuple[Catalogue, int]] = {}
    for phrasing in split_phrasings(query):
        scores, entries = pages.score(phrasing)
        _add_scaled(totals, scores)
        best_entries = entries | best_entries
    for page in totals:
        totals[page] *= standing(pages.urls[page], query)
    found: list[Lead] = []
    for page, score in sorted(totals.items(), key=lambda item: -item[1]):
        if len(found) == count:
            break
        if scope.lies_in(pages.urls[page], within):
            catalogue, entry = best_entries.get(page, (None, 0))
            heading = catalogue.headings[entry] if catalogue else ""
            fragment = catalogue.fragments[entry] if catalogue else ""
            found.append(Lead(pages.urls[page], score, pages.titles[page], heading, fragment))
    return [lead._replace(score=lead.score / found[0].score) for lead in found]


def standing(url: str, query: str) -> float:
    """A record of changes has every word of its manual, but tells how things once were."""
    if _HISTORY_PATH.search(url, url.find("/", len("https://"))) and not _HISTORY_WORDS.search(
        query
    ):
        return HISTORY_WEIGHT
    return 1


def most_mentioned(catalogues: Sequence[Catalogue], within: str, count: int) -> list[Lead]:
    """The pages that the sources say most about: those to read when too few match."""
    pages = _Pages(catalogues)
    inside = [page for page, url in enumerate(pages.urls) if scope.lies_in(url, within)]
    inside.sort(key=pages.mentions.__getitem__, reverse=True)
    return [Lead(pages.urls[page], 0, pages.titles[page], "", "") for page in inside[:count]]


class _Pages:
    """The pages of several catalogues under one numbering, which is the first one's extended."""

    def __init__(self, catalogues: Sequence[Catalogue]) -> None:
        self._catalogues = catalogues
        first = catalogues[0]
        self.urls = list(first.urls)
        self.titles = list(first.titles)
        self.mentions = list(first.mentions)
        self._renumbered: list[Sequence[int]] = [range(len(first.urls))]
        numbers = dict(first.numbers)
        for catalogue in catalogues[1:]:
            own = []
            for key, page in catalogue.numbers.items():
                if key not in numbers:
                    numbers[key] = len(self.urls)
                    self.urls.append(catalogue.urls[page])
                    self.titles.append(catalogue.titles[page])
                    self.mentions.append(0)
                self.mentions[numbers[key]] += catalogue.mentions[page]
                own.append(numbers[key])
            self._renumbered.append(own)
        self._entry_count = sum(len(catalogue.pages) for catalogue in catalogues)

    def score(self, phrasing: str) -> tuple[Scores, dict[int, tuple[Catalogue, int]]]:
        """Each page's score, and its best entry."""
        total_length = max(sum(self.mentions), 1)
        page_length = total_length / max(len(self.urls), 1)
        entry_length = total_length / max(self._entry_count, 1)
        by_page: Scores = defaultdict(float)
        by_entry: defaultdict[tuple[int, int], float] = defaultdict(float)
        for term in set(terms_of(phrasing)):
            places = list(self._places(term))
            rarity = rarity_of(len(places), self._entry_count)
            in_pages: Counter[int] = Counter()
            for source, entry, count in places:
                catalogue = self._catalogues[source]
                in_pages[self._renumbered[source][catalogue.pages[entry]]] += count
                length = catalogue.lengths[entry] / entry_length
                by_entry[source, entry] += rarity * _saturated(count, length)
            rarity = rarity_of(len(in_pages), len(self.urls))
            for page, count in in_pages.items():
                by_page[page] += rarity * _saturated(count, self.mentions[page] / page_length)

        best_scores: dict[int, float] = {}
        best_entries = {}
        for (source, entry), score in by_entry.items():
            page = self._renumbered[source][self._catalogues[source].pages[entry]]
            if score > best_scores.get(page, 0):
                best_scores[page] = score
                best_entries[page] = self._catalogues[source], entry
        scores: Scores = defaultdict(float)
        _add_scaled(scores, by_page)
        _add_scaled(scores, best_scores)
        _add_scaled(scores, self._by_word_lists(phrasing), WORD_LIST_WEIGHT)
        return scores, best_entries

    def _places(self, term: str) -> Iterable[tuple[int, int, int]]:
        for source, catalogue in enumerate(self._catalogues):
            numbers = map(int, catalogue.places.get(term, "").split())
            for entry, count in zip(numbers, numbers, strict=True):
                yield source, entry, count

    def _by_word_lists(self, phrasing: str) -> dict[int, float]:
        """The lists say which pages have a word, but not how often."""
        lists = self._catalogues[0].word_lists
        scores: Scores = defaultdict(float)
        for word in {fold(name) for name in NAME.findall(phrasing)} - STOP_WORDS if lists else ():
            # Which stemmer made the lists depends on the version of Sphinx.
            spellings = {word, stem_of(word), stemmer("porter").stemWord(word)}
            pages = {int(page) for each in spellings for page in lists.get(each, "").split()}
            for page in pages:
                scores[page] += rarity_of(len(pages), len(self.urls))
        return scores


def _saturated(count: int, relative_length: float) -> float:
    return count / (count + K1 * (1 - B + B * relative_length))


def _add_scaled(totals: Scores, scores: Mapping[int, float], weight: float = 1) -> None:
    top = max(scores.values(), default=0)
    for page, score in scores.items() if top > 0 else ():
        totals[page] += weight * score / top
