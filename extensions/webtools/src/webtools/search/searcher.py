"""A search: the cache, then each provider that the user chose, at the shared pace."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field

from webtools.base.consent import Ask, Consent
from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.base.store import Cache
from webtools.base.text import in_words, one_line
from webtools.net import policy
from webtools.net.client import Client
from webtools.pages.snapshots import Snapshot
from webtools.search import wording
from webtools.search.endpoint import Endpoint
from webtools.search.pace import Pace, Turn
from webtools.search.provider import Blocked, Hit, Query, Request

FALLBACK = "exa"  # offered to a person whose own providers are blocked or heavily used
CACHE_SECONDS = 15 * 60
MAX_WAIT = 30  # a longer queue is refused at once: ten searches at the default pace
MAX_SLOW_WAIT = 50  # past the budget: three searches, and less than clients wait for a tool
MAX_OVERRUN = 60  # for a queue that slow replies made longer than it looked
_POLL = 0.25  # the longest sleep in a queue, which a block or a cancelled search may cut short

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    provider: str
    notes: list[str]
    hidden: int = 0  # hits that were found but left out; if any, it is no true "no results"
    # Of a search inside a site:
    where: str = ""  # what was searched, in words
    snapshots: Mapping[str, Snapshot] = field(default_factory=dict)  # by their hits' URLs
    public_only: bool = False  # a public site named the hits, so they may reach no private host

    @property
    def source(self) -> str:
        """The sentence that says where the hits are from."""
        if not self.hits and not self.hidden:
            return f"No results from {self.where or self.provider}. Try fewer or other words."
        return f"Results from {self.where or self.provider}."


class _OverBudget(Exception):
    """The provider has had its share of searches for now, and was not asked."""


@dataclass
class _Search:
    """One search, and what has happened to it so far."""

    query: Query
    progress: Progress | None
    notes: list[str] = field(default_factory=list)
    errors: list[WebError] = field(default_factory=list)
    blocked: list[Endpoint] = field(default_factory=list)
    over_budget: list[Endpoint] = field(default_factory=list)


class Searcher:
    def __init__(self, client: Client, cache: Cache, ask: Ask | None = None) -> None:
        self.pace = Pace()
        self._client = client
        self._cache = cache
        self._consent = Consent(ask, "providers", FALLBACK)
        self._told_of_slowing = False

    @property
    def consent(self) -> str:
        """To the fallback provider: "session", "always", "no", or empty if not yet asked."""
        return self._consent.decision

    @consent.setter
    def consent(self, decision: str) -> None:
        self._consent.decision = decision

    async def search(
        self, query: Query, settings: Settings, progress: Progress | None = None
    ) -> Answer:
        """The first true answer, which may be "no results". Raises WebError if there is none."""
        if not one_line(query.text, 10):
            raise WebError("usage", "The query is empty. Give some words to search for.")
        search = _Search(query, progress)
        undecided = not self.consent

        # Only these providers see the query: the user's own, and one that the user agreed to.
        names = list(settings.providers)
        if self.consent == "session" and FALLBACK not in names:
            names.append(FALLBACK)
        endpoints = [Endpoint(name, settings) for name in names]

        # 1. An answer that one of them gave a short while ago.
        for endpoint in endpoints:
            hits = self._cached(endpoint, endpoint.request(query))
            if hits is not None:
                return _answer(endpoint, query, hits, [])

        # 2. Each of them in order, but for one that is past its budget.
        for endpoint in endpoints:
            if answer := await self._try(endpoint, search):
                return answer

        # 3. The fallback, if a person agrees to it now.
        strained = search.blocked or search.over_budget
        if strained and undecided and FALLBACK not in names:
            fallback = Endpoint(FALLBACK, settings)
            question = wording.question(strained[0], fallback, blocked=bool(search.blocked))
            search.notes += await self._consent.seek(question, settings)
            if self._consent.given:
                names.append(FALLBACK)
                if answer := await self._try(fallback, search):
                    return answer

        # 4. The one that is past its budget, at a slower pace.
        for endpoint in search.over_budget:
            if answer := await self._try(endpoint, search, past_budget=True):
                if not self._told_of_slowing:
                    self._told_of_slowing = True
                    answer.notes.append(wording.slowed(endpoint, names))
                return answer

        raise wording.failure(search.errors, search.notes, names, settings)

    async def _try(
        self, endpoint: Endpoint, search: _Search, *, past_budget: bool = False
    ) -> Answer | None:
        """One provider's answer. If it gives none, `search` is told why."""
        try:
            hits = await self.hits(endpoint, search.query, search.progress, past_budget=past_budget)
        except _OverBudget:
            search.over_budget.append(endpoint)
            return None
        except WebError as error:
            search.errors.append(error)
            search.notes.append(error.message)
            if isinstance(error, Blocked):
                search.blocked.append(endpoint)
            return None
        return _answer(endpoint, search.query, hits, search.notes)

    async def hits(
        self,
        endpoint: Endpoint,
        query: Query,
        progress: Progress | None,
        *,
        past_budget: bool = True,
        fresh: bool = False,
    ) -> list[Hit]:
        """One provider's hits, asked for in turn and never during a rest. `fresh`: no cache."""
        endpoint.check()
        label = endpoint.provider.label
        request = endpoint.request(query)
        _ = self._client.transport  # imported now, or a busy machine would send late in its turn
        started = time.monotonic()
        announced = False
        with self.pace.place(endpoint.limits) as ticket:
            while True:
                # The same search may have been just ahead in the queue.
                if not fresh and (hits := self._cached(endpoint, request)) is not None:
                    return hits
                turn = self.pace.turn(endpoint.limits, ticket, past_budget=past_budget)
                if turn.rest:
                    rest = wording.resting(turn.rest)
                    raise Blocked(f"{label} blocked an earlier search, {rest}.")
                if turn.over_budget and not past_budget:
                    raise _OverBudget
                if not turn.wait:
                    return await self._send(endpoint, request, progress)
                _check_wait(endpoint, turn, waited=time.monotonic() - started)
                if progress and turn.wait >= 1 and not announced:
                    progress(f"Waiting {in_words(turn.wait)} for a turn at {label}")
                    announced = True
                await asyncio.sleep(min(turn.wait, _POLL))

    async def _send(
        self, endpoint: Endpoint, request: Request, progress: Progress | None
    ) -> list[Hit]:
        label = endpoint.provider.label
        answered = False
        try:
            if progress:
                progress(f"Searching {label}")
            hits = await endpoint.send(self._client, request)
        except Blocked as block:
            rest = wording.resting(self.pace.blocked(endpoint.limits, block.seconds))
            raise Blocked(f"{label} blocked this search ({block}), {rest}.") from block
        except WebError as error:
            error.message = wording.explain(endpoint, error)
            raise
        else:
            answered = True
            value = json.dumps([astuple(hit) for hit in hits]).encode()
            self._cache.put(endpoint.cache_key(request), value, CACHE_SECONDS)
            return hits
        finally:
            self.pace.ended(endpoint.limits, answered=answered)

    def _cached(self, endpoint: Endpoint, request: Request) -> list[Hit] | None:
        value = self._cache.get(endpoint.cache_key(request))
        return None if value is None else [Hit(*row) for row in json.loads(value)]


