"""Nothing stale gets through, and a reader is told when its page has changed."""

import json

import pytest

import webtools
from pi import page as long_page
from webtools.base.folders import cache_folder

OLD, NEW = long_page("Old", 100), long_page("New", 100)


async def one(web, url, **options):
    return (await web.extract(urls=[url], **options))[0]


async def test_page_1_of_an_html_page_is_a_new_read(web, site):
    url = site.add("/", OLD)
    await one(web, url)
    site.add("/", NEW)
    assert "New says" in (await one(web, url, page=1)).text


@pytest.mark.parametrize("header", ["no-store", "no-cache", "max-age=0"])
async def test_a_redirect_that_forbids_reuse_is_followed_anew(web, public, header):
    for path, body in (("/1", OLD), ("/2", NEW)):
        url = public.redirect("/latest", public.add(path, body), {"Cache-Control": header})
        assert (await one(web, url)).url.endswith(path)


@pytest.mark.parametrize(("old", "new"), [("<title>A", "<title>B"), ("href=/a", "href=/b")])
async def test_a_changed_title_or_link_is_a_change(web, site, old, new):
    body = "<title>A</title><p>See <a href=/a>this</a> for more." + "<p>Some more words." * 99
    await one(web, url := site.add("/", body, headers={"Cache-Control": "no-store"}))
    site.add("/", body.replace(old, new))
    async with webtools.Session() as later:
        later.numbers.restore(json.loads(json.dumps([web.numbers.drain()])))
        assert "has changed" in str(await one(later, url, offset=300))


@pytest.mark.parametrize("by_refresh", [False, True])
async def test_a_redirects_fragment_opens_its_section(web, public, by_refresh):
    sections = "".join(f"<h2 id=s{n}>Part {n}</h2><p>Words of part {n}." for n in range(40))
    new = f"{public.add('/new', sections)}#s30"
    refresh = f'<meta http-equiv="refresh" content="0; url={new}">'
    url = public.add("/old", refresh) if by_refresh else public.redirect("/old", new)
    for _ in range(2):  # the second time from the cache
        assert (await one(web, url)).text.strip() == "## Part 30\n\nWords of part 30."
    assert len(public.requests) == 2


@pytest.mark.parametrize("marked", ["page", "redirect"])
async def test_a_private_page_marked_no_store_stays_off_the_disk(web, site, marked):
    headers = {marked: {"Cache-Control": "private, no-store"}}
    there = site.add("/page", long_page("Secret", 400), headers=headers.get("page", {}))
    page = await one(web, site.redirect("/", there, headers.get("redirect", {})))
    assert "Secret says" in (await one(web, there, offset=page.next_offset)).text
    await one(web, site.add("/plain", long_page("Plain", 5)))
    await web.close()
    stored = b"".join(file.read_bytes() for file in cache_folder().iterdir())
    assert b"Plain says" in stored and b"Secret" not in stored and len(site.requests) == 3


@pytest.mark.parametrize(
    ("status", "headers", "tries"),
    [
        (502, {}, 2),
        (503, {"Retry-After": "0"}, 2),
        (429, {"Retry-After": "0"}, 2),
        (429, {}, 1),
        (503, {"Retry-After": "120"}, 1),
        (500, {}, 1),
    ],
)
async def test_a_passing_fault_gets_one_more_try(web, site, status, headers, tries):
    def route(handler):
        failing = len(site.requests) == 1
        handler.reply("<p>Words.", status=status if failing else 200, headers=headers)

    site.routes["/"] = route
    page = await one(web, site.url())
    assert len(site.requests) == tries and bool(page.error) == (tries == 1)
