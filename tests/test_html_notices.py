"""The lines added to a page's main content: its declared dates, and its next page."""

import json

import pytest

from webtools.formats import html

URL = "https://example.org/guides/pumps"
TEXT = "Prime the pump before you start it."


def read(head, body=""):
    source = f"<title>Guide</title>{head}<main><h1>Pumps</h1>{body}<p>{TEXT}</p></main>"
    return html.read(source.encode(), URL, "utf-8")


def meta(name, value):
    return f"<meta property={name} content='{value}'>"


def json_ld(thing):
    return f"<script type=application/ld+json>{json.dumps(thing)}</script>"


@pytest.mark.parametrize(
    ("head", "line"),
    [
        (meta("article:published_time", "2016-07-08T10:00:00Z"), "Published 2016-07-08"),
        ("<meta name=DC.date content=2016/07/08>", "Published 2016-07-08"),
        (meta("og:updated_time", "2019-01-02"), "Updated 2019-01-02"),
        (
            json_ld({"@graph": [{"datePublished": "2016-07-08", "dateModified": "2019-01-02"}]}),
            "Published 2016-07-08 · Updated 2019-01-02",
        ),
        (
            json_ld([{"datePublished": "2016-07-08T01:00", "dateModified": "2016-07-08T09:00"}]),
            "Published 2016-07-08",
        ),
        (json_ld({"datePublished": "July 8, 2016"}), "Published 2016-07-08"),
        (
            "<div itemtype=//schema.org/Article><meta itemprop=datePublished content=2016-07-08>",
            "Published 2016-07-08",
        ),
    ],
)
def test_a_declared_date_stands_under_the_headline(head, line):
    document = read(head)
    assert document.markdown == f"# Pumps\n\n{line}\n\n{TEXT}"
    assert document.text == f"Pumps\n\n{TEXT}"


@pytest.mark.parametrize(
    "head",
    [
        meta("article:published_time", "0001-01-01"),
        meta("article:published_time", "soon"),
        json_ld({"@type": "VideoObject", "datePublished": "2016-07-08"}),
        json_ld({"review": {"datePublished": "2016-07-08"}}),
        json_ld([1, None, {"@type": [{}], "@graph": "x", "acceptedAnswer": 3}]),
        "<script type=application/ld+json>{</script>",
    ],
)
def test_what_is_not_the_date_of_the_page_is_not_shown(head):
    assert read(head).markdown == f"# Pumps\n\n{TEXT}"


def test_a_date_that_the_page_shows_is_not_said_twice():
    document = read(meta("article:published_time", "2016-07-08"), "<p>8 July 2016</p>")
    assert document.markdown.count("2016") == 1


@pytest.mark.parametrize("target", ["pumps?page=2", "pumps/2/", "pumps/page/2", "pumps/seite-2"])
def test_a_page_that_continues_ends_with_its_next_page(target):
    markdown = read(f"<link rel=next href='{target}'>").markdown
    assert markdown.endswith(f"{TEXT}\n\n[Next page](https://example.org/guides/{target})")


@pytest.mark.parametrize("target", ["valves", "valves?page=2", "/?p=4711", "http://[", "#top"])
def test_the_next_chapter_is_not_a_next_page(target):
    assert "Next" not in read(f"<link rel=next href='{target}'>").markdown


@pytest.mark.parametrize("byline", ["", "<p>8 July 2016</p>"])
async def test_a_view_without_the_top_of_the_page_says_its_date_once(web, site, byline):
    parts = "".join(f"<h2 id=s{n}>Step {n}</h2><p>{n}. {TEXT * 9}" for n in range(60))
    head = meta("article:published_time", "2016-07-08")
    url = site.add("/", f"{head}<main><h1>Pumps</h1>{byline}{parts}<p>Grease the axle.</main>")
    [top] = await web.extract(urls=[url])
    assert str(top).count("2016") == 1
    [answer] = await web.extract(urls=[url], query="grease axle")
    [rest] = await web.extract(urls=[url], offset=top.next_offset)
    [section] = await web.extract(urls=[f"{url}#s40"])
    assert all(str(page).count("Published 2016-07-08") == 1 for page in (answer, rest, section))
