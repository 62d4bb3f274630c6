"""What a PDF means beyond its plain words: links, fields, symbols, direction and order."""

import random
import string
import struct

import pytest

from pdfs import PICTURE, annotation, build, lines, rule, stream, text, unicode_map
from webtools.formats.pdf import annotations, programs, read, render

SENTENCE = "The server keeps every open connection in a pool until it is needed."


def document(page, *annotated, **options):
    entries = f"/Annots [{' '.join(annotated)}] {options.pop('page_entries', '')}"
    return read(build([page], page_entries=entries, **options), "")


def markdown(page, *annotated, **options):
    return document(page, *annotated, **options).markdown.removeprefix("<!-- page 1 -->\n\n")


def link(left, y, right, target):
    return annotation("Link", left, y - 9, right, y + 2, f"/A << /S /URI /URI ({target}) >>")


def field(left, y, entries, width=100):
    return annotation("Widget", left, y - 11, left + width, y + 4, f"/T (f{left}-{y}) {entries}")


def form(page, *fields, **options):
    """Fields are objects of their own, which both the page and the form list."""
    listed = " ".join(f"{8 + n} 0 R" for n in range(len(fields)))
    catalog = f"/AcroForm << /Fields [{listed}] >>"
    return markdown(page, listed, catalog=catalog, extra=list(fields), **options)


def test_a_link_over_two_lines_is_one_link_without_the_punctuation_around_it():
    page = lines(
        72, 200, "To mend the pump that came with it, read (the whole\nguide), then go on."
    )
    found = document(
        page, link(257, 200, 310, "https://a.test/"), link(72, 212, 96, "https://a.test/")
    )
    assert "read ([the whole guide](https://a.test/)), then" in found.markdown
    assert "read (the whole guide), then" in found.text


def test_each_cell_keeps_its_own_link():
    rows = [("Pump", "sheet"), ("Fan", "sheet"), ("Lamp", "sheet")]
    page = "".join(
        text(72, 200 + 20 * n, a) + text(200, 200 + 20 * n, b) for n, (a, b) in enumerate(rows)
    )
    found = markdown(
        page, link(200, 200, 225, "https://a.test/1"), link(200, 240, 225, "https://a.test/3")
    )
    assert found.split("\n") == [
        "| Pump | [sheet](https://a.test/1) |",
        "| Fan | sheet |",
        "| Lamp | [sheet](https://a.test/3) |",
    ]


@pytest.mark.parametrize("target", ["javascript:run", "file:///etc/hosts"])
def test_only_a_link_to_the_web_is_shown(target):
    assert markdown(text(72, 200, "Press here"), link(72, 200, 130, target)) == "Press here"


def test_a_page_cannot_forge_the_marks_of_a_link():
    forged = {
        "font_entries": "/ToUnicode 8 0 R",
        "extra": [unicode_map({"<": "\ufdd0", ">": "\ufdd1"})],
    }
    found = markdown(
        text(72, 200, "here and <there>"), link(72, 200, 92, "https://a.test/"), **forged
    )
    assert found == "[here](https://a.test/) and �there�"


def test_values_and_ticks_stand_beside_their_labels():
    page = text(72, 200, "Name:") + text(72, 250, "Country:") + text(72, 300, "Code:")
    page += text(90, 350, "Small") + text(190, 350, "Large")
    found = form(
        page,
        field(174, 350, "/FT /Btn /V /Yes /AS /Yes", width=12),
        field(74, 350, "/FT /Btn /AS /Off", width=12),
        field(120, 250, "/FT /Ch /Ff 131072 /Opt [[(es) (Spain)] [(fr) (France)]] /V (fr)"),
        field(120, 200, "/FT /Tx /V (Ada Lovelace)"),
        field(120, 300, "/FT /Tx /Ff 8192 /V (hunter2)"),
        field(300, 200, "/FT /Tx /F 2 /V (hidden)"),
    )
    assert found == "Name: Ada Lovelace\n\nCountry: France\n\nCode: ***\n\n[ ] Small [x] Large"


