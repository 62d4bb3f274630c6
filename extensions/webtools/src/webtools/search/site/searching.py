"""One search: read the pages that the catalogue favours, until one answers or the limits end it."""

import asyncio
import re
from dataclasses import dataclass, field

from webtools.base.errors import Missing, NeedsLogin, WebError
from webtools.base.text import MAX_TITLE, one_line
from webtools.conversion.parcels import Parcel
from webtools.net.policy import parse
from webtools.pages.loader import Loader
from webtools.pages.snapshots import Snapshot
from webtools.search.provider import Hit, Query
from webtools.search.searcher import Answer
from webtools.search.site import jobs, ranking, scope
from webtools.search.site.crawl import AT_ONCE, Crawl
from webtools.search.site.kept import Site
from webtools.search.site.leads import Lead
from webtools.search.site.ranking import Ranked, Ranking

# Pages to read in each round. After the first, the links of those read lead to more.
ROUNDS = (5, 7, 8)
ROUNDS_WITH_TEXT = (5, 5)  # such a catalogue is seldom far wrong
LEAST_PAGES = 3  # in the first round
CONTENDER = 0.8  # a lead with this share of the best one's score is as likely to answer
DECISIVE = 0.55  # a match this strong ends the search
ROUND_SHARE = 0.6  # of the time left
LEAST_TIME = 0.5  # the share of the timeout that must be left for another round
MAX_LEADS = 60  # enough to fill the rounds although robots.txt rules many out
LEAST_SCORE = 0.45  # of the best hit's; a page below it only has some word of the query

_LAST_PART = re.compile(r" [-–—|·] (?!.* [-–—|·] ).+")


