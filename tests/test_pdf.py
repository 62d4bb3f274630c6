import random
import re
import struct
import zlib
from collections import Counter

import pytest

from pdfs import PICTURE, build, lines, make_pdf, make_scan, rule, text
from webtools.base.errors import WebError
from webtools.document import PART_PAGES, WHOLE_PDF_PAGES
from webtools.formats.pdf import engine, plain_text, read, render, sheets

PROSE = (
    "The server keeps every open connection in a pool and hands one\n"
    "out to each request that arrives while the others are still busy\n"
    "with earlier work."
)
SENTENCE = PROSE.replace("\n", " ")


def blocks(*pages, **options):
    document = read(build(pages, **options), "")
    return [(block.kind, block.text) for block in document.blocks if block.kind != "page"]


def markdown(*pages, **options):
    return read(build(pages, **options), "").markdown.removeprefix("<!-- page 1 -->\n\n")


def table(rows, xs=(72, 200, 330), top=200, step=30, font="plain"):
    """Draw a table cell by cell, under a bold header."""
    return "".join(
        lines(x, top + step * n, cell, font if n else font.replace("plain", "bold"))
        for n, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=False)
    )


def test_lines_become_paragraphs():
    found = blocks(lines(72, 200, f"{PROSE}\n\n{PROSE}\n\nAcme Ltd\n12 High Street\nLondon"))
    assert found == [("paragraph", SENTENCE)] * 2 + [
        ("paragraph", "Acme Ltd\n12 High Street\nLondon")
    ]


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("connec-", "tion", "connection"),
        ("request-", "server", "request-server"),
        ("pool-", "based", "pool-based"),
        ("UTF-", "8", "UTF-8"),
        ("https://example.org/", "docs", "https://example.org/docs"),
    ],
)
def test_a_word_broken_at_the_end_of_a_line_is_mended(end, start, joined):
    broken = f"Nobody has to close by hand what is called a {end}\n{start} in this manual."
    assert f" a {joined} in " in markdown(lines(72, 200, f"{PROSE}\n\n{broken}"))


def test_a_sentence_runs_on_into_the_next_column():
    start, rest = PROSE.rsplit("\n", 1)
    page = lines(20, 600, start) + text(20, 640, "1 A footnote.", size=7) + lines(330, 200, rest)
    assert ("paragraph", SENTENCE) in blocks(page)


def test_a_sentence_that_crosses_pages_stands_whole_on_the_second():
    start, rest = PROSE.rsplit("\n", 1)
    found = markdown(lines(72, 600, f"Yes. {start}"), lines(72, 200, rest))
    assert found == f"Yes.\n\n<!-- page 2 -->\n\n{SENTENCE}"


@pytest.mark.parametrize("font", ["mono", "italic"])
def test_a_sentence_does_not_jump_over_the_code_or_formula_within_it(font):
    start, rest = PROSE.rsplit("\n", 1)
    page = lines(72, 200, start) + text(120, 240, "x = y", font) + lines(72, 270, rest)
    assert [words for _, words in blocks(page)] == [start.replace("\n", " "), "x = y", rest]


def test_columns_drawn_across_the_page_are_read_one_by_one():
    left = [f"alpha beta gamma delta left line {n}" for n in range(8)]
    right = [line.replace("left", "right") for line in left]
    page = "".join(
        text(72, 200 + 12 * n, left[n]) + text(320, 200 + 12 * n, right[n]) for n in range(8)
    )
    assert " ".join(words for _, words in blocks(page)) == " ".join(left + right)


def under_headers(*headers):
    """The text of pages with these headers, each followed by a dot for its body."""
    pages = [header + lines(72, 200, PROSE) for header in headers]
    return " ".join(words.replace(SENTENCE, ".") for _, words in blocks(*pages))


def test_page_numbers_go_and_one_copy_of_a_running_header_stays():
    header = text(72, 40, "Prices in euros")
    footers = [text(250, 760, f"Acme manual, page {n} of 4", size=8) for n in range(1, 5)]
    found = under_headers(*(header + footer for footer in footers))
    assert found == "Prices in euros . Acme manual, page 1 of 4 . . ."
    assert under_headers(*(text(300, 760, str(n)) for n in range(17, 21))) == ". . . ."


@pytest.mark.parametrize(
    ("topics", "first_number", "expected"),
    [
        ("ABCD", 17, "A 17 . B 18 . C 19 . D 20 ."),
        ("AABA", 17, "A 17 . . B 19 . A 20 ."),
        ("ABAB", 17, "A 17 . B 18 . . ."),
        ("AAA", 5001, "A 5001 . A 5002 . A 5003 ."),
    ],
    ids=["each differs", "changes back", "left and right pages", "no page numbers"],
)
def test_a_header_stays_where_it_changes(topics, first_number, expected):
    numbered = enumerate(topics, first_number)
    headers = [text(72, 40, topic) + text(520, 40, str(n)) for n, topic in numbered]
    assert under_headers(*headers) == expected


