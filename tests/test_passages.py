"""The reply to a question: whole or marked, from the right section, and honest about a miss."""

import json
import random
import re

import pytest

import webtools
from webtools import reading
from webtools.document import PAGE_SPAN, Block, Document

PROSE = "Plain words about nothing much go on here for a while, as they tend to do. "
FILLER = f"<p>{PROSE}</p>" * 12
PADDING = "".join(f"<h2>Part {letter}</h2>{FILLER}" for letter in "ABCDEF")
MARK = r"(?m)^\[… .*\]$"


def page(body):
    html = f"<main><h1>Manual</h1>{body}{PADDING}</main>"
    return webtools.convert(html.encode(), "https://example.com/manual", "text/html")


def file(name, text):
    return webtools.convert(text.encode(), f"https://example.com/{name}")


def changelog(versions=("7.1.10", "7.1.1", "7.1.0", "6.9.0", "17.1.1"), heading="Tool {}"):
    body = "".join(
        f'<h2 id="v{version}">{heading.format(version)}</h2><h3>Library</h3>{FILLER}'
        f"<h3>Security</h3><p>A leak was closed in ({version})."
        for version in versions
    )
    return webtools.convert(f"<main><h1>Changes</h1>{body}</main>".encode(), "", "text/html")


def text_at(document, mark):
    return document.whole.text[int(re.search(r"offset=(\d+)", mark)[1]) :]


@pytest.mark.parametrize(
    ("html", "member", "noun"),
    [
        ("<ul>{}</ul>", "<li>entry{} with some words", "items"),
        ("<table><tr><th>Name<th>Use{}</table>", "<tr><td>entry{}<td>some words", "rows"),
        ("<pre>{}</pre>", "entry{} = some(words)\n", "lines"),
    ],
)
def test_a_cut_says_how_much_is_left_and_where(html, member, noun):
    document = page("<h2>All</h2>" + html.format("".join(map(member.format, range(300)))))
    text = document.focus("entry150", 900)
    shown = [int(number) for number in re.findall(r"entry(\d+)", text)]
    before, after = re.findall(MARK, text)
    assert before.startswith(f"[… {shown[0]} earlier {noun},")
    assert after.startswith(f"[… {299 - shown[-1]} more {noun},")
    assert re.search(r"entry(\d+)", text_at(document, before))[1] == "0"
    assert re.search(r"entry(\d+)", text_at(document, after))[1] == str(shown[-1] + 1)


def test_subsections_that_are_not_shown_are_named():
    parts = "".join(f"<h3>{name} API</h3>{FILLER}" for name in ("Oven", "Sink", "Fridge"))
    text = page(f"<h2>Breaking changes</h2>{parts}").focus("breaking changes", 1300)
    assert "## Breaking changes\n\n### Oven API" in text
    assert re.search(MARK, text)[0].endswith("Sink API; Fridge API]")


def test_spare_budget_completes_a_section_and_the_reply_says_so():
    document = page(f"<h2>Care</h2><p>First.{FILLER}<p>Descale it.{FILLER}<p>Last.")
    view = reading.ask(document, "descale", 3000)
    assert "First." in view.text and view.text.endswith("Last.")
    assert not re.search(MARK, view.text) and "is whole" in view.notes[0]
    assert "is whole" not in reading.ask(document, "descale", 700).notes[0]


def test_an_item_comes_with_what_introduces_it():
    inner = "".join(f"<li>call{n} and a few more words" for n in range(200))
    document = page(f"<h2>News</h2><p>These are gone:<ul><li>From the shell<ul>{inner}</ul></ul>")
    text = document.focus("call150", 900)
    assert re.search(r"(?s)These are gone:.*From the shell.*call150", text)


@pytest.mark.parametrize("query", ["7.1.1 security", "security in v7.1.1; leak closed"])
@pytest.mark.parametrize("heading", ["Tool {}", "v{}", "[{}] - 2020-01-02", "2020-01-02 ({})"])
def test_a_version_selects_its_own_section(query, heading):
    text = changelog(heading=heading).focus(query, 1500)
    assert re.findall(r"closed in \((.*)\)", text) == ["7.1.1"]


@pytest.mark.parametrize(
    "title", ["tool ({}-1) unstable; urgency=low", "Version {}\n-------------", "{} (2020-01-02)"]
)
def test_a_changelog_in_plain_text_has_sections_too(title):
    text = "".join(
        f"{title.format(version)}\n\n" + f"  * {PROSE}\n" * 9 + f"  * Leak {n} was closed.\n\n"
        for n, version in enumerate(["2.1.10", "2.1.1", "2.1.0", "1.9.0"])
    )
    reply = file("NEWS", text).focus("2.1.1 leak", 500)
    assert re.findall(r"Leak (\d)", reply) == ["1"]
    assert reply.startswith(f"§ {title.format('2.1.1').splitlines()[0]} (offset=")


def test_a_version_alone_opens_its_section():
    view = reading.ask(changelog(), "what changed in 6.9", 2000)
    assert view.match == "sure" and "## Tool 6.9.0" in view.text and "7.1" not in view.text


