"""Search and extract: the one place that joins the steps."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Literal, Self

from webtools import tools
from webtools.base import settings
from webtools.base.errors import WebError
from webtools.base.store import Cache
from webtools.base.text import one_line
from webtools.extraction import Extractor, Wish
from webtools.net.client import Client
from webtools.net.policy import Policy, parse
from webtools.numbers import Entry, Numbers
from webtools.pages import Loader
from webtools.results import Found, Page, Pages, Result
from webtools.snapshots import Snapshots

if TYPE_CHECKING:
    from webtools.document import Document
    from webtools.search import Ask, Searcher

Progress = Callable[[str], None]

_NUMBER = re.compile(r"[\[(]?(?:result |@|#)?(-?[0-9]{1,18})(?:\.0)?[\])]?", re.IGNORECASE)
_APART = re.compile(r",?\s+(?=https?://)")
_BARE_URL = re.compile(r"(?:[\w-]+(?:\.[\w-]+)+\.?(?::\d+)?|localhost:\d+)(?:[/?#]|$)")
_URL_IN_TEXT = re.compile(
    r"https?://[^\s<>\"`]+|\b(?:[a-z0-9-]{1,63}\.){1,9}[a-z]{2,24}/[^\s<>\"`]*"
)


class Session:
    """One agent's use of the web. Calls may run at the same time, and may be cancelled.

    `ask` puts a question to a person; `images` says that the caller can show pictures.
    """

    def __init__(
        self, *, numbers: Numbers | None = None, ask: Ask | None = None, images: bool = False
    ) -> None:
        self.numbers = numbers or Numbers()
        self.images = images
        self._ask = ask
        self._client = Client()
        self._cache = Cache()
        self._user_urls: set[str] = set()
        snapshots = Snapshots(self._cache)
        loader = Loader(self._client, snapshots)
        self._extractor = Extractor(loader, snapshots, self.numbers)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        if "searcher" in vars(self):
            self.searcher.close()
        self.numbers.close()
        self._cache.close()
        await self._client.close()

    @cached_property
    def searcher(self) -> Searcher:
        from webtools.search import Searcher

        return Searcher(self._client, self._cache, self._ask)

    def warm_up(self) -> None:
        """Do the slow imports before the first call needs them."""
        _ = self._client.transport
        for module in ("formats.html", "search", "reading.passages"):
            import_module(f"webtools.{module}")

    def allow_urls(self, text: str) -> None:
        """Let the model open the URLs in the user's own message, also without `direct_urls`."""
        for found in _URL_IN_TEXT.findall(text):
            # The sentence's punctuation may or may not belong to the URL.
            for url in (found, found.rstrip(".,;:!?'*"), found.rstrip(".,;:!?'*)]}")):
                with suppress(WebError):
                    self._user_urls.add(parse(_with_scheme(url)).url)

    async def search(
        self,
        query: str,
        *,
        max_results: int = 8,
        site: str | None = None,
        recency: Literal["day", "week", "month", "year"] | None = None,
        read: int = 0,
        progress: Progress | None = None,
    ) -> Found:
        """Search the web. No hits means that there are none; any failure raises WebError."""
        from webtools.search import Query

        checked = partial(tools.checked, "web_search")
        if not (query := checked("query", query)):
            raise tools.misuse("web_search", "The query is missing.")
        wanted = Query(
            query,
            checked("max_results", max_results),
            _domain(checked("site", site)) if site else "",
            checked("recency", recency) if recency else "",
        )
        read, rules = checked("read", read), Policy(settings.load())
        answer = await self.searcher.search(wanted, rules.settings, progress)
        numbers = self.numbers.assign([hit.url for hit in answer.hits])
        results = [
            Result(number, hit.title, hit.url, hit.snippet, hit.date)
            for number, hit in zip(numbers, answer.hits, strict=True)
        ]
        source = f"Results from {answer.provider}."
        if not results and not answer.hidden:
            source = f"No results from {answer.provider}. Try fewer or other words."
        if first := results[:read]:
            share = min(tools.READ_CHARS // len(first), tools.QUERY_CHARS, rules.settings.max_chars)
            words = re.sub(r"(?<!\S)(-?(site|filetype|inurl):\S+|intitle:|OR\b)", "", query)
            wish = Wish(query=words.strip() or query, query_budget=share, for_search=True)
            entries = [Entry(result.number, result.url, public_only=False) for result in first]
            pages = await self._read(entries, wish, rules, progress)
            for result, page in zip(first, pages, strict=True):
                result.page = page
        notes = [source, *answer.notes, self.numbers.warning]
        return Found(results, answer.provider, list(filter(None, notes)))

    async def extract(
        self,
        *,
        result_numbers: Sequence[int] = (),
        urls: Sequence[str] = (),
        query: str | None = None,
        offset: int = 0,
        page: int | None = None,
        max_chars: int | None = None,
        links: Literal["numbers", "urls"] = "numbers",
        full: bool = False,
        progress: Progress | None = None,
    ) -> Pages:
        """Read 1 to 5 pages. Each has its text or its error; a wrong call raises WebError."""
        checked = partial(tools.checked, "web_extract")
        given = checked("result_numbers", result_numbers) + checked("urls", urls)
        wanted = list(
            dict.fromkeys(part for item in given for part in _APART.split(str(item).strip()))
        )
        if not 1 <= len(wanted) <= tools.MAX_PAGES:
            problem = (
                f"Give 1 to {tools.MAX_PAGES} pages by result_numbers or urls, not {len(wanted)}."
            )
            raise tools.misuse("web_extract", problem)
        offset = checked("offset", offset or 0)
        page = 0 if page is None else checked("page", page)
        query = checked("query", query or "")
        if (offset or page) and len(wanted) > 1:
            raise tools.misuse("web_extract", "offset and page apply to one page at a time.")
        rules = Policy(settings.load())
        cap = rules.settings.max_chars
        budget = min(cap, cap if max_chars is None else checked("max_chars", max_chars))
        query_budget = min(budget, tools.QUERY_CHARS) if max_chars is None else budget
        numbered, full = checked("links", links) == "numbers", checked("full", full)
        wish = Wish(
            offset,
            page,
            query,
            budget=budget,
            query_budget=query_budget,
            numbered=numbered,
            full=full,
            images=self.images,
        )
        entries = [self._entry(item, rules) for item in wanted]
        pages = await self._read(entries, wish, rules, progress)
        if self.numbers.warning:
            pages[-1].notes.append(self.numbers.warning)
        return Pages(pages)

    async def document(self, url: str) -> Document:
        """A whole page, uncut. The guard applies, but not `direct_urls`. Raises WebError."""
        return await self._extractor.whole(parse(url), Policy(settings.load()))

    def _entry(self, item: str, rules: Policy) -> Entry | Page:
        """What a number or a URL stands for, or the page that says why it cannot be opened."""
        if match := _NUMBER.fullmatch(item):
            number = int(match[1])
            if not (entry := self.numbers.find(number)):
                return Page(number, "", error=self.numbers.unknown(number))
            self.numbers.assign([entry.url], public_only=entry.public_only)  # it is still in use
            return entry
        try:
            target = parse(_with_scheme(item))
        except WebError as error:
            return Page(None, one_line(re.sub(r"//[^/]*@", "//", item[:2000]), 200), error=error)
        public_only = False
        if not rules.settings.direct_urls and target.url not in self._user_urls:
            known = self.numbers.find(target.href) or self.numbers.find(target.url)
            if not known and not self.numbers.seen(target.url):
                message = (
                    "The user's direct_urls setting is false: only numbered results and links, and"
                    " URLs that the user wrote, can be opened. Search for it, or ask the user."
                )
                return Page(None, one_line(target.href, 200), error=WebError("refused", message))
            public_only = known.public_only if known else True
        [number] = self.numbers.assign([target.href], public_only=public_only)
        return Entry(number, target.href, public_only)

    async def _read(
        self, entries: Sequence[Entry | Page], wish: Wish, rules: Policy, progress: Progress | None
    ) -> list[Page]:
        waiting = [entry for entry in entries if isinstance(entry, Entry)]

        def report() -> None:
            if progress and waiting:
                progress(f"Reading {', '.join(one_line(entry.url, 80) for entry in waiting)}")

        async def one(entry: Entry | Page) -> Page:
            if isinstance(entry, Page):
                return entry
            page = await self._extractor.extract(entry, wish, rules)
            waiting.remove(entry)
            report()
            return page

        report()
        return list(await asyncio.gather(*map(one, entries)))


def _with_scheme(url: str) -> str:
    return f"https://{url}" if _BARE_URL.match(url) else url


def _domain(site: str) -> str:
    """The host alone, also from a URL or from "site:example.com"."""
    bare = re.sub(r"^(site:)?(https?://)?\*?\.?", "", site, flags=re.IGNORECASE)
    with suppress(WebError):
        if not re.search(r"[\s,]", bare):
            return parse(f"https://{bare}").host
    problem = f"site must be one domain, such as python.org, not {one_line(site, 60)!r}."
    raise tools.misuse("web_search", problem)
