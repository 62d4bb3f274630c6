"""Pages that need scripts, without a browser: how they are noticed, and read from their source."""

import json
import random

import pytest

import webtools
from webtools.formats import html
from webtools.formats.html import viewers

PAGE = "https://docs.example/api/"
SCRIPT = "<script src=app.js></script>"
MENU = "<header><nav><a href=/>Acme</a> <a href=/docs>Documentation</a></nav></header>"
FOOTER = "<footer><p>Copyright by Acme and its many contributors. All of their rights are reserved."
PROSE = "<p>A worker takes one job from its queue, and holds a lease on it while it runs. " * 8
SPEC = json.dumps(
    {
        "openapi": "3.0.3",
        "info": {"title": "Queues", "version": "1"},
        "paths": {
            f"/{name}": {
                "get": {"tags": ["q"], "operationId": name, "summary": f"Shows the {name}"}
            }
            for name in ("jobs", "leases")
        },
    }
)


@pytest.mark.parametrize(
    ("body", "need"),
    [
        (f"{MENU}<main></main>{SCRIPT}{FOOTER}", "shell"),
        (f"{MENU}<x-page></x-page>{SCRIPT}{FOOTER}", "shell"),
        (f"{MENU}<main><h1>News</h1><div hx-get=a></div></main>{SCRIPT}{FOOTER}", "shell"),
        (f"{MENU}<main><h1>{{{{ title }}}}</h1><p>{{{{ text }}}}</main>{SCRIPT}{FOOTER}", "shell"),
        (f"{MENU}<main><p>Loading…</main>{SCRIPT}{FOOTER}", "shell"),
        (f"<div class=spinner></div><p>Getting things ready{SCRIPT}", "shell"),
        ("<iframe src=inner></iframe>", "shell"),
        (f"<h1>All systems are working</h1><div id=chart></div>{SCRIPT}", "thin"),
        (f"<header><h1>Ada</h1><p>I write compilers.</header><div></div>{SCRIPT}", "thin"),
        (f"<p>Write {{{{ name }}}} where the name should go.{SCRIPT}", "thin"),
        ("<p>Version 2.4.1 is the latest.", ""),
        ("<p>Version 2.4.1 is the latest.<script type=application/ld+json>{}</script>", ""),
        (f"{MENU}<main>{PROSE}</main>{SCRIPT}{FOOTER}", ""),
    ],
)
def test_what_a_page_lacks_without_scripts(body, need):
    assert html.read(body.encode(), PAGE, "utf-8").scripts == need


def swagger(settings, before=""):
    return f"<div id=swagger-ui></div><script>{before}\nSwaggerUIBundle({{{settings}}})</script>"


