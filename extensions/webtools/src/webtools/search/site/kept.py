"""What was found out about a site, kept for the next search in memory and in the cache."""

import asyncio
import json
from dataclasses import asdict, dataclass, replace
from weakref import WeakValueDictionary

from webtools import __version__
from webtools.base.store import Cache
from webtools.conversion.parcels import Parcel
from webtools.pages.snapshots import Provenance
from webtools.pages.visit import Visit
from webtools.search.site import scope
from webtools.search.site.robots import Robots

KEEP_SECONDS = 3600  # only which pages exist can be out of date: their text is read anew
PRIVATE_KEEP_SECONDS = 300  # a development server gains pages as its user works
IN_MEMORY = 6  # a site takes two places: its start page's and its index's


@dataclass(frozen=True)
class Site:
    folder: str  # where hits must lie
    source: str  # what the catalogue was made from, in words
    has_text: bool  # whether it has the pages' text, and not only their headings or links
    page_count: int  # in the folder
    robots: Robots
    provenance: Provenance
    catalogue: Parcel


class Sites:
    """Sites by the URL that they were found from."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._memory: dict[str, Site] = {}  # the one used last comes last
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn(self, url: str) -> asyncio.Lock:
        """Calls on one host take turns, so that the later ones find what the first has kept."""
        return self._turns.setdefault(scope.origin_of(url), asyncio.Lock())

    def get(self, url: str, visit: Visit) -> Site | None:
        site = self._memory.get(url) or _unpack(self._cache.get(_key(url)))
        if not site or not site.provenance.is_fresh(KEEP_SECONDS):
            return None
        if not site.provenance.allows(visit.rules, public_only=visit.public_only):
            return None
        self.hold(url, site)
        return site

    def put(self, url: str, site: Site) -> None:
        self.hold(url, site)
        if site.provenance.storable:
            self._cache.put(_key(url), _pack(site), KEEP_SECONDS)

    def hold(self, url: str, site: Site) -> None:
        """Keep it in memory alone."""
        self._memory.pop(url, None)
        self._memory[url] = site
        if len(self._memory) > IN_MEMORY:
            del self._memory[next(iter(self._memory))]


def _key(url: str) -> str:
    return f"{__version__} site {url}"


def _pack(site: Site) -> bytes:
    facts = asdict(replace(site, catalogue=Parcel(site.catalogue.key, b"")))
    facts["catalogue"] = site.catalogue.key
    return json.dumps(facts).encode() + b"\n" + site.catalogue.data


def _unpack(stored: bytes | None) -> Site | None:
    if not stored:
        return None
    line, _, data = stored.partition(b"\n")
    facts = json.loads(line)
    facts["robots"] = Robots(**facts["robots"])
    facts["provenance"] = Provenance(**facts["provenance"])
    facts["catalogue"] = Parcel(facts["catalogue"], data)
    return Site(**facts)
