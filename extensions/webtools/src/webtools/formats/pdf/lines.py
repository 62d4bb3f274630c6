"""A page as lines of placed words. Lengths are in points; y grows downwards."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count, pairwise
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

    def measure(self, word: str, ems: float) -> None:
        if self.unsure and len(word) > 2 and word.isascii() and word.isalpha():
            self._pitches[word] = ems / len(word)
            if len(pitches := sorted(self._pitches.values())) >= 6:
                self.mono = pitches[-2] - pitches[1] < 0.004
                self.unsure = len(pitches) < 12


@dataclass(slots=True, eq=False)
class Words:
    """Each list has an entry for each word. An object for each word would cost more."""

    texts: list[str]
    lefts: list[float]
    rights: list[float]
    ys: list[float]  # of the baseline
    fonts: list[Font]
    sizes: list[float]
    turns: list[int]  # the quarter turns of the page that make it upright; its place supposes them
    seams: list[int]  # not 0 if a gap comes before it, but no space character


class Line(Words):
    """Those of `words` from `start` to `end`, which are drawn one after another on one baseline."""

    def __init__(self, words: Words, start: int, end: int | None, cuts: Iterable[int] = ()) -> None:
        part = slice(start, end)
        self.texts, self.turns, self.seams = words.texts[part], words.turns[part], words.seams[part]
        self.lefts, self.rights, self.ys = words.lefts[part], words.rights[part], words.ys[part]
        self.fonts, self.sizes = fonts, sizes = words.fonts[part], words.sizes[part]
        self.cuts = list(cuts)  # the indices of the words that follow a wide gap
        self.short = False  # it ends where the writer ended it, and not for lack of room
        ordered = sorted(sizes)
        self.size: float = ordered[len(sizes) // 2]
        self.y: float = self.ys[sizes.index(self.size)]
        self.left: float = min(self.lefts)
        self.right: float = max(self.rights)
        self.turn: int = self.turns[0]
        mixed = 2 * fonts.count(fonts[0]) <= len(fonts)
        self.font: Font = max(fonts[:20], key=fonts.count) if mixed else fonts[0]
        self.text: str = " ".join(self.texts)
        if ordered[0] < 0.85 * ordered[-1]:
            self.text = self.texts[0] + "".join(map(self._spaced, range(1, len(sizes))))

    def pieces(self) -> list[Line]:
        """The line, parted at its wide gaps."""
        if not self.cuts:
            return [self]
        return [Line(self, *span) for span in pairwise([0, *self.cuts, len(self.texts)])]

    def _spaced(self, at: int) -> str:
        """A word with the space before it, or a power without one."""
        text, em = self.texts[at], self.sizes[at - 1]
        raised = self.sizes[at] < 0.85 * em and self.ys[at - 1] - self.ys[at] > 0.2 * em
        if raised and self.lefts[at] - self.rights[at - 1] < 0.2 * em and _POWER.fullmatch(text):
            return text.translate(RAISED)
        return " " + text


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


def make_lines(words: Words) -> list[Line]:
    lines: list[Line] = []
    cuts: list[int] = []
    start = 0
    last_left, last_right = -math.inf, math.inf
    line_y, line_size, line_turn = words.ys[0], words.sizes[0], words.turns[0]
    places = zip(count(), words.lefts, words.rights, words.ys, words.sizes, words.turns)
    for index, left, right, y, size, turn in places:
        if y != line_y or size != line_size or not -size < left - last_right < WIDE_GAP * size:
            em = max(size, line_size)
            if abs(y - line_y) > 0.52 * em or right < last_left - 2 * em or turn != line_turn:
                lines.append(Line(words, start, index, cuts))
                start, cuts, line_y, line_size, line_turn = index, [], y, size, turn
            elif left - last_right > WIDE_GAP * em:
                cuts.append(index - start)
            if size > line_size:
                line_y, line_size = y, size
        last_left, last_right = left, right
    return [*lines, Line(words, start, None, cuts)]
