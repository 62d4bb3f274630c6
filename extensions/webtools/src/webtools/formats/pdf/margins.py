"""Running headers, footers and page numbers: what repeats at the edge of the pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

from webtools.formats.pdf.lines import Line, Page

MAX_ROWS = 3  # of a header or a footer
_NUMBER = re.compile(r"\d{1,6}")
_PAGED = re.compile(r"(?i)(page|seite|[|–—-]) ?\d+( of \d+)?$|^(page )?\d+ ?(of|[|–—/])")
_FOLIO = re.compile(r"(?i)(?:page |[-–] ?)?(\d{1,6}|[ivx]{1,6})(?: ?[-–]| ?(?:/|of) ?\d+)?")

Row = list[Line]


class Edge(NamedTuple):
    row: Row
    signs: set[Hashable]
    outermost: bool
    apart: bool  # a gap parts it from the body


def strip_margins(pages: list[Page], body: float) -> None:
    """Remove them from `pages`, whose usual font size is `body`."""
    places: dict[Hashable, list[Edge]] = defaultdict(list)
    for page in pages:
        for place, edge in _edges(page, body):
            places[place].append(edge)
    least = 2 if len(pages) < 10 else 3
    doomed: set[Line] = set()
    for edges in places.values():
        counts = Counter(sign for edge in edges if edge.apart for sign in edge.signs)
        repeats = []
        for edge in edges:
            # The outermost row may change with the chapter. Further in, a heading could repeat.
            need = least if edge.outermost else max(least, len(pages) / 3)
            if any(counts[sign] >= need for sign in edge.signs):
                repeats.append(edge.row)
            elif edge.outermost and edge.apart and edge.signs & {0, "roman"}:
                doomed.update(line for line in edge.row if _FOLIO.fullmatch(line.text))
        if 2 * len(repeats) > len(edges):  # where the body's text also comes, a repeat is chance
            doomed.update(*repeats)
    for page in pages:
        page.lines = [line for line in page.lines if line not in doomed]
        _strip_line_numbers(page)


def _strip_line_numbers(page: Page) -> None:
    """Drafts and listings count their lines in small type, to the left of the text."""
    numbered = [
        (index, line)
        for index, line in enumerate(page.lines)
        if 1 in line.cuts
        and _NUMBER.fullmatch(line.texts[0])
        and line.sizes[0] < 0.85 * line.sizes[1]
        and abs(line.ys[0] - line.ys[1]) < 0.5  # unlike a footnote's mark
    ]
    numbers = [int(line.texts[0]) for _, line in numbered]
    if sum(a + 1 == b for a, b in pairwise(numbers)) > max(3, len(numbers) / 2):
        for index, line in numbered:
            page.lines[index] = Line(line, 1, None, (at - 1 for at in line.cuts[1:]))


def _edges(page: Page, body: float) -> Iterator[tuple[Hashable, Edge]]:
    """The rows of text in the top and bottom margins, each with its place."""
    for turn in {line.turn for line in page.lines}:
        rows: list[Row] = []
        for line in sorted((x for x in page.lines if x.turn == turn), key=lambda x: x.y):
            if not rows or line.y - rows[-1][0].y > 0.4 * line.size:
                rows.append([])
            rows[-1].append(line)
        _, top, _, bottom = page.box.turned(turn)
        for side, inwards in (top, rows), (bottom, rows[::-1]):
            apart = False
            for depth in reversed(range(min(MAX_ROWS, len(rows)))):
                row, line = inwards[depth], inwards[depth][0]
                large = line.size > 1.15 * body and not _FOLIO.fullmatch(line.text)
                if large or not page.in_margin(line) or 2 * abs(line.y - side) > bottom - top:
                    apart = False
                    continue
                if depth + 1 < len(rows):
                    inner = inwards[depth + 1][0]
                    tabular = line.cuts and len(inner.cuts) >= len(line.cuts)
                    apart |= abs(inner.y - line.y) > (3 if tabular else 1.7) * min(line.size, body)
                elif len(page.lines) > sum(map(len, rows)) or _set_apart(row):
                    apart = True
                else:
                    continue  # a page's only text stays
                signs = set(_signs(row, page.number, body))
                yield (turn, round((line.y - side) / 3)), Edge(row, signs, not depth, apart)


def _set_apart(row: Row) -> list[str]:
    """The numbers that stand alone at either end of a row. A footnote's mark is too small."""
    pieces = sorted((piece for line in row for piece in line.pieces()), key=lambda x: x.left)
    ends = [piece for piece in (pieces[0], pieces[-1]) if piece.size > 0.85 * pieces[-1].size]
    return [match[1] for piece in ends if (match := _FOLIO.fullmatch(piece.text))]


def _signs(row: Row, page: int, body: float) -> Iterator[Hashable]:
    """What would be the same on another page: the text, and a number that keeps step."""
    text = " ".join(line.text for line in row)[:300]
    yield text
    # In the body's size, "Step 3" on page 3 may well be the body.
    for match in _NUMBER.finditer(text) if row[0].size != body or _PAGED.search(text) else ():
        yield text[: match.start()], int(match[0]) - page, text[match.end() :]
    for number in _set_apart(row):
        yield int(number) - page if number.isdecimal() else "roman"
