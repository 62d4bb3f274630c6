"""The two ways in which a reader's process starts."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

from webtools.base.errors import WebError

_START = (
    "import sys; sys.path[:0] = sys.argv[2:]; from webtools.conversion.inside import serve;"
    " serve(practise=bool(sys.argv[1]))"
)


class Process(Protocol):
    stdin: IO[bytes] | None
    stdout: IO[bytes] | None

    def poll(self) -> int | None: ...
    def wait(self) -> int: ...
    def kill(self) -> None: ...


def spawn(*, practise: bool) -> Process:
    """A new interpreter. With `practise`, it loads the code for an ordinary page at once."""
    # -I and -S keep the working folder and PYTHONPATH out. The installed packages go back in.
    folders = [str(Path(__file__).parents[2])]
    folders += [folder for folder in sys.path if folder.endswith("-packages")]
    try:
        return subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _START, "practise" if practise else "", *folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )
    except OSError as error:
        message = f"The reader process could not be started ({error.strerror}). Try again."
        raise WebError("unreadable", message) from error


if sys.platform == "linux":

    class Fork:
        """A copy of this process, which spares a command the start of a second interpreter.

        It is safe only at a program's very start, before it has threads, sockets or databases.
        """

        def __init__(self) -> None:
            from webtools.conversion.inside import serve

            requests, to_reader = os.pipe()
            from_reader, answers = os.pipe()
            self._pid = os.fork()
            if not self._pid:
                try:
                    os.setsid()
                    os.dup2(requests, 0)
                    os.dup2(answers, 1)
                    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                    os.closerange(3, max(requests, to_reader, from_reader, answers) + 1)
                    serve(practise=True)
                finally:
                    os._exit(2)
            os.close(requests)
            os.close(answers)
            self.stdin: IO[bytes] | None = os.fdopen(to_reader, "wb")
            self.stdout: IO[bytes] | None = os.fdopen(from_reader, "rb")
            self._status: int | None = None

        def poll(self) -> int | None:
            return self._collect(os.WNOHANG)

        def wait(self) -> int:
            return self._collect(0) or 0

        def kill(self) -> None:
            if self._status is None:
                with suppress(ProcessLookupError):  # another thread has just collected it
                    os.kill(self._pid, signal.SIGKILL)

        def _collect(self, options: int) -> int | None:
            if self._status is None:
                try:
                    ended, status = os.waitpid(self._pid, options)
                except ChildProcessError:  # SIGCHLD is ignored, so nobody has to collect it
                    ended, status = self._pid, 0
                if ended:
                    self._status = os.waitstatus_to_exitcode(status)
            return self._status
