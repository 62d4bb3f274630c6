"""The cells and rows of what may be tables.

Nearly every program draws a table cell by cell, so the drawing order gives even wrapped cells.
"""

from bisect import bisect
from collections.abc import Iterator
from itertools import compress

from webtools.formats.pdf.lines import BULLETS, CAPTION, Box, Line, has_leader

MAX_COLUMNS = 60
MAX_SINGLES = 3  # rows of one cell that may follow one another
MAX_RULES = 2000  # a page with more holds a drawing


class Cell:
    def __init__(self, pieces: list[Line], start: int, end: int) -> None:
        self.lines = lines = pieces[start:end]
        self.start, self.end = start, end
        self.left = min([line.left for line in lines])
        self.right = max([line.right for line in lines])
        self.top, self.bottom, self.size = lines[0].y, lines[-1].y, lines[0].size


Row = list[Cell]


class Rules:
    """The drawn lines of a page, and the edges of its filled rectangles."""

    def __init__(self, shapes: list[Box]) -> None:
        self.upright = [b for b in shapes if b.right - b.left < 3 and b.bottom - b.top > 6]
        self._level: list[tuple[float, float, float]] = []  # y, left, right
        wide = (box for box in shapes if box.right - box.left > 8)
        edges = {(round(y, 0), b.left, b.right) for b in wide for y in (b.top, b.bottom)}
        for y, left, right in sorted(edges):
            if self._level and self._level[-1][0] == y and left < self._level[-1][2] + 2:
                _, left, end = self._level.pop()  # a rule is often drawn one cell at a time
                right = max(right, end)
            self._level.append((y, left, right))

    def between(self, top: float, bottom: float, left: float, right: float) -> bool:
        """Whether a rule, longer than an underline, spans `left` to `right` between two heights."""
        start = bisect(self._level, (top,))
        for y, a, b in self._level[start : start + 40]:
            if y >= bottom or (a < left + 1 and b > right - 1 and b - a > right - left + 3):
                return y < bottom
        return False


def add_cuts(lines: list[Line], rules: Rules) -> None:
    """Part words at a narrow gap too, if a rule runs through it or a column starts after it."""
    found: list[tuple[Line, int]] = []
    by_height = sorted(lines, key=lambda line: line.y)
    heights = [line.y for line in by_height]
    for box in rules.upright[:MAX_RULES]:
        x, start = (box.left + box.right) / 2, bisect(heights, box.top + 2)
        for line in by_height[start : min(bisect(heights, box.bottom), start + 200)]:
            if 0 < (at := bisect(line.lefts, x)) < len(line.lefts):
                line.rights[at - 1] = min(line.rights[at - 1], x)  # it may overflow its cell
                found.append((line, at))
    near = {n for at, line in enumerate(lines) if line.cuts for n in (at - 1, at, at + 1)}
    for index in near - {-1, len(lines)}:
        line, around = lines[index], lines[max(index - 5, 0) : index + 6]
        gaps: list[tuple[float, float]] = []
        for at in () if has_leader(line.text) else range(1, min(len(line.texts), MAX_COLUMNS)):
            mono = line.fonts[at].mono and line.fonts[at - 1].mono
            wide = line.lefts[at] - line.rights[at - 1] > (0.65 if mono else 0.4) * line.sizes[at]
            if (wide or line.seams[at]) and at not in line.cuts:
                gaps = gaps or [(x.rights[n - 1], x.lefts[n]) for x in around for n in x.cuts[:20]]
                if _starts_column(line, at, around, gaps):
                    found.append((line, at))
    for line, at in found:
        line.cuts.append(at)
    for line in lines:
        if line.cuts:
            bullet = line.cuts == [1] and line.texts[0] in BULLETS
            line.cuts = [] if bullet else sorted(set(line.cuts))


def _starts_column(
    line: Line, at: int, around: list[Line], gaps: list[tuple[float, float]]
) -> bool:
    """Whether the narrow gap before a word lines up with gaps in the lines around it."""
    start, end, seam = line.rights[at - 1], line.lefts[at], line.seams[at]
    if sum([abs(right - end) < 0.5 for _, right in gaps]) > (not seam):
        return True
    if not seam or line.fonts[at - 1] is not line.fonts[at] or end - start < 0.15 * line.sizes[at]:
        return False
    if sum(left < start + 1 and end < right + 1 for left, right in gaps) > 1:
        return True
    return sum([*compress(x.lefts[1:20], x.seams[1:20])].count(end) for x in around) > 4


