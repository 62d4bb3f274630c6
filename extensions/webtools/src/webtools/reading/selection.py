"""Choosing what to show: the best passages that fit, and then the rest of what they are part of."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from webtools.reading.excerpts import Excerpts
from webtools.reading.passages import LONG, TITLE_KINDS
from webtools.reading.ranking import Ranking
from webtools.reading.runs import Runs
from webtools.reading.sections import Span
from webtools.reading.series import depth

MAX_MISSES = 12  # passages that did not fit, after which no smaller one is looked for
# Shares of the budget:
SERIES_SHARE = 0.25  # a list or table up to this size comes whole with any of its passages
EXAMPLE_SHARE = 0.3  # so does the code or list that a passage announces
TITLED_SHARE = 0.85  # for the sections that the query asks for by name, before any other passage
FIRST_SHARE = 0.3  # for completing the best passages' sections, before any other passage
LATER_SHARE = 0.35  # for any but the best passages, with what they bring
MAX_LABEL = 30  # characters of a line such as "Example:", which is no more than a title
MAX_ITEMS_BACK = 200  # how far above a nested item its parent is looked for


class Chosen(NamedTuple):
    text: str
    end: int  # of the last run
    is_whole: bool = False  # whether every run is whole sections
    unshown: int = 0  # passages that match about as well as the best, for which there was no room


def select(excerpts: Excerpts, ranking: Ranking) -> Chosen:
    selection = _Selection(excerpts)
    best, *later = ranking.turns
    shown = [index for index in best if selection.show(index, excerpts.budget // len(best))]
    if not shown:
        return selection.squeeze(best[0])

    share = excerpts.budget / len(best)
    titled = [span for found in ranking.found for span in found.titled]
    for span in titled:
        selection.grow(span, int(TITLED_SHARE * share))
    for index in shown:
        selection.complete(index, int(FIRST_SHARE * share))
    misses = 0
    for index in chain(*later):
        if selection.show(index, int(LATER_SHARE * excerpts.budget)):
            shown.append(index)
        elif (misses := misses + 1) == MAX_MISSES:
            break

    for span in titled:
        selection.grow(span, excerpts.budget)
    for index in dict.fromkeys(shown):
        selection.complete(index, excerpts.budget)
    for index in dict.fromkeys(shown):
        selection.go_on(index)
    runs = selection.runs
    starts = excerpts.layout.passages.starts
    unshown = sum(not runs.at(starts[index]) for index in ranking.equals())
    return Chosen(runs.text(), runs.spans[-1][1], runs.are_whole(), unshown)


class _Selection:
    def __init__(self, excerpts: Excerpts) -> None:
        self._excerpts = excerpts
        self._budget = excerpts.budget
        self._layout = excerpts.layout
        self._whole = excerpts.whole
        self._passages = excerpts.layout.passages
        self.runs = Runs(excerpts)

    def show(self, index: int, most: int) -> bool:
        """Add a passage, with as much of what it needs as fits into `most`."""
        return any(self.runs.add(*spans) for spans in self._ways(index, most))

    def complete(self, index: int, most: int) -> None:
        """Add the rest of a passage's list, table or code and then section, up to `most` each."""
        sections, position = self._layout.sections, self._passages.ends[index] - 1
        units = [self.runs.unit(position)]
        if (section := sections.at(position)) and not sections.is_page(section):
            units.append((section.start, sections.text_end(section)))
        for start, end in filter(None, units):
            if end - start <= most:
                self.runs.add((start, end))

    def go_on(self, index: int) -> None:
        """Carry a passage's run on towards the end of the block or list in which it stops."""
        whole, passages = self._whole, self._passages
        if not (run := self.runs.at(passages.starts[index])):
            return
        last = whole.block_at(run[1] - 1)
        if whole.blocks[last].kind == "verbatim":
            return
        series = self._layout.series.at(run[1] - 1)
        end = series.end if series else whole.ends[last]
        for following in passages.between(run[1], end) if run[1] < end else ():
            if not self.runs.add((run[0], min(passages.ends[following], end))):
                return

    def grow(self, span: Span, most: int) -> None:
        """Add a section from its top, as far as it fits within `most`."""
        start, end = span
        under = self._passages.between(start, min(end, start + most))
        for index in reversed(under):
            stop = self._with_text(index)[1]
            if stop - start <= most and self._ends_well(stop) and self.runs.add((start, stop)):
                return

    def squeeze(self, index: int) -> Chosen:
        """The start of one passage, for a budget that cannot hold it with its marks."""
        excerpts, (start, stop) = self._excerpts, self._with_text(index)
        label = f"§ (offset={self._whole.offset(start)})\n"
        mark = "\n[…]"
        if 2 * len(label + mark) >= self._budget:
            label = mark = ""
        elif 2 * len(label + (opening := excerpts.opening(start))) < self._budget:
            label += opening
        end = excerpts.cut(start, stop, self._budget - len(label + mark))
        closing = excerpts.closing(end) if end > start else ""
        return Chosen(label + excerpts.write(start, end) + closing + mark, end)

    def _ways(self, index: int, most: int) -> Iterator[list[Span]]:
        """The ways to show a passage, the best first."""
        bare = self._with_text(index)
        whole = self._with_whole_blocks(bare)
        wide = self._with_series(whole)
        for span in dict.fromkeys(
            [self._with_announced(wide), self._with_announced(bare), wide, whole, bare]
        ):
            if span == bare or span[1] - span[0] <= most:
                yield [*self._introductions(span[0]), span]
        yield [bare]

    def _with_text(self, index: int) -> Span:
        """A passage that ends in a title goes on into the text under it."""
        passages = self._passages
        start, end = passages.span(index)
        limit = min(self._whole.stretch(start)[1], start + self._budget)
        while self._ends_in_title(end) and index + 1 < len(passages) and end < limit:
            index += 1
            end = passages.ends[index]
        return start, end

    def _ends_in_title(self, end: int) -> bool:
        section = self._layout.sections.at(end - 1)
        if section and section.key is not None:
            return end < section.end and end <= section.body + len('": [ {\n')
        if section and self._layout.sections.in_text:
            return not self._whole.text[section.body : end].strip()
        block = self._whole.blocks[self._whole.block_at(end - 1)]
        is_label = len(block.text) <= MAX_LABEL and block.text.endswith(":")
        return is_label or block.kind in TITLE_KINDS

    def _ends_well(self, end: int) -> bool:
        return self._whole.text[end - 1] != ":"

    def _with_whole_blocks(self, span: Span) -> Span:
        """Code, table rows and list items are better whole."""
        whole, (start, end) = self._whole, span
        if self._layout.document.text_kind == "rows":
            return _whole_rows(whole.text, start, end)
        first, last = whole.block_at(start), whole.block_at(end - 1)
        if whole.blocks[first].kind in ("code", "row"):
            start = min(start, whole.starts[first])
        if whole.blocks[last].kind in ("code", "row"):
            end = whole.ends[last]
        return start, end

    def _with_series(self, span: Span) -> Span:
        start, end = span
        for position in (start, end - 1):
            series = self._layout.series.at(position)
            if series and series.end - series.start <= SERIES_SHARE * self._budget:
                start, end = min(start, series.start), max(end, series.end)
        return start, end

    def _with_announced(self, span: Span) -> Span:
        """A passage that ends in a colon brings what it announces, or the start of that."""
        whole, (start, end) = self._whole, span
        following = whole.block_at(end)
        if self._ends_well(end) or following == len(whole.blocks) or whole.starts[following] < end:
            return span
        series = self._layout.series.at(whole.starts[following])
        stop = series.end if series else whole.ends[following]
        if stop - end > EXAMPLE_SHARE * self._budget or whole.blocks[following].kind in TITLE_KINDS:
            stop = self._with_text(self._passages.at(whole.starts[following]))[1]
        return start, min(stop, whole.stretch(start)[1])

    def _introductions(self, start: int) -> Iterator[Span]:
        """What gives an item or row its sense: the items above it, and a line like "Removed:"."""
        whole, series = self._whole, self._layout.series.at(start)
        if not series:
            return
        index, first = whole.block_at(start), whole.block_at(series.start)
        level = depth(whole.blocks[index])
        above = []
        for other in range(index - 1, max(first, index - MAX_ITEMS_BACK) - 1, -1):
            block = whole.blocks[other]
            if block.is_item and depth(block) < level:
                above.append(other)
                level = depth(block)
        if first and whole.blocks[first - 1].kind == "paragraph":
            above += [first - 1] if whole.blocks[first - 1].plain.endswith(":") else []
        for other in above:
            end = whole.ends[other]
            if end - whole.starts[other] <= LONG // 2:
                yield whole.starts[other], end


def _whole_rows(text: str, start: int, end: int) -> Span:
    """Widen a span of a CSV file to whole rows. A line end within quotes ends no row."""
    start = text.rfind("\n", 0, start) + 1
    quotes = text.count('"', 0, start)
    while start and quotes % 2:
        above = text.rfind("\n", 0, start - 1) + 1
        quotes -= text.count('"', above, start)
        start = above
    stop, quotes = start, 0
    while stop < len(text) and (stop < end or quotes % 2):
        below = text.find("\n", stop) + 1 or len(text)
        quotes += text.count('"', stop, below)
        stop = below
    return start, stop
