"""The inside of the capped process: its limits, and its loop."""

import faulthandler
import os
import pickle
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from webtools.base.errors import WebError
from webtools.child import MAX_MEMORY
from webtools.conversion import read_here

_RETIRE_MEMORY = 150 * 2**20  # a child that has grown to this is not kept for the next job


def _render(data: bytes, page: int) -> bytes:
    from webtools.formats import pdf

    return pdf.render(data, page)


JOBS: dict[str, Callable[..., Any]] = {
    "read": lambda *arguments: read_here(*arguments).to_json(),
    "render": _render,
}


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not reach the replies
    _cap_memory()
    most = max(_RETIRE_MEMORY, _peak_memory())  # on Linux, the peak starts at the parent's size
    jobs: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    try:
        while True:
            seconds, job, arguments = jobs.get()
            # This watchdog needs no interpreter lock, so it also ends a job that keeps it.
            faulthandler.dump_traceback_later(seconds, exit=True)
            try:
                result = JOBS[job](*arguments)
            except WebError as error:
                result = WebError(error.kind, error.message)
            except ImportError as error:
                result = ImportError(str(error))
            faulthandler.cancel_dump_traceback_later()
            pickle.dump((result, _peak_memory() <= most), replies)
            replies.flush()
            del arguments, result
    finally:
        os._exit(2)


def _listen(jobs: SimpleQueue[Any]) -> None:
    """The end of input means that the parent is gone, which ends a job under way too."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(2)


if sys.platform == "win32":

    def _peak_memory() -> int:
        return 0

    def _cap_memory() -> None:
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint64 * 18)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, 64-bit
        limits[2], limits[14] = 0x100, MAX_MEMORY  # LimitFlags, ProcessMemoryLimit
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))

else:
    import resource

    def _peak_memory() -> int:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return peak if sys.platform == "darwin" else peak * 1024

    def _cap_memory() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if sys.platform == "darwin":  # which enforces no memory limit
            import time

            def watch() -> None:
                while _peak_memory() < MAX_MEMORY:
                    time.sleep(0.05)
                os._exit(2)

            threading.Thread(target=watch, daemon=True).start()
        elif not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] <= MAX_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
