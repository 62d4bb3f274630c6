"""Workbooks: anydoc's cells, corrected by what the file itself says of them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import anydoc

from webtools.base.text import clean, one_line
from webtools.formats.office import marks
from webtools.formats.office.lists import lettered
from webtools.formats.office.marks import Look, Mended
from webtools.formats.office.package import too_large
from webtools.formats.office.writer import Writer

MAX_CELLS = 4_000_000  # of a workbook's tables, empty cells included; as in anydoc
MAX_BATCH = 3 * 2**20  # bytes of sheets for one call of anydoc, which needs 80 times the memory
MAX_CAPTIONS = 5  # rows of one cell above a table
DRAWINGS_NOTE = "The charts and pictures of the sheets are left out."

Place = tuple[int, int]  # row and column, from 0
Cells = dict[int, dict[int, str]]  # marked text, by row and then column

_SIGNIFICANT = re.compile("[1-9]")
_NEGATIVE = re.compile(r"^\D*[-−]|[-−]\s*$")
_NUMERIC = re.compile(r"\W*\d[\d\W]*")
_NAME = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")
_HYPERLINK = re.compile(r'^(?:\w*:?=)?HYPERLINK\("([^"]+)"\s*[,;)]')
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|.)')
_HEADER_SIGNS = {"&&": "&", "&P": "#", "&N": "#", "&L": " ", "&C": " ", "&R": " "}


@dataclass(eq=False)
class Sheet:
    """What anydoc does not tell of a sheet. Its mender puts a mark in A1, so places agree."""

    name: str
    hidden: bool = False
    hides_cells: bool = False
    size: int = 0  # in bytes
    numbers: dict[Place, str] = field(default_factory=dict)  # those with a display format
    texts: dict[Place, str] = field(default_factory=dict)  # marked; they replace anydoc's
    looks: dict[Place, Look] = field(default_factory=dict)
    links: dict[Place, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # comments and text boxes, with their labels


def write(mended: Mended, kind: anydoc.Format, writer: Writer) -> None:
    room = MAX_CELLS
    for sheet, read in _read_sheets(mended, kind, writer):
        cells = _corrected(read, sheet)
        if not cells and not sheet.remarks:
            continue
        room -= len(cells) * len({column for row in cells.values() for column in row})
        if room < 0:
            raise too_large()
        start = len(writer.blocks)
        if len(mended.sheets) > 1:
            writer.heading(clean(sheet.name) + (" (hidden)" if sheet.hidden else ""), 2)
        _write_cells(cells, writer)
        for remark in sheet.remarks:
            writer.add("paragraph", " ".join(clean(remark).split()))
        for written in writer.blocks[start:]:
            written.main = not sheet.hidden

    if hidden := [sheet.name for sheet in mended.sheets if sheet.hidden]:
        mended.notes.append(f"Hidden sheets are shown only with full: {_listed(hidden)}.")
    if filtered := [sheet.name for sheet in mended.sheets if sheet.hides_cells]:
        mended.notes.append(
            f"Hidden or filtered rows and columns are included: {_listed(filtered)}."
        )


def true_number(shown: str, saved: str) -> str:
    """`shown`, unless its display format has lost the sign or all the digits of the number."""
    try:
        value = float(saved)
    except ValueError:
        return shown
    if value and not _SIGNIFICANT.search(shown) and not (":" in shown and value >= 1):
        if "%" in shown:
            return f"{value * 100:.15g}%"
        is_word = "0" not in shown and any(map(str.isalpha, shown))
        return f"{shown} ({value:.15g})" if is_word else f"{value:.15g}"
    if value < 0 and not _NEGATIVE.search(shown):
        return "-" + shown.replace("(", "").replace(")", "").strip()
    return shown


def place_of(name: str) -> Place | None:
    """The place of a cell such as "B7", or of the first cell of a range."""
    match = _NAME.match(name)
    if not match:
        return None
    column = 0
    for letter in match[1]:
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(match[2]) - 1, column - 1


def name_of(place: Place) -> str:
    row, column = place
    return f"{lettered(column + 1).upper()}{row + 1}"


def comment(place: Place | None, author: str | None, words: str) -> str:
    return f"{marks.comment_label(author, f'on {name_of(place)}' if place else '')}: {words}"


def printed_header(codes: str) -> str:
    """The words of a header or footer, without Excel's codes for fonts and fields."""
    words = _HEADER_CODE.sub(lambda code: _HEADER_SIGNS.get(code[0], ""), codes)
    return words if says_something(words) else ""


