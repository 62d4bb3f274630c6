"""The characters of a page as words, each with its place and font. `text` is PDFium's text page."""

import ctypes
import math
import re
from bisect import bisect
from collections.abc import Iterable
from functools import cache, partial
from itertools import accumulate, compress, count, repeat
from operator import attrgetter, itemgetter, neg, sub
from typing import Any

from webtools.formats.pdf import calls
from webtools.formats.pdf.lines import HYPHEN, RAISED, Box, Font, Words

Fonts = dict[str | int, Font]  # by name, or by address if they have none

_WORD = re.compile(f"(\\S[^\\s{HYPHEN}]*+{HYPHEN}?)")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LAST_DIGIT = re.compile(f"[0-9](?<=[^\\s{HYPHEN}].)(?![0-9])")
_PLAUSIBLE = re.compile(r"\b(?=\w{0,3}[aeiouy])[A-Z]?[a-z\xa0-\xff]{2,}\b|[0-9.,\s]")
_SUBSET_TAG = re.compile(r"^\w{6}\+|\+\w\w$")
_TEX = str.maketrans("\x0b\x0c\x0e\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬃﬀﬁﬂﬃﬄ")


def read_characters(text: Any, total: int) -> str | None:
    """One character for each of PDFium's indices, or None if they are gibberish."""
    found = _read_span(text, 0, total)
    sample = range(0, total, total // 16 + 1)
    if 2 * sum(map(calls.unmapped, repeat(text), sample)) <= len(sample):
        return found
    # Without a map, PDFium gives the fonts' own codes. Those of TeX's bitmap fonts are near ASCII.
    odd = len(_PLAUSIBLE.sub("", found))
    return found.translate(_TEX) if odd <= 0.6 * len(re.sub(r"[.\s]", "", found)) else None


def _read_span(text: Any, start: int, total: int) -> str:
    """PDFium's text leaves some characters out. Near those, ask for one at a time."""
    buffer = bytearray(4 * total + 4)
    length = calls.characters(text, start, total, ctypes.byref(ctypes.c_char.from_buffer(buffer)))
    if len(found := buffer[: 2 * max(length - 1, 0)].decode("utf-16-le", "surrogatepass")) == total:
        return found
    if total > 200:
        starts = range(start, start + total, 200)
        return "".join(_read_span(text, at, min(200, start + total - at)) for at in starts)
    codes = map(calls.code_point, repeat(text), range(start, start + total))
    return "".join([HYPHEN if c == 2 else chr(c) if 0 < c < 0x110000 else " " for c in codes])


def read_words(text: Any, characters: str, known: Fonts, wary: bool) -> Words:
    """Place each word by its first and last character. If `wary`, check all of its spaces."""
    parts = _WORD.split(characters)
    edges = list(accumulate(map(len, parts)))
    texts, firsts, ends = parts[1::2], edges[:-1:2], edges[1::2]
    lefts, ys, last_lefts, tops, rights, bottoms = _place(text, characters, firsts, ends)
    # PDFium misses the spaces that some programs make by spacing letters, so that 6 and 1 read 61.
    wary = wary or _hides_spaces(text, characters, firsts, list(map(len, texts)))
    extents = zip(firsts, ends, lefts, last_lefts, tops, rights, bottoms, strict=True)
    wide = (
        (a, b)
        for a, b, left, last, top, right, bottom in extents
        if right - left > (0.6 * (b - a) + 0.2) * (top - bottom)
        and abs(right - left - (b - a) * (right - last)) > 0.05  # and not just monospaced
    )
    if gaps := _gaps(text, characters, zip(firsts, ends, strict=True) if wary else wide):
        false = _false_spaces(characters, ends, lefts, rights, ys) if wary else set()
        firsts = sorted(at for at in firsts + gaps if at - 1 not in false)
        ends = sorted(at for at in ends + gaps if at not in false)
        texts = [characters[a:b].replace(" ", "") for a, b in zip(firsts, ends, strict=True)]
        lefts, ys, last_lefts, tops, rights, bottoms = _place(text, characters, firsts, ends)
    fonts, sizes, turns = _styles(text, firsts, known)
    if 2 * turns.count(0) > len(turns):
        _mark_powers(text, characters, texts, firsts, ys, sizes)
    ys = list(map(neg, ys))
    for at in compress(count(), turns):
        lefts[at], ys[at], _, _ = Box(lefts[at], ys[at], lefts[at], ys[at]).turned(turns[at])
        box = Box(last_lefts[at], -tops[at], rights[at], -bottoms[at])
        rights[at] = box.turned(turns[at]).right
    for at in compress(count(), map(attrgetter("unsure"), fonts)):
        fonts[at].measure(texts[at], (rights[at] - lefts[at]) / sizes[at])
    return Words(texts, lefts, rights, ys, fonts, sizes, turns, _seams(text, firsts))


def _place(text: Any, characters: str, firsts: list[int], ends: list[int]) -> list[list[float]]:
    """The origin of each word's leftmost character, and the box of its rightmost."""
    lefts, rights = firsts.copy(), [end - 1 for end in ends]
    for index in range(len(firsts)) if _RIGHT_TO_LEFT.search(characters) else ():
        if _RIGHT_TO_LEFT.search(characters, firsts[index], ends[index]):
            lefts[index], rights[index] = rights[index], lefts[index]
    found = map(list, calls.origins(lefts, text) + calls.char_boxes(rights, text))
    return [xs if math.isfinite(sum(xs)) else [0.0] * len(xs) for xs in found]


def _hides_spaces(text: Any, characters: str, firsts: list[int], lengths: list[int]) -> bool:
    """Whether the longest words have a space between two letters. Then any word may."""
    longest = ((firsts[lengths.index(n)], n) for n in sorted(set(lengths))[-4:])
    gaps = _gaps(text, characters, ((start, start + n) for start, n in longest))
    return any(characters[at - 1 : at + 1].isalpha() for at in gaps)


def _false_spaces(characters: str, ends: list[int], lefts: Any, rights: Any, ys: Any) -> set[int]:
    """The indices of the spaces without width, which the same programs use to kern letters."""
    pairs = zip(ends, rights, lefts[1:], ys, ys[1:], strict=False)
    touching = (
        at for at, right, left, y, next_y in pairs if y == next_y and -1 < left - right < 0.3
    )
    return {at for at in touching if re.fullmatch("[A-Za-z] [a-z]", characters[at - 1 : at + 2])}


def _gaps(text: Any, characters: str, words: Iterable[tuple[int, int]]) -> list[int]:
    """The indices of the characters within `words` that stand a space after the one before."""
    found: list[int] = []
    for start, end in words:
        if 1 < end - start < 100 and max(characters[start:end]) < "\u2e80":
            lefts, tops, rights, bottoms = calls.char_boxes(range(start, end), text)
            height, widths = tops[0] - bottoms[0], list(map(sub, lefts[1:], rights))
            spaced_out = min(widths) > 0.05 * height
            space = (0.6 if spaced_out else 0.12) * height
            found += (at for at, width in enumerate(widths, start + 1) if width > space > 0)
    return found


def _styles(text: Any, firsts: list[int], known: Fonts) -> Iterable[list[Any]]:
    """The words' fonts, sizes and turns. Those of one text object share them."""
    objects = list(map(calls.text_object, repeat(text), firsts))
    samples = dict(zip(objects, firsts, strict=True))
    looks = map(
        cache(partial(_style, known)),
        map(calls.font, samples),
        map(calls.font_size, repeat(text), samples.values()),
        *calls.matrices(list(samples.values()), text)[:4],
    )
    styles = list(map(dict(zip(samples, looks, strict=True)).__getitem__, objects))
    return [list(map(itemgetter(part), styles)) for part in range(3)]


def _style(known: Fonts, address: int, size: float, *matrix: float) -> tuple[Font, float, int]:
    name = ctypes.create_string_buffer(128)
    calls.font_name(ctypes.c_void_p(address), name, ctypes.c_size_t(len(name)))
    face = _SUBSET_TAG.sub("", name.value.decode("latin-1"))
    if (font := known.get(face or address)) is None:
        font = known[face or address] = Font(face)
    a, b, c, d = (size * value for value in matrix)
    height = abs(a * d - b * c) / (math.hypot(a, b) or 1)
    turn = (0 if a >= 0 else 2) if abs(a) >= abs(b) else (1 if b > 0 else 3)
    return font, round(height, 1) if 0.1 < height < 1e5 else 0.1, turn


def _mark_powers(
    text: Any, characters: str, words: list[str], firsts: list[int], ys: list[float], sizes: Any
) -> None:
    """Write a raised number within a word in raised digits, so that a million is not 106."""
    found = [match.start() for match in _LAST_DIGIT.finditer(characters)]
    for at, y in zip(found, calls.origins(found, text)[1], strict=True):
        index = bisect(firsts, at) - 1
        start, floor = firsts[index], ys[index] + 0.2 * sizes[index]
        if floor < y < floor + 0.45 * sizes[index] and 0 < at - start < min(len(words[index]), 100):
            _, (top, high), _, (bottom, low) = calls.char_boxes([start, at], text)
            if high - low < top - bottom:
                heights = calls.origins(range(start, at + 1), text)[1]
                pairs = zip(words[index], heights, strict=False)
                head = "".join(c.translate(RAISED) if h > floor else c for c, h in pairs)
                words[index] = head + words[index][len(head) :]


def _seams(text: Any, firsts: list[int]) -> list[int]:
    """Whether each word follows a gap without a space, on a page that otherwise has spaces."""
    sample = [x for at in range(1, len(firsts), len(firsts) // 5 + 4) for x in firsts[at : at + 4]]
    if 8 * sum(calls.generated(text, first - 1) for first in sample) >= 7 * len(sample):
        return [0] * len(firsts)
    return [calls.generated(text, first - 1) for first in firsts]
