"""Text, source code and data files, exactly as they are."""

import json
import re
from contextlib import suppress
from urllib.parse import unquote

from webtools.base.text import MAX_TITLE, clean, one_line
from webtools.document import Block, Document


def read(data: bytes, url: str, content_type: str) -> Document:
    text = decode(data, content_type)
    return titled([Block("verbatim", text)] if text and not text.isspace() else [], url)


def titled(blocks: list[Block], url: str, title: str = "") -> Document:
    """A file's document, named by `title`, by a heading at its top, or else by its URL."""
    title = title or next((block.plain for block in blocks[:5] if block.kind == "heading"), "")
    notes = [] if blocks else ["The file holds no text."]
    return Document(one_line(title, MAX_TITLE) or file_name(url), blocks, url, notes)


def decode(data: bytes, content_type: str) -> str:
    """Clean text. The bytes outrank the label, which is often just the server's default."""
    if codec := wide_codec(data):
        return clean(data.decode(codec, "replace"))
    # The detector alone would take UTF-8 with one stray byte for a legacy encoding.
    label, text = charset(content_type), data.decode(errors="replace")
    broken = text.count("\ufffd")
    is_utf8 = not broken or 2 * broken < len(text) - len(text.encode("ascii", "ignore"))
    if is_utf8 and not label.startswith("iso-2022"):  # which uses only ASCII's bytes
        return clean(text)
    from turbohtml.detect import detect  # also registers the whatwg-* codecs

    if label not in ("", "utf-8", "utf8"):
        with suppress(LookupError):
            return clean(data.decode(f"whatwg-{label}"))
    return clean(data.decode(detect(data).codec or "utf-8", "replace"))


def wide_codec(data: bytes) -> str | None:
    """The codec of UTF-16 or UTF-32 text."""
    codec = json.detect_encoding(data)
    return None if codec.startswith("utf-8") else codec.replace("16-", "16")


def charset(content_type: str) -> str:
    match = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type.lower(), re.ASCII)
    return match[1] if match else ""


def file_name(url: str) -> str:
    path = re.split("[?#]", url, maxsplit=1)[0].split("/", 3)[3:]
    return one_line(unquote("".join(path).rpartition("/")[2]), MAX_TITLE)