def test_fields_are_read_although_no_form_lists_them():
    fields = [
        field(120, 200, "/FT /Tx /V (Ada)"),
        field(150, 200, "/FT /Btn /AS /On", width=12),
        field(170, 200, "/FT /Tx /Ff 8192 /V (hunter2)"),
    ]
    assert markdown(text(72, 200, "Name:"), *fields) == "Name: Ada [x] ***"


def test_the_picture_of_a_form_shows_its_values():
    def picture(value):
        typed = field(120, 200, f"/FT /Tx /DA (/Helv 10 Tf) /V ({value})")
        listed = {"page_entries": "/Annots [8 0 R]", "catalog": "/AcroForm << /Fields [8 0 R] >>"}
        return render(build([""], extra=[typed], **listed), 1)

    assert picture("Ada") != picture("")


def test_a_value_under_its_label_follows_it():
    page = text(72, 200, "Family name") + text(72, 260, "Town")
    found = form(page, field(72, 278, "/FT /Tx /V (Paris)"), field(72, 218, "/FT /Tx /V (Curie)"))
    assert found.split() == ["Family", "name", "Curie", "Town", "Paris"]


def test_comments_and_typed_notes_are_read():
    found = markdown(
        text(72, 200, "Signed by:"),
        annotation("Text", 300, 100, 320, 120, "/Contents (Out of date.)"),
        annotation("Popup", 300, 100, 320, 120, "/Contents (Out of date.)"),
        annotation("FreeText", 130, 188, 200, 204, "/Contents (Ada)"),
    )
    assert found == "Signed by: Ada\n\nComment: Out of date."


def test_annotations_past_the_limit_are_named(monkeypatch):
    monkeypatch.setattr(annotations, "MAX_ANNOTATIONS", 1)
    found = document(text(72, 200, "Text"), *[link(72, 200, 92, "https://a.test/")] * 2)
    assert "links, fields and comments of page 1" in found.notes[0]


def test_struck_words_are_marked_and_underlined_ones_are_not():
    page = text(72, 200, "Pay") + text(92, 200, "50 euros") + text(134, 200, "40 euros")
    struck = "Pay ~~50 euros~~ 40 euros"
    assert markdown(page + rule(92, 197, 131, 197)) == struck
    assert markdown(page, annotation("StrikeOut", 92, 191, 131, 203)) == struck
    assert "~" not in markdown(page + rule(92, 201, 131, 201) + rule(20, 197, 400, 197))


@pytest.mark.parametrize(
    ("names", "claims", "drawn", "meant"),
    [
        ("1 /H9262 /H11002", None, "50 \x01s at \x025", "50 μs at −5"),
        ("54 /H11006", None, "20 6 3", "20 ± 3"),
        ("50 /minus", {"2": "2"}, "at 25 degrees", "at −5 degrees"),
        ("109 /mu 163 /lessequal", {"m": "m", "£": "£"}, "£ 50 ms", "≤ 50 μs"),
        ("45 /minus 181 /mu", {"-": "-", "µ": "µ"}, "-5 µs", "-5 µs"),
        ("80 /summationtext 54 /negationslash", None, "P 6= 0", "∑ ≠ 0"),
    ],
    ids=["no map", "no map, a digit's code", "minus as 2", "mu as m", "right already", "TeX"],
)
def test_a_symbol_is_mended_from_its_glyph_name(names, claims, drawn, meant):
    entries = f"/Encoding << /Differences [{names}] >> {'/ToUnicode 8 0 R' if claims else ''}"
    page = text(72, 200, drawn) + text(72, 300, "the rest of this page is plain text, as usual")
    found = document(page, font_entries=entries, extra=[unicode_map(claims or {})])
    assert found.text.split("\n")[0] == meant
    assert (found.notes, found.scans) == ([], [])


