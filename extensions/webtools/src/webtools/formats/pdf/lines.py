"""A page as lines of placed words. Lengths are in points; y grows downwards."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")

HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line
RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
WIDE_GAP = 0.8  # font sizes; a space is about a third of one
BULLETS = "•◦▪▫■□●○‣⁃∙·►▶➢➤✓❖◆\uf0b7\uf0a7\uf0d8\uf0fc\uf076\uf06c"  # the last are Symbol fonts'
MARKER = re.compile(rf"[{BULLETS}*∗–-]|\(?(\d{{1,3}}|[a-z]|[ivx]{{2,4}})[.)]|\[\w{{1,8}}\]")
CAPTION = re.compile(r"(?i)(fig(ure|\.)?|tab(le|elle|\.)|abbildung|listing|[表図图]) ?[A-Z]?\d")

_POWER = re.compile(r"[-−–]?[0-9]+[.,;)]?")
_BOLD = re.compile(r"bold|black|heavy|demi|medi(?!um)|[-.]bd?i?$|^(cm|ec|sf)\w*bx", re.I)
_MONO = re.compile(r"mono(?!type)|courier|consol|menlo|typewriter|^(cm|ec|sf|tx|t1x)\w*tt", re.I)


class Font:
    """A typeface. Its name may say nothing, so whether it is monospaced is also measured."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.bold = bool(_BOLD.search(name))
        self.mono = bool(_MONO.search(name))
        self.unsure = not self.mono
        self._pitches: dict[str, float] = {}  # of sample words: a letter's width, in font sizes

    def measure(self, word: Word) -> None:
        if len(word.text) > 2 and word.text.isascii() and word.text.isalpha():
            self._pitches[word.text] = (word.right - word.left) / word.size / len(word.text)
            if len(pitches := sorted(self._pitches.values())) >= 6:
                self.mono = pitches[-2] - pitches[1] < 0.004
                self.unsure = len(pitches) < 12


class Word(NamedTuple):
    text: str
    left: float
    right: float
    y: float  # of the baseline
    font: Font
    size: float
    turn: int  # the quarter turns of the page that make it upright; its place supposes them
    seam: int  # not 0 if a gap comes before it, but no space character


class Line:
    """Words that are drawn one after another on one baseline."""

    short = False  # it ends where the writer ended it, and not for lack of room

    def __init__(self, words: list[Word], cuts: Iterable[int] = ()) -> None:
        self.words = words
        self.cuts = list(cuts)  # the indices of the words that follow a wide gap
        texts, lefts, rights, ys, fonts, sizes, turns, _ = zip(*words, strict=True)
        ordered = sorted(sizes)
        self.size: float = ordered[len(sizes) // 2]
        self.y: float = ys[sizes.index(self.size)]
        self.left: float = min(lefts)
        self.right: float = max(rights)
        self.turn: int = turns[0]
        self.fonts: set[Font] = set(fonts)
        self.font: Font = fonts[0] if 2 * fonts.count(fonts[0]) > len(fonts) else commonest(fonts)
        self.text: str = " ".join(texts)
        if ordered[0] < 0.85 * ordered[-1]:
            self.text = texts[0] + "".join(map(_spaced, words, words[1:]))

    def pieces(self) -> list[Line]:
        """The line, parted at its wide gaps."""
        edges = zip([0, *self.cuts], [*self.cuts, None], strict=True)
        return [Line(self.words[start:end]) for start, end in edges] if self.cuts else [self]


def _spaced(before: Word, word: Word) -> str:
    """A word with the space before it, or a power without one."""
    em = before.size
    raised = word.size < 0.85 * em and before.y - word.y > 0.2 * em
    if raised and word.left - before.right < 0.2 * em and _POWER.fullmatch(word.text):
        return word.text.translate(RAISED)
    return " " + word.text


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def turned(self, turns: int) -> Box:
        left, top, right, bottom = self
        return Box(-bottom, left, -top, right).turned(turns - 1) if turns else self


@dataclass
class Page:
    number: int
    box: Box
    lines: list[Line] = field(default_factory=list)  # in drawing order
    shapes: list[Box] = field(default_factory=list)  # around drawn lines and rectangles
    turn: int = 0  # of most lines
    scan: bool = False
    fault: str = ""  # why its text is missing

    def in_margin(self, line: Line) -> bool:
        _, top, _, bottom = self.box.turned(line.turn)
        return min(line.y - top, bottom - line.y) < 0.17 * (bottom - top)


Grid = list[list[list[Line]]]  # rows of cells of lines


@dataclass(slots=True)
class Unit:
    """Lines that make one block, or one table."""

    kind: Literal["paragraph", "code", "heading", "table", "terms"]
    lines: list[Line]
    margin: float = 0  # where a paragraph's full lines end, or where code's indentation starts
    level: int = 0  # of a heading; of a table, 1 if it has a header
    label: list[Line] = field(default_factory=list)  # before a heading, such as "Chapter 3"
    rows: Grid = field(default_factory=list)


def has_leader(text: str) -> bool:
    """Whether `text` has the row of dots of a table of contents."""
    return ". . . . ." in text or "....." in text


def commonest(values: Iterable[T]) -> T:
    counts = Counter(values)
    return max(counts, key=counts.__getitem__)


def make_lines(words: list[Word]) -> list[Line]:
    lines: list[Line] = []
    cuts: list[int] = []
    start = 0
    last_left, last_right = -math.inf, math.inf
    _, _, _, line_y, _, line_size, line_turn, _ = words[0]
    for index, (_, left, right, y, _, size, turn, _) in enumerate(words):
        if y != line_y or size != line_size or not -size < left - last_right < WIDE_GAP * size:
            em = max(size, line_size)
            if abs(y - line_y) > 0.52 * em or right < last_left - 2 * em or turn != line_turn:
                lines.append(Line(words[start:index], cuts))
                start, cuts, line_y, line_size, line_turn = index, [], y, size, turn
            elif left - last_right > WIDE_GAP * em:
                cuts.append(index - start)
            if size > line_size:
                line_y, line_size = y, size
        last_left, last_right = left, right
    return [*lines, Line(words[start:], cuts)]
