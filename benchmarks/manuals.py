"""Debian's manuals as sites on loopback, and the questions on them."""

import csv
import os
import re
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
UNPACKED = ROOT / ".tools" / "manuals"


def rows(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def unpacked(package, root):
    """The folder `root` of a Debian package, which is downloaded at first use."""
    if not (UNPACKED / root).exists():
        UNPACKED.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
            subprocess.run(["dpkg", "-x", next(Path(folder).iterdir()), UNPACKED], check=True)
    return UNPACKED / root


def holds(text, answer):
    """Without regard to case, backticks, asterisks, links or runs of space."""

    def plain(words):
        words = re.sub(r"\[([^\]\n]*)\]\([^)\s]*\)", r"\1", words)
        return " ".join(re.sub(r"[`*\\]", "", words).lower().split())

    return plain(answer) in plain(text)


def is_one_of(url, pages, base):
    path = url.partition("#")[0].removeprefix(base)
    return bool({path, f"{path}index.html"} & set(pages.split("|")))


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def send_head(self):
        self.server.requests += 1
        time.sleep(self.server.delay)
        return super().send_head()

    def list_directory(self, path):
        self.send_error(404)

    def log_message(self, *arguments):
        pass


@contextmanager
def served(folder, delay=0):
    """A server for the folder, with `url` and a count of `requests`. `delay` slows each reply."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.requests, server.delay = 0, delay
        server.url = f"http://127.0.0.1:{server.server_port}/"
        server.handle_error = lambda *arguments: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def fresh_home():
    """No settings or cache of the user's, and leave to read from this machine."""
    with tempfile.TemporaryDirectory() as home:
        for name in list(os.environ):
            if name.startswith(("WEBTOOLS_", "XDG_")) or name.upper().endswith("_PROXY"):
                del os.environ[name]
        os.environ.update(HOME=home, WEBTOOLS_ALLOW_HOSTS="127.0.0.1")
        yield Path(home)
