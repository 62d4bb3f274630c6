"""What readers do for a page: bytes go in, and a packed document or a view comes out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from webtools import formats
from webtools.base.errors import WebError
from webtools.base.limits import HEAD
from webtools.conversion.parcels import Parcel, digest, held
from webtools.conversion.verdicts import Verdict, verdict
from webtools.document import Document

MAX_BLOCKS = 200_000  # a manual of 2,400 pages has about 50,000
# One unclosed link can give its long target to every later paragraph. Real pages of nothing but
# links have about ten characters of targets for each one of text.
LINK_CHARS, LINK_CHARS_PER_CHAR = 1_000_000, 20
_DIGEST_CHARS = 16
USUAL_URL = 300  # characters


@dataclass(frozen=True)
class Converted:
    """A document as the caller's process keeps it: packed, with the facts that it needs."""

    parcel: Parcel
    about: Document  # all but its blocks, nodes and bookmarks
    version: str  # a digest of its text, followed by one of all the rest
    total_chars: int
    verdict: Verdict = ""
    source: str = ""  # a digest of the reply that it was made from, if any

    @property
    def text_digest(self) -> str:
        return self.version[:_DIGEST_CHARS]

    @property
    def needs_file(self) -> bool:
        """Whether its bytes are needed again: for a picture, a scan, or a long PDF's parts."""
        return _needs_file(self.about)


def read(data: bytes, url: str, content_type: str) -> Document:
    kind = formats.sniff(data, url, content_type)
    document = _bounded(formats.read(kind, data, url, content_type))
    if kind == "html" and not (document.blocks or document.refresh or document.scripts):
        raise WebError("unreadable", "The page has no text. Check the URL, or try another source.")
    return document


def convert(
    data: bytes, url: str, content_type: str, amend: Callable[[Document], None] | None = None
) -> Converted:
    document = read(data, url, content_type)
    if amend:
        amend(document)
    converted = _keep(document, data)
    is_html = not (document.page_count or document.text_kind) and b"<" in data[:HEAD]
    return replace(converted, verdict=verdict(document, data)) if is_html else converted


def build(draft: Callable[[], Document]) -> Converted:
    """Like `convert`, for a document that a function puts together from an API's answers."""
    return _keep(_bounded(draft()), b"")


def pdf_part(file: Parcel, url: str, first: int) -> Parcel:
    """The part of a long PDF that starts at page `first`."""
    return _pack(_bounded(formats.read("pdf", file.unpack(bytes), url, "", first)))


def pdf_picture(file: Parcel, page: int) -> bytes:
    from webtools.formats import pdf

    return pdf.render(file.unpack(bytes), page)


def is_challenge(data: bytes, url: str, content_type: str) -> bool:
    """Whether the body of an error is a check for bots."""
    from webtools.formats import html

    return formats.sniff(data, url, content_type) == "html" and html.is_challenge(data)


def unpack(parts: list[Parcel]) -> Document:
    """The document that these parcels make up. Only a long PDF has more than one."""
    documents = [part.unpack(Document.from_json) for part in parts]
    if len(documents) == 1:
        return documents[0]
    key = " ".join(part.key for part in parts)
    size = sum(len(block.text) for document in documents for block in document.blocks)
    return held.remember(key, size, lambda: Document.joined(documents))


def practise() -> Iterator[None]:
    """Load the code that an ordinary page needs, a step at a time."""
    yield
    page = b"<!doctype html><h1>A page</h1><p>Its <a href=a>words</a>.<pre>code</pre>"
    document = read(page, "https://example.com/", "")
    yield
    document.focus("words", 100)


def _keep(document: Document, data: bytes) -> Converted:
    from webtools import reading

    parcel = _pack(document)
    content = data if _needs_file(document) else document.whole.text.encode(errors="replace")
    version = digest(content)[:_DIGEST_CHARS] + parcel.key[:_DIGEST_CHARS]
    about = replace(document, blocks=[], nodes=[], bookmarks=[])
    return Converted(parcel, about, version, reading.total_chars(document))


def _pack(document: Document) -> Parcel:
    """Pack a document, and hold it for the view that will follow."""
    parcel = Parcel.of(document.to_json().encode(errors="replace"))
    held.remember(parcel.key, len(parcel.data), lambda: document)
    return parcel


def _needs_file(document: Document) -> bool:
    return bool(document.image_type or document.scans or document.doubtful or document.in_parts)


def _bounded(document: Document) -> Document:
    if len(document.blocks) > MAX_BLOCKS:
        del document.blocks[MAX_BLOCKS:]
        cut = f"The text is cut after {MAX_BLOCKS:,} paragraphs and rows. Download it for more."
        document.notes.append(cut)
    room = LINK_CHARS
    for block in document.blocks:
        if block.links and room >= 0:
            room += LINK_CHARS_PER_CHAR * len(block.text) - sum(map(len, block.links))
            room -= len(block.links) * max(len(document.url) - USUAL_URL, 0)  # each is joined to it
        if block.links and room < 0:
            block.links = ["#"] * len(block.links)  # leads to this page, so it is plain text
    if room < 0:
        document.notes.append("The links' addresses are too long, so later links are plain text.")
    return document
