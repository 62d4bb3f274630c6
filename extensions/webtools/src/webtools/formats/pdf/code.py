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
    if not any(font.mono for font in line.fonts) or line.text[0] in BULLETS:
        return False
    mono = other = 0
    for index, word in enumerate(line.words):
        if word.font.mono:
            mono += len(word.text)
        elif word.text[0].isalpha():
            other += len(word.text) if index else 1000
        if mono and _COMMENT.fullmatch(word.text):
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
        for word in line.words:
            parts += " " * max(least, round(min((word.left - end) / pitch, MAX_SPACES))), word.text
            end, least = word.right, 1
    text = "".join(parts[1:])
    return re.sub(f"(␣?)\n+ *(?:{'|'.join(_HOOKS)})", lambda match: " " * len(match[1]), text)


def _pitch(unit: Unit) -> float:
    """The width of a character."""
    words = (word for line in unit.lines[:9] for word in line.words if word.font.mono)
    widths = sorted((word.right - word.left) / len(word.text) for word in words)
    return max(widths[len(widths) // 2] if widths else 0, 0.3 * unit.lines[0].size)
