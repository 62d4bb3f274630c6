"""Views of a document: windows, outline, fragments and passages."""

import random
import re

import pytest

import webtools
from webtools import reading
from webtools.document import Block, Document, link, syntax
from webtools.reading import LinkStyle

FILLER = "<p>Plain words about nothing much go on here for a while, as they tend to do.</p>" * 12
WORDS = ["alpha", "beta", "timeout.", "socket,", "缓存。", "`x`", "%j", "a|b", "](@3)", "```", "\n"]


def page(body):
    html = f"<main><h1>Manual</h1>{FILLER}{body}<h2>End</h2>{FILLER}</main>"
    return webtools.convert(html.encode(), "https://example.com/manual", "text/html")


def random_document(chance):
    def words(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(1, most))).strip() or "x"

    blocks = []
    for _ in range(chance.randint(1, 30)):
        kind = chance.choice(
            ["heading", "term", "paragraph", "paragraph", "code", "table", "links"]
        )
        if kind == "table":
            blocks.append(Block("header", "key\tvalue"))
            rows = (words(9).replace("\n", "") + "\tcell" for _ in range(chance.randint(1, 20)))
            blocks += [Block("row", row, tight=True) for row in rows]
        elif kind == "links":
            targets = [f"/page/{chance.randint(1, 50)}" for _ in range(chance.randint(1, 40))]
            text = " and ".join(link(syntax("`") + words(3) + syntax("`")) for _ in targets)
            blocks.append(Block("paragraph", text, links=targets, lead="- "))
        elif kind in ("heading", "term"):
            blocks.append(Block(kind, words(5).replace("\n", ""), chance.randint(1, 3)))
        else:
            text = words(chance.choice([5, 60, 600]))
            blocks.append(Block(kind, text, main=chance.random() < 0.8))
    return Document("Random", blocks, "https://example.com/")


def finished(view, style):
    return style.finish(view.text, lambda urls: [999] * len(urls))


def windows(document, budget, style, *, full):
    offset = 0
    while offset is not None:
        view = reading.read_on(document, budget, style, offset, full=full)
        assert view.next_offset is None or offset < view.next_offset < len(document.whole.text)
        yield offset, view
        offset = view.next_offset


@pytest.mark.parametrize("seed", range(60))
def test_windows_join_up_to_the_whole_text_once(seed):
    chance = random.Random(seed)
    document = random_document(chance)
    budget = chance.choice([30, 200, 700, 3000])
    whole = document.whole.text.replace("](@3)", "](＠3)")
    for offset, view in windows(document, budget, None, full=True):
        assert len(view.text) <= budget
        text = re.sub(r"\n\nOutline.*:(\n *- .*)+$", "", view.text).replace("](@3)", "](＠3)")
        own = whole[offset : view.next_offset].replace("＠", "@").strip()
        before, found, after = text.replace("＠", "@").rpartition(own or "\n")
        assert found or not own
        assert re.fullmatch(r"[`\s]*(\| key \| value \|\n[-|]+)?[`\s]*", before + after)


@pytest.mark.parametrize("seed", range(60))
def test_no_reply_passes_its_budget(seed):
    chance = random.Random(seed)
    document = random_document(chance)
    style = LinkStyle(chance.choice([3, None]))
    budget = chance.choice([1, 9, 50, 200, 700, 3000])
    views = [reading.ask(document, query, budget, style) for query in ("timeout", "%j", "zebra")]
    for offset in chance.choices(range(len(document.whole.text)), k=20):
        views.append(reading.read_on(document, budget, style, offset, full=chance.random() < 0.5))
        assert views[-1].next_offset is None or views[-1].next_offset > offset
    for view in [*views, reading.read_on(document, budget, style)]:
        text = finished(view, style)
        assert len(text) <= budget
        assert not re.search(r"[\x00-\x08\x0e\x0f]", text)
        for offset in re.findall(r"offset=(\d+)\)", text):
            assert int(offset) < len(document.whole.text)
    assert len(document.focus("zebra", budget)) <= budget


