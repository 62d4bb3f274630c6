"""Tables: rows whose cells line up in columns, and that are not something else."""

import re
from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise

from webtools.formats.pdf.cells import Row, Stack, find_runs
from webtools.formats.pdf.code import is_code
from webtools.formats.pdf.fonts import Font
from webtools.formats.pdf.lines import MARKER, SMALL, Line, Sheet, TableRow, Unit, has_leader, most
from webtools.formats.pdf.rules import MAX_COLUMNS, Rules, add_cuts
from webtools.formats.pdf.scattered import find_scattered

MIN_ROWS, MIN_RULED_ROWS = 3, 2
MIN_FILLED = 0.4  # share of the cells of a table without rules
MIN_ALIGNED, MIN_RULED_ALIGNED = 0.7, 0.5  # share of cells that line up with others
ALIGNMENT = 2  # points to which edges are rounded before they are compared
FEW_ROWS = 6  # with fewer, two cells that line up make a column; with more it takes three
PROSE_WORDS = 5  # a line with as many may be running text
MIN_PROSE_ROWS = 5
MAX_FORMULA_ROWS = 8
MAX_BRIEF_LINES = 3  # a cell with more explains its term, and is no value
COLUMN_INSET = 0.1  # points; a cell that starts where a column ends is in the next one

_ASIDE = re.compile(r"#+ |//|/\*|<-|\[[A-Za-z ]{2,}\]$")  # a comment, or a label like [Function]
_FORMULA = re.compile(r"^[=⇒⇔] |.=$|[∂∑∫\uf8e0-\uf8ff]")

Part = Unit | list[Line]  # a table, or lines that are in none


def find_tables(sheet: Sheet) -> Iterator[Part]:
    """The page's tables, and the runs of other lines around them."""
    rules = Rules(sheet.shapes)
    add_cuts(sheet.lines, rules)
    table_of: dict[Line, Unit] = {}
    upright = [line for line in sheet.lines if line.turn == sheet.turn]
    for rows, lines in find_scattered(upright, rules):
        if isinstance(table := _table(rows, rules, opens_page=False), Unit):
            table_of.update(dict.fromkeys(lines, table))
    if not table_of:
        yield from _tables_in_order(sheet.lines, rules, opens_page=True)
        return
    # A scattered table stands where the first of its lines is drawn.
    given: set[int] = set()
    others: list[Line] = []
    for line in sheet.lines:
        if line not in table_of:
            others.append(line)
        elif id(table_of[line]) not in given:
            yield from _tables_in_order(others, rules, opens_page=not given)
            yield table_of[line]
            given.add(id(table_of[line]))
            others = []
    yield from _tables_in_order(others, rules, opens_page=False)


def carry_headers(pages: list[list[Unit]]) -> None:
    """Repeat the header of a table that goes on at the top of the next page without one."""
    for before, page in pairwise(pages):
        if before and page and before[-1].has_header and page[0].kind == "table":
            header, rest = before[-1].rows[0], page[0]
            if not rest.has_header and len(rest.rows[0]) == len(header) and all(header[1:]):
                rest.rows.insert(0, header)
                rest.has_header = True


def _tables_in_order(lines: list[Line], rules: Rules, opens_page: bool) -> Iterator[Part]:
    done = 0
    if any(line.cuts for line in lines):
        pieces = [piece for line in lines for piece in line.pieces()]
        first_pieces = accumulate((len(line.cuts) + 1 for line in lines), initial=0)
        line_at = {piece: index for index, piece in enumerate(first_pieces)}
        for rows in find_runs(pieces, rules):
            start, end = line_at.get(rows[0][0].start), line_at.get(rows[-1][-1].end)
            if len(rows) < MIN_RULED_ROWS or start is None or end is None:
                continue  # a table is made of whole lines
            if found := _table(rows, rules, opens_page and start == 0):
                yield lines[done:start]
                yield found
                done = end
    yield lines[done:]


def _table(rows: list[Row], rules: Rules, opens_page: bool) -> Part | None:
    """The rows as a table or as terms; or their lines in reading order, if they are prose."""
    full = [row for row in rows if len(row) > 1]
    left, right = min(row[0].left for row in full), min(row[-1].right for row in full)
    ruled = rules.between(rows[0][0].bottom, rows[-1][0].top, left, right)
    if len(full) < (MIN_RULED_ROWS if ruled else MIN_ROWS):
        return None
    if not _lines_up(full, ruled) or _is_something_else(full, ruled):
        return None
    grid = _into_columns(rows)
    columns = list(zip(*grid, strict=True))
    filled = sum(bool(cell) for cells in grid for cell in cells) / (len(grid) * len(columns))
    if len(columns) < 2 or (filled < MIN_FILLED and not ruled):
        return None
    lines = [line for column in columns for cell in column for line in cell]
    if len(grid) >= MIN_PROSE_ROWS and all(most(map(_runs_on, column)) for column in columns):
        return lines  # columns of running text, drawn line by line across the page
    if len(columns) == 2 and not ruled and _explains_terms(grid):
        return Unit("terms", lines, rows=grid)
    ruled_off = [_is_ruled_off(above, row, rules) for above, row in pairwise(rows)]
    # At the top of a page, a rule under the first row may just part two rows of a longer table.
    has_header = _looks(grid[0]) != _looks(grid[1]) or (ruled_off[0] and not opens_page)
    if most(ruled_off):
        grid = _unwrap(grid, ruled_off)
    return Unit("table", lines, rows=grid, has_header=has_header)


