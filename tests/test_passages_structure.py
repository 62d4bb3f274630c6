"""Passages keep to their own release, definition, table or record, however that is marked."""

import json
import random

import pytest

import webtools
from webtools import reading
from webtools.reading.definitions import definitions

VERSIONS = ("4.2.10", "4.2.1", "4.2.0", "4.1.7")
NAMES = ("Reader", "Writer", "Queue", "Cache")


def file(name, text):
    return webtools.convert(text.encode(), f"https://example.com/{name}")


@pytest.mark.parametrize(
    ("release", "part"),
    [
        ("<h3>{} (2021-03-04)</h3>", "h3"),
        ("<h3>{}</h3><p>4 March 2021</p>", "h2"),
        ("<p><b>Version {}</b></p>", "h4"),
        ("</details><details><summary>v{}</summary>", "h2"),
    ],
)
def test_a_release_holds_its_parts_whatever_their_headings(release, part):
    body = "".join(
        release.format(version)
        + "".join(
            f"<{part}>{kind}</{part}><ul>"
            + f"<li>The pool is another one ({version})." * 8
            + "</ul>"
            for kind in ("Features", "Security")
        )
        for version in VERSIONS
    )
    text = file("a.html", f"<main><h1>History</h1>{body}</main>").focus("security in 4.2.1", 900)
    assert "Security" in text
    assert [version for version in VERSIONS if f"({version})" in text] == ["4.2.1"]


def test_a_version_under_each_heading_is_no_title():
    body = "".join(
        f"<h2>{name}</h2><p>v{version}</p>" + f"<p>The {name} has much to do all day.</p>" * 9
        for name, version in zip(NAMES, VERSIONS, strict=True)
    )
    outline = file("a.html", f"<main><h1>Parts</h1>{body}</main>").focus("zebra", 500)
    assert "Queue" in outline
    assert "v4" not in outline


@pytest.mark.parametrize(
    ("name", "opening", "closing"),
    [
        ("a.toml", "[part.{}]", ""),
        ("a.py", "class {}(Base):\n    def close(self,\n              now):", ""),
        ("a.go", "// Close ends it.\nfunc (p *{}) Close() error {{", "}"),
        ("a.c", "static int {}(void)\n{{", "}"),
    ],
)
def test_a_value_comes_from_the_definition_that_was_named(name, opening, closing):
    steps = "".join(f"        step{number} = 'some plain words'\n" for number in range(50))
    parts = [f"{opening.format(n)}\n{steps}        retries = {n[0]}\n{closing}\n" for n in NAMES]
    text = file(name, "\n".join(parts)).focus("Queue retries", 900)
    assert "retries = Q" in text
    assert "retries = W" not in text


def test_definitions_nest_and_never_overlap():
    lines = ["class A:", "def f():", "fn g() {", "}", "[a]", "# note", "", "x = 1", ") {", "end"]
    chance = random.Random(1)
    for _ in range(300):
        text = "\n".join(" " * chance.randrange(3) + chance.choice(lines) for _ in range(20))
        found = definitions(text)
        for index, one in enumerate(found):
            assert one.start <= one.line[0] < one.line[1] <= one.end
            assert all(later.end <= one.end or later.start >= one.end for later in found[index:])


def test_a_member_of_a_list_goes_by_its_name():
    settings = {f"option{number}": "some plain words" for number in range(40)}
    members = [{"name": name, "spec": settings | {"limits": {"memory": name[0]}}} for name in NAMES]
    text = file("a.json", json.dumps(members)).focus("Queue memory", 900)
    assert text.count('"memory"') == text.count('"memory": "Q"') == 1
    assert ', in "name": "Queue" (offset=' in text


def test_matches_that_found_no_room_are_counted():
    rows = [{"id": number, "state": "ok" if number % 20 else "failed"} for number in range(400)]
    document = file("a.jsonl", "\n".join(map(json.dumps, rows)))
    view = reading.ask(document, "failed", 500)
    assert f"at least {20 - view.text.count('failed')} more" in view.notes[0]
    assert "Left out" not in reading.ask(document, "failed", 4000).notes[0]


def test_rows_keep_their_header_in_a_small_budget():
    rows = "".join(f"town{number};{number}\n" for number in range(900))
    assert "place;size\n" in file("a.csv", f"place;size\n{rows}").focus("town500", 300)


def test_parts_of_a_name_are_no_sure_match_for_it():
    code = "hide(button, state)\n" + "pour(tea, cup)\n" * 300
    assert reading.ask(file("a.js", code), "hideButtonState", 600).match != "sure"
