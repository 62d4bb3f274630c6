"""Symbols that a font passes off as other characters, such as a minus that reads as 2.

A glyph's name or outline tells what it is. One that nothing identifies becomes `UNKNOWN`: to leave
it out would turn 50 µs into 50 s.
"""

import ctypes
import re
import string
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, repeat
from typing import Any

import pypdfium2_raw as raw

from webtools.formats.pdf import calls, glyphs
from webtools.formats.pdf.glyphs import UNKNOWN, Encoding
from webtools.formats.pdf.lines import HYPHEN
from webtools.formats.pdf.programs import built_in_names
from webtools.formats.symbol_fonts import PRIVATE_BASE, SYMBOL, WINGDINGS

MAX_FONTS = 100  # of one page that are examined
MAX_SAVED_BYTES = 50_000_000  # of one file's pages that are saved to read their glyph names

MIN_INK = 0.1  # points; a flatter glyph is a space
SIGN_WIDTH = 0.7  # mathematical signs are wider than this; digits, commas and a μ are narrower
PI_WIDTH = 0.8  # the signs of the Mathematical Pi fonts are at least this wide
BAR_HEIGHT = 0.12  # a minus is flatter than this
EQUALS_HEIGHT = 0.36  # an equals sign is flatter than this, and no digit is
SIGN_TOP = 0.55  # both stay below this
DOT_TOP = 0.3  # a comma or a full stop stays below this
DESCENDER = -0.12  # a μ reaches below this, and an m does not

# Where fonts of symbols keep them, among the codes of ordinary characters.
_GREEK = {letter: SYMBOL[ord(letter)] for letter in string.ascii_letters}
_PI = dict(zip("1234567890,.#$", "+−×÷=±∓°′″<>≤≥", strict=True))
_TEX_SIGNS = dict(zip("¼þðÞ", "=+()", strict=True))

_SYMBOL_FONT = re.compile(r"(?i)(MT-|Standard)?Sym(bol|L\b)")
# No reader sees these as they are. PDFium also gives its hyphen's mark for a glyph with code 0.
_UNSEEN = re.compile(f"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f{HYPHEN}]")
_NO_CHARACTER = "\ufdef"
_TEX_BULLET = "\x88"


@dataclass
class Repairs:
    """What the characters of one font really are."""

    mapped: dict[str, str] = field(default_factory=dict)  # by the character that PDFium gives
    unmapped: dict[str, str] = field(default_factory=dict)  # by the font's code, if it has no map


_NO_REPAIRS = Repairs()


class Symbols:
    """Mends the pages of one open `document`. Its fonts may name their glyphs if `has_names`."""

    def __init__(self, document: Any, has_names: bool) -> None:
        self._document = document
        self._budget = MAX_SAVED_BYTES if has_names else 0
        self._repairs: dict[tuple[int, str], Repairs] = {}

    def mend(self, text: Any, characters: str, number: int, font_of: dict[int, int]) -> str:
        """The `characters` of page `number`. `font_of` has the font of each of its text objects."""
        repairs = self._find_repairs(number, set(font_of.values()))
        suspects = [match.start() for match in _UNSEEN.finditer(characters)]
        for font, table in repairs.items():
            if doubtful := {c for c in (*table.mapped, *table.unmapped) if c in characters}:
                places = [
                    m.start() for c in doubtful for m in re.finditer(re.escape(c), characters)
                ]
                owners = map(calls.text_object, repeat(text), places)
                pairs = zip(places, map(font_of.get, owners), strict=True)
                suspects += [at for at, its_font in pairs if its_font == font]
        suspects = [at for at in suspects if not calls.is_hyphen(text, at)]
        if not suspects:
            return characters
        mended = list(characters)
        for at in suspects:
            if not calls.generated(text, at):
                table = repairs.get(font_of.get(calls.text_object(text, at), 0), _NO_REPAIRS)
                mended[at] = _mended(text, at, characters[at], table)
        return "".join(mended)

    def _find_repairs(self, number: int, addresses: Iterable[int]) -> dict[int, Repairs]:
        fonts = [(address, calls.font_name(address)) for address in islice(addresses, MAX_FONTS)]
        if new := [font for font in fonts if font not in self._repairs]:
            saved = glyphs.save_page(self._document, number) if self._budget > 0 else b""
            self._budget -= len(saved)
            encodings = dict(glyphs.read_encodings(saved, {name for _, name in new}))
            for address, name in new:
                self._repairs[address, name] = _examine(address, name, encodings.get(name))
        return {address: self._repairs[address, name] for address, name in fonts}


def _mended(text: Any, at: int, character: str, repairs: Repairs) -> str:
    if character == HYPHEN:
        character = "\0"
    if character in repairs.unmapped and (character == "\0" or calls.unmapped(text, at)):
        return repairs.unmapped[character]
    if character in repairs.mapped:
        return repairs.mapped[character]
    if _UNSEEN.match(character):
        return UNKNOWN if _has_ink(text, at) else " "
    return character


