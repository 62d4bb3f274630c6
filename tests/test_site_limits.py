"""Search inside a site: who is asked, what may be reached, and how hard a site is pressed."""

import random
import re
import socket
import threading

import pytest

from duckduckgo import BLOCK_PAGE
from manual import many_pages, page, paths, publish
from webtools.base.errors import WebError
from webtools.search.site import robots

VAGUE = "gadget calibration"  # every page of `many_pages` has a little of it


async def failure(web, query, site):
    with pytest.raises(WebError) as raised:
        await web.search(query, site=site)
    return raised.value


@pytest.fixture
def docs(hosts):
    """A public site, docs.example."""
    hosts.add("docs.example/", page("Home", "Tunnels", "About tunnels."), content_type="text/html")
    return hosts


@pytest.mark.parametrize("site_given", ["https://docs.example", "docs.example/"])
async def test_a_scheme_or_a_path_asks_no_provider(web, site, hits, docs, site_given):
    found = await web.search("tunnels", site=site_given)
    assert found.provider == "site" and found.results and not site.requests


async def test_a_bare_domain_is_searched_inside_once_the_providers_fail(web, site, hits, docs):
    hits("https://docs.example/a")
    assert (await web.search("proxy", site="docs.example")).provider == "duckduckgo"
    assert not docs.server.requests
    site.add("/ddg", BLOCK_PAGE, status=202)
    found = await web.search("tunnels", site="docs.example")
    assert found.provider == "site" and found.results and "No provider answered" in str(found)
    error = await failure(web, "tunnels", "gitlab.com")
    assert error.kind == "blocked" and "inside gitlab.com failed too" in error.message


async def test_a_private_sites_query_reaches_no_provider(web, site, hits, monkeypatch):
    publish(site, base="/")
    for query, given in [("compiler", site.host), (f"compiler site:{site.host}", None)]:
        assert "install" in (await web.search(query, site=given)).results[0].url
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: look_up("127.0.0.2", *a, **k))
    for name in ("wiki.internal", "wiki", "127.0.0.2", "wiki.company.example"):
        assert (await failure(web, "secret", name)).kind == "refused"
    assert (await failure(web, "secret site:wiki.company.example", None)).kind == "refused"
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    assert (await failure(web, "secret", "wiki.corp")).kind == "network"
    assert not any(path.startswith("/ddg") for path in paths(site))


async def test_the_guard_covers_the_start_and_every_redirect(web, site, decoy):
    assert (await failure(web, "secret", decoy.url())).kind == "refused"
    home = publish(site)
    for path in ("/docs/install.html", "/llms.txt"):
        site.redirect(path, decoy.url())
    assert "could not be read: 1" in str(await web.search("compiler; proxy", site=home))
    assert not decoy.connections


async def test_the_host_lists_and_direct_urls_cover_a_site_that_was_kept(web, site, monkeypatch):
    home = publish(site)
    await web.search("compiler", site=home)
    site.requests.clear()
    for name, value in [
        ("DENY_HOSTS", "127.0.0.1"),
        ("ONLY_HOSTS", "a.example"),
        ("DIRECT_URLS", "false"),
    ]:
        with monkeypatch.context() as patch:
            patch.setenv(f"WEBTOOLS_{name}", value)
            error = await failure(web, "compiler", home)
            assert error.kind == "refused" and name.lower() in error.message
    assert not site.requests
    monkeypatch.setenv("WEBTOOLS_DIRECT_URLS", "false")
    web.allow_urls(f"See {home}")
    assert (await web.search("compiler", site=home)).results


async def test_what_a_public_site_names_never_reaches_a_private_host(web, site, public):
    home = publish(public, headers={"Cache-Control": "no-store"})
    for name in ("install", "guide/retries"):
        public.add(
            f"/docs/{name}.html", page("Compiler", head=name), headers={"Cache-Control": "no-store"}
        )
    public.redirect("/docs/guide/proxies.html", site.add("/secret", page("Proxy")))
    hit, *_ = await web.search("compiler; proxy", site=home)
    [lost] = await web.extract(urls=[f"{home}guide/proxy.html"])
    public.redirect("/docs/install.html", site.url("/secret"))
    public.redirect("/docs/guide/retries.html", site.url("/secret"))
    pages = await web.extract(result_numbers=[hit.number, lost.suggestions[0].number])
    assert [each.error.kind for each in pages] == ["refused", "refused"]
    assert (await failure(web, "x", public.redirect("/in/", site.url("/")))).kind == "refused"
    assert not site.requests


