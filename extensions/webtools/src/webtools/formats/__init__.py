"""Bytes to a Document, with no I/O. Each reader is imported at its first use."""

from importlib import import_module

from webtools.document import Document
from webtools.formats.plain import charset
from webtools.formats.sniffing import sniff

__all__ = ["read", "sniff"]

# The module whose `read(data, url, content_type)` takes each kind, apart from HTML and PDF.
_READERS = {
    "office": "plain",
    "markdown": "plain",
    "notebook": "plain",
    "text": "plain",
    "image": "binary",
    "binary": "binary",
}


def read(kind: str, data: bytes, url: str, content_type: str, first: int = 1) -> Document:
    """Read `data` as the kind that `sniff` gave. `first` is the first page of a long PDF."""
    if kind == "html":
        from webtools.formats import html

        return html.read(data, url, charset(content_type) or None)
    if kind == "pdf":
        from webtools.formats import pdf

        return pdf.read(data, url, first)
    reader = import_module(f"webtools.formats.{_READERS[kind]}")
    document: Document = reader.read(data, url, content_type)
    return document
