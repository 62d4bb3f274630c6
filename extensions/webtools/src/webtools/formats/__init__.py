"""Bytes to a Document, with no I/O. Each reader is imported at its first use."""

from importlib import import_module

from webtools.document import Document
from webtools.formats.plain import charset, wide_codec
from webtools.formats.sniffing import sniff

__all__ = ["read", "sniff"]

# Any other kind has a module of its own name, with `read(data, url, content_type)`.
_READERS = {"text": "verbatim", "image": "binary"}


def read(kind: str, data: bytes, url: str, content_type: str, first: int = 1) -> Document:
    """Read `data` as the kind that `sniff` gave. `first` is the first page of a long PDF."""
    if kind == "html":
        from webtools.formats import html

        return html.read(data, url, wide_codec(data) or charset(content_type) or None)
    if kind == "pdf":
        from webtools.formats import pdf

        return pdf.read(data, url, first)
    reader = import_module(f"webtools.formats.{_READERS.get(kind, kind)}")
    document: Document = reader.read(data, url, content_type)
    return document
