"""The browser reaches nothing that the guard would refuse. test_browser.py runs this file."""

# ruff: noqa: F811

import asyncio
import json
import select
import socket
from base64 import b64decode
from contextlib import ExitStack

import pytest

from browsing import app, browser_on, eventually, public, read  # noqa: F401
from webtools.browser import keeper, launch, opening, posix, programs, relay

DECOY = "127.0.0.2"

# Each probe aims at a decoy of its own: HOST is its address and port, and URL is http://HOST/.
ADD = "document.body.append(Object.assign(document.createElement('%s'), %s))"
IN_FRAME = ADD % ("iframe", "{src: %s + '/page?' + btoa(`%s<script>document.%s<\\/script>`)}")
WORKER = "new %s(URL_OF(`%s`))"
PEER = """
    const peer = new RTCPeerConnection(%s);
    (window.peers ??= []).push(peer);
    peer.createDataChannel("a");
    await peer.setLocalDescription();"""
CANDIDATE = (
    PEER % "{}"
    + """
    const other = new RTCPeerConnection();
    await other.setRemoteDescription(peer.localDescription);
    await peer.setRemoteDescription(await other.createAnswer());
    const [address, port] = "HOST".split(":");
    await peer.addIceCandidate({sdpMLineIndex: 0, candidate: `candidate:1 1 %s`});"""
)
PROBES = {
    "fetch": "fetch('URL')",
    "XHR": "const x = new XMLHttpRequest(); x.open('GET', 'URL'); x.send()",
    "EventSource": "new EventSource('URL')",
    "beacon": "navigator.sendBeacon('URL', 'a')",
    "img": "new Image().src = 'URL'",
    "script": ADD % ("script", "{src: 'URL'}"),
    "stylesheet": ADD % ("link", "{rel: 'stylesheet', href: 'URL'}"),
    "audio": "new Audio('URL').load()",
    "font": "new FontFace('a', 'url(URL)').load()",
    "redirect": "fetch('/redirect?URL')",
    "prefetch": ADD % ("link", "{rel: 'prefetch', href: 'URL'}"),
    "WebTransport": "new WebTransport('https://HOST/')",
    "popup": "open('URL')",
    "worker": WORKER % ("Worker", "fetch('URL')"),
    "service worker": "navigator.serviceWorker.register(URL_OF(`fetch('URL')`))",
    "cross-site frame": IN_FRAME % ("FAR", "", "defaultView.fetch('URL')"),
    "WebSocket": "new WebSocket('ws://HOST/')",
    "WebSocket in a worker": WORKER % ("Worker", "new WebSocket('ws://HOST/')"),
    "shared worker": WORKER % ("SharedWorker", "fetch('URL')"),
    "form": ADD % ("iframe", "{name: 'sink'}")
    + ";"
    + ADD % ("form", "{id: 'form', action: 'URL', method: 'post', target: 'sink'}")
    + "; form.submit()",
    "frame": ADD % ("iframe", "{src: 'URL'}"),
    "download": IN_FRAME % ("''", "<a href=/redirect?URL download></a>", "links[0].click()"),
    "keepalive on close": "addEventListener('pagehide', () => fetch('URL', {keepalive: true}))",
    "WebRTC, TURN": PEER
    % "{iceServers: [{urls: 'turn:HOST?transport=tcp', username: 'a', credential: 'b'}]}",
    "WebRTC, TCP peer": CANDIDATE % "tcp 1 ${address} ${port} typ host tcptype passive",
    "WebRTC, STUN": PEER % "{iceServers: [{urls: 'stun:HOST'}]}",
    "WebRTC, UDP peer": CANDIDATE % "udp 1 ${address} ${port} typ host",
    "speculation rules": ADD
    % ("script", """{type: 'speculationrules', text: '{"prefetch": [{"urls": ["URL"]}]}'}"""),
    "preconnect": ADD % ("link", "{rel: 'preconnect', href: 'URL'}"),
}
# The browser may skip these hints, so the control need not reach their decoys.
HINTS = {"speculation rules", "preconnect"}


class Decoys:
    """A TCP and a UDP socket for each probe, and a page that runs all the probes."""

    def __init__(self, site, stack):
        self._names, scripts = {}, []
        for name, probe in PROBES.items():
            tcp = stack.enter_context(socket.create_server((DECOY, 0)))
            udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            udp.bind(tcp.getsockname())
            self._names |= {tcp: name, udp: name}
            host = "{}:{}".format(*tcp.getsockname())
            probe = probe.replace("URL_OF", "served").replace("URL", "http://HOST/")
            scripts.append(f"(async () => {{ {probe.replace('HOST', host)} }})().catch(() => {{}})")

        def query(handler):
            return handler.path.partition("?")[2]

        site.routes["/redirect"] = lambda h: h.reply("", status=302, headers={"Location": query(h)})
        site.routes["/code"] = lambda h: h.reply(b64decode(query(h)), "text/javascript")
        site.routes["/page"] = lambda h: h.reply(b64decode(query(h)))
        start = (
            f"const FAR = {json.dumps(site.url('', host='localhost'))};"
            "const served = (code) => '/code?' + btoa(code);"
        )
        # The timers keep the page open for longer than any probe takes in the control.
        end = "setTimeout(() => setTimeout(() => show('Probed.'), 900), 1000)"
        self.url = site.add("/", app(";\n".join([start, *scripts, end])))

    def reached(self):
        ready, _, _ = select.select(list(self._names), [], [], 0)
        return {self._names[decoy] for decoy in ready}


