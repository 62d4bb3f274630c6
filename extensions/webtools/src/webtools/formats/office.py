"""Word, PowerPoint, Excel, OpenDocument and EPUB files, through anydoc."""

import re
import zipfile
import zlib
from io import BytesIO

import anydoc

from webtools.base.errors import WebError
from webtools.document import Document
from webtools.formats import binary, markdown
from webtools.formats.plain import file_name, titled

MAX_UNPACKED = 48 * 2**20  # of a file's text parts, and of the text that comes out
MAX_SHEET = 10 * 2**20  # about 250,000 cells; anydoc needs 50 times as much memory
MAX_PARTS = 20_000

_DAMAGE = (anydoc.ConvertError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_MEDIA = re.compile(
    r"\.(png|jpe?g|gif|webp|tiff?|bmp|[ew]mf|wdp|mp[34]|m4[av]|mov|wav|wmv|avi|[ot]tf|woff2?)$",
    re.IGNORECASE,
)
_SLIDE_MARK = "\ufdd0"  # a non-character, which no real text holds
_SLIDE_START = re.compile(rb"<p:grpSpPr\s*/>|</p:grpSpPr>")
_SLIDE_LABEL = (
    '<p:sp><p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr/></p:nvSpPr><p:spPr/><p:txBody>'
    f"<a:p><a:r><a:t>{_SLIDE_MARK}</a:t></a:r></a:p></p:txBody></p:sp>"
).encode()
_RUN = re.compile(rb"<([wa]):r[ >](?:[^<]++|<(?!/?\1:r[ >]))*+</\1:r>")
_HIDDEN = re.compile(rb'<w:vanish( w:val="(1|true|on)")? ?/>')
_RAISED = re.compile(rb'<w:vertAlign w:val="superscript"| baseline="[1-9]')
_EXPONENT = re.compile(rb"(<[wa]:t(?: [^<>]*)?>)(?=(-|\+|\xe2\x88\x92)?\d|[a-z]<)")


def read(data: bytes, url: str, content_type: str) -> Document:
    notes: list[str] = []
    try:
        package = _repack(data, notes) if data.startswith(b"PK") else data
        if not (kind := anydoc.format_from_bytes(package)) or kind == "pdf":
            if "EncryptedPackage".encode("utf-16le") in data:
                raise anydoc.EncryptedError
            return binary.read(data, url, content_type)
        text = anydoc.to_markdown_bytes(package, kind, ocr="reject")  # "hosted" would upload it
    except anydoc.EncryptedError as error:
        message = "This file is locked with a password. Look for another copy."
        raise WebError("unreadable", message) from error
    except anydoc.ResourceLimitError as error:
        raise _too_large() from error
    except _DAMAGE as error:
        message = "This Office or EPUB file is damaged or cut short. Look for another copy."
        raise WebError("unreadable", message) from error
    if len(text) > MAX_UNPACKED:
        raise _too_large()
    blocks = markdown.parse(text)
    sheets = file_name(url) if kind in ("xlsx", "ods") else ""  # a sheet's name is no title
    document = titled([block for block in blocks if block.text != _SLIDE_MARK], url, sheets)
    document.notes += notes
    slides = (block for block in blocks if block.text == _SLIDE_MARK)
    for number, block in enumerate(slides, 1):
        block.kind, block.level, block.text = "heading", 1, f"Slide {number}"
        block.anchors = [f"slide-{number}"]
    document.blocks = blocks
    return document


def _repack(data: bytes, notes: list[str]) -> bytes:
    """The package without its media, unpacked within the limit whatever its directory claims."""
    packed = BytesIO()
    with zipfile.ZipFile(BytesIO(data)) as source, zipfile.ZipFile(packed, "w") as target:
        parts = {part.filename: part for part in source.infolist()}
        sizes = {name: _wanted(name, part.file_size) for name, part in parts.items()}
        if len(parts) > MAX_PARTS or sum(sizes.values()) > MAX_UNPACKED:
            raise _too_large()
        for name, size in sizes.items():
            if parts[name].flag_bits & 1:
                raise anydoc.EncryptedError
            if parts[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile  # other methods unpack without a bound
            with source.open(name) as part:
                xml = part.read(size)
            if 0 < size < parts[name].file_size:
                if not (rows := xml.count(b"</row>")):
                    raise _too_large()
                xml = xml.rpartition(b"</row>")[0] + b"</row></sheetData></worksheet>"
                notes.append(f"A large sheet is cut after {rows:,} rows. Download it for more.")
            target.writestr(name, _mend(name, xml))
    return packed.getvalue()


def _wanted(name: str, size: int) -> int:
    """How many bytes of a part are read."""
    if _MEDIA.search(name):
        return 0
    return min(size, MAX_SHEET) if _SHEET.fullmatch(name) else size


def _mend(name: str, xml: bytes) -> bytes:
    """Put into the text what anydoc would lose: where a slide starts, and how a run is set."""
    if re.fullmatch(r"ppt/slides/[^/]+\.xml", name):
        xml = _SLIDE_START.sub(lambda start: start[0] + _SLIDE_LABEL, xml, count=1)
    if name.startswith(("word/", "ppt/slides/")) and (_RAISED.search(xml) or _HIDDEN.search(xml)):
        xml = _RUN.sub(_mend_run, xml)
    return xml


def _mend_run(match: re.Match[bytes]) -> bytes:
    run = match[0]
    if _HIDDEN.search(run):
        return re.sub(rb"(<w:t(?: [^<>]*)?>)[^<]*", rb"\1", run)
    return _EXPONENT.sub(rb"\1^", run, count=1) if _RAISED.search(run) else run


def _too_large() -> WebError:
    message = f"This file is too large once unpacked (the limit is {MAX_UNPACKED >> 20} MB of text"
    return WebError("too_large", f"{message}, less if its markup is dense). Download it instead.")
