"""The characters of a page as words, each with its place and font. `text` is PDFium's text page."""

import math
import re
from array import array
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, compress, count, pairwise, repeat
from operator import attrgetter, sub
from typing import Any, NamedTuple

from webtools.formats.pdf import calls
from webtools.formats.pdf.fonts import Font, Fonts
from webtools.formats.pdf.lines import FIRST_CJK, HYPHEN, POWER_RISE, RAISED, Rect, Words

MAX_WORD = 100  # characters; a longer word is not examined letter by letter
LONGEST = 4  # lengths, a word of each of which is searched for hidden spaces
MIN_SIZE, MAX_SIZE = 0.1, 1e5  # points

# These are in heights of a character's box, which is a little over an em.
LETTER_WIDTH = 0.6  # a word whose letters are wider on average may hide a space
WIDTH_SLACK = 0.2  # for one wide letter in a short word
SPACE = 0.12  # the narrowest gap that parts two words
SPACED_OUT = 0.05  # if all letters of a word are this far apart, they are so for emphasis
SPACE_WHEN_SPACED_OUT = 0.6

SAME_WIDTH = 0.05  # points
NO_WIDTH = (-1, 0.3)  # points; a space within this range only kerns two letters
MAX_POWER_RISE = 0.65
INDEX_DROP = 0.07  # an index stands at least this far below the baseline
LINE_STEP = 0.8  # characters this far above one another are on different lines

_WORD = re.compile(f"(\\S[^\\s{HYPHEN}]*+{HYPHEN}?)")
# The last character of what may be a power: a number within a word, or a letter after a digit.
_POWER_END = re.compile(f"[0-9](?:[a-z](?![a-z0-9])|(?<=[^\\s{HYPHEN}].)(?![0-9]))")
_KERNED = re.compile("[A-Za-z] [a-z]")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

Span = tuple[int, int]  # the indices of a word's first character and of the one after its last


class Places(NamedTuple):
    """For each word, the origin of its first character and the box of its last. Here y grows up."""

    lefts: list[float]
    ys: list[float]
    last_lefts: list[float]
    tops: list[float]
    rights: list[float]
    bottoms: list[float]


class Styles(NamedTuple):
    fonts: list[Font]
    sizes: list[float]
    turns: list[int]


def read_words(text: Any, characters: str, fonts: Fonts, kerns_with_spaces: bool) -> Words:
    """Place each word by its first and last character."""
    parts = _WORD.split(characters)
    edges = list(accumulate(map(len, parts)))
    texts, starts, ends = parts[1::2], edges[:-1:2], edges[1::2]
    if not texts:
        return Words.of([])
    places = _place(text, starts, ends)
    styles = read_styles(text, starts, fonts)

    # PDFium misses the spaces that some programs make by spacing letters, so that 6 and 1 read 61.
    if kerns_with_spaces or _hides_spaces(text, characters, starts, texts):
        missed = _gaps(text, characters, zip(starts, ends, strict=True))
        false = _false_spaces(characters, ends, places)
    else:
        missed = _gaps(text, characters, _too_wide(starts, ends, places))
        false = set()
    missed = sorted({*missed, *_line_changes(text, characters, starts, ends, places, styles)})
    if missed:
        starts = sorted(at for at in starts + missed if at - 1 not in false)
        ends = sorted(at for at in ends + missed if at not in false)
        texts = [characters[a:b].replace(" ", "") for a, b in zip(starts, ends, strict=True)]
        places = _place(text, starts, ends)
        styles = read_styles(text, starts, fonts)

    if 2 * styles.turns.count(0) > len(texts):
        _mark_powers(text, characters, texts, starts, places.ys, styles.sizes)
    lefts, rights, ys = _upright(places, styles.turns)
    if any(font.needs_samples for font in set(styles.fonts)):
        for at in compress(count(), map(attrgetter("needs_samples"), styles.fonts)):
            styles.fonts[at].measure(texts[at], (rights[at] - lefts[at]) / styles.sizes[at])
    return Words(list(starts), texts, lefts, rights, ys, *styles, _seams(text, starts))


