import gzip
import random
import re
import struct
import zipfile
from io import BytesIO
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest

import webtools
from webtools import formats
from webtools.base.errors import WebError
from webtools.formats import office
from webtools.formats.office import ole
from webtools.formats.office import package as limits
from webtools.formats.office.slides import Box, in_reading_order

OPEN = "http://schemas.openxmlformats.org"
SPACES = (
    f'xmlns:w="{OPEN}/wordprocessingml/2006/main" xmlns:p="{OPEN}/presentationml/2006/main" '
    f'xmlns:a="{OPEN}/drawingml/2006/main" xmlns:r="{OPEN}/officeDocument/2006/relationships" '
    f'xmlns="{OPEN}/spreadsheetml/2006/main"'
)


def pack(parts, method=zipfile.ZIP_DEFLATED):
    data = BytesIO()
    with zipfile.ZipFile(data, "w", method) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return data.getvalue()


def relations(kind, *targets):
    kind = f"{OPEN}/officeDocument/2006/relationships/{kind}"
    items = (f'<Relationship Id="r{n}" Type="{kind}" Target="{t}"/>' for n, t in enumerate(targets))
    return (
        f'<Relationships xmlns="{OPEN}/package/2006/relationships">{"".join(items)}</Relationships>'
    )


def package(main, root, content):
    return {
        "[Content_Types].xml": f'<Types xmlns="{OPEN}/package/2006/content-types"/>',
        "_rels/.rels": relations("officeDocument", main),
        main: f"<{root} {SPACES}>{content}</{root}>",
    }


def docx(*runs):
    text = "".join(f"<w:r><w:rPr>{style}</w:rPr><w:t>{words}</w:t></w:r>" for style, words in runs)
    return package("word/document.xml", "w:document", f"<w:body><w:p>{text}</w:p></w:body>")


def xlsx(count):
    rows = "".join(f'<row r="{n}"><c r="A{n}"><v>{n}</v></c></row>' for n in range(1, count + 1))
    sheets = '<sheets><sheet name="S" sheetId="1" r:id="r0"/></sheets>'
    return package("xl/workbook.xml", "workbook", sheets) | {
        "xl/_rels/workbook.xml.rels": relations("worksheet", "worksheets/a.xml"),
        "xl/worksheets/a.xml": f"<worksheet {SPACES}><sheetData>{rows}</sheetData></worksheet>",
    }


def read(data):
    return formats.read(formats.sniff(data, "", "text/html"), data, "", "text/html")


def failure(data):
    with pytest.raises(WebError) as caught:
        read(data)
    return f"{caught.value.kind}: {caught.value}"


def test_word_text_is_what_a_reader_sees():
    raised = '<w:vertAlign w:val="superscript"/>'
    runs = ("", "List&lt;T&gt; *a* [b] 2"), (raised, "31"), ("<w:vanish/>", "unseen"), ("", ".")
    assert webtools.convert(pack(docx(*runs))).text == "List<T> *a* [b] 2^31."


def test_slides_are_numbered_in_the_order_shown():
    order = '<p:sldIdLst><p:sldId id="1" r:id="r1"/><p:sldId id="2" r:id="r0"/></p:sldIdLst>'
    parts = package("ppt/presentation.xml", "p:presentation", order)
    parts["ppt/_rels/presentation.xml.rels"] = relations("slide", "slides/a.xml", "slides/b.xml")
    for name in "ab":
        shape = f"<p:sp><p:txBody><a:p><a:r><a:t>{name}</a:t></a:r></a:p></p:txBody></p:sp>"
        tree = f"<p:cSld><p:spTree><p:grpSpPr/>{shape}</p:spTree></p:cSld>"
        parts[f"ppt/slides/{name}.xml"] = f"<p:sld {SPACES}>{tree}</p:sld>"
    assert read(pack(parts)).markdown == "# Slide 1\n\nb\n\n# Slide 2\n\na"


