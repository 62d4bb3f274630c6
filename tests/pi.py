"""Real Pi in a fresh home folder, with a scripted model and packages from a local folder."""

import base64
import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from uv import find_uv_bin

from duckduckgo import results_page
from servers import Site

ROOT = Path(__file__).resolve().parents[1]
EXTENSION = ROOT / "extensions" / "webtools"
TOOLS = ROOT / ".tools"
WHEELS = TOOLS / "wheels"
NODE = TOOLS / "node/node_modules/.bin/node"
CLI = TOOLS / "pi/node_modules/.bin/pi"
NO_BYTECODE = shutil.ignore_patterns("__pycache__")
PATIENCE = 120  # seconds; only a failing test waits this long
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
SHELL = '<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>'

needs_tools = pytest.mark.skipif(
    not (CLI.exists() and WHEELS.exists()), reason="Pi is not installed; run scripts/test"
)


def search(query, **arguments):
    return "web_search", {"query": query, **arguments}


def extract(*numbers, **arguments):
    return "web_extract", ({"result_numbers": list(numbers)} if numbers else {}) | arguments


def page(title, paragraphs=1):
    body = "".join(f"<p>{title} says thing {n}, in a sentence.</p>" for n in range(paragraphs))
    return f"<!doctype html><title>{title}</title><main><h1>{title}</h1>{body}</main>"


def search_engine(site):
    """Answer each word of a query with one hit, a page of that name. Returns the endpoint."""

    def answer(handler):
        form = parse_qs(handler.body.decode() or urlsplit(handler.path).query)
        words = form["q"][0].split()
        for word in words:
            if f"/{word}" not in site.routes:
                site.add(f"/{word}", page(word))
        handler.reply(results_page([(w, site.url(f"/{w}"), f"About {w}.") for w in words]))

    site.routes["/html/"] = answer
    return site.url("/html/")


def loopback_settings(site):
    return {
        "WEBTOOLS_DUCKDUCKGO_URL": search_engine(site),
        "WEBTOOLS_EXA_URL": site.url("/exa"),
        "WEBTOOLS_ALLOW_HOSTS": site.host,
        "WEBTOOLS_SEARCH_GAP": "0",
    }


def dummy_browser(folder):
    """Puts a `chromium` in the folder. Returns the file that it makes if it is ever started."""
    folder.mkdir(exist_ok=True)
    (folder / "chromium").write_text(f"#!/bin/sh\n: > '{folder}/started'\n")
    (folder / "chromium").chmod(0o755)
    return folder / "started"


class Held:
    """A route that never answers, and tells when a client came and when it left."""

    def __init__(self):
        self.reached, self.left = threading.Event(), threading.Event()

    def __call__(self, handler):
        self.reached.set()
        with suppress(OSError):
            handler.connection.recv(1)
        handler.close_connection = True
        self.left.set()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def git_repository(folder):
    """Commit the project as it stands, saved or not, to a new repository."""
    shutil.copytree(EXTENSION, folder / "extensions/webtools", ignore=NO_BYTECODE)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in ("init -q", "add .", "commit -qm Test", "update-server-info"):
        subprocess.run([*git, *command.split()], check=True)
    return folder


class Lines:
    """A process that speaks JSON lines."""

    def __init__(self, command, **options):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, **options)
        self.seen, self._queue = [], queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        with self.process.stdout as lines:
            for line in lines:
                self._queue.put(line)
        self._queue.put(b"")

    def send(self, kind, **fields):
        self.process.stdin.write(json.dumps({"type": kind, **fields}).encode() + b"\n")
        self.process.stdin.flush()

    def wait(self, kind, **fields):
        """Read up to the next message of this type that has these fields."""
        while line := self._queue.get(timeout=PATIENCE):
            self.seen.append(message := json.loads(line))
            if ({"type": kind} | fields).items() <= message.items():
                return message
        raise AssertionError(f"The process ended before {kind}, after {self.seen[-3:]}")

    def close(self):
        try:
            with suppress(OSError):
                self.process.stdin.close()
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()


class Outcome(str):
    """The text of a tool's result."""

    def __new__(cls, event):
        result = event["result"]
        self = super().__new__(cls, result["content"][0]["text"])
        self.failed, self.result = event["isError"], result
        return self


def outcomes(events):
    ends = [e for e in events if e["type"] == "tool_execution_end" and "parentToolCallId" not in e]
    return [Outcome(event) for event in sorted(ends, key=lambda event: event["toolCallId"])]


