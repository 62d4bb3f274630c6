"""The characters of a page as words, each with its place and font. `text` is PDFium's text page."""

import ctypes
import math
import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cache, partial
from heapq import nlargest
from itertools import accumulate, compress, repeat
from operator import neg, sub
from typing import Any

import pypdfium2_raw as raw

from webtools.formats.pdf import calls
from webtools.formats.pdf.lines import HYPHEN, RAISED, Box, Font, Word

Fonts = dict[str | int, Font]  # by name, or by address if they have none

_WORD = re.compile(f"(\\S[^\\s{HYPHEN}]*+{HYPHEN}?)")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LAST_DIGIT = re.compile(f"[0-9](?<=[^\\s{HYPHEN}].)(?![0-9])")
_PLAUSIBLE = re.compile(r"\b(?=\w{0,3}[aeiouy])[A-Z]?[a-z]{2,}\b|[0-9.,\s]")
_TEX = str.maketrans("\x0b\x0c\x0e\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬃﬀﬁﬂﬃﬄ")


def read_characters(text: Any, count: int) -> str | None:
    """One character for each of PDFium's indices, or None if they are gibberish."""
    buffer = ctypes.create_string_buffer(4 * count + 4)
    length = raw.FPDFText_GetText(text, 0, count, ctypes.cast(buffer, raw.FPDF_WIDESTRING)) - 1
    found = buffer.raw[: 2 * max(length, 0)].decode("utf-16-le", "replace")
    if len(found) != count:
        codes = map(calls.code_point, repeat(text), range(count))
        found = "".join([HYPHEN if c == 2 else chr(c) if 0 < c < 0x110000 else " " for c in codes])
    sample = range(0, count, count // 16 + 1)
    if 2 * sum(map(calls.unmapped, repeat(text), sample)) <= len(sample):
        return found
    # Without a map, PDFium gives the fonts' own codes. Those of TeX's bitmap fonts are near ASCII.
    odd = len(_PLAUSIBLE.sub("", found))
    return found.translate(_TEX) if odd <= 0.6 * len(re.sub(r"[.\s]", "", found)) else None


def read_words(text: Any, characters: str, known: Fonts) -> list[Word]:
    """Place each word by its first and last character."""
    texts, firsts, lasts = _spell(text, characters)
    if not texts:
        return []
    origins, boxes = calls.origins(firsts, text), calls.char_boxes(lasts, text)
    if not math.isfinite(sum(origins) + sum(boxes)):
        origins, boxes = ([x if math.isfinite(x) else 0 for x in xs] for xs in (origins, boxes))
    fonts, sizes, turns = _styles(text, firsts, known)
    if 2 * turns.count(0) > len(turns):
        _mark_powers(text, characters, texts, firsts, origins[1::2], sizes)
    columns = texts, origins[::2], boxes[2::4], map(neg, origins[1::2]), fonts, sizes, turns
    values = zip(*columns, _seams(text, firsts), strict=False)
    words: list[Word] = list(map(tuple.__new__, repeat(Word), values))
    for index in compress(range(len(words)), turns):
        word = words[index]
        left, top, right, bottom = boxes[4 * index : 4 * index + 4]
        x, y, _, _ = Box(word.left, word.y, word.left, word.y).turned(word.turn)
        end = Box(left, -top, right, -bottom).turned(word.turn).right
        words[index] = word._replace(left=x, right=end, y=y)
    unsure = {font for font in set(fonts) if font.unsure}
    for word in compress(words, map(unsure.__contains__, fonts)) if unsure else ():
        if word.font.unsure:
            word.font.measure(word)
    return words


def _spell(text: Any, characters: str) -> tuple[list[str], list[int], list[int]]:
    """The words, and the indices of their leftmost and rightmost characters."""
    parts = _WORD.split(characters)
    edges = list(accumulate(map(len, parts)))
    words, starts, ends = parts[1::2], edges[:-1:2], edges[1::2]
    # PDFium misses the spaces that Ghostscript makes by spacing letters. Long words show it.
    longest = map(words.index, nlargest(4, words, key=len))
    if _gaps(text, characters, [(starts[at], ends[at]) for at in longest]):
        gaps = _gaps(text, characters, zip(starts, ends, strict=True))
        starts, ends = sorted(starts + gaps), sorted(ends + gaps)
        words = [characters[start:end] for start, end in zip(starts, ends, strict=True)]
    lasts = [end - 1 for end in ends]
    if _RIGHT_TO_LEFT.search(characters):
        for index in compress(range(len(words)), map(_RIGHT_TO_LEFT.search, words)):
            starts[index], lasts[index] = lasts[index], starts[index]
    return words, starts, lasts


def _gaps(text: Any, characters: str, words: Iterable[tuple[int, int]]) -> list[int]:
    """The indices of the characters within `words` that stand a space after the one before."""
    found = []
    for start, end in words:
        if 2 < end - start < 100 and max(characters[start:end]) < "\u2e80":
            boxes = calls.char_boxes(range(start, end), text)
            space = 0.16 * (boxes[1] - boxes[3])
            widths = map(sub, boxes[4::4], boxes[2::4])
            gaps = [at for at, width in enumerate(widths, start + 1) if width > space > 0]
            found += gaps if 2 * len(gaps) < end - start else []  # or else it is spaced out
    return found


def _styles(text: Any, firsts: list[int], known: Fonts) -> Iterable[tuple[Any, ...]]:
    """The words' fonts, sizes and turns. Those of one text object share them."""
    objects = list(map(calls.text_object, repeat(text), firsts))
    samples = dict(zip(objects, firsts, strict=True))
    matrices = calls.matrices(list(samples.values()), text)
    looks = map(
        cache(partial(_style, known)),
        map(calls.font, map(ctypes.c_void_p, samples)),
        map(calls.font_size, repeat(text), samples.values()),
        *(matrices[column::6] for column in range(4)),
    )
    return zip(*map(dict(zip(samples, looks, strict=True)).__getitem__, objects), strict=True)


def _style(known: Fonts, address: int, size: float, *matrix: float) -> tuple[Font, float, int]:
    name = ctypes.create_string_buffer(128)
    raw.FPDFFont_GetBaseFontName(ctypes.cast(address, raw.FPDF_FONT), name, len(name))
    face = re.sub(r"^\w{6}\+|\+\w\w$", "", name.value.decode("latin-1"))  # less a subset's tag
    if (font := known.get(face or address)) is None:
        font = known[face or address] = Font(face)
    a, b, c, d = (size * value for value in matrix)
    height = abs(a * d - b * c) / (math.hypot(a, b) or 1)
    turn = (0 if a >= 0 else 2) if abs(a) >= abs(b) else (1 if b > 0 else 3)
    return font, round(height, 1) if 0.1 < height < 1e5 else 0.1, turn


def _mark_powers(
    text: Any, characters: str, words: list[str], firsts: list[int], ys: Sequence[float], sizes: Any
) -> None:
    """Write a raised number within a word in raised digits, so that a million is not 106."""
    found = [match.start() for match in _LAST_DIGIT.finditer(characters)]
    for at, y in zip(found, calls.origins(found, text)[1::2], strict=True):
        index = bisect(firsts, at) - 1
        start, floor = firsts[index], ys[index] + 0.2 * sizes[index]
        if floor < y < floor + 0.45 * sizes[index] and 0 < at - start < min(len(words[index]), 100):
            _, top, _, bottom, _, high, _, low = calls.char_boxes([start, at], text)
            if high - low < top - bottom:
                heights = calls.origins(range(start, at + 1), text)[1::2]
                pairs = zip(words[index], heights, strict=False)
                head = "".join(c.translate(RAISED) if h > floor else c for c, h in pairs)
                words[index] = head + words[index][len(head) :]


def _seams(text: Any, firsts: list[int]) -> Iterable[int]:
    """Whether each word follows a gap without a space, on a page that otherwise has spaces."""
    sample = [x for at in range(1, len(firsts), len(firsts) // 5 + 4) for x in firsts[at : at + 4]]
    if 8 * sum(calls.generated(text, first - 1) for first in sample) >= 7 * len(sample):
        return repeat(0)
    return map(calls.generated, repeat(text), [first - 1 for first in firsts])
