"""The queue and the rest that all of a user's processes keep for each provider."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from webtools import store

FIRST_REST = 120  # measured: DuckDuckGo's blocks cleared after 60 to 120 s
MAX_GROWTH = 3600  # its blocks have also been reported to last about an hour
MAX_REST = 86_400  # the longest Retry-After that is believed
# A place in the queue lapses unless renewed, so a killed process or a stalled request holds the
# others up no longer than this.
LEASE = 4
_LOCK_SECONDS = 0.5
_SCHEMA = "CREATE TABLE IF NOT EXISTS pace (key TEXT PRIMARY KEY, state TEXT)"


@dataclass
class State:
    last: float = 0  # when a request last left or was answered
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

    def turn(self, key: str, ticket: str, gap: float, *, hold: bool) -> tuple[float, float | None]:
        """The rest that is left, and the least wait in the queue; None means send now.

        With `hold`, the ticket stays at the head of the queue while its request is under way.
        """
        with self._state(key) as (state, now):
            if state.rest_until > now:
                return state.rest_until - now, 0
            state.queue[ticket] = now + LEASE
            ahead = list(state.queue).index(ticket)
            wait = max(0, state.last + gap - now)
            if ahead or wait:
                return 0, wait + ahead * gap
            state.last = now
            if not hold:
                del state.queue[ticket]
            return 0, None

    def answered(self, key: str) -> None:
        with self._state(key) as (state, now):
            if state.rest_until <= now:
                state.judged, state.blocks = now, 0

    def ended(self, key: str) -> None:
        """Count the gap from now: a request may have spent long on its way to the provider."""
        with self._state(key) as (state, now):
            state.last = now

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
        saved, database = State(), None
        with self._forgiving():
            wait = 0 if self.problem else _LOCK_SECONDS
            self._database = self._database or store.connect(self.path, _SCHEMA, wait)
            try:
                self._database.execute(f"PRAGMA busy_timeout = {wait * 1000:.0f}")
                self._database.execute("BEGIN IMMEDIATE")
                database = self._database
            finally:  # a file that cannot be written may still tell of a rest
                saved = _load(self._database, key)
        now = time.time()
        known = self._known.get(key, State())
        # Times ahead of the clock date from before it was set back.
        valid = [state for state in (saved, known) if state.judged <= now] or [State()]
        state = self._known[key] = max(valid, key=lambda state: state.judged)
        state.last = min(now, max(saved.last, known.last))
        queue = known.queue if self.problem else saved.queue
        state.queue = {ticket: end for ticket, end in queue.items() if now < end <= now + LEASE}
        try:
            yield state, now
        finally:
            if database and self._database:
                with self._forgiving():
                    row = (key, json.dumps(asdict(state)))
                    database.execute("REPLACE INTO pace VALUES (?, ?)", row)
                    database.execute("COMMIT")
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
        return State(**json.loads(rows[0][0]))
    except (IndexError, TypeError, ValueError):
        return State()


def in_words(seconds: float) -> str:
    """A wait, rounded up."""
    size, unit = (1, "second") if seconds < 90 else (60, "minute")
    if seconds > 7200:
        size, unit = 3600, "hour"
    count = max(1, -int(-round(seconds, 1) // size))
    return f"{count} {unit}{'s' * (count > 1)}"