async def test_robots_txt_binds_the_pages_that_are_chosen_but_not_the_start(web, site):
    home = publish(site)
    site.add("/robots.txt", "User-agent: *\nDisallow: /docs/$\nDisallow: /*/retries", "text/plain")
    site.redirect("/docs/guide/proxies.html", "/docs/guide/retries.html")
    found = await web.search("compiler; backoff_factor", site=home)
    assert "install" in found.results[0].url and "robots.txt rules some pages out" in str(found)
    assert "/docs/guide/retries.html" not in paths(site)


@pytest.mark.parametrize(
    ("rules", "status"), [("User-agent: webtools\nDisallow: /", 200), ("", 500)]
)
async def test_a_site_that_rules_all_out_is_not_walked(web, site, rules, status):
    home = many_pages(site, 3)
    site.add("/robots.txt", rules, "text/plain", status)
    assert "robots.txt" in (await failure(web, "zebra", home)).message
    assert paths(site) == ["/", "/robots.txt"]


def test_the_longest_matching_rule_of_our_group_decides():
    chance = random.Random(3)

    def word(letters):
        return "/" + "".join(chance.choices(letters, k=chance.randrange(6)))

    for _ in range(400):
        rules = [(word("ab/*") + chance.choice(["", "$"]), chance.random() < 0.5) for _ in range(4)]
        lines = [f"{'Allow' if allow else 'disallow'}: {rule} # why" for rule, allow in rules]
        text = ["User-agent: *", "Disallow: /", "User-agent: x", "USER-AGENT: WebTools/1", *lines]
        parsed = robots.parse("\r\n".join([*text, "User-agent: y", "Disallow: /"]).encode())
        path = word("ab/")
        matching = [(len(r), allow) for r, allow in rules if re.match(r.replace("*", ".*"), path)]
        assert parsed.allows(f"https://a.example{path}") == max(matching, default=(0, True))[1]


async def test_a_search_makes_at_most_24_requests_and_three_at_a_time(web, site):
    under_way, peaks = [], []
    three = threading.Event()

    def answer(handler):
        under_way.append(handler)
        peaks.append(len(under_way))
        if len(under_way) == 3:
            threading.Timer(0.05, three.set).start()  # a fourth has time to come
        three.wait(5)
        under_way.remove(handler)
        if "?" in handler.path:
            handler.reply(page(f"Gadget {handler.path}"))
        else:
            handler.reply("", status=302, headers={"Location": "?again"})

    found = await web.search(VAGUE, site=many_pages(site, 60, answer), max_results=20, read=5)
    assert len(site.requests) == 24 and max(peaks) == 3
    assert found.results[0].page.text and "could not be read" not in str(found)


@pytest.mark.parametrize(
    ("status", "headers", "said"),
    [(429, {"Retry-After": "0"}, "429"), (403, {"cf-mitigated": "challenge"}, "check for bots")],
)
async def test_a_search_stops_when_the_site_objects(web, site, status, headers, said):
    home = many_pages(site, 30, lambda handler: handler.reply("", status=status, headers=headers))
    found = await web.search(VAGUE, site=home)
    assert sum(path.startswith("/p") for path in paths(site)) <= 3
    assert "ended early" in str(found) and said in str(found) and "read 0 of" in str(found)


async def test_one_deadline_covers_a_search_and_what_was_read_is_kept(web, site, monkeypatch):
    home, over = publish(site), threading.Event()
    await web.search("compiler", site=home)
    site.routes["/docs/guide/proxies.html"] = site.routes["/slow/"] = lambda _: over.wait(30)
    monkeypatch.setenv("WEBTOOLS_TIMEOUT", "1.5")
    found = await web.search("compiler; proxy", site=home)
    assert "install" in found.results[0].url and "The site was slow" in str(found)
    monkeypatch.setenv("WEBTOOLS_TIMEOUT", "0.2")
    assert (await failure(web, "compiler", site.url("/slow/"))).kind == "timeout"
    over.set()
