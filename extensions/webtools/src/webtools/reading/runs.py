"""A reply in the making: runs of passages in page order, each with its label and marks."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache

from webtools.reading.excerpts import Excerpts
from webtools.reading.labels import Labels
from webtools.reading.sections import Section, Span

SLIVER = 70  # characters; showing so few costs no more than marking their absence
GAP_SHARE = 0.08  # of the budget; a shorter gap within one section is shown too
MAX_FRAME = 200  # characters that a label and marks can be expected to take


class Runs:
    def __init__(self, excerpts: Excerpts) -> None:
        self._excerpts = excerpts
        self._whole = excerpts.whole
        self._sections = excerpts.layout.sections
        labels = Labels(excerpts.layout, excerpts.budget)
        self.spans: list[Span] = []
        self.size = 0
        # A reply is sized again for each passage that is tried, and most of it stays the same.
        self._body = cache(self._write)
        self._around = cache(self._sections.around)
        self._path, self._place = cache(labels.path), cache(labels.place)
        self.unit = cache(labels.unit)
        self._before, self._after = cache(labels.before), cache(labels.after)

    def add(self, *spans: Span) -> bool:
        """Show these spans too, if all of them fit."""
        merged = self._merged([*self.spans, *map(self._without_slivers, spans)])
        if merged == self.spans:
            return True
        # Most that cannot fit is plain without writing it out. Only joining runs saves a frame.
        added = _length(merged) - _length(self.spans)
        saved = MAX_FRAME * (len(self.spans) - len(merged) + 1)
        if self.size + added - max(saved, 0) > self._excerpts.budget:
            return False
        size = sum(
            len(head) + self._body(run)[1] + len(foot) + 2
            for head, run, foot in self._framed(merged)
        )
        if size - 2 > self._excerpts.budget:
            return False
        self.spans, self.size = merged, size - 2
        return True

    def at(self, position: int) -> Span | None:
        return next((run for run in self.spans if run[0] <= position < run[1]), None)

    def text(self) -> str:
        framed = self._framed(self.spans)
        return "\n\n".join(head + self._body(run)[0] + foot for head, run, foot in framed)

    def are_whole(self) -> bool:
        """Whether each run is one or more whole sections."""
        for _, (start, _), mark in self._framed(self.spans):
            around = self._around(start)
            if mark or not around or around[0].start != start:
                return False
        return True

    def _without_slivers(self, span: Span) -> Span:
        start, end = span
        if (unit := self.unit(start)) and start - unit[0] <= SLIVER:
            start = min(start, unit[0])
        if (unit := self.unit(end - 1)) and unit[1] - end <= SLIVER:
            end = max(end, unit[1])
        return start, end

    def _merged(self, spans: Sequence[Span]) -> list[Span]:
        merged: list[Span] = []
        for start, end in sorted(spans):
            if merged and self._joins(merged[-1][1], start):
                merged[-1] = merged[-1][0], max(merged[-1][1], end)
            else:
                merged.append((start, end))
        return merged

    def _joins(self, end: int, start: int) -> bool:
        """Whether the text between two runs is better shown than marked."""
        if self._whole.stretch(start)[0] >= end:
            return False
        if start > end and self._named(end - 1) is not self._named(start):
            return False  # one label would stand for both
        if start - end <= 2 * SLIVER:
            return True
        is_short = start - end <= GAP_SHARE * self._excerpts.budget
        return is_short and self._around(end - 1) == self._around(start)

    def _named(self, position: int) -> Section | None:
        """The innermost named member of a list of data around `position`."""
        return next((s for s in self._around(position) if s.key and s.name), None)

    def _write(self, run: Span) -> tuple[str, int]:
        text = self._excerpts.excerpt(*run).rstrip()
        return text, self._excerpts.size(text)

    def _framed(self, runs: list[Span]) -> Iterator[tuple[str, Span, str]]:
        """Each run with the lines above and below it."""
        starts = [start for start, _ in runs]
        shown = 0
        for run, stop in zip(runs, [*starts[1:], len(self._whole.text)], strict=False):
            start, end = run
            path = self._path(start)
            around = self._around(start)
            goes_on = shown > 0 and around != [] and around == self._around(shown - 1)
            title = "…" if path and goes_on else path
            head = " ".join(filter(None, ["§", title, self._place(run)])) + "\n"
            # Within one section, the mark after the last run stands for the whole gap.
            if not goes_on and (before := self._before(start, shown)):
                head += f"{before}\n"
            after = self._after(end, stop, self._opened(end, runs, starts))
            yield head, run, after and f"\n{after}"
            shown = end

    def _opened(self, end: int, runs: list[Span], starts: list[int]) -> Section | None:
        """The outermost section that goes on at `end` and whose title is among the runs."""
        for section in reversed(self._around(end - 1)):
            index = bisect_right(starts, section.start) - 1
            if (
                index >= 0
                and section.start < runs[index][1]
                and not self._sections.is_page(section)
            ):
                return section
        return None


def _length(spans: list[Span]) -> int:
    return sum(end - start for start, end in spans)
