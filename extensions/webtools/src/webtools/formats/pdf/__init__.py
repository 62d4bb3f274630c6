"""PDF files: PDFium finds the characters, and this package finds the structure."""

from __future__ import annotations

import struct
import zlib

import pypdfium2 as pdfium

from webtools.document import PART_PAGES, WHOLE_PDF_PAGES, Block, Document
from webtools.errors import WebError
from webtools.text import clean, one_line

# Vision models scale a larger picture down to about this size.
LONGEST_SIDE = 1568


def read(data: bytes, url: str, first: int = 1) -> Document:
    """Read a whole file or, if it is long, the part that starts at page `first`."""
    pdf = _open(data)
    count = len(pdf)
    document = Document(one_line(pdf.get_metadata_value("Title"), 200), [], url, page_count=count)
    numbers = range(1, count + 1)
    if count > WHOLE_PDF_PAGES:
        numbers = numbers[first - 1 : first - 1 + PART_PAGES]
        document.bookmarks = [
            (mark.level + 1, one_line(mark.get_title(), 200), (dest.get_index() or 0) + 1)
            for mark in pdf.get_toc()
            if mark.level < 2 and (dest := mark.get_dest())
        ]
    for number in numbers:
        page = pdf[number - 1]
        document.blocks.append(Block("page", "", level=number))
        if text := clean(page.get_textpage().get_text_range()).strip():
            document.blocks.append(Block("paragraph", text))
        elif any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
            document.scans.append(number)
    return document


def render(data: bytes, page: int) -> bytes:
    """Return a page, counted from 1, as a PNG."""
    sheet = _open(data)[page - 1]
    bitmap = sheet.render(LONGEST_SIDE / max(sheet.get_size()), rev_byteorder=True)
    pixels, width = bytes(bitmap.buffer), bitmap.width * 3
    rows = b"".join(b"\0" + pixels[at : at + width] for at in range(0, len(pixels), bitmap.stride))
    header = struct.pack(">IIBBBBB", bitmap.width, bitmap.height, 8, 2, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        cause = "is locked with a password" if error.err_code == 4 else "is damaged or cut short"
        raise WebError("unreadable", f"This PDF {cause}. Look for another copy.") from error
