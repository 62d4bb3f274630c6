"""Judging a file's type, and reading text, notebooks, pictures and other binary files."""

import gzip
import json
import random
import struct
import typing
import zlib

import pytest

import webtools
from webtools import formats
from webtools.formats import binary, sniff

TYPES = ["", "text/plain", "text/html", "application/octet-stream", "application/pdf", "image/png"]
PAGE = b"<!-- note -->\n<!DOCTYPE HTML><title>T</title><p>Some words.</p>"
JAVA = 'class A {\n\tList<String> names = of("<b>a</b> &amp; *b*");\n}\n'
MARKDOWN = b"# Guide\n\nRun it<br>now:\n\n```sh\nmake\n```\n"


def png(width=3, height=2):
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(bytes((width + 1) * height)), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


@pytest.mark.parametrize(
    ("data", "path", "kind"),
    [
        (PAGE, "/a", "html"),
        (PAGE, "/wiki/Node.js", "html"),
        (PAGE, "/login.pdf", "html"),
        (PAGE.decode().encode("utf-16"), "/a.HTML", "html"),
        (b"<h1>Title</h1><p>No doctype.</p>", "/a", "html"),
        (b'<?xml version="1.0"?>\n<html xmlns="x"><p>XHTML</p></html>', "/a", "html"),
        (b'<?xml version="1.0"?>\n<article><title>DocBook</title></article>', "/a", "text"),
        (b"<project><name>Maven</name></project>", "/pom", "text"),
        (b'{"html": "<p>Hi</p>"}', "/api/README.md", "text"),
        (b'[1, "<p>Hi</p>"]', "/api", "text"),
        (JAVA.encode(), "/A.java", "text"),
        (b"A List<String> is a list.", "/a", "text"),
        (b"Files start with %PDF-1.7 and end otherwise.", "/a", "text"),
        (b"# Build it\nFROM debian\n", "/Dockerfile", "text"),
        (b"# Docs\n\nall:\n\techo see [it](./a) *.c\n", "/Makefile", "text"),
        (b'# Set up\n\necho "[it](./a)" > b\n', "/setup", "text"),
        (b"# Pod\n\napiVersion: v1\nnote: see [it](./a)\n", "/pod", "text"),
        (b"8=FIX.4.2\x019=65\x0135=A\x01" * 50, "/session.log", "text"),
        (b"# API\n\nopenapi: 3.0.0\ninfo: see [it](./a)\n", "/spec", "openapi"),
        (b"openapi: 3.0.0\n", "/a.py", "text"),
        (MARKDOWN, "/Jenkinsfile", "text"),
        (b"a stray \0 byte and \x1b[31mcolour", "/log", "text"),
        (MARKDOWN, "/guide", "markdown"),
        (b"<p align=center>Logo</p>\n\nWords", "/README.MD?x=1", "markdown"),
        (b"[1]: https://example.com\n\nWords", "/a.md", "markdown"),
        (b'{"cells": [{"cell_type": "code"}]}', "/a", "notebook"),
        (b"\n%PDF-1.7\n", "/a.html", "pdf"),
        (b"A warning from PHP\n%PDF-1.7\n%%EOF\n", "/a", "pdf"),
        (png(), "/a.txt", "image"),
        (gzip.compress(PAGE), "/a.html", "binary"),
        (random.Random(1).randbytes(5000), "/a.txt", "binary"),
        (b"\xff\xfe" + random.Random(1).randbytes(5000), "/a.txt", "binary"),
        (b"#!/bin/sh\n" * 9000 + random.Random(1).randbytes(9000), "/install.sh", "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_or_missing_type_changes_nothing(data, path, kind):
    assert {sniff(data, f"https://example.com{path}", sent) for sent in TYPES} == {kind}


@pytest.mark.parametrize(
    ("url", "sent", "kind"),
    [
        ("https://raw.githubusercontent.com/o/r/main/index.html", "text/plain", "text"),
        ("https://gitlab.com/o/r/-/raw/main/index.html", "text/plain", "text"),
        ("https://example.com/page.html.j2", "text/plain", "text"),
        ("https://example.com/raw/page.html", "text/html", "html"),
        ("file:///data/raw/page.html", "", "html"),
    ],
)
def test_html_in_a_repository_is_source(url, sent, kind):
    assert sniff(PAGE, url, sent) == kind


def test_xhtml_is_a_page_whatever_its_prologue():
    data = b'<?xml version="1.0"?><!DOCTYPE x [<!ENTITY a "b">]><html><p>Words</p></html>'
    assert sniff(data, "https://example.com/a", "application/xhtml+xml") == "html"


def test_every_kind_has_a_reader():
    assert set(formats.READERS) == set(typing.get_args(formats.Kind))


def test_source_is_kept_exactly():
    document = webtools.convert(JAVA.encode(), "https://example.com/My%20A.java?v=1", "text/html")
    assert (document.title, document.markdown, document.text) == ("My A.java", JAVA, JAVA)


@pytest.mark.parametrize("label", ["", "utf-8", "no-such-charset"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16be", "utf-32", "cp1252"])
def test_text_in_any_encoding(codec, label):
    text = "name;price\nCafé crème à emporter;3 €\n"
    data = text.replace("\n", "\r\n").encode(codec)
    assert webtools.convert(data, "", f"text/csv; charset={label}").text == text


@pytest.mark.parametrize(
    ("data", "label", "text"),
    [
        ("中文".encode("gbk"), '"GBK"', "中文"),
        ("日本".encode("iso-2022-jp"), "iso-2022-jp", "日本"),
        ("café".encode(), "iso-8859-1", "café"),
        ("café".encode(), "utf-16", "café"),
        ("é è à ".encode() + b"\xe9", "", "é è à \ufffd"),
    ],
)
def test_the_charset_label_counts_unless_the_bytes_are_utf8(data, label, text):
    assert webtools.convert(data, "", f"text/plain; charset={label}").text == text


def test_an_empty_file_says_so():
    assert webtools.convert(b" \n", "", "text/plain").notes == ["The file holds no text."]


def test_a_notebook_is_its_cells_without_blobs():
    blob = "QUJD" * 500
    outputs = [
        {"text": ["1\n", "2\n"]},
        {"data": {"image/png": blob, "text/plain": "<Figure>"}},
        {"data": {"text/html": "<p>Table</p>", "text/plain": "<HTML object>"}},
        {"ename": "KeyError", "evalue": "k", "traceback": ["\x1b[0;31mKeyError\x1b[0m: k"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Plot\n", f"![dot](data:image/png;base64,{blob})"]},
        {"cell_type": "code", "source": ["if a:\n", "    b()"], "outputs": outputs},
    ]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}}
    document = webtools.convert(json.dumps(notebook).encode())
    shown = ["1\n2", "<Figure>\n[image/png output, not shown]", "Table", "KeyError: k"]
    assert document.markdown == "# Plot\n\ndot\n\n```python\nif a:\n    b()\n```" + "".join(
        f"\n\n```output\n{text}\n```" for text in shown
    )


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ({"text/latex": "$x^2$", "text/plain": "<Math object>"}, "$x^2$"),
        ({"application/json": {"a": 1}, "text/plain": "<JSON object>"}, '{"a": 1}'),
        ({"application/pdf": "QUJD"}, "[application/pdf output, not shown]"),
    ],
)
def test_a_notebooks_output_is_more_than_its_stand_in(output, shown):
    cell = {"cell_type": "code", "source": "a\u200bb", "outputs": [{"data": output}]}
    text = webtools.convert(json.dumps({"cells": [cell], "nbformat": 4}).encode()).text
    assert text == f"a\\u200bb\n\n{shown}"


@pytest.mark.parametrize(
    "text",
    [
        '{"cell_type": "neuron"}',
        '{"cells": [{"cell_type": "co',
        '{"cells": [{"cell_type": "glia", "source": "cortex"}]}',
        '{"cells": [{"cell_type": "raw", "source": "lab", "volts": 3}]}',
        '{"sheet": "A", "cells": [{"cell_type": "code", "source": "=1"}]}',
    ],
)
def test_json_that_is_no_notebook_stays_as_it_is(text):
    assert webtools.convert(text.encode()).text == text


def test_a_picture_is_described_and_offered():
    document = webtools.convert(png(), "", "text/html")
    assert document.text == f"An image (image/png), 3 × 2 pixels, {len(png())} bytes."
    assert document.image_type == "image/png"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (png()[:-14], "cut short"),
        (png()[:12], "cut short"),
        (png(binary.MAX_IMAGE_SIDE + 1, 1), "limits"),
        (png() + bytes(binary.MAX_IMAGE_BYTES), "limits"),
        (b"II*\0" + bytes(20), "only PNG"),
    ],
    ids=range(5),
)
def test_a_picture_that_a_model_would_refuse_is_not_offered(data, cause):
    document = webtools.convert(data)
    assert not document.image_type
    assert cause in document.notes[0]


def test_binary_data_is_only_described():
    data = gzip.compress(b"secret words", 0)
    text = webtools.convert(data, "", "text/plain").text
    assert text.startswith(f"A binary file (application/gzip), {len(data)} bytes.")
    assert "secret" not in text
