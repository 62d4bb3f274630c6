"""A reader, seen from inside: its limits, and its loop."""

import faulthandler
import gc
import os
import pickle
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

from webtools.base.errors import WebError
from webtools.base.limits import MAX_READER_ANSWER, MAX_READER_MEMORY
from webtools.conversion.parcels import held

GROWN_MEMORY = 100 * 2**20  # an ordinary page leaves a reader at a third of this
# Documents hold few cycles, and looking for some after every 700 objects takes a tenth of the time.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_LONGEST_WATCH = 24 * 3600  # seconds; the watchdog takes no infinite time

Request = tuple[float, bytes]  # the seconds allowed, and the pickled job


def serve(*, practise: bool) -> None:
    requests, answers = _take_pipes()
    _cap_memory()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    grown = max(GROWN_MEMORY, _peak_memory())  # on Linux, the peak starts at the parent's size
    queue: SimpleQueue[Request] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, queue), daemon=True).start()
    try:
        if practise:
            _practise(queue)
        while True:
            answer = _answer(*queue.get())
            pickle.dump((answer, held.tidy(), _peak_memory() > grown), answers)
            answers.flush()
            del answer
            held.free()
    finally:
        os._exit(2)


def _practise(queue: SimpleQueue[Request]) -> None:
    """Load the code for an ordinary page, until a job comes."""
    with suppress(ImportError):  # the job will report it
        from webtools.conversion import jobs

        for _ in jobs.practise():
            if not queue.empty():
                break


def _answer(seconds: float, job: bytes) -> bytes:
    """The pickled result of a job, or its error. No file may end the caller."""
    # This watchdog needs no interpreter lock, so it also ends a job that keeps the lock.
    faulthandler.dump_traceback_later(min(seconds, _LONGEST_WATCH), exit=True)
    failure: Exception
    try:
        answer = pickle.dumps(pickle.loads(job)(), pickle.HIGHEST_PROTOCOL)
        if len(answer) <= MAX_READER_ANSWER:
            return answer
        message = f"The file's text is over {MAX_READER_ANSWER >> 20} MB. Download it instead."
        failure = WebError("too_large", message)
    except WebError as error:
        failure = error
    except ImportError as error:  # a fault of the installation, not of the file
        failure = ImportError(str(error))
    except MemoryError:
        failure = WebError("too_large", "The file needs too much memory. Download it instead.")
    except Exception as error:
        message = f"The file could not be read ({type(error).__name__}). Look for another copy."
        failure = WebError("unreadable", message)
    finally:
        faulthandler.cancel_dump_traceback_later()
    return pickle.dumps(failure)


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move them out of the libraries' reach: some print, and some hang on a busy standard input."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, answers


def _listen(requests: BinaryIO, queue: SimpleQueue[Request]) -> None:
    """The end of input means that the parent is gone, which ends a job under way too."""
    try:
        while True:
            queue.put(pickle.load(requests))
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
        limits[2], limits[14] = 0x100, MAX_READER_MEMORY  # LimitFlags, ProcessMemoryLimit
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
                while _peak_memory() < MAX_READER_MEMORY:
                    time.sleep(0.05)
                os._exit(2)

            threading.Thread(target=watch, daemon=True).start()
        elif not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] <= MAX_READER_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_READER_MEMORY, MAX_READER_MEMORY))
