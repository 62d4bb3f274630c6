"""What a page says through its style sheets, roles and scripts, and not through its tags."""

import random
import re
import tracemalloc

import pytest

from webtools.document import Document
from webtools.formats import html

URL = "https://example.org/docs/a"


def markdown(source):
    return Document("", html.read_fragment(source), URL).markdown


def fenced(code, language=""):
    return f"```{language}\n{code}\n```"


def masked(text):
    return bytes([7, *(byte ^ 7 for byte in text.encode())]).hex()


@pytest.mark.parametrize(
    "source",
    [
        "<pre><b style='color:grey'>9</b>go:\n<b style='color:grey'>10</b>  8: up</pre>",
        "<pre><i aria-hidden=true>1</i>go:\n<i aria-hidden=true>2</i>  8: up</pre>",
        "<pre><code style='user-select: none'>1\n2\n</code><code>go:\n  8: up</code></pre>",
        "<div><pre>go:\n  8: up</pre><div><span>1</span><br><span>2</span></div></div>",
        "<pre><span>go<span role=tooltip>A verb</span></span>:\n  8: up</pre>",
        "<pre><span>go<span class=tooltip-text>A verb</span></span>:\n  8: up</pre>",
        "<div class=codeBlock>go:\n  8: up</div>",
        "<p><code style='white-space:pre'>go:\n  8: up</code></p>",
        "<style>.c7 { white-space: pre; }</style><div class=c7>go:\n  8: up</div>",
        "<div class=CodeMirror-code><pre>go:</pre><pre>  8: up</pre></div>",
        "<div class=view-lines><div>go:</div><div>&nbsp;&nbsp;8: up</div></div>",
        "<div class='font-mono whitespace-pre-wrap'>go:\n  8: up</div>",
        "<div style='font-family:Consolas'>go:<br>&nbsp;&nbsp;8: up</div>",
        "<pre><span>go<span class='absolute invisible'>A verb</span></span>:\n  8: up</pre>",
        "<pre><b class=select-none>1 | </b>go:\n<b class=select-none>2 | </b>  8: up</pre>",
        "<pre><table><tr><td class='hljs-ln-line hljs-ln-numbers'><div></div><td>go:"
        "<tr><td class='hljs-ln-line hljs-ln-numbers'><div></div><td>  8: up</table></pre>",
        "<pre class=light>go:\n  8: up</pre><pre class=dark>go:\n  8: up</pre>",
    ],
)
def test_code_is_what_a_browser_would_copy(source):
    assert markdown(source) == fenced("go:\n  8: up")


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("<pre><b>1</b> one\n<b>2</b> two</pre>", "1 one\n2 two"),
        ("<pre><b class=mi>1</b>px\n<b class=mi>2</b>px</pre>", "1px\n2px"),
        ("<pre><b class=select-none>$ </b>ls</pre>", "$ ls"),
        ("<pre><span class=tooltip>go</span>()</pre>", "go()"),
        ("<pre><span class='line del'>-a</span>\n<span class='line ins'>+b</span></pre>", "-a\n+b"),
        (
            f"<pre>pip i <a data-cfemail={masked('ö@1.2')}>[email protected]</a></pre>",
            "pip i ö@1.2",
        ),
    ],
)
def test_what_belongs_to_the_code_stays(source, code):
    assert markdown(source) == fenced(code)


@pytest.mark.parametrize(
    "source",
    [
        "<pre>a\n<del>b = 1</del>\n<ins>b = 2</ins></pre>",
        "<pre>a\nb = <del>1</del><ins>2</ins></pre>",
        "<pre>a\n<span data-diff=->b = 1</span>\n<span data-diff=+>b = 2</span></pre>",
        "<pre>a\n<span class=deleted>b = 1</span>\n<span class=inserted>b = 2</span></pre>",
        "<pre><span class=token-line>a<br></span>"
        "<span class='token-line code-block-diff-remove-line'>b = 1<br></span>"
        "<span class='token-line code-block-diff-add-line'>b = 2<br></span></pre>",
        "<table><tr><td class=blob-num><td class=blob-num><td class=blob-code>a"
        "<tr><td><td><td class='blob-code blob-code-deletion'>b = 1"
        "<tr><td><td><td class='blob-code blob-code-addition'>b = 2</table>",
    ],
)
def test_changed_lines_get_their_signs(source):
    assert markdown(source) == fenced(" a\n-b = 1\n+b = 2", "diff")