def test_a_large_sheet_is_cut_and_says_where(monkeypatch):
    assert read(pack(xlsx(100))).text.split() == [str(n) for n in range(1, 101)]
    monkeypatch.setattr(limits, "MAX_SHEET", 2000)
    document = read(pack(xlsx(100)))
    assert 10 < len(document.blocks) < 100
    assert f"cut after {document.blocks[-1].text} rows" in document.notes[0]


def book(page):
    opf = """<package xmlns="http://www.idpf.org/2007/opf"><manifest>
        <item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>
        <spine><itemref idref="a"/></spine></package>"""
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="a.opf"/></container>',
        "a.opf": opf,
        "a.xhtml": page,
    }
    return pack(parts)


def test_an_epub():
    page = "<html><body><h1>One</h1><pre>if a:\n    b()</pre></body></html>"
    assert read(book(page)).markdown == "# One\n\n```\nif a:\n    b()\n```"


def test_a_bomb_is_refused_whatever_its_directory_says():
    bomb = pack(docx(("", "a" * limits.MAX_UNPACKED)))
    assert failure(bomb).startswith("too_large")
    size_at = bomb.rfind(b"PK\1\2") + 24
    assert "damaged" in failure(bomb[:size_at] + struct.pack("<I", 500) + bomb[size_at + 4 :])


def test_pictures_do_not_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 5000)
    assert read(pack(docx(("", "Words")) | {"word/media/a.PNG": bytes(9000)})).text == "Words"


