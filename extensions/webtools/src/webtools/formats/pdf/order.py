"""Reading order. It is the drawing order, except where that goes back to the top of the text."""

from itertools import pairwise

from webtools.formats.pdf.lines import Line, Rect, Sheet

MAX_PASSES = 100  # a page with more is a chart or a map
MIN_GAP = 1.5  # closer text may be the next cell of a table's row


def put_in_order(sheet: Sheet) -> None:
    """Move text before what it stands wholly above, as a slide's title that is drawn last."""
    passes = _passes(sheet.lines)
    if not 1 < len(passes) <= MAX_PASSES or any(line.turn != sheet.turn for line in sheet.lines):
        return
    ordered: list[tuple[Rect, list[Line]]] = []
    for lines in passes:
        area, gap = _area(lines), MIN_GAP * lines[0].size
        at = len(ordered)
        while at and _is_above(area, ordered[at - 1][0], gap):
            at -= 1
        ordered.insert(at, (area, lines))
    sheet.lines = [line for _, lines in ordered for line in lines]


def _passes(lines: list[Line]) -> list[list[Line]]:
    """Stretches of lines that go down the page, or on to a cell or a column at their right."""
    passes = [lines[:1]]
    for before, line in pairwise(lines):
        if line.y < before.y:
            gap = MIN_GAP * line.size
            back_up = line.y < before.y - gap and line.left < before.right
            over_the_start = line.y < passes[-1][0].y - gap and line.left < passes[-1][0].right
            if back_up or over_the_start:
                passes.append([])
        passes[-1].append(line)
    return passes


def _area(lines: list[Line]) -> Rect:
    ys = [line.y for line in lines]
    left, right = min([line.left for line in lines]), max([line.right for line in lines])
    return Rect(left, min(ys), right, max(ys))


def _is_above(upper: Rect, lower: Rect, gap: float) -> bool:
    return upper.bottom < lower.top - gap and upper.left < lower.right and lower.left < upper.right
