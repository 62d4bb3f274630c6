"""Words, symbols and stems, in any script."""

import math
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

ROOT = 5  # the letters of a stem that are searched for; they stand in for a language's own stemmer

# Letters, digits and marks of the scripts that put spaces between words. \w lacks vowel signs.
WORD = re.compile(
    "[0-9A-Za-zµÀ-ÖØ-öø-\u037d\u0388-\u0588\u05d0-\u05f2\u0620-\u0669\u066e-\u06d3\u06d5-\u0963"
    "\u0966-\u0dff\u10a0-\u135f\u1e00-\u1fff]+"
)
_HAN = "\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"  # with kana and Hangul
_THAI = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # also Lao, Burmese and Khmer
VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+)+")
HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LANGUAGES = {"CYRILLIC": "russian", "ARABIC": "arabic", "DEVANAGARI": "hindi", "GREEK": "greek"}
# English function words, and those of other languages that belong to questions: these can be rare
# in a page, and yet tell nothing.
STOP_WORDS = frozenset(
    """a about an and any are as at be been by can cannot could did do does for from has have how
    i if in into is it its many me much my of on or our s should so t than that the their them there
    these they this those to us was we were what when where which who whom whose why will with would
    you your
    wann warum welche welchem welchen welcher welches wem wen wer wie viele wo cómo cuál cuáles
    cuándo cuánta cuántas cuánto cuántos dónde qué quién quiénes combien pourquoi quel quelle
    quelles quels quoi quais qual quando quale quali perché где зачем как какая какие каким какова
    каковы какое какой каком кем когда кто почему сколько что أي أين كم كيف لماذا ما ماذا متى هل
    कब कहाँ कितना कितनी कितने किन किस किसके किसने कैसे कौन क्या क्यों
    wodurch wofür wogegen womit heißt ist sind waren wird werden wurde wurden hatte fue fueron
    был была было были من هو هي التي الذي كان كانت है हैं था थी थे
    """.split()  # noqa: SIM905
)
_QUESTION_WORDS = (
    "为什么|什么|怎么|如何|多少|哪[个些里位种]?|[谁吗呢]|ですか|อะไร|อย่างไร|ทำไม|ใคร|ใด|ไหน"
)


def split_words(text: str) -> list[str]:
    """The words of `text` in lower case, with snake_case and camelCase names taken apart."""
    return [fold(part) for word in WORD.findall(text) for part in HUMP.split(word)]


def fold(text: str) -> str:
    """Lower case, with every character in its place."""
    return text.replace("İ", "i").lower().replace("’", "'").replace("ς", "σ")


def as_symbol(token: str) -> str:
    """The token without the sentence's punctuation, if it is code and not a plain word."""
    token = token.strip("\"“”„`'‘’«»¿¡，。？！、؟\u200e\u200f")
    if any(map(str.isalnum, token)):
        token = re.sub(r"^[(\[]+|(['’]s)?[`\"')\](.,;:?!।،]*$", "", token)
    elif token in (".", ",", "?", "-", "–", "—"):
        return ""
    return token if not WORD.fullmatch(token) or HUMP.search(token) else ""


def is_code(symbol: str) -> bool:
    """As opposed to prose such as well-known, and/or, e.g. or 3.11."""
    prose = re.fullmatch(r"[^\W_]+([-'’/][^\W_]+)*|(\w\.)+\w|[\d.,%]*\d%?", symbol)
    return bool(HUMP.search(symbol)) or not prose


def split_unspaced(query: str) -> tuple[str, list[str]]:
    """The query without its unspaced scripts, and those as characters and pairs (Thai: triples)."""
    if max(query, default="") < "\u0e00":
        return query, []
    runs, grams = re.compile(f"[{_HAN}]+|([{_THAI}]+)"), []
    for run in runs.finditer(re.sub(_QUESTION_WORDS, " ", query)):
        text = run[0]
        for size in (min(3, len(text)),) if run[1] else (2, 1):
            grams += [text[at : at + size] for at in range(len(text) - size + 1)]
    return runs.sub(" ", query), list(dict.fromkeys(grams))


def has_digit(word: str) -> bool:
    """Such a word has no other forms: E1001 is not E1002."""
    return any(map(str.isdigit, word))


def root_of(word: str) -> str:
    """What a word's forms have in common. An English stem may end in a letter that they lack."""
    if has_digit(word):
        return word
    stem = stem_of(word)
    root = next(stem[:size] for size in range(ROOT, -1, -1) if stem[:size] in word) or word
    return root[:-1] if root == stem and len(root) > 3 and root[-1] in "ey" else root


@lru_cache(maxsize=10_000)
def stems_in(word: str) -> tuple[str, str]:
    """The stem of a word as the text has it, and that of its first part if it is in camel case."""
    return stem_of(fold(word)), stem_of(fold(HUMP.split(word)[0]))


@lru_cache(maxsize=10_000)
def stem_of(word: str) -> str:
    """The stem of a word in lower case. Its script chooses the stemmer."""
    script = unicodedata.name(word[0], "").partition(" ")[0]
    return str(stemmer(_LANGUAGES.get(script, "english")).stemWord(word))


@cache
def stemmer(language: str) -> Any:
    import Stemmer

    return Stemmer.Stemmer(language, 0)


def rarity_of(holders: int, count: int) -> float:
    """BM25's weight (IDF) for a word that so many of `count` texts hold."""
    return math.log(1 + (max(count - holders, 0) + 0.5) / (holders + 0.5))
