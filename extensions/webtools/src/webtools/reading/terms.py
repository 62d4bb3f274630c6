"""A question's terms, and the places where a text has them. The text is never tokenised."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice, pairwise

from webtools.reading.phrases import PhraseFinder
from webtools.reading.sections import Span
from webtools.reading.words import (
    HUMP,
    ROOT,
    STOP_WORDS,
    VERSION,
    WORD,
    as_symbol,
    fold,
    has_digit,
    is_code,
    root_of,
    split_unspaced,
    split_words,
    stem_of,
    stems_in,
)

MAX_TERMS = 60
ALIKE = 0.8  # the weight of a word that only shares its root, and of a piece of unspaced text
LIKENESS = 0.7  # how far such a word counts as the question's own
CODE = 1.5  # the factor for code that the text has whole, and for a keyword in its capitals
PART = 0.5  # the factor for the words within such code, and for the keyword in lower case
KEYWORD = 1.0
PAIR = 0.5  # the weight of two words that stand together, as they do in the question
STRICT = 3  # with fewer words than this outside its quotes, a query finds its phrases or nothing
# A question looks at no more places than this, the rarest terms first: common ones tell little.
PLACES, CHARS_PER_PLACE = 1000, 150
SAMPLE, CHARS_PER_THE = 100_000, 500  # a text with "the" this often is English

_QUOTED = re.compile(r'["“„]([^"“”„]+)["”“]')
_KEYWORD = re.compile(r"(?<![\w-])[A-Z]{2,}(?![\w-])")


@dataclass
class Term:
    name: str
    weight: float
    places: list[int]
    likeness: float = 1

    def stands_in(self, spans: Sequence[Span]) -> bool:
        places = self.places
        return any(bisect_left(places, start) < bisect_left(places, end) for start, end in spans)


@dataclass
class Question:
    """One phrasing, as found in one text."""

    terms: list[Term]
    phrases: list[Term]  # its quoted parts
    strict: bool  # whether it is little more than its phrases
    wanted: list[str]  # its words and symbols, but for those too common to look up
    missing: list[str]  # those that the text lacks in any form
    code: list[str]  # its symbols that the text has whole


class Text:
    """A text, made ready for finding terms in any letter case."""

    def __init__(self, text: str) -> None:
        self.exact = text
        self.folded = fold(text)
        self.phrases = PhraseFinder(self.folded)
        sample = self.folded[:SAMPLE]
        self.is_english = sample.count(" the ") * CHARS_PER_THE > len(sample)


class Finder:
    """Finds questions within some spans of a text."""

    def __init__(self, text: Text, spans: Sequence[Span]) -> None:
        self._text = text
        self._spans = spans
        self._most = PLACES + len(text.exact) // CHARS_PER_PLACE

    def question(self, query: str, settled: Collection[str] = ()) -> Question:
        """Look up the query, but for the `settled` stems and versions."""
        query = unicodedata.normalize("NFC", query)
        spaced, grams = split_unspaced(query)
        grams = grams[: 2 * MAX_TERMS]
        symbols = _symbols(spaced)
        words = split_words(VERSION.sub(" ", re.sub(r"\bv(?=\d)", "", query)))
        telling = [word for word in words if word not in STOP_WORDS and (word[1:] or not symbols)]
        if not (telling or symbols or grams):
            telling = words
        telling = [word for word in dict.fromkeys(telling) if stem_of(word) not in settled]
        telling = telling[:MAX_TERMS]
        symbols = [symbol for symbol in symbols if symbol not in settled]

        terms = [self._symbol(symbol) for symbol in symbols]
        code = [symbol for symbol in symbols if is_code(symbol)]
        present = [term.name for term in terms if term.places and term.name in code]
        keywords = self._keywords(query)
        more, common = self._rarest(telling, grams)
        terms += more + self._pairs(words, more)
        _prefer_whole(terms, present, keywords)
        terms += keywords

        found = common | {term.name for term in terms if term.places}
        versions = [symbol for symbol in symbols if VERSION.fullmatch(symbol)]
        wanted = [symbol for symbol in code if not symbol[0].isalnum()] + versions + telling + grams
        phrases = [self._phrase(phrase) for phrase in _QUOTED.findall(query) if phrase.strip()]
        return Question(
            terms,
            phrases,
            strict=bool(phrases) and _count_unquoted(query) < STRICT,
            wanted=[name for name in wanted if name not in common],
            missing=[name for name in code + versions + telling if name not in found],
            code=[symbol for symbol in present if len(symbol) > 1],
        )

    def _rarest(self, words: list[str], grams: list[str]) -> tuple[list[Term], set[str]]:
        """Look up as many as the work allowed covers. Also returns those that were too common."""
        roots = {word: root_of(word) for word in words} | {gram: gram for gram in grams}
        counts = {name: self._count(root) for name, root in roots.items()}
        terms: list[Term] = []
        room, common = self._most, set()
        for name in sorted(counts, key=counts.__getitem__):
            if counts[name] > room and any(term.places for term in terms):
                common.add(name)
            elif name in grams:
                terms.append(Term(name, ALIKE, self._places(name)))
            else:
                terms += self._word(name)
            room -= counts[name]
        return terms, common

    def _phrase(self, phrase: str) -> Term:
        found = chain(*(self._text.phrases.find(fold(phrase), *span) for span in self._spans))
        # Both ends are places, so that a phrase which crosses two passages brings both.
        return Term(f'"{phrase}"', CODE, [at for start, end in found for at in (start, end - 1)])

    def _symbol(self, symbol: str) -> Term:
        """Code such as %j, -C, ?. or max_wal_size, whole. In a short one, letter case counts."""
        short = sum(map(str.isalpha, symbol)) < 3
        text, sought = (self._text.exact, symbol) if short else (self._text.folded, fold(symbol))
        # In a table's cell, a bar has a backslash before it.
        pattern = literal = re.escape(sought).replace(r"\|", r"\\?\|")
        # Each look back comes after the literal, which keeps the search fast.
        if VERSION.fullmatch(symbol):
            pattern += rf"(?<![\d.]{literal})(?!\d)"
            return Term(symbol, CODE, self._matches(pattern, text))
        if (sought[0] == "-" or sought[0].isalnum()) and "|" not in sought:
            pattern += f"(?<![A-Za-z0-9_{'-' * (sought[0] == '-')}]{literal})"
        if sought[-1].isalnum():
            pattern += "(?![A-Za-z0-9_]|-[a-z])"
        return Term(symbol, 1, self._matches(pattern, text))

    def _keywords(self, query: str) -> list[Term]:
        """The words that both the query and the text write in capitals, such as RETURNING."""
        keywords = []
        for word in islice(dict.fromkeys(_KEYWORD.findall(query)), MAX_TERMS):
            if places := self._matches(rf"{word}(?<!\w{word})(?![A-Z_])", self._text.exact):
                keywords.append(Term(word.lower(), KEYWORD, places))
        return keywords

    def _word(self, word: str) -> list[Term]:
        """A word in any of its forms and, at less weight, the other words that hold its root."""
        stem, root, exact = stem_of(word), root_of(word), self._text.exact
        places, same = self._places(root), []
        alike = places if len(root) >= (4 if root.isascii() else 3) else []
        joined = alike and "\u05d0" <= root < "\u0700"  # Hebrew and Arabic prefix their small words
        for at in places:
            if joined or not (at and WORD.match(exact, at - 1, at)) or HUMP.match(exact, at):
                match = WORD.match(exact, at, at + 40)
                if match and stem in stems_in(match[0]):
                    same.append(at)
        if word[-1].isdigit():  # sha256sum has sha256, but 1001 lacks 100
            alike = [at for at in alike if not exact[at + len(word) : at + len(word) + 1].isdigit()]
        if (
            len(word) >= 8 and not same and not has_digit(word)
        ):  # a compound, perhaps, so try its last part too
            parts = alike, self._places(stem[-ROOT - 1 :])
            return [Term(word, ALIKE, places, LIKENESS) for places in parts]
        if len(alike) <= len(same):
            return [Term(word, 1 + ALIKE, same)]
        return [Term(word, 1, same), Term(word, ALIKE, alike, LIKENESS)]

    def _pairs(self, words: list[str], terms: list[Term]) -> list[Term]:
        """The places where two words follow each other as they do in the question."""
        places = {term.name: term.places for term in terms if term.weight >= 1}
        pairs = []
        for first, second in islice(dict.fromkeys(pairwise(words)), MAX_TERMS):
            later, reach = places.get(second, []), len(first) + 6
            if earlier := places.get(first):
                gaps = (at - earlier[bisect_left(earlier, at) - 1] for at in later)
                beside = [0 < gap <= reach for gap in gaps]
            elif first in STOP_WORDS:  # as in "with statement"
                leads = (self._text.folded[max(at - reach, 0) : at] for at in later)
                beside = [lead.replace("`", " ").split()[-1:] == [first] for lead in leads]
            else:
                continue
            pairs.append(Term(f"{first} {second}", PAIR, list(compress(later, beside))))
        return pairs

    def _count(self, literal: str) -> int:
        return sum(self._text.folded.count(literal, *span) for span in self._spans)

    def _places(self, literal: str) -> list[int]:
        places: list[int] = []
        find, most = self._text.folded.find, 4 * self._most
        for start, end in self._spans:
            at = start - 1
            while len(places) < most and (at := find(literal, at + 1, end)) >= 0:
                places.append(at)
        return places

    def _matches(self, pattern: str, text: str) -> list[int]:
        compiled = re.compile(pattern)
        matches = chain(*(compiled.finditer(text, *span) for span in self._spans))
        return [match.start() for match in islice(matches, self._most)]


def _symbols(query: str) -> list[str]:
    """The query's tokens that are more than a word. A version stands for itself: v1.2 is 1.2."""
    tokens = (re.sub(r"^v(?=\d+\.\d)", "", as_symbol(token)) for token in query.split())
    symbols = dict.fromkeys([*filter(None, tokens), *VERSION.findall(query)])
    return list(symbols)[:MAX_TERMS]


def _prefer_whole(terms: list[Term], code: list[str], keywords: list[Term]) -> None:
    """Where the text has a name just as the query writes it, its other forms count for less."""
    parts = {word for symbol in code for word in split_words(symbol)}
    parts.update(keyword.name for keyword in keywords)
    for term in terms:
        if term.name in code:
            term.weight *= CODE
        elif parts.issuperset(term.name.split()):
            term.weight *= PART


def _count_unquoted(query: str) -> int:
    rest, grams = split_unspaced(fold(_QUOTED.sub(" ", query)))
    return len(set(WORD.findall(rest)) - STOP_WORDS) + len(grams) // 4
