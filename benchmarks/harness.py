"""What the speed and stress runs share: a web on loopback, and a driver for each front end."""

import asyncio
import json
import os
import ssl
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import count
from mimetypes import guess_type
from pathlib import Path
from types import SimpleNamespace

import psutil
import trustme

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import webtools
from manuals import ROOT, unpacked
from pi import loopback_settings
from servers import Site
from webtools import tools
from worker import Worker as Protocol

PYTHON_DOCS = unpacked("python3.11-doc", "usr/share/doc/python3.11/html")
R_DOCS = unpacked("r-doc-pdf", "usr/share/R/doc/manual")
NODE = ROOT / ".tools/node/node_modules/.bin/node"
RIVAL = ROOT / ".tools/rival/node_modules/pi-web-access/dist/mcp-cli.js"
COMMAND = Path(sys.executable).with_name("webtools")
PUBLIC = "docs.example"

_copies = count()


@contextmanager
def stand_ins():
    """A fresh home folder, an allowed `private` server, and a `public` one behind a proxy."""
    for name in list(os.environ):
        if name.startswith(("WEBTOOLS_", "XDG_")) or name.upper().endswith(("_PROXY", "_API_KEY")):
            del os.environ[name]
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(PUBLIC).configure_cert(tls)
    with (
        tempfile.TemporaryDirectory() as home,
        Site() as private,
        Site(tls=tls) as public,
        Site(behind=public) as proxy,
    ):
        authority.cert_pem.write_to_path(f"{home}/ca.pem")
        public.url = lambda path: f"https://{PUBLIC}{path}"
        os.environ.update(
            loopback_settings(private),
            HOME=home,
            HTTPS_PROXY=proxy.url(""),
            WEBTOOLS_PROXY_DNS="true",
            WEBTOOLS_CA_FILE=f"{home}/ca.pem",
        )
        yield SimpleNamespace(home=Path(home), private=private, public=public)


def serve(site, file):
    """A new URL for a file, with bytes that no cache has seen."""
    number, data = next(_copies), file.read_bytes()
    kind = guess_type(file)[0].replace("html", "html; charset=utf-8")
    mark = f"% {number}\n".encode() if file.suffix == ".pdf" else b""
    path = f"/{number}/{file.name}"
    site.routes[path] = lambda handler: handler.reply(data + mark, kind)
    return site.url(path)


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def cpu_seconds(pid):
    """Of a process and its children, running or ended."""
    return sum(sum(process.cpu_times()[:4]) for process in family(pid))


def megabytes(pid):
    return sum(process.memory_info().rss for process in family(pid)) / 1e6


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


# Each driver's `call` returns what the model would read, and raises if the call failed.


class Library:
    def __init__(self):
        self._runner, self._session = asyncio.Runner(), webtools.Session()

    def call(self, name, **arguments):
        result = self._runner.run(tools.call(self._session, name, arguments))
        assert not result.failed, result
        return str(result)

    def close(self):
        self._runner.run(self._session.close())
        self._runner.close()


class Command:
    def call(self, name, **arguments):
        words = arguments.pop("urls", None) or [arguments.pop("query")]
        options = [f"--{key.replace('_', '-')}={value}" for key, value in arguments.items()]
        return output(COMMAND, name.removeprefix("web_"), *words, *options)

    def close(self):
        pass


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


class Worker(Protocol):
    """The process behind the Pi extension, spoken to as the extension does."""

    def __init__(self):
        super().__init__(os.environ)
        self.pid = self.process.pid

    def call(self, name, **arguments):
        self.seen.clear()
        reply = super().call((name, arguments))
        assert not reply["failed"], reply["text"]
        return reply["text"]


class Mcp:
    def __init__(self, command=(COMMAND, "mcp"), env=None):
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env)
        self.pid, self._ids = self._process.pid, count()
        client = {"name": "benchmark", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        self._ask("tools/list")

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def _ask(self, method, **params):
        self._send(id=(number := next(self._ids)), method=method, params=params)
        replies = map(json.loads, self._process.stdout)
        return next(reply for reply in replies if reply.get("id") == number)["result"]

    def call(self, name, **arguments):
        result = self._ask("tools/call", name=name, arguments=arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def close(self):
        self._process.terminate()
        self._process.communicate()


class Rival(Mcp):
    """pi-web-access's MCP server, set to fetch by itself and from loopback."""

    def __init__(self, home):
        config = {
            "ssrf": {"allowRanges": ["127.0.0.1/32"]},
            "fetchRouting": {"providers": ["http"], "allowRemoteHostedProviders": False},
            "pdf": {"provider": "unpdf"},
        }
        (home / "web-search.json").write_text(json.dumps(config))
        env = {"HOME": str(home), "PI_CODING_AGENT_DIR": str(home)}
        env["NODE_COMPILE_CACHE"] = str(home / "node-cache")
        super().__init__([NODE, RIVAL], env)

    def call(self, name, **arguments):
        if name == "web_extract":
            return super().call("fetch_content", url=arguments["urls"][0])
        return super().call(name, **arguments)
