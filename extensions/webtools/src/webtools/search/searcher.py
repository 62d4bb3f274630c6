"""A search: the cache, then each provider that the user chose, at the shared pace."""

import asyncio
import json
import os
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass

from webtools.base.consent import Ask, Consent
from webtools.base.errors import WebError
from webtools.base.settings import Settings, config_path
from webtools.base.store import Cache
from webtools.base.text import one_line
from webtools.net import policy
from webtools.net.client import Client
from webtools.search import exa
from webtools.search.endpoint import Endpoint
from webtools.search.pace import Pace, in_words
from webtools.search.provider import BadKey, Blocked, Hit, Query, Request, Unrecognised

FALLBACK = exa.PROVIDER  # offered to a person whose own providers are blocked
CACHE_SECONDS = 15 * 60
MAX_WAIT = 30  # a longer queue is refused at once: ten searches at the default pace
MAX_OVERRUN = 2 * MAX_WAIT  # for a queue that slow replies made longer than it looked
_POLL = 0.25  # the longest sleep in a queue, which a block or a cancelled search may cut short

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    provider: str
    notes: list[str]
    hidden: int = 0  # hits that were found but left out; if any, it is no true "no results"


class Searcher:
    def __init__(self, client: Client, cache: Cache, ask: Ask | None = None) -> None:
        self.pace = Pace()
        self._client = client
        self._cache = cache
        self._consent = Consent(ask, "providers", FALLBACK.name)

    @property
    def consent(self) -> str:
        """To the fallback provider: "session", "always", "no", or empty if not yet asked."""
        return self._consent.decision

    @consent.setter
    def consent(self, decision: str) -> None:
        self._consent.decision = decision

    def close(self) -> None:
        self.pace.close()

    async def search(
        self, query: Query, settings: Settings, progress: Progress | None = None
    ) -> Answer:
        """The first true answer, which may be "no results". Raises WebError if there is none."""
        if not one_line(query.text, 10):
            raise WebError("usage", "The query is empty. Give some words to search for.")
        unasked = not self.consent
        names = [*settings.providers, *[FALLBACK.name] * (self.consent == "session")]
        endpoints = [Endpoint(name, settings) for name in dict.fromkeys(names)]
        for endpoint in endpoints:
            if (hits := self._cached(endpoint, endpoint.request(query))) is not None:
                return _answer(endpoint, query, hits, [])
        errors: list[WebError] = []
        notes: list[str] = []
        while endpoints:
            endpoint = endpoints.pop(0)
            try:
                return _answer(endpoint, query, await self.hits(endpoint, query, progress), notes)
            except WebError as error:
                errors.append(error)
                notes.append(error.message)
            blocks = [n for n, e in zip(names, errors, strict=False) if isinstance(e, Blocked)]
            if blocks and unasked and not endpoints and FALLBACK.name not in names:
                notes += await self._consent.seek(
                    _question(Endpoint(blocks[0], settings).provider.label), settings
                )
                if self.consent in ("session", "always"):
                    names.append(FALLBACK.name)
                    endpoints.append(Endpoint(FALLBACK.name, settings))
        # A block matters most to the caller, and a provider that was not set up least.
        kind = min((error.kind for error in errors), key=lambda k: (k != "blocked", k == "usage"))
        raise WebError(kind, " ".join([*notes, *_advice(errors, names, settings)]))

    async def hits(
        self, endpoint: Endpoint, query: Query, progress: Progress | None, *, fresh: bool = False
    ) -> list[Hit]:
        """One provider's hits, asked for in turn and never during a rest. `fresh`: no cache."""
        endpoint.check()
        label, gap, request = endpoint.provider.label, endpoint.gap, endpoint.request(query)
        _ = self._client.transport  # imported now, or a busy machine would send late in its turn
        started, announced = time.monotonic(), False
        with self.pace.place(endpoint.identity) as ticket:
            # The same search may be just ahead in the queue.
            while fresh or (hits := self._cached(endpoint, request)) is None:
                rest, wait = self.pace.turn(endpoint.identity, ticket, gap, alone=endpoint.alone)
                if rest:
                    raise Blocked(f"{label} blocked an earlier search, {_resting(rest)}.")
                if not wait:
                    return await self._send(endpoint, request, progress)
                if wait > MAX_WAIT or time.monotonic() - started > MAX_OVERRUN:
                    cause = f"The queue for {label} is too long (search_gap is {gap:g} s)"
                    raise WebError("blocked", f"{cause}. Wait {in_words(wait)}, then search again.")
                if progress and wait >= 1 and not announced:
                    progress(f"Waiting {in_words(wait)} for a turn at {label}")
                    announced = True
                await asyncio.sleep(min(wait, _POLL))
            return hits

    async def _send(
        self, endpoint: Endpoint, request: Request, progress: Progress | None
    ) -> list[Hit]:
        label, key = endpoint.provider.label, endpoint.identity
        try:
            if progress:
                progress(f"Searching {label}")
            hits = await endpoint.send(self._client, request)
        except Blocked as block:
            rest = self.pace.blocked(key, block.seconds)
            raise Blocked(f"{label} blocked this search ({block}), {_resting(rest)}.") from block
        except WebError as error:
            error.message = _explain(endpoint, error)
            raise
        else:
            value = json.dumps([astuple(hit) for hit in hits]).encode()
            self._cache.put(endpoint.cache_key(request), value, CACHE_SECONDS)
            self.pace.answered(key)
            return hits
        finally:
            if endpoint.alone:
                self.pace.ended(key)

    def _cached(self, endpoint: Endpoint, request: Request) -> list[Hit] | None:
        try:
            value = self._cache.get(endpoint.cache_key(request))
            return None if value is None else [Hit(*row) for row in json.loads(value)]
        except (TypeError, ValueError):
            return None


