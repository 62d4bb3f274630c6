"""The client on real sockets. 127.0.0.1 plays the public web; the rest of loopback is private."""

import asyncio
import gzip
import os
import random
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
from ipaddress import ip_address
from pathlib import Path

import pytest
import trustme

from servers import Site
from webtools.base import limits
from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.net import addresses, client, environment
from webtools.net.client import Client, Trail
from webtools.net.policy import Policy

PUBLIC, PRIVATE = "127.0.0.1", "127.0.0.2"
OK = b"HTTP/1.1 200 OK\r\n"


class Web:
    """A client whose names resolve as `dns` says."""

    def __init__(self):
        self.dns = {"a.test": [PUBLIC], "b.test": [PUBLIC], "inside.test": [PRIVATE]}
        self.lookups = []
        self.client = Client(resolve=self.resolve)

    async def resolve(self, host):
        self.lookups.append(host)
        if host not in self.dns:
            raise socket.gaierror
        return [ip_address(text) for text in self.dns[host]]

    async def get(self, url, headers=None, trail=None, **settings):
        rules = Policy(
            Settings(**settings),
            lambda address: None if str(address) == PUBLIC else addresses.why_not_public(address),
        )
        async with asyncio.timeout(10):
            return await self.client.get(url, rules, trail or Trail(), headers)

    async def fails(self, url, kind, **settings):
        with pytest.raises(WebError) as caught:
            await self.get(url, **settings)
        assert caught.value.kind == kind, caught.value
        return caught.value.message


@pytest.fixture
async def web():
    web = Web()
    yield web
    await web.client.close()


@pytest.fixture
def twin(site):
    """A decoy on the port of `site`, so that only DNS decides which one a URL reaches."""
    with Site(PRIVATE, port=site.port) as server:
        server.add("/", "private")
        yield server


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def ca_file(authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return str(tmp_path / "ca.pem")


def tls_for(authority, name):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    return context


@pytest.fixture
def secure(authority):
    with Site(tls=tls_for(authority, "a.test")) as server:
        server.add("/", "secure")
        yield server


@pytest.fixture
def proxy(secure, monkeypatch):
    with Site("127.0.0.3", behind=secure) as server:
        monkeypatch.setenv("HTTPS_PROXY", server.url(""))
        monkeypatch.setenv("HTTP_PROXY", server.url(""))
        yield server


def raw(site, data, *, drip=b"", reset=False):
    """A URL that answers with these very bytes, then with `drip` for as long as it is read."""

    def answer(handler):
        handler.close_connection = True
        handler.wfile.write(data)
        while drip:
            handler.wfile.write(drip)
            time.sleep(0.005)
        if reset:
            handler.connection.setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
            )
            handler.connection.close()

    site.routes["/raw"] = answer
    return site.url("/raw", "a.test")


# The guard


@pytest.mark.parametrize(
    "host", [PRIVATE, "2130706434", "0x7f.2", "[::ffff:127.0.0.2]", "inside.test"]
)
async def test_the_decoy_sees_no_connection_until_it_is_allowed(web, site, decoy, host):
    url = decoy.url("/", host)
    assert "allow_hosts" in await web.fails(url, "refused")
    await web.fails(site.redirect("/", url), "refused")
    assert decoy.connections == 0
    control = decoy.url() if "::" in host else url  # not every machine has IPv6 sockets
    assert b"secret" in (await web.get(control, allow_hosts=(f"{PRIVATE}/32",))).body


async def test_the_system_resolver_and_the_real_table(site):
    url, real = site.url("/", "localhost"), Client()
    site.add("/", "local")
    for hosts in (), ("127.0.0.2/32",):
        with pytest.raises(WebError, match="allow_hosts"):
            await real.get(url, Policy(Settings(allow_hosts=hosts)), Trail())
    assert site.connections == 0
    reply = await real.get(url, Policy(Settings(allow_hosts=("localhost",))), trail := Trail())
    await real.close()
    assert (reply.body, trail.private) == (b"local", True)


