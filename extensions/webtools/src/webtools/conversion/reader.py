"""A reader, seen from outside: a capped process that does one job at a time."""

import io
import pickle
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from webtools.base.errors import WebError
from webtools.base.limits import MAX_READER_MEMORY
from webtools.conversion.parcels import Parcel
from webtools.conversion.starting import Process

_KILLED = (9, signal.SIGTERM)  # Windows has no name for SIGKILL


class Reader:
    def __init__(self, process: Process) -> None:
        self._process = process
        self.holds: frozenset[str] = frozenset()  # the keys of parcels
        self.has_grown = False  # whether a job has made it large
        self.idle_since = time.monotonic()
        self._sound = True

    def run(self, seconds: float, job: Callable[[], Any]) -> Any:
        """Wait for a job's result. A `kill` from another thread makes it fail."""
        assert self._process.stdin and self._process.stdout
        deadline = time.monotonic() + seconds
        request = io.BytesIO()
        _Packer(request, self.holds).dump(job)
        self._sound = False
        try:
            pickle.dump((seconds, request.getvalue()), self._process.stdin)
            self._process.stdin.flush()
            answer, self.holds, self.has_grown = pickle.load(self._process.stdout)
        except TimeoutError:  # raised by the caller's own signal handler, not by a pipe
            raise
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            if time.monotonic() >= deadline:
                message = f"The file took over {seconds:g} s to read. Download it instead."
                raise WebError("timeout", message) from error
            raise self._death() from error
        self._sound = True
        result = pickle.loads(answer)
        if isinstance(result, Exception):
            raise result
        return result

    def is_usable(self) -> bool:
        return self._sound and self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        self._process.wait()

    def _death(self) -> WebError:
        self.kill()  # one that has ended keeps its status, and one that has not is never waited for
        if -self._process.wait() in _KILLED:
            cause = "it was ended from outside, perhaps for lack of memory"
        else:
            cause = f"the file is damaged, or needs over {MAX_READER_MEMORY >> 30} GB of memory"
        advice = "Try again, or look for another copy."
        return WebError("unreadable", f"The reader process stopped: {cause}. {advice}")


class _Packer(pickle.Pickler):
    """Leaves out the bytes of the parcels that the reader holds."""

    def __init__(self, file: io.BytesIO, holds: frozenset[str]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._holds = holds

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Parcel) and value.key in self._holds:
            return Parcel, (value.key, b"")
        return NotImplemented