@pytest.mark.parametrize(
    ("names", "claims", "drawn", "shown"),
    [
        ("1 /mu", {"\x01": "\x01"}, "50 \x01s", "50 μs"),
        ("1 /a", {"\x01": "\x01"}, "50 \x01s", "50 �s"),
        ("1 /minus", {"\x01": "2", "2": "2"}, "at \x017", "at �7"),
    ],
    ids=["named", "a control code", "two glyphs as one"],
)
def test_a_symbol_never_vanishes_and_an_unknown_one_brings_the_picture(names, claims, drawn, shown):
    entries = f"/Encoding << /Differences [{names}] >> /ToUnicode 8 0 R"
    found = document(text(72, 200, drawn), font_entries=entries, extra=[unicode_map(claims)])
    assert found.text == shown
    assert (len(found.notes), found.doubtful) == ((1, [1]) if "�" in shown else (0, []))


@pytest.mark.parametrize("claim", ["m", "\uf06d"])
def test_the_symbol_font_has_greek_letters_whatever_its_map_says(claim):
    page = text(72, 200, "50 ") + text(86, 200, "m", "italic") + text(92, 200, "s")
    data = build([page], font_entries="/ToUnicode 8 0 R", extra=[unicode_map({"m": claim})])
    assert read(data.replace(b"/Helvetica-Oblique", b"/Symbol".ljust(18)), "").text == "50 μs"


def test_a_font_whose_names_are_wrong_too_is_mended_from_its_outlines(shared):
    found = read((shared / "pdf/paper-pone.0115884.pdf").read_bytes(), "")
    assert "Paratypes (n=30)" in found.text and "(−1.43346, 120.30800)" in found.text
    assert "ranges from �2 g" in found.text and 1 in found.doubtful


def compact_font(names):
    """The start of a font in the Compact Font Format, with `names` for the codes from 1."""

    def index(items):
        ends = [1 + sum(map(len, items[:n])) for n in range(len(items) + 1)]
        return struct.pack(f">HB{len(ends)}H", len(items), 2, *ends) + b"".join(items)

    def head(charset, encoding):
        top = struct.pack(">BHBBHB", 28, charset, 15, 28, encoding, 16)
        return b"\x01\x00\x04\x02" + index([b"Font"]) + index([top]) + index(names)

    charset = struct.pack(">BHB", 1, 391, len(names) - 1)
    encoding = bytes([0, len(names), *range(1, len(names) + 1)])
    start = len(head(0, 0))
    return head(start, start + len(charset)) + charset + encoding


def test_glyph_names_are_read_from_a_fonts_own_program():
    assert programs.read_names(compact_font([b"H9262", b"H11002"])) == {1: "H9262", 2: "H11002"}
    assert programs.read_names(b"%!PS\ndup 54 /negationslash put\neexec") == {54: "negationslash"}


def test_a_damaged_font_program_or_map_is_no_error():
    rng = random.Random(0)

    def damaged(data, alphabet):
        data = bytearray(data)
        for _ in range(3):
            data[rng.randrange(3, len(data))] = rng.choice(alphabet)
        return bytes(data)

    for _ in range(300):
        names = programs.read_names(damaged(compact_font([b"alpha", b"beta"]), range(256)))
        assert len(names) <= 256
    source = b"1 beginbfrange <31> <33> <0031> <34> <35> [<0034> <0035>] endbfrange"
    entries = "/Encoding << /Differences [50 /minus] >> /ToUnicode 8 0 R"
    for _ in range(30):
        extra = [stream(damaged(source, b"<>[] 0fg").decode())]
        assert (
            "words" in document(text(72, 200, "words 25"), font_entries=entries, extra=extra).text
        )


def test_a_fraction_within_a_sentence_has_a_slash():
    fraction = (
        text(94, 196, "3", size=7) + text(94, 203.5, "4", size=7) + rule(94, 197.5, 98, 197.5)
    )
    page = text(72, 200, "Add") + fraction + text(102, 200, "of a cup of milk")
    assert markdown(page) == "Add 3 / 4 of a cup of milk"


