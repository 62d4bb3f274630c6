"""Text, source code and data files, exactly as they are."""

import re
from typing import Literal

from webtools.base.text import clean
from webtools.document import Block, Document
from webtools.formats import nodes, plain, rows

Form = Literal["prose", "log", "code", "json", "yaml", "table"]

_FORMS_BY_SUFFIX: dict[str, Form] = {
    **dict.fromkeys(("txt", "text", "rst", "adoc", "asciidoc", "org", "pod"), "prose"),
    **dict.fromkeys(("log", "out", "err", "ansi", "stdout", "stderr"), "log"),
    **dict.fromkeys(("json", "jsonc", "jsonl", "ndjson"), "json"),
    **dict.fromkeys(("yaml", "yml", "cff"), "yaml"),
    **dict.fromkeys(("csv", "tsv", "tab", "psv"), "table"),
}
_FORMS_BY_TYPE: dict[str, Form] = {
    "yaml": "yaml",
    "csv": "table",
    "tab-separated-values": "table",
    "script": "code",
    "text/x-log": "log",
    "text/x-": "code",
    "css": "code",
    "toml": "code",
}
_CODE_START = re.compile(r"\s*(#!|<[?!\w]|diff -|--- \S|From [0-9a-f]{40} )")
_LOG_START = re.compile(r"(\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*\n){2}")

# Colours and cursor moves; then titles and links, which a terminal does not print either.
_TERMINAL_CODE = re.compile(r"\x1b(\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(\a|\x1b\\)|\([0B])")
# What only lays out prose: a page break, a soft hyphen, and a letter struck twice to make it bold.
_TYPESETTING = re.compile(r"(?m)^\f|\f$|\xad|(.)\x08(?=\1)|_\x08")
# Direction marks, line separators and fillers. Prose may need them, but in code they mislead.
_UNSEEN_IN_CODE = "\u061c\u115f\u1160\u180e\u200e\u200f\u2028\u2029\u3164\uffa0"


def read(data: bytes, url: str, content_type: str) -> Document:
    text = _with_line_feeds(plain.to_text(data, content_type))
    form = _form(text, url, content_type)
    if form in ("prose", "log"):
        text = without_terminal_codes(text)
    if form == "prose" and any(mark in text for mark in "\f\b\xad"):
        text = _TYPESETTING.sub("", text)
    text, escapes = escape_unseen(text, "" if form == "prose" else _UNSEEN_IN_CODE)
    if not text or text.isspace():
        return plain.titled([], url)

    document = plain.titled([Block("verbatim", text)], url)
    if escapes:
        listed = ", ".join(escapes[:5]) + (" and more" if escapes[5:] else "")
        document.notes.append(f"Invisible characters are shown as escapes: {listed}.")
    if form == "json":
        document.nodes = nodes.json_nodes(text)
    elif form == "yaml":
        document.nodes = nodes.yaml_nodes(text)

    if document.nodes:
        document.text_kind = "data"
    elif form == "table":
        document.text_kind = "rows"
        document.header_end = rows.header_end(text)
    elif form != "prose":
        document.text_kind = "source"
    return document


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def escape_unseen(text: str, also: str = _UNSEEN_IN_CODE) -> tuple[str, list[str]]:
    """The text with an escape for each character that `clean` would change, and those escapes."""
    unseen = sorted(char for char in set(text) if char in also or clean(char) != char)
    if not unseen:
        return text, []
    escapes = {char: _escape(ord(char)) for char in unseen}
    text = re.sub(f"[{''.join(unseen)}]", lambda match: escapes[match[0]], text)
    return text, list(escapes.values())


def _escape(code: int) -> str:
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _with_line_feeds(text: str) -> str:
    """A stray carriage return ends no line, so that line numbers are those of an editor."""
    if "\r" not in text:
        return text
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n")
    return text.replace("\r", "\n") if text.count("\r") >= text.count("\n") else text


def _form(text: str, url: str, content_type: str) -> Form:
    suffix = plain.suffix(url)
    named = _FORMS_BY_SUFFIX.get(suffix)
    if named in ("json", "yaml", "table"):
        return named
    has_colours = "\x1b[" in text
    if plain.JSON_START.match(text) and not has_colours:
        return "json"
    if plain.is_source_name(url) or (suffix not in plain.PAGE_SUFFIXES and not named):
        return "code"
    media = plain.media_type(content_type)
    for word, form in _FORMS_BY_TYPE.items():
        if word in media:
            return form
    if has_colours and not text.startswith("#!"):
        return "log"
    if _CODE_START.match(text):
        return "code"
    if plain.YAML_START.match(text):
        return "yaml"
    if _LOG_START.match(text):
        return "log"
    return named or "prose"