def test_no_other_version_stands_in_for_a_missing_one():
    view = reading.ask(changelog(), "7.1.2 security", 2000)
    assert view.match == "none" and "leak" not in view.text
    assert "Not on the page: 7.1.2." in view.notes


def test_a_section_number_is_no_version():
    body = "".join(f"<h2>3.{n} Chapter</h2>{FILLER}" for n in range(8, 30))
    assert "tomllib is new" in page(f"{body}<p>tomllib is new.").focus("tomllib in 3.11", 600)


@pytest.mark.parametrize(
    ("names", "query"),
    [
        (("Linux", "Windows", "macOS"), "default timeout on windows"),
        (("class Pool", "class FastPool", "class Lake"), "FastPool default timeout"),
    ],
)
def test_a_platform_or_class_rules_out_its_siblings(names, query):
    body = "".join(
        f"<h2>{name}</h2>{FILLER * 2}<h3>Timeout</h3><p>The default timeout is {n} s."
        for n, name in enumerate(names)
    )
    assert re.findall(r"timeout is (\d)", page(body).focus(query, 1500)) == ["1"]


def test_a_keyword_in_capitals_comes_first():
    decoys = "".join(f"<h2>Step {n}</h2><p>Having a clause, having it twice." for n in range(30))
    document = page(f"{decoys}<h2>Groups</h2><p>Filter the groups of a result with HAVING.")
    assert "with HAVING" in document.focus("HAVING clause", 200)


def test_the_section_called_what_was_asked_comes_first():
    decoys = "".join(
        f"<h2>POST /cups/{n}: Create a lid for a cup</h2><p>First create a cup. {PROSE}"
        for n in range(20)
    )
    document = page(f"{decoys}<h2>POST /cups: Create a cup</h2>{FILLER}<p>Needs a size.")
    assert re.search(r"(?s)POST /cups: .*Needs a size", document.focus("create a cup", 1500))


def test_a_fragment_limits_the_search_until_nothing_in_it_matches():
    inside = reading.ask(changelog(), "leak", 600, fragment="v7.1.0")
    assert re.findall(r"closed in \((.*)\)", inside.text) == ["7.1.0"]
    outside = reading.ask(page("<p>Use a kettle."), "kettle", 600, fragment="part-b")
    assert "Use a kettle." in outside.text and "whole page was searched" in outside.notes[0]


def test_a_page_that_fits_is_shown_whole_whatever_the_match():
    document = Document("", [Block("paragraph", "It broke."), Block("paragraph", "Reboot.")])
    view = reading.ask(document, "solution", 100)
    assert (view.text, view.match) == ("It broke.\n\nReboot.", "none")


def test_a_miss_is_short_and_says_what_to_try():
    document = page("".join(f"<h2>Chapter {n}</h2>{FILLER}" for n in range(200)))
    view = reading.ask(document, "zebra stripes", 4000)
    assert (view.match, view.score) == ("none", 0) and len(view.text) <= 400
    assert "likely words" in view.notes[-1]


def test_a_weak_match_is_short_and_focus_warns_of_it():
    document = page(f"<p>Arguments of the plot are optional. {PROSE}" * 3)
    query = "argparse optional arguments; yaml parser subcommand plot"
    view = reading.ask(document, query, 4000)
    assert view.match == "weak" and 0 < len(view.text) <= 1500
    assert 0 < view.score < reading.ask(document, "optional arguments", 4000).score <= 1
    assert document.focus(query).startswith("Weak match")


@pytest.mark.parametrize(
    ("query", "phrasings"),
    [
        ("one; two three ; one;", ["one", "two three", "one;"]),
        ('"a; b" c; for(i = 0; i; ) x', ['"a; b" c', "for(i = 0; i; ) x"]),
        ("for(;;); `a; b`; &amp;c", ["for(;;)", "`a; b`", "&amp;c"]),
    ],
)
def test_phrasings_are_parted_by_semicolons_outside_quotes_and_code(query, phrasings):
    assert reading.split_phrasings(query) == phrasings


@pytest.mark.parametrize(
    "query",
    [
        "rotate proxy list quickly; cookies",
        ["rotate proxy list quickly", "cookies"],
        "how to rotate the proxy list quickly and where are cookies",
    ],
)
def test_each_part_of_a_question_gets_its_share(query):
    proxies = "".join(
        f"<h2>Way {n}</h2><p>Rotate the proxy list quickly. {PROSE}" for n in range(9)
    )
    text = page(f"{proxies}<h2>Jar</h2><p>It holds the cookies.").focus(query, 500)
    assert "Rotate the proxy" in text and "holds the cookies" in text


def test_rank_lists_passages_that_ask_would_not_show():
    document, query = page("<h2>Tea</h2><p>Use a kettle."), "kettle zebra yak gnu okapi tapir"
    assert reading.ask(document, query, 500).match == "none"
    best = reading.rank(document, query)[0]
    assert "Use a kettle." in document.whole.text[best.start : best.end]


