"""Search inside a site: what it reads, and what it answers."""

import gzip
import json
import random

import pytest

import webtools
from hosts import API, SE
from manual import MARKERS, PAGES, many_pages, page, paths, publish, sitemap
from webtools.base.errors import WebError
from webtools.base.folders import cache_folder
from webtools.pages.visit import Visit
from webtools.search.site import indexes, jobs, sitemaps

QUERY = "backoff_factor attempts"


@pytest.mark.parametrize("maker", [maker for maker in MARKERS if maker != "plain"])
async def test_an_index_leads_to_the_section_that_answers(web, site, maker):
    found = await web.search(QUERY, site=publish(site, maker), read=1)
    first = found.results[0]
    assert "/docs/guide/retries" in first.url and first.url.endswith("#retrying")
    assert first.title == "Retrying · Failures" and first.snippet == PAGES["guide/retries"][2]
    assert str(found).count("wait longer") == 1 and "wait longer" in first.page.text
    assert found.provider == "site" and "of the 3 pages known from its" in found.notes[0]
    assert "index" in found.notes[0] and not any("backoff" in path for path in paths(site))
    assert len(paths(site)) == len(set(paths(site)))  # `read` fetched nothing again


async def test_a_folder_narrows_the_search_and_a_page_stands_for_its_manual(web, site):
    publish(site)
    site.redirect("/docs", "/docs/")
    site.redirect("/", "/docs/")
    for start in ("/", "/docs", "/docs/guide/proxies.html"):
        found = await web.search("compiler", site=site.url(start))
        assert "/docs/install.html" in found.results[0].url
        assert f"from {site.url('/docs/')} itself" in found.notes[0]
    assert paths(site).count("/docs/searchindex.js") == 1
    found = await web.search("compiler; proxy", site=site.url("/docs/guide/"))  # it has no page
    assert [hit.url for hit in found] == [site.url("/docs/guide/proxies.html#tunnels")]
    with pytest.raises(WebError, match="404"):
        await web.search("compiler", site=site.url("/docs/nothing/"))


async def test_a_members_name_chooses_the_section_on_the_page_of_its_class(web, site):
    makers = "".join(
        f'<h2 id="new{n}">TextBuffer</h2><p>TextBuffer({n}) makes a TextBuffer of size {n}.'
        for n in range(150)
    )
    member = '<h2 id="flip">flip</h2><p>Puts the last letter first.'
    url = site.add("/buffer.html", f"<title>TextBuffer</title><h1>TextBuffer</h1>{makers}{member}")
    [hit] = await web.search("TextBuffer flip", site=url, read=1)
    assert hit.url.endswith("#flip") and "last letter" in hit.page.text and "size 0" not in str(hit)


async def test_a_miss_says_so(web, site):
    home = publish(site)
    assert "No results from" in str(await web.search("zebra", site=home))
    found = await web.search("which zebra crossing hides giraffes?", site=home, recency="day")
    assert "Not applied: recency. Weak match" in str(found)


@pytest.mark.parametrize("source", ["llms.txt", "sitemap", "copy", "contents", "landing"])
async def test_a_site_without_an_index_is_found_out_by_its_lists(web, site, decoy, source):
    home = publish(site, "plain")
    links = [(f"/docs/{name}.html", title) for name, (title, _, _) in PAGES.items()]
    if source == "llms.txt":
        site.add("/llms.txt", "".join(f"- [{w}]({t})\n" for t, w in links), "text/plain")
    elif source == "sitemap":
        site.add("/robots.txt", f"Sitemap: {site.url('/maps.xml')}")
        site.add("/maps.xml", sitemap([site.url("/a.xml.gz")], "sitemap"))
        site.add("/a.xml.gz", gzip.compress(sitemap(site.url(t) for t, _ in links).encode()))
    elif source == "copy":  # its sitemap names the host of the original
        site.add("/docs/", page("Home", links=links[:1]))
        site.add("/docs/sitemap.xml", sitemap(decoy.url(target) for target, _ in links))
    elif source == "contents":
        others = [(f"news{n}.html", "News") for n in range(9)]
        site.add("/docs/", page("Home", links=[*others, ("a.html", "Documentation")]))
        site.add("/docs/a.html", page("Docs", links=[("b.html", "Keyword index")]))
        site.add("/docs/b.html", page("Index", links=links))
    else:
        site.add("/docs/", page("Home", links=[("a.html", "Try it")]))
        site.add("/docs/a.html", page("First steps", links=links))
    found = await web.search("retries after failures; backoff_factor", site=home)
    assert found.results[0].url == site.url("/docs/guide/retries.html#retrying")
    assert not decoy.connections


