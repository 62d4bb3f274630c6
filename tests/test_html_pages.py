"""Whole pages: encodings, walls, main content, and input that is out to do harm."""

import dataclasses
import random
import re
from pathlib import Path

import pytest

import webtools
from webtools.base.errors import WebError
from webtools.document import LINK_END, LINK_START, SYNTAX_END, SYNTAX_START
from webtools.formats import html
from webtools.formats.html import model

URL = "https://example.org/docs/a"
PAGES = Path(__file__).with_name("pages")
MENU = "<nav><ul>" + "".join(f"<li><a href=/{n}>Menu {n}</a>" for n in range(30)) + "</ul></nav>"


def read(source, charset=None):
    return html.read(source if isinstance(source, bytes) else source.encode(), URL, charset)


@pytest.mark.parametrize("page", sorted(PAGES.glob("*.html")), ids=lambda page: page.stem)
def test_main_content(page):
    document = read(page.read_bytes())
    assert document.markdown + "\n" == page.with_suffix(".md").read_text("utf-8")
    assert "Privacy" in document.as_text(full=True)


@pytest.mark.parametrize(
    "sentence",
    ["Section {} says how the pool is sized, and why.", "第{}节说明连接池的大小如何设定。", "{}"],
)
@pytest.mark.parametrize("count", [1, 40, 5000])
def test_uniform_text_is_kept_at_any_size(sentence, count):
    lines = [sentence.format(number) for number in range(count)]
    text = read(MENU + "".join(f"<p>{line}</p>" for line in lines)).text
    assert text.split("\n\n") == lines


def test_short_sections_beside_a_long_one_are_kept():
    long = "".join(f"<p>Step {n} of the guide has a long, plain sentence.</p>" for n in range(60))
    text = read(
        f"{MENU}<main><section><h2>Intro</h2><p>First.</section><section>{long}</section>"
        "<section><h2>Warning</h2><p>Never run it twice.</section></main>"
    ).text
    assert text.startswith("Intro\n\nFirst.")
    assert text.endswith("Warning\n\nNever run it twice.")


def test_a_table_of_contents_gives_way_to_the_text():
    entries = "".join(f"<li><a href=#s{n}>Topic {n}</a>" for n in range(20))
    sections = "".join(f"<h2 id=s{n}>Topic {n}</h2><p>What {n} does.</p>" for n in range(20))
    document = read(f"<h2>Contents</h2><ul>{entries}</ul>{sections}")
    assert document.markdown.startswith("## Topic 0")


def prose(subject, count):
    sentence = "The {} is described here at some length, and point {} follows from the one before. "
    return "".join(f"<p>{sentence.format(subject, n) * 3}</p>" for n in range(count))


def shop(inside="", after=""):
    """A page with as many kinds of element as a real site's, so that it is not read as a manual."""
    links = "".join(f"<div class='menu item{n}'><a href=/{n}>Shop {n}</a></div>" for n in range(80))
    return (
        f"<title>Kettle</title><header>{links}</header><div class=product><h1>Kettle</h1>"
        f"{prose('kettle', 3)}{inside}{prose('lid', 3)}</div>{after}"
    )


@pytest.mark.parametrize("margin", ["footer", "aside", "dialog", "div role=dialog"])
def test_long_text_in_the_margin_is_left_out(margin):
    document = read(shop(after=f"<{margin}><div class=text>{prose('contract', 12)}</div>"))
    assert "The lid" in document.text
    assert "contract" not in document.text
    assert "contract" in document.as_text(full=True)


def test_a_warning_amid_the_text_is_kept():
    assert "The danger" in read(shop(f"<aside>{prose('danger', 1)}</aside>")).text


def test_a_colon_keeps_its_list():
    items = "".join(f"<li><a href=/p{n}>Spare part {n}</a>" for n in range(4))
    assert "Spare part 3" in read(shop(f"<p>You will also need these:<ul>{items}</ul>")).text


def test_spacers_and_captions_that_say_nothing_are_left_out():
    code = "<pre class=language-js>go()</pre>"
    markdown = read(f"<p>One.<p>&zwj;<p>JS{code}<p>Two.{code}").markdown
    assert markdown == "One.\n\n```js\ngo()\n```\n\nTwo.\n\n```js\ngo()\n```"


