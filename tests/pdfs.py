"""A small builder of real PDF files.

`make_pdf` is enough for most tests. `build` takes each page as drawing operators, which `text`,
`lines`, `rule` and `PICTURE` supply. Pages are 612 by 792 points, and y counts from the top.
"""

FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "italic": "Helvetica-Oblique"}
FONTS["mono"] = "Courier"
HEIGHT = 792
# Four grey pixels, stretched over the whole page.
PICTURE = "q 612 0 0 792 0 0 cm BI /W 2 /H 2 /CS /G /BPC 8 /F /AHx ID 20e0e020> EI Q\n"


def make_pdf(pages, **options):
    """Return a PDF with a page for each string, and a line of text for each line of it.

    A page holds 55 lines. An empty line parts paragraphs. The options are those of `build`.
    """
    return build([lines(72, 72, page) for page in pages], **options)


def make_scan(pages=1):
    """Return a PDF whose pages are pictures without text."""
    return build([PICTURE] * pages)


def text(x, y, words, font="plain", size=10):
    return f"BT /{font} {size} Tf {x} {HEIGHT - y} Td <{words.encode('cp1252').hex()}> Tj ET\n"


def lines(x, y, words, font="plain", size=10):
    rows = enumerate(words.split("\n"))
    return "".join(text(x, y + n * size * 1.2, row, font, size) for n, row in rows if row)


def rule(left, top, right, bottom):
    return f"0.4 w {left} {HEIGHT - top} m {right} {HEIGHT - bottom} l S\n"


def build(pages, *, title="", bookmarks=(), locked=False, **raw):
    """Return a PDF. `bookmarks` are (level, title, page); a `locked` file asks for a password.

    `raw` takes PDF syntax: `page_entries`, `font_entries`, `catalog`, and `extra` objects.
    """
    encoding = raw.get("font_entries", "/Encoding /WinAnsiEncoding")
    fonts = " ".join(
        f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{name} {encoding} >>"
        for key, name in FONTS.items()
    )
    kids = " ".join(f"{_page_id(n + 1)} 0 R" for n in range(len(pages)))
    outline = _page_id(len(pages) + 1)
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /Outlines {outline} 0 R {raw.get('catalog', '')} >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        f"<< /Font << {fonts} >> >>",
        f"<< /Title {_string(title)} >>",
    ]
    for number, content in enumerate(pages, 1):
        objects += (
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 {HEIGHT}] /Resources 3 0 R"
            f" /Contents {_page_id(number) + 1} 0 R {raw.get('page_entries', '')} >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        )
    objects += _outline(bookmarks, outline) + raw.get("extra", [])

    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    key = f"<{'ab' * 32}>"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >> /ID [<00> <00>]"
    trailer = f"<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R {lock if locked else ''} >>"
    return f"{body}{table}trailer\n{trailer}\nstartxref\n{len(body)}\n%%EOF\n".encode("latin-1")


def _page_id(number):
    return 3 + 2 * number


def _string(words):
    return f"<feff{words.encode('utf-16-be').hex()}>"


def _outline(bookmarks, root):
    entries = ["/Type /Outlines"]
    latest = {0: 0}  # the last entry of each open level
    for index, (level, title, page) in enumerate(bookmarks, 1):
        entries.append(f"/Title {_string(title)} /Dest [{_page_id(page)} 0 R /Fit]")
        if level in latest:
            entries[latest[level]] += f" /Next {root + index} 0 R"
        else:
            entries[latest[level - 1]] += f" /First {root + index} 0 R"
        latest = {k: v for k, v in latest.items() if k < level} | {level: index}
    return [f"<< {entry} >>" for entry in entries]


def stream(content, entries=""):
    """An object for `extra`. In a file of one page, the first of those has the number 8."""
    return f"<< /Length {len(content)} {entries} >>\nstream\n{content}\nendstream"


def unicode_map(letters):
    """A font's map to Unicode, as a `stream`: each key of `letters` is given as its value."""
    pairs = [f"<{ord(code):02x}> <{to.encode('utf-16-be').hex()}>" for code, to in letters.items()]
    return stream(f"{len(pairs)} beginbfchar\n{' '.join(pairs)}\nendbfchar")


def annotation(kind, left, top, right, bottom, entries=""):
    return (
        f"<< /Subtype /{kind} /Rect [{left} {HEIGHT - bottom} {right} {HEIGHT - top}] {entries} >>"
    )
