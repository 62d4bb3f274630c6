"""The queue, the budget and the rest that all of a user's processes keep for each provider."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import TypeVar

from webtools.base.database import Database, checksum
from webtools.base.folders import state_folder

T = TypeVar("T")

# DuckDuckGo, as measured from one home address: searches 5 s apart were blocked after 22, and
# 10 s apart after 47; ten in ten minutes passed. Blocks lasted 7 to 30 minutes, and an early retry
# brought them back.
BUDGET = 10
BUDGET_SECONDS = 600
SLOWDOWN = 5  # past the budget, the gap is this many times as long
STRICT_REST = 15 * 60

API_REST = 120  # for an API that names no wait of its own
MAX_GROWTH = 3600  # a rest doubles up to this
BLOCK_MEMORY = 3600  # a block this soon after a rest doubles the next one
MAX_REST = 86_400  # the longest Retry-After that is believed
# A place in the queue lapses unless renewed, and a request under way is waited for no longer, so
# this is the most that a killed process or a stalled reply costs the others.
LEASE = 4
_MAX_DOUBLINGS = 12  # takes a rest of one second past MAX_GROWTH
_LEAST_TURN = 0.02  # what a search ahead in the queue takes even without a gap
_LOCK_SECONDS = 0.5


@dataclass(frozen=True)
class Limits:
    """How one endpoint may be asked."""

    key: str  # under which its state is shared
    gap: float  # least seconds between two requests
    strict: bool  # one request at a time, a budget, and long rests


@dataclass(frozen=True)
class Turn:
    """With neither a rest nor a wait, the request is to be sent now."""

    rest: float = 0  # seconds left of a rest
    wait: float = 0  # the least seconds in the queue
    over_budget: bool = False


@dataclass
class State:
    last: float = 0  # when a request last left or was answered
    busy_until: float = 0  # while a request is under way that others wait for
    judged: float = 0  # when the next two fields were set
    rest_until: float = 0
    blocks: int = 0  # that count towards the next rest
    sent: list[float] = field(default_factory=list)  # when the requests within the budget left
    queue: dict[str, float] = field(default_factory=dict)  # in order, each with its lease's end


class Pace:
    """When the file is damaged, locked or read-only, a process goes by what it knows itself."""

    def __init__(self) -> None:
        self.database = Database(state_folder() / "search.sqlite", _prepare, _LOCK_SECONDS)
        self._known: dict[str, State] = {}

    @contextmanager
    def place(self, limits: Limits) -> Iterator[str]:
        """A ticket for `turn`, which is given up on leaving."""
        ticket = os.urandom(8).hex()
        try:
            yield ticket
        finally:
            self._change(limits, lambda state, _: state.queue.pop(ticket, None))

    def turn(self, limits: Limits, ticket: str, *, past_budget: bool) -> Turn:
        """Join the queue, or stay in it. Past the budget, only if `past_budget` says so.

        Under strict limits, a request that was sent holds the others back until it has `ended`.
        """

        def take(state: State, now: float) -> Turn:
            if state.rest_until > now:
                return Turn(rest=state.rest_until - now)
            state.queue[ticket] = now + LEASE
            ahead = list(state.queue).index(ticket)
            over_budget = limits.strict and len(state.sent) + ahead >= BUDGET
            if over_budget and not past_budget:
                del state.queue[ticket]
                return Turn(over_budget=True)
            wait = _wait(state, limits, ahead, now)
            if not wait:
                del state.queue[ticket]
                state.last = now
                if limits.strict:
                    state.busy_until = now + LEASE
                    state.sent.append(now)
            return Turn(wait=wait, over_budget=over_budget)

        return self._change(limits, take)

    def ended(self, limits: Limits, *, answered: bool) -> None:
        def note(state: State, now: float) -> None:
            if limits.strict:
                # The gap counts from now: the request may have spent long on its way.
                state.last = now
                state.busy_until = 0
            elif answered and state.rest_until <= now:
                # An API's limit is over once it answers. A guard against bots remembers longer.
                state.judged = now
                state.blocks = 0

        self._change(limits, note)

    def blocked(self, limits: Limits, asked: float) -> float:
        """Begin a rest, of at least the seconds `asked` for, and return its length."""
        first_rest = asked or (STRICT_REST if limits.strict else API_REST)

        def begin(state: State, now: float) -> float:
            if now - state.rest_until > BLOCK_MEMORY:
                state.blocks = 0
            if state.rest_until <= now:  # else it is the same block, met by a parallel request
                state.blocks += 1
            doubled = first_rest * 2 ** min(state.blocks - 1, _MAX_DOUBLINGS)
            rest = min(max(asked, min(doubled, MAX_GROWTH)), MAX_REST)
            state.judged = now
            state.rest_until = max(state.rest_until, now + rest)
            return state.rest_until - now

        return self._change(limits, begin)

    def rest(self, limits: Limits) -> float:
        return self._change(limits, lambda state, now: max(0, state.rest_until - now))

    def _change(self, limits: Limits, step: Callable[[State, float], T]) -> T:
        """Apply a step to an endpoint's state, which it gets with the time, in one transaction."""
        key = limits.key
        known = self._known.get(key, State())

        def apply(saved: State, shared: bool) -> tuple[State, T]:
            now = time.time()
            state = _merge(saved, known, saved if shared else known, now)
            return state, step(state, now)

        def transact(file: sqlite3.Connection) -> tuple[State, T]:
            state, result = apply(_load(file, key), shared=True)
            text = json.dumps(asdict(state))
            file.execute("REPLACE INTO paces VALUES (?, ?, ?)", (key, text, checksum(key, text)))
            return state, result

        outcome = self.database.write(transact)
        if outcome is None:  # a file that cannot be written may still tell of a rest
            saved = self.database.read(lambda file: _load(file, key))
            outcome = apply(saved or State(), shared=False)
        self._known[key], result = outcome
        return result


def _wait(state: State, limits: Limits, ahead: int, now: float) -> float:
    """The least seconds until the turn of a search that has others `ahead` of it."""

    def gap(place: int) -> float:
        slowed = limits.strict and len(state.sent) + place >= BUDGET
        return limits.gap * SLOWDOWN if slowed else limits.gap

    if state.busy_until > now:
        first = max(gap(0), _LEAST_TURN)
    else:
        first = max(0, state.last + gap(0) - now)
    return first + sum(max(gap(place), _LEAST_TURN) for place in range(1, ahead + 1))


def _prepare(file: sqlite3.Connection, is_new: bool) -> None:
    file.execute("CREATE TABLE paces (key TEXT PRIMARY KEY, state TEXT, checksum INTEGER)")


def _load(file: sqlite3.Connection, key: str) -> State:
    row = file.execute("SELECT state, checksum FROM paces WHERE key = ?", (key,)).fetchone()
    if row and row[1] == checksum(key, row[0]):
        return State(**json.loads(row[0]))
    return State()


def _merge(saved: State, known: State, current: State, now: float) -> State:
    """Join the file's state with this process's own, which is newer if a write has failed.

    The rest is that of whichever was judged last. The queue is that of the `current` one.
    """
    # Times ahead of the clock date from before it was set back.
    valid = [state for state in (saved, known) if max(state.judged, state.last) <= now] or [State()]
    sent = {moment for state in valid for moment in state.sent if now - moment < BUDGET_SECONDS}
    return replace(
        max(valid, key=lambda state: state.judged),
        last=max(state.last for state in valid),
        busy_until=current.busy_until if current in valid else 0,
        sent=sorted(sent)[-BUDGET:],
        queue={ticket: end for ticket, end in current.queue.items() if now < end <= now + LEASE},
    )
