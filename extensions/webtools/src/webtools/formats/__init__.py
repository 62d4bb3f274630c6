"""Bytes to a Document, with no I/O. Each reader is imported at its first use.

To add a format, return a new `Kind` from `sniffing.sniff`, and put a module with
`read(data, url, content_type)` into READERS. It passes all text through `text.clean`, and raises
WebError for a file that it cannot read. Add it to the wrong content types in tests/test_formats.py.
"""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from webtools.document import Document
from webtools.formats.plain import charset, wide_codec
from webtools.formats.sniffing import Kind, sniff

__all__ = ["Kind", "read", "sniff"]


class File(NamedTuple):
    data: bytes
    url: str
    content_type: str
    first: int  # the page at which to start reading a long PDF


Reader = Callable[[File], Document]


def _html(file: File) -> Document:
    from webtools.formats import html

    return html.read(file.data, file.url, wide_codec(file.data) or charset(file.content_type))


def _pdf(file: File) -> Document:
    from webtools.formats import pdf

    return pdf.read(file.data, file.url, file.first)


def _module(name: str) -> Reader:
    """The reader of a module that has `read(data, url, content_type)`."""

    def reader(file: File) -> Document:
        module = import_module(f"webtools.formats.{name}")
        document: Document = module.read(file.data, file.url, file.content_type)
        return document

    return reader


READERS: dict[Kind, Reader] = {
    "html": _html,
    "pdf": _pdf,
    "office": _module("office"),
    "markdown": _module("markdown"),
    "notebook": _module("notebook"),
    "openapi": _module("openapi"),
    "text": _module("verbatim"),
    "image": _module("binary"),
    "binary": _module("binary"),
}


def read(kind: Kind, data: bytes, url: str, content_type: str, first: int = 1) -> Document:
    """Read `data` as the kind that `sniff` gave. `first` is the first page of a long PDF."""
    return READERS[kind](File(data, url, content_type, first))
