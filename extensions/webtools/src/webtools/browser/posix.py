"""The browser's processes on Linux and macOS."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from webtools.base.limits import MAX_BROWSER_MEMORY

assert sys.platform != "win32"

# The browser takes commands on descriptor 3 and answers on 4.
_WITH_PIPES = ("/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "browser")
_WITHOUT_NETWORK = ("unshare", "--user", "--map-current-user", "--net")
# Its input closes when this process ends, even by SIGKILL. The second try at the folder is for a
# file that a dying process was still writing.
_SWEEP = 'read _; kill -s KILL -- "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }'
_MAX_TEMPORARY_PATH = 40  # the browser puts a socket there, whose whole path may have 107 bytes
_OWN_MEMORY = ("RssAnon", "RssShmem", "VmSwap")  # not the program's files, which all share


class Process:
    """The browser and its children, in a process group and a profile folder of their own."""

    def __init__(
        self, program: Path, flags: Sequence[str], log: IO[bytes], *, isolated: bool
    ) -> None:
        self.isolated = isolated  # in a network namespace that has no interface
        snaps = _snap_folder(program)
        self.profile = tempfile.mkdtemp(prefix="webtools-", dir=snaps or _temporary_folder())
        path = os.pathsep.join(filter(os.path.isabs, [*os.get_exec_path(), "/usr/bin", "/bin"]))
        home = str(Path.home()) if snaps else self.profile
        command = [str(program), *flags, f"--user-data-dir={self.profile}"]
        try:
            self._browser = subprocess.Popen(
                [*_WITH_PIPES, *(_WITHOUT_NETWORK if isolated else ()), *command],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.profile,
                env={"PATH": path, "HOME": home, "TMPDIR": self.profile, "LANG": "C.UTF-8"},
                start_new_session=True,
                **_give_up_root(self.profile),
            )
        except OSError:
            shutil.rmtree(self.profile)
            raise
        self._sweeper = subprocess.Popen(
            ["/bin/sh", "-c", _SWEEP, "sweeper", str(self._browser.pid), self.profile],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": path},
            start_new_session=True,
        )
        assert self._browser.stdin and self._browser.stdout
        self.pid, self.input, self.output = (
            self._browser.pid,
            self._browser.stdin,
            self._browser.stdout,
        )

    def stop(self) -> None:
        """End every process, and remove the profile."""
        self._sweeper.communicate()
        self._browser.kill()
        self._browser.wait()

    def disown(self) -> None:
        """In a forked child: let go of the pipes, which would keep the browser alive."""
        for pipe in (self.input, self.output, self._sweeper.stdin):
            assert pipe
            pipe.close()

    def limit_memory(self) -> None:
        """If all together are over the limit, end the largest process. Other pages go on."""
        sizes = _sizes_from_proc(self.pid) if sys.platform == "linux" else _sizes_from_ps(self.pid)
        if sum(sizes.values()) > MAX_BROWSER_MEMORY:
            with suppress(ProcessLookupError):
                os.kill(max(sizes, key=sizes.__getitem__), signal.SIGKILL)


def _snap_folder(program: Path) -> Path | None:
    """A snap sees neither the system's temporary folder nor hidden ones."""
    is_snap = program.is_relative_to("/snap") or (
        program.name == "chromium-browser" and Path("/snap/bin/chromium").exists()
    )
    if not is_snap:
        return None
    folder = Path.home() / "snap/chromium/common"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _temporary_folder() -> str:
    folder = tempfile.gettempdir()
    # Root's own temporary folder may be closed to `nobody`.
    return "/tmp" if os.geteuid() == 0 or len(folder) > _MAX_TEMPORARY_PATH else folder


def _give_up_root(profile: str) -> dict[str, Any]:
    """The options that run the browser as `nobody`: its sandbox does not start as root."""
    if os.geteuid() != 0:
        return {}
    try:
        nobody = pwd.getpwnam("nobody")
        os.chown(profile, nobody.pw_uid, nobody.pw_gid)
    except (KeyError, OSError):  # root is the only user; with its sandbox, the browser will refuse
        return {}
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _sizes_from_proc(group: int) -> dict[int, int]:
    """The bytes that each process of a group holds."""
    sizes = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208 (names alone)
        with suppress(OSError):  # it has ended meanwhile
            if os.getpgid(pid) == group:
                lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
                kilobytes = (line.split()[1] for line in lines if line.startswith(_OWN_MEMORY))
                sizes[pid] = 1024 * sum(map(int, kilobytes))
    return sizes


def _sizes_from_ps(group: int) -> dict[int, int]:
    table = subprocess.check_output(["/bin/ps", "-A", "-o", "pgid=", "-o", "pid=", "-o", "rss="])
    rows = (map(int, line.split()) for line in table.splitlines())
    return {pid: 1024 * kilobytes for pgid, pid, kilobytes in rows if pgid == group}