def test_a_cut_or_locked_file_names_the_cause():
    data = pack(docx(("", "Words")))
    assert "cut short" in failure(data[:-30])
    flags_at = data.rfind(b"PK\1\2") + 8
    assert "password" in failure(data[:flags_at] + b"\1" + data[flags_at + 1 :])
    assert "password" in failure(b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16le"))


def test_an_archive_that_holds_a_document_is_only_an_archive():
    data = pack({"a.docx": pack(docx(("", "Words")))}, zipfile.ZIP_STORED)
    assert read(data).text.startswith("A binary file (application/zip)")


def test_nothing_is_sent_for_hosted_ocr(monkeypatch):
    # Only the functions that write Markdown can upload a file.
    monkeypatch.delattr(office.anydoc, "to_markdown_bytes")
    monkeypatch.delattr(office.anydoc, "to_markdown")
    assert read(pack(docx(("", "Words")))).text == "Words"


def sample(name):
    return gzip.decompress((Path(__file__).parent / "office" / f"{name}.gz").read_bytes())


TEXT = """Header: Draft V-17

Leak 10^-9 of CO_2 at 4 kΩ.[comment 1]

Call `shut()`, see [the valve](https://example.com/valve).[^1]

```
while open:
  wait(2*3*4)

\tshut()
```

| Part | Bar |
|---|---|
| Seal | 3 |
| Seal | 5 |

[^1]: Up to 2^16 times.

Footer: Page #

Comment 1 by Zoë: Too low?"""
SHEETS = """## Valves

Spring test

| Part | Drift |
|---|---|
| [Seal](https://example.com/seal#size) | -12 |
| 10^3 kΩ | 0.003 |
| Stem | 7.50 |

Comment on B6: Worn"""
SLIDES = """# Slide 1

10^3 kΩ

Left

Right

See [the valve](https://example.com/valve)

Comment by Zoë: Too low?

# Slide 2 (hidden)

```
while open:
  wait()
```"""
SAMPLES = {
    **{f"text.{suffix}": TEXT for suffix in ("docx", "doc", "odt", "rtf")},
    **{f"sheets.{suffix}": SHEETS for suffix in ("xlsx", "xls", "ods")},
    **{f"slides.{suffix}": SLIDES for suffix in ("pptx", "ppt", "odp")},
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_of_one_document_reads_alike(name):
    assert read(sample(name)).markdown == SAMPLES[name]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_what_a_workbook_hides_is_named(suffix):
    document = read(sample(f"sheets.{suffix}"))
    assert document.notes == [
        "Hidden sheets are shown only with full: Old.",
        "Hidden or filtered rows and columns are included: Valves.",
    ]
    assert document.as_markdown(full=True).endswith("## Old (hidden)\n\n| Retired |")


def scrambled(data, chance):
    data = bytearray(data)
    filled = [n for n, byte in enumerate(data[:20_000]) if byte and n > 8]
    for position in chance.sample(filled, 3):
        data[position] = chance.choice(b'\0\1\xff09{}\\"')
    return bytes(data)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_scrambled_file_gives_clean_text_or_a_named_error(name):
    chance, whole = random.Random(name), sample(name)
    for _ in range(15):
        if whole.startswith(b"PK"):
            parts = limits.Package(whole).parts
            part = chance.choice([part for part in parts if len(parts[part]) > 800])
            data = pack(parts | {part: scrambled(parts[part], chance)}, zipfile.ZIP_STORED)
        else:
            data = scrambled(whole, chance)
        try:
            text = read(data).as_markdown(full=True)
        except WebError as error:
            assert error.kind in ("unreadable", "too_large")
        else:
            assert not re.search("[\0-\x08\x0b-\x1f\ufdd0-\ufdef]", text)


def sheet(cells, code="General", settings=""):
    parts = xlsx(0)
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace("</sheets>", f"</sheets>{settings}")
    parts["xl/styles.xml"] = (
        f'<styleSheet {SPACES}><numFmts><numFmt numFmtId="164" formatCode={quoteattr(code)}/>'
        '</numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>'
    )
    row = f'<sheetData><row r="2">{cells}</row></sheetData>'
    parts["xl/worksheets/a.xml"] = f"<worksheet {SPACES}>{row}</worksheet>"
    return read(pack(parts)).text


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ('"$"#,##0.00;("$"#,##0.00)', -1234.5, "-$1,234.50"),
        ('0 "kg";[Red]0 "kg"', -3, "-3 kg"),
        ("0;;0", -3, "-3"),
        (";;;", 7, "7"),
        ('#,##0,"K"', 400, "400"),
        ("0%", 0.0002, "0.02%"),
        ("0.0", -0.004, "-0.004"),
        ("0.0E+0;0.0E+0", -0.004, "-4.0E-3"),
        ('"yes";;"no"', 2, "yes (2)"),
        ("0.0", 1.26, "1.3"),
        ("0.00", 0, "0.00"),
        ("00000", 501, "00501"),
        ("mm/dd/yy", 45355, "2024-03-04"),
    ],
)
def test_a_display_format_keeps_the_sign_and_the_size(code, value, shown):
    assert sheet(f'<c r="C2" s="1"><v>{value}</v></c>', code) == shown
    assert sheet(f'<c s="1"><v>{value}</v></c>', code) == shown


def test_a_formula_without_a_value_is_shown():
    shared = '<c r="B2"><f t="shared" si="0">A1&amp;1</f></c><c r="C2"><f t="shared" si="0"/></c>'
    assert sheet(shared) == "=A1&1\t=(as in B2)"
    zero = '<c r="B2"><f>A1+1</f><v>0</v></c>'
    assert sheet(zero) == "0"
    assert sheet(zero, settings='<calcPr fullCalcOnLoad="1"/>') == "=A1+1"


def test_a_formula_without_a_value_is_shown_in_opendocument():
    parts = limits.Package(sample("sheets.ods")).parts
    formula = b'<table:table-cell table:formula="of:=SUM([.C4:.C6])"/></table:table-row>'
    parts["content.xml"] = parts["content.xml"].replace(b"</table:table-row>", formula, 1)
    assert "=SUM(C4:C6)" in read(pack(parts, zipfile.ZIP_STORED)).text


