"""The tools' arguments: their schemas, and the repair of what models commonly get wrong."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from webtools.base.errors import WebError
from webtools.base.text import one_line

MAX_PAGES = 5
MAX_QUERY = 2000

Schema = dict[str, Any]


def schema(kind: str, description: str = "", **rules: object) -> Schema:
    described = {"description": description} if description else {}
    return {"type": kind, **described, **rules}


# Every request to the model pays for these words.
FIELDS = {
    "web_search": {
        "query": schema("string"),
        "max_results": schema("integer", "Default 8", minimum=1, maximum=20),
        "site": schema(
            "string",
            "A domain. Or a manual's URL (https://docs.python.org/3/) or a GitHub repository's:"
            " searches that site itself, with no engine; give 2-3 phrasings parted by '; '",
        ),
        "recency": schema("string", enum=["day", "week", "month", "year"]),
        "read": schema(
            "integer", "Also show the first N hits' passages", minimum=0, maximum=MAX_PAGES
        ),
    },
    "web_extract": {
        "result_numbers": schema(
            "array", "N of [Result N] or of a link (@N)", items=schema("integer")
        ),
        "urls": schema("array", "A #fragment opens that section", items=schema("string")),
        "query": schema(
            "string",
            "Return only the passages that answer this. Matches words, not meaning: give 2-3"
            " phrasings parted by '; ' (yours, the page's likely words, likely option or function"
            ' names), and one for each thing you ask. "Quoted" is verbatim',
        ),
        "offset": schema("integer", "Read on from here; copy it from a reply", minimum=0),
        "page": schema("integer", "Start at this PDF page", minimum=1),
        "max_chars": schema("integer", "Per page: 12000, or 4000 with a query", minimum=1),
        "links": schema("string", "Default numbers", enum=["numbers", "urls"]),
        "full": schema("boolean", "Include navigation, sidebars and comments"),
        "render": schema("boolean", "Run the page's scripts, if text is missing"),
    },
}
_EXAMPLES = {
    "web_search": '{"query": "asyncio timeout", "max_results": 5}',
    "web_extract": '{"result_numbers": [1, 2], "query": "cancel a task"} or'
    ' {"urls": ["https://example.com/a"], "offset": 12000}',
}

# The names that models bring from other tools, in lower case and without underscores.
_ALIASES = {
    "max_results": "limit numresults count",
    "site": "domain",
    "recency": "timerange freshness",
    "query": "q queries prompt findtext question",
    "result_numbers": "resultnumber numbers number",
    "urls": "url",
    "offset": "startindex",
    "max_chars": "charlimit maxlength maxcharacters limit",
}


_ONLY_NUMBERS = re.compile(r"[\[\]@0-9,\s]*")
_BETWEEN_URLS = re.compile(r",?\s+(?=https?://)")


def repair(tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Give the arguments their right names, and drop the empty ones."""
    names = {
        alias: name
        for name in FIELDS[tool]
        for alias in (name.replace("_", ""), *_ALIASES.get(name, "").split())
    }
    repaired: dict[str, Any] = {}
    for key, value in arguments.items():
        name = names.get(key.lower().replace("_", ""))
        if value is None or value in ("", [], {}, 0):
            continue
        if not name:
            known = ", ".join(FIELDS[tool])
            raise misuse(tool, f"{one_line(key, 40)!r} is not an argument; they are {known}.")
        if name in repaired and FIELDS[tool][name]["type"] == "array":
            repaired[name] = split_list(repaired[name]) + split_list(value)
        elif name not in repaired or key == name:
            repaired[name] = value
    return repaired


def checked(tool: str, name: str, value: object) -> Any:
    """An argument as the type that its schema names, or a `usage` error."""
    rules = FIELDS[tool][name]
    try:
        if "enum" in rules:
            return _choice(value, rules["enum"])
        if rules["type"] == "integer":
            return _whole_number(value, rules["minimum"], rules.get("maximum"))
        if rules["type"] == "boolean":
            return _flag(value)
        if rules["type"] == "array":
            return split_list(value)
        return _text(value, several=name == "query")
    except ValueError as wanted:
        problem = f"{name} must be {wanted}, not {one_line(repr(value), 60)}."
        raise misuse(tool, problem) from None


def misuse(tool: str, problem: str) -> WebError:
    return WebError("usage", f"{problem} A right call: {_EXAMPLES[tool]}")


def split_list(value: object) -> list[str]:
    """Numbers and URLs, also from a scalar, or from a text such as "[1, 2]", "1,2" or "URL URL"."""
    if isinstance(value, str) and value.lstrip().startswith(("[", '"')):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    items = value if isinstance(value, list | tuple | range | set) else [value]
    parts: list[str] = []
    for text in (str(item).strip() for item in items if item is not None):
        if _ONLY_NUMBERS.fullmatch(text):
            parts += re.findall("[0-9]+", text)
        else:
            parts += _BETWEEN_URLS.split(text)
    return parts


def _choice(value: object, choices: list[str]) -> str:
    word = str(value).strip().lower()
    if word not in choices:
        raise ValueError(f"one of {', '.join(choices)}")
    return word


def _whole_number(value: object, least: int, most: int | None) -> int:
    word = str(value).strip()
    if re.fullmatch(r"[0-9]{1,30}(\.0*)?", word):
        number = int(float(word))
        if least <= number <= (most or number):
            return number
    raise ValueError(f"a whole number from {least}" + (f" to {most}" if most else ""))


def _flag(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "false", "1", "0"):
        raise ValueError("true or false")
    return word in ("true", "1")


def _text(value: object, *, several: bool) -> str:
    """One line. With `several`, a list stands for phrasings."""
    if several and isinstance(value, str) and value.startswith('["'):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    parts = list(value) if isinstance(value, list | tuple) else [value]
    if (several or len(parts) == 1) and all(isinstance(part, str | int | float) for part in parts):
        text = "; ".join(filter(None, (str(part).strip() for part in parts)))
        if len(text) <= MAX_QUERY:
            return one_line(text, MAX_QUERY)
    raise ValueError(f"one text of at most {MAX_QUERY:,} characters")
