"""What kind of file some bytes are. The bytes decide; the name and the header settle the rest."""

import re

from webtools.formats import binary
from webtools.formats.plain import file_name, wide_codec

HEAD = 16_384  # room for a licence comment before a page's first tag

_PDF = re.compile(rb"%PDF-\d")
_OFFICE_PARTS = (b"word/document", b"ppt/presentation.", b"xl/workbook.", b"xl/worksheets/")
_BOOK_TYPE = re.compile(rb"application/(epub\+zip|vnd\.oasis\.opendocument)")
_NOT_CONTROLS = bytes([*range(7, 14), 26, 27, *range(32, 256)])

_PROLOGUE = re.compile(r"(?:\s+|<!--.*?-->|<\?xml[^>]*>)*+", re.DOTALL)
_PAGE = re.compile(r"<(!doctype\s+html|html|head|body)[\s>]")
_TAG = re.compile(
    r"</?(!doctype|html|head|body|title|meta|link|script|style|div|span|p|a|b|i|br|hr|h[1-6]|img"
    r"|table|[uod]l|li|pre|code|em|strong|main|article|section|header|nav|form|center|font"
    r"|blockquote|iframe|frameset|noscript)(\s|/?>)"
)
_JSON = re.compile(r'\{\s*["}]|\[[\[\s]*([\]{"]|(-?[\d.]+|true|false|null)\s*[,\]](?![(:]))')
_HEADING = re.compile(r"^#{1,6} \S", re.MULTILINE)
_FENCE_OR_LINK = re.compile(r"^```|^[^#\n]*\w\]\((https?:|[./#])", re.MULTILINE)
# Where repositories serve their files as text: there, HTML is source code.
_RAW_HOST = re.compile(r"https?://(raw\.|[^/]*\.githubusercontent\.com/|cdn\.jsdelivr\.net/)")
_RAW_PATH = re.compile(r"^http.*/(raw|plain)/")

_PAGE_SUFFIXES = ("", "html", "htm", "xhtml", "shtml", "php", "asp", "aspx", "jsp", "cgi", "cfm")
_TEMPLATE_SUFFIXES = ("txt", "j2", "jinja", "erb", "ejs", "hbs", "twig", "liquid", "tmpl", "tpl")
_MARKDOWN_NAME = re.compile(r"\.(md|mdx|markdown|mdown|mkd)$|^llms(-\w+)?\.txt$")


def sniff(data: bytes, url: str, content_type: str) -> str:
    """One of html, pdf, office, markdown, notebook, text, image and binary."""
    if kind := _by_signature(data):
        return kind
    media = content_type.partition(";")[0].strip().lower()
    codec = wide_codec(data)
    head = data[:HEAD].decode(codec or "utf-8", "replace").lstrip("\ufeff \t\r\n").lower()
    kind = _text_kind(head, url, media)
    if codec:
        return "binary" if head.count("\ufffd") > 1 or _has_controls(head.encode()) else kind
    if not (kind == "html" and _PAGE.search(head)) and _has_controls(data):
        return "binary"
    return kind


def _by_signature(data: bytes) -> str | None:
    if data.startswith(b"PK\3\4"):
        book = _BOOK_TYPE.search(data, 0, 200) or b"META-INF/container.xml" in data
        return "office" if book or any(part in data for part in _OFFICE_PARTS) else "binary"
    if data.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        return "office"
    if media := binary.media_type(data):
        return "image" if media.startswith("image/") else "binary"
    # Readers allow junk before a PDF's header, but a text may also just mention that header.
    if (match := _PDF.search(data, 0, 1024)) and (
        not data[: match.start()].strip(b"\xef\xbb\xbf \t\r\n")
        or data[-64:].rstrip().endswith(b"%%EOF")
    ):
        return "pdf"
    return None


def _has_controls(data: bytes) -> bool:
    """Text may hold a stray control byte; compressed data has one in ten."""
    controls = data.translate(None, _NOT_CONTROLS)
    strays = 1 + min(len(data) // 100, 500)
    if len(controls) <= strays:
        return False
    # Some data files part their fields with control characters, but they are valid text.
    return controls.count(0) > strays or "\ufffd" in data.decode(errors="replace")


def _text_kind(head: str, url: str, media: str) -> str:
    name = file_name(url).lower()
    suffix = match[1] if (match := re.search(r"\.([a-z][a-z0-9]*)$", name)) else ""
    said_html, said_plain = media in ("text/html", "application/xhtml+xml"), media == "text/plain"
    source = (not said_html and _RAW_HOST.match(url)) or (said_plain and _RAW_PATH.search(url))
    page_name = suffix in _PAGE_SUFFIXES and not source
    start = prologue.end() if (prologue := _PROLOGUE.match(head)) else 0
    if _PAGE.match(head, start):
        return "text" if source or (said_plain and suffix in _TEMPLATE_SUFFIXES) else "html"
    if _JSON.match(head):
        return "notebook" if suffix == "ipynb" or '"cell_type"' in head else "text"
    if head.startswith(("<?xml", "<?php", "<svg", "<rss", "<feed", "#!")):
        return "text"
    if _MARKDOWN_NAME.search(name):
        return "markdown"
    marked_down = not head.startswith("<") and _HEADING.search(head) and _FENCE_OR_LINK.search(head)
    if media in ("text/markdown", "text/x-markdown"):
        return "markdown" if page_name or marked_down else "text"
    if marked_down and not suffix:
        return "markdown"
    if said_html and (page_name or head.startswith("<")):
        return "html" if _TAG.search(head) or head.startswith("<!--") else "text"
    return "html" if page_name and "xml" not in media and _TAG.match(head, start) else "text"
