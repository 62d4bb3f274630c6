"""Finding pages without a provider: inside a site, or near an address that is wrong."""

from dataclasses import replace

from webtools.base.store import Cache
from webtools.net.policy import Policy, Target
from webtools.pages.loader import Loader
from webtools.search import lost
from webtools.search.provider import Query
from webtools.search.searcher import Answer
from webtools.search.site import apis
from webtools.search.site.crawl import Crawl
from webtools.search.site.discovery import Discovery
from webtools.search.site.kept import Sites
from webtools.search.site.searching import SiteSearch


class Finder:
    def __init__(self, loader: Loader, cache: Cache) -> None:
        self._loader = loader
        self._cache = cache
        self._sites = Sites(cache)

    async def inside(
        self, site: Target, query: Query, rules: Policy, *, public_only: bool
    ) -> Answer:
        """Search a site itself. The query goes only to that site's own API, if it has one."""
        visit = self._loader.visit(rules, public_only=public_only)
        rules.check(site, public_only=public_only)
        async with visit.deadline():
            if answer := await apis.search(site, query, visit):
                return replace(answer, public_only=True)
            crawl = Crawl(visit)
            async with self._sites.turn(site.url):
                found = await Discovery(crawl, self._sites).site_at(site.url)
            answer = await SiteSearch(found, query, crawl, self._loader).run()
            return replace(answer, public_only=crawl.visit.public_only)

    async def suggest(
        self, missing: Target, rules: Policy, *, public_only: bool
    ) -> tuple[list[lost.Suggested], bool]:
        """The pages that may have been meant, and whether they may only be public."""
        visit = self._loader.visit(rules, public_only=public_only)
        found = await lost.suggest(missing, visit, self._sites, self._cache)
        return [each for each in found if rules.lists_allow(each.url)], visit.public_only
