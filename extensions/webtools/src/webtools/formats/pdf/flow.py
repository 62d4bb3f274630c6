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
    FIRST_CJK,
    HYPHEN,
    MARKER,
    Line,
    Sheet,
    Unit,
    commonest,
    has_leader,
)

# Finding the body's size:
PLAIN_SIZE = 10.0  # points, for a file without text
BODY_SHARE = 0.6  # of the text in the commonest size; notes in smaller type may outnumber the body
ASIDE_DISCOUNT = 8  # a character of code or of a table counts this many times less

# From one baseline to the next:
MIN_STEP, USUAL_STEP, MAX_STEP = 0.9, 1.3, 2.5
STEP_SLACK = 0.2
SHIFT = 0.8  # a smaller step is a fraction or a large index, within one line
MAX_SHIFT_GAP = 2
MAX_SIDEWAYS = 8
SIZE_RATIO, MONO_SIZE_RATIO = 0.93, 0.8  # of the smaller type to the larger, at least
SAME_SIZE = 0.04

# A line's ends:
MIN_FULL_WIDTH = 9
MIN_LONE_WIDTH = 18  # of a single line that runs on in another column
WORD_ROOM = 1.5  # needed beside the next word's width, for it to have fitted
NEAR_MARGIN = 2
NEAR_MARGIN_BEFORE_CODE = 4
INDENT = 0.6
SLACK = 1  # points

# From one line of a listing to the next:
MAX_LISTING_RISE, MAX_LISTING_STEP = 0.5, 4.2
LISTING_SIZE_RATIO = 0.5

MIN_BODY_CHARS = 30  # a shorter line on its own is a label
MAX_MOVED = 12  # lines of a sentence that moves to the next page

_SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)\]）」]*[\d⁰¹²³⁴-⁹]{0,2}$")


class Spacing:
    """A document's usual font size, and its usual distance between lines for each size."""

    def __init__(self, sheets: list[Sheet]) -> None:
        self.body = _body_size(sheets)
        steps: dict[float, list[float]] = defaultdict(list)
        for above, line in pairwise(line for sheet in sheets for line in sheet.lines):
            # Only a sentence that runs on shows the distance within a paragraph.
            runs_on = line.text[0].islower() and len(above.texts) > 5 and not above.cuts
            step = line.y - above.y
            if runs_on and above.size == line.size and MIN_STEP < step / line.size < MAX_STEP:
                steps[line.size].append(round(step, 1))
        self._steps = {size: commonest(seen) for size, seen in steps.items() if len(seen) > 1}

    def follows(self, above: Line, line: Line) -> bool:
        """Whether `line` stands right under `above`, in the same size."""
        smaller, em = (above.size, line.size) if above.size < line.size else (line.size, above.size)
        step = line.y - above.y
        if above.turn != line.turn or step <= -SHIFT * em:
            return False
        usual = USUAL_STEP * em
        if step > usual and step > self._steps.get(em, usual) + STEP_SLACK * em:
            return False
        if step < SHIFT * em:
            under = step > 0 and above.left < line.left < above.right
            return under or abs(line.left - above.right) < MAX_SHIFT_GAP * em
        ratio = MONO_SIZE_RATIO if above.font.mono or line.font.mono else SIZE_RATIO
        reach = MAX_SIDEWAYS * em
        near = line.left < above.right + reach and above.left < line.right + reach
        return near and smaller > ratio * em


