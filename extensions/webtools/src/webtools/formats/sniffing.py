"""What kind of file some bytes are. The bytes decide; the name and the header settle the rest."""

import re
from typing import Literal

from webtools.base.patterns import pattern
from webtools.formats import binary, plain

Kind = Literal[
    "html", "pdf", "office", "markdown", "notebook", "openapi", "text", "image", "binary"
]

HEAD = 16_384  # room for a licence comment before a page's first tag

_PDF = pattern(rb"%PDF-\d")
_OFFICE_PARTS = (b"word/document", b"ppt/presentation.", b"xl/workbook.", b"xl/worksheets/")
_BOOK_TYPE = pattern(rb"application/(epub\+zip|vnd\.oasis\.opendocument)")
_NOT_CONTROLS = bytes([*range(7, 14), 26, 27, *range(32, 256)])

_PROLOGUE = pattern(r"(?:\s+|<!--.*?-->|<\?xml[^>]*>)*+", re.DOTALL)
_PAGE = pattern(r"<(!doctype\s+html|html|head|body)[\s>]")
_TAG = pattern(
    r"</?(!doctype|html|head|body|title|meta|link|script|style|div|span|p|a|b|i|br|hr|h[1-6]|img"
    r"|table|[uod]l|li|pre|code|em|strong|main|article|section|header|nav|form|center|font"
    r"|blockquote|iframe|frameset|noscript)(\s|/?>)"
)
_HEADING = pattern(r"^#{1,6} \S.*\n\r?\n", re.MULTILINE)
# A link counts only where no sign of code comes before it, since scripts write links too.
_FENCE_OR_LINK = pattern(r"""^```|^(?!\t| *echo )[^#\n"'=$]*\w\]\((https?:|[./#])""", re.MULTILINE)
# Where repositories serve their files as text: there, HTML is source code.
_RAW_HOST = pattern(r"https?://(raw\.|[^/]*\.githubusercontent\.com/|cdn\.jsdelivr\.net/)")
_RAW_PATH = pattern(r"^http.*/(raw|plain)/")
# With sorted keys, an OpenAPI file names its version far from its start.
_API_VERSIONS = [
    pattern(name + rb"""["']?\s*+:\s*+["']?[23]\.\d""") for name in (b"openapi", b"swagger")
]

_TEMPLATE_SUFFIXES = ("txt", "j2", "jinja", "erb", "ejs", "hbs", "twig", "liquid", "tmpl", "tpl")
_API_SUFFIXES = ("json", "yaml", "yml", *plain.PAGE_SUFFIXES)
_MARKDOWN_NAME = pattern(r"\.(md|mdx|markdown|mdown|mkd)$|^llms(-\w+)?\.txt$")


def sniff(data: bytes, url: str, content_type: str) -> Kind:
    if kind := _by_signature(data):
        return kind
    codec = plain.wide_codec(data)
    head = data[:HEAD].decode(codec or "utf-8", "replace").lstrip("\ufeff \t\r\n").lower()
    kind = _text_kind(head, url, plain.media_type(content_type))
    if codec:
        if head.count("\ufffd") > 1 or _has_controls(head.encode()):
            return "binary"
    elif not (kind == "html" and _PAGE.search(head)) and _has_controls(data):
        return "binary"
    if kind == "text" and plain.suffix(url) in _API_SUFFIXES:
        searched = head.encode() if codec else data
        if any(version.search(searched) for version in _API_VERSIONS):
            return "openapi"
    return kind


def _by_signature(data: bytes) -> Kind | None:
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


def _text_kind(head: str, url: str, media: str) -> Kind:
    suffix = plain.suffix(url)
    said_html, said_plain = media in ("text/html", "application/xhtml+xml"), media == "text/plain"
    in_repository = (not said_html and _RAW_HOST.match(url)) or (
        said_plain and _RAW_PATH.search(url)
    )
    is_source = in_repository or plain.is_source_name(url)
    may_be_page = suffix in plain.PAGE_SUFFIXES and not is_source
    start = prologue.end() if (prologue := _PROLOGUE.match(head)) else 0

    if _PAGE.match(head, start):
        is_template = said_plain and suffix in _TEMPLATE_SUFFIXES
        return "text" if in_repository or is_template else "html"
    if plain.JSON_START.match(head):
        return "notebook" if suffix == "ipynb" or '"cell_type"' in head else "text"
    if media == "application/xhtml+xml" and head.startswith("<"):
        return "html"
    if head.startswith(("<?xml", "<?php", "<svg", "<rss", "<feed", "#!")):
        return "text"
    if _is_markdown(head, url, media, may_be_page):
        return "markdown"
    if said_html and (may_be_page or head.startswith("<")):
        return "html" if _TAG.search(head) or head.startswith("<!--") else "text"
    return "html" if may_be_page and "xml" not in media and _TAG.match(head, start) else "text"


def _is_markdown(head: str, url: str, media: str, may_be_page: bool) -> bool:
    """A file's name outranks a resemblance: a comment in a script looks like a heading."""
    if _MARKDOWN_NAME.search(plain.file_name(url).lower()):
        return True
    has_marks = _HEADING.search(head) and _FENCE_OR_LINK.search(head)
    resembles = bool(has_marks) and not head.startswith("<")
    if media in ("text/markdown", "text/x-markdown"):
        return may_be_page or (resembles and not plain.is_source_name(url))
    if plain.suffix(url) or not may_be_page:
        return False
    is_data = "yaml" in media or media.startswith("text/x-") or plain.YAML_START.match(head)
    return resembles and not is_data
