"""Tables that are not drawn row by row, but by columns, from the bottom up, or in no order.

Only their places show their rows. Columns of prose or of an index also stand side by side, so it
takes a further sign of a table: rules, numbers, a header's font, or room between the rows.
"""

import math
import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from webtools.formats.pdf.cells import MAX_ROW_GAP, Row, Stack
from webtools.formats.pdf.lines import (
    CAPTION,
    MARKER,
    Line,
    TableRow,
    commonest,
    group_by_baseline,
    has_leader,
    most,
)
from webtools.formats.pdf.rules import MAX_COLUMNS, Rules

MIN_ROWS = 3
PROSE_WORDS, PROSE_LINES = 7, 3  # so many long lines under one another are a paragraph
LINE_STEP = 1.45  # lines of a paragraph are closer than this
WRAP_STEP = 0.85  # times the distance between rows; a wrapped line is closer
MIN_FILLED = 0.7  # share of a table's cells
MAX_SIZE_RATIO = 1.3  # of a table's largest type to its smallest

_NUMERIC = re.compile(r"\W{0,2}\d[\d\W]*\w{0,3}")  # perhaps with a sign or a unit
_WORDED = re.compile(r"[^\W\d]{2}")

Band = list[Line]  # the pieces on one baseline, from left to right


def find_scattered(lines: list[Line], rules: Rules) -> Iterator[tuple[list[Row], list[Line]]]:
    """The rows of what may be such tables, each with the lines that it is made of."""
    if all(line.y >= above.y for above, line in pairwise(lines)):
        return  # the page is drawn from the top down
    order = {line: index for index, line in enumerate(lines)}
    for block in _blocks(_outside_prose(lines)):
        if len(block) >= MIN_ROWS and _is_out_of_order(block, order):
            bands = [_pieces(side_by_side) for side_by_side in block]
            rows = _rows(bands, rules)
            if rows and _looks_tabular(rows, rules):
                yield rows, [line for side_by_side in block for line in side_by_side]


def _outside_prose(lines: list[Line]) -> list[Line]:
    found: list[Line] = []
    start = long_lines = 0
    for index, line in enumerate(lines):
        long_lines += len(line.texts) >= PROSE_WORDS and not line.cuts
        following = lines[index + 1] if index + 1 < len(lines) else None
        if not following or not 0 < following.y - line.y < LINE_STEP * line.size:
            if long_lines < PROSE_LINES:
                found += lines[start : index + 1]
            start, long_lines = index + 1, 0
    return found


def _pieces(side_by_side: list[Line]) -> Band:
    pieces = (piece for line in side_by_side for piece in line.pieces())
    return sorted(pieces, key=lambda piece: piece.left)


def _blocks(lines: list[Line]) -> Iterator[list[list[Line]]]:
    """Runs of baselines that have several pieces each, and the wrapped lines among them."""
    block: list[list[Line]] = []
    full: list[Line] = []  # the latest baseline with several pieces
    for side_by_side in group_by_baseline(lines):
        line = side_by_side[0]
        several = len(side_by_side) > 1 or bool(line.cuts)
        if block:
            gap = (line.y - block[-1][0].y) / line.size
            goes_on = gap < MAX_ROW_GAP if several else gap < LINE_STEP and _is_wrapped(line, full)
            if not goes_on or CAPTION.match(line.text):
                yield block
                block = []
        if several:
            full = side_by_side
        if several or block:
            block.append(side_by_side)
    yield block


def _is_wrapped(line: Line, above: list[Line]) -> bool:
    """Whether a line stands under just one of the pieces above."""
    pieces = _pieces(above[:MAX_COLUMNS])
    return sum(piece.left < line.right and line.left < piece.right for piece in pieces) == 1


def _is_out_of_order(block: list[list[Line]], order: dict[Line, int]) -> bool:
    """Whether the drawing goes back up further than a wrapped cell explains."""
    drawn = sorted((order[line], row, line) for row, lines in enumerate(block) for line in lines)
    steps = [after[1] - before[1] for before, after in pairwise(drawn)]
    if most(step < 0 for step in steps if step):
        return True  # from the bottom up
    returns = [at for at, step in enumerate(steps, 1) if -step >= max(len(block) / 2, 2)]
    # Two tables side by side are each drawn row by row, and so have gaps within their lines.
    passes = [drawn[start:end] for start, end in pairwise([0, *returns, len(drawn)])]
    tables = sum(len(one) > 1 and most(line.cuts for _, _, line in one) for one in passes)
    return bool(returns) and not (tables > 1 and tables == len(passes))


def _rows(bands: list[Band], rules: Rules) -> list[Row]:
    """The cells of each row, or nothing if the pieces are not in columns."""
    width = max(map(len, bands))
    if width > MAX_COLUMNS:
        return []
    full = [band for band in bands if len(band) == width]
    lefts = [min(band[column].left for band in full) for column in range(width)]
    rights = [max(band[column].right for band in full) for column in range(width)]
    if any(right > left for right, left in zip(rights, lefts[1:], strict=False)):
        return []
    borders = [(right + left) / 2 for right, left in zip(rights, lefts[1:], strict=False)]
    steps = [band[0].y - above[0].y for above, band in pairwise(bands)]
    wrap_step = WRAP_STEP * max(steps)
    rows: list[TableRow] = []
    for band, step in zip(bands, [math.inf, *steps], strict=True):
        ruled_off = rules.between(band[0].y - step, band[0].y, band[0].left, band[0].right)
        close = step < min(wrap_step, LINE_STEP * band[0].size)
        if ruled_off or not close or len(band) == width:
            rows.append([[] for _ in range(width)])
        for piece in band:
            rows[-1][bisect(borders, (piece.left + piece.right) / 2)].append(piece)
    return [[Stack(lines) for lines in row if lines] for row in rows]


def _looks_tabular(rows: list[Row], rules: Rules) -> bool:
    width = max(map(len, rows))
    cells = [cell.lines[0] for row in rows for cell in row]
    sizes = [cell.size for cell in cells]
    if len(rows) < MIN_ROWS or len(cells) < MIN_FILLED * width * len(rows):
        return False
    if max(sizes) > MAX_SIZE_RATIO * min(sizes) or any(has_leader(cell.text) for cell in cells):
        return False
    full = [[cell.lines[0] for cell in row] for row in rows if len(row) == width]
    columns = list(zip(*full, strict=True))
    if len(full) < 2 or any(most(map(_is_item, column)) for column in columns[1:]):
        return False
    # The scales of a chart have no words in their first row or column.
    if not any(most(_WORDED.search(cell.text) for cell in edge) for edge in (full[0], columns[0])):
        return False

    top, second = rows[0], rows[1]
    ruled = rules.between(top[0].bottom, second[0].top, top[0].left, top[-1].right)
    has_numbers = any(most(_NUMERIC.fullmatch(cell.text) for cell in column) for column in columns)
    has_header = all(cell.font.bold for cell in full[0]) and not full[1][-1].font.bold
    steps = [row[0].top - above[0].bottom for above, row in pairwise(rows)]
    roomy = min(steps) > LINE_STEP * commonest(sizes)
    short = most(len(cell.texts) < PROSE_WORDS for cell in cells)
    return ruled or (short and (has_numbers or has_header or roomy))


def _is_item(piece: Line) -> bool:
    return len(piece.texts) > 1 and bool(MARKER.fullmatch(piece.texts[0]))
