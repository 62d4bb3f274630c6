"""Faults that users have reported in other web tools."""

import subprocess
import sys

import pytest

import webtools
from duckduckgo import BLOCK_PAGE, results_page
from pdfs import make_pdf
from pi import loopback_settings
from webtools import tools


@pytest.fixture
async def web(site, monkeypatch):
    for name, value in loopback_settings(site).items():
        monkeypatch.setenv(name, value)
    async with webtools.Session() as session:
        yield session


async def read(web, url, **options):
    return (await web.extract(urls=[url], **options))[0]


def manual(chapters):
    filler = "<p>" + "The kiln warms slowly, and the clay dries from its rim inwards. " * 15
    return "".join(f"<h2>Firing {n}</h2>{filler}" for n in range(chapters))


async def test_a_cut_page_says_how_to_reach_its_end(web, site):
    url = site.add("/", manual(210) + "<p>The glaze melts at 1,240 degrees.")
    page, start = await read(web, url), 0
    assert page.total_chars > 200_000
    while end := page.next_offset:
        assert f"{start}-{end} of {page.total_chars}. Continue with offset={end}" in str(page)
        page, start = await read(web, url, offset=end), end
    assert page.text.endswith("1,240 degrees.") and "the end." in str(page)


async def test_source_code_comes_back_unchanged(web, site):
    source = "#include <stdio.h>\n\n/* a_b  *c* */\n#define MAX(a, b) \\\n\t((a) < (b) ? b : a)"
    assert (await read(web, site.add("/max.h", source, "text/plain"))).text == source


async def test_a_removed_section_is_gone_from_the_next_read(web, site):
    kept = "<h2>Prices</h2><p>A ticket costs four euros."
    url = site.add("/", f"{kept}<h2>Refunds</h2><p>Refunds take a week.")
    assert "Refunds take a week." in (await read(web, url)).text
    site.add("/", kept)
    assert (await read(web, url)).text == "## Prices\n\nA ticket costs four euros."
    assert "take a week" not in str(await read(web, url, query="refunds"))


async def test_a_plain_post_is_read_and_an_empty_page_is_no_success(web, site):
    post = "<form><div class='sidebar widget'><font>We moved the hives.<br>The bees stayed calm."
    assert "The bees stayed calm." in (await read(web, site.add("/post", post))).text
    assert (await read(web, site.add("/empty", "<html><body><div></div>"))).error


@pytest.mark.parametrize(
    ("body", "status"), [("<p>One moment.", 202), (BLOCK_PAGE, 200), (BLOCK_PAGE, 403)]
)
async def test_a_block_is_neither_a_result_nor_the_lack_of_one(web, site, body, status):
    site.add("/html/", body, status=status)
    found = await tools.call(web, "web_search", {"query": "kilns"})
    assert found.error.kind == "blocked" and not found.results and "No results" not in str(found)


async def test_no_hits_a_block_and_a_strange_layout_differ(web, site):
    kinds = []
    for number, body in enumerate((results_page([]), "<h1>A new design</h1>", BLOCK_PAGE)):
        site.add("/html/", body)
        error = (await tools.call(web, "web_search", {"query": f"kiln {number}"})).error
        kinds.append(error and error.kind)
    assert kinds == [None, "unreadable", "blocked"]


async def test_links_resolve_against_the_final_url(web, site):
    url = site.redirect("/old", site.add("/v2/docs/a", '<p>Go on to <a href="../b">b</a>.'))
    assert f"[b]({site.url('/v2/b')})" in (await read(web, url, links="urls")).text


@pytest.mark.parametrize("media", ["text/html", "text/plain"])
async def test_the_charset_of_the_header_counts(web, site, media):
    url = site.add("/", "窑炉慢慢升温。".encode("gbk"), f"{media}; charset=gbk")
    assert (await read(web, url)).text == "窑炉慢慢升温。"


async def test_a_chunked_pdf_of_no_type_is_read(web, site):
    pdf = make_pdf(["Cool the kiln overnight."])
    body = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (pdf[:3], pdf[3:], b""))
    headers = {"Content-Length": None, "Transfer-Encoding": "chunked"}
    text = str(await read(web, site.add("/", body, None, headers=headers)))
    assert "Cool the kiln overnight." in text and "%PDF" not in text


def test_a_new_user_needs_no_key_and_no_other_program(site, home):
    command = [sys.executable, "-m", "webtools", "extract", site.add("/", "<p>It just works.")]
    env = {"HOME": str(home), "PATH": str(home), "WEBTOOLS_ALLOW_HOSTS": site.host}
    assert "It just works." in subprocess.check_output(command, env=env, text=True)


async def test_the_first_reply_has_the_outline_or_the_answer(web, site):
    url = site.add("/", manual(40) + "<h2>Glazes</h2><p>Celadon melts at 1,240 degrees.")
    assert "Glazes" in (await read(web, url)).text
    answer = (await read(web, url, query="when does celadon melt")).text
    assert "Glazes" in answer and "1,240 degrees" in answer and len(answer) <= 4000


async def test_a_call_whose_pages_all_fail_is_an_error(web, site):
    pages = await web.extract(urls=[site.url("/gone"), site.add("/down", "", status=500)])
    assert pages.failed and "HTTP 404" in str(pages[0]) and "HTTP 500" in str(pages[1])