async def test_dns_rebinding(site, twin):
    answers = iter([PUBLIC, PRIVATE])

    async def moving(host):
        return [ip_address(next(answers))]

    web = Web()
    web.client = Client(resolve=moving)
    site.add("/", "public", headers={"Connection": "close"})
    assert (await web.get(site.url("/", "a.test"))).body == b"public"
    await web.fails(site.url("/", "a.test"), "refused")
    await web.client.close()
    assert twin.connections == 0


async def test_the_private_half_of_an_answer_is_not_tried_when_the_public_half_is_down(web, decoy):
    web.dns["a.test"] = [PRIVATE, PUBLIC]
    assert "No connection" in await web.fails(decoy.url("/", "a.test"), "network")
    assert decoy.connections == 0


async def test_the_next_address_is_tried(web, decoy):
    web.dns["inside.test"] = ["127.0.0.3", PRIVATE]
    assert (await web.get(decoy.url("/", "inside.test"), allow_hosts=("inside.test",))).body


async def test_parallel_fetches_keep_their_own_addresses(web, site, twin):
    site.add("/", "public")
    urls = [site.url("/", host) for host in ["a.test", "inside.test"] * 10]
    replies = await asyncio.gather(*(web.get(url, allow_hosts=("inside.test",)) for url in urls))
    assert [reply.body for reply in replies] == [b"public", b"private"] * 10


async def test_a_public_page_never_leads_into_an_allowed_host(web, site, decoy):
    allowed = {"allow_hosts": (decoy.host,)}
    inward = site.redirect("/", decoy.url())
    assert "A public page led" in await web.fails(inward, "refused", **allowed)
    await web.fails(decoy.url(), "refused", trail=Trail(public_only=True), **allowed)
    assert decoy.connections == 0
    await web.fails(decoy.redirect("/out", inward), "refused", **allowed)
    assert [request.path for request in decoy.requests] == ["/out"]
    assert (await web.get(decoy.redirect("/within", "/"), **allowed)).url == decoy.url()


async def test_a_pooled_connection_serves_only_the_rules_that_allowed_it(web, site, twin):
    url = site.url("/", "inside.test")
    site.add("/", "public")
    for setting in "allow_hosts", "fake_ip_ranges":
        web.dns["inside.test"] = [PRIVATE]
        assert (await web.get(url, **{setting: (f"{PRIVATE}/32",)})).body == b"private"
        await web.fails(url, "refused")
        web.dns["inside.test"] = ["127.0.0.3"]
        await web.fails(url, "network", **{setting: ("127.0.0.3/32",)})
        web.dns["inside.test"] = [PUBLIC]
        assert (await web.get(url, **{setting: ()})).body == b"public"
    assert len(twin.requests) == 2


async def test_host_lists_apply_to_every_hop_before_its_look_up(web, site):
    site.redirect("/", site.url("/b", "b.test"))
    url = site.url("/", "a.test")
    assert "deny_hosts" in await web.fails(url, "refused", deny_hosts=("b.test",))
    assert "only_hosts" in await web.fails(url, "refused", only_hosts=("a.test",))
    assert web.lookups == ["a.test", "a.test"]


async def test_a_connection_is_used_again(web, site):
    site.add("/", "page")
    for _ in range(3):
        await web.get(site.url("/", "a.test"))
    assert site.connections == 1


async def test_a_name_that_is_not_found(web):
    assert "gone.test was not found" in await web.fails("https://gone.test/", "network")


# Redirects, headers and cookies


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
async def test_a_relative_redirect(web, site, status):
    end = site.add("/docs/b?x=1", "end")
    start = site.add("/docs/a", "moved", status=status, headers={"Location": "b?x=1#part"})
    reply = await web.get(start, trail=(trail := Trail()))
    assert (reply.url, reply.body, trail.hops) == (end, b"end", (start, end))


