"""One attempt to read a page: its rules, its deadline, and what was fetched for it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import ParamSpec, TypeVar

from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.conversion import jobs, pool
from webtools.conversion.jobs import Converted
from webtools.conversion.parcels import digest
from webtools.document import Document
from webtools.net.client import Client, Trail
from webtools.net.policy import Policy
from webtools.net.reply import Reply
from webtools.sites.pauses import Pauses

P = ParamSpec("P")
T = TypeVar("T")

PASSING_FAULTS = (502, 503, 504)  # a gateway's, which one more try often gets past
RETRY_SECONDS = 0.3  # unless the reply names a wait
MAX_RETRY_SECONDS = 3

_ANY_TIME = nullcontext()


@dataclass
class Visit:
    client: Client
    pauses: Pauses
    rules: Policy
    public_only: bool = False  # the URL is known only from a public page
    render: bool = False  # the caller asked for the browser
    trails: list[Trail] = field(default_factory=list)  # of every fetch that the page rests on
    notes: list[str] = field(default_factory=list)  # for the reply, also if the page fails
    earlier: Converted | None = None  # what the page was last time, if that is still known
    turn: AbstractAsyncContextManager[object] = _ANY_TIME  # held while a reader works for it
    _ends: float = 0

    @property
    def settings(self) -> Settings:
        return self.rules.settings

    @asynccontextmanager
    async def deadline(self, seconds: float | None = None) -> AsyncIterator[None]:
        """All other methods are for use inside this block."""
        seconds = seconds or self.settings.timeout
        try:
            async with asyncio.timeout(seconds) as timeout:
                self._ends = timeout.when() or 0
                yield
        except TimeoutError as error:
            limit = f"{self.settings.timeout:g} s (the timeout setting)"
            message = f"The page was not read within {limit}."
            raise WebError("timeout", f"{message} Try again, or use another source.") from error

    def seconds_left(self) -> float:
        return max(self._ends - asyncio.get_running_loop().time(), 0)

    def branch(self) -> "Visit":
        """A visit to another page, under the same rules and deadline."""
        return replace(self, trails=[], notes=[])

    async def get(self, url: str, headers: Mapping[str, str] | None = None) -> Reply:
        """A guarded fetch, whatever its status. `headers` go to the URL's own origin alone."""
        return await self._fetch(url, headers, Trail(self.public_only))

    async def follow(self, url: str, headers: Mapping[str, str] | None = None) -> Reply:
        """Like `get`, for a URL that the latest reply named. It is guarded as a redirect is."""
        reply = await self._fetch(url, headers, self.trails[-1])
        del self.trails[-2]  # the new trail goes on from it
        return reply

    async def run(self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a module's function in a reader."""
        async with self.turn:
            return await pool.run(self.seconds_left(), job, *args, **kwargs)

    async def convert(
        self, reply: Reply, amend: Callable[[Document], None] | None = None
    ) -> Converted:
        source = digest(
            f"{reply.url} {reply.content_type} {digest(reply.body)}".encode(errors="replace")
        )
        if self.earlier and self.earlier.source == source:
            return self.earlier
        converted = await self.run(jobs.convert, reply.body, reply.url, reply.content_type, amend)
        return replace(converted, source=source)

    async def _fetch(self, url: str, headers: Mapping[str, str] | None, start: Trail) -> Reply:
        trail = replace(start)
        reply = await self.client.get(url, self.rules, trail, headers)
        if (wait := self._wait_before_retry(reply)) is not None:
            await asyncio.sleep(wait)
            trail = replace(start)
            reply = await self.client.get(url, self.rules, trail, headers)
        if any(name.lower() == "authorization" for name in headers or ()):
            trail.lifetime = 0  # what a token opens is not public
        self.trails.append(trail)
        return reply

    def _wait_before_retry(self, reply: Reply) -> float | None:
        names_a_wait = reply.status == 429 and "retry-after" in reply.headers
        if reply.status not in PASSING_FAULTS and not names_a_wait:
            return None
        wait = reply.retry_after() or RETRY_SECONDS
        return wait if wait <= min(MAX_RETRY_SECONDS, self.seconds_left() / 2) else None
