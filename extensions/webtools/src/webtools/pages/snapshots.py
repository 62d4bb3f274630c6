"""Pages as they were at one moment, kept in memory and in the user's cache."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from webtools import __version__
from webtools.base.store import Cache
from webtools.conversion.jobs import Converted
from webtools.conversion.parcels import Parcel, digest
from webtools.document import Document
from webtools.net.client import Trail
from webtools.net.policy import Policy, parse
from webtools.pages.content import Content

REUSE_SECONDS = 15 * 60  # for a new read
KEEP_SECONDS = 4 * 3600  # for reading on
MEMORY_PAGES, MEMORY_BYTES = 30, 3_000_000  # of the snapshots held in memory...
LATEST = 5  # ...but those of one call always stay


@dataclass(frozen=True)
class Provenance:
    """What decides who may see a snapshot, and for how long."""

    hops: list[str]  # every URL that was fetched for it
    allowed_by: list[str]  # the allow_hosts setting, if a hop was private
    public: bool  # whether it ended on a public host, from which links lead to no private one
    fresh_until: float  # a new read may reuse it until this time
    storable: bool  # whether it may be written to disk

    @classmethod
    def of(cls, trails: list[Trail], rules: Policy) -> "Provenance":
        private = any(trail.private for trail in trails)
        lifetime = min(REUSE_SECONDS, *(trail.lifetime for trail in trails))
        return cls(
            hops=list(dict.fromkeys(hop for trail in trails for hop in trail.hops)),
            allowed_by=list(rules.settings.allow_hosts) if private else [],
            public=all(trail.public_only for trail in trails),
            fresh_until=0 if private or not lifetime else time.time() + lifetime,
            storable=not (private and any(trail.no_store for trail in trails)),
        )

    def is_fresh(self, most: float) -> bool:
        """A time over `most` seconds ahead dates from before the clock was set back."""
        return 0 < self.fresh_until - time.time() <= most

    def allows(self, rules: Policy, *, public_only: bool) -> bool:
        """Whether a fetch would still be allowed. Raises if a hop is now on the wrong list."""
        for hop in self.hops:
            rules.check_lists(parse(hop))
        if not self.allowed_by:
            return True
        return not public_only and set(self.allowed_by) <= set(rules.settings.allow_hosts)


@dataclass
class Snapshot:
    address: str  # the URL that was asked for, with its hash route if that chose the page
    content: Content
    provenance: Provenance
    pieces: dict[str, Parcel] = field(default_factory=dict)  # what was read of a long PDF so far

    @property
    def version(self) -> str:
        return self.content.converted.version

    @property
    def about(self) -> Document:
        return self.content.converted.about

    @property
    def file(self) -> Parcel:
        return Parcel(f"file {self.version}", self.content.data)

    @property
    def size(self) -> int:
        size = len(self.content.converted.parcel.data) + len(self.content.data)
        for piece in self.pieces.values():
            size += len(piece.data)
        return size


class Snapshots:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._memory: dict[str, Snapshot] = {}  # the one used last comes last
        self._latest: dict[str, str] = {}  # for each address in memory, its newest version
        self._writer: ThreadPoolExecutor | None = None  # a reply does not wait for the disk

    def close(self) -> None:
        if self._writer:
            self._writer.shutdown()
            self._writer = None

    def put(self, snapshot: Snapshot) -> None:
        key = _key("page", snapshot.address, snapshot.version)
        if same := self._memory.get(key):
            snapshot.pieces = same.pieces
        self._hold(key, snapshot)
        self._latest[snapshot.address] = snapshot.version
        self._write(snapshot, key, _pack(snapshot))
        self._write(snapshot, _key("latest", snapshot.address), snapshot.version.encode())

    def latest(self, address: str) -> Snapshot | None:
        version = self._latest.get(address)
        if not version:
            version = (self._cache.get(_key("latest", address)) or b"").decode(errors="replace")
        return self.get(address, version) if version else None

    def get(self, address: str, version: str) -> Snapshot | None:
        key = _key("page", address, version)
        snapshot = self._memory.get(key) or _unpack(address, self._cache.get(key))
        if snapshot:
            self._hold(key, snapshot)
        return snapshot

    def piece(self, snapshot: Snapshot, name: str) -> Parcel | None:
        if name not in snapshot.pieces:
            if not (data := self._cache.get(_key("piece", snapshot.version, name))):
                return None
            snapshot.pieces[name] = Parcel.of(data)
        return snapshot.pieces[name]

    def put_piece(self, snapshot: Snapshot, name: str, piece: Parcel) -> None:
        snapshot.pieces[name] = piece
        self._write(snapshot, _key("piece", snapshot.version, name), piece.data)

    def _write(self, snapshot: Snapshot, key: str, value: bytes) -> None:
        if snapshot.provenance.storable:
            self._writer = self._writer or ThreadPoolExecutor(1)
            self._writer.submit(self._cache.put, key, value, KEEP_SECONDS)

    def _hold(self, key: str, snapshot: Snapshot) -> None:
        self._memory.pop(key, None)
        self._memory[key] = snapshot
        size = sum(held.size for held in self._memory.values())
        while len(self._memory) > (LATEST if size > MEMORY_BYTES else MEMORY_PAGES):
            oldest = self._memory.pop(next(iter(self._memory)))
            self._latest.pop(oldest.address, None)
            size -= oldest.size


def _key(*parts: str) -> str:
    return " ".join((__version__, *parts))


def _pack(snapshot: Snapshot) -> bytes:
    """Four parts, of which only the last may hold a line end."""
    content, converted = snapshot.content, snapshot.content.converted
    facts = {
        "content": {**vars(content), "converted": None, "data": None},
        "converted": [
            converted.parcel.key,
            converted.version,
            converted.total_chars,
            converted.verdict,
            converted.source,
        ],
        "provenance": asdict(snapshot.provenance),
    }
    about = converted.about.to_json().encode(errors="replace")
    return b"\n".join([json.dumps(facts).encode(), about, converted.parcel.data, content.data])


def _unpack(address: str, stored: bytes | None) -> Snapshot | None:
    with suppress(ValueError, TypeError, KeyError):
        line, about, document, data = (stored or b"").split(b"\n", 3)
        facts = json.loads(line)
        key, *measures = facts["converted"]
        if digest(document) != key:
            return None  # damaged on the disk
        converted = Converted(Parcel(key, document), Document.from_json(about), *measures)
        content = Content(**facts["content"] | {"converted": converted, "data": data})
        return Snapshot(address, content, Provenance(**facts["provenance"]))
    return None
