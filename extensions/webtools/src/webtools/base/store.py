"""What a user's webtools processes share, in SQLite files that only the user can read."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

MAX_CACHE = 256 * 2**20
_LOCK_SECONDS = 0.1  # the cache is never worth a longer wait
# Without a limit, the log stays as large as the largest value that ever went through it.
_TUNING = "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000;"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, expires REAL, size INTEGER, value BLOB);
CREATE INDEX IF NOT EXISTS by_expiry ON entries (expires, size);
"""


def cache_folder() -> Path:
    return platformdirs.user_cache_path("webtools", appauthor=False)


def state_folder() -> Path:
    return platformdirs.user_state_path("webtools", appauthor=False)


def connect(path: Path, schema: str, wait: float) -> sqlite3.Connection:
    """Open or create a database, in autocommit mode. Raises OSError or sqlite3.Error."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)  # SQLite's side files copy this mode
    database = sqlite3.connect(path, timeout=wait, isolation_level=None)
    try:
        # Of several processes that switch a new file to WAL, all but one fail without waiting.
        with suppress(sqlite3.OperationalError):
            database.execute("PRAGMA journal_mode = WAL")
        database.executescript(_TUNING + schema)
    except sqlite3.Error:
        database.close()
        raise
    return database


def is_damage(error: Exception) -> bool:
    """Whether the file is broken, as opposed to locked or read-only."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def discard(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{path}{suffix}").unlink()


class Cache:
    """Values that expire. When the file is damaged, locked or read-only, it just holds nothing."""

    def __init__(self, path: Path | None = None, limit: int = MAX_CACHE) -> None:
        self._path = path or cache_folder() / "cache.sqlite"
        self._limit = limit
        self._database: sqlite3.Connection | None = None

    def get(self, key: str) -> bytes | None:
        with self._forgiving():
            query = "SELECT value FROM entries WHERE key = ? AND expires > ?"
            for (value,) in self._open().execute(query, (key, time.time())).fetchall():
                return value if isinstance(value, bytes) else None
        return None

    def put(self, key: str, value: bytes, seconds: float) -> None:
        """Keep a value. Over the size limit, those that expire soonest make room."""
        with self._forgiving(), self._open() as database:
            now = time.time()
            database.execute("BEGIN IMMEDIATE")
            database.execute("DELETE FROM entries WHERE expires <= ?", (now,))
            row = (key, now + seconds, len(value), value)
            database.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", row)
            excess = database.execute("SELECT total(size) FROM entries").fetchone()[0] - self._limit
            while excess > 0:
                query = "SELECT rowid, size FROM entries ORDER BY expires LIMIT 1"
                oldest, size = database.execute(query).fetchone()
                database.execute("DELETE FROM entries WHERE rowid = ?", (oldest,))
                excess -= size

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _open(self) -> sqlite3.Connection:
        self._database = self._database or connect(self._path, _SCHEMA, _LOCK_SECONDS)
        return self._database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.close()
            if is_damage(error):
                discard(self._path)
