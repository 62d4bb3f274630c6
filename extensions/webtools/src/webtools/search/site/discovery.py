"""From a site's address to its catalogue: its own index, or else what links to its pages."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from http import HTTPStatus

from webtools import __version__
from webtools.base.errors import Missing, WebError
from webtools.base.store import Cache
from webtools.conversion.parcels import Parcel
from webtools.net.client import Trail
from webtools.net.policy import Target, parse
from webtools.net.reply import Reply
from webtools.pages import sources
from webtools.pages.content import Content
from webtools.pages.snapshots import Provenance
from webtools.pages.visit import Visit
from webtools.search.site import jobs, links, robots, scope
from webtools.search.site.crawl import Crawl
from webtools.search.site.indexes import Index
from webtools.search.site.robots import Robots

KEEP_SECONDS = 3600  # only which pages exist can be out of date: their text is read anew
PRIVATE_KEEP_SECONDS = 300  # a development server gains pages as its user works
MEMORY_SITES = 4
MAX_SITEMAPS = 3  # of those that a sitemap lists
TIME_SHARE = 0.35  # of the time left, for each of the two ways to a catalogue
LEAST_PAGES = 2  # a folder with fewer is a page, and its manual is meant


@dataclass(frozen=True)
class Site:
    folder: str  # where hits must lie
    source: str  # what the catalogue was made from, in words
    has_text: bool  # whether it has the pages' text, and not only their headings or links
    page_count: int
    robots: Robots
    provenance: Provenance
    catalogue: Parcel


class Sites:
    """The sites that were searched lately, in memory and in the cache."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._memory: dict[str, Site] = {}

    async def find(self, target: Target, crawl: Crawl, *, needs_page: bool = False) -> Site:
        """Also tells `crawl` the site's robots.txt, and whether its pages must be public.

        A folder need not have a page of its own, unless `needs_page` is set.
        """
        visit = crawl.visit
        visit.rules.check(target, public_only=visit.public_only)
        site = self._kept(target.url, visit)
        if not site:
            site = await _Discovery(target, crawl).run(needs_page)
            if not crawl.late and not crawl.stopped:
                self._keep(target.url, site)
        crawl.robots[scope.origin_of(site.folder)] = site.robots
        visit.public_only |= site.provenance.public
        return site

    def _kept(self, url: str, visit: Visit) -> Site | None:
        site = self._memory.get(url) or _unpack(self._cache.get(f"{__version__} site {url}"))
        if not site or not site.provenance.is_fresh(KEEP_SECONDS):
            return None
        if not site.provenance.allows(visit.rules, public_only=visit.public_only):
            return None
        self._hold(url, site)
        return site

    def _keep(self, url: str, site: Site) -> None:
        self._hold(url, site)
        if site.provenance.storable:
            self._cache.put(f"{__version__} site {url}", _pack(site), KEEP_SECONDS)

    def _hold(self, url: str, site: Site) -> None:
        self._memory.pop(url, None)
        self._memory[url] = site
        if len(self._memory) > MEMORY_SITES:
            del self._memory[next(iter(self._memory))]


