import ipaddress
import os
import re
import socket
import ssl
import sys
from functools import partial
from pathlib import Path

import pytest
import trustme

import webtools
from duckduckgo import results_page
from hosts import HOSTS, Hosts
from servers import Site
from webtools.net import addresses
from webtools.net.policy import Policy

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _loopback_only(event, arguments):
    if event == "socket.connect" and arguments[0].family != getattr(socket, "AF_UNIX", None):
        assert ipaddress.ip_address(arguments[1][0]).is_loopback, f"connection to {arguments[1]}"
    if event == "socket.getaddrinfo" and arguments[0]:
        _refuse_name(os.fsdecode(arguments[0]))


def _refuse_name(host):
    """No look-up leaves this machine: every other name is unknown."""
    if host != "localhost" and not re.fullmatch(r"[\d.]+|.*:.*", host):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")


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


@pytest.fixture
async def web():
    async with webtools.Session() as session:
        yield session


@pytest.fixture
def public(monkeypatch):
    """A server on loopback that plays a public one."""

    def judge(address):
        return None if str(address) == "127.0.0.3" else addresses.why_not_public(address)

    monkeypatch.setattr("webtools.session.Policy", partial(Policy, why_not_public=judge))
    with Site("127.0.0.3") as server:
        yield server


@pytest.fixture
def hits(site, monkeypatch):
    monkeypatch.setenv("WEBTOOLS_DUCKDUCKGO_URL", site.url("/ddg"))
    monkeypatch.setenv("WEBTOOLS_SEARCH_GAP", "0")
    return lambda *urls: site.add("/ddg", results_page([("Title", u, "Snippet.") for u in urls]))


@pytest.fixture(scope="session")
def hosts_authority():
    ca, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ca.issue_cert(*HOSTS).configure_cert(context)
    return ca, context


@pytest.fixture
def hosts(hosts_authority, tmp_path, monkeypatch):
    ca, context = hosts_authority
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Site(tls=context) as server, Site(behind=server) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url(""))
        monkeypatch.setenv("WEBTOOLS_PROXY_DNS", "true")
        monkeypatch.setenv("WEBTOOLS_CA_FILE", str(tmp_path / "ca.pem"))
        yield Hosts(server)
