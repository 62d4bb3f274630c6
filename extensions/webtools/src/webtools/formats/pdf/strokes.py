"""Strokes through a line: words that are struck out, and fractions and roots within a sentence."""

import math
from bisect import bisect
from collections import defaultdict

from webtools.formats.pdf.direction import find_spans
from webtools.formats.pdf.lines import HYPHEN, Line, Rect, Sheet

MAX_STROKES = 2000  # a page with more holds a drawing
MAX_PER_LINE = 50
MAX_TRIED = 4  # lines under a stroke that it may go through
MAX_ROOTS = 100  # on a page
MAX_THICKNESS = 2.5  # points
MAX_JOINT = 2  # points between a root's sign and its bar
LOWEST, HIGHEST = 0.15, 0.45  # of a stroke above the baseline
END_SLACK = 0.4  # between a stroke's end and its word's, which may have a comma


def read_strokes(sheet: Sheet, annotated: list[Rect]) -> None:
    """Put tildes around struck words, and a slash in fractions. `annotated` areas are struck."""
    strokes = [shape for shape in sheet.shapes if shape.bottom - shape.top < MAX_THICKNESS]
    strokes += (area.turned(sheet.turn) for area in annotated)
    if not strokes or len(strokes) > MAX_STROKES:
        return
    lines = sheet.lines
    order = sorted(range(len(lines)), key=lambda index: lines[index].y)
    baselines = [lines[index].y for index in order]
    crossing: dict[int, list[Rect]] = defaultdict(list)  # for each line
    for stroke in strokes:
        y = _height(stroke)
        first = bisect(baselines, y)
        for index in order[first : first + MAX_TRIED]:
            line = lines[index]
            if LOWEST < (line.y - y) / line.size < HIGHEST and line.turn == sheet.turn:
                crossing[index].append(stroke)
    for index, its_strokes in crossing.items():
        # The words of a right-to-left line are no longer where they were drawn.
        if not find_spans(lines[index].text):
            lines[index] = _rewritten(lines[index], its_strokes)
    sheet.lines = _with_roots(lines, strokes)


def _with_roots(lines: list[Line], strokes: list[Rect]) -> list[Line]:
    """TeX hangs a root's sign from its bar, as a line of its own. The bar says what it covers."""
    signs = [index for index, line in enumerate(lines[:-1]) if line.text == "√"][:MAX_ROOTS]
    for index in reversed(signs):
        sign, line = lines[index], lines[index + 1]
        bars = (s for s in strokes if math.dist((s.left, s.top), (sign.right, sign.y)) < MAX_JOINT)
        if (bar := next(bars, None)) and (words := _covered(line, bar)):
            line.texts[words[0]] = "√(" + line.texts[words[0]]
            line.texts[words[-1]] += ")"
            lines[index : index + 2] = [Line(line, 0, None, line.cuts)]
    return lines


def _height(stroke: Rect) -> float:
    return (stroke.top + stroke.bottom) / 2


def _rewritten(line: Line, strokes: list[Rect]) -> Line:
    struck: set[int] = set()
    for stroke in strokes[:MAX_PER_LINE]:
        words, y = _covered(line, stroke), _height(stroke)
        above = [at for at in words if line.ys[at] < y]
        if all(LOWEST < (line.ys[at] - y) / line.sizes[at] < HIGHEST for at in words):
            struck.update(words)
        elif above and len(above) < len(words) and above == list(words[: len(above)]):
            _write_fraction(line.texts, words[: len(above)], words[len(above) :])
    cuts = set(line.cuts)  # each cell gets its own tildes
    for at in struck:
        before = "~~" if at - 1 not in struck or at in cuts else ""
        after = "~~" if at + 1 not in struck or at + 1 in cuts else ""
        line.texts[at] = before + line.texts[at].replace(HYPHEN, "-") + after
    return Line(line, 0, None, line.cuts)


def _write_fraction(texts: list[str], numerator: range, denominator: range) -> None:
    for words in numerator, denominator:
        if len(words) > 1 or not texts[words[0]].isalnum():
            texts[words[0]] = "(" + texts[words[0]]
            texts[words[-1]] += ")"
    texts[numerator[-1]] += " /"


def _covered(line: Line, stroke: Rect) -> range:
    """The words under a stroke that starts and ends with them, unlike a rule or a chart's line."""
    slack = END_SLACK * line.size
    first, end = bisect(line.lefts, stroke.left - slack), bisect(line.rights, stroke.right + slack)
    if first >= end or not any(map(str.isalnum, "".join(line.texts[first:end]))):
        return range(0)
    # The shorter half of a fraction is centred, and reaches neither end.
    left, right = min(line.lefts[first:end]), max(line.rights[first:end])
    fits = left < stroke.left + slack and right > stroke.right - slack
    return range(first, end) if fits else range(0)
