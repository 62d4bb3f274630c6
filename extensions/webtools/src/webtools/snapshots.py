"""Converted pages, kept in memory and in the cache that a user's processes share."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from webtools import __version__
from webtools.base.store import Cache
from webtools.document import Document
from webtools.net.policy import Policy, parse

KEEP_SECONDS = 4 * 3600  # for reading on; whether a new read may reuse a page is another matter
MEMORY_CHARS = 3_000_000  # of the pages held in memory, besides the latest
MEMORY_PAGES = 50


@dataclass
class Snapshot:
    """A page as it was at one moment."""

    url: str  # where the text came from
    document: Document  # of a long PDF, the first part
    data: bytes  # kept only where they are needed again: a picture, a scan, a long PDF
    hops: list[str]  # every URL that was fetched for it
    allowed_by: list[str]  # the allow_hosts setting, if a hop was private
    public: bool  # whether it ended on a public host, from which links lead to no private one
    joined: dict[tuple[int, ...], Document] = field(default_factory=dict)  # a long PDF's parts

    @cached_property
    def digest(self) -> str:
        content = self.data or self.document.whole.text.encode(errors="replace")
        return hashlib.sha256(content).hexdigest()[:16]

    @property
    def size(self) -> int:
        documents = (self.document, *self.joined.values())
        # In characters: a block costs memory however short its text is.
        return len(self.data) // 10 + sum(len(d.whole.text) + 30 * len(d.blocks) for d in documents)

    def may_be_shown(self, rules: Policy, *, public_only: bool) -> bool:
        """Whether a fetch would still be allowed. Raises if a hop is now on the wrong list."""
        for hop in self.hops:
            rules.check_lists(parse(hop))
        if not self.allowed_by:
            return True
        return not public_only and set(self.allowed_by) <= set(rules.settings.allow_hosts)


class Snapshots:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._memory: dict[str, Snapshot] = {}  # the one used last comes last

    def put(self, url: str, snapshot: Snapshot, reuse_seconds: float) -> None:
        """Keep what was read for `url`, and let new reads reuse it for `reuse_seconds`."""
        key = _key("page", url, snapshot.digest)
        self._hold(key, snapshot)
        facts = json.dumps([snapshot.url, snapshot.hops, snapshot.allowed_by, snapshot.public])
        text = f"{facts}\n{snapshot.document.to_json()}\n".encode(errors="replace")
        self._cache.put(key, text + snapshot.data, KEEP_SECONDS)
        if reuse_seconds:
            self._cache.put(_key("fresh", url), snapshot.digest.encode(), reuse_seconds)

    def fresh(self, url: str) -> Snapshot | None:
        digest = self._cache.get(_key("fresh", url))
        return self.get(url, digest.decode(errors="replace")) if digest else None

    def get(self, url: str, digest: str) -> Snapshot | None:
        key = _key("page", url, digest)
        snapshot = self._memory.get(key)
        if not snapshot and (stored := self._cache.get(key)):
            with suppress(ValueError, TypeError, KeyError):
                facts, document, data = stored.split(b"\n", 2)
                source, *rest = json.loads(facts)
                snapshot = Snapshot(source, Document.from_json(document), data, *rest)
        if not snapshot or snapshot.digest != digest:
            return None
        self._hold(key, snapshot)
        return snapshot

    def part(self, snapshot: Snapshot, first: int) -> Document | None:
        if first == 1:
            return snapshot.document
        with suppress(ValueError, TypeError, KeyError):
            stored = self._cache.get(_key("part", snapshot.url, snapshot.digest, first))
            return Document.from_json(stored or b"")
        return None

    def put_part(self, snapshot: Snapshot, first: int, part: Document) -> None:
        value = part.to_json().encode(errors="replace")
        self._cache.put(_key("part", snapshot.url, snapshot.digest, first), value, KEEP_SECONDS)

    def _hold(self, key: str, snapshot: Snapshot) -> None:
        self._memory.pop(key, None)
        size = sum(held.size for held in self._memory.values())
        while size > MEMORY_CHARS or len(self._memory) > MEMORY_PAGES:
            size -= self._memory.pop(next(iter(self._memory))).size
        self._memory[key] = snapshot


def _key(*parts: object) -> str:
    return " ".join(map(str, (__version__, *parts)))