@pytest.mark.parametrize(
    ("location", "path"),
    [
        (b"/caf\xe9", "/caf%E9"),
        ("/café".encode(), "/caf%C3%A9"),
        (b"/a b%2Fc?q=%26+d \t", "/a%20b%2Fc?q=%26+d"),
    ],
)
async def test_a_location_keeps_its_bytes(web, site, location, path):
    site.add(path, "end")
    url = raw(site, b"HTTP/1.1 302 Found\r\nLocation: " + location + b"\r\n\r\n", drip=b"x")
    assert (await web.get(url)).body == b"end"


async def test_ten_redirects_are_followed_and_no_more(web, site):
    for n in range(11):
        site.redirect(f"/{n}", f"/{n + 1}")
    site.add("/11", "end")
    assert (await web.get(site.url("/1"))).body == b"end"
    assert "redirects over 10" in await web.fails(site.url("/0"), "http")
    await web.fails(site.redirect("/loop", "/loop"), "http")


async def test_a_redirect_out_of_the_web_is_refused(web, site):
    assert "redirects to" in await web.fails(site.redirect("/", "file:///etc/passwd"), "refused")


async def test_headers_stay_with_their_origin(web, site):
    site.redirect("/1", "/2")
    site.redirect("/2", site.url("/3", "b.test"))
    site.redirect("/3", site.url("/4", "a.test"))
    await web.get(site.url("/1", "a.test"), {"Authorization": "token", "accept": "a/b"})
    assert [r.headers["Authorization"] for r in site.requests] == ["token", "token", None, None]
    assert site.requests[0].headers.get_all("Accept") == ["a/b"]