@pytest.mark.parametrize("seed", range(40))
def test_each_passage_stands_in_the_page_at_its_offset(seed):
    chance = random.Random(seed)
    document = random_document(chance)
    document.blocks += [Block("paragraph", t) for t in ("A socket has a timeout.", "So. " * 1000)]
    text = document.focus("socket timeout", chance.choice([700, 1500, 4000]))
    text = re.sub(r"(?m)^\[….*\]$\n?", "", text)
    _, *pieces = re.split(r"(?m)^§ .*\(offset=(\d+)\)\n", text)
    offsets = [int(offset) for offset in pieces[::2]]
    assert offsets == sorted(offsets) != []
    for offset, passage in zip(offsets, pieces[1::2], strict=True):
        bare = re.sub(r"\A(\| key \| value \|\n[-|]+\n|`{3,}\n)", "", passage.rstrip())
        rest = document.whole.text[offset:]
        assert any(rest.startswith(form.rstrip("`\n")) for form in (bare, passage))


@pytest.mark.parametrize("seed", range(20))
def test_the_main_view_shows_each_main_block_and_no_other(seed):
    chance = random.Random(seed)
    blocks = [Block("paragraph", f"<{n}>", main=chance.random() < 0.6) for n in range(300)]
    views = windows(Document("", blocks), chance.choice([100, 200]), None, full=False)
    shown = "".join(view.text for _, view in views)
    assert shown.split() == [block.text for block in blocks if block.main]


def test_an_offset_into_a_sidebar_shows_it():
    texts = ["Article.", "Sidebar one.", "Sidebar two.", "More article.", "Footer."]
    document = Document("", [Block("paragraph", t, main="rticle" in t) for t in texts])
    view = reading.read_on(document, 500, offset=document.whole.text.index("Sidebar one"))
    assert view.text.split("\n\n") == [*texts[1:4], ""]
    assert view.next_offset is None
    assert "Footer." in document.focus("footer")


def test_a_reply_says_when_much_was_left_out():
    blocks = [Block("paragraph", "Short."), Block("paragraph", "A comment. " * 400, main=False)]
    assert "full=true" in " ".join(reading.read_on(Document("", blocks), 12_000).notes)


def test_cut_code_is_fenced_again_and_a_cut_table_has_its_header():
    code = "\n".join(f"    line_{n}()" for n in range(100))
    rows = "".join(f"<tr><td>key{n}<td>{n}" for n in range(200))
    document = page(f'<pre class="language-py">{code}</pre><table><tr><th>Key<th>N{rows}</table>')
    texts = [view.text for _, view in windows(document, 600, None, full=False)]
    assert all(text.count("```") in (0, 2) for text in texts)
    assert sum(text.startswith("```py\n    line_") for text in texts) >= 2
    assert all("| Key | N |" in text for text in texts if "| key" in text)


def test_the_outline_reaches_the_end_and_its_offsets_open_sections():
    document = page("".join(f"<h2>Part {n}</h2>{FILLER}" for n in range(400)))
    entries = re.findall(r"- (.*) \(offset=(\d+)\)", reading.read_on(document, 4000).text)
    assert entries[-1][0] == "End" and len(entries) > 20
    for title, offset in entries:
        assert f"# {title}\n" in reading.read_on(document, 200, offset=int(offset)).text[:20]


@pytest.mark.parametrize(
    ("fragment", "first", "last"),
    [
        ("two", "## Two", "After the list."),
        ("Caf%C3%A9-Au-Lait", "### Café au lait", "After the list."),
        ("opt-b", "-b", "Does b."),
    ],
)
def test_a_fragment_opens_its_section_alone(fragment, first, last):
    document = page(
        '<h2 id="two">Two</h2><p>Second.<h3>Café au lait</h3><p>Milk.'
        '<dl><dt>-a<dd>Does a.<dt id="opt-b">-b<dd>Does b.</dl><p>After the list.'
    )
    text = reading.read_on(document, 4000, fragment=fragment).text.strip()
    assert text.startswith(first) and text.endswith(last)


