"""An SQLite file that a user's processes share, and that may be damaged, locked or read-only.

Each transaction opens the file anew, which takes about 0.1 ms. So no process goes on with a file
that was deleted or replaced, and any thread may call.
"""

import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]

_PREPARED = 1  # the user_version of a file that has its tables
_POLL_SECONDS = 0.001
_SHORT_WAIT = 0.01  # for a lock that could not be had last time either
# With a damaged schema, SQLite's message may not be UTF-8, or a value's length absurd.
_FAILURES = (OSError, sqlite3.Error, UnicodeError, MemoryError)
_NOT_DAMAGE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_FULL,
)


class Damaged(sqlite3.DatabaseError):
    """Work raises this when it finds the file wrong, to have it replaced."""


def checksum(*values: object) -> int:
    """For a row to carry: SQLite does not notice a flipped bit inside a value."""
    total = 0
    for value in values:
        total = zlib.crc32(value if isinstance(value, bytes) else ascii(value).encode(), total)
    return total


class Database:
    """Runs work in a transaction. If the file cannot be used, the result is None.

    A damaged file is replaced by an empty one, and the work runs again. `prepare` makes the tables.
    Its second argument is true if there was no file, and false if there was an emptied, damaged or
    older one.
    """

    def __init__(
        self, path: Path, prepare: Callable[[sqlite3.Connection, bool], None], wait: float
    ) -> None:
        self.path = path
        self.problem = ""  # why the file could not be used; a write that succeeds clears it
        self._prepare = prepare
        self._patience = wait

    def read(self, work: Work[T]) -> T | None:
        try:
            with self._connection() as connection:
                return work(connection)
        except _FAILURES as error:
            if self._is_damage(error):
                return self.write(work)
            if _code(error) == sqlite3.SQLITE_BUSY:
                self.problem = str(error)
            return None

    def write(self, work: Work[T]) -> T | None:
        """One process writes at a time, so of several that meet damage only the first mends it."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with _locked(self.path.with_suffix(".lock"), self._wait):
                is_new = self._create()
                try:
                    result = self._transact(work, is_new)
                except _FAILURES as error:
                    if not self._is_damage(error):
                        raise
                    self._replace()
                    result = self._transact(work, is_new=False)
        except _FAILURES as error:
            self.problem = str(error) or type(error).__name__
            return None
        self.problem = ""
        return result

    @property
    def _wait(self) -> float:
        return _SHORT_WAIT if self.problem else self._patience

    def _connection(self) -> closing[sqlite3.Connection]:
        address = f"{self.path.absolute().as_uri()}?mode=rw"  # only `_create` makes the file
        return closing(sqlite3.connect(address, timeout=self._wait, isolation_level=None, uri=True))

    def _transact(self, work: Work[T], is_new: bool) -> T:
        with self._connection() as connection:
            # Nothing waits for the disk: what a power cut spoils is found by its checksum.
            connection.execute("PRAGMA synchronous = OFF")
            # A rollback journal is empty between transactions, while a write-ahead log can grow
            # without limit. A file that has a log keeps it as long as another program has it open.
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA journal_mode = TRUNCATE")
            connection.execute("BEGIN IMMEDIATE")
            if connection.execute("PRAGMA user_version").fetchone() != (_PREPARED,):
                self._prepare(connection, is_new)
                connection.execute(f"PRAGMA user_version = {_PREPARED}")
            result = work(connection)
            connection.execute("COMMIT")
            return result

    def _create(self) -> bool:
        """Make the file if it is not there, and say whether it had to be made."""
        try:
            self.path.touch(mode=0o600, exist_ok=False)  # SQLite's journal copies this mode
        except FileExistsError:
            return False
        return True

    def _replace(self) -> None:
        for suffix in ("-journal", "-wal", "-shm", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        self._create()

    def _is_damage(self, error: Exception) -> bool:
        """Our statements are right, so what is not the surroundings' fault is the file's."""
        code = _code(error)
        if code == sqlite3.SQLITE_READONLY:  # a bit in the file's header can say so too
            return os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
        return not isinstance(error, OSError | UnicodeEncodeError) and code not in _NOT_DAMAGE


def _code(error: Exception) -> int:
    """SQLite's primary result code, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def _locked(path: Path, wait: float) -> Iterator[None]:
    """A lock that, unlike SQLite's own, holds while the database is replaced."""
    deadline = time.monotonic() + wait
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise TimeoutError("another process holds its lock")
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            _unlock(descriptor)
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        with suppress(PermissionError):
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            return True
        return False

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