async def test_the_links_of_the_pages_read_lead_to_more(web, site):
    home = many_pages(site, 10)
    site.add("/p0.html", page("Gadget 0", links=[("deep.html", "Calibration")]))
    site.add("/deep.html", page("Tuning", "Calibration", "Gadget calibration takes a minute."))
    found = await web.search("gadget calibration", site=home)
    assert found.results[0].url == site.url("/deep.html#calibration")


async def test_a_decisive_page_ends_the_search_and_outranks_a_changelog(web, site):
    text = ("Calibration", "Gadget calibration takes a minute.")
    home = many_pages(site, 30)
    links = [(f"/p{n}.html", "Gadget") for n in range(30)]
    links += [("/changelog.html", "Gadget calibration"), ("/tuning.html", "Gadget calibration")]
    site.add("/", page("Home", links=links))
    site.add("/changelog.html", page("Changes", *text))
    site.add("/tuning.html", page("Tuning", *text))
    found = await web.search("gadget calibration", site=home)
    assert "tuning" in found.results[0].url and "read 3 of the 33" in found.notes[0]
    found = await web.search("gadget calibration changes", site=home)
    assert "changelog" in found.results[0].url


async def test_a_host_that_answers_any_path_gives_no_false_index_or_twin_hits(web, site):
    links = [(f"/{name}", "Tunnels") for name in ("a", "b", "c")]
    home = page("Home", "Tunnels", "All about tunnels.", MARKERS["sphinx"].format(root="/"), links)
    for path in ("/", "/a", "/b", "/c", "/searchindex.js", "/llms.txt", "/robots.txt"):
        site.add(path, home)
    found = await web.search("tunnels", site=site.url("/"))
    assert len(found.results) == 1 and found.notes[0].endswith("known from its links.")


@pytest.mark.parametrize("folders", [12, 1])
async def test_a_host_that_adds_slashes_is_asked_with_them_while_that_works(web, site, folders):
    links = [(f"/p{n}", f"Gadget {n}") for n in range(12)]
    for path, words in links:
        site.add(path, page(words))
    for path, words in links[:folders]:
        site.redirect(path, f"{path}/")
        site.add(f"{path}/", page(words))
    found = await web.search("gadget calibration", site=site.add("/", page("Home", links=links)))
    assert "read 13 of the 13" in found.notes[0]


async def test_an_index_is_kept_for_later_sessions_but_the_pages_are_read_anew(site, monkeypatch):
    home, converted = publish(site), []
    async with webtools.Session() as web:
        await web.search(QUERY, site=home)
    site.requests.clear()
    site.add("/docs/guide/retries.html", page("Failures", "Retrying", "backoff_factor is gone."))
    run = Visit.run

    async def watched(visit, job, *arguments):
        converted.extend([arguments[1]] if job.__name__ == "convert" else [])
        return await run(visit, job, *arguments)

    monkeypatch.setattr(Visit, "run", watched)
    async with webtools.Session() as web:
        assert (await web.search(QUERY, site=home)).results[0].snippet == "backoff_factor is gone."
    assert sorted(paths(site)) == sorted(f"/docs/{name}.html" for name in PAGES)
    assert converted == [site.url("/docs/guide/retries.html")]  # the others had not changed


async def test_a_private_index_marked_no_store_stays_in_memory(site):
    home = publish(site, "mkdocs", headers={"Cache-Control": "no-store"})
    for _ in range(2):
        async with webtools.Session() as web:
            await web.search(QUERY, site=home)
            await web.search(QUERY, site=home)
    assert paths(site).count("/docs/search/search_index.json") == 2
    assert not any(b"MkDocs index" in file.read_bytes() for file in cache_folder().iterdir())


@pytest.mark.parametrize(
    "index",
    [
        "Search.setIndex(" + "[" * 100_000 + ")",
        'Search.setIndex({"docnames": [1], "titles": [null], "terms": {"a": 99}})',
        "Search.setIndex((function () { while (true) {} })())",
    ],
    ids=["deep", "wrong types", "code"],
)
async def test_a_hostile_index_gives_way_to_the_links(web, site, index):
    home = publish(site)
    site.add(
        "/docs/",
        page("Home", head=MARKERS["sphinx"].format(root="./"), links=[("install.html", "Go")]),
    )
    site.add("/docs/searchindex.js", index)
    found = await web.search("compiler", site=home)
    assert "install.html" in found.results[0].url and "its links" in found.notes[0]


