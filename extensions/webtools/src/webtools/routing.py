"""Who is asked for a search: the user's providers, or the site itself."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from webtools.base.errors import WebError
from webtools.base.text import one_line
from webtools.entries import Entries, parse_site
from webtools.extraction import Progress
from webtools.net import addresses
from webtools.net.policy import Policy, Target
from webtools.search import Answer, Query, Searcher

if TYPE_CHECKING:
    from webtools.search.finder import Finder

LOOKUP_SECONDS = 1

_OPERATORS = re.compile(r"(?<!\S)(-?(site|filetype|inurl):\S+|intitle:|OR\b)")  # an engine's
_SITE_OPERATOR = re.compile(r"(?<!\S)site:([^\s;]+)")
_TOP_LEVEL_DOMAIN = re.compile("gov|edu|mil|int|org|com|net|[a-z]{2}")  # engines take these too
# No public name ends so, and away from its network such a name cannot be looked up.
_INTRANET_SUFFIXES = (".corp", ".home", ".home.arpa", ".intranet", ".lan")


@dataclass
class Routing:
    """The way that one search takes."""

    searcher: Searcher
    finder: Callable[[], Finder]  # slow to load, and most searches need none
    entries: Entries
    rules: Policy
    progress: Progress | None

    async def search(self, query: Query, site: str) -> Answer:
        """A bare public domain goes to the providers first. Any other site is searched inside."""
        if private := await self._private_site_in(query.text):
            return await self._inside(parse_site(site)[0] if site else private, query)
        if not site:
            return await self._providers(query)
        target, is_domain = parse_site(site)
        if not is_domain or await is_private(target, self.rules):
            return await self._inside(target, query)
        try:
            return await self._providers(replace(query, site=target.host))
        except WebError as failure:
            if _TOP_LEVEL_DOMAIN.fullmatch(target.host):
                raise
            return await self._in_place_of_providers(target, query, failure)

    async def _providers(self, query: Query) -> Answer:
        return await self.searcher.search(query, self.rules.settings, self.progress)

    async def _inside(self, site: Target, query: Query) -> Answer:
        public_only = self.entries.admit(site, self.rules.settings)
        if self.progress:
            self.progress(f"Searching {one_line(site.url, 80)}")
        query = replace(query, text=without_operators(query.text))
        return await self.finder().inside(site, query, self.rules, public_only=public_only)

    async def _in_place_of_providers(self, site: Target, query: Query, failure: WebError) -> Answer:
        try:
            answer = await self._inside(site, query)
        except WebError as error:
            both = f"{failure} A search inside {site.host} failed too: {error}"
            raise WebError(failure.kind, both) from error
        cause = failure.message.partition(". ")[0].removesuffix(".")
        return replace(answer, notes=[*answer.notes, f"No provider answered: {cause}."])

    async def _private_site_in(self, query: str) -> Target | None:
        """A private site that the query names in an engine's way, as site:wiki.internal."""
        if match := _SITE_OPERATOR.search(query):
            with suppress(WebError):
                target, _ = parse_site(match[1])
                # An engine also takes a single word here, such as site:reddit.
                is_word = match[1].isalpha() and match[1] not in self.rules.settings.allow_hosts
                if not is_word and await is_private(target, self.rules):
                    return target
        return None


def without_operators(query: str) -> str:
    """The words of a query that are to be found in a page."""
    return _OPERATORS.sub("", query).strip() or query


async def is_private(site: Target, rules: Policy) -> bool:
    """Whether a site is the user's own, so that no provider may learn what is sought there."""
    if _TOP_LEVEL_DOMAIN.fullmatch(site.host) and site.host not in rules.settings.allow_hosts:
        return False
    if rules.names_private(site) or site.host.endswith(_INTRANET_SUFFIXES):
        return True
    if site.literal or rules.settings.proxy_dns:
        return False
    from webtools.net.environment import resolve

    with suppress(OSError):
        async with asyncio.timeout(LOOKUP_SECONDS):
            reasons = {addresses.why_not_public(each) for each in await resolve(site.host)}
        return not reasons & {None, addresses.FAKE_IP}
    return False
