"""Right-to-left text, put into reading order from the places of its glyphs.

PDFium's own order reverses the Latin words in such a line, and with some programs the letters of
Arabic words. Here each line is rearranged as if it were written from the left, so that the later
steps need know only one direction.
"""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

from webtools.formats.pdf import calls
from webtools.formats.pdf.code import is_code
from webtools.formats.pdf.fonts import Font, Fonts
from webtools.formats.pdf.lines import (
    HYPHEN,
    WIDE_GAP,
    Line,
    LinkedWord,
    Rect,
    Sheet,
    WordRow,
    Words,
)
from webtools.formats.pdf.words import Span, finite, read_styles

SURE_SPACE = 0.22  # a wider gap parts two words
NO_SPACE = 0.12  # a narrower gap does not; between the two, PDFium's spaces decide

_SCRIPTS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT = re.compile(f"[{_SCRIPTS}]")

# Few files need the other patterns, so those are compiled at their first use.
_LINE = f"[^\r\n{HYPHEN}]+{HYPHEN}?"
_LETTER = r"[^\W\d_]"
_WORD = r"\S+"
_LAM_ALEF = "ل[اأإآ]"

# These match a line's outline, in which L and R stand for letters of each direction, and 0 for a
# digit. Signs that touch a Latin word or a number, as in --save, C++ and 15%, go with it.
_SIGN = r"(?:(?<!\S)[-−+/$]{1,2})?"
_NUMBER = rf"{_SIGN}0+(?:[-.,:/]0+)*%?"
_LATIN_RUN = rf"{_SIGN}[L0](?:[^R]*[L0])?[+#%]*"
_RIGHT_TO_LEFT_RUN = r"R(?:[^L]*R)?"
_OPENS = r"(?<!\S)[)\]}](?=\w)"
_CLOSES = r"(?<=\S)[(\[{](?=[.,;:!?،]*(?!\S))"
_OTHER_BRACKET = str.maketrans("()[]{}", ")(][}{")


@dataclass(slots=True)
class Glyph:
    text: str  # more than one character for a ligature, or for a letter with its vowel marks
    left: float
    right: float
    y: float
    font: Font
    size: float
    turn: int
    word: int  # which of PDFium's words it is in
    target: str = ""  # of the link that it is in


def find_spans(characters: str) -> list[Span]:
    """The lines that have right-to-left letters."""
    if not _RIGHT_TO_LEFT.search(characters):
        return []
    return [
        line.span() for line in re.finditer(_LINE, characters) if _RIGHT_TO_LEFT.search(line[0])
    ]


def blank(characters: str, spans: list[Span]) -> str:
    """`characters` with spaces in place of `spans`."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += characters[done:start], " " * (end - start)
        done = end
    return "".join(parts) + characters[done:]


def is_right_to_left(text: str) -> bool:
    """Whether a good part of the letters are. Technical text has many Latin words."""
    return 3 * len(_RIGHT_TO_LEFT.findall(text)) > len(re.findall(_LETTER, text))


def read_glyphs(text: Any, characters: str, span: Span, fonts: Fonts) -> list[Glyph]:
    """The glyphs of a line, from left to right."""
    words = enumerate(re.compile(_WORD).finditer(characters, *span))
    word_at = {at: number for number, word in words for at in range(*word.span())}
    indices = list(word_at)
    lefts, tops, rights, bottoms = map(finite, calls.char_boxes(indices, text))
    xs, ys = map(finite, calls.origins(indices, text))
    styles = zip(*read_styles(text, indices, fonts), strict=True)
    glyphs: list[Glyph] = []
    marks: list[Glyph] = []
    for n, (at, (font, size, turn)) in enumerate(zip(indices, styles, strict=True)):
        left, _, right, _ = Rect(lefts[n], -tops[n], rights[n], -bottoms[n]).turned(turn)
        y = Rect(xs[n], -ys[n], xs[n], -ys[n]).turned(turn).top
        glyph = Glyph(characters[at], left, right, y, font, size, turn, word_at[at])
        if unicodedata.combining(glyph.text):
            marks.append(glyph)
        elif glyphs and (glyphs[-1].left, glyphs[-1].right) == (left, right):
            glyphs[-1].text = _ligature(glyphs[-1].text, glyph.text)
        else:
            glyphs.append(glyph)
    glyphs.sort(key=_middle)
    for mark in marks if glyphs else ():
        at = bisect(glyphs, _middle(mark), key=_middle)
        nearest = min(
            glyphs[max(at - 1, 0) : at + 1], key=lambda g: abs(_middle(g) - _middle(mark))
        )
        nearest.text += mark.text
    return glyphs or marks


def _middle(glyph: Glyph) -> float:
    return (glyph.left + glyph.right) / 2


def _ligature(letters: str, letter: str) -> str:
    """PDFium reverses the letters of a right-to-left ligature, unless it has expanded it itself."""
    if _RIGHT_TO_LEFT.match(letter) and not re.match(_LAM_ALEF, letters + letter):
        return letter + letters
    return letters + letter


def in_reading_order(glyphs: list[Glyph], start: int, page_is_right_to_left: bool) -> list[WordRow]:
    """The words of a line that is at `start` among the page's characters."""
    rows: list[WordRow] = []
    for piece in _pieces(glyphs):
        outline = "".join(map(_kind, piece))
        if _starts_at_right(outline, page_is_right_to_left):
            _reverse_with_exceptions(piece, 0, outline)
        else:
            for run in re.finditer(_RIGHT_TO_LEFT_RUN, outline):
                _reverse_with_exceptions(piece, run.start(), run[0])
        for word in _split_words(piece):
            first, last = word[0], word[-1]
            place = first.left, last.right, first.y
            rows.append((start, _spell(word), *place, first.font, first.size, first.turn, 0))
    return rows


