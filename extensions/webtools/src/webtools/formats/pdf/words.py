"""The characters of a page as words, each with its place and font. `text` is PDFium's text page."""

import ctypes
import math
import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cache, partial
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
_PLAUSIBLE = re.compile(r"\b(?=\w{0,3}[aeiouy])[A-Z]?[a-z\xa0-\xff]{2,}\b|[0-9.,\s]")
_TEX = str.maketrans("\x0b\x0c\x0e\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬃﬀﬁﬂﬃﬄ")


def read_characters(text: Any, total: int) -> str | None:
    """One character for each of PDFium's indices, or None if they are gibberish."""
    buffer = ctypes.create_string_buffer(4 * total + 4)
    length = raw.FPDFText_GetText(text, 0, total, ctypes.cast(buffer, raw.FPDF_WIDESTRING)) - 1
    found = buffer.raw[: 2 * max(length, 0)].decode("utf-16-le", "replace")
    if len(found) != total:
        codes = map(calls.code_point, repeat(text), range(total))
        found = "".join([HYPHEN if c == 2 else chr(c) if 0 < c < 0x110000 else " " for c in codes])
    sample = range(0, total, total // 16 + 1)
    if 2 * sum(map(calls.unmapped, repeat(text), sample)) <= len(sample):
        return found
    # Without a map, PDFium gives the fonts' own codes. Those of TeX's bitmap fonts are near ASCII.
    odd = len(_PLAUSIBLE.sub("", found))
    return found.translate(_TEX) if odd <= 0.6 * len(re.sub(r"[.\s]", "", found)) else None


def read_words(text: Any, characters: str, known: Fonts, wary: bool) -> list[Word]:
    """Place each word by its first and last character. If `wary`, check all of its spaces."""
    parts = _WORD.split(characters)
    edges = list(accumulate(map(len, parts)))
    texts, firsts, ends = parts[1::2], edges[:-1:2], edges[1::2]
    if not texts:
        return []
    origins, boxes = _place(text, characters, firsts, ends)
    # PDFium misses the spaces that some programs make by spacing letters, so that 6 and 1 read 61.
    spans = zip(firsts, ends, strict=True)
    wary = wary or _hides_spaces(text, characters, firsts, list(map(len, texts)))
    widths, heights = map(sub, boxes[2::4], origins[::2]), map(sub, boxes[1::4], boxes[3::4])
    extents = zip(spans, widths, heights, strict=True)
    wide = ((a, b) for (a, b), width, height in extents if width > (0.6 * (b - a) + 0.2) * height)
    if gaps := _gaps(text, characters, spans if wary else wide):
        false = _false_spaces(characters, ends, origins, boxes) if wary else set()
        firsts = sorted(at for at in firsts + gaps if at - 1 not in false)
        ends = sorted(at for at in ends + gaps if at not in false)
        texts = [characters[a:b].replace(" ", "") for a, b in zip(firsts, ends, strict=True)]
        origins, boxes = _place(text, characters, firsts, ends)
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


def _place(text: Any, characters: str, firsts: list[int], ends: list[int]) -> list[Sequence[float]]:
    """The origin of each word's leftmost character, and the box of its rightmost."""
    lefts, rights = firsts.copy(), [end - 1 for end in ends]
    for index in range(len(firsts)) if _RIGHT_TO_LEFT.search(characters) else ():
        if _RIGHT_TO_LEFT.search(characters, firsts[index], ends[index]):
            lefts[index], rights[index] = rights[index], lefts[index]
    found = calls.origins(lefts, text), calls.char_boxes(rights, text)
    return [xs if math.isfinite(sum(xs)) else [0.0] * len(xs) for xs in found]


def _hides_spaces(text: Any, characters: str, firsts: list[int], lengths: list[int]) -> bool:
    """Whether the longest words have a space between two letters. Then any word may."""
    longest = ((firsts[lengths.index(n)], n) for n in sorted(set(lengths))[-4:])
    gaps = _gaps(text, characters, ((start, start + n) for start, n in longest))
    return any(characters[at - 1 : at + 1].isalpha() for at in gaps)


def _false_spaces(characters: str, ends: list[int], origins: Any, boxes: Any) -> set[int]:
    """The indices of the spaces without width, which the same programs use to kern letters."""
    pairs = zip(ends, boxes[2::4], origins[2::2], origins[1::2], origins[3::2], strict=False)
    touching = (
        at for at, right, left, y, next_y in pairs if y == next_y and -1 < left - right < 0.3
    )
    return {at for at in touching if re.fullmatch("[A-Za-z] [a-z]", characters[at - 1 : at + 2])}


def _gaps(text: Any, characters: str, words: Iterable[tuple[int, int]]) -> list[int]:
    """The indices of the characters within `words` that stand a space after the one before."""
    found: list[int] = []
    for start, end in words:
        if 1 < end - start < 100 and max(characters[start:end]) < "\u2e80":
            boxes = calls.char_boxes(range(start, end), text)
            height, widths = boxes[1] - boxes[3], list(map(sub, boxes[4::4], boxes[2::4]))
            spaced_out = min(widths) > 0.05 * height
            space = (0.6 if spaced_out else 0.12) * height
            found += (at for at, width in enumerate(widths, start + 1) if width > space > 0)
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