@pytest.mark.parametrize(
    ("page", "url"),
    [
        (swagger("oauth2RedirectUrl: '/o', url: '/openapi.json'"), "/openapi.json"),
        (swagger("// url: 'old.json',\n /* url: 'older.json' */ url: `new.json`"), "/api/new.json"),
        (swagger(r'url: "/a\u002Db\/c"'), "/a-b/c"),
        (swagger("url: where", "const where = location.origin + '/v2.yaml'"), "/v2.yaml"),
        (swagger("url: `${window.location.origin}/v3`"), "/v3"),
        (swagger("url: '/spec'", "track({url: '/hit'})"), "/spec"),
        pytest.param(swagger("url: '/a'", f"say('{'a' * 3000} */*')"), "/a", id="long string"),
        (swagger("url: '/v' + version"), None),
        (swagger("url: `/v${version}.json`"), None),
        (swagger("url: 'https://petstore.swagger.io/v2/swagger.json'"), None),
        (swagger("url: 'file:///etc/passwd'"), None),
        (
            swagger(
                "urls: [{url: 'a', name: 'A'}, {url: 'b', name: 'B'}], 'urls.primaryName': 'B'"
            ),
            "/api/b",
        ),
        ("<base href=/v1/><redoc spec-url=spec.yaml></redoc>", "/v1/spec.yaml"),
        ("<script>Redoc.init('spec.yaml', {}, document.body)</script>", "/api/spec.yaml"),
        ("<rapi-doc spec-url=/spec></rapi-doc>", "/spec"),
        ("<script id=api-reference data-url=/spec></script>", "/spec"),
        ("""<script id=api-reference data-configuration='{"url":"/spec"}'></script>""", "/spec"),
        (
            "<script>Scalar.createApiReference('#app', {sources: [{url: '/spec'}]})</script>",
            "/spec",
        ),
        ("<p>Call SwaggerUIBundle({url: 'a'})<script>track({url: '/hit'})</script>", None),
        (f"{MENU}<h1>Demo</h1><iframe src=/inner></iframe>{FOOTER}", "/inner"),
        ("<frameset><frame src=text name=main><frame src=menu name=menu></frameset>", "/api/text"),
        ("<p>A video about leases.<iframe src=/video></iframe>", None),
        ("<div id=root></div><iframe src=/chat></iframe>", None),
        ("<body><noscript><iframe src=/a></iframe></noscript><iframe src=/b width=0>", None),
    ],
)
def test_where_the_source_is(page, url):
    source = viewers.find(page, PAGE, "")
    assert (source and source.url) == (url and f"https://docs.example{url}")


@pytest.mark.parametrize(
    ("settings", "fragment", "file", "anchor"),
    [
        ("", "", "/api/README.md", ""),
        ("", "/guide/", "/api/guide/README.md", ""),
        ("", "/guide/a.md?id=set-up", "/api/guide/a.md", "set-up"),
        ("homepage: 'start.md'", "/", "/api/start.md", ""),
        ("basePath: 'text'", "/a", "/api/text/a.md", ""),
        ("basePath: '/text/', ext: '.txt'", "/a", "/text/a.txt", ""),
        ("alias: {'/(': '/b', '/old/(.*)': '/new/$1'}", "/old/a", "/api/new/a.md", ""),
        ("routerMode: 'history'", "part", "/api/README.md", "part"),
    ],
)
def test_the_file_of_a_docsify_route(settings, fragment, file, anchor):
    route = viewers.find(f"<script>$docsify = {{{settings}}}</script>", PAGE, fragment).route
    assert (route.file, route.anchor) == (f"https://docs.example{file}", anchor)


def test_any_mixture_of_settings_gives_a_web_address_or_nothing():
    pieces = ["url:", "urls.primaryName:", "spec:", "configUrl=", "alias:", "basePath:", "$docsify"]
    pieces += ["'", '"', "`", "\\", "//", "/*", "{", "}", ",", "\n", "a", "'b'", "'//['", "'$9'"]
    pieces += ["'\\ud800'", "'javascript:x'", "Redoc.init(", "'(.*)':", "location.origin+"]
    generator = random.Random(14)
    for _ in range(1500):
        code = "".join(generator.choices(pieces, k=generator.randrange(12)))
        source = viewers.find(f"<redoc></redoc><script>{code}</script>", PAGE, "/a")
        assert source is None or source.route or source.url.startswith("http"), code


async def read(url, **arguments):
    async with webtools.Session() as web:
        return (await web.extract(urls=[url], **arguments)).pages[0]


@pytest.mark.parametrize(
    "settings",
    [
        "SwaggerUIBundle({url: 'spec'})",
        "SwaggerUIBundle({url: 'https://petstore.swagger.io/v2/swagger.json', configUrl: 'more'})",
        f'let options = {{"swaggerDoc": {SPEC}}}',
    ],
)
async def test_swagger_ui_is_read_from_what_its_own_script_names(site, settings):
    site.add("/spec", SPEC, "application/json")
    site.add("/more", '{"urls": [{"url": "/spec", "name": "default"}]}', "application/json")
    site.add("/start.js", settings, "text/javascript")
    scripts = "<script src=swagger-ui-bundle.js></script><script src=start.js></script>"
    url = site.add("/", f"<div id=swagger-ui></div>{scripts}")
    assert "Shows the jobs" in (await read(url)).text
    linked = await read(f"{url}#/q/leases")
    assert "Shows the leases" in linked.text and "Shows the jobs" not in linked.text


