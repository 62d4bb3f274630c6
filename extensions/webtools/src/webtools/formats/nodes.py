"""Where the members of a JSON or YAML file stand in its text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from webtools.document import Node

MAX_NODES = 100_000  # past this, the smallest members are left to the nodes that hold them
MAX_MEMBERS = 2_000_000  # takes seconds to scan
MAX_DEPTH = 200  # no real file is deeper, and a key path would fill a reply

Member = tuple[int, int, int, str]  # the fields of a Node; those at depth 0 are whole documents

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_GAP = r"(?:[\s,]++|//[^\n]*+|/\*(?s:.*?)\*/)*+"  # settings files often have comments
_LONG_LIST_OF_NUMBERS = r"\[[-+\d.eE,\s]{500,}+\]"  # is one value: its members have no words
_SCALAR = rf"{_STRING}|-?\d[-+\d.eE]*+|true|false|null|NaN|-?Infinity|{_LONG_LIST_OF_NUMBERS}"
_JSON_TOKEN = (
    rf"{_GAP}(?:(?P<member>(?:(?P<key>{_STRING})\s*+:{_GAP})?+(?:{_SCALAR}|(?P<opens>[\[{{])))"
    r"|(?P<closes>[\]}])|\Z)"
)


@dataclass(slots=True)
class _Open:
    """A list or a mapping whose end is still to come."""

    start: int
    key: str
    is_mapping: bool
    count: int = 0  # of its members so far


def json_nodes(text: str) -> list[Node]:
    """The nodes of JSON or JSON Lines; none if the text is neither."""
    return _nodes(_json_members(text))


def yaml_nodes(text: str) -> list[Node]:
    """The nodes of YAML; none if the text is not YAML. Aliases are not followed."""
    return _nodes(_yaml_members(text))


def _nodes(members: Iterator[Member]) -> list[Node]:
    kept: list[Member] = []
    least_size = documents = 0
    try:
        for member in islice(members, MAX_MEMBERS):
            start, end, depth, _ = member
            documents += depth == 0
            if end - start > least_size:
                kept.append(member)
            if len(kept) > 2 * MAX_NODES:
                kept = _largest(kept)
                least_size = kept[-1][1] - kept[-1][0]
        if next(members, None):
            return []
    except ValueError:
        return []
    # Several documents in one file are numbered like the members of a list.
    shift = 1 if documents > 1 else 0
    nodes = [Node(start, end, depth + shift, key) for start, end, depth, key in _largest(kept)]
    nodes.sort(key=lambda node: (node.start, node.depth))
    return [node for node in nodes if node.depth]


def _largest(members: list[Member]) -> list[Member]:
    """A member is larger than those within it, so none is kept without its parents."""
    return sorted(members, key=lambda member: (member[0] - member[1], member[2]))[:MAX_NODES]


def _json_members(text: str) -> Iterator[Member]:
    """Each member, as it ends. Raises ValueError."""
    next_token = re.compile(_JSON_TOKEN).match
    parents = [_Open(0, "", is_mapping=False)]  # the file, as a list of documents
    position = 0
    while token := next_token(text, position):
        position = token.end()
        member, key, opens, closes = token.groups()
        parent = parents[-1]
        if member:
            if parent.is_mapping != bool(key) or len(parents) > MAX_DEPTH:
                break
            name = _json_key(key) if key else str(parent.count)
            parent.count += 1
            if opens:
                parents.append(_Open(token.start("member"), name, opens == "{"))
            else:
                yield token.start("member"), position, len(parents) - 1, name
        elif closes and len(parents) > 1 and parent.is_mapping == (closes == "}"):
            parents.pop()
            yield parent.start, position, len(parents) - 1, parent.key
        elif not closes and len(parents) == 1:
            return
        else:
            break
    raise ValueError("not JSON")


def _json_key(quoted: str) -> str:
    if "\\" in quoted:
        with suppress(ValueError):
            return _printable(json.loads(quoted), quoted[1:-1])
    return quoted[1:-1]


def _printable(key: str, as_written: str) -> str:
    """An escape can spell a control character, which must not get into a reply."""
    return key if key.isprintable() else " ".join(as_written.split())


def _yaml_members(text: str) -> Iterator[Member]:
    """Each member, as it ends. Raises ValueError."""
    import yaml

    from webtools.formats.yaml_data import events

    parents = [_Open(0, "", is_mapping=False)]  # the file, as a list of documents
    key: tuple[int, str] | None = None  # the start and name of a key whose value comes next
    end = 0
    for event in events(text):
        start, event_end = event.start_mark.index, event.end_mark.index
        # The end of an indented collection is reported late, after any comments that follow it.
        if event_end > start or isinstance(event, yaml.ScalarEvent):
            end = start + len(text[start:event_end].rstrip())
        parent = parents[-1]
        if isinstance(event, yaml.CollectionEndEvent):
            parents.pop()
            yield parent.start, end, len(parents) - 1, parent.key
            continue
        if parent.is_mapping and key is None:
            if isinstance(event, yaml.CollectionStartEvent):
                raise ValueError("a template, such as {{ name }}, and not data")
            key = start, _printable(getattr(event, "value", text[start:end]), text[start:end])
            continue
        start, name = key or (_item_start(text, start, len(parents)), str(parent.count))
        key = None
        parent.count += 1
        if isinstance(event, yaml.CollectionStartEvent):
            parents.append(_Open(start, name, isinstance(event, yaml.MappingStartEvent)))
        else:
            yield start, end, len(parents) - 1, name


def _item_start(text: str, start: int, depth: int) -> int:
    """A list's item starts at its dash."""
    return start - 2 if depth > 1 and text.endswith("- ", 0, start) else start
