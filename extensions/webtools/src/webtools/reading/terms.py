"""A question's terms, and the places where a text has them. The rest of it is never tokenised."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress, islice, pairwise
from typing import Any

MAX_TERMS = 60
ROOT = 5  # the letters of a stem that are searched for; they stand in for a language's own stemmer
ALIKE = 0.5  # the weight of a word that only shares its root, and of a piece of unspaced text
LIKENESS = 0.7  # how far such a word counts as the question's own
CODE, PART = 1.5, 0.5  # factors, for code that the text has whole and for the words within it
PAIR = 0.5  # the weight of two words that stand together, as they do in the question
STRICT = 3  # with fewer words than this outside its quotes, a query finds its phrases or nothing
# A question looks at no more places than this, the rarest terms first: common ones tell little.
PLACES, CHARS_PER_PLACE = 1000, 150

# Letters, digits and marks of the scripts that put spaces between words. \w lacks vowel signs.
_WORD = re.compile(
    "[0-9A-Za-zµÀ-ÖØ-öø-\u037d\u0388-\u0588\u05d0-\u05f2\u0620-\u0669\u066e-\u06d3\u06d5-\u0963"
    "\u0966-\u0dff\u10a0-\u135f\u1e00-\u1fff]+"
)
_HAN = "\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"  # with kana and Hangul
_THAI = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # also Lao, Burmese and Khmer
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_QUOTED = re.compile(r'["“„]([^"“”„]+)["”“]')
_LANGUAGES = {"CYRILLIC": "russian", "ARABIC": "arabic", "DEVANAGARI": "hindi", "GREEK": "greek"}
# English function words, and other languages' question words: rare in a page, yet telling nothing.
_STOP_WORDS = frozenset(
    """a about an and any are as at be been by can cannot could did do does for from has have how
    i if in into is it its many me much my of on or our s should so t than that the their them there
    these they this those to us was we were what when where which who whom whose why will with would
    you your
    wann warum welche welchem welchen welcher welches wem wen wer wie viele wo cómo cuál cuáles
    cuándo cuánta cuántas cuánto cuántos dónde qué quién quiénes combien pourquoi quel quelle
    quelles quels quoi quais qual quando quale quali perché где зачем как какая какие каким какова
    каковы какое какой каком кем когда кто почему сколько что أي أين كم كيف لماذا ما ماذا متى هل
    कब कहाँ कितना कितनी कितने किन किस किसके किसने कैसे कौन क्या क्यों
    """.split()  # noqa: SIM905
)
_QUESTION_WORDS = (
    "为什么|什么|怎么|如何|多少|哪[个些里位种]?|[谁吗呢]|ですか|อะไร|อย่างไร|ทำไม|ใคร|ใด|ไหน"
)


@dataclass
class Term:
    name: str
    weight: float
    places: list[int]
    likeness: float = 1


@dataclass
class Question:
    """A query, as found in one text."""

    terms: list[Term]
    phrases: list[Term]  # its quoted parts
    strict: bool  # whether it is little more than its phrases
    wanted: list[str]  # its words and symbols, but for those too common to look up
    missing: list[str]  # those that the text lacks in any form
    has_code: bool  # whether the text has one of its symbols


class Text:
    """A text, made ready for finding terms in any letter case."""

    def __init__(self, text: str) -> None:
        self._exact = text
        self._folded = _fold(text)
        self._most = PLACES + len(text) // CHARS_PER_PLACE

    def find(self, query: str) -> Question:
        query = unicodedata.normalize("NFC", query)
        spaced, grams = _split_unspaced(query)
        symbols = list(dict.fromkeys(filter(None, map(_symbol, spaced.split()))))[:MAX_TERMS]
        words = split_words(query)
        telling = [word for word in words if word not in _STOP_WORDS and (word[1:] or not symbols)]
        telling = list(dict.fromkeys(telling or ([] if symbols or grams else words)))[:MAX_TERMS]

        terms = [self._symbol(symbol) for symbol in symbols]
        code = [symbol for symbol in symbols if _is_code(symbol)]
        present = [term.name for term in terms if term.places and term.name in code]
        more, common = self._rarest(telling, grams)
        terms += more + self._pairs(words, more)
        parts = {word for symbol in present for word in split_words(symbol)}
        for term in terms:
            if term.name in present:
                term.weight *= CODE
            elif parts.issuperset(term.name.split()):
                term.weight *= PART

        found = common | {term.name for term in terms if term.places}
        wanted = [symbol for symbol in code if not symbol[0].isalnum()] + telling + grams
        phrases = [self._phrase(phrase) for phrase in _QUOTED.findall(query) if phrase.strip()]
        rest, rest_grams = _split_unspaced(_fold(_QUOTED.sub(" ", query)))
        unquoted = len(set(_WORD.findall(rest)) - _STOP_WORDS) + len(rest_grams) // 4
        return Question(
            terms,
            phrases,
            strict=bool(phrases) and unquoted < STRICT,
            wanted=[name for name in wanted if name not in common],
            missing=[name for name in code + telling if name not in found],
            has_code=any(len(symbol) > 1 for symbol in present),
        )

    def _rarest(self, words: list[str], grams: list[str]) -> tuple[list[Term], set[str]]:
        """Look up as many as the work allowed covers. Also returns those that were too common."""
        roots = {word: _root(word) for word in words} | {gram: gram for gram in grams}
        counts = {name: self._folded.count(root) for name, root in roots.items()}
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
        """Spacing, letter case and Markdown's marks make no difference to a phrase."""
        pieces = re.findall(r"\w+|[^\s\w`]", _fold(phrase)) or [phrase]
        pattern = _literal(pieces[0])
        for left, right in pairwise(pieces):
            if left[-1].isalnum() and right[0].isalnum():
                pattern += r"[`*\s>|]{1,80}+"
            else:
                pattern += r"[`\s]{0,80}+" if right == "*" else r"[`*\s]{0,80}+"
            pattern += _literal(right)
        matches = self._matches(pattern, self._folded)
        # Both ends are places, so that a phrase which crosses two passages brings both.
        return Term(f'"{phrase}"', CODE, [at for m in matches for at in (m.start(), m.end() - 1)])

    def _symbol(self, symbol: str) -> Term:
        """Code such as %j, -C, ?. or max_wal_size, whole. In a short one, letter case counts."""
        short = sum(map(str.isalpha, symbol)) < 3
        text, sought = (self._exact, symbol) if short else (self._folded, _fold(symbol))
        pattern = literal = _literal(sought)
        # The look back comes after the literal, which keeps the search fast.
        if (sought[0] == "-" or sought[0].isalnum()) and "|" not in sought:
            pattern += f"(?<![A-Za-z0-9_{'-' * (sought[0] == '-')}]{literal})"
        if sought[-1].isalnum():
            pattern += "(?![A-Za-z0-9_]|-[a-z])"
        return Term(symbol, 1, [match.start() for match in self._matches(pattern, text)])

    def _word(self, word: str) -> list[Term]:
        """A word in any of its forms and, at less weight, the other words that hold its root."""
        stem, root, exact = stem_of(word), _root(word), self._exact
        places, same = self._places(root), []
        alike = places if len(root) >= (4 if root.isascii() else 3) else []
        joined = alike and "\u05d0" <= root < "\u0700"  # Hebrew and Arabic prefix their small words
        for at in places:
            if joined or not (at and _WORD.match(exact, at - 1, at)) or _HUMP.match(exact, at):
                match = _WORD.match(exact, at, at + 40)
                if match and stem in _stems(match[0]):
                    same.append(at)
        if len(word) >= 8 and not same:  # a compound, perhaps, so try its last part too
            parts = alike, self._places(stem[-ROOT - 1 :])
            return [Term(word, ALIKE, places, LIKENESS) for places in parts]
        if len(alike) <= len(same):
            return [Term(word, 1 + ALIKE, same)]
        return [Term(word, 1, same), Term(word, ALIKE, alike, LIKENESS)]

    def _pairs(self, words: list[str], terms: list[Term]) -> list[Term]:
        places = {term.name: term.places for term in terms if term.weight >= 1}
        pairs = []
        for first, second in islice(dict.fromkeys(pairwise(words)), MAX_TERMS):
            later, reach = places.get(second, []), len(first) + 6
            if earlier := places.get(first):
                gaps = (at - earlier[bisect_left(earlier, at) - 1] for at in later)
                beside = [0 < gap <= reach for gap in gaps]
            elif first in _STOP_WORDS:  # as in "with statement"
                leads = (self._folded[max(at - reach, 0) : at] for at in later)
                beside = [lead.replace("`", " ").split()[-1:] == [first] for lead in leads]
            else:
                continue
            pairs.append(Term(f"{first} {second}", PAIR, list(compress(later, beside))))
        return pairs

    def _places(self, literal: str) -> list[int]:
        places: list[int] = []
        find, at = self._folded.find, -1
        while (at := find(literal, at + 1)) >= 0 and len(places) < 4 * self._most:
            places.append(at)
        return places

    def _matches(self, pattern: str, text: str) -> Iterator[re.Match[str]]:
        return islice(re.finditer(pattern, text), self._most)