def says_something(header: str) -> bool:
    """Whether a sheet's header or footer is more than the page number that each has by default."""
    return bool(re.search(r"\w", header.replace("Page", "")))


def link_in(formula: str) -> str:
    match = _HYPERLINK.search(formula)
    return match[1] if match else ""


def _read_sheets(
    mended: Mended, kind: anydoc.Format, writer: Writer
) -> Iterator[tuple[Sheet, Cells]]:
    for batch in _batches(mended.sheets):
        data = mended.showing(batch) if mended.showing else mended.data
        found = _read_tables(anydoc.to_document(data, kind), batch[0].name, writer)
        for sheet in batch:
            yield sheet, found.pop(_key(sheet.name), {})


def _batches(sheets: list[Sheet]) -> list[list[Sheet]]:
    batches: list[list[Sheet]] = []
    room = 0
    for sheet in sheets:
        if not batches or sheet.size > room:
            batches.append([])
            room = MAX_BATCH
        batches[-1].append(sheet)
        room -= sheet.size
    return batches


def _read_tables(model: anydoc.Document, name: str, writer: Writer) -> dict[str, Cells]:
    found = {}
    for block in model.blocks:  # of several sheets, each has a heading
        if block.table:
            found[_key(name)] = _read(block.table, writer)
        else:
            name = writer.flat([block])
    return found


def _read(table: anydoc.Table, writer: Writer) -> Cells:
    cells: Cells = defaultdict(dict)
    for row, slots in enumerate(table.grid):
        for column, slot in enumerate(slots):
            if cell := slot.cell:
                text = writer.flat(cell.blocks)
            elif slot.origin_col == column:  # a merged cell's text stands in each of its rows
                text = cells[slot.origin_row or 0].get(column, "")
            else:
                continue
            if text and text != marks.BLANK:
                cells[row][column] = text
    return cells


def _corrected(read: Cells, sheet: Sheet) -> Cells:
    cells: Cells = defaultdict(dict, read)
    for (row, column), value in sheet.numbers.items():
        if text := true_number(cells[row].get(column, ""), value):
            cells[row][column] = text
    for (row, column), look in sheet.looks.items():
        if column in cells[row]:
            cells[row][column] = marks.dress(cells[row][column], look)
    for (row, column), text in sheet.texts.items():
        cells[row][column] = clean(text)
    for (row, column), target in sheet.links.items():
        cells[row][column] = marks.linked(cells[row].get(column, clean(target)), clean(target))
    return {row: cells[row] for row in sorted(cells) if cells[row]}


def _write_cells(cells: Cells, writer: Writer) -> None:
    rows = list(cells.values())
    # A title above a table is not its header.
    first = next((n for n, row in enumerate(rows[: MAX_CAPTIONS + 1]) if len(row) > 1), 0)
    if first and not _is_header(rows[first]):
        first = 0
    for caption in rows[:first]:
        writer.add("paragraph", "".join(caption.values()))
    rows = rows[first:]
    columns = sorted({column for row in rows for column in row})
    lines = ([row.get(column, "") for column in columns] for row in rows)
    writer.rows(lines, has_header=len(rows) > 1 and _is_header(rows[0]))


def _is_header(row: dict[int, str]) -> bool:
    """Whether a row holds labels: words, or years."""
    numbers = [text for text in row.values() if _NUMERIC.fullmatch(text)]
    return len(numbers) < len(row) and all(re.fullmatch(r"(19|20)\d\d", text) for text in numbers)


def _key(name: str) -> str:
    return "".join(clean(name).split())


def _listed(names: list[str]) -> str:
    return one_line(", ".join(names), 200)
