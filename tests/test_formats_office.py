import struct
import zipfile
from io import BytesIO

import pytest

import webtools
from webtools import formats
from webtools.base.errors import WebError
from webtools.formats import office
from webtools.formats.office import package as limits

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


def test_an_epub():
    opf = """<package xmlns="http://www.idpf.org/2007/opf"><manifest>
        <item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>
        <spine><itemref idref="a"/></spine></package>"""
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="a.opf"/></container>',
        "a.opf": opf,
        "a.xhtml": "<html><body><h1>One</h1><pre>if a:\n    b()</pre></body></html>",
    }
    assert read(pack(parts)).markdown == "# One\n\n```\nif a:\n    b()\n```"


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
