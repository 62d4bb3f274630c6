"""Running headers, footers and page numbers: what repeats at the edge of the pages.

Page numbers go. Other text there may qualify the page ("All figures in thousands"), so it is set
aside from the body, and kept on each page where it changes.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from webtools.formats.pdf.lines import SMALL, Line, Sheet, group_by_baseline

MAX_ROWS = 3  # of a header or a footer
MAX_ROW_CHARS = 300  # that are compared
FEW_PAGES = 10  # in a shorter file two copies make a header, and in a longer one three
SAME_PLACE = 3  # points by which a header may move between pages
SAME_BASELINE = 0.5  # points
HEADING_SIZE = 1.15  # times the body's size; a larger line is no header
GAP_TO_BODY = 1.7
GAP_TO_TABLE = 3  # the rows of a table may be further apart than lines
MAX_FIRST_PAGE = 1000  # a number this far ahead of its page counts something else, such as invoices
ALTERNATING = 0.8  # share of pages whose header differs from the last, if left and right ones do

_NUMBER = re.compile(r"\d{1,6}")
_SAYS_PAGE = re.compile(r"(?i)(page|seite|[|–—-]) ?\d+( of \d+)?$|^(page )?\d+ ?(of|[|–—/])")
_PAGE_NUMBER = re.compile(r"(?i)(?:page |[-–] ?)?(\d{1,6}|[ivx]{1,6})(?: ?[-–]| ?(?:/|of) ?\d+)?")
_ROMAN = "roman"


@dataclass
class MarginRow:
    """A row of text in a page's top or bottom margin."""

    sheet: Sheet
    lines: list[Line]
    at_top: bool
    outermost: bool
    apart: bool  # a gap parts it from the body
    signs: set[Hashable]  # what would be the same on another page


def strip_margins(sheets: list[Sheet], body: float) -> None:
    """Take them out of the lines of `sheets`, whose usual font size is `body`."""
    places: dict[Hashable, list[MarginRow]] = defaultdict(list)
    for sheet in sheets:
        for place, row in _margin_rows(sheet, body):
            places[place].append(row)
    taken: set[Line] = set()
    for rows in places.values():
        running = _running(rows, len(sheets))
        for row in _changes(running):
            if taken.isdisjoint(row.lines):
                (row.sheet.header if row.at_top else row.sheet.footer).append(row.lines)
        taken.update(line for row in running for line in row.lines)
        for row in rows:
            # A number that is the page's own, or a roman one, needs no second copy as proof.
            if row.outermost and row.apart and row.signs & {0, _ROMAN}:
                taken.update(line for line in row.lines if _PAGE_NUMBER.fullmatch(line.text))
    for sheet in sheets:
        sheet.lines = [line for line in sheet.lines if line not in taken]
        sheet.header.sort(key=lambda row: row[0].y)
        sheet.footer.sort(key=lambda row: row[0].y)
        _strip_line_numbers(sheet)


def _running(rows: list[MarginRow], pages: int) -> list[MarginRow]:
    """Those of the rows at one place that repeat, in their text or by counting the pages."""
    copies = Counter(sign for row in rows if row.apart for sign in row.signs)
    least = 2 if pages < FEW_PAGES else 3
    found = []
    for row in rows:
        # The outermost row may change with the chapter. Further in, a heading could repeat.
        needed = least if row.outermost else max(least, pages / 3)
        if any(copies[sign] >= needed for sign in row.signs):
            found.append(row)
    # At a place where the body's text also comes, a repeat is chance.
    return found if 2 * len(found) > len(rows) else []


def _changes(rows: list[MarginRow]) -> Iterator[MarginRow]:
    """The rows that say something other than the previous one, their page numbers aside."""
    copies = Counter(sign for row in rows for sign in row.signs)
    texts = [_without_page_number(row, copies) for row in rows]
    differing = sum(a != b for a, b in pairwise(texts))
    alternates = differing >= ALTERNATING * (len(texts) - 1)
    for index, (row, text) in enumerate(zip(rows, texts, strict=True)):
        recent = texts[max(index - (2 if alternates else 1), 0) : index]
        if text and text not in recent:
            yield row