def test_symbols_are_read_or_named():
    def font(name):
        return f'<w:rFonts w:ascii="{name}"/>'

    document = read(pack(docx((font("Symbol"), "\uf0b1\uf0a3-\uf0fe"), (font("Wingdings"), "ü"))))
    assert (document.text, document.notes) == ("±≤−⎭✓", [])
    document = read(pack(docx((font("Own Signs"), "a\uf041"))))
    assert document.text == "a\ufffd"
    assert "symbol" in document.notes[0]


def test_words_that_are_only_moved_are_no_exponent():
    moved = '<w:position w:val="8"/>'
    assert (
        read(pack(docx((moved, "Some words"), ("", " 10"), (moved, "9")))).text == "Some words 10^9"
    )


def test_a_file_may_choose_its_own_prefixes():
    parts = docx(("", "10"), ('<w:vertAlign w:val="superscript"/>', "6"))
    main = parts["word/document.xml"].replace("w:", "ns0:").replace("xmlns:w=", "xmlns:ns0=")
    assert read(pack(parts | {"word/document.xml": main})).text == "10^6"


def test_a_damaged_part_is_named():
    parts = limits.Package(sample("text.docx")).parts
    document = read(pack(parts | {"word/comments.xml": b"<a"}))
    assert "word/comments.xml is damaged" in document.notes[0]


def test_rich_text_as_word_writes_it():
    data = (
        rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}{\f1\fcharset2{\*\panose 05}Symbol;}{\f2 Menlo;}}"
        rb"5 {\f1\'6d}s, 10\super 6\nosupersub  at 3 "
        rb'{\field{\*\fldinst SYMBOL 87 \\f "Symbol"}{\fldrslt\f1}}{\deleted  old}\par'
        rb"\f2 b = a(\uc0\u55357\uc1\u56832?)\par}"
    )
    assert read(data).markdown == "5 μs, 10^6 at 3 Ω\n\n```\nb = a(😀)\n```"


def test_raised_text_in_an_epub():
    style = "<style>.up {vertical-align: super} td {vertical-align: top}</style>"
    page = f'<html><head>{style}</head><body><p>10<sup>6</sup>&nbsp;2<span class="up">8</span></p>'
    assert read(book(page + "</body></html>")).text == "10^6 2^8"


def test_a_column_is_read_under_its_heading():
    boxes = [Box("b", 0, 2, 4, 6), Box("d", 5, 2, 4, 6), Box("c", 5, 1, 4, 1), Box("a", 0, 1, 4, 1)]
    title = Box("T", 0, 9, 9, 1, is_title=True)
    assert in_reading_order([*boxes, title]) == list("Tabcd")
    assert in_reading_order([box._replace(height=1) for box in boxes]) == list("acbd")


def test_streams_come_back_from_their_container():
    chance = random.Random(1)
    for size in (0, 1, 4096, 4097, 1023 * 4096):
        streams = {"Workbook": chance.randbytes(size), "A": b"a"}
        back = ole.read_streams(ole.pack(streams), *streams)
        assert all(map(bytes.startswith, back, streams.values()))


def test_an_old_kind_of_file_says_what_may_be_wrong():
    (stream,) = ole.read_streams(sample("sheets.xls"), "Workbook")
    assert "old or unusual" in read(ole.pack({"Book": stream})).notes[0]


@pytest.mark.parametrize("suffix", ["xlsx", "xls"])
def test_sheets_that_are_read_apart_read_alike(suffix, monkeypatch):
    together = read(sample(f"sheets.{suffix}")).as_markdown(full=True)
    monkeypatch.setattr(office.sheets, "MAX_BATCH", 1)
    assert read(sample(f"sheets.{suffix}")).as_markdown(full=True) == together


def test_a_lone_name_in_code_is_no_block():
    assert (
        read(book("<html><body><p><code>Depends</code></p></body></html>")).markdown == "`Depends`"
    )
