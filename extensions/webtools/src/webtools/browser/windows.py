"""The browser's processes on Windows. Written from the documentation, and never run."""

import ctypes
import msvcrt
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from ctypes import wintypes
from pathlib import Path
from typing import IO

from webtools.base.limits import MAX_BROWSER_MEMORY

assert sys.platform == "win32"

_KEPT_VARIABLES = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "PROGRAMDATA", "LOCALAPPDATA")
_EXTENDED_LIMITS = 9  # JobObjectExtendedLimitInformation
_LIMIT_JOB_MEMORY, _KILL_ON_JOB_CLOSE = 0x200, 0x2000
_PROCESS_TERMINATE, _PROCESS_SET_QUOTA = 0x1, 0x100
_REMOVAL_TRIES = 20  # files stay locked for a moment after their process has ended

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with its inner structures laid flat."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set_sizes", ctypes.c_size_t * 2),
        ("active_processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("process_memory", ctypes.c_size_t),
        ("job_memory", ctypes.c_size_t),
        ("peaks", ctypes.c_size_t * 2),
    )


class Process:
    """The browser and its children, in a job that caps their memory and ends with this process."""

    def __init__(
        self, program: Path, flags: Sequence[str], log: IO[bytes], *, isolated: bool
    ) -> None:
        self.isolated = isolated
        self.profile = tempfile.mkdtemp(prefix="webtools-")
        its_input, our_input = os.pipe()
        our_output, its_output = os.pipe()
        self.input, self.output = os.fdopen(our_input, "wb", 0), os.fdopen(our_output, "rb", 0)
        handles = [msvcrt.get_osfhandle(end) for end in (its_input, its_output)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        pipes = f"--remote-debugging-io-pipes={handles[0]},{handles[1]}"
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        try:
            self._browser = subprocess.Popen(
                [str(program), *flags, pipes, f"--user-data-dir={self.profile}"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.profile,
                env=environment | {"TEMP": self.profile, "TMP": self.profile},
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
            )
            self.pid = self._browser.pid
            self._join_job()
        except OSError:
            self.stop()
            raise
        finally:
            os.close(its_input)
            os.close(its_output)

    def _join_job(self) -> None:
        limits = _Limits(
            flags=_LIMIT_JOB_MEMORY | _KILL_ON_JOB_CLOSE, job_memory=MAX_BROWSER_MEMORY
        )
        rights = _PROCESS_TERMINATE | _PROCESS_SET_QUOTA
        process = wintypes.HANDLE(_kernel.OpenProcess(rights, False, self.pid))
        joined = _kernel.SetInformationJobObject(
            self._job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        ) and _kernel.AssignProcessToJobObject(self._job, process)
        error = ctypes.get_last_error()
        _kernel.CloseHandle(process)
        if not joined:
            self._browser.kill()
            raise ctypes.WinError(error)

    def stop(self) -> None:
        """End every process, and remove the profile."""
        _kernel.CloseHandle(self._job)
        for _ in range(_REMOVAL_TRIES):
            shutil.rmtree(self.profile, ignore_errors=True)
            if not Path(self.profile).exists():
                return
            time.sleep(0.1)

    def limit_memory(self) -> None:
        """The job does that."""