def _without_page_number(row: MarginRow, copies: Counter[Hashable]) -> str:
    """What a row says. `copies` counts the signs of all rows at its place."""
    pieces = [piece.text for line in row.lines for piece in line.pieces()]
    for index in 0, -1:
        if alone := _PAGE_NUMBER.fullmatch(pieces[index]):
            lead = _lead(alone[1], row.sheet.number)
            if isinstance(lead, str) or (copies[lead] > 1 and lead < MAX_FIRST_PAGE):
                del pieces[index]
                return " ".join(sorted(pieces))  # left and right pages mirror their order
    text = " ".join(pieces)
    for before, lead, after in _numbers_within(text, row.sheet.number):
        if copies[before, lead, after] > 1 and (lead <= 0 or _SAYS_PAGE.search(text)):
            return before + after
    return text


def _strip_line_numbers(sheet: Sheet) -> None:
    """Drafts and listings count their lines in small type, to the left of the text."""
    numbered = [
        (index, line)
        for index, line in enumerate(sheet.lines)
        if 1 in line.cuts
        and _NUMBER.fullmatch(line.texts[0])
        and line.sizes[0] < SMALL * line.sizes[1]
        and abs(line.ys[0] - line.ys[1]) < SAME_BASELINE  # unlike a footnote's mark
    ]
    numbers = [int(line.texts[0]) for _, line in numbered]
    in_sequence = sum(a + 1 == b for a, b in pairwise(numbers))
    if in_sequence > max(3, len(numbers) / 2):
        for index, line in numbered:
            sheet.lines[index] = Line(line, 1, None, (at - 1 for at in line.cuts[1:]))


def _margin_rows(sheet: Sheet, body: float) -> Iterator[tuple[Hashable, MarginRow]]:
    """The rows of text in the top and bottom margins, each with its place."""
    for turn in sorted({line.turn for line in sheet.lines}):
        lines = [line for line in sheet.lines if line.turn == turn]
        rows = group_by_baseline(lines)
        _, top, _, bottom = sheet.edges.turned(turn)
        for edge, inwards in (top, rows), (bottom, rows[::-1]):
            apart = False  # once a row is apart from the body, so are those further out
            for depth in reversed(range(min(MAX_ROWS, len(rows)))):
                row = inwards[depth]
                line = row[0]
                large = line.size > HEADING_SIZE * body and not _PAGE_NUMBER.fullmatch(line.text)
                other_margin = 2 * abs(line.y - edge) > bottom - top
                if large or other_margin or not sheet.in_margin(line):
                    apart = False
                    continue
                if depth + 1 < len(rows):
                    apart = apart or _is_apart(line, inwards[depth + 1][0], body)
                elif len(sheet.lines) > len(lines) or _numbers_at_ends(row):
                    apart = True
                else:
                    continue  # a page's only text stays
                signs = set(_signs(row, sheet.number, body))
                place = turn, round((line.y - edge) / SAME_PLACE)
                yield place, MarginRow(sheet, row, edge == top, depth == 0, apart, signs)


def _is_apart(line: Line, inner: Line, body: float) -> bool:
    tabular = line.cuts and len(inner.cuts) >= len(line.cuts)
    gap = GAP_TO_TABLE if tabular else GAP_TO_BODY
    return abs(inner.y - line.y) > gap * min(line.size, body)


def _numbers_at_ends(row: list[Line]) -> list[str]:
    """The numbers that stand alone at either end of a row. A footnote's mark is too small."""
    pieces = sorted((piece for line in row for piece in line.pieces()), key=lambda x: x.left)
    ends = [piece for piece in (pieces[0], pieces[-1]) if piece.size > SMALL * pieces[-1].size]
    return [match[1] for piece in ends if (match := _PAGE_NUMBER.fullmatch(piece.text))]


def _signs(row: list[Line], page: int, body: float) -> Iterator[Hashable]:
    """What would be the same on another page: the text, and the lead of each number in it."""
    text = " ".join(line.text for line in row)
    yield text
    # In the body's size, "Step 3" on page 3 may well be the body.
    if row[0].size != body or _SAYS_PAGE.search(text):
        yield from _numbers_within(text, page)
    for number in _numbers_at_ends(row):
        yield _lead(number, page)


def _lead(number: str, page: int) -> int | str:
    """How far a number is ahead of its page. That stays the same if it counts the pages."""
    return int(number) - page if number.isdecimal() else _ROMAN


def _numbers_within(text: str, page: int) -> Iterator[tuple[str, int, str]]:
    """For each number, the text before it, how far it is ahead of `page`, and the text after it."""
    for match in _NUMBER.finditer(text, 0, MAX_ROW_CHARS):
        yield text[: match.start()], int(match[0]) - page, text[match.end() : MAX_ROW_CHARS]
