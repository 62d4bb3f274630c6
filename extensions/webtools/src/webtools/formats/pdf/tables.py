"""Tables: rows whose cells line up in columns, and that are not something else."""

import re
from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from webtools.formats.pdf.cells import MAX_COLUMNS, Cell, Row, Rules, add_cuts, find_runs
from webtools.formats.pdf.code import is_code
from webtools.formats.pdf.lines import MARKER, Grid, Line, Page, Unit, has_leader

_ASIDE = re.compile(r"#+ |//|/\*|<-|\[[A-Za-z ]+\]$")  # a comment, or a label like [Function]
_FORMULA = re.compile(r"^[=⇒⇔] |.=$|[∂∑∫\uf8e0-\uf8ff]")


def find_tables(page: Page) -> Iterator[Unit | list[Line]]:
    """The page's tables, and the runs of other lines around them."""
    lines, done = page.lines, 0
    if any(line.cuts for line in lines):
        rules = Rules([box.turned(page.turn) for box in page.shapes])
        add_cuts(lines, rules)
        pieces = [piece for line in lines for piece in line.pieces()]
        firsts = accumulate((len(line.cuts) + 1 for line in lines), initial=0)
        line_at = {piece: index for index, piece in enumerate(firsts)}
        for rows in filter(None, find_runs(pieces, rules)):
            start, end = line_at.get(rows[0][0].start), line_at.get(rows[-1][-1].end)
            if start is not None and end and (found := _table(rows, rules, opens_page=not start)):
                yield lines[done:start]
                yield found
                done = end
    yield lines[done:]


def _table(rows: list[Row], rules: Rules, opens_page: bool) -> Unit | list[Line] | None:
    full = [row for row in rows if len(row) > 1]
    left, right = min(row[0].left for row in full), min(row[-1].right for row in full)
    ruled = rules.between(rows[0][0].bottom, rows[-1][0].top, left, right)
    if len(full) < (2 if ruled else 3) or not _lines_up(full, ruled) or _is_other(full, ruled):
        return None
    grid = _grid(rows)
    columns = list(zip(*grid, strict=True))
    filled = sum(bool(cell) for cells in grid for cell in cells) / (len(grid) * len(columns))
    if len(columns) < 2 or (filled < 0.4 and not ruled):
        return None
    lines = [line for column in columns for cell in column for line in cell]
    if len(grid) > 4 and all(_most(map(_runs_on, column)) for column in columns):
        return lines  # columns of running text, drawn line by line across the page
    first, second = ([(c[0].font, c[0].text[0].isdigit()) for c in row if c] for row in grid[:2])
    if len(columns) == 2 and not ruled and not first[-1][0].bold:
        meanings = list(filter(None, columns[1]))
        if _most(cell[-1].text[-1] in ".:)" for cell in meanings) or max(map(len, meanings)) > 3:
            return Unit("terms", lines, rows=grid)
    parted = [
        rules.between(max(c.bottom for c in above), min(c.top for c in row), cell.left, cell.right)
        for above, row in pairwise(rows)
        for cell in row[:1]
    ]
    header = first != second or (parted[0] and not opens_page)
    return Unit("table", lines, level=header, rows=_unwrap(grid, parted) if _most(parted) else grid)


def _most(values: Iterable[object]) -> bool:
    return sum(1 if value else -1 for value in values) > 0


def _runs_on(cell: list[Line]) -> bool:
    return len(cell) == 1 and len(cell[0].texts) > 4 and cell[0].text[0].islower()


def _lines_up(rows: list[Row], ruled: bool) -> bool:
    """Whether most cells share their left, middle or right with other cells."""

    def edges(cell: Cell) -> list[tuple[int, int]]:
        xs = cell.left, (cell.left + cell.right) / 2, cell.right
        short = len(cell.lines[0].texts) < 5  # lines of prose all end at the margin
        return list(enumerate([round(x / 2) for x in xs[: 2 + short]]))

    cells = [edges(cell) for row in rows for cell in row[1:]]
    counts = Counter(edge for cell in cells for edge in cell)
    least = 2 if len(rows) < 6 else 3
    aligned = sum(max(map(counts.__getitem__, cell)) >= least for cell in cells)
    return aligned >= (0.5 if ruled else 0.7) * len(cells)


def _is_other(rows: list[Row], ruled: bool) -> bool:
    """Whether the rows are a table of contents, code, a formula, a list, footnotes or addresses."""
    lines = [line for row in rows for cell in row for line in cell.lines]
    texts = [[cell.lines[0].text for cell in row] for row in rows]
    worded = (line for line in lines if any(map(str.isalpha, line.text)))
    formulas = sum(any(map(_FORMULA.search, row)) for row in texts)
    if (
        3 * sum(has_leader(line.text) for line in lines) > len(rows)
        or (any(map(is_code, lines)) and all(map(is_code, worded)))
        or (len(rows) < 9 and 3 * formulas > len(rows))
        or not _most(any(map(str.isalnum, "".join(row))) for row in texts)
    ):
        return True
    return not ruled and (
        2 * formulas > len(rows)
        or _most(_ASIDE.match(row[-1]) for row in texts)
        or _most(len(row) == 2 and MARKER.fullmatch(row[0]) for row in texts)
        or all(len(row) == 2 and row[0] == str(n) for n, row in enumerate(texts, 1))
        or _most(row[0].size < 0.85 * row[1].size for row in rows)
        or _most(min(len(cell.lines) for cell in row) > 2 for row in rows)
    )


def _grid(rows: list[Row]) -> Grid:
    """Put each cell in its column. Narrow cells find the columns, since a wide one may span."""
    columns: list[list[float]] = []
    cells = (cell for row in rows if len(row) > 1 for cell in row)
    for cell in sorted(cells, key=lambda cell: cell.right - cell.left):
        met = [edges for edges in columns if edges[0] <= cell.right and cell.left <= edges[1]]
        if len(met) == 1:
            met[0][:] = min(met[0][0], cell.left), max(met[0][1], cell.right)
        elif not met and len(columns) < 2 * MAX_COLUMNS:
            columns.append([cell.left, cell.right])
    ends = sorted(right for _, right in columns)[:-1]
    places = [[bisect_left(ends, cell.left + 0.1) for cell in row] for row in rows]
    # Neighbours that no row fills together are one column, such as a header beside its numbers.
    starts: list[int] = []
    for b, a in sorted({(b, a) for row in places for a, b in pairwise(row) if a < b}):
        if not starts or starts[-1] <= a:
            starts.append(b)
    grid: Grid = [[[] for _ in range(len(starts) + 1)] for _ in rows]
    for row, indices, slots in zip(rows, places, grid, strict=True):
        for cell, index in zip(row, indices, strict=True):
            slots[bisect(starts, index)] += cell.lines
    return grid


def _unwrap(grid: Grid, parted: list[bool]) -> Grid:
    """Where rules part the rows, a partial row without a rule above it belongs to the last one."""
    merged = grid[:1]
    for cells, rule in zip(grid[1:], parted, strict=True):
        if rule or (all(cells) and all(merged[-1])):
            merged.append(cells)
        else:
            for cell, more in zip(merged[-1], cells, strict=True):
                cell += more
    return merged