def _starts_at_right(outline: str, page_is_right_to_left: bool) -> bool:
    letters = [kind for kind in outline if kind in "LR"]
    if 2 * letters.count("R") > len(letters):
        return True
    return page_is_right_to_left and "R" in letters[:1] + letters[-1:]


def _pieces(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    """The line, parted at its wide gaps, with a glyph for each space."""
    piece = glyphs[:1]
    for before, glyph in pairwise(glyphs):
        gap = (glyph.left - before.right) / glyph.size
        if gap > WIDE_GAP:
            yield piece
            piece = []
        elif gap > SURE_SPACE or (gap > NO_SPACE and glyph.word != before.word):
            piece.append(replace(glyph, text=" ", left=before.right, right=glyph.left))
        piece.append(glyph)
    yield piece


def _kind(glyph: Glyph) -> str:
    character = glyph.text[0]
    if character.isdigit():
        return "0"
    if character.isalpha():
        return "R" if _RIGHT_TO_LEFT.match(character) else "L"
    return character


def _reverse_with_exceptions(piece: list[Glyph], start: int, outline: str) -> None:
    """Reverse the glyphs of `outline`, but keep the order within Latin phrases and numbers."""
    if "R" not in outline:
        return
    for run in re.finditer(_LATIN_RUN, outline):
        if "L" not in run[0]:
            for number in re.compile(_NUMBER).finditer(outline, *run.span()):
                _reverse(piece, start + number.start(), start + number.end())
            continue
        brackets = run[0].count("(") + run[0].count(")")
        closes = brackets % 2 and outline.startswith(("(", ")"), run.end())  # as in f(x)
        _reverse(piece, start + run.start(), start + run.end() + bool(closes))
    _reverse(piece, start, start + len(outline))


def _reverse(piece: list[Glyph], start: int, end: int) -> None:
    """Mirror a stretch of glyphs within the room that it takes."""
    both_ends = piece[start].left + piece[end - 1].right
    piece[start:end] = piece[start:end][::-1]
    for glyph in piece[start:end]:
        glyph.left, glyph.right = both_ends - glyph.right, both_ends - glyph.left


def _split_words(piece: list[Glyph]) -> list[list[Glyph]]:
    return [list(word) for space, word in groupby(piece, lambda g: g.text == " ") if not space]


def _spell(word: list[Glyph]) -> str:
    """Programs disagree on which way a mirrored bracket faces, so its place decides."""
    text = "".join(glyph.text for glyph in word)
    for misturned in _OPENS, _CLOSES:
        text = re.sub(misturned, lambda match: match[0].translate(_OTHER_BRACKET), text)
    linked = [at for at, glyph in enumerate(word) if glyph.target]
    if not linked:
        return text
    start = sum(len(glyph.text) for glyph in word[: linked[0]])
    end = sum(len(glyph.text) for glyph in word[: linked[-1] + 1])
    return LinkedWord.of(text, start, end, word[linked[0]].target)


def mirror(sheet: Sheet) -> None:
    """Flip a right-to-left page, so that its lines and its tables start at the left."""
    left, _, right, _ = sheet.edges.turned(sheet.turn)
    axis = left + right
    sheet.shapes = [Rect(axis - s.right, s.top, axis - s.left, s.bottom) for s in sheet.shapes]
    sheet.lines = [line if is_code(line) else _mirrored(line, axis) for line in sheet.lines]


def _mirrored(line: Line, axis: float) -> Line:
    """The pieces change places. The words within each are in reading order already."""
    rows: list[WordRow] = []
    cuts = []
    for piece in sorted(line.pieces(), key=lambda piece: -piece.left):
        shift = axis - piece.left - piece.right
        cuts.append(len(rows))
        for at, text in enumerate(piece.texts):
            place = piece.lefts[at] + shift, piece.rights[at] + shift, piece.ys[at]
            rows.append((0, text, *place, piece.fonts[at], piece.sizes[at], line.turn, 0))
    return Line(Words.of(rows), 0, None, cuts[1:])
