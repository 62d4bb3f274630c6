"""Code: which lines are code, and the spaces that their places stand for."""

import re
from itertools import pairwise

from webtools.formats.pdf.lines import BULLETS, Line, Unit

MAX_SPACES = 120  # in a row
MAX_INDENT = 40  # characters
MONO_RATIO = 8  # code has this many monospaced characters for each letter of another font
ON_GRID = 0.1  # characters by which an indent may miss a whole number
MIN_STEP, MAX_STEP = 0.9, 1.6  # from one baseline to the next
BLANK_LINE = 1.6  # times that step
MIN_PITCH = 0.3
PITCH_LINES = 9  # that are measured

_COMMENT = re.compile(r"#+|//|/\*|--|%+|;+")
_HOOKS = (",→", "˓→", "↪")  # Sphinx starts the rest of a wrapped line with one
_WRAPPED = re.compile(f"(␣?)\n+ *(?:{'|'.join(_HOOKS)})")  # ␣ marks a space at the break


def is_code(line: Line) -> bool:
    """Whether a line is monospaced, apart from a comment or a few symbols."""
    if line.text.startswith(_HOOKS):
        return True
    if line.text[0] in BULLETS or (line.text[0].isalpha() and not line.fonts[0].mono):
        return False
    mono = other = 0
    for text, font in zip(line.texts, line.fonts, strict=True):
        if font.mono:
            mono += len(text)
        elif text[0].isalpha():
            other += len(text)
        if mono and text[0] in "#/-%;" and _COMMENT.fullmatch(text):
            break
    return mono > MONO_RATIO * other


def keep_indentation(first: Unit, second: Unit) -> None:
    """Code that goes on at the top of a page is indented from where it began."""
    columns = (second.margin - first.margin) / _pitch(second)
    if 0 < columns < MAX_INDENT and abs(columns - round(columns)) < ON_GRID:
        second.margin = first.margin


def write_code(unit: Unit) -> str:
    pitch, size = _pitch(unit), unit.lines[0].size
    drops = [line.y - above.y for above, line in pairwise(unit.lines)]
    step = min([MAX_STEP * size, *(drop for drop in drops if drop > MIN_STEP * size)])
    parts = []
    for line, drop in zip(unit.lines, [0.0, *drops], strict=True):
        parts.append("\n\n" if drop > BLANK_LINE * step else "\n")
        end, least = unit.margin, 0
        for text, left, right in zip(line.texts, line.lefts, line.rights, strict=True):
            spaces = round(min((left - end) / pitch, MAX_SPACES))
            parts += " " * max(least, spaces), text
            end, least = right, 1
    text = "".join(parts[1:])
    return _WRAPPED.sub(lambda match: " " if match[1] else "", text)


def _pitch(unit: Unit) -> float:
    """The width of a character."""
    widths = sorted(
        (line.rights[at] - line.lefts[at]) / len(text)
        for line in unit.lines[:PITCH_LINES]
        for at, text in enumerate(line.texts)
        if line.fonts[at].mono
    )
    median = widths[len(widths) // 2] if widths else 0
    return max(median, MIN_PITCH * unit.lines[0].size)