def test_a_kept_header_does_not_break_a_sentence():
    start, rest = PROSE.rsplit("\n", 1)
    first = text(72, 40, "Pools") + text(520, 40, "1") + lines(72, 600, start)
    second = text(72, 40, "Queues") + text(520, 40, "2") + lines(72, 200, rest)
    assert [words for _, words in blocks(first, second)] == ["Pools 1", "Queues 2", SENTENCE]


@pytest.mark.parametrize("page", ["Marker {}", "Step {}\n\nTurn it.", "Same text."])
def test_body_text_that_repeats_stays(page):
    found = read(make_pdf([page.format(n) for n in range(1, 13)]), "").text
    assert found == "\n\n".join(page.format(n) for n in range(1, 13))


def test_the_line_numbers_of_a_draft_go():
    rows = f"{PROSE} {PROSE}".split("\n")
    page = "".join(
        text(40, 200 + 12 * n, str(n + 7), size=6) + text(72, 200 + 12 * n, row)
        for n, row in enumerate(rows)
    )
    assert markdown(page).split() == " ".join(rows).split()


def test_size_and_weight_make_headings_and_the_title():
    page = (
        text(72, 150, "Connection pools", "bold", 20)
        + text(72, 190, "1 Design", "bold", 14)
        + lines(72, 210, PROSE)
        + text(72, 270, "Limits", "bold")
        + lines(72, 285, PROSE)
        + text(72, 350, "Figure 1: A pool", "bold")
        + lines(72, 380, PROSE)
    )
    document = read(build([page], title="paper.dvi"), "")
    headings = [(b.level, b.text) for b in document.blocks if b.kind == "heading"]
    assert headings == [(1, "Connection pools"), (2, "1 Design"), (3, "Limits")]
    assert document.title == "Connection pools"


def test_bookmarks_name_headings_and_their_levels():
    page = lines(72, 200, f"1 Design\n\n{PROSE}\n\n1.1 Limits\n\n{PROSE}")
    found = markdown(page, bookmarks=[(1, "Design", 1), (2, "Limits", 1)])
    assert found == f"# 1 Design\n\n{SENTENCE}\n\n## 1.1 Limits\n\n{SENTENCE}"


def test_a_numbered_heading_is_parted_from_its_paragraph():
    page = text(72, 200, "2.1. Pools.", "italic") + text(124, 200, "A pool is a list.")
    found = blocks(page + lines(72, 240, PROSE))
    assert found[:2] == [("heading", "2.1. Pools."), ("paragraph", "A pool is a list.")]


def test_lists_keep_their_numbers_and_depth():
    page = lines(72, 200, "1. Install it\n2. Set it up") + lines(90, 224, "• host\n• port")
    assert markdown(page) == "1. Install it\n2. Set it up\n  - host\n  - port"


def test_code_keeps_its_spaces_even_over_a_page_break():
    code = "def f(x):\n    a = 1    # one\n    b = 22   # two\n    c = 333  # three\n\n    if x:"
    placed = "".join(
        text(72 + 6 * word.start(), 300 + 12 * n, word[0], "mono")
        for n, row in enumerate(code.split("\n"))
        for word in re.finditer(r"\S+", row)
    )
    found = blocks(lines(72, 200, PROSE) + placed, text(120, 200, "return a", "mono"))
    assert found[1:] == [("code", code), ("code", "        return a")]


def test_a_table_keeps_wrapped_and_empty_cells():
    rows = [
        ("Name", "Default", "Meaning"),
        ("timeout", "20", "seconds for\none page"),
        ("proxy\naddress", "", "where to connect"),
        ("retries", "3", "attempts"),
    ]
    assert markdown(table(rows) + lines(72, 320, PROSE)) == (
        "| Name | Default | Meaning |\n|---|---|---|\n| timeout | 20 | seconds for one page |\n"
        f"| proxy address |  | where to connect |\n| retries | 3 | attempts |\n\n{SENTENCE}"
    )


def test_rules_part_cells_that_nearly_touch():
    rules = rule(70, 204, 300, 204) + rule(103, 190, 103, 220) + rule(198, 190, 198, 220)
    page = table([("Width", "Height", "Unit"), ("12345", "67", "mm")], (72, 105, 200), step=14)
    assert blocks(page + rules) == [("header", "Width\tHeight\tUnit"), ("row", "12345\t67\tmm")]


