"""The queue and the rest that all of a user's processes keep for each provider."""

import json
import math
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace

from webtools.base import store

FIRST_REST = 120  # measured: DuckDuckGo's blocks cleared after 60 to 120 s
MAX_GROWTH = 3600  # its blocks have also been reported to last about an hour
MAX_REST = 86_400  # the longest Retry-After that is believed
# A place in the queue lapses unless renewed, and a request under way is waited for no longer, so
# this is the most that a killed process or a stalled reply costs the others.
LEASE = 4
_LEAST_TURN = 0.02  # what a search ahead in the queue takes even without a gap
_LOCK_SECONDS = 0.5
_SCHEMA = "CREATE TABLE IF NOT EXISTS pace (key TEXT PRIMARY KEY, state TEXT)"


@dataclass
class State:
    last: float = 0  # when a request last left or was answered
    busy_until: float = 0  # while a request is under way that others wait for
    judged: float = 0  # when the next two fields were set
    rest_until: float = 0
    blocks: int = 0  # in a row
    queue: dict[str, float] = field(default_factory=dict)  # in order, each with its lease's end


class Pace:
    """When the file is damaged, locked or read-only, a process goes by what it knows itself."""

    def __init__(self) -> None:
        self.path = store.state_folder() / "search.sqlite"
        self.problem = ""  # why the file could not be used last time
        self._database: sqlite3.Connection | None = None
        self._known: dict[str, State] = {}

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    @contextmanager
    def place(self, key: str) -> Iterator[str]:
        """A ticket for `turn`, which is given up on leaving."""
        ticket = os.urandom(8).hex()
        try:
            yield ticket
        finally:
            with self._state(key) as (state, _):
                state.queue.pop(ticket, None)

    def turn(self, key: str, ticket: str, gap: float, *, alone: bool) -> tuple[float, float]:
        """The seconds left of a rest, and the least wait in the queue. Both 0: send now.

        A request that goes `alone` holds the others back until it has `ended`.
        """
        with self._state(key) as (state, now):
            if state.rest_until > now:
                return state.rest_until - now, 0
            state.queue[ticket] = now + LEASE
            step = max(gap, _LEAST_TURN)
            wait = step if state.busy_until > now else max(0, state.last + gap - now)
            wait += list(state.queue).index(ticket) * step
            if not wait:
                del state.queue[ticket]
                state.last, state.busy_until = now, now + LEASE if alone else 0
            return 0, wait

    def answered(self, key: str) -> None:
        with self._state(key) as (state, now):
            if state.rest_until <= now:
                state.judged, state.blocks = now, 0

    def ended(self, key: str) -> None:
        """Count the gap from now: a request may have spent long on its way to the provider."""
        with self._state(key) as (state, now):
            state.last, state.busy_until = now, 0

    def blocked(self, key: str, asked: float) -> float:
        """Begin a rest, of at least the seconds `asked` for, and return its length."""
        with self._state(key) as (state, now):
            if state.rest_until <= now:  # else it is the same block, met by a parallel request
                state.blocks = 1 if now - state.rest_until > MAX_GROWTH else state.blocks + 1
            grown = min((asked or FIRST_REST) * 2 ** min(state.blocks - 1, 12), MAX_GROWTH)
            state.judged = now
            state.rest_until = max(state.rest_until, now + min(max(asked, grown), MAX_REST))
            return state.rest_until - now

    def rest(self, key: str) -> float:
        with self._state(key) as (state, now):
            return max(0, state.rest_until - now)

    @contextmanager
    def _state(self, key: str) -> Iterator[tuple[State, float]]:
        """One transaction on a provider's state, and the time."""
        saved, locked = State(), None
        with self._forgiving():
            wait = _LOCK_SECONDS / 50 if self.problem else _LOCK_SECONDS
            database = self._database = self._database or store.connect(self.path, _SCHEMA, wait)
            try:
                database.executescript(f"PRAGMA busy_timeout = {wait * 1000:.0f}; BEGIN IMMEDIATE")
                locked = database
            finally:  # a file that cannot be written may still tell of a rest
                saved = _load(database, key)
        now = time.time()
        known = self._known.get(key, State())
        state = self._known[key] = _merge(saved, known, saved if locked else known, now)
        yield state, now
        if locked and self._database:
            with self._forgiving():
                locked.execute("REPLACE INTO pace VALUES (?, ?)", (key, json.dumps(asdict(state))))
                locked.execute("COMMIT")
                self.problem = ""

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.problem = str(error)
            self.close()
            if store.is_damage(error):
                store.discard(self.path)


def _load(database: sqlite3.Connection, key: str) -> State:
    rows = database.execute("SELECT state FROM pace WHERE key = ?", (key,)).fetchall()
    try:
        state = State(**json.loads(rows[0][0]))
        numbers = (state.last, state.busy_until, state.judged, state.rest_until, state.blocks)
        return state if math.isfinite(sum((*numbers, *state.queue.values()))) else State()
    except (IndexError, TypeError, ValueError, AttributeError):  # no row, or a damaged one
        return State()


def _merge(saved: State, known: State, current: State, now: float) -> State:
    """The later of the file's word and this process's, with the queue of the `current` one."""
    # Times ahead of the clock date from before it was set back.
    valid = [state for state in (saved, known) if max(state.judged, state.last) <= now] or [State()]
    return replace(
        max(valid, key=lambda state: state.judged),
        last=max(state.last for state in valid),
        busy_until=current.busy_until if current in valid else 0,
        queue={ticket: end for ticket, end in current.queue.items() if now < end <= now + LEASE},
    )


def in_words(seconds: float) -> str:
    """A wait, rounded up."""
    size, unit = (1, "second") if seconds < 90 else (60, "minute")
    if seconds > 7200:
        size, unit = 3600, "hour"
    count = max(1, math.ceil(round(seconds, 1) / size))
    return f"{count} {unit}{'s' * (count > 1)}"