async def test_a_request_says_who_asks_and_nothing_of_the_user(web, site, home):
    (home / ".netrc").write_text("default login me password secret\n")
    await web.get(site.url("/#private-note", "a.test"))
    (request,) = site.requests
    assert request.path == "/"
    assert set(request.headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
    assert request.headers["User-Agent"].startswith("webtools/")


async def test_the_contact_in_force_is_in_the_user_agent(web, site):
    for contact in "", "me@example.org", "https://example.org/me":
        await web.get(site.url(), contact=contact)
        await web.client.call(site.url(), Settings(contact=contact), {})
        for request in site.requests[-2:]:
            ending = f"agents; {contact})" if contact else "agents)"
            assert request.headers["User-Agent"].endswith(ending)


async def test_cookies_last_for_one_fetch_and_one_site(web, site):
    site.redirect("/1", "/2", {"Set-Cookie": "seen=a/b==; Path=/"})
    site.redirect("/2", site.url("/3", "b.test"))
    await web.get(site.url("/1", "a.test"))
    await web.get(site.url("/4", "a.test"))
    assert [r.headers["Cookie"] for r in site.requests] == [None, "seen=a/b==", None, None]


async def test_an_odd_cookie_spoils_no_other(web, site):
    odd = [b"", b"=", b"a", b"n=caf\xe9", b'q="\\012"', b"p=1; Max-Age=" + b"9" * 400, b"path=1"]
    odd += [b"e=1; Expires=never; Domain=..", b'j={"a": 1}', b"k[]=1", b"good=1"]
    lines = b"".join(b"Set-Cookie: " + cookie + b"\r\n" for cookie in odd)
    await web.get(raw(site, b"HTTP/1.1 302 Found\r\nLocation: /\r\n" + lines + b"\r\n"))
    assert "good=1" in site.requests[1].headers["Cookie"]


async def test_a_trusted_endpoint_is_not_guarded_and_not_followed(web, decoy):
    decoy.redirect("/api", "/")
    reply = await web.client.call(decoy.url("/api"), Settings(), {"X-Key": "k"}, b"q=1")
    assert reply.status == 302
    assert [(r.method, r.body, r.headers["X-Key"]) for r in decoy.requests] == [
        ("POST", b"q=1", "k")
    ]
    await web.fails(decoy.url(), "refused")


# Certificates


async def test_a_company_ca(web, secure, ca_file):
    url = secure.url("/", "a.test")
    assert "ca_file" in await web.fails(url, "network")
    assert (await web.get(url, ca_file=ca_file)).body == b"secure"
    assert (await web.get(secure.url("/", "a.test."), ca_file=ca_file)).body == b"secure"
    await web.fails(url, "network")  # the pooled connection does not outlive the setting
    message = await web.fails(secure.url("/", "b.test"), "network", ca_file=ca_file)
    assert "mismatch" in message and "ca_file" not in message


async def test_a_missing_intermediate_is_told_from_an_unknown_root(web, authority, ca_file):
    leaf = authority.create_child_ca().issue_cert("a.test")
    stranger = trustme.CA()
    other = stranger.issue_cert("a.test")
    for key, chain, cause, wrong_cause in [
        (leaf, leaf.cert_chain_pems[:1], "intermediate", "company"),
        (other, [*other.cert_chain_pems, stranger.cert_pem], "company CA", "intermediate cert"),
    ]:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        pems = b"".join(pem.bytes() for pem in [key.private_key_pem, *chain])
        with trustme.Blob(pems).tempfile() as path:
            context.load_cert_chain(path)
        with Site(tls=context) as server:
            message = await web.fails(server.url("/", "a.test"), "network", ca_file=ca_file)
        assert f" {cause}" in message and f" {wrong_cause}" not in message


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system's store decides")
async def test_a_python_that_knows_no_authorities(web, secure, ca_file, home, monkeypatch, request):
    request.addfinalizer(environment._context.cache_clear)
    for name in "SSL_CERT_FILE", "SSL_CERT_DIR":
        monkeypatch.setenv(name, str(home / "absent"))
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", bundles := [])
    environment._context.cache_clear()
    assert "No certificate authority" in await web.fails(secure.url("/", "a.test"), "network")
    bundles.append(ca_file)  # where distributions keep theirs
    environment._context.cache_clear()
    assert (await web.get(secure.url("/", "a.test"))).body == b"secure"


async def test_a_ca_file_as_people_save_it(web, secure, authority, tmp_path):
    url, path, pem = secure.url("/", "a.test"), tmp_path / "ca", authority.cert_pem.bytes().decode()
    assert "is not a file" in await web.fails(url, "usage", ca_file=str(path))
    for data in b"", b"not a certificate":
        path.write_bytes(data)
        assert "no certificate" in await web.fails(url, "usage", ca_file=str(path))
    windows = f"# Société\n{pem}".replace("\n", "\r\n")
    for data in ssl.PEM_cert_to_DER_cert(pem), pem.encode("utf-8-sig"), windows.encode("utf-16"):
        path.write_bytes(data)
        assert (await web.get(url, ca_file=str(path))).body == b"secure"


async def test_https_to_a_plain_server(web, site):
    site.RequestHandlerClass = lambda peer, *_: peer.sendall(OK) or peer.recv(9999)
    assert "No secure connection" in await web.fails(f"https://a.test:{site.port}/", "network")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system's store decides")
@pytest.mark.parametrize("owns_process", [False, True])
def test_the_quick_start_keeps_the_system_authorities(ca_file, owns_process):
    script = f"""
from webtools.net import client, environment
client.Client.owns_process = {owns_process}
client.Client().transport
import aiohttp
for context in environment.tls_context(""), aiohttp.connector._SSL_CONTEXT_VERIFIED:
    print(len(context.get_ca_certs()))
"""
    variables = os.environ | {"SSL_CERT_FILE": ca_file}
    output = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert output.split() == ["1", "0" if owns_process else "1"]


# Proxies


async def test_a_proxy_tunnels_to_the_checked_address(web, proxy, secure, ca_file):
    assert (await web.get("https://a.test/", ca_file=ca_file)).body == b"secure"
    assert [(r.method, r.path) for r in proxy.requests] == [("CONNECT", f"{PUBLIC}:443")]
    assert secure.requests[0].headers["Host"] == "a.test"
    # The same address under another name must not borrow that tunnel's certificate.
    assert "mismatch" in await web.fails("https://b.test/", "network", ca_file=ca_file)


async def test_what_cannot_be_pinned_is_refused_and_names_proxy_dns(web, proxy, monkeypatch):
    assert "proxy_dns" in await web.fails("https://unknown.test/", "refused")
    assert "proxy_dns" in await web.fails("http://a.test/", "refused")
    await web.fails("https://inside.test/", "refused")
    monkeypatch.setattr(client, "PROXIED_LOOKUP_SECONDS", 0.01)
    web.client = Client(resolve=lambda host: asyncio.Future())
    assert "proxy_dns" in await web.fails("https://a.test/", "refused")
    assert proxy.connections == 0


async def test_proxy_dns_leaves_names_to_the_proxy_and_still_refuses_literals(web, proxy, ca_file):
    settings = {"proxy_dns": True, "ca_file": ca_file}
    proxy.add("http://a.test/", "plain")
    proxy.redirect("http://a.test/in", f"http://{PRIVATE}/")
    assert (await web.get("https://a.test/", **settings)).body == b"secure"
    assert (await web.get("http://a.test/", **settings)).body == b"plain"
    for url in "http://a.test/in", f"https://{PRIVATE}/", "http://localhost/", proxy.url():
        await web.fails(url, "refused", **settings)
    assert [r.path for r in proxy.requests] == ["a.test:443", "http://a.test/", "http://a.test/in"]
    assert web.lookups == []


async def test_a_host_in_no_proxy_gets_the_direct_guard(web, proxy, site, decoy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", ".test")
    site.add("/", "direct")
    assert (await web.get(site.url("/", "a.test"), proxy_dns=True)).body == b"direct"
    await web.fails(decoy.url("/", "inside.test"), "refused", proxy_dns=True)
    assert proxy.connections == decoy.connections == 0


async def test_a_proxy_password_goes_to_the_proxy_alone(web, proxy, secure, ca_file, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:s%40cret@{proxy.host}")
    await web.get("https://a.test/", {"Authorization": "token"}, ca_file=ca_file)
    assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic bWU6c0BjcmV0"
    assert "Authorization" not in proxy.requests[0].headers
    assert "Proxy-Authorization" not in secure.requests[0].headers


async def test_a_proxy_that_fails_is_named_without_its_password(web, proxy, monkeypatch):
    proxy.behind = None
    for address, words in [
        (proxy.host, "proxy_dns"),
        (f"127.0.0.4:{proxy.port}", "proxy cannot be reached"),
        ("127.0.0.3:port", "proxy cannot be reached"),
    ]:
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@{address}")
        message = await web.fails("https://a.test/", "network")
        assert words in message and "secret" not in message


async def test_a_proxy_reached_over_tls(web, secure, authority, ca_file, monkeypatch):
    with Site(tls=tls_for(authority, PUBLIC), behind=secure) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url(""))
        proxy.add("http://a.test/", "plain")
        assert (await web.get("https://a.test/", ca_file=ca_file)).body == b"secure"
        assert (await web.get("http://a.test/", ca_file=ca_file, proxy_dns=True)).body == b"plain"


async def test_a_trusted_endpoint_uses_the_proxy_by_name(web, proxy, ca_file):
    reply = await web.client.call("https://a.test/", Settings(ca_file=ca_file), {})
    assert (reply.body, proxy.requests[0].path) == (b"secure", "a.test:443")


# Bodies

ANSWERS = {
    "no length": b"HTTP/1.0 200 OK\r\n\r\npage",
    "no reason": b"HTTP/1.1 200\r\nContent-Length: 4\r\n\r\npage",
    "bare line feeds": b"HTTP/1.1 200 OK\nContent-Length: 4\n\npage",
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + b"\r\npage",
    "folded header": OK + b"X: a\r\n b\r\n\r\npage",
    "34 kB header": OK + b"Content-Security-Policy: " + b"a" * 34_000 + b"\r\n\r\npage",
    "200 headers": OK + b"Link: </a>\r\n" * 200 + b"\r\npage",
    "Latin-1 header": OK + b"Server: caf\xe9\r\nCache-Control: \xff\r\n\r\npage",
    "two types": OK + b"Content-Type: text/html\r\nContent-Type: text/html\r\n\r\npage",
    "trailer": OK + b"Transfer-Encoding: Chunked\r\n\r\n4;x=y\r\npage\r\n0\r\nX: y\r\n\r\n",
    "line end after the body": OK + b"Content-Length: 4\r\n\r\npage\r\n",
    "bytes after the body": OK + b"Content-Length: 4\r\n\r\npage<!-- cached -->\n\n\0",
    "bytes after the chunks": OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\npage\r\n0\r\n\r\nx",
    "hints, and bytes after": b"HTTP/1.1 103 Hints\n\n" + OK + b"Content-Length: 4\n\npage<p>",
    "two encodings": OK
    + b"Content-Encoding: gzip\r\n" * 2
    + b"\r\n"
    + gzip.compress(gzip.compress(b"page")),
}
CUT = {
    "length": OK + b"Content-Length: 9\r\n\r\npage",
    "chunks": OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\npage\r\n",
    "gzip": OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"page" * 99)[:-9],
}


@pytest.mark.parametrize("name", ANSWERS)
async def test_odd_but_real_answers(web, site, name):
    assert (await web.get(raw(site, ANSWERS[name]))).body == b"page"


async def test_a_body_of_no_length_over_tls(web, secure, ca_file):
    assert (await web.get(raw(secure, ANSWERS["no length"]), ca_file=ca_file)).body == b"page"


@pytest.mark.parametrize("name", CUT)
async def test_a_cut_body_is_an_error(web, site, name):
    assert "cut short" in await web.fails(raw(site, CUT[name]), "network")


async def test_a_reset_is_not_the_end_of_a_body(web, site):
    assert "cut short" in await web.fails(raw(site, OK + b"\r\npa", reset=True), "network")


@pytest.mark.parametrize("data", [b"", b"SSH-2.0\r\n", OK + b"Content-", OK + b"X: y\r\n" * 999])
async def test_what_is_not_http(web, site, data):
    assert "no valid HTTP" in await web.fails(raw(site, data), "network")


async def test_a_server_that_drops_idle_connections(web, site):
    url = raw(site, OK + b"Content-Length: 4\r\n\r\npage")
    assert [(await web.get(url)).body for _ in range(5)] == [b"page"] * 5


@pytest.mark.parametrize("size", [0, 5, 3_000_000])
@pytest.mark.parametrize(
    "surplus", [b"<!-- 2 ms -->", b"HTTP/1.", OK + b"Content-Length: 1\r\n\r\nx"]
)
async def test_surplus_bytes_spoil_neither_this_reply_nor_the_next(web, site, size, surplus):
    data = OK + b"Content-Length: %d\r\n\r\n" % size + b"a" * size + surplus
    site.routes["/"] = lambda handler: handler.wfile.write(data)
    for _ in range(3):
        assert (await web.get(site.url())).body == b"a" * size


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_several_dead_connections_in_the_pool(web, site, method):
    together = threading.Barrier(5)

    def once_a_connection(handler):
        if hasattr(handler, "used"):
            handler.close_connection = True
            return
        handler.used = True
        if site.connections <= 5:
            together.wait(5)
        handler.reply("page")

    async def fetch():
        data = b"q=1" if method == "POST" else None
        return (await web.client.call(site.url(), Settings(), {}, data)).body

    site.routes["/"] = once_a_connection
    await asyncio.gather(*(fetch() for _ in range(5)))
    assert await fetch() == b"page" and site.connections == 6


async def test_an_error_status_is_not_hidden_by_a_fault_in_its_body(web, site):
    start = b"HTTP/1.1 503 Busy\r\n"
    assert (await web.get(raw(site, start + b"\r\nWait."))).body == b"Wait."
    for rest, drip in (b"Content-Length: 9\r\n\r\n", b""), (b"\r\n", bytes(2**20)):
        reply = await web.get(raw(site, start + rest, drip=drip))
        assert (reply.status, reply.body) == (503, b"")
    bomb = b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(2**22))
    assert (await web.get(raw(site, start + bomb))).body == b""


