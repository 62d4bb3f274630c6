"""Bytes to a Document: in this process where that is safe, else in the capped child."""

import re
from collections.abc import Iterable
from dataclasses import replace

from webtools import formats
from webtools.base.errors import WebError
from webtools.base.limits import check_size
from webtools.document import PART_PAGES, Document

# Views are made in the caller's process, at a cost for each block. A manual of 2,400 pages has
# about 50,000.
MAX_BLOCKS = 200_000
# The most bytes of each kind that are converted in this process: even at their worst, they take
# about a second. Kinds that are not named here are safe at any size.
_MAX_BYTES_HERE = {"pdf": 0, "office": 0, "html": 2**20, "markdown": 2**17, "notebook": 2**17}
# HTML costs by the tag, and by the length of a formatting tag for each block that reopens it.
_MAX_TAGS_HERE, _MAX_REOPENED_HERE = 40_000, 100 * 2**20
_FORMATTING_TAG = re.compile(
    rb"""<(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)[\s/]"""
    rb"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+""",
    re.IGNORECASE,
)


def convert(data: bytes, url: str = "", content_type: str = "", *, timeout: float = 20) -> Document:
    """Read a whole page or file, without the network. Raises WebError.

    `url` is the base of its links. A long PDF has `timeout` seconds for each 50 pages.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise WebError("usage", "convert takes bytes. Pass text.encode(), or the file's own bytes.")
    data, url, content_type = bytes(data), url or "", content_type or ""
    check_size(len(data), data)
    kind = formats.sniff(data, url, content_type)
    if not needs_child(kind, data):
        return read_here(kind, data, url, content_type)

    from webtools.child import borrow

    def part(first: int) -> Document:
        job = (kind, data, url, content_type, first)
        with borrow() as child:
            return Document.from_json(child.run(timeout, "read", *job))

    start = part(1)
    if not start.in_parts:
        return start
    return join([start, *map(part, part_starts(start.page_count)[1:])])


def needs_child(kind: str, data: bytes) -> bool:
    if len(data) > _MAX_BYTES_HERE.get(kind, len(data)):
        return True
    if kind != "html":
        return False
    tags, longest = data.count(b"<"), max(map(len, _FORMATTING_TAG.findall(data)), default=0)
    return tags > _MAX_TAGS_HERE or tags * longest > _MAX_REOPENED_HERE


def read_here(
    kind: formats.Kind, data: bytes, url: str, content_type: str, first: int = 1
) -> Document:
    try:
        document = formats.read(kind, data, url, content_type, first)
    except (WebError, ImportError):  # the latter is a fault of the installation, not of the file
        raise
    except MemoryError as error:
        message = "The file needs too much memory to convert. Download it instead."
        raise WebError("too_large", message) from error
    except Exception as error:  # no file may end the caller, whatever it does to a parser
        message = f"The {kind} file could not be converted ({type(error).__name__})."
        raise WebError("unreadable", f"{message} Look for another copy.") from error
    if document.scripts == "shell":
        message = "The page is empty until its scripts run, and webtools runs none."
        raise WebError("unreadable", f"{message} Try the site's API, or another source.")
    if kind == "html" and not document.blocks and not document.refresh:
        raise WebError("unreadable", "The page has no text. Check the URL, or try another source.")
    if len(document.blocks) > MAX_BLOCKS:
        del document.blocks[MAX_BLOCKS:]
        cut = f"The text is cut after {MAX_BLOCKS:,} paragraphs and rows. Download it for more."
        document.notes.append(cut)
    return document


def part_starts(page_count: int) -> range:
    """The first page of each part of a long PDF."""
    return range(1, page_count + 1, PART_PAGES)


def join(parts: Iterable[Document]) -> Document:
    """Parts of a long PDF, in order, as one document."""
    parts = list(parts)
    return replace(
        parts[0],
        blocks=[block for part in parts for block in part.blocks],
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        scans=[page for part in parts for page in part.scans],
    )