def test_a_page_of_links_is_its_links():
    assert read(MENU).text.count("Menu") == 30


@pytest.mark.parametrize(
    ("head", "codec", "charset"),
    [
        ("<meta charset=gbk>", "gbk", None),
        ("", "gbk", "GBK"),
        ("<meta charset=latin1>", "utf-8", "utf-8"),
        ("<meta charset=gbk>", "utf-8-sig", "latin1"),
        ("", "utf-16", None),
        ("", "utf-8", None),
        ("", "utf-8", "no-such-charset"),
    ],
)
def test_encodings(head, codec, charset):
    document = read(f"{head}<title>中文标题</title><p>这是正文。".encode(codec), charset)
    assert (document.title, document.text) == ("中文标题", "这是正文。")


@pytest.mark.parametrize(
    ("head", "target"),
    [("", "/b"), ("<base href=/v2/x/>", "/v2/b"), ("<base href='javascript:x'>", "/b")],
)
def test_links_resolve(head, target):
    assert read(f"{head}<a href=../b>b</a>").markdown == f"[b](https://example.org{target})"


@pytest.mark.parametrize(
    ("content", "body", "expected"),
    [
        ("0; URL=/new", "", "/new"),
        ("5;url='/new'", "Moved.", "/new"),
        ("5;url=/new", "An article. " * 200, ""),
        ("600;url=/logout", "Hello.", ""),
        (f"0;url={URL}", "Hello.", ""),
        ("0", "Hello.", ""),
    ],
)
def test_refresh(content, body, expected):
    assert read(f'<meta http-equiv=Refresh content="{content}">{body}').refresh == expected


@pytest.mark.parametrize(
    "source",
    [
        "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue",
        "<title>example.org</title><script>window._cf_chl_opt={}</script>",
        "<title>Access Denied</title><p>No permission.<p>Reference #18.4f2a1.1700000000",
        "<p>Please verify you are a human<div class=g-recaptcha></div>",
        "<p>Please enable JS<script src='https://ct.captcha-delivery.com/c.js'></script>",
    ],
)
def test_a_challenge_is_blocked(source):
    assert html.is_challenge(source.encode())
    with pytest.raises(WebError, match="check for bots") as caught:
        read(source)
    assert caught.value.kind == "blocked"


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("<div id=root></div><script src=a.js></script>", "scripts"),
        ("<noscript>You need to enable JavaScript to run this app.</noscript><script>", "scripts"),
        ("<h1>Acme</h1><div id=app></div><script src=a.js></script>", "scripts"),
        ("<p>Loading…<script src=a.js></script>", "scripts"),
        ("<html><body> </body></html>", "no text"),
    ],
)
def test_a_page_with_nothing_to_read_says_what_to_try(source, advice):
    with pytest.raises(WebError, match=f"{advice}.*[Tt]ry") as caught:
        webtools.convert(source.encode(), content_type="text/html")
    assert caught.value.kind == "unreadable"


@pytest.mark.parametrize(
    "body",
    [
        "Version 2.4.1 is the latest.",
        "It needs JavaScript modules.",
        "Our page says: verify you are human.",
        "Look for _cf_chl_opt in the source.",
        "Checking your browser is what a CAPTCHA does. " * 50,
    ],
)
def test_a_complete_page_is_a_success(body):
    source = f"<title>Notes</title><p>{body}<script src=a.js></script>"
    assert not html.is_challenge(source.encode())
    assert read(source).text == body.strip()


