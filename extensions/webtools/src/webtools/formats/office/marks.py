"""Marks that carry a text's look through anydoc, and the rules that all formats share for it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from webtools.formats.symbol_fonts import PRIVATE_BASE, SYMBOL, UNKNOWN_SYMBOL, WINGDINGS

if TYPE_CHECKING:
    from webtools.formats.office.sheets import Sheet

# The marks are Unicode's non-characters, which are set aside for use within a program.
RAISED, RAISED_END = "\ufdd0", "\ufdd1"
LOWERED, LOWERED_END = "\ufdd2", "\ufdd3"
CODE, CODE_END = "\ufdd4", "\ufdd5"
TARGET, WORDS, WORDS_END = "\ufdd6", "\ufdd7", "\ufdd8"  # of a link
TAB = "\ufdd9"  # anydoc would make a tab a space
SPACE = "\ufdda"  # and would collapse spaces in an EPUB
BLANK = "\ufddb"  # keeps an empty paragraph or cell from being dropped
SLIDE = "\ufddc"  # starts a paragraph that stands for the start of a slide
ASIDE = "\ufddd"  # starts a paragraph that is a header, a footer or a comment
COMMENT, COMMENT_END = "\ufdde", "\ufddf"  # around a comment's number, where it applies
ANY_MARK = re.compile("[\ufdd0-\ufddf]")

MIN_SHIFT_POINTS = 2  # text that is moved up or down by less is only being aligned
# The saved number of a page would be wrong for the others, so a header shows "#" for it.
PAGE_FIELD = re.compile(r"\s*(PAGE|NUMPAGES|SECTIONPAGES)\b", re.IGNORECASE)

_MONOSPACED = re.compile(
    r"mono(?!type|ton)|courier|consol|menlo|monaco|typewriter|\bcode\b|cascadia|fixedsys|iosevka"
    r"|^hack$|letter gothic|anonymous pro|^cousine|^terminal|^cmtt"
)
PRIVATE_SYMBOL = re.compile("[\uf020-\uf0ff]")
_SYMBOL_FONTS = {
    "symbol": SYMBOL,
    "wingdings": WINGDINGS,
    "wingdings 2": dict(zip(b" OPQRST\xa3", " ✗✓☒☑☒☒☐", strict=True)),
    "wingdings 3": {32: " "},
    "webdings": dict(zip(b" ar", " ✓✗", strict=True)),
}


class Look(TypedDict, total=False):
    """How text is set. What a style does not say, it inherits: `parent | own`."""

    font: str
    shift: float  # above zero for raised text, below for lowered
    hidden: bool


class Line(NamedTuple):
    text: str  # marked
    lead: str = ""
    is_title: bool = False


Item = Line | list[list[str]]  # a line, or the cells of a table


@dataclass
class Mended:
    """A file made ready for anydoc, and what it holds that anydoc will not read."""

    data: bytes = b""
    asides: list[tuple[str, str]] = field(default_factory=list)  # a label, and marked text
    sheets: list[Sheet] = field(default_factory=list)
    showing: Callable[[list[Sheet]], bytes] | None = None  # the file with only these sheets
    lines: list[Item] = field(default_factory=list)  # of a file that is read without anydoc
    stand_ins: dict[int, str] = field(default_factory=dict)  # the marked text of each
    notes: list[str] = field(default_factory=list)


def dress(text: str, look: Look) -> str:
    """`text` as its reader sees it, within the marks of its look."""
    if look.get("hidden") or not text:
        return ""
    font = look.get("font", "")
    if signs := symbols(font):
        text = text.translate(signs)
    if shift := look.get("shift"):
        return RAISED + text + RAISED_END if shift > 0 else LOWERED + text + LOWERED_END
    if is_monospaced(font):
        return CODE + text.replace("\t", TAB) + CODE_END
    return text


def is_plain(look: Look) -> bool:
    """Whether `dress` would change nothing."""
    font = look.get("font", "")
    return not (look.get("hidden") or look.get("shift") or is_monospaced(font) or symbols(font))


def shift_of(points: float) -> float:
    return points if abs(points) >= MIN_SHIFT_POINTS else 0


@lru_cache(maxsize=256)
def is_monospaced(font: str) -> bool:
    return bool(_MONOSPACED.search(font.lower()))


@lru_cache(maxsize=256)
def symbols(font: str) -> dict[int, str]:
    """The translation table of a symbol font; empty for any other font."""
    signs = _SYMBOL_FONTS.get(
        re.sub(r"(?<=[a-z])\d+$| ?mt$", "", font.lower())
    )  # Symbol1, SymbolMT
    if not signs:
        return {}
    codes = range(32, 256)
    return {base + n: signs.get(n, UNKNOWN_SYMBOL) for n in codes for base in (0, PRIVATE_BASE)}


def private_symbols(text: str, font: str) -> str:
    """Read with `font` only those characters that no ordinary font has."""
    signs = symbols(font)
    return PRIVATE_SYMBOL.sub(lambda sign: sign[0].translate(signs), text)


def linked(words: str, target: str) -> str:
    return TARGET + target + WORDS + words + WORDS_END if target else words


def comment_label(author: str | None, place: str = "") -> str:
    """Such as "Comment 2 by Ann" or "Comment on B7"."""
    author = (author or "").strip()
    return " ".join(filter(None, ["Comment", place, f"by {author}" if author else ""]))


def comment_mark(number: int) -> str:
    return f"{COMMENT}{number}{COMMENT_END}"


def slide_mark(*, hidden: bool) -> str:
    return f"{SLIDE} (hidden)" if hidden else SLIDE
