"""Headings: the lines that bookmarks name, and those that stand out by size or weight."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from webtools.formats.pdf.fonts import Font
from webtools.formats.pdf.lines import BULLETS, CAPTION, Line, Unit, commonest, has_leader

MAX_LINES, MAX_WORDS = 4, 30
MAX_TITLE_CHARS = 400  # that are compared with a bookmark's
MAX_ABOVE_TITLE = 3  # units, such as a journal's name
MAX_NUMBER_CHARS = 8  # of a heading's number; half of the rest must be letters
MAX_LEVEL = 6

# These are in multiples of the body's size.
SMALLEST = 0.88  # of a heading
LARGEST_TEXT = 1.1  # of the text under a heading
LARGE = 1.14  # a heading by its size alone
TITLE = 1.3
MAX_GAP = 3  # from a heading that barely stands out to its text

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
    usual = commonest(fonts or [Font("")])  # the body's font
    titles: dict[int, dict[str, int]] = defaultdict(dict)  # for each page, its bookmarks' levels
    for level, title, number in marks:
        if number in pages and (key := _key(title)):
            titles[number].setdefault(key, level)
    known: dict[Style, list[int]] = defaultdict(list)  # the levels of the bookmarked headings
    for number, page in pages.items():
        page[:] = [part for unit in page for part in _split_run_in(unit, titles[number], usual)]
        for unit in _match(page, titles[number], usual):
            known[_style(unit)].append(unit.level)

    units = [(number, unit) for number, page in pages.items() for unit in page]
    after = None
    for number, unit in reversed(units):  # backwards, since what follows a heading is a sign
        placed = _could_head(unit, body) and _leads(unit, after, body, cover=number == 1)
        if placed and _stands_out(unit, after or unit, body, usual, _style(unit) in known):
            unit.kind = "heading"
        after = unit
    cover = _find_title(pages.get(1, []), body)
    for page in pages.values():
        _attach_labels(page)
    _give_levels([unit for _, unit in units if unit.kind == "heading" and unit.lines], known)
    return cover


def _attach_labels(page: list[Unit]) -> None:
    """Make a line such as "Chapter 3" part of the heading under it."""
    for label, unit in pairwise(page):
        if unit.kind == "heading" and not label.rows and _CHAPTER.fullmatch(_text(label)):
            unit.label, label.lines = label.label + label.lines, []
    page[:] = [unit for unit in page if unit.lines]


def _text(unit: Unit) -> str:
    return " ".join([line.text for line in unit.lines])


def _key(title: str) -> str:
    """A title's letters, without its number."""
    plain = unicodedata.normalize("NFKC", title[:MAX_TITLE_CHARS]).lower()
    return _NOT_LETTER.sub("", _LABEL.sub("", plain))


def _style(unit: Unit) -> Style:
    line = unit.lines[0]
    number = _NUMBERED.match(line.text)
    return line.size, line.fonts[0], number[1].count(".") if number else 0


def _split_run_in(unit: Unit, titles: dict[str, int], usual: Font) -> list[Unit]:
    """Part a numbered or bookmarked heading from the paragraph that starts on its line."""
    font = unit.lines[0].fonts[0]
    if unit.kind != "paragraph" or font is usual or font.mono:
        return [unit]
    number = _NUMBERED.match(unit.lines[0].text)
    if not number and not titles:
        return [unit]
    # The heading ends where the body's font starts.
    lines = unit.lines[: MAX_LINES - 1]
    row = next((n for n, line in enumerate(lines) if usual in line.fonts), None)
    if row is None:
        return [unit]
    at = lines[row].fonts.index(usual)
    head = lines[:row] + ([Line(lines[row], 0, at)] if at else [])
    words = [word for line in head for word in line.texts]
    is_subsection = bool(number and number[1]) and len(words) > 1 and words[-1][-1] in ".:"
    if not is_subsection and _key(" ".join(words)) not in titles:
        return [unit]
    unit.lines[: row + 1] = [Line(lines[row], at, None)]
    return [Unit("heading" if is_subsection else "paragraph", head, unit.margin), unit]


