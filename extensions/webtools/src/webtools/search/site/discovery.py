"""From a site's address to its catalogue: its own index, or else what links to its pages."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus

from webtools.base.errors import WebError
from webtools.conversion.parcels import Parcel
from webtools.pages.content import Content
from webtools.pages.snapshots import Provenance
from webtools.search.site import jobs, robots, scope
from webtools.search.site.crawl import Crawl
from webtools.search.site.indexes import Index
from webtools.search.site.kept import KEEP_SECONDS, PRIVATE_KEEP_SECONDS, Site, Sites
from webtools.search.site.robots import Robots
from webtools.search.site.sitemaps import Sitemaps

TIME_SHARE = 0.6  # of the time left, for each step that the search can do without
CONTENTS_ROUNDS = (3, 2)  # how many contents pages are read
MAX_PARENTS = 4  # that are asked for; the host's top folder is always the last

_NO_PAGE = ("http", "unreadable")  # the kinds of error after which the site may still be there


class Discovery:
    """Also tells its `crawl` the site's robots.txt, and whether the pages must be public."""

    def __init__(self, crawl: Crawl, sites: Sites) -> None:
        self._crawl = crawl
        self._visit = crawl.visit
        self._sites = sites

    async def site_at(self, url: str) -> Site:
        """The site that the caller named. Its folder need not have a page of its own."""
        if site := self._kept(url):
            return site
        folder = scope.folder_of(url)
        try:
            start = await self._crawl.page(url)
        except WebError as error:
            if error.kind not in _NO_PAGE:
                raise
            site = await self.site_above(url)
            site = await self._narrowed(site, folder, folder)
            if not site.page_count:
                raise
            return self._keep(url, site)
        if not scope.lies_in(start.url, folder):
            folder = scope.folder_of(start.url)
        return self._keep(url, await self._from_start(start, folder, folder))

    async def site_above(self, url: str) -> Site:
        """The site around the nearest folder above `url` that has a page."""
        origin = scope.origin_of(url)
        for parent in scope.parents_of(url, MAX_PARENTS):
            if site := self._kept(parent):
                return site
            await self._read_robots(origin)
            if scope.page_key(parent) == scope.page_key(url) or not self._crawl.allows(parent):
                continue
            try:
                start = await self._crawl.page(parent)
            except WebError as error:
                if error.kind not in _NO_PAGE:
                    raise
                continue
            folder = parent if scope.lies_in(start.url, parent) else scope.folder_of(start.url)
            site = await self._from_start(start, folder, scope.origin_of(folder))
            return self._keep(parent, site)
        self._crawl.only_origin = origin
        return await self._from_links(scope.parent_of(url), [], origin)

    def _kept(self, url: str) -> Site | None:
        if site := self._sites.get(url, self._visit):
            self._crawl.robots[scope.origin_of(site.folder)] = site.robots
            self._visit.public_only |= site.provenance.public
        return site

    def _keep(self, url: str, site: Site) -> Site:
        if not self._crawl.late and not self._crawl.stopped:  # or else a part may be lacking
            self._sites.put(url, site)
        return site

    async def _read_robots(self, origin: str) -> None:
        crawl = self._crawl
        if origin in crawl.robots:
            return
        [reply] = await crawl.gather([crawl.fetch(f"{origin}robots.txt")], TIME_SHARE)
        if crawl.stopped:
            raise WebError("blocked", f"{crawl.stopped} Try again later.")
        if not reply or reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            cause = "The site's robots.txt could not be read, so the site is not searched."
            raise WebError("http", f"{cause} Try again later, or read its pages by their links.")
        has_rules = reply.status == HTTPStatus.OK
        rules = await self._visit.run(robots.parse, reply.body) if has_rules else Robots()
        crawl.robots[origin] = rules

    async def _from_start(self, start: Content, folder: str, contents_in: str) -> Site:
        """`contents_in` is the folder in which contents pages may lie."""
        await self._read_robots(scope.origin_of(folder))
        self._crawl.only_origin = scope.origin_of(folder)
        index = await self._visit.run(jobs.find_index, start.data, start.url)
        if index and (site := await self._from_index(index)):
            # One page stands for its whole manual, and so does a folder around the manual.
            if scope.names_file(start.url) or index.root.startswith(folder):
                return site
            return await self._narrowed(site, folder, index.root)
        site = await self._from_links(folder, [start.converted.parcel], contents_in)
        if scope.names_file(start.url):
            return site
        return await self._narrowed(site, folder, scope.parent_of(folder))

    async def _narrowed(self, site: Site, folder: str, wider: str) -> Site:
        """The site's pages in `folder` or, if that proves to be a single page, in `wider`."""
        count = await self._visit.run(jobs.count_pages, site.catalogue, folder)
        if count == 1 and wider != folder:
            return await self._narrowed(site, wider, wider)
        return replace(site, folder=folder, page_count=count)

    async def _from_index(self, index: Index) -> Site | None:
        async def build() -> Parcel | None:
            reply = await self._crawl.file(index.url)
            return await self._visit.run(jobs.from_index, index, reply.body) if reply else None

        if not index.root.startswith(self._crawl.only_origin):
            return None  # it lies on another host
        if site := self._sites.get(index.url, self._visit):  # met from another of its pages
            return replace(site, provenance=self._provenance_with(site.provenance))
        [catalogue] = await self._crawl.gather([build()], TIME_SHARE)
        if not catalogue:
            return None
        source, has_text = f"{index.maker} index", index.maker != "Sphinx"
        site = await self._site(catalogue, index.root, source, has_text=has_text)
        self._sites.hold(index.url, site)
        return site

    async def _from_links(self, folder: str, pages: list[Parcel], contents_in: str) -> Site:
        sitemaps = Sitemaps(self._crawl, folder)
        steps = [self._llms_txt(folder), self._add_contents(pages, contents_in), sitemaps.read()]
        llms, *_ = await self._crawl.gather(steps, TIME_SHARE)
        if llms:
            pages.append(llms)
        origin = scope.origin_of(folder)
        catalogue = await self._visit.run(jobs.from_links, origin, pages, sitemaps.listed)
        kinds = {"llms.txt": llms, "sitemap": sitemaps.listed, "links": True}
        source = ", ".join(name for name, found in kinds.items() if found)
        return await self._site(catalogue, folder, source, has_text=False)

    async def _add_contents(self, pages: list[Parcel], within: str) -> None:
        """Add the pages that list the site's others. They may in turn name a fuller list."""

        async def add(url: str) -> None:
            with suppress(WebError):
                pages.append((await self._crawl.page(url)).converted.parcel)

        tried: list[str] = []
        for count in CONTENTS_ROUNDS:
            found = await self._visit.run(jobs.contents_pages, pages, within)
            chosen = [url for url in found if url not in tried][:count]
            tried += chosen
            await asyncio.gather(*map(add, chosen))

    async def _llms_txt(self, folder: str) -> Parcel | None:
        for place in dict.fromkeys([folder, scope.origin_of(folder)]):
            reply = await self._crawl.file(f"{place}llms.txt")
            if reply and not reply.body.lstrip().startswith(b"<"):  # not a page for any path
                return (await self._visit.convert(reply)).parcel
        return None

    async def _site(self, catalogue: Parcel, folder: str, source: str, *, has_text: bool) -> Site:
        count = await self._visit.run(jobs.count_pages, catalogue, folder)
        provenance = Provenance.of(self._crawl.trails, self._visit.rules)
        seconds = PRIVATE_KEEP_SECONDS if provenance.allowed_by else KEEP_SECONDS
        provenance = replace(provenance, fresh_until=time.time() + seconds)
        rules = self._crawl.robots[scope.origin_of(folder)]
        return Site(folder, source, has_text, count, rules, provenance, catalogue)

    def _provenance_with(self, earlier: Provenance) -> Provenance:
        """That of an index that was kept, and of the way that led to it this time."""
        now = Provenance.of(self._crawl.trails, self._visit.rules)
        return replace(
            earlier,
            hops=[*earlier.hops, *now.hops],
            allowed_by=earlier.allowed_by or now.allowed_by,
            storable=earlier.storable and now.storable,
        )
