"""A capped process for the conversions that could crash, hang or exhaust the caller."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from webtools.base.errors import WebError

MAX_MEMORY = 2 * 2**30
_START = (
    "import sys; sys.path[:0] = sys.argv[1:]; from webtools import child_main; child_main.serve()"
)
_idle: list["Child"] = []


class Child:
    """A new interpreter that runs one job of `child_main.JOBS` at a time."""

    def __init__(self) -> None:
        # -I keeps the working folder and PYTHONPATH out; the installed packages go back in.
        folders = [str(Path(__file__).parents[1])]
        folders += [folder for folder in sys.path if folder.endswith("-packages")]
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-c", _START, *folders],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
        except OSError as error:
            message = f"The converter could not be started ({error.strerror}). Try again."
            raise WebError("unreadable", message) from error
        self.reusable = False

    def run(self, seconds: float, job: str, *arguments: object) -> Any:
        """Wait for a job's result. A `close` from another thread makes it fail."""
        assert self._process.stdin and self._process.stdout
        deadline = time.monotonic() + seconds
        try:
            pickle.dump((seconds, job, arguments), self._process.stdin)
            self._process.stdin.flush()
            result, self.reusable = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            if time.monotonic() >= deadline:
                message = f"The file took over {seconds:g} s to convert. Download it instead."
                raise WebError("timeout", message) from error
            cause = f"the file is damaged, or needs over {MAX_MEMORY >> 30} GB of memory"
            if -self._process.wait() in (9, signal.SIGTERM):  # Windows has no name for SIGKILL
                cause = "it was ended from outside, perhaps for lack of memory"
            message = f"The converter stopped: {cause}. Try again, or look for another copy."
            raise WebError("unreadable", message) from error
        if isinstance(result, Exception):
            raise result
        return result

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass


@contextmanager
def borrow() -> Iterator[Child]:
    """A child for one job. Unless the job has ended well by the block's end, the child ends too."""
    child = _take()
    child.reusable = False
    try:
        yield child
    finally:
        if child.reusable and not _idle:
            _idle.append(child)
        else:
            child.close()


def _take() -> Child:
    with suppress(IndexError):
        while not (child := _idle.pop()).is_alive():
            child.close()
        return child
    return Child()


@atexit.register
def close_idle() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