def read_styles(text: Any, indices: Sequence[int], fonts: Fonts) -> Styles:
    """The font, size and turn of the characters at `indices`."""

    @cache
    def font(address: int) -> Font:
        return fonts.get(calls.font_name(address), address)

    @cache
    def style(address: int, *scale: float) -> tuple[Font, float, int]:
        return font(address), *_size_and_turn(*scale)

    # The characters of one text object share their style, so one of them is asked.
    owners = list(map(calls.text_object, repeat(text), indices))
    samples = dict(zip(owners, indices, strict=True))
    addresses = map(calls.font, samples)
    nominal_sizes = map(calls.font_size, repeat(text), samples.values())
    matrices = calls.matrices(list(samples.values()), text)[:4]
    style_of = dict(zip(samples, map(style, addresses, nominal_sizes, *matrices), strict=True))
    styles = [style_of[owner] for owner in owners]
    return Styles._make(map(list, zip(*styles, strict=True)))


@lru_cache(maxsize=1000)
def _size_and_turn(nominal_size: float, *matrix: float) -> tuple[float, int]:
    a, b, c, d = (nominal_size * value for value in matrix)
    height = abs(a * d - b * c) / (math.hypot(a, b) or 1)
    size = round(height, 1) if MIN_SIZE < height < MAX_SIZE else MIN_SIZE
    if abs(a) >= abs(b):
        return size, 0 if a >= 0 else 2
    return size, 1 if b > 0 else 3


def _place(text: Any, starts: list[int], ends: list[int]) -> Places:
    lasts = [end - 1 for end in ends]
    return Places._make(map(finite, calls.origins(starts, text) + calls.char_boxes(lasts, text)))


def finite(numbers: "array[float]") -> list[float]:
    """The numbers, or zeros if an absurd scale has made one of them infinite."""
    found = numbers.tolist()
    return found if math.isfinite(sum(found)) else [0.0] * len(found)


def _upright(places: Places, turns: list[int]) -> tuple[list[float], list[float], list[float]]:
    """Each word's left, right and baseline, once the page is turned to make it upright."""
    lefts, rights, ys = places.lefts, places.rights, [-y for y in places.ys]
    for at in compress(count(), turns):
        origin = Rect(lefts[at], ys[at], lefts[at], ys[at]).turned(turns[at])
        last = Rect(places.last_lefts[at], -places.tops[at], rights[at], -places.bottoms[at])
        lefts[at], ys[at], rights[at] = origin.left, origin.top, last.turned(turns[at]).right
    return lefts, rights, ys


def _hides_spaces(text: Any, characters: str, starts: list[int], texts: list[str]) -> bool:
    """Whether the longest words have a space between two letters. Then any word may."""
    lengths = list(map(len, texts))
    longest = [
        (starts[lengths.index(length)], length) for length in sorted(set(lengths))[-LONGEST:]
    ]
    gaps = _gaps(text, characters, [(start, start + length) for start, length in longest])
    return any(characters[at - 1 : at + 1].isalpha() for at in gaps)


def _too_wide(starts: list[int], ends: list[int], places: Places) -> list[Span]:
    """The words that are wider than their letters explain."""
    found = []
    for start, end, left, _, last_left, top, right, bottom in zip(
        starts, ends, *places, strict=True
    ):
        if right - left > (LETTER_WIDTH * (end - start) + WIDTH_SLACK) * (top - bottom):
            width_if_monospaced = (end - start) * (right - last_left)
            if abs(right - left - width_if_monospaced) > SAME_WIDTH:
                found.append((start, end))
    return found


def _is_examined(characters: str, start: int, end: int) -> bool:
    return 1 < end - start < MAX_WORD and max(characters[start:end]) < FIRST_CJK


