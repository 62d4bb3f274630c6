"""The reply to a question: the best passages that fit, in page order, under their headings."""

from dataclasses import dataclass

from webtools.reading.ranking import Passages, Ranking
from webtools.reading.writer import Writer

WEAK = 0.4  # a passage below this share of the best score is not worth its characters
MAX_MISSES = 12  # passages that did not fit, after which no smaller one is looked for
MAX_TITLE = 60

Span = tuple[int, int]


@dataclass
class Answer:
    text: str  # empty if nothing matches
    runs: list[Span]
    ranking: Ranking


def answer(writer: Writer, query: str, room: int) -> Answer:
    passages = Passages.of(writer.whole)
    ranking = passages.rank(query)
    reply = _Reply(writer, passages)
    misses = 0
    for score, index in ranking.best:
        if score < WEAK * ranking.best[0][0] or misses == MAX_MISSES:
            break
        span = passages.starts[index], passages.ends[index]
        if not any(reply.add(wide, room) for wide in _widths(writer, span, room)):
            if not reply.runs:  # a budget smaller than one passage
                return Answer(reply.squeeze(span, room), [span], ranking)
            misses += 1
    return Answer(reply.text(), reply.runs, ranking)


def _widths(writer: Writer, span: Span, room: int) -> list[Span]:
    """The ways to show a passage, the best first: code and table rows are better whole."""
    whole = writer.whole
    start, end = span
    first, last = whole.block_at(start), whole.block_at(end - 1)
    if whole.blocks[first].kind in ("code", "row"):
        start = min(start, whole.starts[first])
    if whole.blocks[last].kind in ("code", "row"):
        end = whole.ends[last]
    return [(start, end), span] if (start, end) != span and end - start <= room else [span]


class _Reply:
    """Runs of passages. Those that touch become one run, under one label."""

    def __init__(self, writer: Writer, passages: Passages) -> None:
        self._writer = writer
        self._sections = passages.sections
        self._written: dict[Span, tuple[str, int]] = {}
        self.runs: list[Span] = []

    def add(self, span: Span, room: int) -> bool:
        start, end = span
        apart = []
        for left, right in self.runs:
            if left <= end + 2 and start <= right + 2:
                start, end = min(start, left), max(end, right)
            else:
                apart.append((left, right))
        runs = sorted([*apart, (start, end)])
        fits = sum(self._run(run)[1] + 2 for run in runs) - 2 <= room
        if fits:
            self.runs = runs
        return fits

    def text(self) -> str:
        return "\n\n".join(self._run(run)[0] for run in self.runs)

    def squeeze(self, span: Span, room: int) -> str:
        label = f"(offset={self._writer.whole.offset(span[0])})\n"
        label = label if 2 * len(label) < room else ""
        end = self._writer.cut(*span, room - len(label))
        return (
            label + self._writer.write(span[0], end) + self._writer.closing(end) * (end > span[0])
        )

    def _run(self, run: Span) -> tuple[str, int]:
        if run not in self._written:
            text = f"{self._label(run[0])}\n{self._writer.excerpt(*run).rstrip()}"
            self._written[run] = text, self._writer.size(text)
        return self._written[run]

    def _label(self, start: int) -> str:
        """The last two headings above a run, not counting one that it starts with."""
        titles: list[str] = []
        section = self._sections.at(start)
        wanted = 1 if section and section.start == start else 2
        while section and len(titles) < wanted:
            if section.start < start and (section.parent or not titles):
                titles.insert(0, self._sections.title(section, MAX_TITLE))
            section = section.parent
        whole = self._writer.whole
        page = f"page={whole.page_at(start)}, " if self._writer.document.page_count else ""
        return " ".join(
            filter(None, ("§", " > ".join(titles), f"({page}offset={whole.offset(start)})"))
        )
