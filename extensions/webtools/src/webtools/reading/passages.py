"""The reply to a question: the best passages that fit, in page order, under their headings."""

from collections.abc import Iterator
from dataclasses import dataclass

from webtools.reading.ranking import Passages, Ranking
from webtools.reading.writer import Writer

WEAK = 0.4  # a passage below this share of the best score is not worth its characters
MAX_MISSES = 12  # passages that did not fit, after which no smaller one is looked for
EXAMPLE_SHARE = 6  # the code that a passage announces comes with it, up to a sixth of the budget
MAX_TITLE = 60

Span = tuple[int, int]


@dataclass
class Answer:
    text: str  # empty if nothing matches
    runs: list[Span]
    ranking: Ranking


def answer(writer: Writer, query: str) -> Answer:
    passages = Passages.of(writer.whole)
    ranking = passages.rank(query)
    reply = _Reply(writer, passages)
    misses = 0
    for score, index in ranking.best if ranking.share else ():
        if score < WEAK * ranking.best[0][0] or misses == MAX_MISSES:
            break
        span = passages.starts[index], passages.ends[index]
        if not any(reply.add(wide) for wide in _widths(writer, span)):
            if not reply.runs:  # a budget smaller than one passage
                return Answer(reply.squeeze(span), [span], ranking)
            misses += 1
    return Answer(reply.text(), reply.runs, ranking)


def _widths(writer: Writer, span: Span) -> list[Span]:
    """The ways to show a passage, the best first: code and table rows are better whole."""
    whole, room = writer.whole, writer.budget
    start, end = span
    first, last = whole.block_at(start), whole.block_at(end - 1)
    if whole.blocks[first].kind in ("code", "row"):
        start = min(start, whole.starts[first])
    if whole.blocks[last].kind in ("code", "row"):
        end = whole.ends[last]
    widths = [(start, end), span] if (start, end) != span else [span]
    if whole.text[end - 1] == ":" and whole.ends[last] == end and last + 1 < len(whole.blocks):
        example = whole.blocks[last + 1]
        if example.kind == "code" and EXAMPLE_SHARE * len(example.text) < room:
            widths.insert(0, (start, whole.ends[last + 1]))
    return [width for width in widths if width == span or width[1] - width[0] <= room]


class _Reply:
    """Runs of passages. Those that touch become one run, under one label."""

    def __init__(self, writer: Writer, passages: Passages) -> None:
        self._writer = writer
        self._sections = passages.sections
        self._bodies: dict[Span, tuple[str, int]] = {}
        self._paths: dict[int, str] = {}
        self.runs: list[Span] = []

    def add(self, span: Span) -> bool:
        start, end = span
        apart = []
        for left, right in self.runs:
            if left <= end + 2 and start <= right + 2:
                start, end = min(start, left), max(end, right)
            else:
                apart.append((left, right))
        runs = sorted([*apart, (start, end)])
        size = sum(len(label) + self._body(run)[1] + 2 for label, run in self._labelled(runs))
        if size - 2 <= self._writer.budget:
            self.runs = runs
        return self.runs is runs

    def text(self) -> str:
        return "\n\n".join(label + self._body(run)[0] for label, run in self._labelled(self.runs))

    def squeeze(self, span: Span) -> str:
        """The start of one passage, for a budget that cannot hold it."""
        writer, room, start = self._writer, self._writer.budget, span[0]
        label = f"§ (offset={writer.whole.offset(start)})\n"
        label = label if 2 * len(label) < room else ""
        end = writer.cut(*span, room - len(label))
        return label + writer.write(start, end) + (writer.closing(end) if end > start else "")

    def _body(self, run: Span) -> tuple[str, int]:
        if run not in self._bodies:
            text = self._writer.excerpt(*run).rstrip()
            self._bodies[run] = text, self._writer.size(text)
        return self._bodies[run]

    def _labelled(self, runs: list[Span]) -> Iterator[tuple[str, Span]]:
        """Each run with the line above it. Headings that the last run had are not repeated."""
        whole, last = self._writer.whole, ""
        for run in runs:
            start = run[0]
            if start not in self._paths:
                self._paths[start] = self._path(start)
            path = self._paths[start]
            page = f"page={whole.page_at(start)}, " if whole.paged else ""
            shown = path and ("… " if path == last else f"{path} ")
            # Offset 0 is the top of the main view, which would skip a menu there.
            offset = whole.offset(start) or int(not whole.blocks[0].main)
            yield f"§ {shown}({page}offset={offset})\n", run
            last = path

    def _path(self, start: int) -> str:
        """The last two headings of a run, but for one that it starts with and the page's own."""
        titles: list[str] = []
        whole = self._writer.whole
        index = whole.block_at(start)
        if whole.blocks[index].kind == "page" and index + 1 < len(whole.blocks):
            start = whole.starts[index + 1]
        section = self._sections.at(start)
        wanted = 1 if section and section.start == start else 2
        while section and len(titles) < wanted:
            if section.start < start and (section.parent or section.rank > 1 or not titles):
                titles.insert(0, self._sections.title(section, MAX_TITLE))
            section = section.parent
        return " > ".join(titles)