@dataclass
class SiteSearch:
    site: Site
    query: Query
    crawl: Crawl
    loader: Loader
    _leads: list[Lead] = field(default_factory=list)
    # By the pages' keys:
    _read: dict[str, Snapshot] = field(default_factory=dict)
    _failures: dict[str, WebError] = field(default_factory=dict)
    _tried: set[str] = field(default_factory=set)
    _ruled_out: bool = False
    _adds_slash: bool = False
    _turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(AT_ONCE))

    async def run(self) -> Answer:
        site = self.site
        self.crawl.only_origin = scope.origin_of(site.folder)
        ranked = await self._read_and_rank()
        pages = list(self._read.values())
        hits, snapshots = [], {}
        site_name = _shared_ending([page.about.title for page in pages])
        for each in ranked.pages:
            if each.score >= LEAST_SCORE * ranked.pages[0].score:
                hits.append(self._hit(each, pages[each.page], site_name))
                snapshots[hits[-1].url] = pages[each.page]
        if not pages:
            hits = self._unread_hits()
        known = f"{max(site.page_count, len(pages)):,} pages known from its {site.source}"
        where = f"{site.folder} itself: read {len(pages)} of the {known}"
        notes = self._notes(is_weak=bool(ranked.pages) and not ranked.sure)
        hits = hits[: self.query.max_results]
        return Answer(hits, "site", notes, where=where, snapshots=snapshots)

    async def _read_and_rank(self) -> Ranking:
        site, crawl, text = self.site, self.crawl, self.query.text
        ranked = Ranking([])
        least_seconds = LEAST_TIME * crawl.visit.settings.timeout
        for count in ROUNDS_WITH_TEXT if site.has_text else ROUNDS:
            self._leads = await crawl.visit.run(
                jobs.choose, site.catalogue, self._parcels(), text, site.folder, MAX_LEADS
            )
            if await self._read_best(self._pages_wanted(count, ranked)):
                scores = {scope.page_key(lead.url): lead.score for lead in reversed(self._leads)}
                of_read = [scores.get(key, 0) for key in self._read]
                ranked = await crawl.visit.run(ranking.rank, self._parcels(), of_read, text)
            elif ranked.strength >= DECISIVE:
                break
            if crawl.stopped or crawl.visit.seconds_left() < least_seconds:
                break
        return ranked

    def _pages_wanted(self, most: int, so_far: Ranking) -> int:
        """Few where the catalogue has clear favourites, or where a page seems to answer."""
        contenders = [lead for lead in self._leads[:most] if lead.score >= CONTENDER]
        if so_far.strength >= DECISIVE:  # but it may only have a link to the answer
            return sum(scope.page_key(lead.url) not in self._tried for lead in contenders[:2])
        if self._tried:
            return most
        if self.query.max_results > Query.max_results:  # the caller wants many hits
            return self.query.max_results
        return max(len(contenders), LEAST_PAGES)

    def _parcels(self) -> list[Parcel]:
        return [page.content.converted.parcel for page in self._read.values()]

    async def _read_best(self, count: int) -> bool:
        """Returns whether it got any page that is new."""
        count = min(count, self.crawl.requests_left)
        chosen: list[str] = []
        for lead in self._leads:
            key = scope.page_key(lead.url)
            if len(chosen) == count or key in self._tried:
                continue
            self._tried.add(key)
            if self.crawl.allows(lead.url):
                chosen.append(lead.url)
            elif lead.score:
                self._ruled_out = True
        before = len(self._read)
        pages = await self.crawl.gather(map(self._load, chosen), ROUND_SHARE)
        for url, page in zip(chosen, pages, strict=True):
            # Redirects, and hosts that answer any path, give one text under several addresses.
            texts = {each.content.converted.text_digest for each in self._read.values()}
            if page and page.content.converted.text_digest not in texts:
                self._read[scope.page_key(url)] = page
        return len(self._read) > before

    async def _load(self, url: str) -> Snapshot | None:
        crawl = self.crawl
        try:
            async with self._turns:
                page = await self._load_as_spelt_here(url)
        except WebError as error:
            if crawl.requests_left or error.kind != "refused":
                self._failures[scope.page_key(url)] = error
            if error.kind == "blocked" and not isinstance(error, NeedsLogin):
                crawl.stopped = crawl.stopped or "The site answered with a check for bots."
            raise
        # A redirect may lead into another version of the manual.
        return page if scope.lies_in(page.content.url, self.site.folder) else None

    async def _load_as_spelt_here(self, url: str) -> Snapshot:
        """Where a site redirects /page to /page/, asking for that at once saves a request."""
        name = url.rpartition("/")[2]
        if self._adds_slash and name and not re.search("[.?]", name):
            try:
                return await self.loader.load(parse(f"{url}/"), self.crawl.visit.branch())
            except Missing:
                self._adds_slash = False  # it does so only for some
        page = await self.loader.load(parse(url), self.crawl.visit.branch())
        self._adds_slash |= page.content.url == f"{url}/"
        return page

    def _hit(self, ranked: Ranked, page: Snapshot, site_name: str) -> Hit:
        title = page.about.title.removesuffix(site_name)
        title = title or scope.path_below(page.content.url, self.site.folder)
        if ranked.section and ranked.section not in title:
            title = f"{ranked.section} · {title}"
        url = _with_fragment(page.content.url, ranked.fragment)
        return Hit(one_line(title, MAX_TITLE), url, ranked.snippet)

    def _unread_hits(self) -> list[Hit]:
        """What the catalogue alone says, when no page could be read."""
        gone = {key for key, error in self._failures.items() if error.kind == "http"}
        hits = [
            Hit(
                one_line(lead.title or lead.heading, MAX_TITLE),
                _with_fragment(lead.url, lead.fragment),
                one_line(lead.heading, MAX_TITLE),
            )
            for lead in self._leads
            if lead.score >= LEAST_SCORE and scope.page_key(lead.url) not in gone
        ]
        if hits:
            return hits
        # A search that could read nothing has not shown that the site lacks the words.
        for error in self._failures.values():
            raise error
        if self.crawl.stopped or self.crawl.late:
            raise WebError("blocked" if self.crawl.stopped else "timeout", self._ending())
        if not all(self.crawl.allows(lead.url) for lead in self._leads):
            cause = "The site's robots.txt rules its pages out, so it is not searched."
            raise WebError("blocked", f"{cause} Read its pages by their links.")
        return []

    def _ending(self) -> str:
        return f"The search ended early. {self.crawl.stopped or 'The site was slow.'}"

    def _notes(self, *, is_weak: bool) -> list[str]:
        notes = []
        if self._ruled_out:
            notes.append("Its robots.txt rules some pages out.")
        if self.crawl.stopped or self.crawl.late:
            notes.append(self._ending())
        elif self._failures:
            notes.append(f"Pages that could not be read: {len(self._failures)}.")
        if self.query.recency:
            notes.append("Not applied: recency.")
        if is_weak:
            retry = "Try the site's likely words or names, in 2-3 phrasings parted by ';'."
            notes.append(f"Weak match: these may not answer the query. {retry}")
        return notes


def _shared_ending(titles: list[str]) -> str:
    """The site's name, if every title ends in it."""
    last_parts = {
        match[0] if (match := _LAST_PART.search(title[-MAX_TITLE:])) else "" for title in titles
    }
    return last_parts.pop() if len(last_parts) == 1 < len(titles) else ""


def _with_fragment(url: str, fragment: str) -> str:
    return parse(f"{url}#{fragment}").href if fragment and "#" not in url else url
