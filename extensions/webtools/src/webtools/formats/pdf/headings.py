"""Headings: the lines that bookmarks name, and those that stand out by size or weight."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from webtools.formats.pdf.lines import BULLETS, CAPTION, Font, Line, Unit, commonest, has_leader

MAX_LINES, MAX_WORDS = 4, 30
LARGE, TITLE = 1.14, 1.3  # times the body's size

_NUMBERED = re.compile(r"(?:\d{1,2}|(?:[A-Z]|[IVX]{2,4})(?=\.))((?:\.\d{1,2})*)\.? +(?=[^\W\d])")
_LABEL = re.compile(r"^(?:(?:chapter|appendix|part|section) \w{1,4}\b|[a-z]\b|[ivx]+\.)?[\W\d]*")
_CHAPTER = re.compile(r"(?i)(chapter|appendix|part|kapitel|chapitre) \w{1,8}|第 ?\w+ ?章")
_ASIDES = {"note", "tip", "hint", "warning", "caution", "important"}
_NOT_LETTER = re.compile(r"[\W_]+")

Style = tuple[float, Font, int]  # size, font, depth of numbering
Bookmark = tuple[int, str, int]  # level, title, page


def mark_headings(pages: dict[int, list[Unit]], marks: list[Bookmark], body: float) -> list[Line]:
    """Turn paragraphs into headings, and give each a level. Return the title's lines, if any."""
    prose = (unit for page in pages.values() for unit in page if unit.kind == "paragraph")
    fonts = [line.font for unit in prose for line in unit.lines if line.size == body]
    usual = commonest(fonts or [Font("")])
    titles: dict[int, dict[str, int]] = defaultdict(dict)
    for level, title, number in marks:
        if number in pages and (key := _key(title)):
            titles[number].setdefault(key, level)
    known: dict[Style, list[int]] = defaultdict(list)
    for number, page in pages.items():
        page[:] = [part for unit in page for part in _split_run_in(unit, titles[number], usual)]
        for unit in _match(page, titles[number], usual):
            known[_style(unit)].append(unit.level)

    units = [(number, unit) for number, page in pages.items() for unit in page]
    after = None
    for number, unit in reversed(units):
        placed = _could_head(unit, body) and _leads(unit, after, body, cover=number == 1)
        if placed and _stands_out(unit, after or unit, body, usual, _style(unit) in known):
            unit.kind = "heading"
        after = unit
    cover = _find_title(pages.get(1, []), body)
    for page in pages.values():
        for label, unit in pairwise(page):
            if unit.kind == "heading" and not label.rows and _CHAPTER.fullmatch(_text(label)):
                unit.label, label.lines = label.label + label.lines, []
        page[:] = [unit for unit in page if unit.lines]
    _give_levels([unit for _, unit in units if unit.kind == "heading" and unit.lines], known)
    return cover


def _text(unit: Unit) -> str:
    return " ".join([line.text for line in unit.lines])


def _key(title: str) -> str:
    """A title's letters, without its number."""
    return _NOT_LETTER.sub("", _LABEL.sub("", unicodedata.normalize("NFKC", title[:400]).lower()))


def _style(unit: Unit) -> Style:
    line = unit.lines[0]
    number = _NUMBERED.match(line.text)
    return line.size, line.fonts[0], number[1].count(".") if number else 0


def _split_run_in(unit: Unit, titles: dict[str, int], usual: Font) -> Iterator[Unit]:
    """Part a numbered or bookmarked heading from the paragraph that starts on its line."""
    font, number = unit.lines[0].fonts[0], _NUMBERED.match(unit.lines[0].text)
    if unit.kind == "paragraph" and font is not usual and not font.mono and (number or titles):
        lines = unit.lines[:3]
        words = [(n, at) for n, line in enumerate(lines) for at in range(len(line.texts))]
        fonts = [font for line in lines for font in line.fonts]
        end = fonts.index(usual) if usual in fonts else 0
        title = " ".join(lines[n].texts[at] for n, at in words[:end])
        numbered = number and number[1] and end > 1 and title[-1] in ".:"
        if numbered or (end and _key(title) in titles):
            n, at = words[end]
            head = lines[:n] + ([Line(lines[n], 0, at)] if at else [])
            yield Unit("heading" if numbered else "paragraph", head, unit.margin)
            unit.lines[: n + 1] = [Line(lines[n], at, None)]
    yield unit


