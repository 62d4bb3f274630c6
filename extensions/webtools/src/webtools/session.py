"""The two tools as methods: a call's arguments are checked here, and its reply put together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, Self

from webtools import arguments
from webtools.arguments import MAX_PAGES
from webtools.base import settings
from webtools.base.consent import Ask, Consent
from webtools.base.store import Cache
from webtools.conversion import pool
from webtools.entries import Entries
from webtools.extraction import Extraction, Progress
from webtools.net.client import Client
from webtools.net.policy import Policy, parse
from webtools.numbers import Entry, Numbers
from webtools.pages import sharing
from webtools.pages.loader import Loader
from webtools.pages.opened import whole_document
from webtools.pages.wish import Wish
from webtools.reading import LinkStyle
from webtools.results import Found, Pages, Result, Suggestion

if TYPE_CHECKING:
    from webtools.document import Document
    from webtools.search import Answer, Searcher
    from webtools.search.finder import Finder

__all__ = ["Progress", "Session"]

_SHORTEST_LINK = len("[a](@1)")


class Session:
    """One agent's use of the web. Calls may run at the same time, and may be cancelled.

    `ask` puts a question to a person; `images` says that the caller can show pictures.
    """

    def __init__(
        self, *, numbers: Numbers | None = None, ask: Ask | None = None, images: bool = False
    ) -> None:
        self.numbers = numbers or Numbers()
        self.images = images
        self.browser_consent = Consent(ask, "browser", "auto")
        self._ask = ask
        self._client = Client()
        self._cache = Cache()
        self._entries = Entries(self.numbers)
        self._loader = Loader(self._client, self._cache)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._loader.snapshots.close()
        await self._client.close()

    @cached_property
    def searcher(self) -> Searcher:
        from webtools.search import Searcher

        return Searcher(self._client, self._cache, self._ask)

    @cached_property
    def _finder(self) -> Finder:
        from webtools.search.finder import Finder

        return Finder(self._loader, self._cache)

    def warm_up(self) -> None:
        """Start a reader and do the slow imports, before the first call needs them."""
        pool.readers.warm()
        _ = self._client.transport, self.searcher

    def allow_urls(self, text: str) -> None:
        """Let the model open the URLs in the user's own message, also without `direct_urls`."""
        self._entries.allow_urls(text)

    async def search(
        self,
        query: str | Sequence[str],
        *,
        max_results: int = 8,
        site: str | None = None,
        recency: Literal["day", "week", "month", "year"] | None = None,
        read: int = 0,
        progress: Progress | None = None,
    ) -> Found:
        """Search the web or one site. No hits means that there are none; a failure raises."""
        from webtools.routing import Routing, without_operators
        from webtools.search import Query

        checked = partial(arguments.checked, "web_search")
        if not (query := checked("query", query)):
            raise arguments.misuse("web_search", "The query is missing.")
        wanted = Query(
            query,
            checked("max_results", max_results),
            recency=checked("recency", recency) if recency else "",
        )
        read, rules = checked("read", read), self._rules()
        routing = Routing(self.searcher, lambda: self._finder, self._entries, rules, progress)
        answer = await routing.search(wanted, checked("site", site) if site else "")
        urls = [hit.url for hit in answer.hits]
        numbers = self.numbers.assign(urls, public_only=answer.public_only)
        results = [
            Result(number, hit.title, hit.url, hit.snippet, hit.date)
            for number, hit in zip(numbers, answer.hits, strict=True)
        ]
        notes = list(filter(None, [answer.source, *answer.notes, self.numbers.warning]))
        found = Found(results, answer.provider, notes)
        if read:
            await self._read_hits(found, read, without_operators(query), answer, rules, progress)
        return found

    async def extract(
        self,
        *,
        result_numbers: Sequence[int] = (),
        urls: Sequence[str] = (),
        query: str | Sequence[str] | None = None,
        offset: int = 0,
        page: int | None = None,
        max_chars: int | None = None,
        links: Literal["numbers", "urls"] = "numbers",
        full: bool = False,
        render: bool = False,
        progress: Progress | None = None,
    ) -> Pages:
        """Read 1 to 5 pages. Each has its text or its error; a wrong call raises WebError."""
        checked = partial(arguments.checked, "web_extract")
        given = checked("result_numbers", result_numbers) + checked("urls", urls)
        wanted = list(dict.fromkeys(given))
        if not 1 <= len(wanted) <= MAX_PAGES:
            problem = f"Give 1 to {MAX_PAGES} pages by result_numbers or urls, not {len(wanted)}."
            raise arguments.misuse("web_extract", problem)
        rules = self._rules()
        room = sharing.reply_bytes(rules.settings)
        wish = Wish(
            self._link_style(room) if checked("links", links) == "numbers" else LinkStyle(None),
            offset=checked("offset", offset or 0),
            page=0 if page is None else checked("page", page),
            query=checked("query", query or ""),
            max_chars=None if max_chars is None else checked("max_chars", max_chars),
            full=checked("full", full),
            images=self.images,
        )
        if (wish.offset or wish.page) and len(wanted) > 1:
            raise arguments.misuse("web_extract", "offset and page apply to one page at a time.")
        extraction = self._extraction(rules, wish, progress, render=checked("render", render))
        entries = [self._entries.find(item, rules.settings) for item in wanted]
        pages = await extraction.read(entries, room - len(self.numbers.warning))
        if self.numbers.warning:
            pages[-1].notes.append(self.numbers.warning)
        return Pages(pages)

    async def document(self, url: str) -> Document:
        """A whole page, uncut. The guard applies, but not `direct_urls`. Raises WebError."""
        visit = self._loader.visit(self._rules())
        return await whole_document(parse(url), self._loader, visit)

    async def _read_hits(
        self,
        found: Found,
        count: int,
        query: str,
        answer: Answer,
        rules: Policy,
        progress: Progress | None,
    ) -> None:
        """Add their passages to the first `count` results."""
        room = sharing.reply_bytes(rules.settings) - len(str(found).encode())
        wish = Wish(self._link_style(room), query=query, for_search=True)
        first = found.results[:count]
        if answer.provider == "site":
            wish = replace(wish, max_chars=sharing.SITE_HIT_CHARS)
            # The search's limits on requests hold for these too.
            first = [result for result in first if result.url in answer.snapshots]
        entries = [Entry(result.number, result.url, answer.public_only) for result in first]
        extraction = self._extraction(rules, wish, progress)
        extraction.just_read = answer.snapshots
        for result, page in zip(first, await extraction.read(entries, room), strict=True):
            result.page = page

    async def _suggest(self, missing: Entry, rules: Policy) -> list[Suggestion]:
        if not rules.settings.direct_urls:  # the folders above it have no number
            return []
        found, public_only = await self._finder.suggest(
            parse(missing.url), rules, public_only=missing.public_only
        )
        numbers = self.numbers.assign([each.url for each in found], public_only=public_only)
        return [Suggestion(number, *each) for number, each in zip(numbers, found, strict=True)]

    def _rules(self) -> Policy:
        """The settings in force now, with what the user has agreed to for this session."""
        current = settings.load()
        if self.browser_consent.decision == "session" and current.browser == "off":
            current = replace(current, browser="auto")
        return Policy(current)

    def _extraction(
        self, rules: Policy, wish: Wish, progress: Progress | None, *, render: bool = False
    ) -> Extraction:
        parts = (self._loader, self.numbers, self.browser_consent, self._suggest)
        return Extraction(*parts, rules, wish, render, progress)

    def _link_style(self, room: int) -> LinkStyle:
        """Links get their numbers last, so a view leaves room for the longest that is possible."""
        highest = self.numbers.highest() + room // _SHORTEST_LINK
        return LinkStyle(len(str(highest)))
