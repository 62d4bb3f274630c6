"""A page as lines of placed words.

Places are in points, and y grows downwards. Thresholds in this package are in ems, that is in
multiples of the font's size, unless their comment gives another unit.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count, pairwise
from operator import attrgetter
from typing import Literal, NamedTuple, TypeVar

from webtools.formats.pdf.fonts import Font

T = TypeVar("T")

HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line
FIRST_CJK = "\u2e80"  # the scripts from here on are written without spaces
RAISED = str.maketrans("0123456789+-−–abcdeijkmnptx", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻ᵃᵇᶜᵈᵉⁱʲᵏᵐⁿᵖᵗˣ")
BULLETS = "•◦▪▫■□●○‣⁃∙·►▶➢➤✓❖◆\uf0b7\uf0a7\uf0d8\uf0fc\uf076\uf06c"  # the last are Symbol fonts'
# What starts an item: a bullet, a number, a reference's label or a tick box.
MARKER = re.compile(rf"[{BULLETS}*∗–-]|\(?(\d{{1,3}}|[a-z]|[ivx]{{2,4}})[.)]|\[(\w{{1,8}}| )\]")
CAPTION = re.compile(r"(?i)(fig(ure|\.)?|tab(le|elle|\.)|abbildung|listing|[表図图]) ?[A-Z]?\d")

WIDE_GAP = 0.8  # a space is about a third of an em
SMALL = 0.85  # powers and footnote marks are smaller than this
POWER_RISE = 0.2  # a power stands at least this high above the baseline
POWER_GAP = 0.2  # and at most this far from its base
BASELINE_SHIFT = 0.52  # a word that is higher or lower than this is on another line
STEP_BACK = 2  # so is a word that ends this far before the previous one
LARGE_SIGN_SHIFT = 0.9  # a sum's sign within a sentence is higher than that
SAME_ROW = 0.4  # lines whose baselines are closer stand side by side
MAX_FONTS = 20  # words of a line whose fonts may be the line's
MARGIN_SHARE = 0.17  # of a page's height, at its top and at its bottom

_POWER = re.compile(r"[-−–]?[0-9]+[.,;)]?")

WordRow = tuple[float, str, float, float, float, Font, float, int, int]  # the fields of `Words`


class Words(NamedTuple):
    """A page's words, with an entry for each in every list. An object for each costs more."""

    starts: list[float]  # where it comes among the page's characters
    texts: list[str]
    lefts: list[float]
    rights: list[float]
    ys: list[float]  # of the baseline
    fonts: list[Font]
    sizes: list[float]
    turns: list[int]  # quarter turns of the page that make it upright; places are after turning
    seams: list[int]  # not 0 if the gap before it holds no space character, as between two cells

    @classmethod
    def of(cls, rows: Iterable[WordRow]) -> Words:
        """The words of `rows`, sorted by where they start."""
        ordered = sorted(rows, key=lambda row: row[0])
        return cls._make([row[column] for row in ordered] for column in range(len(cls._fields)))

    def rows(self) -> list[WordRow]:
        return list(zip(*self, strict=True))


class LinkedWord(str):
    """A word whose characters from `start` to `end` lead to `target`."""

    start: int
    end: int
    target: str

    @classmethod
    def of(cls, text: str, start: int, end: int, target: str) -> LinkedWord:
        word = cls(text)
        word.start, word.end, word.target = start, end, target
        return word


