import random
import re

import pytest

from webtools import formats
from webtools.document import LINK_END, LINK_START, SYNTAX_END, SYNTAX_START
from webtools.formats import markdown


def read(text):
    return formats.read("markdown", text.encode(), "https://example.com/docs/a.md", "")


@pytest.mark.parametrize(
    "text",
    [
        "Use List<String>, `Map<K, V>`, `` a`b ``, **bold**, _this_, ~~old~~ and $a_1 * b_2 * c$.",
        "## GET /users/{id}",
        "3. one\n   - sub\n   - [ ] task\n\n   more\n4. two",
        "> quoted\n> lines",
        '````md title="a"\n```\n\tinner <!-- kept -->\n```\n````',
        "| a | b |\n|---|---|\n| `x\\|y` | [c](https://example.com/c) |\n|  | d |",
        "\\# no heading[^1]\n\n[^1]: A note.",
        '<script setup>\nimport a from "b"\n</script>',
        "<!-- never closed\n\nwords",
    ],
)
def test_markdown_comes_back_as_written(text):
    assert read(text).markdown == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Title\r\n=====\r\n\r\n    code", "# Title\n\n```\ncode\n```"),
        ("[a][r]\n\n[r]: ../b", "[a](https://example.com/b)"),
        ("[![CI](badge.svg)](/ci)", "[CI](https://example.com/ci)"),
        ('See <a href="/c"><img alt="CI" src="b"></a>', "See [CI](https://example.com/c)"),
        (
            "![](shot.png) <me@example.com>",
            "![image](https://example.com/docs/shot.png) me@example.com",
        ),
        ("<!-- unseen -->\n\na<!-- unseen -->b", "ab"),
        ('<h1 align="center">Name</h1>', "# Name"),
        ("a | b\n-|-\n1 | 2 | 3", "| a | b |\n|---|---|\n| 1 | 2 \\| 3 |"),
        ("<Tab>\n  ```py\n  a\n\n    b\n  ```\n</Tab>", "<Tab>\n\n```py\na\n\n  b\n```\n\n</Tab>"),
        ("!!! note\n\n    Prose.\n\nEnd.", "!!! note\n\nProse.\n\nEnd."),
    ],
)
def test_other_spellings_keep_their_meaning(text, expected):
    assert read(text).markdown == expected


def test_plain_text_drops_marks_but_no_part_of_a_word():
    text = "**Call** `f`, __init__, snake\\_case, 2*3*4 and [more](x)."
    assert read(text).text == "Call f, __init__, snake_case, 2*3*4 and more."


@pytest.mark.parametrize(
    "text",
    [
        "It takes ~~30~~ 10 seconds, or <del>5</del>.",
        "Up to 2<sup>31</sup> bytes of H<sub>2</sub>O, or 2^31^.",
        "$$\na\n+ b\n=\nc\n$$",
        "\\[\n\\{x\\}\n* y\n\\]",
        "\\begin{align*}\na &= 1 \\\\\nb &= 2\n\\end{align*}",
        "\\begin{cases} a \\\\ b \\end{cases}",
        "\\(\\{a\\} *b* c_1\\) and \\[x^2 \\, y\\] hold.",
    ],
)
def test_struck_text_raised_numbers_and_maths_keep_their_meaning(text):
    document = read(text)
    assert (document.text, document.markdown) == (text, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\\[1\\] \\(a\\_b\\)", "[1] (a_b)"),
        ("```\n$$\n\\(a^2\\)\n$$\n```", "$$\n\\(a^2\\)\n$$"),
        ("$$ is the shell's id\n\n# Next\n\n$$", "$$ is the shell's id\n\nNext\n\n$$"),
        ("- ```\n  $$\n  a\n  $$\n  ```", "$$\na\n$$"),
        ("<div>\n$$\na\n$$\n</div>", "$$ a $$"),
        ("```\n\x1b[31mFAIL\x1b[0m\n```", "FAIL"),
    ],
)
def test_what_only_looks_like_maths_or_text_is_not(text, expected):
    assert read(text).text == expected


def test_short_rows_are_not_filled_up_beyond_the_size_of_the_file():
    table = "|a" * 512 + "|\n" + "|-" * 512 + "|\n" + "word\n" * 400
    assert read(table).markdown == table.strip()
    assert read("a|b|c\n-|-|-\nword").markdown.endswith("| word |  |  |")


def test_anchors_are_githubs():
    text = '# The `C++` API, v2!\n## Größe\n## Größe\n## Own {#mine}\n<a name="old"></a>\n\nText'
    assert [list(block.anchors) for block in read(text).blocks] == [
        ["the-c-api-v2"],
        ["größe"],
        ["größe-1"],
        ["mine", "own"],
        ["old"],
    ]


def test_the_title_is_the_front_matters_or_the_first_headings():
    assert read('---\nid: 1\ntitle: "Guide"\n---\n## Part').title == "Guide"
    assert read("--- \ntitle: Guide \n--- \nText").title == "Guide"
    assert read("# Name\n\nText").title == "Name"
    assert read("Text").title == "a.md"


def test_any_input_gives_well_formed_blocks():
    pieces = (
        re.findall(
            r"\S+",
            """* ** _ ~~ ` ``` [ ] ](u) ![ [^1] [^1]: > - 1. # | -|- $ \\ &#2; &#15; &#10; <a </a>
        href="u"> <img src="s"> <!-- --> <Tab> </Tab> <br> <p> <td> é word --- === {#a}
        $$ \\( \\) ^""",
        )
        + [" ", "\n", "\n\n", "    ", "\t", "\x02"] * 4
    )
    brackets = f"{LINK_START}{LINK_END}{SYNTAX_START}{SYNTAX_END}"
    marks = f"(?:{SYNTAX_START}{SYNTAX_END})*"
    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(40)))
        for block in read(text).blocks:
            found = re.sub(f"[^{brackets}]", "", block.text)
            assert re.fullmatch(f"{marks}({LINK_START}{marks}{LINK_END}{marks})*", found), text
            assert found.count(LINK_START) == len(block.links), text
            assert block.text.strip() and (block.kind != "code" or not found), text


def test_a_file_too_long_to_parse_is_given_as_it_is(monkeypatch):
    monkeypatch.setattr(markdown, "MAX_CHARS", 5)
    document = read("Title\n=====")
    assert document.markdown == "Title\n====="
    assert "too long" in document.notes[0]
