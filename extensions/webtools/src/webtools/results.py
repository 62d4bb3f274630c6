"""What the tools return. `str()` of each is what the model reads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from webtools.base.errors import WebError
from webtools.base.frame import disarm
from webtools.base.limits import MAX_SHOWN_URL

if TYPE_CHECKING:
    from webtools.pages.opened import Image
    from webtools.reading import Match

MAX_SUGGESTED_URL = 300  # a reply may have 25 suggestions
HITS_BYTES = 30_000  # for all titles, URLs and snippets; the rest of a reply is for pages read

_LONG_URL = re.compile(rf"https?://[!-~]{{{MAX_SHOWN_URL},}}")


@dataclass
class Suggestion:
    """A page that a missing one may have meant."""

    number: int
    title: str
    url: str

    def __str__(self) -> str:
        label = disarm(f"[{self.title}]")
        return f"- {label}(@{self.number}) {_cut(disarm(self.url), MAX_SUGGESTED_URL)}"


@dataclass
class Page:
    """One page of a `web_extract` call: its text, or its error."""

    number: int | None  # None where there is no URL that may be opened
    url: str
    title: str = ""
    text: str = ""
    total_chars: int = 0
    next_offset: int | None = None
    notes: list[str] = field(default_factory=list)  # what was shown, cut or ignored
    error: WebError | None = None
    image: Image | None = field(default=None, repr=False)
    match: Match | None = None  # None without a query
    page_count: int = 0  # of a PDF
    suggestions: list[Suggestion] = field(default_factory=list)  # the best first

    def __str__(self) -> str:
        return _lines(*_header(self.number, self.title, self.url), self.body)

    @property
    def body(self) -> str:
        return _lines(
            _failure(self.error) if self.error else "",
            self.text and f"<page_text>\n{self.text}\n</page_text>",
            _shown(" ".join(self.notes)),
            "Pages that may have been meant:" if self.suggestions else "",
            *map(str, self.suggestions),
        )

    def to_dict(self) -> dict[str, Any]:
        names = ("number", "title", "url", "text", "total_chars", "next_offset", "notes", "match")
        return {
            **{name: getattr(self, name) for name in names},
            "suggestions": [asdict(suggestion) for suggestion in self.suggestions],
            "error": _error(self.error),
        }


@dataclass
class Result:
    """One search hit."""

    number: int
    title: str
    url: str
    snippet: str
    date: str = ""
    page: Page | None = None  # its passages, if the search was asked to read it

    def __str__(self) -> str:
        return self.within(HITS_BYTES)

    def within(self, room: int) -> str:
        """The hit with its own lines in `room` bytes, followed by its page."""
        title, url = _header(self.number, self.title, self.page.url if self.page else self.url)
        date = self.date and f"Date: {disarm(self.date)}"
        head = _lines(_cut(title, room // 4), _cut(url, room // 2), date)
        snippet = _cut(f"Snippet: {disarm(self.snippet)}", room - len(_encoded(head)))
        is_repeated = self.page and _letters(self.snippet) in _letters(self.page.text)
        return _lines(
            head,
            snippet if self.snippet and not is_repeated else "",
            self.page.body if self.page else "",
        )

    def to_dict(self) -> dict[str, Any]:
        names = ("number", "title", "url", "snippet", "date")
        page = self.page and self.page.to_dict()
        return {name: getattr(self, name) for name in names} | {"page": page}


@dataclass
class Found:
    """The reply of `web_search`."""

    results: list[Result] = field(default_factory=list)
    provider: str | None = None
    notes: list[str] = field(default_factory=list)
    error: WebError | None = None  # set by `tools.call`; `Session.search` raises it

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __str__(self) -> str:
        if self.error:
            return _failure(self.error)
        hits = [result.within(HITS_BYTES // len(self.results)) for result in self.results]
        return "\n\n".join([*hits, _shown(" ".join(self.notes))]).strip()

    @property
    def failed(self) -> bool:
        return self.error is not None

    @property
    def images(self) -> list[Image]:
        return []

    def to_dict(self) -> dict[str, Any]:
        return {
            "results": [result.to_dict() for result in self.results],
            "provider": self.provider,
            "notes": self.notes,
            "error": _error(self.error),
        }


@dataclass
class Pages:
    """The reply of `web_extract`."""

    pages: list[Page] = field(default_factory=list)
    error: WebError | None = None  # of the whole call, set by `tools.call`

    def __iter__(self) -> Iterator[Page]:
        return iter(self.pages)

    def __getitem__(self, index: int) -> Page:
        return self.pages[index]

    def __len__(self) -> int:
        return len(self.pages)

    def __str__(self) -> str:
        if self.error:
            return _failure(self.error)
        return "\n\n".join(map(str, self.pages))

    @property
    def failed(self) -> bool:
        """Whether no page could be read."""
        return all(page.error for page in self.pages)

    @property
    def images(self) -> list[Image]:
        return [page.image for page in self.pages if page.image]

    def to_dict(self) -> dict[str, Any]:
        return {"pages": [page.to_dict() for page in self.pages], "error": _error(self.error)}


def _header(number: int | None, title: str, url: str) -> tuple[str, str]:
    label = "" if number is None else f"[Result {number}] "
    return f"{label}{disarm(title)}".strip(), url and f"URL: {_shown(url)}"


def _shown(text: str) -> str:
    """A line around a page's text: disarmed, and with any overlong URL cut."""
    return _LONG_URL.sub(lambda url: _cut(url[0], MAX_SHOWN_URL), disarm(text))


def _cut(text: str, most: int) -> str:
    """`text` in at most `most` bytes. A cut ends in an ellipsis."""
    data = _encoded(text)
    if len(data) <= most:
        return text
    return data[: most - len(_encoded("…"))].decode(errors="ignore") + "…"


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _letters(text: str) -> str:
    """A text without its links' numbers, marks and spacing."""
    return re.sub(r"\(@\d+\)|\W", "", text)


def _failure(error: WebError) -> str:
    return f"Error: {_shown(error.message)}"


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _error(error: WebError | None) -> dict[str, str] | None:
    return {"kind": error.kind, "message": error.message} if error else None
