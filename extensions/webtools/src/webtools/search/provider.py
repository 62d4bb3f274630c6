"""What a search provider is: a way to write a request and a way to read the reply. No I/O."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode, urlsplit

from webtools.base.errors import WebError
from webtools.base.text import one_line
from webtools.net.reply import Reply


@dataclass(frozen=True)
class Query:
    text: str
    max_results: int = 8
    site: str = ""  # a bare domain
    recency: str = ""  # day, week, month or year


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str
    date: str = ""


@dataclass(frozen=True)
class Request:
    headers: Mapping[str, str] = field(repr=False)
    data: bytes | None = None  # a POST's body
    parameters: Mapping[str, str] = field(default_factory=dict)
    unapplied: tuple[str, ...] = ()  # options that the provider has no field for
    cut: bool = False  # whether the query was over the provider's limit

    def url(self, endpoint: str) -> str:
        parts = urlsplit(endpoint)
        query = "&".join(filter(None, (parts.query, urlencode(self.parameters))))
        return parts._replace(query=query).geturl()


@dataclass(frozen=True)
class Provider:
    name: str  # as in the settings
    label: str
    endpoint: str
    request: Callable[[Query, str, str], Request]  # from the query, the region and the key
    # The hits, none for a true "no results". Raises Blocked, BadKey, Unrecognised or WebError;
    # JSON of another shape may simply fail a look-up.
    parse: Callable[[Reply], list[Hit]]
    key_variable: str = ""
    needs_key: bool = False
    gap: float = 0  # seconds between requests, unless `search_gap` is less
    strict: bool = False  # it guards against bots, so it gets `search_gap` and a budget
    keeps_to_site: bool = True  # if not, hits from other sites are dropped here


class Blocked(WebError):
    """The provider wants no more requests, for `seconds` if it says so."""

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__("blocked", cause)
        self.seconds = seconds


class BadKey(WebError):
    def __init__(self, cause: str) -> None:
        super().__init__("http", cause)


class Unrecognised(WebError):
    """Neither hits, nor "no results", nor a known refusal."""

    def __init__(self, reply: Reply) -> None:
        super().__init__("unreadable", "its reply is in a form that webtools does not recognise")
        self.reply = reply


def fit(text: str, limit: int, site: str = "", most_words: int = 1000) -> tuple[str, bool]:
    """The query with its `site:` word, within a provider's limits; and whether it was cut."""
    suffix = f" site:{site}" if site else ""
    room = limit - len(suffix)
    kept = " ".join(text.split()[: most_words - bool(site)])
    if len(kept) > room:
        head = kept[: room + 1].rpartition(" ")[0]
        kept = head if len(head) > room // 2 else kept[:room]
    return kept + suffix, kept != text


def quote_commands(text: str, start: str) -> str:
    """Quote the words whose `start` would make them orders to the provider, such as `!g`."""
    return re.sub(rf"(?<!\S)(?:{start})\S*", r"'\g<0>'", text)


def post_json(body: object, headers: Mapping[str, str], **more: Any) -> Request:
    headers = {"Content-Type": "application/json", "Accept": "application/json", **headers}
    return Request(headers, json.dumps(body).encode(), **more)


def read_json(data: bytes | str) -> dict[str, Any]:
    """A JSON object. Anything else, such as a gateway's error page, gives an empty one."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def failure(status: int, said: str, seconds: float = 0) -> WebError:
    """The error that an API means by `status`, with the start of its own message."""
    cause = quoted(said, f"HTTP {status}")
    if status in (402, 403, 429, 432, 433):  # rate, credit or plan
        return Blocked(cause, seconds)
    return BadKey(cause) if status == 401 else WebError("http", cause)


def quoted(said: str, prefix: str) -> str:
    """The first sentence of a provider's message: the rest is advice for its other clients."""
    line = one_line(said, 160).split(". ")[0].rstrip(".")
    return f'{prefix}, "{line}"' if line else prefix


def hits_from(results: Any, snippet: str, date: str) -> list[Hit]:
    """The hits in an API's list of results, whose `snippet` and `date` fields have these names."""
    if not isinstance(results, list):
        raise TypeError("the results are not a list")
    names = ("title", "url", snippet, date)
    rows = (result if isinstance(result, dict) else {} for result in results)
    return [Hit(*(str(row.get(name) or "") for name in names)) for row in rows]