def _match(page: list[Unit], titles: dict[str, int], usual: Font) -> Iterator[Unit]:
    """Mark the units that bookmarks name. Of two with the same words, the larger wins."""
    if not titles:
        return
    short = (unit for unit in page if not unit.rows and len(unit.lines) <= MAX_LINES)
    for unit in sorted(short, key=lambda u: (-u.lines[0].size, u.lines[0].font is usual)):
        first = unit.lines[0]
        if not titles or has_leader(first.text):
            continue
        level = titles.pop(_key(_text(unit)), 0)
        if not level and first.cuts:  # a reference manual has a summary beside the name
            level = titles.pop(_key(first.pieces()[0].text), 0)
        if level:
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
    if first.cuts:  # a wide gap may follow a heading's number, but nothing else
        in_columns = first.cuts[-1] > 2 and first.size < TITLE * body
        if in_columns or text[-1].isdigit():
            return False
    is_aside = text.lower() in _ASIDES and first.size <= body
    if is_aside or CAPTION.match(text) or has_leader(text):
        return False
    letters = sum(map(str.isalpha, text))
    return letters >= 2 and 2 * letters >= len(text) - MAX_NUMBER_CHARS


def _leads(unit: Unit, after: Unit | None, body: float, cover: bool) -> bool:
    """Whether text follows, as it does not the labels in a figure or the names on a cover."""
    if cover:
        size = unit.lines[0].size
        commas = _text(unit).count(",")  # a list of authors has several
        is_largest = not after or after.lines[0].size <= size
        if size >= TITLE * body and is_largest and commas < 3:
            return True
        if commas > 1:
            return False
    if not after:
        return False
    below = after.lines[0]
    wordy = len(after.lines) > 1 or len(below.texts) > 4 or below.size == body
    return after.kind != "paragraph" or (below.size < LARGEST_TEXT * body and wordy)


def _stands_out(unit: Unit, after: Unit, body: float, usual: Font, known: bool) -> bool:
    """Whether a unit is set like a heading. `known` says that a bookmarked one looks the same."""
    first, below, text = unit.lines[0], after.lines[0], _text(unit)
    if first.size >= LARGE * body:
        return True
    if len(unit.lines) > 2 or first.size < SMALLEST * body:
        return False
    if text[-1] == ":" or text[0].islower():
        return False
    words = [word for line in unit.lines for word in zip(line.texts, line.fonts, strict=True)]
    numbered = bool(_NUMBERED.match(text))
    if any(font is usual and word.isalpha() for word, font in words):
        return numbered and text.isupper()
    if known or (first.fonts[0].bold and all(font.bold or font.mono for _, font in words)):
        return True
    if first.font.mono or after.kind != "paragraph" or below.font is not usual:
        return False
    close_above_text = len(after.lines) > 1 and below.y < first.y + MAX_GAP * body
    return numbered or (first.size > body and close_above_text)


def _find_title(page: list[Unit], body: float) -> list[Line]:
    """The largest heading of a first page. A label above it and the authors below are none."""
    headings = [at for at, unit in enumerate(page) if unit.kind == "heading"]
    if not headings:
        return []
    at = max(headings, key=lambda n: (page[n].lines[0].size, len(_text(page[n])), n))
    size, above = page[at].lines[0].size, page[:at]
    follows_text = any(len(unit.lines) > 2 and unit.lines[0].size == body for unit in above)
    if size < LARGE * body or follows_text:
        return []
    if size > TITLE * body and len(above) <= MAX_ABOVE_TITLE:
        # The authors' names are followed by their addresses, which are not in the body's size.
        authors = [
            unit
            for unit, after in pairwise(page[at + 1 : at + 3])
            if after.kind == "paragraph" and after.lines[0].size != body
        ]
        for unit in above + authors:
            if (
                unit.kind == "heading"
                and not unit.level
                and not _NUMBERED.match(unit.lines[0].text)
            ):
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
        if style in known:
            level = commonest(known[style])
        elif rank(style) != last:
            level += 1
        levels[style], last = level, rank(style)
    for unit in headings:
        unit.level = min(unit.level or levels[_style(unit)], MAX_LEVEL)
