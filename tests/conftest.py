import ipaddress
import os
import socket
import sys
from pathlib import Path

import pytest

from servers import Site

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _loopback_only(event, arguments):
    if event == "socket.connect" and arguments[0].family != getattr(socket, "AF_UNIX", None):
        assert ipaddress.ip_address(arguments[1][0]).is_loopback, f"connection to {arguments[1]}"


sys.addaudithook(_loopback_only)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A fresh home folder, with no settings, keys or proxies from the real environment."""
    for name in list(os.environ):
        if name.startswith(("WEBTOOLS_", "XDG_")) or name.upper().endswith(("_PROXY", "_API_KEY")):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def site(monkeypatch):
    """A web server on loopback that the settings allow."""
    with Site() as server:
        monkeypatch.setenv("WEBTOOLS_ALLOW_HOSTS", server.host)
        yield server


@pytest.fixture
def decoy():
    """A web server on another loopback address, which nothing allows."""
    with Site("127.0.0.2") as server:
        server.add("/", "<p>The decoy's secret.</p>")
        yield server


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the evaluation data (../shared) is not here")
    return SHARED / "data"
