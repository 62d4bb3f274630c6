"""A capped process for the conversions that could crash, hang or exhaust the caller."""

import atexit
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from webtools.errors import WebError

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
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-c", _START, *folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )

    @classmethod
    def take(cls) -> "Child":
        """The child that is waiting, or a new one."""
        with suppress(IndexError):
            while True:
                child = _idle.pop()
                if child._process.poll() is None:
                    return child
                child.close()
        return cls()

    def run(self, seconds: float, job: str, *arguments: object) -> Any:
        """Wait for a job's result. Afterwards the child is kept for `take`, or has ended."""
        assert self._process.stdin and self._process.stdout
        keep = False
        try:
            pickle.dump((seconds, job, arguments), self._process.stdin)
            self._process.stdin.flush()
            result, keep = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            if self._process.wait() == 1:  # the status that its own watchdog ends it with
                message = f"The file took over {seconds:g} s to convert. Download it instead."
                raise WebError("timeout", message) from error
            message = (
                f"The converter stopped: the file is damaged, or needs over {MAX_MEMORY >> 30} GB"
                " of memory. Try again, or look for another copy."
            )
            raise WebError("unreadable", message) from error
        finally:
            if keep and not _idle:
                _idle.append(self)
            else:
                self.close()
        if isinstance(result, WebError):
            raise result
        return result

    def kill(self) -> None:
        """From any thread: make a `run` that is under way fail."""
        with suppress(ValueError):
            _idle.remove(self)
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass


@atexit.register
def close_idle() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