def _literal(text: str) -> str:
    """A pattern for `text`. In a table's cell, a bar has a backslash before it."""
    return re.escape(text).replace(r"\|", r"\\?\|")


def split_words(text: str) -> list[str]:
    return [_fold(part) for word in _WORD.findall(text) for part in _HUMP.split(word)]


def _fold(text: str) -> str:
    """Lower case, with every character in its place."""
    return text.replace("İ", "i").lower().replace("’", "'").replace("ς", "σ")


def _symbol(token: str) -> str:
    """The token without the sentence's punctuation, if it is code and not a plain word."""
    token = token.strip("\"“”„`'‘’«»¿¡，。？！、؟\u200e\u200f")
    if any(map(str.isalnum, token)):
        token = re.sub(r"^[(\[]+|(['’]s)?[`\"')\](.,;:?!।،]*$", "", token)
    elif token in (".", ",", "?", "-", "–", "—"):
        return ""
    return token if not _WORD.fullmatch(token) or _HUMP.search(token) else ""


def _is_code(symbol: str) -> bool:
    """As opposed to prose such as well-known, and/or, e.g. or 3.11."""
    prose = re.fullmatch(r"[^\W_]+([-'’/][^\W_]+)*|(\w\.)+\w|[\d.,%]*\d%?", symbol)
    return bool(_HUMP.search(symbol)) or not prose


