"""The characters of a page, one for each of PDFium's indices. `text` is PDFium's text page."""

import ctypes
import re
import sys
from itertools import repeat
from typing import Any

from webtools.formats.pdf import calls
from webtools.formats.pdf.lines import HYPHEN

SAMPLES = 16  # characters of a page that are asked whether their font maps them to a letter
MAX_ODD_SHARE = 0.6  # of a page's letters that may be in no plausible word
SHORT_SPAN = 200  # characters that are read one by one

_PLAUSIBLE = re.compile(r"\b(?=\w{0,3}[aeiouy])[A-Z]?[a-z\xa0-\xff]{2,}\b|[0-9.,\s]")
_DOT_OR_SPACE = re.compile(r"[.\s]")
# TeX's bitmap fonts follow ASCII, and keep ligatures, quotes and dashes among its control codes.
_TEX = str.maketrans("\x0b\x0c\x0e\x10\x11\x15\x16\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬃ“”–—ﬀﬁﬂﬃﬄ")


def read_characters(text: Any, total: int) -> str | None:
    """The page's `total` characters, or None if they are gibberish."""
    found = _read_span(text, 0, total)
    sample = range(0, total, total // SAMPLES + 1)
    unmapped = sum(map(calls.unmapped, repeat(text), sample))
    if 2 * unmapped <= len(sample):
        return found
    # For a font without a map, PDFium gives the font's own codes, which may be letters after all.
    odd = len(_PLAUSIBLE.sub("", found))
    letters = len(_DOT_OR_SPACE.sub("", found))
    return found.translate(_TEX) if odd <= MAX_ODD_SHARE * letters else None


def _read_span(text: Any, start: int, total: int) -> str:
    """PDFium's text leaves some characters out. Near those, ask for one at a time."""
    buffer = bytearray(4 * total + 4)
    length = calls.characters(text, start, total, ctypes.byref(ctypes.c_char.from_buffer(buffer)))
    found = buffer[: 2 * max(length - 1, 0)].decode("utf-16-le", "surrogatepass")
    if len(found) == total:
        return found
    end = start + total
    if total > SHORT_SPAN:
        starts = range(start, end, SHORT_SPAN)
        return "".join(_read_span(text, at, min(SHORT_SPAN, end - at)) for at in starts)
    codes = map(calls.code_point, repeat(text), range(start, end))
    found = "".join([chr(code) if 0 <= code <= sys.maxunicode else "\0" for code in codes])
    if "\x02" not in found:  # one at a time, a hyphen at a line's end has this code
        return found
    indexed = enumerate(found, start)
    return "".join(
        [HYPHEN if c == "\x02" and calls.is_hyphen(text, at) else c for at, c in indexed]
    )
