"""The requests of one search: few, a few at a time, and none that the site has ruled out."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import TypeVar

from webtools.base.errors import WebError
from webtools.net.client import Client, Trail
from webtools.net.policy import Policy, Target, parse
from webtools.net.reply import Reply
from webtools.pages import sources
from webtools.pages.content import Content
from webtools.pages.visit import Visit
from webtools.search.site import scope
from webtools.search.site.robots import Robots

T = TypeVar("T")

MAX_REQUESTS = 24  # redirects and second tries included
AT_ONCE = 3


class Crawl(Client):
    """Stands in for the guarded client, and passes on those of its requests that are allowed."""

    def __init__(self, visit: Visit) -> None:
        super().__init__()
        self._client = visit.client
        self._turns = asyncio.Semaphore(AT_ONCE)
        # The browser would make hundreds of requests.
        rules = replace(visit.rules, settings=replace(visit.settings, browser="off"))
        # One reader does all the work, since the ranking needs all the pages in one.
        self.visit = replace(visit, client=self, rules=rules, turn=asyncio.Lock())
        self.requests_left = MAX_REQUESTS
        self.robots: dict[str, Robots] = {}  # by origin
        self.only_origin = ""  # once set, no redirect may leave it
        self.trails: list[Trail] = []  # of the pages and files that were fetched through it
        self.stopped = ""  # why the site is asked no more
        self.late = False  # whether some work was given up for lack of time

    def allows(self, url: str) -> bool:
        robots = self.robots.get(scope.origin_of(url))
        return not robots or robots.allows(url)

    async def page(self, url: str) -> Content:
        """A page with its bytes, which a snapshot lacks. Raises WebError."""
        visit = self.visit.branch()
        try:
            return await sources.fetch(parse(url), visit)
        finally:
            self.trails += visit.trails
            # What a public page says must not lead to a private host.
            self.visit.public_only |= any(trail.public_only for trail in visit.trails)

    async def fetch(self, url: str) -> Reply:
        """The reply, whatever its status."""
        visit = self.visit.branch()
        reply = await visit.get(url)
        self.trails += visit.trails
        return reply

    async def file(self, url: str) -> Reply | None:
        """A file that the site may lack."""
        reply = await self.fetch(url)
        return reply if reply.status == HTTPStatus.OK else None

    async def exchange(
        self,
        target: Target,
        rules: Policy,
        trail: Trail,
        headers: Mapping[str, str],
        method: str = "GET",
        data: bytes | None = None,
    ) -> Reply:
        async with self._turns:
            if self.stopped:
                raise WebError("blocked", f"{self.stopped} Try again later.")
            if not target.url.startswith(self.only_origin):
                raise WebError("refused", "The page leads out of the site.")
            if not self.allows(target.url):
                raise WebError("refused", "The site's robots.txt rules the page out.")
            if not self.requests_left:
                raise WebError("refused", f"A search makes at most {MAX_REQUESTS} requests.")
            self.requests_left -= 1
            reply = await self._client.exchange(target, rules, trail, headers, method, data)
            if reply.status == HTTPStatus.TOO_MANY_REQUESTS:
                self.stopped = "The site asked for fewer requests (HTTP 429)."
            return reply

    async def gather(self, steps: Iterable[Awaitable[T]], share: float) -> list[T | None]:
        """Take steps side by side, in a `share` of the time left. One that fails gives None."""

        async def attempt(step: Awaitable[T]) -> T | None:
            with suppress(WebError):
                try:
                    async with asyncio.timeout(seconds):
                        return await step
                except TimeoutError:
                    self.late = True
            return None

        seconds = self.visit.seconds_left() * share
        return await asyncio.gather(*map(attempt, steps))
