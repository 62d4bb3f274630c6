"""`webtools.convert`: a whole file's bytes to a Document."""

from webtools.base.errors import WebError
from webtools.base.limits import MAX_URL, check_size
from webtools.base.text import one_line
from webtools.conversion import jobs, pool
from webtools.conversion.parcels import Parcel
from webtools.document import PART_PAGES, Document
from webtools.document.links import Links


def convert(data: bytes, url: str = "", content_type: str = "", *, timeout: float = 20) -> Document:
    """Read a whole page or file, without the network. Raises WebError.

    `url` is the base of its links. A long PDF has `timeout` seconds for each of its parts.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise WebError("usage", "convert takes bytes. Pass text.encode(), or the file's own bytes.")
    data, url, content_type = bytes(data), url or "", content_type or ""
    check_size(len(data), data)
    document = pool.call(timeout, jobs.read, data, url, content_type)
    if document.scripts == "shell":
        advice = "Try reading it by its URL, which may lead to its source."
        raise WebError("unreadable", f"The page is empty until its scripts run. {advice}")
    if document.scripts == "thin":
        document.notes.append("Scripts may add to this page; none were run.")
    if document.refresh:
        base = document.url if document.url.startswith("http") else ""
        where = one_line(Links(base).resolve(document.refresh) or document.refresh, MAX_URL)
        document.notes.append(f"The page sends its reader on to {where}. Read that by its URL.")
    if not document.in_parts:
        return document
    file = Parcel.of(data)
    parts = [document]
    for first in range(1 + PART_PAGES, document.page_count + 1, PART_PAGES):
        part = pool.call(timeout, jobs.pdf_part, file, url, first)
        parts.append(Document.from_json(part.data))
    return Document.joined(parts)
