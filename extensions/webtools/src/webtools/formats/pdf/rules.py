"""The lines that are drawn on a page, and the narrow gaps at which words part into cells."""

from bisect import bisect
from functools import cached_property
from itertools import compress

from webtools.formats.pdf.lines import BULLETS, Line, Rect, has_leader

MAX_COLUMNS = 60
MAX_RULES = 2000  # a page with more holds a drawing
MAX_CROSSED = 200  # lines that one upright rule parts
MAX_TRIED = 40  # level rules that are tried between two lines
MAX_COMPARED = 20  # gaps of a line that are compared with another line's
NEARBY_LINES = 5  # before and after a line, whose gaps may line up with its own

# These are in points.
MAX_THICKNESS = 3
MIN_UPRIGHT, MIN_LEVEL = 6, 8  # the lengths of the shortest rules
MAX_BREAK = 2  # between two strokes of one rule
SLACK = 1  # by which edges that line up may differ
SAME_START = 0.5  # by which the starts of the cells in a column may differ
UNDERLINE_EXCESS = 3  # a rule is longer than its text by more than this

BROAD_SPACE = 0.4  # a wider gap may part cells
BROAD_MONO_SPACE = 0.65
MIN_SEAM = 0.15  # and so may this one, if it has no space character

Gap = tuple[float, float]  # where it starts and ends


class Rules:
    """The drawn lines of a page, and the edges of its filled rectangles."""

    def __init__(self, shapes: list[Rect]) -> None:
        self._shapes = shapes

    @cached_property
    def upright(self) -> list[Rect]:
        thin = (shape for shape in self._shapes if shape.right - shape.left < MAX_THICKNESS)
        return [shape for shape in thin if shape.bottom - shape.top > MIN_UPRIGHT][:MAX_RULES]

    @cached_property
    def _level(self) -> list[tuple[float, float, float]]:
        """The y, left and right of each level rule, from the top down."""
        wide = (shape for shape in self._shapes if shape.right - shape.left > MIN_LEVEL)
        edges = {(round(y, 0), s.left, s.right) for s in wide for y in (s.top, s.bottom)}
        rules: list[tuple[float, float, float]] = []
        for y, left, right in sorted(edges):
            # A rule is often drawn one cell at a time.
            if rules and rules[-1][0] == y and left < rules[-1][2] + MAX_BREAK:
                _, left, end = rules.pop()
                right = max(right, end)
            rules.append((y, left, right))
        return rules

    def between(self, top: float, bottom: float, left: float, right: float) -> bool:
        """Whether a rule, longer than an underline, spans `left` to `right` between two heights."""
        first = bisect(self._level, (top,))
        for y, start, end in self._level[first : first + MAX_TRIED]:
            if y >= bottom:
                break
            spans = start < left + SLACK and end > right - SLACK
            if spans and end - start > right - left + UNDERLINE_EXCESS:
                return True
        return False

    def frame(self, top: float, bottom: float) -> Rect | None:
        """From the first to the last of the longest level rules between two heights."""
        first = bisect(self._level, (top,))
        rules = [rule for rule in self._level[first : first + MAX_TRIED] if rule[0] < bottom]
        if not rules:
            return None
        _, left, right = max(rules, key=lambda rule: rule[2] - rule[1])
        heights = [y for y, start, end in rules if end - start > right - left - MAX_BREAK]
        return Rect(left, heights[0], right, heights[-1])


def add_cuts(lines: list[Line], rules: Rules) -> None:
    """Part words at a narrow gap too, if a rule runs through it or a column starts after it."""
    for line, at in _cuts_at_rules(lines, rules) + _cuts_at_columns(lines):
        line.cuts.append(at)
    for line in lines:
        if line.cuts:
            is_list_item = line.cuts == [1] and line.texts[0] in BULLETS
            line.cuts = [] if is_list_item else sorted(set(line.cuts))


def _cuts_at_rules(lines: list[Line], rules: Rules) -> list[tuple[Line, int]]:
    if not rules.upright:
        return []
    found = []
    by_height = sorted(lines, key=lambda line: line.y)
    heights = [line.y for line in by_height]
    for rule in rules.upright:
        x = (rule.left + rule.right) / 2
        first, end = bisect(heights, rule.top + MAX_BREAK), bisect(heights, rule.bottom)
        for line in by_height[first : min(end, first + MAX_CROSSED)]:
            at = bisect(line.lefts, x)
            if 0 < at < len(line.lefts):
                line.rights[at - 1] = min(line.rights[at - 1], x)  # it may overflow its cell
                found.append((line, at))
    return found


def _cuts_at_columns(lines: list[Line]) -> list[tuple[Line, int]]:
    found = []
    beside_cuts = {n for at, line in enumerate(lines) if line.cuts for n in (at - 1, at, at + 1)}
    for index in beside_cuts - {-1, len(lines)}:
        line = lines[index]
        if candidates := _broad_gaps(line):
            nearby = lines[max(index - NEARBY_LINES, 0) : index + NEARBY_LINES + 1]
            gaps = [(x.rights[n - 1], x.lefts[n]) for x in nearby for n in x.cuts[:MAX_COMPARED]]
            found += [(line, at) for at in candidates if _starts_column(line, at, nearby, gaps)]
    return found


def _broad_gaps(line: Line) -> list[int]:
    """The words that follow no wide gap, but more than an ordinary space."""
    if has_leader(line.text):
        return []
    found = []
    lefts, rights, sizes, seams = line.lefts, line.rights, line.sizes, line.seams
    for at in range(1, min(len(lefts), MAX_COLUMNS)):
        gap = lefts[at] - rights[at - 1]
        if (seams[at] or gap > BROAD_SPACE * sizes[at]) and at not in line.cuts:
            mono = line.fonts[at].mono and line.fonts[at - 1].mono
            if seams[at] or not mono or gap > BROAD_MONO_SPACE * sizes[at]:
                found.append(at)
    return found


def _starts_column(line: Line, at: int, nearby: list[Line], gaps: list[Gap]) -> bool:
    """Whether the narrow gap before a word lines up with the wide `gaps` of the lines nearby."""
    start, end, is_seam = line.rights[at - 1], line.lefts[at], line.seams[at]
    cells_starting_here = sum([abs(gap_end - end) < SAME_START for _, gap_end in gaps])
    if cells_starting_here >= (1 if is_seam else 2):
        return True
    same_font = line.fonts[at - 1] is line.fonts[at]
    if not is_seam or not same_font or end - start < MIN_SEAM * line.sizes[at]:
        return False
    gaps_around_it = sum(left < start + SLACK and end < right + SLACK for left, right in gaps)
    if gaps_around_it > 1:
        return True
    compared = slice(1, MAX_COMPARED)
    seams = [left for x in nearby for left in compress(x.lefts[compared], x.seams[compared])]
    return seams.count(end) >= NEARBY_LINES