def test_a_list_of_files_keeps_its_links_and_whole_names():
    text = markdown(
        "<pre><a href='?C=N'>Name</a>  Size<hr><a href=/>Parent Directory</a>  -\n"
        "<a href='a%20long.zip'>a l..&gt;</a>  9K\n</pre>"
    )
    assert "[Parent Directory](https://example.org/) -" in text
    assert "[a long.zip](https://example.org/docs/a%20long.zip) 9K" in text


def test_an_authors_links_follow_the_code_and_a_generators_do_not():
    text = markdown("<pre>See <a href=/rfc9>RFC 9</a> or <a class=fn href=/f>f</a>.</pre>")
    assert text == fenced("See RFC 9 or f.") + "\n\nLinks: [RFC 9](https://example.org/rfc9)"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p><span class='text-sm line-through'>9</span> 8", "~~9~~ 8"),
        ("<style>.c3{text-decoration:line-through}</style><p><b class=c3>9</b> 8", "~~9~~ 8"),
        ("<p><s style='text-decoration-line:line-through'>9</s> 8", "~~9~~ 8"),
        ("<p class='hover:line-through'>9", "9"),
        ("<table><tr class=strike><td>a<td>9</table>", "| ~~a~~ | ~~9~~ |"),
        ("<p style='white-space:pre-wrap'>one\ntwo", "one\ntwo"),
        ("<div class=code-description>one\ntwo</div>", "one two"),
        ("<p>Hot<span class=sidenote>At sea level.</span>.", "Hot (note: At sea level.)."),
        ("<p>TTL<span role=tooltip hidden>Time to live</span>", "TTL (note: Time to live)"),
        ("<p>size<span class=badge>beta</span>", "size beta"),
        ("<dt>size<span class=classifier>int</span>", "size int"),
        ("<p class=flex><code>size</code><em>int</em>", "`size` int"),
        ("<p>30<button>1</button><span popover>Or 40.</span> s", "30 (note: Or 40.) s"),
        ("<p>10<span style='vertical-align:super'>3</span>", "10^3"),
        ("<p><span>1</span><span class=sr-only>/</span><span>2</span>", "1/2"),
        (f"<a href=/cdn-cgi/l/email-protection#{masked('a@b.c')}>[email protected]</a>", "a@b.c"),
        ("<p><span class=c1>un</span><span class=c1>broken</span>", "unbroken"),
        ("<div role=heading aria-level=3>Ovens</div>", "### Ovens"),
        ("<svg><text>Client</text><text>Server</text></svg>", "![Client; Server]"),
        ("<p><a data-cfemail=zz>kept</a>", "kept"),
        ("<iframe srcdoc='<p>Inside<script>go()</script>'></iframe>", "Inside"),
    ],
)
def test_meaning_that_only_shows(source, expected):
    assert markdown(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "<span class=mwe-math-element><span style='display:none'>"
            "<math alttext='{\\displaystyle x^{2}}'></math></span>"
            "<img class=mwe-math-fallback-image-inline alt='{\\displaystyle x^{2}}'></span>",
            "x^{2}",
        ),
        ("<span class=MathJax>x2</span><script type='math/tex'>x^2</script>", "x^2"),
        ("<mjx-container><mjx-math data-latex='x^2'></mjx-math></mjx-container>", "x^2"),
        ("<math><mi>f</mi><mfenced><mi>a</mi><mi>b</mi></mfenced></math>", "f(a,b)"),
        ("<math><msup><mi>x</mi><mn>2</mn></msup><mn>3</mn></math>", "x^2 3"),
        ("<m:math><m:msub><m:mi>a</m:mi><m:mi>i</m:mi></m:msub></m:math>", "a_i"),
        (
            "<math><mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts></math>",
            "^(14)C",
        ),
    ],
)
def test_a_formula_is_given_once(source, expected):
    assert markdown(source) == f"${expected}$"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<svg aria-label=Yes></svg>", "Yes"),
        ("<span class=icon title='Since 2.1'></span>", "Since 2.1"),
        ("<img src=/img/tick.png>", "✓"),
        ("<svg><use href=#icon-close /></svg>", "✗"),
        ("<input type=checkbox checked>", "[x]"),
        ("<svg class='mx-auto translate-x-1'></svg>", "![icon]"),
        ("<svg><title>Info</title></svg>5 GB", "5 GB"),
    ],
)
def test_an_icon_in_a_cell_is_named(cell, expected):
    assert markdown(f"<table><tr><td>a<td>{cell}</table>") == f"| a | {expected} |"


