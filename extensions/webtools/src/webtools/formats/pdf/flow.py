"""Paragraphs: which lines belong together, also across columns and pages."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from webtools.formats.pdf.code import is_code, keep_indentation
from webtools.formats.pdf.lines import (
    BULLETS,
    CAPTION,
    HYPHEN,
    MARKER,
    Line,
    Page,
    Unit,
    commonest,
    has_leader,
)

MAX_MOVED = 12  # lines of a sentence that moves to the next page
_SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)\]）」]*[\d⁰¹²³⁴-⁹]{0,2}$")


class Spacing:
    """A document's usual font size, and its usual distance between lines for each size."""

    def __init__(self, pages: list[Page]) -> None:
        sizes: Counter[float] = Counter()
        drops: dict[float, list[float]] = defaultdict(list)
        # What comes last is often set differently, and a footer may outweigh a slide's words.
        front = pages[: 2 * len(pages) // 3 + 1]
        for text, line in {line.text: line for page in front for line in page.lines}.items():
            sizes[line.size] += len(text) // (8 if line.font.mono or line.cuts else 1)
        for above, line in pairwise(line for page in pages for line in page.lines):
            # Only a sentence that runs on shows the distance within a paragraph.
            runs_on = line.text[0].islower() and len(above.texts) > 5 and not above.cuts
            if runs_on and above.size == line.size and 0.9 < (line.y - above.y) / line.size < 2.5:
                drops[line.size].append(round(line.y - above.y, 1))
        least = 0.6 * max(sizes.values(), default=0)  # notes in smaller type may outnumber it
        self.body = max((size for size, count in sizes.items() if count > least), default=10.0)
        self._drops = {size: commonest(seen) for size, seen in drops.items() if len(seen) > 1}

    def follows(self, above: Line, line: Line) -> bool:
        """Whether `line` stands right under `above`, in the same size."""
        em, drop = max(above.size, line.size), line.y - above.y
        limit = max(self._drops.get(em, 1.3 * em) + 0.2 * em, 1.3 * em)
        if above.turn != line.turn or not -0.8 * em < drop <= limit:
            return False
        if drop < 0.8 * em:  # a fraction or a large index
            under = drop > 0 and above.left < line.left < above.right
            return under or abs(line.left - above.right) < 2 * em
        least = (0.8 if above.font.mono or line.font.mono else 0.93) * em
        near = line.left < above.right + 8 * em and above.left < line.right + 8 * em
        return near and min(above.size, line.size) > least


def find_units(lines: list[Line], spacing: Spacing) -> Iterator[Unit]:
    """The paragraphs and listings among `lines`."""
    groups: list[list[Line]] = []
    for line in lines:
        if not groups or not spacing.follows(groups[-1][-1], line):
            groups.append([])
        groups[-1].append(line)
    unit = None
    for group in groups:
        margin = _margin(group)
        for line in group:
            code = is_code(line)
            if unit and code and unit.kind == "code" and _same_listing(unit.lines[-1], line):
                unit.margin = min(unit.margin, line.left)
            elif unit and line is not group[0] and _same_paragraph(unit, line, code, margin):
                above = unit.lines[-1]
                early = line.y > above.y + 0.8 * line.size and not _is_full(above, line, margin)
                above.short = early or has_leader(above.text)
                unit.kind, unit.margin = "paragraph", margin
            else:
                if unit:
                    yield unit
                unit = Unit("code", [], line.left) if code else Unit("paragraph", [], margin)
            unit.lines.append(line)
    if unit:
        yield unit


def _margin(group: list[Line]) -> float:
    """Where full lines end. A few may stick out, and a list without bullets has none."""
    rights = sorted([line.right for line in group])
    ragged = len(group) > 2 and rights[-1] - rights[-2] > 1
    if ragged and all(line.text[0].isupper() or line.text[0].isdigit() for line in group):
        return math.inf
    return rights[-1 - len(rights) // 5]


def _is_full(line: Line, following: Line, margin: float) -> bool:
    """Whether `line` ended because the next word had no room."""
    cjk = following.text[0] >= "\u2e80"
    need = 2 * following.sizes[0] if cjk else following.rights[0] - following.lefts[0]
    room = line.right + need + 1.5 * line.size < margin or line.right - line.left < 9 * line.size
    return line.text[-1] == HYPHEN or not room


def _same_listing(above: Line, line: Line) -> bool:
    em = max(above.size, line.size)
    return -0.5 * em < line.y - above.y < 4.2 * em and min(above.size, line.size) > 0.5 * em


def _same_paragraph(unit: Unit, line: Line, code: bool, margin: float) -> bool:
    """Whether `line`, which stands right under `unit`, goes on with it as a paragraph."""
    first, above, em = unit.lines[0], unit.lines[-1], line.size
    full, ended = _is_full(above, line, margin), _SENTENCE_END.search(above.text[-8:])
    if unit.kind == "code":  # a paragraph may start with a line of code words
        flush = above.right > margin - 2 * em and abs(above.left - line.left) < 1
        return above is first and full and flush and not code
    if code:
        flush = above.right > margin - 4 * em and line.left < above.left + 2 * em
        return full and flush and above.text[-1] != ":"
    if len(line.texts) > 1 and MARKER.fullmatch(line.texts[0]):
        listed = MARKER.fullmatch(first.texts[0]) and abs(first.left - line.left) < em
        return full and not (ended or listed or line.text[0] in BULLETS or 1 in line.cuts)
    if above.font is not line.font and not above.font.mono and above.text[-1] != HYPHEN:
        bolder = above.font.bold != line.font.bold
        if set(above.fonts).isdisjoint(line.fonts) and (bolder or not full):
            return False
        if bolder and not full and all(font.bold for font in above.fonts):
            return False
    if not ended:
        return True
    hangs = above is first and (above.cuts or MARKER.fullmatch(above.texts[0]))
    indented = line.left > above.left + 0.6 * em and not hangs
    return full and not indented and (above is first or line.left > above.left - 0.6 * em)


def join_broken(pages: list[list[Unit]], body: float) -> None:
    """Mend the sentences that a column's end, a figure or a page's end breaks.

    A sentence that runs onto the next page moves there, so that each page shows all of its words.
    """
    waiting: Unit | None = None
    home: list[Unit] = []
    floated = False  # a caption has come since `waiting`
    for before, page in pairwise([[], *pages]):
        if before and page and before[-1].kind == page[0].kind == "code":
            keep_indentation(before[-1], page[0])
        if home is not before and not any(unit.kind == "table" for unit in before):
            waiting = None
        for unit in page:
            if unit.kind != "paragraph":
                waiting = waiting if unit.kind == "table" else None
                continue
            if CAPTION.match(unit.lines[0].text):
                floated = True
                continue
            if waiting and _continues(waiting, unit.lines[0], home is page and not floated):
                if home is page:
                    waiting.lines += unit.lines
                    unit.lines, waiting.lines = waiting.lines, []
                else:
                    unit.lines[:0] = _take_last_sentence(waiting)
            elif waiting and _is_body(waiting, body) and not _is_body(unit, body):
                continue
            waiting, home, floated = unit, page, False
    for page in pages:
        page[:] = [unit for unit in page if unit.lines]


def _is_body(unit: Unit, body: float) -> bool:
    """Whether a paragraph is running text, and not a footnote or a label in a figure."""
    first = unit.lines[0]
    return abs(first.size - body) < 0.04 * body and (len(unit.lines) > 1 or len(first.text) > 30)


def _continues(unit: Unit, line: Line, direct: bool) -> bool:
    """Whether `line` goes on with `unit`. `direct` says that no page end or figure parts them."""
    last, em = unit.lines[-1], line.size
    under = direct and line.y > last.y and line.left < last.right
    if abs(last.size - em) > 0.04 * em or last.turn != line.turn or has_leader(last.text):
        return False
    if _SENTENCE_END.search(last.text[-8:]) or MARKER.fullmatch(line.texts[0]):
        return False
    if under or not _is_full(last, line, unit.margin - 2 * em):
        return last.text[-1] == HYPHEN
    if len(unit.lines) == 1:
        return line.text[0].islower() and last.right - last.left > 18 * em
    justified = last.right > unit.margin - em and abs(unit.lines[-2].right - last.right) < em
    return line.text[0].islower() or (justified and last.font is line.font)


def _take_last_sentence(unit: Unit) -> list[Line]:
    lines, after = unit.lines, ""
    for index in reversed(range(len(lines))[-MAX_MOVED:]):
        line = lines[index]
        for at in range(len(line.texts), 0, -1):
            text = line.texts[at - 1]
            if text[-1] == "。" or (text[-1] in ".!?" and len(text) > 3 and after[:1].isupper()):
                unit.lines = [*lines[:index], Line(line, 0, at)]
                return ([Line(line, at, None)] if line.texts[at:] else []) + lines[index + 1 :]
            after = text
    unit.lines = lines[:-1] if len(lines) > MAX_MOVED else []
    return lines[len(unit.lines) :]
