"""The cells and rows of what may be tables.

Nearly every program draws a table cell by cell, so the drawing order gives even wrapped cells.
A piece is the part of a line between two wide gaps.
"""

from collections.abc import Iterator

from webtools.formats.pdf.lines import CAPTION, Line
from webtools.formats.pdf.rules import MAX_COLUMNS, SLACK, Rules

# From one row to the next:
MAX_ROW_GAP = 3.6
MAX_ROW_OVERLAP = 3  # a cell that spans rows reaches into the next one
MAX_GROWTH = 1.14  # times the size of the row above; larger type is a heading
FRAME_GAP = 2  # from the first or last row to the rule that frames the table

# A row of one cell, which names the group of rows under it:
MAX_LABELS = 3  # that follow one another
LABEL_WIDTH = 0.7  # of the table's width, at most
LABEL_OUTDENT = 2
LABEL_GAP = 2  # above it, unless the rows are as far apart
LABEL_GAP_RATIO = 1.4  # times the widest gap between rows

# From one cell of a row to the next:
MAX_DROP = 0.7  # below the row's last line
MAX_SPANNING_DROP = 2  # for a cell that is centred on several rows
MAX_RISE = 1.5  # of a cell's last line above the row's first
REACH = 2  # of a centred cell above the row, beyond what it reaches below

# From one line of a cell to the next:
MIN_STEP, MAX_STEP = 0.5, 2.4
NUMBER_STEP = 1.3  # a number further down is the next row's
MAX_OUTDENT = 2
MAX_LINE_GROWTH = 1.2  # times the size of the line above
CENTRED = 2  # points between the middles of two lines
SAME_STEP = 0.05
HEAD_ROOM = 0.6  # a first cell may start this far above the rest of its row


class Stack:
    """Pieces under one another, which may be a cell. The first is at `start` among the page's."""

    __slots__ = ("bottom", "end", "left", "lines", "right", "size", "start", "top")

    def __init__(self, lines: list[Line], start: int = 0) -> None:
        first = lines[0]
        self.lines, self.start, self.end = lines, start, start + len(lines)
        self.top, self.bottom, self.size = first.y, lines[-1].y, first.size
        self.left, self.right = first.left, first.right
        if len(lines) > 1:
            self.left = min([line.left for line in lines])
            self.right = max([line.right for line in lines])


Row = list[Stack]


class Run:
    """Rows under one another. It starts and ends with a row of several cells."""

    def __init__(self, first: Row) -> None:
        self.rows = [first]
        self._labels: list[Row] = []  # rows of one cell, which count once a full row follows
        self._left, self._right = first[0].left, first[-1].right
        self._widest_gap = 0.0

    def take(self, row: Row) -> bool:
        """Add `row` if it goes on with the run, and return whether it does."""
        above = (self._labels or self.rows)[-1]
        gap = min(cell.top for cell in row) - max(cell.bottom for cell in above)
        if row[0].start != above[-1].end or not self._is_next_row(row, gap):
            return False
        if len(row) > 1:
            self.rows += *self._labels, row
            self._labels = []
            self._left = min(self._left, row[0].left)
            self._right = max(self._right, row[-1].right)
        elif self._is_label(row[0], gap):
            self._labels.append(row)
        else:
            return False
        self._widest_gap = max(self._widest_gap, gap)
        return True

    def _is_next_row(self, row: Row, gap: float) -> bool:
        em = row[0].size
        near = -MAX_ROW_OVERLAP * em < gap < MAX_ROW_GAP * em
        under = row[0].left < self._right and row[-1].right > self._left
        return near and under and em < MAX_GROWTH * max(cell.size for cell in self.rows[-1])

    def _is_label(self, cell: Stack, gap: float) -> bool:
        if len(self._labels) == MAX_LABELS or CAPTION.match(cell.lines[0].text):
            return False
        narrow = cell.right - cell.left < LABEL_WIDTH * (self._right - self._left)
        inside = cell.left > self._left - LABEL_OUTDENT * cell.size
        near = gap < max(LABEL_GAP * cell.size, LABEL_GAP_RATIO * self._widest_gap)
        return narrow and inside and near


def find_runs(pieces: list[Line], rules: Rules) -> list[list[Row]]:
    runs: list[Run] = []
    run = None
    for row in _rows(pieces, rules):
        if run and run.take(row):
            continue
        run = Run(row) if len(row) > 1 else None
        if run:
            runs.append(run)
    return [rows for run in runs for rows in _parted_at_frame(run.rows, rules)]


