"""PDF files: PDFium finds the characters, and this package finds the structure.

In order:
1. `engine`, `sheets` and `calls` open the file and gather each page as a Sheet.
2. `characters` reads its text; `symbols`, `glyphs` and `programs` mend wrongly mapped fonts.
3. `words`, `fonts`, `direction`, `annotations`, `lines` and `strokes` make lines, with their links.
4. `margins` sets headers and footers aside, and `order` orders the rest.
5. `rules`, `cells`, `scattered` and `tables` find tables.
6. `flow`, `code` and `headings` make paragraphs, listings and headings, each a Unit.
7. `writing` writes blocks. The file's own words decide which hyphens stay.
"""

import gc
import re
import struct
import zlib
from collections import defaultdict

from webtools.base.text import MAX_TITLE, one_line, ranges
from webtools.document import PART_PAGES, WHOLE_PDF_PAGES, Block, Document
from webtools.formats.pdf.annotations import MAX_ANNOTATIONS
from webtools.formats.pdf.engine import Pdf
from webtools.formats.pdf.flow import Spacing, find_units, join_broken
from webtools.formats.pdf.glyphs import UNKNOWN
from webtools.formats.pdf.headings import Bookmark, mark_headings
from webtools.formats.pdf.lines import HYPHEN, Sheet, Unit
from webtools.formats.pdf.margins import strip_margins
from webtools.formats.pdf.order import put_in_order
from webtools.formats.pdf.tables import carry_headers, find_tables
from webtools.formats.pdf.writing import Joiner, tidy, write_sheet

LONGEST_SIDE = 1568  # pixels; vision models scale a larger picture down to about this size

_NO_TITLE = re.compile(
    r"(?i)^(untitled|\(anonymous|microsoft \w+ - |\W*$)|\.(dvi|docx?|tex|pdf|indd|html?)$|\d\.\.\d"
)
_long: list[Pdf] = []  # the latest long file: opening it again would cost as much as a part


def read(data: bytes, url: str, first: int = 1) -> Document:
    """Read a whole file or, if it is long, the part that starts at page `first`.

    A long file's bookmarks come with its first part.
    """
    collecting = gc.isenabled()
    gc.disable()  # the words hold no cycles, and searching them for some takes a tenth of the time
    try:
        return _read(_open(data), url, first)
    finally:
        if collecting:
            gc.enable()


def plain_text(data: bytes, first: int, count: int) -> list[str]:
    """The bare text of up to `count` pages from page `first`, for searching: nothing is laid out.

    A page that cannot be read gives an empty string.
    """
    pdf = _open(data)
    numbers = range(first, min(first + count, pdf.count + 1))
    return [tidy(pdf.characters(number).replace(HYPHEN, "")) for number in numbers]


def render(data: bytes, page: int) -> bytes:
    """Return a page, counted from 1, as a PNG."""
    width, height, pixels = Pdf(data).pixels(page, LONGEST_SIDE)
    rows = b"".join(b"\0" + pixels[at : at + 3 * width] for at in range(0, len(pixels), 3 * width))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8 bits for each of 3 colours
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _open(data: bytes) -> Pdf:
    pdf = _long[0] if _long and _long[0].data == data else Pdf(data)
    _long[:] = [pdf] if pdf.count > WHOLE_PDF_PAGES else []
    return pdf


def _read(pdf: Pdf, url: str, first: int) -> Document:
    numbers = range(1, pdf.count + 1)
    is_long = pdf.count > WHOLE_PDF_PAGES
    if is_long:
        numbers = numbers[first - 1 : first - 1 + PART_PAGES]
    sheets = pdf.sheets(numbers)
    shown_title, blocks = _lay_out(sheets, pdf.bookmarks)
    title = pdf.title
    if _NO_TITLE.search(title):
        title = shown_title if 1 in numbers else _lay_out(pdf.sheets([1]), [])[0]
    return Document(
        one_line(title, MAX_TITLE),
        blocks,
        url,
        notes=_page_notes(sheets) + _file_notes(pdf),
        page_count=pdf.count,
        scans=[s.number for s in sheets if s.needs_picture and not s.has_unknown_symbols],
        doubtful=[sheet.number for sheet in sheets if sheet.has_unknown_symbols],
        bookmarks=list(pdf.bookmarks) if is_long and first == 1 else [],
    )


def _lay_out(sheets: list[Sheet], bookmarks: list[Bookmark]) -> tuple[str, list[Block]]:
    """The title as page 1 shows it, and the blocks."""
    spacing = Spacing(sheets)
    strip_margins(sheets, spacing.body)
    units = {sheet.number: _find_units(sheet, spacing) for sheet in sheets}
    title = mark_headings(units, bookmarks, spacing.body)
    join_broken(list(units.values()), spacing.body)
    carry_headers(list(units.values()))
    joiner = Joiner([line for sheet in sheets for line in sheet.lines])
    blocks = []
    for sheet in sheets:
        blocks += write_sheet(sheet, units[sheet.number], joiner)
    return joiner.join(title), blocks


def _find_units(sheet: Sheet, spacing: Spacing) -> list[Unit]:
    put_in_order(sheet)
    units: list[Unit] = []
    for part in find_tables(sheet):
        units += [part] if isinstance(part, Unit) else find_units(part, spacing)
    return units


def _page_notes(sheets: list[Sheet]) -> list[str]:
    pages = defaultdict(list)  # for each note, with {} where they are named
    for sheet in sheets:
        if sheet.fault:
            pages[f"The text of {{}} was not read: {sheet.fault}."].append(sheet.number)
        if sheet.has_unknown_symbols:
            pages[f"{UNKNOWN} on {{}} is a symbol that its font does not name."].append(
                sheet.number
            )
        if sheet.has_formulas:
            pages["Fractions and limits in the formulas on {} lost their shape."].append(
                sheet.number
            )
        if sheet.has_picture:
            pages["The large pictures on {} were not read."].append(sheet.number)
        if sheet.has_more_annotations:
            note = (
                f"Only the first {MAX_ANNOTATIONS:,} links, fields and comments of {{}} were read."
            )
            pages[note].append(sheet.number)
    return [note.format(ranges(numbers, "page")) for note, numbers in pages.items()]


def _file_notes(pdf: Pdf) -> list[str]:
    notes = []
    end = pdf.data[-65536:].rstrip(b"\0")[-2048:]  # some programs pad a file with zeros
    if b"%%EOF" not in end:
        notes.append("This PDF is cut short, so some of its text may be missing.")
    if pdf.attachments:
        notes.append(f"Files attached to this PDF ({pdf.attachments}) were not read.")
    if pdf.is_xfa:
        notes.append("This PDF is an XFA form, whose fields were not read.")
    return notes