class Model(Site):
    """Makes the calls in `script`, one item a turn; a list is several calls at once."""

    def __init__(self):
        super().__init__()
        self.script, self._ids = [], count()
        self.routes["/v1/chat/completions"] = self._complete

    def _complete(self, handler):
        delta, reason = {"content": "Done."}, "stop"
        if self.script:
            turn = self.script.pop(0)
            calls = [
                {
                    "index": index,
                    "id": f"call{next(self._ids):04}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for index, (name, arguments) in enumerate(turn if type(turn) is list else [turn])
            ]
            delta, reason = {"tool_calls": calls}, "tool_calls"
        chunk = json.dumps({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})
        handler.reply(f"data: {chunk}\n\ndata: [DONE]\n\n", "text/event-stream")

    @property
    def last_request(self):
        return json.loads(self.requests[-1].body)


class Conversation(Lines):
    """Pi in RPC mode."""

    def __init__(self, pi, arguments):
        super().__init__([NODE, CLI, "--mode", "rpc", *arguments], cwd=pi.project, env=pi.env)
        self.model = pi.model

    def command(self, name, **fields):
        self.send(name, **fields)
        response = self.wait("response", command=name)
        assert response["success"], response
        return response.get("data")

    def begin(self, *turns, prompt="Go."):
        self.model.script[:], self.seen = turns, []
        self.send("prompt", message=prompt)

    def finish(self):
        self.wait("agent_settled")
        return outcomes(self.seen)

    def play(self, *turns, prompt="Go."):
        self.begin(*turns, prompt=prompt)
        return self.finish()

    def workers(self):
        """The process ids of this Pi's own children."""
        found = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        return [int(word) for word in found.stdout.split()]


class Pi(ExitStack):
    """A user who has Pi, Python and uv, and nothing of webtools yet."""

    def __init__(self, home, site):
        super().__init__()
        self.model = self.enter_context(Model())
        self.home, self.project, self.bin = home, home / "project", home / "bin"
        self.agent = home / ".pi/agent"
        self.environments = home / ".cache/webtools/environments"
        self.load = ["-e", EXTENSION / "index.ts"]
        for folder in (self.project, self.bin, self.agent, self.environments.parent):
            folder.mkdir(parents=True)
        programs = {"uv": find_uv_bin(), "python3": sys.executable, "git": shutil.which("git")}
        for name, path in programs.items():
            (self.bin / name).symlink_to(Path(path).resolve())
        model = {"id": "m", "input": ["text", "image"], "contextWindow": 1_000_000}
        provider = {"baseUrl": self.model.url("/v1"), "api": "openai-completions", "apiKey": "none"}
        self.write("models.json", providers={"script": {**provider, "models": [model]}})
        self.write(
            "settings.json",
            defaultProvider="script",
            defaultModel="m",
            cacheWarming="off",
            retry={"enabled": False},
            compaction={"keepRecentTokens": 1},
        )
        self.env = {
            "HOME": str(home),
            "PATH": str(self.bin),
            "XDG_CACHE_HOME": str(home / ".cache"),
            "PI_OFFLINE": "1",
            "PI_SKIP_VERSION_CHECK": "1",
            "PI_TELEMETRY": "0",
            "NODE_COMPILE_CACHE": str(TOOLS / "node-cache"),
            **offline_installers(home),
            **loopback_settings(site),
        }

    def write(self, name, **content):
        (self.agent / name).write_text(json.dumps(content))

    def share_environment(self):
        """Skip the set-up, but for the first test that needs it."""
        (TOOLS / "environments").mkdir(exist_ok=True)
        self.environments.symlink_to(TOOLS / "environments")

    def cli(self, *arguments):
        done = subprocess.run(
            [NODE, CLI, *arguments],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stderr
        return done

    def run(self, *turns, options=()):
        """One prompt with no person present. Returns what the tools gave."""
        self.model.script[:] = turns
        done = self.cli("--mode", "json", *self.load, *options, "--", "Go.")
        self.events = [json.loads(line) for line in done.stdout.splitlines()]
        return outcomes(self.events)

    def start(self, *options):
        conversation = Conversation(self, [*self.load, *options])
        self.callback(conversation.close)
        return conversation


def offline_installers(home):
    """Variables that make uv and pip take packages from the local folder, and nowhere else."""
    (home / "uv.toml").write_text("no-index = true\n")
    return {
        "UV_CONFIG_FILE": str(home / "uv.toml"),
        "UV_FIND_LINKS": str(WHEELS),
        "UV_CACHE_DIR": str(TOOLS / "uv-cache"),
        "UV_PYTHON_DOWNLOADS": "never",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(WHEELS),
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
