"""The readers of this process. One serves ordinary pages; more start when work has to wait."""

import atexit
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar

from webtools.base.errors import WebError
from webtools.conversion import starting
from webtools.conversion.parcels import Parcel
from webtools.conversion.reader import Reader

P = ParamSpec("P")
T = TypeVar("T")

MAX_READERS = 24  # four calls of five slow files each still leave room for others
PATIENCE = 0.15  # seconds that the queue may stand still: about what a new reader costs
SPARE_SECONDS = 2  # how long idle readers are kept, besides the one used last
GROWN_SECONDS = 120  # how long that one is kept if it has grown: more questions may follow
_WATCHDOG_MARGIN = 1  # seconds; a caller's own deadline should come first


class Pool:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._idle: list[Reader] = []  # the one used last comes last
        self._busy = 0
        self._last_taken = 0.0
        self._tidying = False

    def warm(self, count: int = 1, *, practise: bool = True) -> None:
        """Start readers ahead of their work, until there are `count`."""
        with self._changed:
            try:
                while len(self._idle) + self._busy < count:
                    self._idle.insert(0, Reader(starting.spawn(practise=practise)))
            except WebError:
                pass  # the first job will meet it again, and report it
            self._tidy_later()

    def warm_at_start(self) -> None:
        """Like `warm`, and quicker, for a program that has done nothing yet."""
        if sys.platform == "linux":
            with suppress(OSError):
                self._idle.append(Reader(starting.Fork()))
        self.warm()

    def take(self, keys: set[str]) -> Reader:
        """A reader for one job, if possible one that holds the parcels with these `keys`."""
        with self._changed:
            while not self._has_idle() and (wait := self._wait_before_another()):
                self._changed.wait(wait)
            self._last_taken = time.monotonic()
            if self._idle:
                reader = max(reversed(self._idle), key=lambda idle: len(keys & idle.holds))
                self._idle.remove(reader)
            else:
                reader = Reader(starting.spawn(practise=False))
            self._busy += 1
            return reader

    def give_back(self, reader: Reader) -> None:
        with self._changed:
            self._busy -= 1
            reader.idle_since = time.monotonic()
            self._idle.append(reader)
            self._has_idle()
            self._tidy_later()
            self._changed.notify()

    def close_idle(self) -> None:
        with self._changed:
            self._close(list(self._idle))

    def _wait_before_another(self) -> float:
        """While the queue moves, its jobs are quick ones, and more readers would only slow them."""
        if self._busy >= MAX_READERS:
            return PATIENCE
        return max(0, self._last_taken + PATIENCE - time.monotonic()) if self._busy else 0

    def _has_idle(self) -> bool:
        self._close([reader for reader in self._idle if not reader.is_usable()])
        return bool(self._idle)

    def _close(self, readers: list[Reader]) -> None:
        for reader in readers:
            self._idle.remove(reader)
            reader.close()

    def _is_tidy(self) -> bool:
        return len(self._idle) <= 1 and not any(reader.has_grown for reader in self._idle)

    def _tidy_later(self) -> None:
        if not self._tidying and not self._is_tidy():
            self._tidying = True
            threading.Thread(target=self._tidy, daemon=True).start()

    def _tidy(self) -> None:
        while True:
            time.sleep(SPARE_SECONDS / 2)
            with self._changed:
                now = time.monotonic()
                spare = [r for r in self._idle[:-1] if now - r.idle_since > SPARE_SECONDS]
                grown = [r for r in self._idle[-1:] if r.has_grown]
                self._close(spare + [r for r in grown if now - r.idle_since > GROWN_SECONDS])
                if self._is_tidy():
                    self._tidying = False
                    return


readers = Pool()
atexit.register(readers.close_idle)
if sys.platform != "win32":  # a forked process must not talk to its parent's readers
    os.register_at_fork(after_in_child=partial(Pool.__init__, readers))


class _Job:
    """One call of a function in a reader. Another thread may stop it."""

    def __init__(self, work: partial[Any]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._reader: Reader | None = None
        self._stopped = False

    def run(self, seconds: float) -> Any:
        reader = readers.take(self._parcel_keys())
        try:
            with self._lock:
                if self._stopped:
                    return None
                self._reader = reader
            return reader.run(seconds, self._work)
        finally:
            with self._lock:
                if self._stopped and self._reader:
                    reader.close()
                self._reader = None
            readers.give_back(reader)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._reader:
                self._reader.kill()

    def _parcel_keys(self) -> set[str]:
        groups = [value if isinstance(value, list) else [value] for value in self._work.args]
        return {item.key for group in groups for item in group if isinstance(item, Parcel)}


def call(seconds: float, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a module's function in a reader, for at most `seconds`. Raises WebError."""
    result: T = _Job(partial(job, *args, **kwargs)).run(seconds)
    return result


async def run(seconds: float, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Like `call`, under the caller's deadline of `seconds`. Cancelling it ends the work."""
    from webtools.base.threads import in_thread  # asyncio is slow to load, and `call` needs none

    running = _Job(partial(job, *args, **kwargs))
    try:
        result: T = await in_thread(partial(running.run, seconds + _WATCHDOG_MARGIN))
        return result
    finally:
        running.stop()