def find_runs(pieces: list[Line], rules: Rules) -> Iterator[list[Row]]:
    """Runs of rows under one another. They start and end with a row of several cells."""
    run: list[Row] = []
    singles: list[Row] = []
    left = right = widest = 0.0
    for row in _rows(pieces, rules):
        first, em = row[0], row[0].size
        if run:
            above = (singles or run)[-1]
            drop = min(cell.top for cell in row) - max(cell.bottom for cell in above)
            fits = first.start == above[-1].end and -3 * em < drop < 3.6 * em
            fits &= first.left < right and row[-1].right > left
            fits &= em < 1.14 * max(cell.size for cell in run[-1])
            if len(row) == 1:  # the name of a group of rows
                fits &= first.right - first.left < 0.7 * (right - left)
                fits &= first.left > left - 2 * em and drop < max(2 * em, 1.4 * widest)
                fits &= len(singles) < MAX_SINGLES and not CAPTION.match(first.lines[0].text)
            widest = max(widest, drop)
            if not fits:
                yield run
                run, singles, widest = [], [], 0
        if len(row) > 1:
            left = min(left, first.left) if run else first.left
            right = max(right, row[-1].right) if run else row[-1].right
            run += *singles, row
            singles = []
        elif run:
            singles.append(row)
    yield run


def _rows(pieces: list[Line], rules: Rules) -> Iterator[Row]:
    """Group the pieces that stand side by side. Any other piece is a row of one cell."""
    at = 0
    while at < len(pieces):
        row = [_stack(pieces, at, None, rules)]
        top, bottom = row[0].top, row[0].bottom
        while (end := row[-1].end) < len(pieces) and len(row) <= MAX_COLUMNS:
            last, piece, em = pieces[end - 1], pieces[end], pieces[end].size
            spans = len(row) > 1 and not _has_neighbour(pieces, end)  # it may span later rows
            below = piece.y > bottom + (2 if spans else 0.7) * em
            if below or piece.left < last.right - 1 or piece.turn != last.turn:
                break
            cell = _stack(pieces, end, last.right if len(row) == 1 else row[-1].right, rules)
            # A cell starts level with its row, or is centred on it, or is short and ends with it.
            reach = max(cell.bottom - bottom, 2 * em) + 2 * em
            if cell.bottom < top - 1.5 * em or cell.top < top - reach:
                break
            row.append(cell)
            top, bottom = min(top, cell.top), max(bottom, cell.bottom)
        start = at + _lines_above(row)
        yield from ([Cell(pieces, n, n + 1)] for n in range(at, start)[-MAX_SINGLES - 1 :])
        yield [Cell(pieces, start, row[0].end), *row[1:]] if start > at else row
        at = row[-1].end


def _stack(pieces: list[Line], start: int, fence: float | None, rules: Rules) -> Cell:
    """The pieces from `start` that stand under one another, to the right of `fence`."""
    end = start + 1
    while end < len(pieces):
        above, piece, em = pieces[end - 1], pieces[end], pieces[end].size
        drop = (piece.y - above.y) / em
        if not 0.5 < drop < 2.4 or piece.left > above.right + em or piece.right < above.left:
            break
        if fence is not None:
            centred = abs(piece.left + piece.right - above.left - above.right) < 4
            flush = piece.left > pieces[start].left - 2 * em or abs(piece.right - above.right) < 1
            if piece.left < fence or not (centred or flush) or em > 1.2 * above.size:
                break
            if _has_neighbour(pieces, end) or (
                drop > 1.3 and not any(map(str.isalpha, piece.text))
            ):
                break
        if rules.between(above.y, piece.y, above.left, above.right):
            break
        end += 1
    return Cell(pieces, start, end)


def _has_neighbour(pieces: list[Line], index: int) -> bool:
    return index + 1 < len(pieces) and abs(pieces[index + 1].y - pieces[index].y) < 1


def _lines_above(row: Row) -> int:
    """How many lines of the first cell stand above the row, and are no part of it."""
    lines, em = row[0].lines, row[0].size
    at = len(lines) - 1
    if len(row) > 1:
        top, bottom = min(cell.top for cell in row[1:]), max(cell.bottom for cell in row[1:])
        overhang = max(lines[-1].y - bottom, 0)  # a centred cell reaches as far above
        step = lines[-1].y - lines[at - 1].y
        while at and (above := lines[at - 1]).right < row[1].left:
            even = abs(lines[at].y - above.y - step) < 0.05 * em
            if above.y < top - 0.6 * em - (overhang if even else 0):
                break
            at -= 1
    return at