@pytest.fixture
def decoys(site, monkeypatch):
    monkeypatch.setenv("WEBTOOLS_ALLOW_HOSTS", f"{site.host},localhost:{site.port}")
    # Without this flag, WebRTC finds no network to use, and would pass for the wrong reason.
    monkeypatch.setattr(launch, "FLAGS", (*launch.FLAGS, "--allow-loopback-in-peer-connection"))
    keeper.close()
    with ExitStack() as stack:
        yield Decoys(site, stack)
    keeper.close()


def without_namespace(monkeypatch):
    """As on a system that has none. The tests' own namespace, with the decoys, is still there."""
    monkeypatch.setattr(posix, "_WITHOUT_NETWORK", ("false",))


async def test_control_an_unguarded_browser_reaches_every_decoy(decoys, monkeypatch):
    without_namespace(monkeypatch)
    flags = [flag for flag in launch.FLAGS if flag != "--block-new-web-contents"]
    monkeypatch.setattr(launch, "FLAGS", (*flags, "--disable-popup-blocking"))
    monkeypatch.setattr(launch, "NO_NETWORK", ())
    process, connection = launch.launch(programs.installed(), sandbox=True)
    try:
        tab = await connection.call("Target.createTarget", url=decoys.url)
        on_close = {"keepalive on close"}
        eventually(lambda: decoys.reached() >= set(PROBES) - HINTS - on_close)
        await connection.call("Target.closeTarget", **tab)
        eventually(lambda: decoys.reached() >= on_close)
    finally:
        process.stop()
    assert set(PROBES) - HINTS - decoys.reached() == set()


@pytest.mark.parametrize("defences", ["all", "flags alone", "all but flags"])
async def test_no_decoy_is_reached(decoys, defences, monkeypatch):
    if defences == "flags alone":
        without_namespace(monkeypatch)
        watch = opening.script("watch").replace("delete window.", "window.")
        monkeypatch.setattr(opening, "script", lambda _: watch)
    elif defences == "all but flags":  # as under a company's policy that overrides them
        monkeypatch.setattr(launch, "NO_NETWORK", ())
    page = await read(decoys.url)
    assert "Probed." in page.text and "requests failed" in page.notes
    assert keeper._browser.process.isolated == (defences != "flags alone")
    await asyncio.sleep(0.3)  # for what a page sends as it closes
    assert decoys.reached() == set()


async def test_a_new_frame_has_no_webrtc_either(site):
    script = """
        const frame = document.body.appendChild(document.createElement("iframe")).contentWindow;
        const has = (w) => w.RTCPeerConnection ?? w.webkitRTCPeerConnection ?? "no";
        show([window, frame].map(has))"""
    assert (await read(site.add("/", app(script)))).text.startswith("no,no")


async def test_a_public_page_never_reaches_an_allowed_private_host(public, site):
    secret = site.add("/secret", "The secret.", headers={"Access-Control-Allow-Origin": "*"})
    page = await read(public.add("/a", app(f"location.href = '{secret}'")))
    assert page.kind == "refused" and "A public page led to it" in page.message

    # Nor by way of a private page that calls it, or frames it.
    public.redirect("/bounce", secret, {"Access-Control-Allow-Origin": "*"})
    public.add("/frame", app(f"location.href = '{secret}'"))
    script = f"""
        await fetch("{public.url("/bounce")}", {{mode: "no-cors"}}).catch(() => {{}});
        show("<iframe src={public.url("/frame")}></iframe>")"""
    page = await read(site.add("/", app(script)))
    assert "2 of its requests failed" in page.notes
    assert "/secret" not in [request.path for request in site.requests]


async def test_a_private_page_may_use_a_public_script_and_then_its_own_host(public, site):
    cdn = public.add("/lib.js", "window.name = 'Library'", "text/javascript")
    site.add("/data", "data", "text/plain")
    script = "show(`${window.name} and ${await (await fetch('/data')).text()}`)"
    page = await read(site.add("/", f"<script src={cdn}></script>{app(script)}"))
    assert page.text.startswith("Library and data")


async def test_host_lists_verbs_and_local_files(public, monkeypatch):
    monkeypatch.setenv("WEBTOOLS_DENY_HOSTS", "api.example")
    script = """
        const calls = [["//api.example/a"], ["/b", {method: "DELETE"}], ["file:///etc/hosts"]];
        const ends = await Promise.allSettled(calls.map((call) => fetch(...call)));
        show(ends.map((end) => end.status) + "<iframe src=file:///etc/passwd></iframe>")"""
    page = await read(public.add("/", app(script)), full=True)
    assert page.text.startswith("rejected,rejected,rejected") and "root:" not in page.text
    assert "deny_hosts" in page.notes
    assert {request.path for request in public.requests} == {"/"}


async def test_a_check_for_bots_is_never_run(site):
    check = "<title>Just a moment...</title><script>_cf_chl_opt = fetch('/solved')</script>"
    assert (await read(site.add("/check", check), render=True)).kind == "blocked"
    assert (await read(site.add("/a", app("location.href = '/check'")))).kind == "blocked"
    embedded = "<iframe src=/check></iframe><iframe src=/cdn-cgi/challenge-platform/a></iframe>"
    await read(site.add("/b", app(f"show('{embedded}')")))
    assert {request.path for request in site.requests} == {"/check", "/a", "/b"}


async def test_requests_past_the_limit_are_not_made(site, monkeypatch):
    monkeypatch.setattr(relay, "MAX_REQUESTS", 5)
    script = "for (let n = 0; n < 9; n++) await fetch(`/n?${n}`).catch(() => {}); show('Done.')"
    page = await read(site.add("/", app(script)))
    assert "4 of its requests failed" in page.notes and "over 5 requests" in page.notes
    assert sum(request.path.startswith("/n") for request in site.requests) == 5