@pytest.mark.parametrize("tags", ["<div>", "<ul><li>", "<blockquote>", "<table><tr><td>", "<sup>"])
def test_deep_nesting_keeps_the_text(tags):
    text = read("<p>first</p>" + tags * (100_000 // tags.count("<")) + "deepest").as_text(full=True)
    assert re.findall("[a-z]+", text) == ["first", "deepest"]


def test_spans_that_multiply_end_with_a_note():
    rows = "".join(f"<tr><td rowspan=9999 colspan=1000>cell{n}<td>x" for n in range(2000))
    document = read(f"<table>{rows}</table>")
    assert "span too many" in document.notes[0]
    assert all(f"cell{n}" in document.text for n in (0, 999, 1999))
    assert len(document.markdown) < 5_000_000


TAGS = (
    "p div span a pre code table tr td th thead caption ul ol li dl dt dd h1 h2 sup sub del q br "
    "blockquote section nav form b details"
)
ATTRIBUTES = ("", "", "href=/x", "href=#x", "id=x", "rowspan=3", "colspan=2", "start=-1")
NOISE = (" ", "\n", "\t", "`", "|", "&#2;", "&#3;", "&#14;", "\x0f", "\x01", "<img alt=picture>")


@pytest.mark.parametrize("seed", range(2))
def test_tag_soup_loses_no_word_and_forges_no_mark(seed):
    pick = random.Random(seed).choice
    tags = TAGS.split()
    for _ in range(150):
        source = "".join(
            f"<{pick(['', '', '/'])}{pick(tags)} {pick(ATTRIBUTES)}>{pick(NOISE)}w{number}w"
            for number in range(40)
        )
        document = read(source)
        words = set(re.findall(r"w\d+w", document.as_text(full=True)))
        assert len(words) == 40, source
        for block in document.blocks:
            marks = re.sub("[^\x00-\x08\x0b-\x1f]", "", block.text)
            links = marks.replace(SYNTAX_START + SYNTAX_END, "")
            assert links == (LINK_START + LINK_END) * len(block.links), source


def test_later_forum_replies_are_kept():
    def post(number):
        words = prose(f"post{number}", 6) if number < 3 else f"<p>That fixed case {number} for me."
        head = f"<a class=username href=/member/{number}>user{number}</a> <time>2 May 2020</time>"
        return (
            f"<div class=post><div class=author>{head}</div><div class=message>{words}</div></div>"
        )

    posts = "".join(map(post, range(12)))
    text = read(f"<title>Forum thread</title><h1>Help</h1><div class=thread>{posts}</div>").text
    assert all(f"That fixed case {number} for me." in text for number in range(3, 12))


def test_a_manual_that_names_its_content_is_read_without_the_trees():
    broken = dataclasses.replace(model.trained(), tests=[("no such feature", b"")])
    sections = "".join(
        f"<section><h2>Part {n}</h2>{prose('pool', 1)}"
        f"<div class='highlight-python notranslate'><pre>pool({n})</pre></div></section>"
        for n in range(9)
    )
    source = (
        f"<div class=sphinxsidebar><p>Our sponsors</p></div><div class='document docs' role=main>"
        f"<h1>Pools</h1>{sections}<dl class='py function'><dt>pool()<dd>Makes one.</dl>{MENU}</div>"
    )
    text = html.read(source.encode(), URL, None, broken).text
    assert text.startswith("Pools\n\nPart 0")
    assert text.endswith("Makes one.")


@pytest.mark.parametrize(
    "template",
    [
        "<p>Our sponsors<div class=body role=main>{}</div><p>Made with Sphinx",
        "<p>Our sponsors<article class='md-content__inner md-typeset'>{}</article>",
        "<body class=rustdoc><p>Our sponsors<main><section id=main-content>{}</section></main>",
        "<div class=navheader><table><tr><td>Chapter 2<td><a href=/up>Up</a></table></div>{}",
        "<body class=manpage><div id=header></div><div id=content>{}</div><div id=footer>Updated",
    ],
)
def test_a_known_generators_markup_settles_the_content(template):
    source = template.format(f"<h1>Pools</h1>{MENU}<p><a href=/size>Size</a><p>Privacy policy</p>")
    broken = dataclasses.replace(model.trained(), tests=[("no such feature", b"")])
    document = html.read(source.encode(), URL, None, broken)
    assert document.text == "Pools\n\nSize\n\nPrivacy policy"
    assert "Menu 3" in document.as_text(full=True)


def test_an_empty_holder_of_content_is_not_believed():
    source = f"<div class=body role=main></div>{prose('pool', 3)}"
    assert read(source).text == read(prose("pool", 3)).text != ""