async def test_an_index_cannot_lead_out_of_its_manual(web, site, decoy):
    home = publish(site)
    names = ["../admin", "a/../../admin", f"/{decoy.host}/../../../admin", "install"]
    index = {"docnames": names, "titles": ["Compiler"] * 4, "terms": {}}
    site.add("/docs/searchindex.js", f"Search.setIndex({json.dumps(index)})")
    assert len((await web.search("compiler", site=home)).results) == 1
    home = publish(site, "mkdocs", "/other/")
    docs = [{"location": url, "title": "Compiler"} for url in (decoy.url(), "/admin", "install/")]
    site.add("/other/search/search_index.json", json.dumps({"docs": docs}))
    assert len((await web.search("compiler", site=home)).results) == 1
    assert not decoy.connections and not any("admin" in path for path in paths(site))


def test_damaged_indexes_and_sitemaps_give_a_catalogue_or_nothing(site):
    chance, outcomes = random.Random(1), set()
    for maker in MARKERS.keys() - {"plain"}:
        files = {}
        site.add = lambda path, body, *_, files=files, **__: files.update({path: body})
        publish(site, maker)
        index = indexes.find(files["/docs/"], "https://a.example/docs/")
        whole = files[index.url.removeprefix("https://a.example")].encode()
        for _ in range(150):
            start = chance.randrange(len(whole))
            noise = chance.choice([b"", b"0", b"-9", b"null", b"[]", b'"', b"{}", b"../", b"\xff"])
            data = whole[:start] + noise + whole[start + chance.randrange(4) :]
            catalogue = jobs.from_index(index, data)
            outcomes.add(bool(catalogue))
            assert not catalogue or all(
                u.startswith(index.root) for u in jobs.unpack(catalogue).urls
            )
            assert sitemaps.parse(b"\x1f\x8b" + data) == ([], [])
    assert outcomes == {True, False}


async def test_a_question_that_misses_on_a_home_page_points_to_the_search(web, site):
    home = publish(site)
    pages = await web.extract(urls=[home, f"{home}install.html"], query=QUERY)
    assert f'web_search site="{home}"' in str(pages[0]) and "web_search" not in str(pages[1])
    assert "web_search" not in str(await web.extract(urls=[home], query="manual"))


async def test_a_repository_is_searched_by_its_issues(web, hosts):
    issue = {"number": 7, "title": "Crash", "state": "closed", "body": "It fails.", "comments": 2}
    pull = issue | {"html_url": "https://github.com/o/r/pull/7", "pull_request": {"merged_at": "x"}}
    hosts.add(f"{API}/search/issues", {"items": [pull]})
    found = await web.search("why does it crash?; repo:x/y", site="github.com/o/r")
    assert [hit.snippet for hit in found] == ["Pull request #7, merged, comments: 2. It fails."]
    asked = [path.partition("q=")[2].partition("&")[0] for path in paths(hosts.server)]
    assert asked == ["crash+repo%3Ao%2Fr", "repo+x%2Fy+repo%3Ao%2Fr"]
    assert "its code was not searched" in found.notes[0]
    hosts.add(f"{API}/search/issues", {"message": "API rate limit exceeded"}, 403)
    with pytest.raises(WebError, match="rate limit") as raised:
        await web.search("crash", site="https://github.com/o/r/issues")
    assert raised.value.kind == "blocked"


async def test_a_stack_exchange_site_is_searched_by_its_questions(web, hosts):
    item = {"question_id": 5, "title": "A &amp; B", "excerpt": "Use <span>zip</span>", "score": 3}
    hosts.add(f"{SE}/2.3/search/excerpts", {"items": [item, item | {"score": 1}]})
    [hit] = await web.search("zip lists", site="https://stackoverflow.com/")
    assert (hit.title, hit.snippet) == ("A & B", "Score 3. Use zip")
    assert hit.url == "https://stackoverflow.com/questions/5"
    assert "site=stackoverflow" in paths(hosts.server)[0]


async def test_the_page_that_defines_a_name_comes_before_one_that_uses_it(web, site):
    uses = "<p>To split a shell command, split the shell command with lex.split." * 3
    site.add("/m/use.html", f"<h1>Shell commands</h1>{uses}")
    site.add("/m/lex.html", "<h1>lex</h1><dl><dt id=lex.split>lex.split(s)<dd>Split a command.")
    site.add("/m/", '<p><a href="use.html">Shell commands</a> <a href="lex.html">lex</a>')
    found = await web.search("split a shell command; lex.split", site=site.url("/m/"))
    assert found.results[0].url.startswith(site.url("/m/lex.html"))