def _runs_on(cell: list[Line]) -> bool:
    return len(cell) == 1 and len(cell[0].texts) >= PROSE_WORDS and cell[0].text[0].islower()


def _explains_terms(grid: list[TableRow]) -> bool:
    """Whether the second of two columns is in sentences, under no bold header."""
    if (grid[0][1] or grid[0][0])[0].font.bold:
        return False
    meanings = [meaning for _, meaning in grid if meaning]
    in_sentences = most(cell[-1].text[-1] in ".:)" for cell in meanings)
    return in_sentences or max(map(len, meanings)) > MAX_BRIEF_LINES


def _looks(cells: TableRow) -> list[tuple[Font, bool]]:
    """Each cell's font, and whether it is a number."""
    return [(cell[0].font, cell[0].text[0].isdigit()) for cell in cells if cell]


def _is_ruled_off(above: Row, row: Row, rules: Rules) -> bool:
    top, bottom = max(cell.bottom for cell in above), min(cell.top for cell in row)
    return rules.between(top, bottom, row[0].left, row[0].right)


def _lines_up(rows: list[Row], ruled: bool) -> bool:
    """Whether most cells share their left, middle or right with other cells."""
    cells = [_edges(cell) for row in rows for cell in row[1:]]
    counts = Counter(edge for edges in cells for edge in edges)
    least = 2 if len(rows) < FEW_ROWS else 3
    aligned = sum(any(counts[edge] >= least for edge in edges) for edges in cells)
    return aligned >= (MIN_RULED_ALIGNED if ruled else MIN_ALIGNED) * len(cells)


def _edges(cell: Stack) -> list[tuple[str, int]]:
    middle = (cell.left + cell.right) / 2
    edges = [("left", round(cell.left / ALIGNMENT)), ("middle", round(middle / ALIGNMENT))]
    if len(cell.lines[0].texts) < PROSE_WORDS:  # lines of prose all end at the margin
        edges.append(("right", round(cell.right / ALIGNMENT)))
    return edges


def _is_something_else(rows: list[Row], ruled: bool) -> bool:
    lines = [line for row in rows for cell in row for line in cell.lines]
    texts = [[cell.lines[0].text for cell in row] for row in rows]
    if 3 * sum(has_leader(line.text) for line in lines) > len(rows):
        return True  # a table of contents
    worded = (line for line in lines if any(map(str.isalpha, line.text)))
    if any(map(is_code, lines)) and all(map(is_code, worded)):
        return True
    formulas = sum(any(map(_FORMULA.search, row)) for row in texts)
    if len(rows) <= MAX_FORMULA_ROWS and 3 * formulas > len(rows):
        return True
    if not most(any(map(str.isalnum, "".join(row))) for row in texts):
        return True  # the marks of a chart
    if ruled:
        return False
    commented = most(_ASIDE.match(row[-1]) for row in texts)
    listed = most(len(row) == 2 and MARKER.fullmatch(row[0]) for row in texts)
    numbered = all(len(row) == 2 and row[0] == str(n) for n, row in enumerate(texts, 1))
    footnotes = most(row[0].size < SMALL * row[1].size for row in rows)
    addresses = most(min(len(cell.lines) for cell in row) > 2 for row in rows)
    return 2 * formulas > len(rows) or commented or listed or numbered or footnotes or addresses


def _column_ends(rows: list[Row]) -> list[float]:
    """Where each column but the last ends. Narrow cells go first, since a wide one may span."""
    columns: list[list[float]] = []  # the left and right of each
    cells = (cell for row in rows if len(row) > 1 for cell in row)
    for cell in sorted(cells, key=lambda cell: cell.right - cell.left):
        met = [edges for edges in columns if edges[0] <= cell.right and cell.left <= edges[1]]
        if len(met) == 1:
            left, right = met[0]
            met[0][:] = min(left, cell.left), max(right, cell.right)
        elif not met and len(columns) < 2 * MAX_COLUMNS:
            columns.append([cell.left, cell.right])
    return sorted(right for _, right in columns)[:-1]


def _into_columns(rows: list[Row]) -> list[TableRow]:
    """Put each cell in its column."""
    ends = _column_ends(rows)
    places = [[bisect_left(ends, cell.left + COLUMN_INSET) for cell in row] for row in rows]
    # Neighbours that no row fills together are one column, such as a header beside its numbers.
    side_by_side = {
        (right, left) for row in places for left, right in pairwise(row) if left < right
    }
    starts: list[int] = []  # the place at which each column after the first starts
    for right, left in sorted(side_by_side):
        if not starts or starts[-1] <= left:
            starts.append(right)
    grid: list[TableRow] = [[[] for _ in range(len(starts) + 1)] for _ in rows]
    for row, row_places, cells in zip(rows, places, grid, strict=True):
        for stack, place in zip(row, row_places, strict=True):
            cells[bisect(starts, place)] += stack.lines
    return grid


def _unwrap(grid: list[TableRow], ruled_off: list[bool]) -> list[TableRow]:
    """Where rules part the rows, a partial row without a rule above it belongs to the last one."""
    merged = grid[:1]
    for cells, has_rule in zip(grid[1:], ruled_off, strict=True):
        if has_rule or (all(cells) and all(merged[-1])):
            merged.append(cells)
        else:
            for cell, more in zip(merged[-1], cells, strict=True):
                cell += more
    return merged