def test_formulas_and_large_pictures_are_named():
    page = text(72, 200, SENTENCE) + text(72, 300, "P", "italic")
    data = build([page]).replace(b"/Helvetica-Oblique", b"/CMEX10".ljust(18))
    assert "formulas on page 1" in read(data, "").notes[0]
    lower_half = PICTURE.replace("792", "396")
    assert "pictures on page 1" in document(text(72, 200, SENTENCE) + lower_half).notes[0]
    assert not document(PICTURE + text(72, 200, SENTENCE)).notes


# Capitals stand for Hebrew letters, and the text is drawn as it is seen, from the left.
HEBREW = {capital: chr(0x5D0 + n) for n, capital in enumerate(string.ascii_uppercase)}
IN_HEBREW = {"font_entries": "/ToUnicode 8 0 R", "extra": [unicode_map(HEBREW)]}


def hebrew(words):
    return words.translate(str.maketrans(HEBREW))


@pytest.mark.parametrize(
    ("seen", "meant"),
    [
        (".HGF npm install --save EDCBA", "ABCDE npm install --save FGH."),
        ("GFE (2.4.1 DC) BA", "AB (CD 2.4.1) EFG"),
        ("FE 15% 1,250 DC linux-BA", "AB-linux CD 1,250 15% EF"),
        ("the words FED CBA mean hello", "the words ABC DEF mean hello"),
    ],
)
def test_a_right_to_left_line_is_in_reading_order(seen, meant):
    assert markdown(text(72, 200, seen), **IN_HEBREW) == hebrew(meant)


@pytest.mark.parametrize("seed", range(5))
def test_any_mixture_of_directions_reads_back(seed):
    rng = random.Random(seed)

    def phrase(letters):
        return " ".join("".join(rng.choices(letters, k=4)) for _ in range(rng.randint(1, 3)))

    phrases = [phrase("abcde" if n % 2 else "ABCDE") for n in range(5)]
    seen = [words if words.islower() else words[::-1] for words in reversed(phrases)]
    page = text(30, 200, " ".join(seen)) + text(30, 300, "ABCDE " * 5)
    assert markdown(page, **IN_HEBREW).split("\n")[0] == hebrew(" ".join(phrases))


def test_a_right_to_left_table_starts_at_the_right_and_keeps_its_link():
    rows = [("CBA", "FED"), ("HG", "230"), ("JI", "12")]
    page = "".join(
        text(400, 200 + 20 * n, a) + text(200, 200 + 20 * n, b) for n, (a, b) in enumerate(rows)
    )
    found = markdown(page, link(400, 220, 416, "https://a.test/"), **IN_HEBREW)
    assert found == hebrew("| ABC | DEF |\n|---|---|\n| [GH](https://a.test/) | 230 |\n| IJ | 12 |")


ROWS = [
    ("Model", "Ports", "Notes"),
    ("Alpha One", "4", "indoor"),
    ("Beta", "8", ""),
    ("Gamma", "2", "needs a hub\nand a cable"),
    ("Delta", "1", "outdoor"),
]
ORDERS = {
    "by columns": lambda row, column: (column, row),
    "from the right": lambda row, column: (-column, row),
    "from the bottom": lambda row, column: (-row, column),
    "header last": lambda row, column: (row == 0, row, column),
    **{f"shuffled {n}": lambda *cell, n=n: random.Random(f"{n}{cell}").random() for n in range(6)},
}


@pytest.mark.parametrize("order", ORDERS)
def test_a_table_may_be_drawn_in_any_order(order):
    cells = sorted(((r, c) for r in range(5) for c in range(3)), key=lambda x: ORDERS[order](*x))
    drawn = "".join(lines(72 + 120 * c, 240 + 26 * r, ROWS[r][c]) for r, c in cells)
    rows = ["| " + " | ".join(row).replace("\n", " ") + " |" for row in ROWS]
    table = "\n".join([rows[0], "|---|---|---|", *rows[1:]])
    found = markdown(text(72, 200, SENTENCE) + drawn + text(72, 400, SENTENCE))
    assert found == f"{SENTENCE}\n\n{table}\n\n{SENTENCE}"