def _split_unspaced(query: str) -> tuple[str, list[str]]:
    """The query without its unspaced scripts, and those as characters and pairs (Thai: triples)."""
    if max(query, default="") < "\u0e00":
        return query, []
    runs, grams = re.compile(f"[{_HAN}]+|([{_THAI}]+)"), []
    for run in runs.finditer(re.sub(_QUESTION_WORDS, " ", query)):
        text = run[0]
        for size in (min(3, len(text)),) if run[1] else (2, 1):
            grams += [text[at : at + size] for at in range(len(text) - size + 1)]
    return runs.sub(" ", query), list(dict.fromkeys(grams))[: 2 * MAX_TERMS]


def _root(word: str) -> str:
    """What a word's forms have in common. An English stem may end in a letter that they lack."""
    stem = stem_of(word)
    root = next(stem[:size] for size in range(ROOT, -1, -1) if stem[:size] in word) or word
    return root[:-1] if root == stem and len(root) > 3 and root[-1] in "ey" else root


@lru_cache(maxsize=10_000)
def _stems(word: str) -> tuple[str, str]:
    """The stem of a word as the text has it, and that of its first part if it is in camel case."""
    return stem_of(_fold(word)), stem_of(_fold(_HUMP.split(word)[0]))


def stem_of(word: str) -> str:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    return str(_stemmer(_LANGUAGES.get(script, "english")).stemWord(word))


@cache
def _stemmer(language: str) -> Any:
    import Stemmer

    return Stemmer.Stemmer(language, 0)