def _gaps(text: Any, characters: str, spans: Iterable[Span]) -> list[int]:
    """The indices of the characters within `spans` that stand a space after the one before."""
    found: list[int] = []
    for start, end in spans:
        if _is_examined(characters, start, end):
            lefts, tops, rights, bottoms = calls.char_boxes(range(start, end), text)
            height = tops[0] - bottoms[0]
            gaps = list(map(sub, lefts[1:], rights))
            spaced_out = min(gaps) > SPACED_OUT * height
            space = (SPACE_WHEN_SPACED_OUT if spaced_out else SPACE) * height
            if max(gaps) > space > 0:
                found += (at for at, gap in enumerate(gaps, start + 1) if gap > space)
    return found


def _false_spaces(characters: str, ends: list[int], places: Places) -> set[int]:
    """The indices of the spaces without width, with which some programs kern letters."""
    least, greatest = NO_WIDTH
    found = set()
    for index, at in enumerate(ends[:-1]):
        touches = least < places.lefts[index + 1] - places.rights[index] < greatest
        level = places.ys[index] == places.ys[index + 1]
        if touches and level and _KERNED.fullmatch(characters, at - 1, at + 2):
            found.add(at)
    return found


def _line_changes(
    text: Any, characters: str, starts: list[int], ends: list[int], places: Places, styles: Styles
) -> list[int]:
    """Where a word goes on in another line: PDFium takes a column of single digits for a number."""
    found: list[int] = []
    heights = zip(count(), places.ys, places.tops, places.bottoms)
    for index in [index for index, y, top, bottom in heights if not bottom <= y <= top]:
        start, end = starts[index], ends[index]
        if not styles.turns[index] and _is_examined(characters, start, end):
            _, ys = calls.origins(range(start, end), text)
            step = LINE_STEP * styles.sizes[index]
            found += (at for at, (a, b) in enumerate(pairwise(ys), start + 1) if abs(a - b) > step)
    return found


def _mark_powers(
    text: Any,
    characters: str,
    texts: list[str],
    starts: list[int],
    ys: list[float],
    sizes: list[float],
) -> None:
    """Write a power within a word in raised characters, so that a million is not 106."""
    candidates = [at for match in _POWER_END.finditer(characters) for at in range(*match.span())]
    for last, y in zip(candidates, calls.origins(candidates, text)[1], strict=True):
        index = bisect(starts, last) - 1
        if y == ys[index]:
            continue
        word, start, em = texts[index], starts[index], sizes[index]
        rise = (y - ys[index]) / em
        is_power = POWER_RISE < rise < MAX_POWER_RISE
        is_index = rise < -INDEX_DROP and word[0].isdigit()  # as in 1011₂; H2O reads well as it is
        if not (is_power or is_index) or not 0 < last - start < min(len(word), MAX_WORD):
            continue
        _, tops, _, bottoms = calls.char_boxes([start, last], text)
        if tops[1] - bottoms[1] >= tops[0] - bottoms[0]:  # not in smaller type
            continue
        letters = list(word)
        for at, height in enumerate(calls.origins(range(start, last + 1), text)[1]):
            if height > ys[index] + POWER_RISE * em:
                letters[at] = letters[at].translate(RAISED)
            elif is_index and height < ys[index] - INDEX_DROP * em:
                letters[at] = letters[at].translate(_LOWERED)
        texts[index] = "".join(letters)


def _seams(text: Any, starts: list[int]) -> list[int]:
    """Whether each word follows a gap without a space, on a page that otherwise has spaces."""
    step = len(starts) // 5 + 4
    sample = [start for at in range(1, len(starts), step) for start in starts[at : at + 4]]
    without_space = sum(calls.generated(text, start - 1) for start in sample)
    if 8 * without_space >= 7 * len(sample):  # TeX draws no spaces at all
        return [0] * len(starts)
    return [calls.generated(text, start - 1) for start in starts]