def _has_ink(text: Any, at: int) -> bool:
    left, right, bottom, top = sides = [ctypes.c_double() for _ in range(4)]
    raw.FPDFText_GetCharBox(text, at, *sides)
    return right.value > left.value and top.value - bottom.value > MIN_INK


def _examine(address: int, name: str, encoding: Encoding | None) -> Repairs:
    font = ctypes.cast(address, raw.FPDF_FONT)
    if not name:  # a bitmap font, which has no outlines either
        return Repairs(unmapped={_TEX_BULLET: "•"})
    repairs = _by_glyph_names(encoding or Encoding(built_in_names(font), {}))
    repairs.mapped = _by_font_name(name) | (repairs.mapped or _by_outlines(font))
    return repairs


def _by_glyph_names(encoding: Encoding) -> Repairs:
    repairs = Repairs()
    claimed = list(encoding.claims.values())
    for code, name in encoding.names.items():
        if not (symbol := glyphs.symbol_named(name)):
            continue
        claim = encoding.claims.get(code, "\0")
        if claim == "\0":
            if symbol != chr(code):
                repairs.unmapped[chr(code)] = symbol
        elif symbol != UNKNOWN and _contradicts(claim, symbol):
            # Where two glyphs are given as one character, it cannot be told which was drawn.
            repairs.mapped[claim] = symbol if claimed.count(claim) == 1 else UNKNOWN
    return repairs


def _contradicts(claim: str, symbol: str) -> bool:
    """Whether `claim` is just the code that `symbol` happens to have, and no way to write it."""
    if claim > "\xff" or (symbol.isascii() and symbol.isalnum()):
        return False
    alike = unicodedata.normalize("NFKC", claim) == unicodedata.normalize("NFKC", symbol)
    return not alike and claim + symbol not in ("-−", "~∼", "~˜", "^ˆ", "'′", "|‖")


def _by_font_name(name: str) -> dict[str, str]:
    if "wingdings" in name.lower() and not name[-1].isdigit():
        return _private(WINGDINGS)
    if "symbol" not in name.lower() and not _SYMBOL_FONT.match(name):
        return {}
    # Symbol itself has no Latin letters. Other fonts with that word in their names do.
    return _private(SYMBOL) | (_GREEK if _SYMBOL_FONT.match(name) else {})


def _private(signs: dict[int, str]) -> dict[str, str]:
    return {chr(PRIVATE_BASE + code): sign for code, sign in signs.items()}


def _by_outlines(font: Any) -> dict[str, str]:
    """Repairs for a font whose names are as wrong as its map. Widths rule out most fonts."""
    repairs: dict[str, str] = {}
    for dot in ",.":
        if _width(font, dot) > SIGN_WIDTH and _is_tall(font, dot):
            repairs[dot] = UNKNOWN
    if 0 < _width(font, "m") < SIGN_WIDTH and _descends(font, "m") and not _descends(font, "n"):
        repairs |= _GREEK
    for digit in "25¼":
        width = _width(font, digit)
        if (digit == "2" or width > SIGN_WIDTH) and (sign := _flat_sign(font, digit)):
            if digit == "¼":
                repairs |= _TEX_SIGNS
            elif width > PI_WIDTH:
                repairs |= _PI
            repairs[digit] = sign
    return repairs


def _is_tall(font: Any, character: str) -> bool:
    return any(y > DOT_TOP for y in _heights(font, character)) and _is_drawn(font, character)


def _descends(font: Any, character: str) -> bool:
    return any(y < DESCENDER for y in _heights(font, character)) and _is_drawn(font, character)


def _is_drawn(font: Any, character: str) -> bool:
    """Whether the font has that glyph, and not just the box that stands for any it lacks."""
    return list(_heights(font, character)) != list(_heights(font, _NO_CHARACTER))


def _flat_sign(font: Any, character: str) -> str:
    """A minus or an equals sign, if the glyph has the shape of one."""
    heights = []
    for y in _heights(font, character):
        if not 0 < y < SIGN_TOP:
            return ""
        heights.append(y)
    if not heights or max(heights) - min(heights) > EQUALS_HEIGHT:
        return ""
    return "−" if max(heights) - min(heights) < BAR_HEIGHT else "="


def _width(font: Any, character: str) -> float:
    width = ctypes.c_float()
    raw.FPDFFont_GetGlyphWidth(font, ord(character), 1, width)
    return width.value


def _heights(font: Any, character: str) -> Iterator[float]:
    """How far above the baseline each point of a glyph's outline is."""
    outline = raw.FPDFFont_GetGlyphPath(font, ord(character), 1)
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFGlyphPath_CountGlyphSegments(outline)):
        raw.FPDFPathSegment_GetPoint(raw.FPDFGlyphPath_GetGlyphPathSegment(outline, index), x, y)
        yield y.value