def _match(page: list[Unit], titles: dict[str, int], usual: Font) -> Iterator[Unit]:
    """Mark the units that bookmarks name. Of two with the same words, the larger wins."""
    short = (unit for unit in page if titles and not unit.rows and len(unit.lines) <= MAX_LINES)
    for unit in sorted(short, key=lambda u: (-u.lines[0].size, u.lines[0].font is usual)):
        first = unit.lines[0]
        if titles and not has_leader(first.text):
            start = first.pieces()[0].text if first.cuts else ""
            if level := titles.pop(_key(_text(unit)), 0) or titles.pop(_key(start), 0):
                unit.kind, unit.level = "heading", level
                yield unit


def _could_head(unit: Unit, body: float) -> bool:
    """Whether a unit's words could be a heading's, and are no caption or line of contents."""
    if unit.kind != "paragraph" or len(unit.lines) > MAX_LINES:
        return False
    first, text = unit.lines[0], _text(unit)
    if text.count(" ") >= MAX_WORDS or text[0] in BULLETS or text[-1] in ",;。":
        return False
    if text[-1] == "." and text.count(" ") > 3 and not _NUMBERED.match(text):
        return False
    if first.cuts and (text[-1].isdigit() or (first.cuts[-1] > 2 and first.size < TITLE * body)):
        return False
    if CAPTION.match(text) or has_leader(text) or (text.lower() in _ASIDES and first.size <= body):
        return False
    return 2 * sum(map(str.isalpha, text)) >= max(len(text) - 8, 4)


def _leads(unit: Unit, after: Unit | None, body: float, cover: bool) -> bool:
    """Whether text follows, as it does not the labels in a figure or the names on a cover."""
    size, commas = unit.lines[0].size, _text(unit).count(",") if cover else 0
    if cover and size >= TITLE * body and commas < 3 and (not after or after.lines[0].size <= size):
        return True
    if not after or commas > 1:
        return False
    below = after.lines[0]
    wordy = len(after.lines) > 1 or len(below.texts) > 4 or below.size == body
    return after.kind != "paragraph" or (below.size < 1.1 * body and wordy)


def _stands_out(unit: Unit, after: Unit, body: float, usual: Font, known: bool) -> bool:
    """Whether a unit is set like a heading. `known` says that a bookmarked one looks the same."""
    first, below, text = unit.lines[0], after.lines[0], _text(unit)
    if first.size >= LARGE * body:
        return True
    if len(unit.lines) > 2 or first.size < 0.88 * body or text[-1] == ":" or text[0].islower():
        return False
    words = [word for line in unit.lines for word in zip(line.texts, line.fonts, strict=True)]
    numbered = bool(_NUMBERED.match(text))
    if any(font is usual and word.isalpha() for word, font in words):
        return numbered and text.isupper()
    if known or (first.fonts[0].bold and all(font.bold or font.mono for _, font in words)):
        return True
    if first.font.mono or after.kind != "paragraph" or below.font is not usual:
        return False
    return numbered or (first.size > body and len(after.lines) > 1 and below.y < first.y + 3 * body)


def _find_title(page: list[Unit], body: float) -> list[Line]:
    """The largest heading of a first page. A label above it and the authors below are none."""
    sizes = [(u.lines[0].size, len(_text(u)), n) for n, u in enumerate(page) if u.kind == "heading"]
    size, _, at = max(sizes, default=(0, 0, 0))
    if size < LARGE * body or any(len(u.lines) > 2 and u.lines[0].size == body for u in page[:at]):
        return []
    below = pairwise(page[at + 1 : at + 3])
    authors = [a for a, b in below if b.kind == "paragraph" and b.lines[0].size != body]
    for unit in page[:at] + authors if at < 4 and size > TITLE * body else ():
        if unit.kind == "heading" and not unit.level and not _NUMBERED.match(unit.lines[0].text):
            unit.kind = "paragraph"
    return page[at].lines


def _give_levels(headings: list[Unit], known: dict[Style, list[int]]) -> None:
    """A style has the level of its bookmarks, or else one more than the next larger style."""

    def rank(style: Style) -> tuple[int, bool, int, bool]:
        size, font, depth = style
        return -round(size), style not in known, depth, not font.bold

    levels: dict[Style, int] = {}
    level, last = 0, None
    for style in sorted(dict.fromkeys(map(_style, headings)), key=rank):
        level = commonest(known[style]) if style in known else level + (rank(style) != last)
        levels[style], last = level, rank(style)
    for unit in headings:
        unit.level = min(unit.level or levels[_style(unit)], 6)
