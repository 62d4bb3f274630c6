"""Pages are read as they are drawn. test_browser.py runs this file."""

# ruff: noqa: F811

import pytest

import webtools
from browsing import FILLER, app, browser_on, public, read  # noqa: F401
from webtools.base.settings import load
from webtools.browser import checkup


async def test_https_with_a_proxy_a_company_ca_cookies_and_a_call_to_another_origin(public):
    def api(handler):
        allowed = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}
        handler.reply(b"Echo: " + handler.body, "text/plain", headers=allowed)

    public.routes["/api"] = api
    public.routes["/me"] = lambda handler: handler.reply(handler.headers.get("Cookie", "none"))
    script = """
        const post = {method: "POST", body: "größe", headers: {"X-Key": "1"}};
        const echo = await (await fetch("https://api.example/api", post)).text();
        const foreign = await fetch("https://api.example/me").then(() => "read", () => "kept out");
        show(`${echo}; ${await (await fetch("/me")).text()}; ${foreign}`)"""
    url = public.add("/", app(script), headers={"Set-Cookie": "visit=7"})
    page = await read(url)
    assert "Echo: größe; visit=7; kept out" in page.text and not page.notes
    assert all(r.headers["User-Agent"].startswith("webtools/") for r in public.requests)

    later = await read(public.add("/later", app('show(await (await fetch("/me")).text())')))
    assert later.text.startswith("none")


async def test_shadow_roots_slots_and_hidden_text(site):
    site.add("/a.css", ".draft { display: none }", "text/css")
    script = """
        customElements.define("x-note", class extends HTMLElement {
          connectedCallback() {
            this.attachShadow({mode: "closed"}).innerHTML =
              "Set <slot name=key></slot> before <slot></slot> starts.";
          }
        });
        show(`<x-note>the broker<b slot=key>TOKEN</b><i slot=none>Unslotted</i></x-note>
          <div class=draft><pre>Withdrawn</pre></div><div class=draft role=tabpanel>Second tab</div>
          1 &lt; 2 &amp;amp; <a href=/b>more</a>`)"""
    url = site.add("/", "<link rel=stylesheet href=a.css>" + app(script))
    page = await read(url, links="urls", full=True)
    assert "Set TOKEN before the broker starts." in page.text.replace("*", "")
    assert f"1 < 2 &amp; [more]({site.url('/b')})" in page.text
    assert "Second tab" in page.text
    assert "Withdrawn" not in page.text and "Unslotted" not in page.text


async def test_frames_of_any_site_are_read_in_place(public):
    public.add("/in/far", app("show(`Far: ${typeof RTCPeerConnection}. <a href=x>Link</a>`)"))
    public.add("/near", app('show("Near text.")'))
    public.add("/pixel", "<p>Tracker")
    frames = (
        "<iframe src=/near></iframe><p>Between.</p><iframe src=https://api.example/in/far></iframe>"
        "<iframe src=/pixel width=20 height=20></iframe>"
    )
    text = (await read(public.add("/", app(f"show(`{frames}`)")), links="urls", full=True)).text
    assert text.index("Near text.") < text.index("Between.") < text.index("Far: undefined.")
    assert "[Link](https://api.example/in/x)" in text and "Tracker" not in text


async def test_lazy_content_below_a_screen_high_banner_and_after_a_timer(site):
    site.add("/more", "Archives are kept for 19 weeks.", "text/plain")
    script = """
        show("<div style='height: 150vh'></div><p id=end></p>");
        new IntersectionObserver(([seen]) => seen.isIntersecting && setTimeout(async () => {
          end.textContent = await (await fetch("/more")).text();
        }, 400)).observe(end)"""
    assert "19 weeks" in (await read(site.add("/", app(script)))).text


async def test_a_worker_and_a_placeholder_are_waited_for(site):
    site.add("/w.js", "setTimeout(() => postMessage('Late answer.'), 300)", "text/javascript")
    script = """
        show("<span id=place></span>");
        new Worker("w.js").onmessage = ({data}) => {
          place.innerHTML = "<span class=Spinner>.</span>";
          setTimeout(() => place.textContent = data, 1100);
        }"""
    assert "Late answer." in (await read(site.add("/", app(script)))).text


async def test_what_cannot_be_read_is_named(site):
    script = """
        new WebSocket("ws://" + location.host);
        show("<table aria-rowcount=90><tr><td>First</table><div style='height: 900vh'></div>")"""
    notes = (await read(site.add("/", app(script)))).notes
    assert all(gap in notes for gap in ("WebSocket", "rows in view", "scrolled further"))


async def test_an_editor_gives_its_whole_text_or_a_note(site):
    script = """
        show("<div class=CodeMirror id=a>in view</div><div class=cm-editor>some lines</div>");
        a.CodeMirror = {getValue: () => "in view\\n    out of <view>"}"""
    page = await read(site.add("/", app(script)))
    assert "```\nin view\n    out of <view>\n```" in page.text
    assert "editor shows only some" in page.notes


async def test_each_hash_route_is_a_page_of_its_own(public):
    url = public.add("/", app("alert('Hello'); show(`Route ${location.hash}.`)"))
    async with webtools.Session() as web:
        pages = (await web.extract(urls=[f"{url}#/one", f"{url}#/two"])).pages
        requests = len(public.requests)
        again = (await web.extract(urls=[f"{url}#/one"])).pages[0]
    assert [page.text.partition(".")[0] for page in pages] == ["Route #/one", "Route #/two"]
    assert again.text == pages[0].text and len(public.requests) == requests


async def test_a_page_that_looks_complete_is_rendered_only_on_request(site):
    added = f"<script>document.body.innerHTML += `<p>Drawn {{1}}{FILLER}`</script>"
    url = site.add("/", f"<h1>Guide</h1>{FILLER}{added}")
    assert "Drawn" not in (await read(url)).text
    assert "Drawn" in (await read(url, render=True)).text


async def test_scripts_that_lead_on_to_a_page_a_file_or_an_error(site):
    site.add("/new", app('show("The new page.")'))
    site.add("/notes.txt", "A plain file.", "text/plain")
    pages = [
        await read(site.add("/", app(f'location.replace("{path}")')))
        for path in ("/new", "/notes.txt", "/gone")
    ]
    assert (pages[0].url, pages[0].text[:13]) == (site.url("/new"), "The new page.")
    assert (pages[1].url, pages[1].text) == (site.url("/notes.txt"), "A plain file.")
    assert pages[2].kind == "http" and "404" in pages[2].message


@pytest.mark.parametrize(
    ("body", "expected"),
    [("", "stays empty"), ("<p>Version 2.4.1 is the latest, and has been since May. " * 3, "less")],
)
async def test_scripts_that_draw_nothing(site, body, expected):
    page = await read(site.add("/", f"<body>{body}<script>document.body.innerHTML = ''</script>"))
    assert expected in page.message + page.notes
    assert ("2.4.1" in page.text) == bool(body)


async def test_the_doctor_renders_a_page():
    lines, well = await checkup.check(load())
    assert well and "rendered a test page" in lines[1] and "Sandbox: on" in lines[2]