def _body_size(sheets: list[Sheet]) -> float:
    # What comes last is often set differently. A repeated footer counts once, since it could
    # outweigh the words of slides.
    front = sheets[: 2 * len(sheets) // 3 + 1]
    distinct = {line.text: line for sheet in front for line in sheet.lines}
    amounts: Counter[float] = Counter()
    for text, line in distinct.items():
        amounts[line.size] += len(text) // (ASIDE_DISCOUNT if line.font.mono or line.cuts else 1)
    least = BODY_SHARE * max(amounts.values(), default=0)
    return max((size for size, amount in amounts.items() if amount > least), default=PLAIN_SIZE)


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
                is_lower = line.y > above.y + SHIFT * line.size
                ends_early = is_lower and not _is_full(above, line, margin)
                above.short = ends_early or has_leader(above.text)
                unit.kind, unit.margin = "paragraph", margin
            else:
                if unit:
                    yield unit
                unit = Unit("code", [], line.left) if code else Unit("paragraph", [], margin)
            unit.lines.append(line)
    if unit:
        yield unit


def _margin(group: list[Line]) -> float:
    """Where full lines end. A fifth may stick out, and a list without bullets has no full line."""
    rights = sorted([line.right for line in group])
    ragged = len(group) > 2 and rights[-1] - rights[-2] > SLACK
    if ragged and all(line.text[0].isupper() or line.text[0].isdigit() for line in group):
        return math.inf
    return rights[-1 - len(rights) // 5]


def _is_full(line: Line, following: Line, margin: float) -> bool:
    """Whether `line` ended because the next word had no room."""
    if line.text[-1] == HYPHEN:
        return True
    if line.right - line.left < MIN_FULL_WIDTH * line.size:
        return False
    if following.text[0] >= FIRST_CJK:  # a line may break after any letter or two
        next_word = 2 * following.sizes[0]
    else:
        next_word = following.rights[0] - following.lefts[0]
    return line.right + next_word + WORD_ROOM * line.size >= margin


def _ends_sentence(line: Line) -> bool:
    return not line.text[-1].isalpha() and bool(_SENTENCE_END.search(line.text[-8:]))


def _same_listing(above: Line, line: Line) -> bool:
    em = max(above.size, line.size)
    near = -MAX_LISTING_RISE * em < line.y - above.y < MAX_LISTING_STEP * em
    return near and min(above.size, line.size) > LISTING_SIZE_RATIO * em


def _same_paragraph(unit: Unit, line: Line, code: bool, margin: float) -> bool:
    """Whether `line`, which stands right under `unit`, goes on with it as a paragraph."""
    first, above, em = unit.lines[0], unit.lines[-1], line.size
    full = _is_full(above, line, margin)
    if unit.kind == "code":  # a paragraph may start with a line of code words
        flush = above.right > margin - NEAR_MARGIN * em and abs(above.left - line.left) < SLACK
        return above is first and full and flush and not code
    if code:  # or it may have one in its middle
        at_margin = above.right > margin - NEAR_MARGIN_BEFORE_CODE * em
        flush = line.left < above.left + NEAR_MARGIN * em
        return full and at_margin and flush and above.text[-1] != ":"
    if line.text[0] in BULLETS and len(line.text) > 1:
        return False
    if len(line.texts) > 1 and MARKER.fullmatch(line.texts[0]):
        # A dash or a number may also come first in a line by chance.
        in_list = MARKER.fullmatch(first.texts[0]) and abs(first.left - line.left) < em
        surely_item = in_list or 1 in line.cuts
        return full and not surely_item and not _ends_sentence(above)
    if above.font is not line.font and _changes_style(above, line, full):
        return False
    if not _ends_sentence(above):
        return True
    hangs = above is first and (above.cuts or MARKER.fullmatch(above.texts[0]))
    indented = line.left > above.left + INDENT * em and not hangs
    outdented = line.left <= above.left - INDENT * em and above is not first
    return full and not indented and not outdented


def _changes_style(above: Line, line: Line, full: bool) -> bool:
    """Whether two lines in different fonts are a heading and its text, or the like."""
    if above.font.mono or above.text[-1] == HYPHEN:
        return False
    weight_changes = above.font.bold != line.font.bold
    if set(above.fonts).isdisjoint(line.fonts):
        return weight_changes or not full
    return weight_changes and not full and all(font.bold for font in above.fonts)


def join_broken(pages: list[list[Unit]], body: float) -> None:
    """Mend the sentences that a column's end, a figure or a page's end breaks.

    A sentence that runs onto the next page moves there, so that each page shows all of its words.
    """
    waiting: Unit | None = None  # the latest paragraph, which the next may go on with
    its_page: list[Unit] = []
    after_caption = False
    for before, page in pairwise([[], *pages]):
        if before and page and before[-1].kind == page[0].kind == "code":
            keep_indentation(before[-1], page[0])
        # A sentence skips a whole page only if a table fills that.
        if its_page is not before and not any(unit.kind == "table" for unit in before):
            waiting = None
        for unit in page:
            if unit.kind != "paragraph":
                waiting = waiting if unit.kind == "table" else None
                continue
            if CAPTION.match(unit.lines[0].text):
                after_caption = True
                continue
            same_page = its_page is page
            if waiting and _continues(waiting, unit.lines[0], same_page and not after_caption):
                if same_page:
                    waiting.lines += unit.lines
                    unit.lines, waiting.lines = waiting.lines, []
                else:
                    unit.lines[:0] = _take_last_sentence(waiting)
            elif waiting and _is_body(waiting, body) and not _is_body(unit, body):
                continue
            waiting, its_page, after_caption = unit, page, False
    for page in pages:
        page[:] = [unit for unit in page if unit.lines]


def _is_body(unit: Unit, body: float) -> bool:
    """Whether a paragraph is running text, and not a footnote or a label in a figure."""
    first = unit.lines[0]
    long_enough = len(unit.lines) > 1 or len(first.text) > MIN_BODY_CHARS
    return long_enough and abs(first.size - body) < SAME_SIZE * body


def _continues(unit: Unit, line: Line, direct: bool) -> bool:
    """Whether `line` goes on with `unit`. `direct` says that no page end or figure parts them."""
    last, em = unit.lines[-1], line.size
    if abs(last.size - em) > SAME_SIZE * em or last.turn != line.turn or has_leader(last.text):
        return False
    if _ends_sentence(last) or MARKER.fullmatch(line.texts[0]):
        return False
    same_column = direct and line.y > last.y and line.left < last.right
    if same_column or not _is_full(last, line, unit.margin - NEAR_MARGIN * em):
        return last.text[-1] == HYPHEN
    if len(unit.lines) == 1:
        return line.text[0].islower() and last.right - last.left > MIN_LONE_WIDTH * em
    justified = last.right > unit.margin - em and abs(unit.lines[-2].right - last.right) < em
    return line.text[0].islower() or (justified and last.font is line.font)


def _take_last_sentence(unit: Unit) -> list[Line]:
    """Remove the unfinished sentence at the end of `unit`, and return its lines."""
    lines = unit.lines
    next_word = ""
    for index in reversed(range(len(lines))[-MAX_MOVED:]):
        line = lines[index]
        for end in range(len(line.texts), 0, -1):
            word = line.texts[end - 1]
            has_stop = word[-1] in ".!?" and len(word) > 3  # a shorter word is an abbreviation
            if word[-1] == "。" or (has_stop and next_word[:1].isupper()):
                unit.lines = [*lines[:index], Line(line, 0, end)]
                rest_of_line = [Line(line, end, None)] if end < len(line.texts) else []
                return rest_of_line + lines[index + 1 :]
            next_word = word
    unit.lines = lines[:-1] if len(lines) > MAX_MOVED else []
    return lines[len(unit.lines) :]
