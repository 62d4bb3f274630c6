"""Cleaning of text that comes from outside."""

import math
from collections.abc import Sequence
from itertools import groupby

from webtools.base.patterns import pattern

MAX_TITLE = 200  # of a hit, a file or a page, as a reply shows it

# Control characters could drive a terminal; tag characters and direction overrides hide text from
# a person while a model still reads it. Joiners (U+200C, U+200D) carry meaning, and stay.
_REMOVED = pattern(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\ufffe\uffff\U000e0000-\U000e007f]"
)


def clean(text: str) -> str:
    """Return `text` with `\\n` for every line end, and without characters that no reader sees."""
    if text.isprintable():
        return text
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _REMOVED.sub("", text)


def one_line(text: str, limit: int) -> str:
    """Return `text` as one clean line of at most `limit` characters; a cut ends in an ellipsis."""
    line = " ".join(clean(" ".join(text.split())).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def ranges(numbers: Sequence[int], noun: str) -> str:
    """Rising numbers in short: "page 3", "pages 1-4, 9"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"{noun}{'s' if len(numbers) > 1 else ''} {one_line(listed, 200)}"


def in_words(seconds: float) -> str:
    """A wait, rounded up."""
    size, unit = (1, "second") if seconds < 90 else (60, "minute")
    if seconds > 7200:
        size, unit = 3600, "hour"
    count = max(1, math.ceil(round(seconds, 1) / size))
    return f"{count} {unit}{'s' if count > 1 else ''}"
