"""The cache that a user's processes share, in a file that only the user can read."""

import sqlite3
import time
from pathlib import Path

from webtools.base.database import Damaged, Database, checksum
from webtools.base.folders import cache_folder

MAX_CACHE = 256 * 2**20  # bytes on disk, the journal included
_FILE_SHARE = 0.49  # during a write, the journal may hold a copy of each of the file's pages
_VALUE_SHARE = 1 / 3  # the largest value; one of the largest files that are read still fits
_SPARE_PAGES = 8  # what a new row may add to the table and its indexes, besides its own bytes
_LOCK_SECONDS = 0.25  # the cache is never worth a longer wait


class Cache:
    """Values that expire. When the file is damaged, locked or read-only, it just holds nothing.

    Any thread may use it.
    """

    def __init__(self, path: Path | None = None, limit: int = MAX_CACHE) -> None:
        self._database = Database(path or cache_folder() / "cache.sqlite", _prepare, _LOCK_SECONDS)
        self._limit = limit

    def get(self, key: str) -> bytes | None:
        query = "SELECT expires, checksum, value FROM entries WHERE key = ? AND expires > ?"
        row = self._database.read(lambda file: file.execute(query, (key, time.time())).fetchone())
        if not row:
            return None
        expires, stored, value = row
        intact = isinstance(value, bytes) and stored == checksum(key, expires, value)
        return value if intact else None

    def put(self, key: str, value: bytes, seconds: float) -> None:
        """Keep a value, unless it is too large. Those that expire soonest make room."""
        now = time.time()
        expires = now + seconds
        size = len(value) + 2 * len(key.encode(errors="replace"))  # the key is also in an index
        row = (key, expires, checksum(key, expires, value), value)

        def keep(file: sqlite3.Connection) -> None:
            # Also when the new value is refused, the old one is out of date.
            file.execute("DELETE FROM entries WHERE key = ? OR expires <= ?", (key, now))
            if size <= self._limit * _VALUE_SHARE:
                self._make_room(file, size)
                added = file.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", row).lastrowid
                query = "SELECT rowid, expires FROM entries WHERE key = ?"
                if file.execute(query, (key,)).fetchone() != (added, expires):
                    raise Damaged("a new row cannot be found again")

        self._database.write(keep)

    def _make_room(self, file: sqlite3.Connection, size: int) -> None:
        """Drop entries until `size` more bytes fit."""
        page_size = _pragma(file, "page_size")
        most_pages = int(self._limit * _FILE_SHARE / page_size)
        needed = size // (page_size - 4) + _SPARE_PAGES  # 4 bytes of each page lead to the next
        if _pragma(file, "page_count") > most_pages:
            raise Damaged("the file is over its limit")
        soonest = "SELECT rowid FROM entries ORDER BY expires LIMIT 1"
        while _pragma(file, "page_count") - _pragma(file, "freelist_count") + needed > most_pages:
            if not file.execute(f"DELETE FROM entries WHERE rowid = ({soonest})").rowcount:
                raise Damaged("the file is empty, yet has no room")


def _prepare(file: sqlite3.Connection, is_new: bool) -> None:
    # The value comes last, so that the other columns can be read without it.
    columns = "key TEXT PRIMARY KEY, expires REAL, checksum INTEGER, value BLOB"
    file.execute(f"CREATE TABLE entries ({columns})")
    file.execute("CREATE INDEX by_expiry ON entries (expires)")


def _pragma(file: sqlite3.Connection, name: str) -> int:
    return int(file.execute(f"PRAGMA {name}").fetchone()[0])