async def test_an_announced_size_is_refused_without_the_download(web, site):
    for size in limits.MAX_TEXT + 1, 2**40:
        url = raw(site, OK + b"Content-Length: %d\r\n\r\n" % size + b"a" * 2000, drip=b"a")
        assert "over the limit" in await web.fails(url, "too_large")


async def test_endless_chunks_and_bombs_are_refused(web, site):
    chunk = b"400000\r\n" + bytes(0x400000) + b"\r\n"
    await web.fails(raw(site, OK + b"Transfer-Encoding: chunked\r\n\r\n", drip=chunk), "too_large")
    bomb = gzip.compress(bytes(2**22)) * 256
    await web.fails(site.add("/", bomb, headers={"Content-Encoding": "gzip"}), "too_large")


async def test_a_pdf_may_be_larger_than_text(web, site):
    pdf = b"%PDF-1.7" + bytes(limits.MAX_TEXT)
    assert len((await web.get(site.add("/", pdf, "application/octet-stream"))).body) == len(pdf)


# Deadlines and cancellation


@pytest.mark.parametrize(
    ("start", "drip"),
    [(OK + b"X: ", b"a"), (OK + b"\r\n", b"a"), (b"", b"HTTP/1.1 103 Early Hints\r\n\r\n")],
)
async def test_a_deadline_ends_a_drip_and_spoils_no_other_fetch(web, site, start, drip):
    slow = asyncio.create_task(asyncio.wait_for(web.get(raw(site, start, drip=drip)), 0.1))
    assert (await web.get(site.add("/", "quick"))).body == b"quick"
    with pytest.raises(TimeoutError):
        await slow


