"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB files.

anydoc reads their structure, but not how text is set, nor what stands outside the body. So each
file is first mended: what would be lost is written into its text, as marks (see `marks`).
"""

import struct
import zipfile
import zlib
from importlib import import_module

import anydoc

from webtools.base.errors import WebError
from webtools.document import Block, Document
from webtools.formats import binary
from webtools.formats.office import sheets
from webtools.formats.office.marks import PRIVATE_SYMBOL, Mended
from webtools.formats.office.package import MAX_UNPACKED, Package, too_large
from webtools.formats.office.writer import Writer
from webtools.formats.plain import file_name, titled
from webtools.formats.symbol_fonts import UNKNOWN_SYMBOL

# The module whose `mend(package)` or `mend(data)` prepares each kind of file.
_PACKAGES = {
    "docx": "docx",
    "pptx": "pptx",
    "xlsx": "xlsx",
    "odt": "odf",
    "odp": "odf",
    "ods": "odf",
    "epub": "epub",
}
_FILES = {"rtf": "rtf", "doc": "doc", "ppt": "ppt", "xlsx": "xls"}
_UNUSUAL = (struct.error, LookupError, OSError, OverflowError, RecursionError, ValueError)
_DAMAGE = (anydoc.ConvertError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, *_UNUSUAL)
_UNMENDED_NOTE = (
    "This file is of an old or unusual kind. Its headers, comments, links and hidden cells may be "
    "missing, and raised numbers, symbols and the signs of numbers may read wrongly."
)


def read(data: bytes, url: str, content_type: str) -> Document:
    try:
        package = Package(data) if data.startswith(b"PK") else None
        kind = anydoc.format_from_bytes(package.to_bytes() if package else data)
        if not kind or kind == "pdf":
            if "EncryptedPackage".encode("utf-16le") in data:
                raise anydoc.EncryptedError
            return binary.read(data, url, content_type)
        blocks, notes = _read_blocks(kind, data, package)
    except anydoc.EncryptedError as error:
        message = "This file is locked with a password. Look for another copy."
        raise WebError("unreadable", message) from error
    except anydoc.ResourceLimitError as error:
        raise too_large() from error
    except _DAMAGE as error:
        message = "This Office or EPUB file is damaged or cut short. Look for another copy."
        raise WebError("unreadable", message) from error

    if sum(len(block.text) for block in blocks) > MAX_UNPACKED:
        raise too_large()
    for block in blocks:
        if not block.text.isascii():  # what is left of these is in a font that we do not know
            block.text = PRIVATE_SYMBOL.sub(UNKNOWN_SYMBOL, block.text)
    if any(UNKNOWN_SYMBOL in block.text for block in blocks):
        notes.append(f"A symbol that could not be read is shown as {UNKNOWN_SYMBOL}.")
    document = titled(blocks, url)
    if kind in ("xlsx", "ods"):  # a sheet's name is no title
        document.title = file_name(url) or document.title
    elif kind in ("pptx", "ppt", "odp"):  # nor is a slide's number
        document.title = titled([block for block in blocks[:6] if block.level != 1], url).title
    document.notes += notes
    return document


def _read_blocks(
    kind: anydoc.Format, data: bytes, package: Package | None
) -> tuple[list[Block], list[str]]:
    mended = _mend(kind, data, package)
    writer = Writer(mended)
    if mended.lines:
        writer.lines(mended.lines)
    elif mended.sheets:
        sheets.write(mended, kind, writer)
    else:
        writer.document(anydoc.to_document(mended.data, kind))
    blocks = writer.finish()
    notes = (package.notes if package else []) + mended.notes + writer.notes
    return blocks, list(dict.fromkeys(notes))


def _mend(kind: anydoc.Format, data: bytes, package: Package | None) -> Mended:
    mender = import_module(f"{__name__}.{(_PACKAGES if package else _FILES)[kind]}")
    try:
        mended: Mended = mender.mend(package or data)
    except _UNUSUAL:  # anydoc reads old variants of the formats, and some damaged files
        return Mended(package.to_bytes() if package else data, notes=[_UNMENDED_NOTE])
    return mended