def test_a_column_of_single_digits_is_no_number():
    columns = ["Pin\nclock\ndata\nreset\nearth", "Volts\n3\n3\n5\n0"]
    found = markdown("".join(lines(72 + 200 * n, 200, c) for n, c in enumerate(columns)))
    assert "| reset | 5 |\n| earth | 0 |" in found


def test_an_index_in_two_columns_is_no_table():
    left, right = "apples, 3\nbeans, 14\ncorn, 9\ndill, 2", "eggs, 5\nfigs, 7\ngarlic, 11\nham, 1"
    found = markdown(lines(72, 200, left) + lines(300, 200, right))
    assert found.split() == f"{left} {right}".split()


def test_a_table_that_goes_on_overleaf_has_its_header_again():
    def rows(top, *cells):
        return "".join(
            text(72, top + 20 * n, a) + text(200, top + 20 * n, b) for n, (a, b) in enumerate(cells)
        )

    first = rows(500, ("Part", "Volts"), ("Fan", "24"), ("Pump", "12"))
    second = rows(200, ("Lamp", "5"), ("Bell", "9"), ("Horn", "6"))
    overleaf = read(build([first, second]), "").markdown.partition("<!-- page 2 -->\n\n")[2]
    assert overleaf.startswith("| Part | Volts |\n|---|---|\n| Lamp | 5 |")


def test_a_title_that_is_drawn_last_is_read_first():
    found = markdown(text(72, 300, SENTENCE) + text(72, 200, "Pools", "bold", 20))
    assert found == f"# Pools\n\n{SENTENCE}"


@pytest.mark.parametrize(
    ("base", "rise", "small", "written"), [("2", 4, "n", "2ⁿ"), ("1011", -2, "2", "1011₂")]
)
def test_a_power_or_an_index_does_not_change_its_number(base, rise, small, written):
    page = f"BT /plain 10 Tf 72 500 Td (of {base}) Tj /plain 7 Tf {rise} Ts ({small}) Tj"
    assert markdown(page + " /plain 10 Tf 0 Ts ( cells) Tj ET") == f"of {written} cells"


def test_lines_around_a_ruled_table_are_none_of_its_rows():
    page = text(72, 170, "The limit is ten, with") + text(300, 170, "as the formula has it.")
    for y, cells in (200, "Part Old New"), (214, "Pump 12 13"), (228, "Hose 14 15"):
        page += "".join(text(200 + 60 * n, y, cell) for n, cell in enumerate(cells.split()))
    page += "".join(rule(195, y, 350, y) for y in (189, 203, 232))
    page += text(72, 250, "pour(tea)") + text(260, 250, "is the call")
    rows = [line for line in markdown(page).splitlines() if line.startswith("| ")]
    assert rows == ["| Part | Old | New |", "| Pump | 12 | 13 |", "| Hose | 14 | 15 |"]


def test_a_fraction_with_halves_of_unlike_length_has_a_slash():
    fraction = text(94, 196, "a+b", size=7) + text(98.5, 203.5, "2", size=7)
    page = text(72, 200, "Add") + fraction + rule(94, 197.5, 107, 197.5) + text(110, 200, "cups")
    assert markdown(page) == "Add (a+b) / 2 cups"


def test_a_root_says_what_it_covers():
    page = text(72, 200, "It takes") + text(110, 192, "V") + rule(116.7, 192, 139, 192)
    page += text(117, 200, "n + 1 steps")
    fonts = {"font_entries": "/ToUnicode 8 0 R", "extra": [unicode_map({"V": "√"})]}
    assert markdown(page, **fonts) == "It takes √(n + 1) steps"
