"""Result numbers, and which version of each page the caller last saw."""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from webtools.base.database import Damaged, Database, checksum
from webtools.base.errors import WebError
from webtools.base.folders import state_folder

FORMAT = 1  # of the records that Pi keeps in its sessions
KEEP_SECONDS = 30 * 86_400  # since a number of the command was last handed out
_LOCK_SECONDS = 5
# Where a sequence goes on when nothing tells how far it had come. No sequence from 1 gets this far,
# and the chance that two such sequences of 1,000 numbers meet is one in 400,000.
_UNUSED = range(100_000_000, 900_000_000)
_TABLES = (
    "CREATE TABLE numbers (number INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT UNIQUE,"
    " public_only INTEGER, used REAL)",
    "CREATE INDEX by_use ON numbers (used)",
    "CREATE TABLE seen (url TEXT PRIMARY KEY, snapshot TEXT, used REAL)",
    "CREATE INDEX seen_by_use ON seen (used)",
)


class Entry(NamedTuple):
    number: int
    url: str
    public_only: bool  # known only as a link on a public page, so it may reach no private host


class Numbers:
    """One session's numbers, from 1. A URL keeps its number, and no number is used twice."""

    warning = ""
    many_callers = False  # whether `seen` may tell of what another caller saw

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

    Damage may lose numbers, but gives none a new meaning: each row has a checksum, and the highest
    number is also kept in a second file.
    """

    def __init__(self, *, own_only: bool = False) -> None:
        super().__init__()
        self.many_callers = not own_only
        self._database = Database(state_folder() / "numbers.sqlite", self._prepare, _LOCK_SECONDS)
        self._highest_path = state_folder() / "highest-number"

    def assign(self, urls: Sequence[str], *, public_only: bool = False) -> list[int]:
        wanted = list(dict.fromkeys(urls))
        if not self.many_callers:  # a server's numbers do not expire, so they need no renewing
            wanted = [url for url in wanted if url not in self._entries]
        if wanted and not self.warning:
            drawn = self._database.write(lambda file: self._draw(file, wanted, public_only))
            if drawn is None:
                self._go_on_alone()
            for entry in drawn or ():
                if entry.url not in self._entries:
                    # What another caller may reach is no reason to let a server's caller reach it.
                    own = entry._replace(public_only=public_only)
                    self._keep(entry if self.many_callers else own)
        numbers = super().assign(urls, public_only=public_only)
        self.drain()
        return numbers

    def find(self, number_or_url: int | str) -> Entry | None:
        known = super().find(number_or_url)
        if known or not self.many_callers:
            return known
        return self._database.read(lambda file: _stored(file, number_or_url))

    def highest(self) -> int:
        return max(self._highest, self._noted_highest() or self._database.read(_sequence) or 0)

    def unknown(self, number: int) -> WebError:
        if self.many_callers and self._database.problem and not self.warning:
            cause = f"{self._database.path} cannot be read ({self._database.problem})"
            return WebError("usage", f"Result {number} is not known, as {cause}. Give a URL.")
        return super().unknown(number)

    def seen(self, url: str) -> str | None:
        if self.many_callers and not self._database.problem:
            query = "SELECT snapshot, checksum FROM seen WHERE url = ?"
            row = self._database.read(lambda file: file.execute(query, (url,)).fetchone())
            if row and row[1] == checksum(url, row[0]):
                return str(row[0])
        return super().seen(url)

    def see(self, url: str, snapshot: str) -> None:
        self._seen[url] = snapshot
        if self.many_callers:
            row = (url, snapshot, time.time(), checksum(url, snapshot))
            self._database.write(
                lambda file: file.execute("REPLACE INTO seen VALUES (?, ?, ?, ?)", row).rowcount
            )

    def _valid(self) -> str:
        if self.many_callers:
            query = "SELECT min(number), max(number) FROM numbers"
            row = self._database.read(lambda file: file.execute(query).fetchone())
            if row and row[0]:
                return f"{row[0]} to {row[1]}, unless expired"
        return super()._valid()

    def _draw(self, file: sqlite3.Connection, urls: list[str], public_only: bool) -> list[Entry]:
        now = time.time()
        for table in ("numbers", "seen"):
            file.execute(f"DELETE FROM {table} WHERE used < ?", (now - KEEP_SECONDS,))
        witnesses = [n for n in (_sequence(file), self._noted_highest()) if n is not None]
        highest = max(self._highest, *(witnesses or [_unused_number()]))
        entries = []
        for url in urls:
            stored = _stored(file, url)
            # The whole folder may have been deleted, and the sequence begun again, since we drew.
            if stored and self._entries.get(stored.number, stored).url == url:
                entries.append(Entry(stored.number, url, stored.public_only and public_only))
            else:
                highest += 1
                entries.append(Entry(highest, url, public_only))
        self._note_highest(highest)
        rows = [(*entry, now, checksum(*entry)) for entry in entries]
        file.executemany("REPLACE INTO numbers VALUES (?, ?, ?, ?, ?)", rows)
        last = max(entries)
        if _stored(file, last.number) != last:  # a changed number puts the table out of order
            raise Damaged("a new row cannot be found again")
        return entries

    def _go_on_alone(self) -> None:
        """Number in memory, far from where the file's sequence goes on."""
        self._highest += _unused_number()
        path = self._database.path
        self.warning = f"Numbers cannot be saved in {path}, so later commands need URLs."

    def _noted_highest(self) -> int | None:
        with suppress(OSError, ValueError):
            number, stored = map(int, self._highest_path.read_bytes().split()[:2])
            if stored == checksum(number):
                return number
        return None

    def _note_highest(self, number: int) -> None:
        # Written over the old line in one step, so that the file is never empty.
        with os.fdopen(os.open(self._highest_path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as note:
            note.write(f"{number} {checksum(number)} ".encode())

    def _prepare(self, file: sqlite3.Connection, is_new: bool) -> None:
        """Make the tables as version 0.1 did, unless they are its own, and add the checksums."""
        has_tables = file.execute("SELECT 1 FROM sqlite_master").fetchone()
        if not has_tables:
            for statement in _TABLES:
                file.execute(statement)
        elif file.execute("PRAGMA integrity_check").fetchone() != ("ok",):
            raise Damaged("a table differs from its index")
        if has_tables or (is_new and not self._highest_path.exists()):  # so no number was lost
            [last] = file.execute("SELECT max(number) FROM numbers").fetchone()
            last = max(last or 0, _sequence(file) or 0)
            file.execute("DELETE FROM sqlite_sequence")
            file.execute("INSERT INTO sqlite_sequence VALUES ('numbers', ?)", (last,))
        file.create_function("entry_sum", 3, lambda n, url, flag: checksum(n, url, bool(flag)))
        file.create_function("seen_sum", 2, checksum)
        file.execute("ALTER TABLE numbers ADD COLUMN checksum INTEGER")
        file.execute("ALTER TABLE seen ADD COLUMN checksum INTEGER")
        file.execute("UPDATE numbers SET checksum = entry_sum(number, url, public_only)")
        file.execute("UPDATE seen SET checksum = seen_sum(url, snapshot)")


def _stored(file: sqlite3.Connection, number_or_url: int | str) -> Entry | None:
    column = "number" if isinstance(number_or_url, int) else "url"
    query = f"SELECT number, url, public_only, checksum FROM numbers WHERE {column} = ?"
    if row := file.execute(query, (number_or_url,)).fetchone():
        entry = Entry(row[0], row[1], bool(row[2]))
        # A damaged index can lead to another row, which is sound in itself.
        if row[3] == checksum(*entry) and number_or_url in (entry.number, entry.url):
            return entry
    return None


def _sequence(file: sqlite3.Connection) -> int | None:
    """The highest number that the file ever held, if it knows."""
    [highest] = file.execute("SELECT max(seq) FROM sqlite_sequence").fetchone()
    return highest if isinstance(highest, int) else None


def _unused_number() -> int:
    return _UNUSED[int.from_bytes(os.urandom(8)) % len(_UNUSED)]