def test_a_look_up_that_hangs_does_not_hold_the_loop(monkeypatch):
    released, ended = threading.Event(), threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [released.wait(5), ended.set()][2:])
    with pytest.raises(TimeoutError):
        fetch = Client().get("https://a.test/", Policy(Settings()), Trail())
        asyncio.run(asyncio.wait_for(fetch, 0.05))
    assert not ended.is_set()
    released.set()


@pytest.mark.skipif(sys.platform != "linux", reason="counts descriptors in /proc")
@pytest.mark.parametrize("way", ["plain", "tls", "tunnel"])
async def test_cancellation_at_any_moment_leaks_nothing(web, site, secure, ca_file, way, request):
    if way == "tunnel":
        request.getfixturevalue("proxy")
    server, rng = site if way == "plain" else secure, random.Random(5)
    url = raw(server, OK + b"\r\n", drip=b"a")

    def descriptors():
        return len(list(Path("/proc/self/fd").iterdir()))

    before = descriptors()
    for _ in range(60):
        task = asyncio.create_task(web.get(url, ca_file=ca_file))
        for _ in range(rng.randrange(25)):
            await asyncio.sleep(rng.choice([0, 0, 0.0005]))
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    async with asyncio.timeout(5):
        while descriptors() > before:  # the servers' ends close a moment later
            await asyncio.sleep(0.01)
    server.add("/", "fine")
    assert (await web.get(server.url("/", "a.test"), ca_file=ca_file)).body == b"fine"