def _check_wait(endpoint: Endpoint, turn: Turn, waited: float) -> None:
    longest = MAX_SLOW_WAIT if turn.over_budget else MAX_WAIT
    if turn.wait > longest or waited > MAX_OVERRUN:
        raise WebError("blocked", wording.long_queue(endpoint, turn))


def _answer(endpoint: Endpoint, query: Query, hits: list[Hit], notes: list[str]) -> Answer:
    provider = endpoint.provider
    request = endpoint.request(query)
    notes = list(notes)
    found = len(hits)
    if request.cut:
        notes.append(f"The query is too long for {provider.label}; its end was left out.")
    if request.unapplied:
        notes.append(f"{provider.label} could not apply: {', '.join(request.unapplied)}.")
    if query.site and not provider.keeps_to_site:
        site = policy.Policy(Settings(only_hosts=(query.site,)))
        hits = _keep(hits, site, f"from outside {query.site} left out", notes)
    lists = policy.Policy(endpoint.settings)
    hits = _keep(hits, lists, "hidden by the user's deny_hosts or only_hosts setting", notes)
    return Answer(hits[: query.max_results], provider.name, notes, found - len(hits))


def _keep(hits: list[Hit], rules: policy.Policy, why: str, notes: list[str]) -> list[Hit]:
    kept = [hit for hit in hits if rules.lists_allow(hit.url)]
    if dropped := len(hits) - len(kept):
        notes.append(f"{dropped} {'hit' if dropped == 1 else 'hits'} {why}.")
    return kept
