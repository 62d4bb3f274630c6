"""Text, source code and data files, exactly as they are."""

import re
from contextlib import suppress
from urllib.parse import unquote

from webtools.document import Block, Document
from webtools.text import clean, one_line

MAX_TITLE = 200


def read(data: bytes, url: str, content_type: str) -> Document:
    text = decode(data, content_type)
    if not text or text.isspace():
        return Document(file_name(url), [], url, ["The file is empty."])
    return Document(file_name(url), [Block("verbatim", text)], url)


def decode(data: bytes, content_type: str) -> str:
    """Clean text. Valid UTF-8 outranks the label, which is often just the server's default."""
    label = charset(content_type)
    if not label.startswith(("utf-16", "iso-2022")):  # these can pass for UTF-8
        with suppress(UnicodeDecodeError):
            return clean(data.decode())
    from turbohtml.detect import detect  # also registers the whatwg-* codecs

    found = detect(data)
    if label and not found.bom:
        with suppress(LookupError):
            return clean(data.decode(f"whatwg-{label}"))
    return clean(data.decode(found.codec or "utf-8", "replace"))


def charset(content_type: str) -> str:
    match = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type.lower(), re.ASCII)
    return match[1] if match else ""


def file_name(url: str) -> str:
    path = re.split("[?#]", url, maxsplit=1)[0].split("/", 3)[3:]
    return one_line(unquote("".join(path).rpartition("/")[2]), MAX_TITLE)
