"""Result numbers, and which version of each page the caller last saw."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from webtools.base import store
from webtools.base.errors import WebError

T = TypeVar("T")

FORMAT = 1  # of the records that Pi keeps in its sessions
KEEP_SECONDS = 30 * 86_400  # since a number of the command was last handed out
_LOCK_SECONDS = 5
_SCHEMA = """
CREATE TABLE IF NOT EXISTS numbers
    (number INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT UNIQUE, public_only INTEGER, used REAL);
CREATE INDEX IF NOT EXISTS by_use ON numbers (used);
CREATE TABLE IF NOT EXISTS seen (url TEXT PRIMARY KEY, snapshot TEXT, used REAL);
CREATE INDEX IF NOT EXISTS seen_by_use ON seen (used);
"""


class Entry(NamedTuple):
    number: int
    url: str
    public_only: bool  # known only as a link on a public page, so it may reach no private host


class Numbers:
    """One session's numbers, from 1. A URL keeps its number, and no number is used twice."""

    warning = ""

    def __init__(self) -> None:
        self._entries: dict[int | str, Entry] = {}  # under both the number and the URL
        self._highest = 0
        self._seen: dict[str, str] = {}
        self._new_entries: list[Entry] = []
        self._new_seen: dict[str, str] = {}

    def assign(self, urls: Sequence[str], *, public_only: bool = False) -> list[int]:
        for url in urls:
            known = self._entries.get(url)
            if not known or known.public_only > public_only:
                entry = Entry(known.number if known else self._highest + 1, url, public_only)
                self._keep(entry)
                self._new_entries.append(entry)
        return [self._entries[url].number for url in urls]

    def find(self, number_or_url: int | str) -> Entry | None:
        return self._entries.get(number_or_url)

    def highest(self) -> int:
        return self._highest

    def unknown(self, number: int) -> WebError:
        valid = self._valid()
        known = f"The valid numbers are {valid}" if valid else "No numbers are in use yet"
        message = f"There is no result {number}. {known}. Search first, or give a URL."
        return WebError("usage", f"{message} {self.warning}".strip())

    def seen(self, url: str) -> str | None:
        """The name of the snapshot that was last shown for `url`."""
        return self._seen.get(url)

    def see(self, url: str, snapshot: str) -> None:
        if self._seen.get(url) != snapshot:
            self._seen[url] = self._new_seen[url] = snapshot

    def drain(self) -> dict[str, Any] | None:
        """What is new since the last call, as a JSON record for `restore`."""
        if not self._new_entries and not self._new_seen:
            return None
        entries = [list(entry) for entry in self._new_entries]
        record = {"format": FORMAT, "numbers": entries, "seen": self._new_seen}
        self._new_entries, self._new_seen = [], {}
        return record

    def restore(self, records: Iterable[dict[str, Any]]) -> None:
        """Take up the records of an earlier worker. A number that has two URLs is dropped.

        That happens when two Pi processes write to one session.
        """
        entries: list[Entry] = []
        for record in records:
            entries += (Entry(*entry) for entry in record["numbers"])
            self._seen |= record["seen"]
        uses = Counter(number for number, _ in {entry[:2] for entry in entries})
        self._highest = max([self._highest, *uses])
        for entry in entries:
            if uses[entry.number] == 1:
                self._keep(entry)

    def close(self) -> None:
        pass

    def _keep(self, entry: Entry) -> None:
        self._entries[entry.number] = self._entries[entry.url] = entry
        self._highest = max(self._highest, entry.number)

    def _valid(self) -> str:
        numbers = [key for key in self._entries if isinstance(key, int)]
        if not numbers:
            return ""
        gaps = "" if len(numbers) > max(numbers) - min(numbers) else ", where shown to you"
        return f"{min(numbers)} to {max(numbers)}{gaps}"


class SharedNumbers(Numbers):
    """One sequence for all of a user's commands and MCP servers, kept in a state file.

    With `own_only`, it opens only the numbers that it handed out itself.
    """

    def __init__(self, *, own_only: bool = False) -> None:
        super().__init__()
        self._own_only = own_only
        self._path = store.state_folder() / "numbers.sqlite"
        self._database: sqlite3.Connection | None = None
        self._first = 0  # where a new file's sequence starts

    def assign(self, urls: Sequence[str], *, public_only: bool = False) -> list[int]:
        def draw(database: sqlite3.Connection) -> list[Entry]:
            now = time.time()
            database.execute("BEGIN IMMEDIATE")
            for table in ("numbers", "seen"):
                database.execute(f"DELETE FROM {table} WHERE used < ?", (now - KEEP_SECONDS,))
            # Not one upsert: that would use up a number for each URL that has one already.
            update = "UPDATE numbers SET public_only = min(public_only, ?), used = ? WHERE url = ?"
            insert = "INSERT INTO numbers (public_only, used, url) VALUES (?, ?, ?)"
            for row in ((public_only, now, url) for url in urls):
                if not database.execute(update, row).rowcount:
                    database.execute(insert, row)
            query = "SELECT number FROM numbers WHERE url = ?"
            numbers = [database.execute(query, (url,)).fetchone()[0] for url in urls]
            return [Entry(n, url, public_only) for n, url in zip(numbers, urls, strict=True)]

        if not urls:
            return []
        for entry in self._use(draw) or ():
            if entry.url not in self._entries:
                self._keep(entry)
        numbers = super().assign(urls, public_only=public_only)
        self.drain()
        return numbers

    def find(self, number_or_url: int | str) -> Entry | None:
        column = "number" if isinstance(number_or_url, int) else "url"
        query = f"SELECT number, url, public_only FROM numbers WHERE {column} = ?"
        row = self._row(query, number_or_url)
        return Entry(row[0], row[1], bool(row[2])) if row else super().find(number_or_url)

    def highest(self) -> int:
        query = "SELECT total(seq) FROM sqlite_sequence"
        stored = self._use(lambda database: database.execute(query).fetchone()[0])
        return max(int(stored or 0), self._highest)

    def seen(self, url: str) -> str | None:
        row = self._row("SELECT snapshot FROM seen WHERE url = ?", url)
        return row[0] if row else super().seen(url)

    def see(self, url: str, snapshot: str) -> None:
        self._seen[url] = snapshot
        if not self._own_only:
            row = (url, snapshot, time.time())
            self._use(lambda database: database.execute("REPLACE INTO seen VALUES (?, ?, ?)", row))

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _valid(self) -> str:
        row = self._row("SELECT min(number), max(number) FROM numbers")
        return f"{row[0]} to {row[1]}, unless expired" if row and row[0] else super()._valid()

    def _row(self, query: str, *values: object) -> Any:
        if self._own_only:
            return None
        return self._use(lambda database: database.execute(query, values).fetchone())

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        """Run one transaction. If the file fails, go on with numbers that it cannot have used."""
        if self.warning:
            return None
        try:
            if not self._database:
                self._database = store.connect(self._path, _SCHEMA, _LOCK_SECONDS)
                if self._first:
                    start = "INSERT INTO sqlite_sequence VALUES ('numbers', ?)"
                    self._database.execute(start, (self._first,))
            with self._database:
                return work(self._database)
        except (OSError, sqlite3.Error) as error:
            self.close()
            # The seconds since 2027 began, which no real sequence keeps up with.
            fresh = max(int(time.time()) - 1_798_761_600, 0) + 10_000_000
            if store.is_damage(error) and not self._first:
                store.discard(self._path)
                self._first = fresh
                return self._use(work)
            self._highest = max(self._highest, fresh)
            self.warning = f"Numbers cannot be saved in {self._path}, so later commands need URLs."
            return None
