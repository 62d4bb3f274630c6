"""YAML, through libyaml's parser.

PyYAML's own loaders follow YAML 1.1, in which `no` is false, `12:30` is 750 and `2024-01-01` is no
string. They also let a few aliases stand for more values than any reader could visit.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

MAX_DEPTH = 200  # the parser's time grows with the square of the depth
MAX_ALIASED = 20_000_000  # characters that all of a file's aliases may stand for

_WORDS = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("null", "Null", "NULL", "~", ""), None),
}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]*)(?P<fraction>(\.[0-9]*)?([eE][-+]?[0-9]+)?)")


class _Decimal(float):
    """A number that prints as it was written, so that version 1.10 does not become 1.1."""

    def __init__(self, written: str) -> None:
        self._written = written

    def __str__(self) -> str:
        return self._written


def events(text: str) -> Iterator[Any]:
    """The scalars, aliases, and starts and ends of collections. Raises ValueError."""
    depth = 0
    try:
        for event in iter(yaml.CBaseLoader(text).get_event, None):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
                if depth > MAX_DEPTH:
                    raise ValueError("nested too deeply")
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            elif not isinstance(event, yaml.NodeEvent):
                continue
            yield event
    except yaml.YAMLError as error:
        raise ValueError("not YAML") from error


def load(text: str) -> Any:
    """The value of a file's one document, in JSON's types. Raises ValueError."""
    values: list[Any] = []  # of the innermost open collection; a mapping's keys and values in turn
    parents: list[tuple[list[Any], str | None, int]] = []  # its parent's values, anchor and start
    anchored: dict[str, tuple[Any, int]] = {}  # a value, and its size with all aliases written out
    size = 0
    for event in events(text):
        start, anchor = size, None
        if isinstance(event, yaml.ScalarEvent):
            value, anchor = _scalar(event), event.anchor
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            parents.append((values, event.anchor, size))
            values = []
            size += 1
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            value = _mapping(values) if isinstance(event, yaml.MappingEndEvent) else values
            values, anchor, start = parents.pop()
        elif event.anchor in anchored:
            value, aliased = anchored[event.anchor]
            size += aliased
            if size > len(text) + MAX_ALIASED:
                raise ValueError("its aliases stand for too much")
        else:
            raise ValueError("an alias of nothing, or of what holds it")
        if anchor:
            anchored[anchor] = value, size - start
        values.append(value)
    if len(values) != 1:
        raise ValueError("not one document")
    return values[0]


def _scalar(event: Any) -> Any:
    written = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":  # quoted, or a block of lines
        return written
    if number := _NUMBER.fullmatch(written):
        return _Decimal(written) if number["fraction"] else int(written)
    return _WORDS.get(written, written)


def _mapping(values: list[Any]) -> dict[str, Any]:
    mapping = dict(zip(map(_key, values[::2]), values[1::2], strict=True))
    if "<<" in mapping:  # takes in the members of other mappings
        merged = mapping.pop("<<")
        for other in merged if isinstance(merged, list) else [merged]:
            for key, value in other.items() if isinstance(other, dict) else ():
                mapping.setdefault(key, value)
    return mapping


def _key(value: Any) -> str:
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)
