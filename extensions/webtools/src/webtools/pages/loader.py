"""From a URL to a snapshot: the one that the caller saw, a fresh one, or a new one."""

import asyncio
from dataclasses import dataclass, field, replace

from webtools.base.errors import WebError
from webtools.base.store import Cache
from webtools.conversion import pool
from webtools.document.links import is_hash_route
from webtools.net.client import Client
from webtools.net.policy import Policy, Target
from webtools.pages import sources
from webtools.pages.snapshots import REUSE_SECONDS, Provenance, Snapshot, Snapshots
from webtools.pages.versions import Version
from webtools.pages.visit import Visit
from webtools.sites.pauses import Pauses


@dataclass
class _Download:
    """Serves all the calls that want the same page at the same time."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    outcome: Snapshot | WebError | None = None
    callers: int = 0


class Loader:
    def __init__(self, client: Client, cache: Cache) -> None:
        self.snapshots = Snapshots(cache)
        self._client = client
        self._pauses = Pauses(cache)
        self._downloads: dict[object, _Download] = {}

    def visit(self, rules: Policy, *, public_only: bool = False, render: bool = False) -> Visit:
        return Visit(self._client, self._pauses, rules, public_only, render)

    def kept(self, version: Version, visit: Visit) -> Snapshot | None:
        """The snapshot of that version, if it is still here and may still be shown."""
        return _if_allowed(self.snapshots.get(version.address, version.digest), visit)

    async def load(self, target: Target, visit: Visit) -> Snapshot:
        """A new read: a snapshot that is still fresh, or else a download."""
        visit.rules.check(target, public_only=visit.public_only)
        pool.readers.warm()  # it starts while the page is on its way
        latest = self.snapshots.latest(target.url)
        if fresh := self._fresh(target, latest, visit):
            return fresh
        if latest:
            visit.earlier = latest.content.converted  # unchanged bytes are not converted again
        return await self._download_once(target, visit)

    def _fresh(self, target: Target, latest: Snapshot | None, visit: Visit) -> Snapshot | None:
        """`latest` is the newest snapshot of the URL without its fragment."""
        snapshot = _if_fresh(latest)
        if is_hash_route(target.fragment):
            # Where no script makes the page, it is an ordinary fragment, such as a JSON Pointer.
            unscripted = snapshot if snapshot and not snapshot.content.scripted else None
            snapshot = _if_fresh(self.snapshots.latest(target.href)) or unscripted
        if snapshot and not snapshot.content.rendered:
            browser_would_add = snapshot.about.scripts and visit.settings.browser != "off"
            if visit.render or browser_would_add:
                return None
        return _if_allowed(snapshot, visit)

    async def _download_once(self, target: Target, visit: Visit) -> Snapshot:
        key = (address_of(target), visit.public_only, visit.render, visit.rules, visit.client)
        download = self._downloads.get(key)
        if not download or download.outcome:
            download = self._downloads[key] = _Download()
        download.callers += 1
        try:
            async with download.lock:  # if the first caller is cancelled, the next takes over
                download.outcome = download.outcome or await self._download(target, visit)
        except WebError as error:
            download.outcome = error
        finally:
            download.callers -= 1
            if not download.callers and self._downloads.get(key) is download:
                del self._downloads[key]
        if isinstance(download.outcome, WebError):
            raise download.outcome
        return download.outcome

    async def _download(self, target: Target, visit: Visit) -> Snapshot:
        content = await sources.fetch(target, visit)
        if not content.converted.needs_file:
            content = replace(content, data=b"")
        address = address_of(target) if content.scripted else target.url
        snapshot = Snapshot(address, content, Provenance.of(visit.trails, visit.rules))
        self.snapshots.put(snapshot)
        return snapshot


def address_of(target: Target) -> str:
    """The part of a URL that may choose the page."""
    return target.href if is_hash_route(target.fragment) else target.url


def _if_fresh(snapshot: Snapshot | None) -> Snapshot | None:
    return snapshot if snapshot and snapshot.provenance.is_fresh(REUSE_SECONDS) else None


def _if_allowed(snapshot: Snapshot | None, visit: Visit) -> Snapshot | None:
    if snapshot and snapshot.provenance.allows(visit.rules, public_only=visit.public_only):
        return snapshot
    return None
