"""Fidelity on real manuals, whose own markup says which element is the content."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import turbohtml

PAGES_EACH = 25
MAX_BYTES = 1_000_000  # some rivals take minutes on larger pages


@dataclass(frozen=True)
class Manual:
    package: str  # of Debian 12
    files: str  # below usr/share
    content: str  # a CSS selector
    furniture: str = ""  # what the content element holds that is not content


_DOCBOOK = ".navheader, .navfooter, .toc, .docnav, #banner, #title"
_TEXINFO = ".header, .nav-panel, .contents, .shortcontents, .menu, .mini-toc, .section-toc"
# The reader was developed while looking at these ...
TUNED = (
    Manual("python3.11-doc", "doc/python3.11/html/library/*.html", "[role=main]"),
    Manual("postgresql-doc-15", "doc/postgresql-doc-15/html/*.html", "body", _DOCBOOK),
    Manual("git-doc", "doc/git-doc/git-*.html", "#content"),
    Manual("apache2-doc", "doc/apache2-doc/manual/en/mod/*.html", "#preamble, .directive-section"),
    Manual("sqlite3-doc", "doc/sqlite3/*.html", "body", ".nosearch, .fancy_toc"),
    Manual("libeigen3-doc", "doc/libeigen3-dev/html/[cg][lr]*[!s].html", ".contents"),
    Manual("maxima-doc", "doc/maxima-doc/html/maxima_[0-9]*.html", "body", _TEXINFO),
    Manual("debian-reference-ja", "debian-reference/*.ja.html", "body", _DOCBOOK),
    Manual("cargo-doc", "doc/cargo/doc/syn/*.html", "#main-content", ".main-heading"),
    Manual("python-django-doc", "doc/python-django-doc/html/[rt]*[fs]/*/*.html", "#yui-main"),
    Manual("nodejs-doc", "doc/nodejs/api/*.html", "#apicontent"),
    Manual("mkdocs-doc", "doc/mkdocs/html/*/*.html", "[role=main]"),
    Manual("libglib2.0-doc", "gtk-doc/html/g*/*.html", ".refentry", ".listing_lines"),
    Manual("erlang-doc", "doc/erlang-doc/lib/[ks]*/doc/html/*.html", "#content", ".footer"),
    Manual("ghc-doc", "doc/ghc-doc/html/libraries/base-*/*-*.html", "#description, #interface"),
    Manual("libcommons-lang3-java-doc", "doc/libcommons-lang3-java/api/org/*/*/*/[A-Z]*", "main"),
    Manual("debian-handbook", "doc/debian-handbook/html/[drz][ehu]-*/sect*.html", "body", _DOCBOOK),
    Manual("r-doc-html", "R/doc/manual/*.html", "body", _TEXINFO),
)
# ... and these were only scored.
HELD_OUT = (
    Manual("python-sqlalchemy-doc", "doc/python-sqlalchemy-doc/html/[co]*/*.html", "#docs-body"),
    Manual("swi-prolog-doc", "swi-prolog/doc/Manual/*.html", "body", ".navigate, .toc"),
    Manual("octave-doc", "doc/octave/octave.html/[A-W]*.html", "body", _TEXINFO),
    Manual("zsh-doc", "doc/zsh-common/html/*.html", "body", f"{_TEXINFO}, font"),
    Manual("cmake-doc", "doc/cmake-data/html/[cm]*/*.html", "[role=main]"),
    Manual("libgtk-4-doc", "doc/libgtk-4-doc/gtk4/[cm]*.html", "#main"),
    Manual("developers-reference-ru", "developers-reference/ru/*.html", "[role=main]"),
    Manual("debian-reference-zh-cn", "debian-reference/*.zh-cn.html", "body", _DOCBOOK),
)

_WORD = re.compile(r"[^\W_]+")
_TARGET = re.compile(r"\]\([^()\s]*(\([^()\s]*\)[^()\s]*)*( \"[^\"\n]*\")?\)|!\[[^\]\n]*\]")


def pages(manual: Manual, root: Path) -> Iterator[tuple[Path, bytes]]:
    """An even sample of a manual that is installed or unpacked at `root`."""
    paths = sorted((root / "usr/share").glob(manual.files))
    paths = [path for path in paths if path.is_file() and path.stat().st_size < MAX_BYTES]
    for path in paths[:: max(len(paths) // PAGES_EACH, 1)][:PAGES_EACH]:
        yield path, path.read_bytes()


def check(manual: Manual, data: bytes, markdown: str) -> Iterator[tuple[str, bool, str]]:
    """For each code block, cell and paragraph: its kind, whether the Markdown has it, its text."""
    tree = turbohtml.parse(data, detect_encoding=True)
    tree.remove(", ".join(filter(None, ("script, style, button, nav", manual.furniture))))
    for element in tree.select("br"):
        element.replace_with(turbohtml.Text("\n"))
    # Rivals may indent or quote a whole block, so its lines may share one prefix.
    lines = [line.rstrip() for line in markdown.replace("\xa0", " ").split("\n")]
    exact = "\n".join(lines)
    bare = [_letters(line) for line in _TARGET.sub("", markdown).split("\n")]
    letters = "".join(bare)
    for pre in tree.select(f":is({manual.content}) pre"):
        if code := pre.text.replace("\xa0", " ").strip("\n").rstrip():
            yield "code", _has_code(exact, [line.rstrip() for line in code.split("\n")]), code
    for row in tree.select(f":is({manual.content}) tr:not(:has(table))"):
        cells = [text for cell in row.select("td, th") if (text := _letters(cell.text))]
        if len(cells) > 1 and row.closest("table").select_one("th") is not None:
            for cell in cells:
                others = Counter(cells) - Counter([cell])
                held = any(cell in line and any(o in line for o in others) for line in bare)
                yield "cells", held, row.text
    for paragraph in tree.select(f":is({manual.content}) :is(p, div.para:not(:has(div, pre)))"):
        if text := _letters(paragraph.text):
            yield "paragraphs", text in letters, paragraph.text


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text))


def _has_code(markdown: str, code: list[str]) -> bool:
    if "\n".join(code) in markdown:
        return True
    rest = "".join(rf"\n(?:\1){re.escape(line)}" if line else r"\n[ >]*" for line in code[1:])
    return bool(re.search(rf"(?m)^([ >]*){re.escape(code[0])}{rest}", markdown))
