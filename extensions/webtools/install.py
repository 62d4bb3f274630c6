"""Makes the worker's Python environment in the folder given, from requirements.lock.

environment.ts offers this script to one Python after another. Exit status 0 means done. With
FAILED, standard error explains a failure. With MUST_BUILD, it says which wheels this Python lacks;
`--build` then goes ahead without them. Any other status means that this Python cannot do it.
"""

import importlib.util
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path

FAILED = 5
MUST_BUILD = 6
MINUTES = 10  # enough to compile the packages that have no wheel for a platform
KEEP_DAYS = 30
OLDEST_GLIBC = (2, 28)  # that has every wheel
LOCK = Path(__file__).with_name("requirements.lock")
DEADLINE = time.monotonic() + MINUTES * 60


def make(folder: Path, replace: bool) -> None:
    """Build aside and then rename, so that nobody sees half of it and no lock is left behind."""
    remove_unused(folder.parent)
    with tempfile.TemporaryDirectory(prefix="draft-", dir=folder.parent) as drafts:
        draft = Path(drafts, "new")
        install(draft)
        with suppress(FileNotFoundError):
            if replace or not python_in(folder).exists():
                folder.rename(Path(drafts, "old"))
        try:
            draft.rename(folder)
        except OSError:
            if not python_in(folder).exists():  # otherwise another Pi finished first
                raise


def install(folder: Path) -> None:
    python = python_in(folder)
    locked = ("--quiet", "--require-hashes", "--no-deps", "--requirement", LOCK)
    try:
        run("uv", "venv", "--no-project", "--python", sys.executable, folder)
    except (OSError, subprocess.CalledProcessError):
        if not importlib.util.find_spec("ensurepip"):
            sys.exit("This Python has no pip.")
        run(sys.executable, "-I", "-S", "-m", "venv", "--clear", folder)
        # Python compiles what the worker imports, which is a small part of what is installed.
        run(python, "-I", "-m", "pip", "install", "--no-user", "--no-compile", *locked)
    else:
        run("uv", "pip", "install", "--python", python, *locked)


def run(*command: object) -> None:
    subprocess.run(
        [str(word) for word in command],
        cwd=Path.cwd().anchor,  # uv looks for a project's settings in every folder above this one
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=DEADLINE - time.monotonic(),
        check=True,
    )


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def remove_unused(parent: Path) -> None:
    """Remove what killed set-ups left, and the environments of versions that no longer run."""
    for path in parent.iterdir():
        seconds = 2 * MINUTES * 60 if path.name.startswith("draft-") else KEEP_DAYS * 86400
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > seconds:
                shutil.rmtree(path)


def missing_wheels() -> str:
    """What would have to be compiled for this Python, in words; empty if nothing would."""
    # On Windows, machine() names the processor, although an x64 Python also runs on Arm.
    machine = sysconfig.get_platform() if sys.platform == "win32" else platform.machine()
    libc, version = platform.libc_ver()
    if sys.platform == "darwin" and machine == "x86_64":
        return "Intel Macs have no wheel for turbohtml, the HTML parser"
    if machine == "win-arm64":
        return "Python for Windows on Arm lacks wheels that an x64 Python has"
    if libc == "glibc" and tuple(map(int, version.split(".")[:2])) < OLDEST_GLIBC:
        return f"With glibc {version} there are no wheels for ada-url and turbohtml"
    is_usual = sys.platform in ("linux", "darwin", "win32") and sys.maxsize > 2**32
    if not is_usual or machine not in ("x86_64", "aarch64", "arm64", "win-amd64"):
        return f"Some packages have no wheel for this Python ({sys.platform}, {machine})"
    return ""


def main() -> int:
    if not (3, 11) <= sys.version_info < (3, 15):
        return 1
    if "--build" not in sys.argv and (missing := missing_wheels()):
        print(f"{missing}. Building needs C and C++ compilers, and perhaps Rust.", file=sys.stderr)
        return MUST_BUILD
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(FAILED))  # stops the installer, and cleans up
    try:
        make(Path(sys.argv[1]), replace="--replace" in sys.argv)
        return 0
    except subprocess.CalledProcessError as error:
        cause = (
            f"The installer said:\n{error.output.strip()[-1500:]}\n"
            "It needs to reach a Python package index."
        )
    except subprocess.TimeoutExpired:
        cause = f"It took over {MINUTES} minutes. Check the connection to the Python package index."
    except OSError as error:
        cause = f"{error}."
    print(cause, file=sys.stderr)
    return FAILED


if __name__ == "__main__":
    sys.exit(main())