def test_an_unknown_fragment_says_so():
    view = reading.read_on(page(""), 4000, fragment="nowhere")
    assert "no #nowhere" in view.notes[0] and view.text.startswith("# Manual")


def test_a_section_that_is_shown_whole_says_so():
    document = page('<h2 id="two">Two</h2><p>Second.')
    assert "whole section" in reading.read_on(document, 4000, fragment="two").notes[0]
    assert "whole section" not in reading.read_on(document, 300, fragment="end").notes[0]


@pytest.mark.parametrize(
    ("fragment", "first"),
    [
        (":~:text=boils%20WATER", "## One"),
        (":~:text=pot-,boils%20water", "## Two"),
        (":~:text=boils,-water%20slowly", "## Two"),
        ("two:~:text=nowhere", "## Two"),
    ],
)
def test_a_text_fragment_opens_its_text(fragment, first):
    document = page(
        '<h2>One</h2><p>A kettle boils water.<h2 id="two">Two</h2><p>A pot boils water slowly.'
    )
    assert reading.read_on(document, 300, fragment=fragment).text.startswith(first)


def test_the_outline_of_a_long_pdf_is_its_bookmarks():
    blocks = [Block("page", "", 1), Block("paragraph", "Words. " * 500)]
    document = Document("", blocks, page_count=900, bookmarks=[(1, "Pumps", 400)])
    assert reading.read_on(document, 1000).text.endswith("Outline:\n- Pumps (page=400)")


def test_a_line_fragment_opens_those_lines():
    source = "".join(f"line {n}\n" for n in range(1, 50)).encode()
    document = webtools.convert(source, "https://example.com/a.c", "text/plain")
    assert reading.read_on(document, 999, fragment="L10-L11").text == "line 10\nline 11\n"
    assert "no #L99" in reading.read_on(document, 999, fragment="L99").notes[0]


@pytest.mark.parametrize(
    "symbol", ["%j", "%J", "-C", "-c", "--first-parent", "?.", "max_wal_size", "os.path", "C++"]
)
@pytest.mark.parametrize("question", ["{}", "what does {} do?", "`{}` 是什么"])
def test_symbols_are_found_like_words(symbol, question):
    names = ["%j", "%J", "-C", "-c", "--first", "--first-parent", "?.", "??", "max_size"]
    names += ["max_wal_size", "os.path", "path", "C++", "C"]
    terms = "".join(f"<dt>{name}<dd><p>Meaning {n}.{FILLER}" for n, name in enumerate(names))
    text = page(f"<dl>{terms}</dl>").focus(question.format(symbol), 260)
    assert f"{symbol}\n\nMeaning {names.index(symbol)}." in text


@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("retrying requests", "Each request is retried twice."),
        ("keep alive", "Call setKeepAlive early."),
        ("缓存多久过期", "页面的缓存在十五分钟后过期。"),
        ("срок хранения страницы", "Страниц хранится много, но срок их хранения мал."),
        ("Speicherdauer", "Die Zwischenspeicherdauer ist kurz."),
        ("แคชหมดอายุเมื่อไร", "แคชของหน้าจะหมดอายุในสิบห้านาที"),
        ("समय सीमा क्या है", "समय की सीमाएँ बीस सेकंड हैं।"),
    ],
)
def test_words_are_found_in_other_forms_and_scripts(query, sentence):
    assert sentence in page(f"<h2>Topic</h2><p>{sentence}</p>").focus(query, 300)


