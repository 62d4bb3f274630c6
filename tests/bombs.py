"""Replies that cost far more to read than to send. Each function serves one, and gives its URL."""

import io
import time
import zipfile
import zlib

from pdfs import build, text

ENDLESS_HTML = b"<p><b>x</b> y" * 500_000  # not quite, but it takes many seconds
_EXTRA = 8  # the number of the first extra object in a PDF of one page
_FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"


def _deflated(megabytes, bits):
    """The start of a compressed stream of spaces. Its pieces are alike, so it is made at once."""
    stream = zlib.compressobj(wbits=bits)
    first, later = (stream.compress(b" " * 2**20) + stream.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return first + later * (megabytes - 1)


def _stream(entries, content):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def compression(site):
    return site.add("/gzip", _deflated(4096, 31), headers={"Content-Encoding": "gzip"})


def drip(site):
    def route(handler):
        handler.reply("<p>", headers={"Content-Length": 10**6})
        while True:
            handler.wfile.write(b"a")
            time.sleep(0.1)

    site.routes["/drip"] = route
    return site.url("/drip")


def redirects(site):
    return site.redirect("/redirect", "/redirect")


def refreshes(site):
    site.add("/pong", '<meta http-equiv="refresh" content="0; url=/ping">')
    return site.add("/ping", '<meta http-equiv="refresh" content="0; url=/pong">')


def cut_body(site):
    return site.add("/cut", "<p>Half", headers={"Content-Length": 999, "Connection": "close"})


def nesting(site):
    return site.add("/nesting", "<div>" * 100_000 + "At the bottom.")


def spans(site):
    return site.add("/spans", "<table>" + "<tr><td rowspan=65534 colspan=1000>Wide." * 5000)


def endless_html(site):
    return site.add("/endless", ENDLESS_HTML)


def paragraphs(site):
    return site.add("/paragraphs", "<p>x" * 260_000)


def headings(site):
    return site.add("/headings.md", "# x\n\n" * 1_000_000, "text/markdown")


def reopened_link(site):
    """A parser reopens the unclosed link in every paragraph."""
    return site.add("/reopened", f'<p><a href="{"y>" * 400_000}">' + "<p>x" * 30_000)


def error_page(site):
    return site.add("/error", "<p>x" * 260_000, status=503)


def pdf_stream(site):
    content = _stream("/Filter /FlateDecode", _deflated(4096, 15).decode("latin-1"))
    pdf = build([""], page_entries=f"/Contents {_EXTRA} 0 R", extra=[content])
    return site.add("/stream.pdf", pdf)


def _uses(number):
    return f"/Resources << /XObject << /X {number} 0 R >> /Font << /plain {_FONT} >> >>"


def _forms(first):
    """Twelve forms, of which each draws the next ten times. `first` is their first number."""
    form = "/Subtype /Form /BBox [0 0 612 792]"
    forms = [_stream(f"{form} {_uses(first + n)}", "/X Do " * 10) for n in range(1, 13)]
    return [*forms, _stream(f"{form} /Resources 3 0 R", text(72, 72, "Again."))]


def pdf_forms(site):
    pdf = build(["/X Do"], page_entries=_uses(_EXTRA), extra=_forms(_EXTRA))
    return site.add("/forms.pdf", pdf)


def pdf_with_a_slow_page(site, pages, slow):
    contents = [text(72, 300, f"Here is word{n}x.") for n in range(1, pages + 1)]
    contents[slow - 1] = "/X Do"
    first = _EXTRA + 2 * (pages - 1)
    return site.add("/slow.pdf", build(contents, page_entries=_uses(first), extra=_forms(first)))


def zip_part(site):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", b" " * 64 * 2**20)
    return site.add("/part.docx", packed.getvalue())