def _question(label: str) -> str:
    variable = FALLBACK.key_variable
    key = f"Your {variable} would be used" if os.environ.get(variable) else "It needs no key"
    return (
        f"{label} is refusing searches for now. Use {FALLBACK.label} (exa.ai) when that happens?"
        f" {key}, and it would see those queries, under its own terms."
    )


def _resting(seconds: float) -> str:
    return f"and will not be asked again for {in_words(seconds)}"


def _explain(endpoint: Endpoint, error: WebError) -> str:
    label, variable = endpoint.provider.label, endpoint.provider.key_variable
    if isinstance(error, BadKey) and variable:
        return f"{label} wants a valid key ({error}). The user should check {variable}."
    return f"{label} failed: {error.message.rstrip('.')}."


def _advice(errors: list[WebError], names: list[str], settings: Settings) -> list[str]:
    advice = []
    if any(isinstance(error, Blocked) for error in errors):
        advice.append("Rewording will not help: wait, or read pages whose URLs you know.")
    if any(isinstance(error, Unrecognised) for error in errors):
        advice.append("The user can run `webtools doctor` (in Pi, /webtools) for a bug report.")
    spare = [name for name in (FALLBACK.name, "tavily") if name not in names]
    if spare and not all(isinstance(error, BadKey) or error.kind == "usage" for error in errors):
        chosen = [*settings.providers, spare[0]]
        how = f"providers = {json.dumps(chosen)} in {config_path()}"
        if settings.origins.get("providers", "").startswith("WEBTOOLS_"):
            how = f"the providers setting, WEBTOOLS_PROVIDERS={','.join(chosen)}"
        advice.append(f"The user can add a keyless provider, which then sees queries: {how}")
    return advice


def _answer(endpoint: Endpoint, query: Query, hits: list[Hit], notes: list[str]) -> Answer:
    provider, request, notes = endpoint.provider, endpoint.request(query), list(notes)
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
        notes.append(f"{dropped} hit{'s' * (dropped > 1)} {why}.")
    return kept
