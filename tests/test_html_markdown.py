"""What the HTML reader makes of each kind of markup, before any content is chosen."""

import pytest

from webtools.document import Document
from webtools.formats import html

URL = "https://example.org/docs/a"


def markdown(source):
    return Document("", html.read_fragment(source), URL).markdown


def anchors(source):
    return {name: block.plain for block in html.read_fragment(source) for name in block.anchors}


CODE = "def f(a_b):\n    return a_b * 2\n\nprint(f(1))"
LINES = CODE.split("\n")
NUMBERS = "1\n2\n3\n4"


def each_line(template):
    return "".join(template.format(line, number) for number, line in enumerate(LINES, 1))


@pytest.mark.parametrize(
    "source",
    [
        f"<pre><span></span><code>{CODE}\n</code></pre>",
        f"<pre>{CODE}</pre>".replace("\n", "\r\n"),
        f"<pre>{'<br>'.join(LINES)}</pre>",
        f"<pre>{each_line('<div>{}</div>')}</pre>",
        f"<pre>{each_line('<div class=token-line>{}<br></div>')}</pre>",
        f"<pre>{each_line('<span class=line>{}</span>')}</pre>",
        "<pre>" + each_line("<span class=line>{}</span>\n") + "</pre>",
        "<pre>" + each_line("<span class=linenos>{1}</span>{0}\n") + "</pre>",
        f"<pre>{each_line('<div><span>{1}</span><div>{0}</div></div>')}</pre>",
        f"<pre><button>Copy</button><code>{CODE}</code></pre>",
        f"<table><tr><td class=linenos><pre>{NUMBERS}</pre><td><pre>{CODE}</pre></table>",
        f"<table><tr><td><pre>{NUMBERS}</pre><td><pre>{CODE}</pre></table>",
        f"<table>{each_line('<tr><td class=blob-num>{1}<td class=blob-code>{0}</tr>')}</table>",
        f"<div class=fragment>{each_line('<div class=line>{}</div>')}</div>",
        f"<div><code>{'<br>'.join(LINES).replace(' ', '&nbsp;')}</code></div>",
        f"<div style='white-space: pre; font-family: monospace'>{CODE}</div>",
        "<div style='font-family:monospace'>"
        + "".join(f"<div>{line.replace(' ', '&nbsp;') or '<br>'}</div>" for line in LINES)
        + "</div>",
    ],
)
def test_code_is_exact_however_it_is_dressed(source):
    assert markdown(source) == f"```\n{CODE}\n```"


@pytest.mark.parametrize(
    "source",
    [
        "<pre><code class='hljs language-rust'>x</code></pre>",
        "<div class='highlight-rust notranslate'><div class=highlight><pre>x</pre></div></div>",
        "<pre data-lang=Rust>x</pre>",
        "<pre class='brush: rust'>x</pre>",
    ],
)
def test_code_names_its_language(source):
    assert markdown(source) == "```rust\nx\n```"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<pre>```\nx\n```</pre>", "````\n```\nx\n```\n````"),
        ("<p>start_new_session *args [0]", "start_new_session *args [0]"),
        ("<p>Use <code>a`b</code>", "Use `` a`b ``"),
        ("<p>2<sup>31</sup>, x<sup>n+1</sup>, H<sub>2</sub>O", "2^31, x^(n+1), H_2O"),
        ("<p>the 1<sup>st</sup><sup>[3]</sup>", "the 1st[3]"),
        ("<p><del>$10</del> $8", "~~$10~~ $8"),
        ("<p><img alt='A chart'> <img src=x>", "![A chart]"),
        ("<math><mfrac><mi>a</mi><mn>2</mn></mfrac></math>", "$a/2$"),
        (
            "<span class=katex><math><mi>x</mi><annotation encoding='application/x-tex'>\\pi"
            "</annotation></math><span class=katex-html>π</span></span>",
            "$\\pi$",
        ),
        ("<p>a<br>b<br><br>c", "a\nb\n\nc"),
        (
            "<p><a href=/a>home</a><a href=/b>news</a>",
            "[home](https://example.org/a) [news](https://example.org/b)",
        ),
        ("<p><span>Price</span><span>Free</span> un<b>believ</b>able", "Price Free unbelievable"),
        ("<p><code><span>get</span><span>Name</span></code>", "`getName`"),
        (
            "<a href=../b><h2>A</h2><p>B</a>",
            "## [A](https://example.org/b)\n\n[B](https://example.org/b)",
        ),
        ("<h2>fn new()<div>where T: Copy</div></h2>", "## fn new() where T: Copy"),
        ("<h4><span class=name>id</span><span class=type>string</span>", "#### id string"),
        ("<code><a href=/x>x</a></code>", "[`x`](https://example.org/x)"),
        ("<p>See this <a href=#x>link</a>.<button>Copy</button>", "See this link."),
        ("<h3><button>Copying files</button></h3>", "### Copying files"),
        ("<h2>Usage<a href=#usage>¶</a></h2>", "## Usage"),
        ("<ul><li>a<ul><li>b</ul><li>c</ul>", "- a\n  - b\n- c"),
        ("<ol start=9><li>a<li><p>b<p>c</ol>", "9. a\n10. b\n\n    c"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
        ("<ul><li><input type=checkbox disabled checked> done</ul>", "- [x] done"),
        ("<blockquote><p>a<blockquote>b</blockquote></blockquote>", "> a\n\n> > b"),
        ("<frameset><frame name=list src=/l></frameset>", "[Frame: list](https://example.org/l)"),
    ],
)
def test_meaning_is_kept(source, expected):
    assert markdown(source) == expected


