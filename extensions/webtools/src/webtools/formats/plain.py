"""What the readers share: a file's text, its name and its title."""

import codecs
import json
import re
from contextlib import suppress
from urllib.parse import unquote

from webtools.base.patterns import pattern
from webtools.base.text import MAX_TITLE, clean, one_line
from webtools.document import Block, Document

# Names that say nothing of what a server sends under them.
PAGE_SUFFIXES = ("", "html", "htm", "xhtml", "shtml", "php", "asp", "aspx", "jsp", "cgi", "cfm")
JSON_START = pattern(
    r"(?:\s++|//[^\n]*+)*+"
    r'(\{\s*+["}/]|\[[\[\s]*+([\]{"]|(-?[\d.]+|true|false|null)\s*[,\]](?![(:])))'
)
YAML_START = pattern(r"(?i)(#.*\n|\s|---)*+(%YAML|(apiVersion|openapi|swagger): )")
_SOURCE_NAME = pattern(
    r"\.|(?!Profile|Logfile)([A-Z]\w*|docker|make|just)file(\.|$)"
    r"|(BUILD|WORKSPACE|CODEOWNERS|PKGBUILD|Kconfig)$"
    r"|(CMakeLists|robots|(requirements|constraints).*)\.txt$"
)


def titled(blocks: list[Block], url: str, title: str = "") -> Document:
    """A file's document, named by `title`, by a heading at its top, or else by its URL."""
    title = title or next((block.plain for block in blocks[:5] if block.kind == "heading"), "")
    notes = [] if blocks else ["The file holds no text."]
    return Document(one_line(title, MAX_TITLE) or file_name(url), blocks, url, notes)


def decode(data: bytes, content_type: str) -> str:
    """The text without characters that no reader sees."""
    return clean(to_text(data, content_type))


def to_text(data: bytes, content_type: str) -> str:
    """Bytes that show Unicode outrank the label, which is often just the server's default."""
    label, wide = charset(content_type), wide_codec(data)
    text = data.decode(wide or "utf-8-sig", "replace")
    if wide or (_is_mostly_sound(text) and not label.startswith("iso-2022")):  # passes for ASCII
        return text
    return data.decode(_legacy_codec(data, label), "replace")


def wide_codec(data: bytes) -> str | None:
    """The codec of UTF-16 or UTF-32 text."""
    codec = json.detect_encoding(data)
    if codec.startswith("utf-8"):
        return None
    return codec.replace("utf-16-", "utf-16")  # "utf-16le" is a name that HTML knows too


def _is_mostly_sound(text: str) -> bool:
    """The detector would misread a whole UTF-8 text over one stray byte."""
    broken = text.count("\ufffd")
    return not broken or 2 * broken < len(text) - len(text.encode("ascii", "ignore"))


def _legacy_codec(data: bytes, label: str) -> str:
    from turbohtml.detect import detect  # also registers the whatwg-* codecs

    if not label.startswith("utf"):
        with suppress(LookupError):
            return codecs.lookup(f"whatwg-{label}").name
    return detect(data).codec or "utf-8"


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def charset(content_type: str) -> str:
    match = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type.lower(), re.ASCII)
    return match[1] if match else ""


def file_name(url: str) -> str:
    path = re.split("[?#]", url, maxsplit=1)[0].split("/", 3)[3:]
    return one_line(unquote("".join(path).rpartition("/")[2]), MAX_TITLE)


def suffix(url: str) -> str:
    """The end of a file's name, such as "py". A version number is none."""
    match = re.search(r"\.([a-z][a-z0-9]*)$", file_name(url).lower())
    return match[1] if match else ""


def is_source_name(url: str) -> bool:
    """Whether a file is code although no suffix says so, like Dockerfile or .bashrc."""
    return bool(_SOURCE_NAME.match(file_name(url)))
