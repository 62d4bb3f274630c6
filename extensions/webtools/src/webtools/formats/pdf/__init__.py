"""PDF files: PDFium finds the characters, and this package finds the structure."""

import gc
import re
import struct
import zlib
from collections import defaultdict

from webtools.base.text import MAX_TITLE, one_line, ranges
from webtools.document import PART_PAGES, WHOLE_PDF_PAGES, Block, Document
from webtools.formats.pdf.engine import Pdf
from webtools.formats.pdf.flow import Spacing, find_units, join_broken
from webtools.formats.pdf.headings import Bookmark, mark_headings
from webtools.formats.pdf.lines import HYPHEN, Page, Unit
from webtools.formats.pdf.margins import strip_margins
from webtools.formats.pdf.tables import find_tables
from webtools.formats.pdf.words import Fonts
from webtools.formats.pdf.writing import Writer, tidy

LONGEST_SIDE = 1568  # pixels; vision models scale a larger picture down to about this size

_NO_TITLE = re.compile(
    r"(?i)^(untitled|\(anonymous|microsoft \w+ - |\W*$)|\.(dvi|docx?|tex|pdf|indd|html?)$|\d\.\.\d"
)
_long: list[Pdf] = []  # the latest long file: opening it again would add a quarter to each part


def read(data: bytes, url: str, first: int = 1) -> Document:
    """Read a whole file or, if it is long, the part that starts at page `first`."""
    collecting = gc.isenabled()
    gc.disable()  # the words hold no cycles, and searching them for some takes a tenth of the time
    try:
        return _read(data, url, first)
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


def _open(data: bytes) -> Pdf:
    pdf = _long[0] if _long and _long[0].data == data else Pdf(data)
    _long[:] = [pdf] if pdf.count > WHOLE_PDF_PAGES else []
    return pdf


def _read(data: bytes, url: str, first: int) -> Document:
    pdf = _open(data)
    numbers = range(1, pdf.count + 1)
    if long := pdf.count > WHOLE_PDF_PAGES:
        numbers = numbers[first - 1 : first - 1 + PART_PAGES]
    fonts: Fonts = {}
    pages = [pdf.page(number, fonts) for number in numbers]
    cover, blocks = _lay_out(pages, pdf.bookmarks)
    if _NO_TITLE.search(title := pdf.title):
        title = cover if 1 in numbers else _lay_out([pdf.page(1, fonts)], [])[0]
    return Document(
        one_line(title, MAX_TITLE),
        blocks,
        url,
        notes=_notes(pdf, pages),
        page_count=pdf.count,
        scans=[page.number for page in pages if page.scan],
        bookmarks=list(pdf.bookmarks) if long and first == 1 else [],
    )


def render(data: bytes, page: int) -> bytes:
    """Return a page, counted from 1, as a PNG."""
    width, height, pixels = Pdf(data).pixels(page, LONGEST_SIDE)
    rows = b"".join(b"\0" + pixels[at : at + 3 * width] for at in range(0, len(pixels), 3 * width))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _lay_out(pages: list[Page], marks: list[Bookmark]) -> tuple[str, list[Block]]:
    """The title as page 1 shows it, and the blocks."""
    spacing = Spacing(pages)
    strip_margins(pages, spacing.body)
    found: dict[int, list[Unit]] = {page.number: [] for page in pages}
    for page in pages:
        for part in find_tables(page):
            found[page.number] += [part] if isinstance(part, Unit) else find_units(part, spacing)
    title = mark_headings(found, marks, spacing.body)
    join_broken(list(found.values()), spacing.body)
    writer = Writer([line for page in pages for line in page.lines])
    blocks = []
    for number, page_units in found.items():
        blocks.append(Block("page", "", level=number))
        blocks += (block for block in writer.blocks(page_units) if block.text.strip())
    return writer.join(title), blocks


def _notes(pdf: Pdf, pages: list[Page]) -> list[str]:
    faults = defaultdict(list)
    for page in pages:
        if page.fault:
            faults[page.fault].append(page.number)
    notes = [f"The text of {ranges(ns, 'page')} was not read: {why}." for why, ns in faults.items()]
    if b"%%EOF" not in pdf.data[-65536:].rstrip(b"\0")[-2048:]:
        notes.append("This PDF is cut short, so some of its text may be missing.")
    if pdf.attachments:
        notes.append(f"Files attached to this PDF ({pdf.attachments}) were not read.")
    if pdf.scripted:
        notes.append("This PDF is an XFA form, whose fields were not read.")
    return notes
