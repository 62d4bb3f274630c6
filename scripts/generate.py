"""Regenerates the Pi extension's tools.json and requirements.lock.

Run it as `.venv/bin/python scripts/generate.py`, after a change to the tools' definitions or to the
dependencies. Locked versions stay where they can; `--upgrade` moves them to the newest.
"""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXTENSION = ROOT / "extensions" / "webtools"
LOCK = EXTENSION / "requirements.lock"


def tools_json() -> str:
    from webtools import tools

    defined = [
        {**tool, "outputSchema": tools.OUTPUT_SCHEMAS[tool["name"]]} for tool in tools.DEFINITIONS
    ]
    return json.dumps({"tools": defined, "guidelines": tools.GUIDELINES}, indent=2) + "\n"


def lock_header() -> str:
    """What the lock was made from, so that a test can tell offline when it is stale."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    title = f"Made by scripts/generate.py, for Python {project['requires-python']} and:"
    return "\n#   ".join([f"# {title}", *project["dependencies"]]) + "\n"


def write_lock(options: list[str]) -> None:
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "-o", str(LOCK)]
    command += ["--universal", "--python-version", "3.11", "--generate-hashes"]
    command += ["--no-header", "--no-annotate", "--quiet", *options]
    subprocess.run(command, cwd=ROOT, check=True)
    LOCK.write_text(lock_header() + LOCK.read_text("utf-8"), "utf-8", newline="\n")


if __name__ == "__main__":
    write_lock(sys.argv[1:])
    (EXTENSION / "tools.json").write_text(tools_json(), "utf-8", newline="\n")