class _Discovery:
    def __init__(self, target: Target, crawl: Crawl) -> None:
        self._target = target
        self._crawl = crawl
        self._visit = crawl.visit
        self._trails: list[Trail] = []
        self._folder = scope.folder_of(target.url)
        self._robots = Robots()

    async def run(self, needs_page: bool) -> Site:
        start, missing = None, None
        try:
            start = await self._start_page()
        except Missing as error:
            if needs_page:
                raise
            missing = error
        await self._read_robots()
        pages: list[Parcel] = []
        contents: list[str] = []
        index = None
        if start:
            pages = [start.converted.parcel]
            index, contents = await self._visit.run(
                jobs.survey, start.data, start.url, pages[0], self._folder
            )
        if index and (site := await self._from_index(index)):
            return site
        site = await self._from_links(pages, contents)
        if missing and not site.page_count:
            raise missing
        return site

    async def _start_page(self) -> Content:
        visit = self._visit.branch()
        try:
            start = await sources.fetch(self._target, visit)
        finally:
            self._trails += visit.trails
            self._visit.public_only |= any(trail.public_only for trail in visit.trails)
        if not scope.lies_in(start.url, self._folder):
            self._folder = scope.folder_of(start.url)
        return start

    async def _read_robots(self) -> None:
        origin = scope.origin_of(self._folder)
        [reply] = await self._crawl.gather([self._get(f"{origin}robots.txt")], TIME_SHARE)
        if reply and reply.status == HTTPStatus.OK:
            self._robots = await self._visit.run(robots.parse, reply.body)
        elif not reply or reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            cause = self._crawl.stopped or "The site's robots.txt could not be read."
            advice = "So it is not searched. Try again later, or read its pages by their links."
            raise WebError("blocked" if self._crawl.stopped else "http", f"{cause} {advice}")
        self._crawl.robots[origin] = self._robots

    async def _from_index(self, index: Index) -> Site | None:
        async def build() -> jobs.Built | None:
            reply = await self._get(index.url)
            if reply.status != HTTPStatus.OK:
                return None
            return await self._visit.run(jobs.from_index, index, reply.body)

        if scope.origin_of(index.url) != scope.origin_of(self._folder):
            return None
        [built] = await self._crawl.gather([build()], TIME_SHARE)
        if not built:
            return None
        return await self._site(built, index.root, f"{index.maker} index", index.maker != "Sphinx")

    async def _from_links(self, pages: list[Parcel], contents: list[str]) -> Site:
        listed: list[str] = []
        steps = [self._llms_txt(), *map(self._page, contents), self._sitemap(listed)]
        llms, *others, _ = await self._crawl.gather(steps, TIME_SHARE)
        pages = [*pages, *filter(None, [llms, *others])]
        origin = scope.origin_of(self._folder)
        built = await self._visit.run(jobs.from_links, origin, pages, listed)
        kinds = {"llms.txt": llms, "sitemap": listed, "links": True}
        source = ", ".join(name for name, found in kinds.items() if found)
        return await self._site(built, scope.parent_of(self._folder), source, has_text=False)

    async def _site(self, built: jobs.Built, wider: str, source: str, has_text: bool) -> Site:
        """`wider` is the folder to search if the one that was given proves to be a single page."""
        count = await self._visit.run(jobs.count_pages, built.parcel, self._folder)
        if 0 < count < LEAST_PAGES and not self._target.url.endswith(".html"):
            self._folder = wider
            count = await self._visit.run(jobs.count_pages, built.parcel, wider)
        provenance = Provenance.of(self._trails, self._visit.rules)
        seconds = PRIVATE_KEEP_SECONDS if provenance.allowed_by else KEEP_SECONDS
        provenance = replace(provenance, fresh_until=time.time() + seconds)
        return Site(self._folder, source, has_text, count, self._robots, provenance, built.parcel)

    async def _llms_txt(self) -> Parcel | None:
        for folder in dict.fromkeys([self._folder, scope.origin_of(self._folder)]):
            reply = await self._get(f"{folder}llms.txt")
            if reply.status == HTTPStatus.OK and not reply.body.lstrip().startswith(b"<"):
                return (await self._visit.convert(reply)).parcel
        return None

    async def _sitemap(self, listed: list[str]) -> None:
        """Add to `listed`, which so keeps what was found if the time runs out."""
        origin = scope.origin_of(self._folder)
        named = self._nearest(self._robots.sitemaps)[:1] or [f"{origin}sitemap.xml"]
        for url in dict.fromkeys([f"{self._folder}sitemap.xml", *named]):
            children = await self._read_sitemap(url, listed)
            for child in self._nearest(children)[:MAX_SITEMAPS]:
                await self._read_sitemap(child, listed)
            if listed or children:
                return

    async def _read_sitemap(self, url: str, listed: list[str]) -> list[str]:
        with suppress(WebError):
            reply = await self._get(url)
            if reply.status == HTTPStatus.OK:
                urls, children = await self._visit.run(links.read_sitemap, reply.body)
                listed += urls
                return children
        return []

    def _nearest(self, sitemaps: list[str]) -> list[str]:
        """Those on the site's own host, and first those that name its folder."""
        origin = scope.origin_of(self._folder)
        name = self._folder.removeprefix(origin).strip("/")
        own = [url for url in sitemaps if url.startswith(origin)]
        return sorted(own, key=lambda url: name not in url.removeprefix(origin))

    async def _page(self, url: str) -> Parcel | None:
        visit = self._visit.branch()
        content = await sources.fetch(parse(url), visit)
        self._trails += visit.trails
        return content.converted.parcel

    async def _get(self, url: str) -> Reply:
        visit = self._visit.branch()
        reply = await visit.get(url)
        self._trails += visit.trails
        return reply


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