class Line:
    """Those of `words` from `start` to `end`, which are drawn one after another on one baseline."""

    def __init__(
        self, words: Words | Line, start: int, end: int | None, cuts: Iterable[int] = ()
    ) -> None:
        part = slice(start, end)
        self.texts: list[str] = words.texts[part]
        self.lefts: list[float] = words.lefts[part]
        self.rights: list[float] = words.rights[part]
        self.ys: list[float] = words.ys[part]
        self.fonts: list[Font] = words.fonts[part]
        self.sizes: list[float] = words.sizes[part]
        self.seams: list[int] = words.seams[part]
        self.turn: int = words.turn if isinstance(words, Line) else words.turns[start]
        self.cuts = list(cuts)  # the indices of the words that follow a wide gap
        self.short = False  # its author ended it, although the next word had room
        self.left: float = min(self.lefts)
        self.right: float = max(self.rights)

        # The line's size, baseline and font are those of most of its words.
        fonts, sizes = self.fonts, self.sizes
        self.size: float = sizes[0]
        self.y: float = self.ys[0]
        self.font: Font = fonts[0]
        self.text: str = " ".join(self.texts)
        if 2 * fonts.count(self.font) <= len(fonts):
            self.font = max(dict.fromkeys(fonts[:MAX_FONTS]), key=fonts.count)
        if sizes.count(self.size) < len(sizes):
            ordered = sorted(sizes)
            self.size = ordered[len(sizes) // 2]
            self.y = self.ys[sizes.index(self.size)]
            if ordered[0] < SMALL * ordered[-1]:
                self.text = self.spell(self.texts)

    def pieces(self) -> list[Line]:
        """The line, parted at its wide gaps."""
        if not self.cuts:
            return [self]
        return [Line(self, start, end) for start, end in pairwise([0, *self.cuts, len(self.texts)])]

    def spell(self, texts: list[str]) -> str:
        """Join `texts`, one for each word, with spaces. A power is raised and joins its base."""
        parts = texts[:1]
        for at in range(1, len(texts)):
            if self.sizes[at] < SMALL * self.sizes[at - 1] and self._is_power(at):
                parts.append(texts[at].translate(RAISED))
            else:
                parts.append(" " + texts[at])
        return "".join(parts)

    def _is_power(self, at: int) -> bool:
        em = self.sizes[at - 1]
        raised = self.ys[at - 1] - self.ys[at] > POWER_RISE * em
        close = self.lefts[at] - self.rights[at - 1] < POWER_GAP * em
        return raised and close and bool(_POWER.fullmatch(self.texts[at]))


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def turned(self, turns: int) -> Rect:
        """Where it lies once the page has made that many quarter turns."""
        if not turns:
            return self
        return Rect(-self.bottom, self.left, -self.top, self.right).turned(turns - 1)


@dataclass
class Sheet:
    """What is on one page of the file."""

    number: int
    edges: Rect
    lines: list[Line] = field(default_factory=list)  # in drawing order
    shapes: list[Rect] = field(default_factory=list)  # around drawn lines and rectangles, turned
    header: list[list[Line]] = field(default_factory=list)  # rows set aside from the top margin
    footer: list[list[Line]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    turn: int = 0  # of most lines
    has_links: bool = False
    has_formulas: bool = False
    has_picture: bool = False  # a large one, beside its text
    has_unknown_symbols: bool = False
    has_more_annotations: bool = False  # than were read
    needs_picture: bool = False  # only a picture of the page shows what it says
    fault: str = ""  # why its text is missing

    def in_margin(self, line: Line) -> bool:
        _, top, _, bottom = self.edges.turned(line.turn)
        return min(line.y - top, bottom - line.y) < MARGIN_SHARE * (bottom - top)


TableRow = list[list[Line]]  # the lines of each cell


@dataclass(slots=True)
class Unit:
    """Lines that make one block, or one table."""

    kind: Literal["paragraph", "code", "heading", "table", "terms"]
    lines: list[Line]
    margin: float = 0  # where a paragraph's full lines end, or where code's indentation starts
    level: int = 0  # of a heading
    label: list[Line] = field(default_factory=list)  # before a heading, such as "Chapter 3"
    rows: list[TableRow] = field(default_factory=list)
    has_header: bool = False  # the first of `rows` names the columns


def has_leader(text: str) -> bool:
    """Whether `text` has the row of dots of a table of contents."""
    return ". . . . ." in text or "....." in text


def commonest(values: Iterable[T]) -> T:
    counts = Counter(values)
    return max(counts, key=counts.__getitem__)


def most(values: Iterable[object]) -> bool:
    """Whether more than half of `values` are true."""
    return sum(1 if value else -1 for value in values) > 0


def group_by_baseline(lines: list[Line]) -> list[list[Line]]:
    """The lines that stand side by side, from the top of the page down."""
    rows: list[list[Line]] = []
    y = -math.inf
    for line in sorted(lines, key=attrgetter("y")):
        if line.y - y > SAME_ROW * line.size:
            rows.append([])
            y = line.y
        rows[-1].append(line)
    return rows


def make_lines(words: Words) -> list[Line]:
    if not words.texts:
        return []
    lines: list[Line] = []
    cuts: list[int] = []
    start = 0
    last_left, last_right = -math.inf, math.inf
    line_y, line_size, line_turn = words.ys[0], words.sizes[0], words.turns[0]
    places = zip(count(), words.lefts, words.rights, words.ys, words.sizes, words.turns)
    for index, left, right, y, size, turn in places:
        # Nearly every word simply follows the one before, which this first test settles.
        if y != line_y or size != line_size or not -size < left - last_right < WIDE_GAP * size:
            em = size if size > line_size else line_size
            shift = LARGE_SIGN_SHIFT if words.fonts[index].large_signs else BASELINE_SHIFT
            off_baseline = abs(y - line_y) > shift * em
            if off_baseline or right < last_left - STEP_BACK * em or turn != line_turn:
                lines.append(Line(words, start, index, cuts))
                start, cuts = index, []
                line_y, line_size, line_turn = y, size, turn
            elif left - last_right > WIDE_GAP * em:
                cuts.append(index - start)
            if size > line_size:
                line_y, line_size = y, size
        last_left, last_right = left, right
    return [*lines, Line(words, start, None, cuts)]
