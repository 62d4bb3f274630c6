"""Finding pages: through the providers, inside a site, or near an address that is wrong."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace

from webtools.base.store import Cache
from webtools.net import addresses
from webtools.net.policy import Policy, Target
from webtools.pages.loader import Loader
from webtools.search import lost
from webtools.search.provider import Query
from webtools.search.searcher import Answer
from webtools.search.site import apis
from webtools.search.site.crawl import Crawl
from webtools.search.site.discovery import Sites
from webtools.search.site.searching import SiteSearch

LOOKUP_SECONDS = 1

_TOP_LEVEL_DOMAIN = re.compile("gov|edu|mil|int|org|com|net|[a-z]{2}")  # engines take these too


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
            found = await self._sites.find(site, crawl)
            answer = await SiteSearch(found, query, crawl, self._loader).run()
            return replace(answer, public_only=crawl.visit.public_only)

    async def suggest(
        self, missing: Target, rules: Policy, *, public_only: bool
    ) -> tuple[list[lost.Suggested], bool]:
        """The pages that may have been meant, and whether they may only be public."""
        visit = self._loader.visit(rules, public_only=public_only)
        found = await lost.suggest(missing, visit, self._sites, self._cache)
        is_public = visit.public_only or any(trail.public_only for trail in visit.trails)
        return [each for each in found if rules.lists_allow(each.url)], is_public


async def is_private(site: Target, rules: Policy) -> bool:
    """Whether a site is the user's own, so that no provider may learn what is sought there."""
    if _TOP_LEVEL_DOMAIN.fullmatch(site.host) and site.host not in rules.settings.allow_hosts:
        return False
    if rules.names_private(site):
        return True
    if site.literal or rules.settings.proxy_dns:
        return False
    from webtools.net.environment import resolve

    with suppress(OSError):
        async with asyncio.timeout(LOOKUP_SECONDS):
            reasons = {addresses.why_not_public(each) for each in await resolve(site.host)}
        return not reasons & {None, addresses.FAKE_IP}
    return False