def test_a_row_comes_with_its_header_and_code_comes_whole():
    rows = "".join(f"<tr><td>type{n}<td>{n} bytes" for n in range(200))
    code = "\n".join(f"step_{n}()" for n in range(70))
    document = page(f"<table><tr><th>Name<th>Size{rows}</table><pre>{code}</pre>")
    assert re.search(r"\| Name \| Size \|(?s:.*)\| type150 \|", document.focus("type150", 600))
    assert f"```\n{code}\n```" in document.focus("step_40", 1500)


def test_a_passage_is_labelled_with_its_term():
    document = page(f"<h2>Options</h2><dl><dt>--deep<dd>{FILLER}<p>It follows symlinks.</dl>")
    assert document.focus("symlinks", 400).startswith("§ Options > --deep (offset=")


def test_a_quoted_phrase_is_looked_up_verbatim():
    document = page(f"<p>The red big dog.{FILLER}<p>The <code>big</code> red\ndog.")
    text = document.focus('"big red dog"', 400)
    assert "red dog" in text and "big dog" not in text
    assert document.focus('"dog big red"').startswith("No passage matches")


def test_a_phrase_may_hold_asterisks_and_a_symbol_a_bar():
    document = page(f"<pre>/{'*' * 78}/</pre><table><tr><th>Sign<th>Use<tr><td>||<td>or</table>")
    assert document.focus('"****** x"').startswith("No passage matches")
    assert "/***" in document.focus('"/***"', 300) and "| or |" in document.focus("||", 300)


@pytest.mark.parametrize(
    "query",
    [
        "zebra",
        "bake bread, e.g. rye + spelt, in 3.11",
        "how do kubernetes ingress controllers route words",
    ],
)
def test_an_unrelated_question_gets_the_outline(query):
    text = page("<p>Since 3.11, e.g. a + b.").focus(query, 1000)
    assert text.startswith("No passage matches") and "- End (offset=" in text
    assert "Plain words" not in text


def test_one_line_of_json_is_paged_and_searched():
    data = "{" + ",".join(f'"key{n}":{n}' for n in range(5000)) + "}"
    document = webtools.convert(data.encode(), "", "application/json")
    assert "".join(view.text for _, view in windows(document, 5000, None, full=False)) == data
    assert '"key4321":4321' in document.focus("key4321", 700)


def test_code_that_a_passage_announces_comes_with_it():
    lead = f"<p>{'Nothing else is needed for it. ' * 6}To frobnicate a widget, write:"
    filler = "".join(f"<h2>Part {n}</h2><p>{'Other words stand here. ' * 20}" for n in range(20))
    document = webtools.convert(f"{filler}<h2>Use</h2>{lead}<pre>x = go(1)</pre>{filler}".encode())
    assert "x = go(1)" in document.focus("frobnicate a widget", 1500)


def test_a_code_does_not_match_its_neighbours():
    errors = "".join(f"<p>E{10000 + n}: {'The kiln has stopped. ' * 9}" for n in range(60))
    document = webtools.convert(errors.encode())
    assert reading.ask(document, "E10077", 1500).match == "none"
    assert "E10033" in reading.ask(document, "E10033", 1500).text


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://a.test/x.TAR.GZ?v=1", True),
        ("https://a.zip", False),
        ("https://a.test/zip", False),
    ],
)
def test_only_a_download_keeps_its_address(url, kept):
    assert reading.LinkStyle(3).finish(link(url), lambda _: [7]) == (url if kept else "@7")


def test_a_pages_own_name_does_not_outrank_the_member_asked_for():
    made = "".join(f"<h3>JarBuilder</h3><p>Makes a JarBuilder of kind {n}." for n in range(6))
    others = "".join(f"<h3>step{n}</h3><p>{'It fills the jar. ' * 9}" for n in range(30))
    page = f"<title>JarBuilder (Pots 2)</title>{made}{others}<h3>reverse</h3><p>Turns it over."
    assert "Turns it over." in webtools.convert(page.encode()).focus("JarBuilder reverse", 200)
