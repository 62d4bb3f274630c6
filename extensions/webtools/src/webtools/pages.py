"""From a URL to a snapshot: site rule, guarded fetch, conversion."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from webtools import conversion, formats, sites
from webtools.base.errors import WebError
from webtools.base.text import one_line
from webtools.base.threads import in_thread
from webtools.document import Document
from webtools.net.client import Client, Trail, follow
from webtools.net.policy import Policy, Target
from webtools.net.reply import Reply
from webtools.snapshots import Snapshot, Snapshots

REUSE_SECONDS = 15 * 60
MAX_CHILDREN = 5  # one for each page of a call, so that a slow file holds up no other


@dataclass
class _Flight:
    """One download, for all the calls that want the same page at the same time."""

    lock: asyncio.Lock
    outcome: Snapshot | WebError | None = None
    callers: int = 0


class Loader:
    def __init__(self, client: Client, snapshots: Snapshots) -> None:
        self._client = client
        self._snapshots = snapshots
        self._flights: dict[object, _Flight] = {}
        self._children = asyncio.Semaphore(MAX_CHILDREN)

    async def load(self, target: Target, rules: Policy, *, public_only: bool) -> Snapshot:
        """Download and convert a page. The caller sets the deadline."""
        key = (target.url, public_only, rules)
        flight = self._flights.get(key)
        if not flight or flight.outcome:
            flight = self._flights[key] = _Flight(asyncio.Lock())
        flight.callers += 1
        try:
            async with flight.lock:
                flight.outcome = flight.outcome or await self._load(target, rules, public_only)
        except WebError as error:
            flight.outcome = error
        finally:
            flight.callers -= 1
            if not flight.callers and self._flights.get(key) is flight:
                del self._flights[key]
        if isinstance(flight.outcome, WebError):
            raise flight.outcome
        return flight.outcome

    async def part(self, snapshot: Snapshot, first: int, seconds: float) -> Document:
        """The part of a long PDF that starts at page `first`."""
        if not (part := self._snapshots.part(snapshot, first)):
            part = await self._read("pdf", snapshot.data, snapshot.url, "", first, seconds)
            self._snapshots.put_part(snapshot, first, part)
        return part

    async def picture(self, snapshot: Snapshot, page: int, seconds: float) -> bytes:
        """A page of a PDF, as a PNG."""
        return bytes(await self._in_child(seconds, "render", snapshot.data, page))

    async def _load(self, target: Target, rules: Policy, public_only: bool) -> Snapshot:
        trails: list[Trail] = []
        lifetimes: list[float] = []

        async def get(
            url: str, headers: Mapping[str, str] | None = None, trail: Trail | None = None
        ) -> Reply:
            trail = trail or Trail(public_only)
            reply = await self._client.get(url, rules, trail, headers)
            trails.append(trail)
            with_token = any(name.lower() == "authorization" for name in headers or ())
            lifetimes.append(0 if with_token else reply.lifetime(REUSE_SECONDS))
            return reply

        seconds, notes = rules.settings.timeout, []
        try:
            async with asyncio.timeout(seconds / 2):  # the rest is for the page itself
                source = await sites.read(target, get, rules.settings)
        except (WebError, TimeoutError) as error:
            cause = str(error) or "It gave no answer in time."
            source, notes = None, [f"This is the page itself, as a better source failed. {cause}"]
            trails.clear()
            lifetimes[:] = [60]  # soon enough to try the source again

        if isinstance(source, Document):
            document, url, data = source, source.url, b""
        elif source:
            document, url, data = await self._convert(source, seconds), source.url, source.body
        else:
            trail, url = Trail(public_only), target.url
            while True:
                reply = await get(url, trail=trail)
                _check_status(reply, sites.advice(target, reply.status))
                document, url, data = await self._convert(reply, seconds), reply.url, reply.body
                if not document.refresh:
                    break
                url = follow(document.refresh, document.url or url).url
            sites.amend(target, document)
        document.notes += notes

        private = any(trail.private for trail in trails)
        snapshot = Snapshot(
            url,
            document,
            data if document.image_type or document.scans or document.in_parts else b"",
            hops=[hop for trail in trails for hop in trail.hops],
            allowed_by=list(rules.settings.allow_hosts) if private else [],
            public=all(trail.public_only for trail in trails),
        )
        self._snapshots.put(target.url, snapshot, 0 if private else min(lifetimes, default=0))
        return snapshot

    async def _convert(self, reply: Reply, seconds: float) -> Document:
        kind = formats.sniff(reply.body, reply.url, reply.content_type)
        return await self._read(kind, reply.body, reply.url, reply.content_type, 1, seconds)

    async def _read(
        self,
        kind: formats.Kind,
        data: bytes,
        url: str,
        content_type: str,
        first: int,
        seconds: float,
    ) -> Document:
        job = (kind, data, url, content_type, first)
        if conversion.needs_child(kind, data):
            return Document.from_json(await self._in_child(seconds, "read", *job))
        return conversion.read_here(*job)

    async def _in_child(self, seconds: float, job: str, *arguments: object) -> Any:
        from webtools.child import borrow

        async with self._children:
            with borrow() as child:
                return await in_thread(lambda: child.run(seconds, job, *arguments))


def _check_status(reply: Reply, advice: str) -> None:
    """Raise unless the reply is the page that was asked for."""
    status = reply.status
    challenged = reply.headers.get("cf-mitigated") == "challenge"
    challenged |= reply.headers.get("x-amzn-waf-action") in ("challenge", "captcha")
    if 200 <= status < 300 and status != HTTPStatus.PARTIAL_CONTENT and not challenged:
        return
    name = f"HTTP {status}"
    with suppress(ValueError):
        name += f" {HTTPStatus(status).phrase}"
    kind = formats.sniff(reply.body, reply.url, reply.content_type)
    if kind == "html" and not challenged and not conversion.needs_child(kind, reply.body):
        from webtools.formats import html

        challenged = html.is_challenge(reply.body)
    if challenged:
        message = f"The site answered with a check for bots ({name}). Use another source."
        raise WebError("blocked", message)
    said = _api_message(reply.body) if kind in ("text", "markdown") else ""
    wait = one_line(reply.headers.get("retry-after", ""), 40)
    if wait:
        remedy = f"Try again after {wait}{' s' if wait.isdigit() else ''}, or use another source."
    elif status in (401, 403):
        remedy = "It needs a login or turns programs away. Use another source."
    elif status == 429 or status >= 500:
        remedy = "Try again later, or use another source."
    else:
        remedy = "Check the URL, or search for the page."
    parts = (f"The site answered {name}{f': {said!r}' if said else ''}.", remedy, advice)
    raise WebError("blocked" if status == 429 else "http", " ".join(filter(None, parts)))


def _api_message(body: bytes) -> str:
    text = body[:10_000].decode(errors="replace")
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        text = str(json.loads(text)["message"])
    return one_line(text, 200)
