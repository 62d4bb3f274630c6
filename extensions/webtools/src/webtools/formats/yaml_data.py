"""YAML, through libyaml's parser."""

from collections.abc import Iterator
from typing import Any

import yaml

MAX_DEPTH = 200  # the parser's time grows with the square of the depth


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
