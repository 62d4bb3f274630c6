"""A query's best passages, with each phrasing ranked apart, and how sure that match is."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

from webtools.reading.layout import Layout
from webtools.reading.phrasings import split_parts
from webtools.reading.scores import Scores
from webtools.reading.sections import Span
from webtools.reading.terms import Finder
from webtools.reading.versions import Release, find_release, lacks_release
from webtools.reading.view import Match

WORTH = 0.35  # a passage below this share of its phrasing's best score is not worth its characters
EQUAL = 0.9  # a passage with this share of the best score matches about as well
AGREEMENT = 0.6  # what the other phrasings' scores count for

# Shares of a phrasing's words, weighed by their rarity. The text is not about it if...
NEAR_SHARE = 0.22  # ...less than this stands around any of its best passages,
BOTH_SHARES = 0.7  # ...or that share and the whole text's come to less than this.
SURE_SHARE = 0.35  # Below this, around the best passages, the match is weak.
# More is asked if an English text lacks a word. In other languages, we may just not know its forms.
SURE_SHARE_IF_MISSING = 0.5
# More is asked of several phrasings, since some guess the page's words; and most in a long text,
# where words often meet by chance.
SURE_MEAN_SHARE, SURE_MEAN_SHARE_IF_LONG = 0.48, 0.6
LONG_TEXT = 40_000  # characters
CODE_SHARE = 0.5  # A phrasing has at least this share if the text has one of its symbols.
LATE = 0.75  # A phrasing with less than this part of the best share lets the others go first.


@dataclass
class Found:
    """What one phrasing found."""

    phrasing: str
    scores: dict[int, float]  # by passage, the best first, which has 1
    missing: list[str]  # its words or phrases that the text lacks
    matches: bool = False
    share: float = 0  # of its words, around its best passages
    strength: float = 0  # from 0 to 1: how near its best passage comes to the highest score
    titled: list[Span] = field(default_factory=list)  # the sections that it asks for by name


class Ranking:
    """The passages of one span of the text, for a query."""

    def __init__(self, layout: Layout, query: str, within: Span, *, full: bool) -> None:
        self._layout = layout
        self._within = within
        self._full = full
        self.release = find_release(layout.sections, query, within)
        self.found = [self._find(phrasing) for phrasing in split_parts(query)]

    @cached_property
    def match(self) -> Match:
        if not any(found.matches for found in self.found):
            return "none"
        if not self.release and lacks_release(self._layout.sections, self.missing, self._within):
            return "none"
        return "sure" if self.sureness >= 1 else "weak"

    @property
    def sureness(self) -> float:
        """The share of the query that was found, as a multiple of what a sure match needs."""
        start, end = self._within
        needed = SURE_SHARE
        if self.missing and self._layout.text.is_english:
            needed = SURE_SHARE_IF_MISSING
        if len(self.found) > 1:
            needed = SURE_MEAN_SHARE_IF_LONG if end - start > LONG_TEXT else SURE_MEAN_SHARE
        return sum(found.share for found in self.found) / len(self.found) / needed

    @property
    def score(self) -> float:
        if self.match == "none":
            return 0
        return sum(found.share * (1 + found.strength) / 2 for found in self.found) / len(self.found)

    @property
    def missing(self) -> list[str]:
        return list(dict.fromkeys(name for found in self.found for name in found.missing))

    @cached_property
    def totals(self) -> dict[int, float]:
        """Each passage's score over all phrasings."""
        totals: defaultdict[int, float] = defaultdict(float)
        for found in self.found:
            for index, score in found.scores.items():
                totals[index] += score / len(self.found)
        return totals

    def equals(self) -> list[int]:
        """The passages that match about as well as the best."""
        totals = self.totals
        least = EQUAL * max(totals.values(), default=0)
        return [index for index, score in totals.items() if score >= least]

    @cached_property
    def turns(self) -> list[list[int]]:
        """The passages worth showing: each phrasing's best, then each one's second, and so on."""
        totals, queues = self.totals, []
        best_share = max(found.share for found in self.found if found.matches)
        for found in sorted(self.found, key=lambda found: -found.share):
            if found.matches:
                scores = {
                    index: own + AGREEMENT * (totals[index] * len(self.found) - own)
                    for index, own in found.scores.items()
                    if own >= WORTH
                }
                queue = sorted(scores, key=scores.__getitem__, reverse=True)
                queues.append([None, *queue] if found.share < LATE * best_share else [*queue])
        return [[index for index in turn if index is not None] for turn in zip_longest(*queues)]

    def _find(self, phrasing: str) -> Found:
        if not self.release:
            return self._search(phrasing, [self._within])
        if own := find_release(self._layout.sections, phrasing, self._within):
            return self._search_release(phrasing, own)
        # A version that another phrasing names holds here too, unless this one asks something else.
        found = self._search(phrasing, self.release.spans, self.release.settled)
        return found if found.matches else self._search(phrasing, [self._within])

    def _search_release(self, phrasing: str, release: Release) -> Found:
        found = self._search(phrasing, release.spans, release.settled)
        if found.matches:
            return found
        # The release is shown from its top: it is all that was asked for, or lacks the rest.
        share = NEAR_SHARE if found.missing else 1
        tops = {self._layout.passages.at(start): 1.0 for start, _ in release.spans}
        return Found(phrasing, tops, found.missing, True, share, share, release.spans)

    def _search(self, phrasing: str, spans: list[Span], settled: set[str] | None = None) -> Found:
        question = Finder(self._layout.text, spans).question(phrasing, settled or ())
        lacking = [phrase.name for phrase in question.phrases if not phrase.places]
        found = Found(phrasing, {}, lacking or question.missing)
        if lacking and question.strict:
            return found
        scores = Scores(self._layout, phrasing, question, spans, self._full)
        if not scores.best:
            return found

        top, first = scores.best[0]
        found.scores = {index: score / top for score, index in scores.best}
        found.strength = min(top / scores.ceiling, 1)
        near, anywhere = scores.shares()
        found.share = near
        found.matches = near >= NEAR_SHARE and near + anywhere >= BOTH_SHARES
        if len(lacking) < len(question.phrases):
            found.matches, found.share = True, 1
        elif question.code:
            found.matches, found.share = True, max(near, CODE_SHARE)
        elif not found.matches and scores.titles.single_out(first):
            found.matches = near >= NEAR_SHARE
            found.share = min(near, NEAR_SHARE)
        if phrasing in question.missing:  # a name, of which only some parts were found
            found.share = min(found.share, NEAR_SHARE)
        section = self._layout.sections.at(self._layout.passages.starts[first])
        if section in scores.titles.asked_for:
            found.titled = [(section.start, section.end)]
        return found