def test_nothing_runs_across_the_missing_pages_of_a_long_pdf():
    blocks = [Block("page", "", 7), Block("heading", "Valves", 1), Block("paragraph", "A valve.")]
    blocks += [Block("page", "", 400), Block("paragraph", "A pump has a valve.")]
    bookmarks = [(1, "Valves", 7), (1, "Machines", 390), (2, "Pumps", 399), (2, "Fans", 400)]
    document = Document("", blocks, page_count=900, bookmarks=bookmarks)
    first, second = reading.ask(document, "valve", 4000).text.split("\n\n§ ")
    assert first.endswith("A valve.\n[… more on page=8]")
    assert second.startswith(f"Machines > Pumps (page=400, offset={399 * PAGE_SPAN})")


PARTS = {
    f"a/{n}": {"text": PROSE * 7, "tags": [n, {"deep": f"mark{n}"}], "last": n} for n in range(20)
}


@pytest.mark.parametrize("indent", [None, 2])
def test_json_is_read_along_its_nodes(indent):
    document = file("a.json", json.dumps({"parts": PARTS}, indent=indent))
    text = document.focus("mark7", 300)
    assert text.startswith("§ /parts/a~17/tags (offset=") and "a/8" not in text
    assert "- /parts/a~119 (offset=" in reading.read_on(document, 3000).text
    node = reading.read_on(document, 3000, fragment="/parts/a~17/tags/1")
    assert json.loads(node.text) == {"deep": "mark7"} and "whole node" in node.notes[0]


def test_a_pointer_that_leads_nowhere_opens_the_nearest_node_and_says_so():
    document = file("a.json", json.dumps({"parts": PARTS}))
    view = reading.read_on(document, 3000, fragment="/parts/a~17/tags/9")
    assert view.text.startswith('"tags": [7') and "/parts/a~17/tags." in view.notes[0]


def test_a_yaml_node_comes_with_its_comment():
    text = "".join(f"# About {n}.\nkey{n}:\n  text: {PROSE}\n  port: 80{n}\n" for n in range(50))
    passage = file("a.yaml", text).focus("8031", 300)
    assert re.match(r"§ /key31 \(offset=\d+\)\n# About 31.\nkey31:", passage)


def test_rows_of_a_csv_file_come_whole_and_with_their_header():
    rows = "".join(f'{n},"city{n}\nby the sea"\n' for n in range(500))
    text = file("a.csv", f"id,place\n{rows}").focus("city250", 800)
    body = re.sub(MARK + r"\n?|§.*\n", "", text).strip()
    assert re.fullmatch(r'id,place(\n\d+,"city\d+\nby the sea")+', body) and "city250" in body


def test_a_passage_of_source_code_names_its_lines():
    lines = [f"value_{n} = compute({n})" for n in range(1, 400)]
    text = file("a.py", "\n".join(lines)).focus("value_200", 800)
    first, last = map(int, re.match(r"§ lines (\d+)-(\d+) ", text).groups())
    assert re.findall(r"value_.*", text) == lines[first - 1 : last]


def random_value(chance, depth=0):
    kind = chance.random()
    if depth > 4 or kind < 0.4:
        return chance.choice([1, "socket", "timeout " * chance.randint(1, 99), "", None])
    members = [random_value(chance, depth + 1) for _ in range(chance.randint(0, 6))]
    return members if kind < 0.6 else {f"key{n}": member for n, member in enumerate(members)}


@pytest.mark.parametrize("seed", range(30))
def test_passages_of_data_are_exact_and_within_the_budget(seed):
    chance = random.Random(seed)
    value = [random_value(chance) for _ in range(9)] + ["socket", PROSE * 30]
    data = json.dumps(value, indent=chance.choice([None, 1]))
    document, budget = file("a.json", data), chance.choice([700, 2000])
    text = document.focus("socket timeout key2", budget)
    _, *pieces = re.split(r"(?m)^§ .*\(offset=(\d+)\)\n", re.sub(MARK + r"\n?", "", text))
    assert pieces and len(text) <= budget
    for offset, passage in zip(pieces[::2], pieces[1::2], strict=True):
        assert data.startswith(passage.rstrip(), int(offset))


@pytest.mark.parametrize("seed", range(30))
def test_every_section_is_whole_or_marked_and_no_heading_stands_alone(seed):
    chance = random.Random(seed)
    blocks, bodies = [], {}
    for n in range(40):
        bodies[n] = [
            f"<{n}.{k}> {chance.choice(['socket', 'x', 'y'])}. {PROSE * chance.randint(0, 3)}End."
            for k in range(chance.randint(1, 6))
        ]
        blocks.append(Block("heading", chance.choice(["Socket", "Other"]), chance.randint(2, 3)))
        blocks += [Block("paragraph", text) for text in bodies[n]]
    for run in Document("", blocks).focus("socket", chance.choice([900, 3000])).split("§ ")[1:]:
        label, *lines = run.strip().splitlines()
        assert not re.sub(MARK, "", run).strip().splitlines()[-1].startswith("#")
        last = int(re.findall(r"<(\d+)\.", run)[-1])
        assert lines[-1] == bodies[last][-1] or lines[-1].startswith("[… ")
        assert lines[0].startswith(("#", "[… ")) or label.startswith("…")
