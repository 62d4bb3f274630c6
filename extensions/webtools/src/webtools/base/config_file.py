"""The syntax of config.toml: reading it, and changing one setting while every other byte stays.

Names count in any letter case. Each function raises OSError or ValueError when it fails.
"""

import codecs
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

# An equals sign, and a value that is not a list: a string in one of four quotings, or a bare word.
_ASSIGNMENT = r'''(?s)=[ \t]*(""".*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\])*"|'[^']*'|[^\s#]+)'''


class SetTwice(ValueError):
    """Two names differ only in letter case. The argument is the name."""


def read(path: Path) -> dict[str, Any]:
    """The file's values, by lower-case name. A file that is not there has none."""
    text, _ = _load(path)
    return _parse(text) if text else {}


def set_value(path: Path, name: str, value: str) -> None:
    _edit(path, lambda text: with_value(text, name, value))


def add_item(path: Path, name: str, item: str, default: Sequence[str]) -> None:
    """Add to a list, which starts as `default` if the file does not set it."""
    _edit(path, lambda text: with_item(text, name, item, default))


def with_value(text: str, name: str, value: str | list[str]) -> str:
    written = json.dumps(value, ensure_ascii=False)  # JSON's strings and lists are TOML's too
    if name not in _parse(text):
        line_end = "\r\n" if "\r\n" in text else "\n"
        gap = line_end if text and not text.endswith("\n") else ""
        return _right_edit([f"{text}{gap}{name} = {written}{line_end}"], text, name, value)
    assignment = re.compile(_ASSIGNMENT)
    matches = (assignment.match(text, sign.start()) for sign in re.finditer("=", text))
    edits = (text[: match.start(1)] + written + text[match.end(1) :] for match in matches if match)
    return _right_edit(edits, text, name, value)


def with_item(text: str, name: str, item: str, default: Sequence[str]) -> str:
    old = _parse(text).get(name)
    if old is None:
        return with_value(text, name, [*default, item])
    if item in re.findall(r"\w+", str(old).lower()):
        return text
    quotes = [quote.start() for quote in re.finditer("[\"']", text)]
    if isinstance(old, list):
        edits = (f'{text[: quote + 1]}, "{item}"{text[quote + 1 :]}' for quote in quotes)
        return _right_edit(edits, text, name, [*old, item])
    # The list is written as one string, with commas.
    addition = f",{item}" if old else ",".join([*default, item])
    edits = (text[:quote] + addition + text[quote:] for quote in quotes)
    return _right_edit(edits, text, name, f"{old}{addition}")


def _right_edit(edits: Iterable[str], text: str, name: str, value: object) -> str:
    """The edit that gives `name` its value and changes no other. Only the parser can tell."""
    wanted = _parse(text) | {name: value}
    for edited in edits:
        with suppress(ValueError):
            if _parse(edited) == wanted:
                return edited
    raise ValueError(f"the place of {name} was not found")


def _parse(text: str) -> dict[str, Any]:
    import tomllib  # most users have no file

    values = {}
    for name, value in tomllib.loads(text.removeprefix("\ufeff")).items():
        if name.lower() in values:
            raise SetTwice(name.lower())
        values[name.lower()] = value
    return values


def _load(path: Path) -> tuple[str, str]:
    """The text, and the encoding that turns it into the same bytes again."""
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        data = b""
    # Notepad may add a byte-order mark, and Windows PowerShell writes UTF-16.
    encoding = "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else json.detect_encoding(data)
    return data.decode(encoding), encoding


def _edit(path: Path, change: Callable[[str], str]) -> None:
    path = path.resolve()  # a link stays a link
    exists = path.exists()
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(path)
    text, encoding = _load(path)
    data = change(text).encode(encoding)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    try:
        draft.touch(mode=0o600)  # the file may hold a token
        draft.write_bytes(data)
        if exists:
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
