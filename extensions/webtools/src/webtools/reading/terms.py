"""A question's terms, and the places where a text has them. Only these places are looked at."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Any

MAX_TERMS = 100
MAX_PLACES = 20_000  # of one term; one that is more common than this tells nothing
PREFIX = 5  # letters that stand in for a stemmer in languages other than English

_HAN = "\u3041-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_HANGUL = "\uac00-\ud7a3"
_THAI = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # also Lao, Burmese and Khmer
_UNSPACED = _HAN + _HANGUL + _THAI
# A letter or digit of a script with spaces. \w alone lacks the vowel signs of Indic scripts.
_LETTER = (
    rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
)
_WORD = re.compile(f"{_LETTER}+")
_RUN = re.compile(f"[{_HAN}{_HANGUL}]+|([{_THAI}]+)")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_QUOTED = re.compile(r'["“„]([^"“”„]+)["”“]')
_STOP_WORDS = frozenset(
    """a about an and any are as at be been by can could did do does for from has have how i if in
    into is it its me my of on or our should so than that the their them there these they this
    those to us was we were what when where which who whom whose why will with would you your
    """.split()  # noqa: SIM905
)


@dataclass
class Term:
    name: str
    weight: float
    places: list[int] = field(default_factory=list)
    telling: bool = True  # whether its absence speaks against the page


class Text:
    """A text, made ready for finding terms in any letter case."""

    def __init__(self, text: str) -> None:
        self.exact = text
        self.folded = _fold(text)

    def phrases(self, query: str) -> list[Term]:
        """The quoted parts of a query. Spacing, case and Markdown's marks make no difference."""
        terms = []
        for phrase in filter(str.strip, _QUOTED.findall(query)):
            pieces = re.findall(r"\w+|[^\s\w`]", _fold(phrase)) or [phrase]
            pattern = re.escape(pieces[0])
            for left, right in pairwise(pieces):
                words = left[-1].isalnum() and right[0].isalnum()
                gap = r"[`*\s>|]{1,80}" if words else r"[`*\s]{0,80}"
                pattern += gap + re.escape(right)
            terms.append(Term(phrase, 2, _places(re.finditer(pattern, self.folded))))
        return terms

    def terms(self, query: str) -> list[Term]:
        query = unicodedata.normalize("NFC", query)
        symbols = dict.fromkeys(filter(None, map(_symbol, _RUN.sub(" ", query).split())))
        found = _WORD.findall(query)
        words = [_fold(part) for word in found for part in _HUMP.split(word)]
        wanted = [word for word in words if word not in _STOP_WORDS and (word[1:] or not symbols)]
        grams = dict.fromkeys(gram for run in _RUN.finditer(query) for gram in _grams(run))
        terms = [self._symbol(symbol) for symbol in islice(symbols, MAX_TERMS)]
        terms += [self._gram(gram) for gram in islice(grams, 3 * MAX_TERMS)]
        for word in islice(dict.fromkeys(wanted or ([] if terms else words)), MAX_TERMS):
            terms += self._word(word)
        return terms + self._pairs(words, terms)

    def _symbol(self, symbol: str) -> Term:
        """Code such as %j, -C, ?. or max_wal_size, whole. In a short one, letter case counts."""
        short = sum(map(str.isalpha, symbol)) < 3
        text, sought = (self.exact, symbol) if short else (self.folded, _fold(symbol))
        literal = re.escape(sought)
        before = r"[A-Za-z0-9_-]" if sought[0] == "-" else r"[A-Za-z0-9_]"
        pattern = literal
        if sought[0] == "-" or sought[0].isalnum():
            pattern += f"(?<!{before}{literal})"  # after the literal, which keeps the search fast
        if sought[-1].isalnum():
            pattern += r"(?![A-Za-z0-9_]|-[a-z])"
        return Term(symbol, 1, _places(re.finditer(pattern, text)), telling=not symbol[0].isalnum())

    def _gram(self, gram: str) -> Term:
        places = _places(re.finditer(re.escape(gram), self.folded))
        return Term(gram, 0.5, places, telling=len(gram) > 1)

    def _word(self, word: str) -> list[Term]:
        """A word in any of its English forms and, at half weight, words that begin like it."""
        stem = _stem(word)
        same, alike = Term(word, 1), Term(word, 0.5, telling=False)
        root = next(word[:n] for n in range(PREFIX, -1, -1) if stem.startswith(word[:n])) or word
        root = root[:-1] if root == stem and len(root) > 3 and root[-1] in "ey" else root
        exact, is_letter = self.exact, _WORD.match
        for match in islice(re.finditer(f"{re.escape(root)}{_LETTER}*", self.folded), MAX_PLACES):
            start, end = match.span()
            if start and is_letter(exact, start - 1, start) and not _HUMP.match(exact, start):
                continue
            other = match[0]
            if not exact[start + 1 : end].islower() and (
                hump := _HUMP.search(exact, start + 1, end)
            ):
                other = other if _stem(other) == stem else other[: hump.start() - start]
            if _stem(other) == stem:
                same.places.append(start)
                alike.places.append(start)
            elif len(word) >= PREFIX - 1 and other.startswith(word[:PREFIX]):
                alike.places.append(start)
        return [same, alike]

    def _pairs(self, words: list[str], terms: list[Term]) -> list[Term]:
        """Two words of the query that stand side by side in the text too."""
        places = {term.name: term.places for term in terms if term.telling}
        pairs = []
        for first, second in islice(dict.fromkeys(pairwise(words)), MAX_TERMS):
            if first in places and second in places:
                gap = re.compile(r"[^\W_]*?[\W_]{0,3}" + re.escape(_stem(second)[:PREFIX]))
                near = [at for at in places[first] if gap.match(self.folded, at + 1, at + 40)]
            elif second in places:
                before = re.compile(rf"\b{re.escape(first)}\W{{1,3}}$").search
                reach = len(first) + 3
                near = [at for at in places[second] if before(self.folded, max(at - reach, 0), at)]
            else:
                continue
            pairs.append(Term(f"{first} {second}", 0.3, near, telling=False))
        return pairs


def _fold(text: str) -> str:
    """Lower case, with every character in its place."""
    return text.replace("İ", "i").lower().replace("’", "'").replace("ς", "σ")


def _places(matches: Iterator[re.Match[str]]) -> list[int]:
    return [match.start() for match in islice(matches, MAX_PLACES)]


def _symbol(token: str) -> str:
    """The token without the sentence's punctuation, if it is code and not a plain word."""
    token = token.strip("\"“”„`'‘’«»¿¡，。？！、؟")
    if any(map(str.isalnum, token)):
        token = re.sub(r"^[(\[]+|(['’]s)?[`\"')\](.,;:?!।]*$", "", token)
    elif token in (".", ",", "?", "-", "–", "—"):
        return ""
    return token if not _WORD.fullmatch(token) or _HUMP.search(token) else ""


def _grams(run: re.Match[str]) -> list[str]:
    """Where no spaces part the words: single characters and pairs, or triples for Thai."""
    text = run[0]
    sizes = (min(3, len(text)),) if run[1] else (1, 2)
    return [text[at : at + size] for size in sizes for at in range(len(text) - size + 1)]


@cache
def _stemmer() -> Any:
    import Stemmer

    return Stemmer.Stemmer("english", 0)


@lru_cache(maxsize=20_000)
def _short_stem(word: str) -> str:
    return str(_stemmer().stemWord(word))


def _stem(word: str) -> str:
    return _short_stem(word) if len(word) < 40 else word