def _parted_at_frame(rows: list[Row], rules: Rules) -> list[list[Row]]:
    """Lines above a table's top rule or below its last are no rows if they start left of it."""
    em = rows[0][0].size
    frame = rules.frame(rows[0][0].top - FRAME_GAP * em, rows[-1][0].bottom + FRAME_GAP * em)
    if not frame:
        return [rows]
    inside = [index for index, row in enumerate(rows) if frame.top < row[0].top < frame.bottom]
    outdented = [row[0].left < frame.left - LABEL_OUTDENT * em for row in rows]
    if len(inside) < 2 or any(outdented[index] for index in inside):
        return [rows]
    start = inside[0] if any(outdented[: inside[0]]) else 0
    end = inside[-1] + 1 if any(outdented[inside[-1] :]) else len(rows)
    parts = []
    for part in rows[:start], rows[start:end], rows[end:]:
        if full := [index for index, row in enumerate(part) if len(row) > 1]:
            parts.append(part[full[0] : full[-1] + 1])
    return parts


def _rows(pieces: list[Line], rules: Rules) -> Iterator[Row]:
    """Group the pieces that stand side by side. Any other piece is a row of one cell."""
    at = 0
    while at < len(pieces):
        row = _row(pieces, at, rules)
        start = at + _lines_above(row)
        if start > at:
            # More than these would end a run anyway.
            for index in range(at, start)[-MAX_LABELS - 1 :]:
                yield [Stack([pieces[index]], index)]
            row[0] = Stack(pieces[start : row[0].end], start)
        yield row
        at = row[-1].end


def _row(pieces: list[Line], start: int, rules: Rules) -> Row:
    row = [_stack(pieces, start, None, rules)]
    top, bottom = row[0].top, row[0].bottom
    while (at := row[-1].end) < len(pieces) and len(row) <= MAX_COLUMNS:
        last, piece = pieces[at - 1], pieces[at]
        em = piece.size
        if piece.left < last.right - SLACK or piece.turn != last.turn:
            break
        may_span_rows = len(row) > 1 and not _has_neighbour(pieces, at)
        if piece.y > bottom + (MAX_SPANNING_DROP if may_span_rows else MAX_DROP) * em:
            break
        fence = last.right if len(row) == 1 else row[-1].right
        cell = _stack(pieces, at, fence, rules)
        # A cell starts level with its row, or is centred on it, or is short and ends with it.
        reach = max(cell.bottom - bottom, REACH * em) + REACH * em
        if cell.bottom < top - MAX_RISE * em or cell.top < top - reach:
            break
        row.append(cell)
        top, bottom = min(top, cell.top), max(bottom, cell.bottom)
    return row


def _stack(pieces: list[Line], start: int, fence: float | None, rules: Rules) -> Stack:
    """The pieces from `start` that stand under one another, to the right of `fence`."""
    end = start + 1
    while end < len(pieces):
        above, piece = pieces[end - 1], pieces[end]
        em = piece.size
        if not MIN_STEP < (piece.y - above.y) / em < MAX_STEP:
            break
        if piece.left > above.right + em or piece.right < above.left:
            break
        if fence is not None and (piece.left < fence or not _wraps(pieces, start, end)):
            break
        if rules.between(above.y, piece.y, above.left, above.right):
            break
        end += 1
    return Stack(pieces[start:end], start)


def _wraps(pieces: list[Line], start: int, at: int) -> bool:
    """Whether the piece `at` goes on with the cell from `start`, which is not its row's first."""
    above, piece = pieces[at - 1], pieces[at]
    em = piece.size
    centred = abs(piece.left + piece.right - above.left - above.right) / 2 < CENTRED
    flush_left = piece.left > pieces[start].left - MAX_OUTDENT * em
    flush_right = abs(piece.right - above.right) < SLACK
    if not (centred or flush_left or flush_right):
        return False
    if em > MAX_LINE_GROWTH * above.size or _has_neighbour(pieces, at):
        return False
    return (piece.y - above.y) / em <= NUMBER_STEP or any(map(str.isalpha, piece.text))


def _has_neighbour(pieces: list[Line], index: int) -> bool:
    return index + 1 < len(pieces) and abs(pieces[index + 1].y - pieces[index].y) < SLACK


def _lines_above(row: Row) -> int:
    """How many lines of the first cell stand above the row, and are no part of it."""
    lines, em = row[0].lines, row[0].size
    at = len(lines) - 1
    if len(row) == 1 or not at:
        return at
    top = min(cell.top for cell in row[1:])
    bottom = max(cell.bottom for cell in row[1:])
    overhang = max(lines[-1].y - bottom, 0)  # a centred cell reaches as far above
    step = lines[-1].y - lines[-2].y
    while at and (above := lines[at - 1]).right < row[1].left:
        evenly_spaced = abs(lines[at].y - above.y - step) < SAME_STEP * em
        if above.y < top - HEAD_ROOM * em - (overhang if evenly_spaced else 0):
            break
        at -= 1
    return at