def test_definitions_know_their_depth():
    blocks = html.read_fragment("<dl><dt>class A<dd><dl><dt>run()<dd>Runs.</dl></dl>")
    assert [(b.kind, b.level) for b in blocks] == [("term", 1), ("term", 2), ("paragraph", 2)]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><td>a<td>1<tr><td>b<td>2", "| a | 1 |\n| b | 2 |"),
        ("<tr><th rowspan=2>A<td>1<tr><td>2", "| A | 1 |\n| A | 2 |"),
        ("<tr><td>a<td rowspan=2>x<tr><td>b", "| a | x |\n| b | x |"),
        ("<tr><td>a<td><td>c<tr><td colspan=2>d<td>e", "| a |  | c |\n| d | d | e |"),
        ("<tr><th>A<th>B<tr><td><p>1<p>2<td>x|y", "| A | B |\n|---|---|\n| 1 2 | x\\|y |"),
        (
            "<tr><th rowspan=2>N<th colspan=2>Time<tr><th>min<th>max<tr><td>a<td>1<td>2",
            "| N | Time / min | Time / max |\n|---|---|---|\n| a | 1 | 2 |",
        ),
        ("<caption>Sizes</caption><tr><td>a<td>1", "Sizes\n\n| a | 1 |"),
        ("<tr><td>menu<td><h1>Title</h1><p>Text.", "menu\n\n# Title\n\nText."),
    ],
)
def test_tables(rows, expected):
    assert markdown(f"<table>{rows}</table>") == expected


def test_code_in_a_cell_stays_exact_and_in_its_row():
    text = markdown(f"<table><tr><th>Name<th>Code<tr><td>double<td><pre>{CODE}</pre></table>")
    assert "| double | `def f(a_b): return a_b * 2 print(f(1))` |" in text
    assert f"```\n{CODE}\n```" in text


@pytest.mark.parametrize(
    "source",
    [
        "<p hidden>MARK</p>",
        "<div style='color: red; DISPLAY : none'><h2>MARK</h2><p>MARK</div>",
        "<p style='visibility:hidden'>MARK</p>",
        "<p style='font-size:0'>MARK</p>",
        "<p style='opacity:0'>MARK</p>",
        "<p style='position:absolute;left:-9999px'>MARK</p>",
        "<p style='color:#fff;background:#fff'>MARK</p>",
        "<style>.x, #y { display: none }</style><p class='a x'>MARK<p id=y>MARK</p>",
        "<style>/* small */ .x { font-size: 0 }</style><p class=x>MARK</p>",
        "<span class=sr-only>MARK</span>",
        "<!-- MARK --><template>MARK</template><script>MARK</script>",
        "".join(chr(0xE0000 + ord(letter)) for letter in "MARK") + "&#x202e;&#2;&#14;",
    ],
)
def test_unseen_text_is_dropped(source):
    assert markdown(f"<p>Seen.</p>{source}") == "Seen."


@pytest.mark.parametrize(
    "source",
    [
        "<div role=tabpanel hidden>MARK</div>",
        "<div class=tabs><div>one</div><div style='display:none'>MARK</div></div>",
        "<a aria-controls=p>two</a><hr><div id=p hidden>MARK</div>",
        "<h3><button>Why?</button></h3><div style='display:none'>MARK</div>",
        "<details><summary>More</summary>MARK</details>",
        "<div hidden=until-found>MARK</div>",
        "<div hidden id='S:0'>MARK</div>",
        "<div style='display:none'><h1>MARK</h1><p>" + "The whole page. " * 20,
        "<div style='font-size:0'><span style='font-size:14px'>MARK</span></div>",
        "<p style='opacity:0;transform:scale(0.9)'>MARK",
        "<p class='hidden md:block'>MARK",
        "<style>@media print { .x { display: none } }</style><p class=x>MARK",
        "<style>.x { display: none } .x.on { display: block }</style><p class=x>MARK",
        "<noscript><p>MARK</noscript>",
        "<my-card><template shadowrootmode=open>MARK</template></my-card>",
    ],
)
def test_text_that_a_reader_can_reach_is_kept(source):
    assert "MARK" in markdown(f"<p>Seen.</p>{source}")


def test_joiners_stay():
    text = "می\u200cخواهم 👩\u200d💻"
    assert markdown(f"<p>{text}") == text


@pytest.mark.parametrize(
    "source",
    [
        "<p>Before<section id=x><div><h2>Here</h2></div></section>",
        "<p>Before</p><span id=x></span><p>Here",
        "<p>Before <a name=x></a><h2>Here</h2>",
        "<p>Before<h2><a name=x href=#x>Here</a></h2>",
        "<h2>Here</h2><a id=user-content-x href=#x></a><p>After",
        "<pre><a name=x></a>Here</pre>",
        "<p>Before<table><tbody id=x><tr><td>Here<td></table>",
        "<p>Here</p><div id=x></div>",
    ],
)
def test_an_anchor_lands_where_its_content_starts(source):
    assert anchors(source)["x"] == "Here"


def test_an_anchor_in_a_table_lands_on_its_row():
    assert anchors("<table><tr><td>a<td>1<tr><td>b<td id=x>2</table>") == {"x": "b\t2"}


def test_an_empty_fragment_has_no_blocks():
    assert html.read_fragment(" <br> ") == []
