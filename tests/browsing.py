"""What the tests that start a browser share."""

import ssl
import time
from types import SimpleNamespace

import psutil
import pytest
import trustme

import namespace
import webtools
from servers import Site

# Enough new text for a page to count as drawn.
FILLER = "<p>" + "A worker takes one job from its queue, and holds a lease while it runs. " * 8


@pytest.fixture(autouse=True)
def browser_on(home, monkeypatch):
    assert namespace.is_inside(), "run these through test_browser.py"
    monkeypatch.setenv("WEBTOOLS_BROWSER", "auto")
    monkeypatch.setenv("WEBTOOLS_TIMEOUT", "60")


@pytest.fixture
def public(site, home, monkeypatch):
    """An HTTPS server that plays docs.example and api.example, behind a proxy."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("docs.example", "api.example").configure_cert(tls)
    authority.cert_pem.write_to_path(home / "ca.pem")
    with Site(tls=tls) as server, Site(behind=server) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url(""))
        monkeypatch.setenv("WEBTOOLS_PROXY_DNS", "true")
        monkeypatch.setenv("WEBTOOLS_CA_FILE", str(home / "ca.pem"))
        server.url = lambda path: f"https://docs.example{path}"
        yield server


def app(script):
    """A shell. Its script may `show` some HTML, which is then drawn with the filler."""
    show = f"const show = (html) => root.innerHTML = `<main><p>${{html}}</p>{FILLER}</main>`"
    return f"<!doctype html><div id=root></div><script type=module>{show};\n{script}</script>"


async def read(url, **arguments):
    async with webtools.Session() as web:
        page = (await web.extract(urls=[url], **arguments)).pages[0]
    error = page.error or SimpleNamespace(kind=None, message="")
    return SimpleNamespace(
        text=page.text,
        url=page.url,
        notes=" ".join(page.notes),
        kind=error.kind,
        message=error.message,
    )


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.05)
    return False