@pytest.mark.parametrize(
    ("rows", "font"),
    [
        ([(f"{n}.", "Turn the key") for n in range(1, 5)], "italic"),
        ([(f"[{n}]", "A. Writer, A book") for n in range(1, 5)], "italic"),
        ([("1.1", "Pools . . . . . . .", "7")] * 4, "italic"),
        ([("int", "count;", "long")] * 4, "mono"),
        ([("-v", "Say more."), ("-q", "Say less."), ("-n", "Do nothing.")], "italic"),
    ],
    ids=["list", "references", "contents", "code", "definitions"],
)
def test_other_text_in_columns_is_no_table(rows, font):
    kinds = {kind for kind, _ in blocks(table(rows, step=14, font=font))}
    assert kinds and not kinds & {"row", "header"}


def test_a_power_does_not_join_its_base():
    page = "BT /plain 10 Tf 72 500 Td (about 10) Tj /plain 7 Tf 4 Ts (6) Tj"
    assert markdown(page + " /plain 10 Tf 0 Ts ( cells) Tj ET") == "about 10⁶ cells"


def test_a_space_made_by_spacing_letters_is_a_space():
    page = "BT /plain 10 Tf 72 500 Td (wheneve) Tj 2.8 Tc (ra) Tj 0 Tc (job en) Tj"
    page += " -2.8 Tw ( ds) Tj ET"
    assert markdown(page) == "whenever a job ends"
    cells = "BT /plain 10 Tf 72 400 Td 30 Tc (61) Tj ET"
    assert markdown(cells + "\n" + lines(72, 500, PROSE)).startswith("6 1\n")


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", ["0 1 -1 0 792 0", "-1 0 0 -1 612 792", "0 -1 1 0 0 612"])
def test_a_turned_page_reads_like_an_upright_one(turn, rotate):
    page = lines(72, 300, PROSE) + table([("a", "b", "c")] + [("1", "2", "3")] * 2, top=400)
    assert blocks(f"{turn} cm {page}", page_entries=f"/Rotate {rotate}") == blocks(page)


def test_a_first_word_that_is_drawn_backwards_is_read():
    assert markdown("BT /plain 10 Tf 300 500 Td -30 Tc (abc) Tj ET").replace(" ", "") == "abc"


def test_characters_that_no_reader_sees_are_removed():
    names = "/Encoding << /Differences [65 /uni202E /uni001B /fi] >>"
    assert markdown(text(72, 200, "xAyB Cne"), font_entries=names).replace(" ", "") == "xyfine"


def test_scans_are_named_and_blank_pages_are_not():
    stamp = text(72, 780, "Scanned by the library")
    pages = [PICTURE, "", PICTURE + stamp, PICTURE + lines(72, 300, PROSE)]
    document = read(build(pages), "")
    assert document.scans == [1, 3]
    assert [b.level for b in document.blocks if b.kind == "page"] == [1, 2, 3, 4]


def test_fonts_without_a_map_give_a_note_and_no_gibberish():
    names = f"/Encoding << /Differences [65 {' '.join(f'/g{n}' for n in range(26))}] >>"
    document = read(build([text(72, 200, "QXZKWPQXZKWPQXZK")], font_entries=names), "")
    assert (document.text, document.scans) == ("", [1])
    assert "page 1 was not read: the fonts" in document.notes[0]


def test_pages_that_cannot_be_read_are_named(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_PAGE_CHARS", 50)
    data = make_pdf([PROSE, PROSE, "Fine.", PROSE, "Lost."]).replace(b"13 0 R]", b"99 0 R]")
    document = read(data, "")
    assert document.text == "Fine."
    assert document.notes == [
        "The text of pages 1-2, 4 was not read: a page may hold 50 characters at most.",
        "The text of page 5 was not read: the file is damaged there.",
    ]


def test_a_file_that_opens_without_its_end_says_so():
    assert "cut short" in read(make_pdf(["Fine."])[:-8], "").notes[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (make_pdf(["Secret."], locked=True), "password"),
        (make_pdf(["Text."])[:300], "damaged"),
        (make_pdf([]), "damaged"),
        (b"", "damaged"),
    ],
    ids=["locked", "cut", "no pages", "empty"],
)
def test_an_unreadable_file_names_the_cause(data, cause):
    with pytest.raises(WebError, match=cause) as caught:
        read(data, "")
    assert caught.value.kind == "unreadable"


def test_a_long_file_is_read_in_parts():
    count = WHOLE_PDF_PAGES + 10
    marks = [(1, "Start", 1), (2, "Deep", 205)]
    data = make_pdf([f"Text {n}." for n in range(1, count + 1)], title="Manual", bookmarks=marks)
    part = read(data, "", 201)
    assert [b.level for b in part.blocks if b.kind == "page"] == list(range(201, 201 + PART_PAGES))
    assert (part.title, part.page_count, part.bookmarks) == ("Manual", count, [])
    assert read(data, "").bookmarks == marks
    assert read(data, "", count).text == f"Text {count}."


