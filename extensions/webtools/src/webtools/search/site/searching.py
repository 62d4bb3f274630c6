"""One search: read the pages that the catalogue favours, and rank their passages."""

from dataclasses import dataclass, field

from webtools.base.errors import NeedsLogin, WebError
from webtools.base.text import MAX_TITLE, one_line
from webtools.net.policy import parse
from webtools.pages.loader import Loader
from webtools.pages.snapshots import Snapshot
from webtools.search.provider import Hit, Query
from webtools.search.searcher import Answer
from webtools.search.site import jobs, scope
from webtools.search.site.crawl import Crawl
from webtools.search.site.discovery import Site
from webtools.search.site.leads import Lead

# Pages to read in each round. After the first, the links of those read lead to more.
ROUNDS_WITH_TEXT = (6,)
ROUNDS = (6, 6)
ROUND_SHARE = 0.6  # of the time left
MAX_LEADS = 60  # enough to fill the rounds although robots.txt rules many out
LEAST_SCORE = 0.2  # of the best hit's; a page below it only has some word of the query


@dataclass
class SiteSearch:
    site: Site
    query: Query
    crawl: Crawl
    loader: Loader
    _read: dict[str, Snapshot] = field(default_factory=dict)  # by the page's key
    _tried: set[str] = field(default_factory=set)
    _failures: list[WebError] = field(default_factory=list)
    _ruled_out: bool = False

    async def run(self) -> Answer:
        leads: list[Lead] = []
        rounds = list(ROUNDS_WITH_TEXT if self.site.has_text else ROUNDS)
        rounds[-1] += max(self.query.max_results - Query.max_results, 0)
        for count in rounds:
            leads = await self._leads()
            await self._read_best(leads, count)
        hits, snapshots, sure = await self._hits(leads)
        if not self._read:
            hits = [_unread_hit(lead) for lead in leads if lead.score >= LEAST_SCORE]
            if not hits and self._failures:
                raise self._failures[0]
        hits = hits[: self.query.max_results]
        site, count = self.site, len(self._read)
        known = f"{max(site.page_count, count):,} pages known from its {site.source}"
        where = f"{site.folder} itself: read {count} of the {known}"
        return Answer(hits, "site", self._notes(hits, sure), where=where, snapshots=snapshots)

    async def _leads(self) -> list[Lead]:
        site, pages = self.site, [each.content.converted.parcel for each in self._read.values()]
        return await self.crawl.visit.run(
            jobs.choose, site.catalogue, pages, self.query.text, site.folder, MAX_LEADS
        )

    async def _read_best(self, leads: list[Lead], count: int) -> None:
        chosen: list[str] = []
        for lead in leads:
            key = scope.page_key(lead.url)
            if len(chosen) == count or key in self._tried:
                continue
            self._tried.add(key)
            if self.crawl.allows(lead.url):
                chosen.append(lead.url)
            else:
                self._ruled_out = True
        for url, snapshot in zip(
            chosen, await self.crawl.gather(map(self._load, chosen), ROUND_SHARE), strict=True
        ):
            known = [each.content.url for each in self._read.values()]
            if snapshot and snapshot.content.url not in known:
                self._read[scope.page_key(url)] = snapshot

    async def _load(self, url: str) -> Snapshot | None:
        try:
            snapshot = await self.loader.load(parse(url), self.crawl.visit.branch())
        except WebError as error:
            self._failures.append(error)
            if error.kind == "blocked" and not isinstance(error, NeedsLogin):
                self.crawl.stopped = (
                    self.crawl.stopped or "The site answered with a check for bots."
                )
            raise
        # A redirect may lead into another version of the manual.
        return snapshot if scope.lies_in(snapshot.content.url, self.site.folder) else None

    async def _hits(self, leads: list[Lead]) -> tuple[list[Hit], dict[str, Snapshot], bool]:
        scores = {scope.page_key(lead.url): lead.score for lead in reversed(leads)}
        pages = list(self._read.values())
        ranked, sure = await self.crawl.visit.run(
            jobs.rank,
            [page.content.converted.parcel for page in pages],
            [scores.get(key, 0) for key in self._read],
            self.query.text,
        )
        hits, snapshots = [], {}
        for each in ranked:
            if each.score < LEAST_SCORE * ranked[0].score:
                break
            page = pages[each.page]
            url = _with_fragment(page.content.url, each.fragment)
            title = page.about.title or scope.path_below(page.content.url, self.site.folder)
            if each.section and each.section not in title:
                title = f"{each.section} · {title}"
            hits.append(Hit(one_line(title, MAX_TITLE), url, each.snippet))
            snapshots[url] = page
        return hits, snapshots, sure

    def _notes(self, hits: list[Hit], sure: bool) -> list[str]:
        crawl, notes = self.crawl, []
        if self._ruled_out:
            notes.append("Its robots.txt rules some pages out.")
        if crawl.stopped or crawl.late:
            notes.append(f"The search ended early. {crawl.stopped or 'The site was slow.'}")
        elif self._failures:
            notes.append(f"Pages that could not be read: {len(self._failures)}.")
        if self.query.recency:
            notes.append("Not applied: recency.")
        if hits and self._read and not sure:
            retry = "Try the site's likely words or names, in 2-3 phrasings parted by ';'."
            notes.append(f"Weak match: these may not answer the query. {retry}")
        return notes


def _unread_hit(lead: Lead) -> Hit:
    """What the catalogue alone says of a page."""
    url = _with_fragment(lead.url, lead.fragment)
    return Hit(
        one_line(lead.title or lead.heading, MAX_TITLE), url, one_line(lead.heading, MAX_TITLE)
    )


def _with_fragment(url: str, fragment: str) -> str:
    return parse(f"{url}#{fragment}").href if fragment and "#" not in url else url
