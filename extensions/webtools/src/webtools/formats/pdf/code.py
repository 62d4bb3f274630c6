"""Code: which lines are code, and the spaces that their places stand for."""

import re
from itertools import pairwise

from webtools.formats.pdf.lines import BULLETS, Line, Unit

MAX_SPACES = 120  # in a row
_COMMENT = re.compile(r"#+|//|/\*|--|%+|;+")
_HOOKS = (",→", "˓→", "↪")  # Sphinx starts the rest of a wrapped line with one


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
        if mono and _COMMENT.fullmatch(text):
            break
    return mono > 8 * other


def keep_indentation(first: Unit, second: Unit) -> None:
    """Code that goes on at the top of a page is indented from where it began."""
    columns = (second.margin - first.margin) / _pitch(second)
    if 0 < columns < 40 and abs(columns - round(columns)) < 0.1:
        second.margin = first.margin


def write_code(unit: Unit) -> str:
    pitch, size = _pitch(unit), unit.lines[0].size
    drops = [line.y - above.y for above, line in pairwise(unit.lines)]
    step = min([1.6 * size, *(drop for drop in drops if drop > 0.9 * size)])
    parts = []
    for line, drop in zip(unit.lines, [0.0, *drops], strict=True):
        parts.append("\n\n" if drop > 1.6 * step else "\n")
        end, least = unit.margin, 0
        for text, left, right in zip(line.texts, line.lefts, line.rights, strict=True):
            parts += " " * max(least, round(min((left - end) / pitch, MAX_SPACES))), text
            end, least = right, 1
    text = "".join(parts[1:])
    return re.sub(f"(␣?)\n+ *(?:{'|'.join(_HOOKS)})", lambda match: " " * len(match[1]), text)


def _pitch(unit: Unit) -> float:
    """The width of a character."""
    words = (
        w for x in unit.lines[:9] for w in zip(x.texts, x.lefts, x.rights, x.fonts, strict=True)
    )
    widths = sorted((right - left) / len(text) for text, left, right, font in words if font.mono)
    return max(widths[len(widths) // 2] if widths else 0, 0.3 * unit.lines[0].size)
