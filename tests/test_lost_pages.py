"""Addresses that lead to no page, or to another one, and what is offered for them."""

import threading

import pytest

from hosts import API
from manual import page, paths, publish, sitemap

FORM = '<form><input name="user"><input type="password" name="p"><button>Go</button></form>'
ADVICE = "<p>" + "Check that the path exists, and that the service may read it. " * 5


async def read(web, url):
    [result] = await web.extract(urls=[url])
    return result


@pytest.mark.parametrize(
    ("guess", "meant"),
    [
        ("guide/retry.html", "guide/retries.html"),
        ("old/part/proxies/", "guide/proxies.html"),
        ("guide/networks.html", "guide/proxies.html"),  # by its title
        ("installation.html", "install.html"),
        ("guide/banana-bread.html", None),
    ],
)
async def test_a_missing_page_offers_what_was_meant_and_opens_nothing(web, site, guess, meant):
    home = publish(site)
    lost = await read(web, home + guess)
    assert lost.error.kind == "http" and not lost.text
    if not meant:
        assert not lost.suggestions and "meant" not in str(lost)
        return
    best = lost.suggestions[0]
    assert best.url == home + meant and f"/docs/{meant}" not in paths(site)
    assert f"(@{best.number})" in str(lost) and lost.to_dict()["suggestions"][0]["url"] == best.url
    assert (await web.extract(result_numbers=[best.number]))[0].url == best.url


async def test_a_sitemap_gives_five_suggestions_at_most_and_is_read_once(web, site):
    site.add("/sitemap.xml", sitemap(site.url(f"/a/release-{n}") for n in range(9)))
    site.add("/", page("Home"))
    pages = await web.extract(urls=[site.url("/a/release"), site.url("/b/releases")])
    assert [len(each.suggestions) for each in pages] == [5, 5]
    assert paths(site).count("/sitemap.xml") == 1


async def test_the_folders_above_obey_robots_txt_and_direct_urls(web, site, monkeypatch):
    guess = publish(site) + "instal.html"
    site.add("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    assert not (await read(web, guess)).suggestions
    assert paths(site) == ["/docs/instal.html", "/robots.txt"]
    monkeypatch.setenv("WEBTOOLS_DIRECT_URLS", "false")
    await read(web, guess)
    assert paths(site)[2:] == ["/docs/instal.html"]


async def test_a_slow_site_costs_the_suggestions_but_not_the_error(web, site, monkeypatch):
    over = threading.Event()
    site.routes["/"] = lambda _: over.wait(30)
    monkeypatch.setattr("webtools.search.lost.SECONDS", 0.1)
    lost = await read(web, site.url("/gone"))
    assert "404" in lost.error.message and not lost.suggestions
    over.set()


async def test_a_repositorys_tree_is_fetched_once_and_mends_a_wrong_branch(web, hosts):
    files = ["src/net/client.py", "src/store.py", "docs/setup.md"]
    tree = {"tree": [{"path": path, "type": "blob"} for path in files]}
    hosts.add(f"{API}/repos/o/r/git/trees/main", tree)
    hosts.add(f"{API}/repos/o/r", {"default_branch": "main"})
    guesses = {
        "https://github.com/o/r/blob/main/src/client.py": files[:1],
        "https://github.com/o/r/blob/master/src/store.py": files[1:2],
        "https://raw.githubusercontent.com/o/r/master/docs/setup/index.md": files[2:],
        "https://github.com/o/r/blob/main/src/zebra.py": [],
    }
    for lost, meant in zip(await web.extract(urls=list(guesses)), guesses.values(), strict=True):
        offered = [each.url for each in lost.suggestions]
        assert offered == [f"https://github.com/o/r/blob/main/{path}" for path in meant]
    assert sum("/git/trees/" in path for path in paths(hosts.server)) == 2  # one for each branch


@pytest.mark.parametrize(
    ("markup", "kind"),
    [
        ("<title>Page Not Found | Acme</title><p>We could not find what you wanted.", "http"),
        ("<title>Acme</title><h1>Oops! That page can’t be found.</h1><p>Try a search.", "http"),
        ("<title>404</title><p>Nothing here.", "http"),
        ("<title>Sign in · Acme</title><h1>Welcome</h1>" + FORM, "blocked"),
        ("<title>ENOENT: file not found</title><h1>File not found</h1>" + ADVICE, None),
        ("<title>Page not found</title><h1>Page not found</h1>" + ADVICE * 4, None),
        ("<title>Page not found</title>" + ADVICE + "<pre>handler404 = view</pre>", None),
        ("<title>How to log in</title><h1>Log in</h1><p>Run acme login.", None),
        ("<title>News</title><h1>Version 2 is out</h1><p>Get it now.</p>" + FORM, None),
    ],
)
async def test_an_error_or_a_login_sent_as_a_page_is_no_page(web, site, markup, kind):
    home = publish(site)
    result = await read(web, site.add("/docs/instal.html", "<!doctype html>" + markup))
    assert (result.error and result.error.kind) == kind and bool(result.text) == (not kind)
    assert [each.url for each in result.suggestions] == [f"{home}install.html"] * (kind == "http")


@pytest.mark.parametrize(
    ("asked", "reached", "markup", "said"),
    [
        ("/docs/instal.html", "/docs/", None, "home page"),
        ("/blog/post", "/", "<p>Welcome.", "home page"),
        ("/acme/guide/gone", "/acme/", "<p>Welcome.", "home page"),
        ("/acme/gone", "/acme/", "<p>Welcome.", "folder above"),
        ("/wiki/a", "/login", "<h1>Acme</h1>" + FORM, "behind a login"),
        ("/wiki/a", "/sso/start?next=/wiki/a", "<p>Continue with Acme ID.", "behind a login"),
        ("/en/latest", "/", "<p>Welcome.", ""),
        ("/manual", "/docs/", None, ""),
        ("/topics/golang", "/go", "<p>About Go.", ""),
        ("/package/a/v/latest", "/package/a", "<p>Package A.", ""),
        ("/guide/old", "/#old", "<p>All on one page.", ""),
        ("/cli/signing-in", "/cli/login", "<p>Run acme login.", ""),
        ("/signin", "/login", "<title>Log in</title><h1>Log in</h1>" + FORM, ""),
    ],
)
async def test_a_redirect_home_or_to_a_login_says_so(web, site, asked, reached, markup, said):
    publish(site)
    if markup:
        site.add(reached.partition("#")[0], "<!doctype html>" + markup)
    result = await read(web, site.redirect(asked, reached))
    assert said in str(result) and bool(result.error) == (said not in ("", "folder above"))
    assert bool(result.suggestions) == (asked == "/docs/instal.html")
    assert said or "may be gone" not in str(result)