def test_plain_text_is_a_string_for_each_page_with_its_hyphens_joined():
    data = make_pdf(["One.", "An open connec-\ntion\nends.", "", "Four."])
    assert plain_text(data, 2, 2) == ["An open connection\nends.", ""]
    assert plain_text(data, 4, 20) == ["Four."]
    assert plain_text(make_scan(), 1, 1) == [""]


def test_long_files_that_are_read_in_turn_keep_their_own_text():
    files = {word: make_pdf([f"{word}."] * (WHOLE_PDF_PAGES + 1)) for word in ("One", "Two")}
    for word in "One", "One", "Two", "One":
        assert read(files[word], "", WHOLE_PDF_PAGES + 1).text == f"{word}."


def test_a_letter_of_two_code_units_survives_wherever_it_falls():
    letters = "1 beginbfchar <7a> <d835dc5d> endbfchar"
    stream = f"<< /Length {len(letters)} >>\nstream\n{letters}\nendstream"
    for shift in "a", "ab":
        page = lines(72, 72, shift + "\n".join(["z" * 30] * 10))
        data = build([page], font_entries="/ToUnicode 8 0 R", extra=[stream])
        assert read(data, "").text.count("\U0001d45d") == 300


def test_bookmarks_that_go_round_in_a_circle_end():
    data = make_pdf(["One", "Two"], bookmarks=[(1, "One", 1), (1, "Two", 2)])
    assert "# One" in read(data.replace(b"/Next 11 0 R", b"/Next 10 0 R"), "").markdown


def test_a_page_is_rendered_as_a_png():
    png = render(make_scan(), 1)
    width, height = struct.unpack(">II", png[16:24])
    pixels = zlib.decompress(png[41:-16])
    assert png.startswith(b"\x89PNG") and (width, height) == (1212, 1568)
    assert len(pixels) == height * (3 * width + 1) and pixels[1] < 80 < pixels[3 * width]
    with pytest.raises(WebError, match="Page 2"):
        render(make_scan(), 2)


def random_page(rng, number):
    """Words that each occur once, loosely in rows and columns, among rules."""
    page, x, y, font, size = "", 72, 200, "plain", 10
    for n in range(rng.randrange(120)):
        if rng.random() < 0.15:
            font = rng.choice(["plain", "plain", "bold", "italic", "mono"])
            size = rng.choice([10, 10, 10, 10, 7, 16, 0, -10, 0.01, 900])
        x, y = rng.choice(
            [(x + 130, y)] * 4 + [(72, y + 12)] * 3 + [(x, y + 12), (72, y + 30), (x + 130, y - 12)]
        )
        before = rng.choice([""] * 6 + ["• ", "1. ", "2.1. ", "Chapter ", "and so on and on "])
        after = rng.choice([""] * 6 + [".", "-", ":", " . . . . . 3", " runs on to the far margin"])
        page += text(x, y, f"{before}w{number}x{n}z{after}", font, size)
        page += rng.choice([""] * 8 + [rule(60, y + 3, 600, y + 3), rule(x - 2, 150, x - 2, 700)])
    scale = rng.choice(["1 0 0 1"] * 6 + ["0 1 -1 0", "-1 0 0 1", "9999999 0 0 9999999", "1 1 1 1"])
    return f"{scale} 0 0 cm {page}"


@pytest.mark.parametrize("seed", range(5))
def test_no_layout_loses_or_repeats_a_word(seed):
    rng, marker = random.Random(seed), re.compile(r"w\dx\d+z")
    for _ in range(12):
        box = rng.choice(["", "/CropBox [0 0 1 1]", "/CropBox [9 9 9 9]", "/Rotate 90"])
        data = build([random_page(rng, n) for n in range(3)], page_entries=box)
        pdf = engine.Pdf(data)
        drawn = " ".join(line.text for sheet in pdf.sheets([1, 2, 3]) for line in sheet.lines)
        assert Counter(marker.findall(read(data, "").text)) == Counter(marker.findall(drawn))


def test_a_real_paper(shared):
    document = read((shared / "pdf/paper-pmc4745352.pdf").read_bytes(), "")
    assert document.title.startswith("Relationship of Routine Inadequate Sleep Duration")
    assert "# 4. Discussion\n" in document.markdown
    assert "\n| No | 1,646 | 52.7 |\n" in document.markdown
    assert "Sleep Disorders 3" not in document.text