async def test_docsify_with_includes_links_and_its_sidebar(site):
    url = site.add("/d/", "<div id=app></div><script>$docsify = {loadSidebar: true}</script>")
    text = (
        "# Leases\n\nSee [limits](guide/limits.md#size).\n\n[a](part.md ':include')\n\n"
        "[b](a.py ':include :fragment=demo')\n\n[c](gone.md ':include')\n\n"
        "```\n[d](shown.md ':include')\n```\n"
    )
    site.add("/d/guide/leases.md", text, "text/markdown")
    site.add("/d/guide/part.md", "Retries stop after eleven tries.", "text/markdown")
    site.add("/d/guide/a.py", "one()\n### [demo]\ntwo()\n### [demo]\n", "text/plain")
    site.add("/d/_sidebar.md", "- [Start](/)\n- [Other](other.md)", "text/markdown")
    page = await read(f"{url}#/guide/leases", links="urls", full=True)
    assert f"[limits]({url}#/guide/limits?id=size)" in page.text
    assert "eleven tries" in page.text and "```py\ntwo()\n```" in page.text
    assert "[d](shown.md ':include')" in page.text and f"[Other]({url}#/other)" in page.text
    assert "1 of the files that it includes" in " ".join(page.notes)

    site.routes["/d/gone.md"] = lambda handler: handler.reply("<!doctype html><div id=app>")
    assert "has no file at" in (await read(f"{url}#/gone")).error.message


@pytest.mark.parametrize(
    "page",
    [
        "<redoc spec-url={}></redoc><script></script>",
        "<script>$docsify = {{homepage: '{}'}}</script>",
        "<iframe src={}></iframe>",
        "<link rel=alternate type=text/markdown href={}><script></script>",
    ],
)
async def test_a_source_passes_the_guard(site, decoy, page):
    result = await read(site.add("/", page.format(decoy.url("/"))))
    assert result.error.kind == "refused" and decoy.connections == 0


async def test_a_frame_may_hold_a_viewer_but_not_itself_for_ever(site):
    site.add("/spec", SPEC, "application/json")
    site.add("/viewer", f"<redoc spec-url=spec></redoc>{SCRIPT}")
    page = await read(site.add("/", "<iframe src=viewer></iframe>"))
    assert "Shows the jobs" in page.text and page.url == site.url("/spec")
    assert (await read(site.add("/loop", "<iframe src=loop></iframe>"))).error


@pytest.mark.parametrize(("body", "asks"), [("<div id=root></div>", True), ("<p>Short.", False)])
async def test_markdown_is_asked_for_only_in_place_of_a_shell(site, body, asks):
    def negotiate(handler):
        if handler.headers["Accept"] == "text/markdown":
            handler.reply("# Leases\n\n" + "A lease lasts 95 seconds. " * 9, "text/markdown")
        else:
            handler.reply(body + SCRIPT)

    site.routes["/"] = negotiate
    assert ("95 seconds" in (await read(site.url("/"))).text) == asks


async def test_without_a_browser_a_shell_fails_and_a_thin_page_has_one_note(site):
    shell = await read(site.add("/shell", f"{MENU}<main></main>{SCRIPT}{FOOTER}"))
    assert shell.error.kind == "unreadable" and 'browser = "auto"' in shell.error.message
    thin = await read(site.add("/thin", f"<p>Version 2.4.1 is the latest.{SCRIPT}"))
    assert thin.text == "Version 2.4.1 is the latest."
    assert ["`browser` setting" in note for note in thin.notes] == [True]
    complete = site.add("/complete", PROSE + SCRIPT)
    assert not (await read(complete)).notes
    assert "Ignored: render" in (await read(complete, render=True)).notes[0]