@pytest.mark.parametrize(
    "source",
    [
        "<div role=tablist><button role=tab aria-controls=a>A</button>"
        "<button role=tab aria-controls=b>B</button></div><hr>"
        "<div id=a>one</div><div id=b hidden>two</div>",
        "<ul class=nav-tabs><li><a href=#a>A</a><li><a href=#b>B</a></ul>"
        "<div><div id=a>one</div><div id=b>two</div></div>",
        "<div class=vp-code-group><div class=tabs><input><label>A</label><input><label>B</label>"
        "</div><div class=blocks><div>one</div><div>two</div></div></div>",
        "<div class=sd-tab-set><input><label>A</label><div>one</div>"
        "<input><label>B</label><div>two</div></div>",
        "<div role=tablist><b role=tab id=b>B</b><b role=tab id=a>A</b></div>"
        "<div role=tabpanel aria-labelledby=a>one</div>"
        "<div role=tabpanel aria-labelledby=b>two</div>",
        "<div class=tab-buttons><button>A</button><button>B</button></div><div>one</div><div>two",
        "<div class=tab data-title=A>one</div><div class=tab data-title=B>two</div>",
    ],
)
def test_each_tab_label_stands_above_its_panel(source):
    assert markdown(source) == "A\n\none\n\nB\n\ntwo"


@pytest.mark.parametrize("hidden", ["hidden", "class='p-2 hidden'", "style='display: none'"])
@pytest.mark.parametrize("panel", ["<pre {}>{}</pre>", "<div {}><pre>{}</pre></div>"])
def test_plain_buttons_that_switch_code_are_tabs(panel, hidden):
    row = "<div class=flex><button>Linux</button><button>Windows</button></div>"
    text = markdown(row + panel.format("", "ls") + panel.format(hidden, "dir"))
    assert text == "Linux\n\n```\nls\n```\n\nWindows\n\n```\ndir\n```"


def test_a_toolbar_above_code_and_its_output_is_no_tabs():
    row = "<div><button>Copy</button><button>Run</button></div>"
    assert markdown(f"{row}<pre>1 + 1</pre><pre>2</pre>").endswith("```\n1 + 1\n```\n\n```\n2\n```")


def test_tabs_that_scripts_would_fill_are_named():
    text = markdown(
        "<div role=tablist><b role=tab>A</b><b role=tab aria-selected=true>B</b></div>"
        "<div role=tabpanel>two</div>"
    )
    assert text == "B (other tabs, whose text is not in the page: A)\n\ntwo"


def test_an_anchor_opens_the_heading_and_its_badge_follows():
    blocks = html.read_fragment("<h2>A</h2><section id=b><span>1.2</span><h2>B</h2>Text.</section>")
    assert [(b.text, *b.anchors) for b in blocks] == [("A",), ("B", "b"), ("1.2",), ("Text.",)]


def test_text_before_a_heading_in_a_mere_wrapper_stays_there():
    assert markdown("<div><p>End of A.</p><h2>B</h2></div>") == "End of A.\n\n## B"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<iframe data-src=/demo src=about:blank title=Demo></iframe>", "[Frame: Demo](/demo)"),
        ("<video controls title=Talk><source src=/t.mp4></video>", "[Frame: Talk](/t.mp4)"),
        ("<object data=/a.pdf>No plug-in</object>", "[Frame: /a.pdf](/a.pdf)"),
        (
            "<script src=//example.org/g/snippets/7.js></script>",
            "[Frame: example.org/g/snippets/7](/g/snippets/7)",
        ),
        ("<iframe src=/count width=1 height=1></iframe>", ""),
        ("<iframe src=/count style='display:none'></iframe>", ""),
        ("<video autoplay src=/background.mp4></video><script src=/app.js></script>", ""),
    ],
)
def test_what_is_embedded_is_a_link(source, expected):
    text = markdown(f"<p>Look.</p>{source}").replace("https://example.org", "")
    assert text == f"Look.\n\n{expected}".strip()


def test_xhtml_is_read_as_xml_would_be():
    page = (
        b'<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><style type="text/css" />'
        b"<script>//<![CDATA[\nif (a < b) go('<p/>')\n//]]></script></head><body>"
        b'<h1><a id="top"/>Pipes</h1><textarea/><pre><![CDATA[a <b> && c]]></pre>'
        b'<p><a href="/x"/>forgiven</a><br/>end</p></body></html>'
    )
    assert html.read(page, URL, None).as_markdown(full=True) == (
        "# Pipes\n\n```\na <b> && c\n```\n\n[forgiven](https://example.org/x)\nend"
    )


def test_unclosed_wrappers_keep_the_structure_and_deeper_nesting_says_so():
    assert markdown("<div>" * 400 + "<h2>A</h2><pre>b\n c</pre>") == "## A\n\n```\nb\n c\n```"
    assert "nested too deeply" in html.read(b"<ul><li>" * 200 + b"a", URL, None).notes[0]


@pytest.mark.parametrize(
    "source",
    [
        f"<p><a href=/{'a' * 60_000}>" + "<p>x" * 2000,
        f"<p><a href=/{'a' * 8000}>" + "<p>x" * 2000,
        f"<a href=/{'a' * 8000}>" + "<div>x</div>" * 2000,
        f"<p><b id={'a' * 60_000}>" + "<p>x" * 2000,
    ],
    ids=["endless link", "reopened link", "wrapping link", "reopened id"],
)
def test_a_long_attribute_is_not_copied_for_each_paragraph(source):
    tracemalloc.start()
    blocks = html.read_fragment(source)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(blocks) == 2000
    assert sum(len(name) for b in blocks for name in (*b.links, *b.anchors)) <= len(source)
    assert peak < 5_000_000


def test_only_the_start_of_a_long_class_is_searched_for_each_hidden_child():
    children = "<div hidden>x</div>" * 500
    assert markdown(f"<div class='tabs {'a ' * 40_000}'>{children}</div>").count("x") == 500
    assert markdown(f"<div class='{'a ' * 40_000} tabs'>{children}</div>") == ""


TEXTS = ("", "w", "1", "\n")
TAGS = "div span pre table td section h2 ins del math mfrac mi label a p ul li mjx-container header"
ATTRIBUTES = (
    *("", "", "", "id=x", "href=#x", "href=/y", "style=white-space:pre-wrap", "aria-controls=x"),
    *(f"role={role}" for role in ("table", "row", "cell", "tab", "tablist", "tabpanel")),
    *(f"class={name}" for name in ("code", "strike", "sidenote", "tabs", "line", "flex")),
    *(f"class={name}" for name in ("katex-html", "mfrac", "vlist", "msupsub", "sqrt", "mtable")),
)


@pytest.mark.parametrize("seed", range(2))
def test_a_soup_of_roles_and_classes_is_read(seed):
    pick = random.Random(seed).choice
    tags = TAGS.split()
    for _ in range(200):
        source = "".join(
            f"<{pick(['', '', '/'])}{pick(tags)} {pick(ATTRIBUTES)}>{pick(TEXTS)}"
            for _ in range(40)
        )
        for block in html.read_fragment(source):
            assert len(re.findall("\x02[^\x02]*\x03", block.text)) == len(block.links), source


def test_plain_text_keeps_the_marks_of_struck_text():
    assert html.read(b"<p>It costs <del>$10</del> $8.", URL, None).text == "It costs ~~$10~~ $8."


def test_a_link_of_one_piece_of_code_keeps_its_marks_spaces_and_anchor():
    link = "<a href=/f><code{}> <span class=pre>f(a,</span> <span class=pre>`b`)</span></code></a>"
    expected = "See [`` f(a, `b`) ``](https://example.org/f)."
    assert markdown(f"<p>See{link.format('')}.") == expected
    [named] = html.read_fragment(f"<p>See{link.format(' id=f')}.")
    assert list(named.anchors) == ["f"]
    assert Document("", [named], URL).markdown == expected


def test_a_line_number_with_a_tokens_name_is_still_left_out():
    lines = "<span class=n>1</span><div><span class=n>go</span><span class=p>()</span></div>"
    assert markdown(f"<pre>{lines}</pre>") == fenced("go()")


def test_line_numbers_go_also_where_no_line_starts_with_a_letter():
    source = '<pre><i>1</i>{\n<i>2</i>  "port": 80\n<i>3</i>}</pre>'
    assert markdown(source) == fenced('{\n  "port": 80\n}')
