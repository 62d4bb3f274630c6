"""The lines around a run of passages: where it stands, and what was left out beside it."""

from itertools import islice

from webtools.base.text import one_line
from webtools.reading.layout import Layout
from webtools.reading.sections import Section, Span
from webtools.reading.words import VERSION

MAX_STEP = 60  # characters of one title in a path
MAX_PATH = 80  # a longer path loses its outer titles, but for versions and the last two
MAX_POINTER = 200
MAX_MEMBERS = 3  # of the lists that a pointer leads through, those that are named beside it
MAX_NAME = 40  # characters of the title of a section that is not shown
MAX_NAMES = 12
MAX_PARAGRAPH = 3000  # characters of a text file that are searched for an empty line


class Labels:
    def __init__(self, layout: Layout, budget: int) -> None:
        self._layout = layout
        self._whole = layout.whole
        self._sections = layout.sections
        self._names_room = budget // 10

    def place(self, run: Span) -> str:
        """Where a run stands, as a caller can ask for it."""
        whole, (start, end) = self._whole, run
        # Offset 0 is the top of the main view, which would skip a menu there.
        offset = whole.offset(start) or int(not whole.blocks[0].main)
        if whole.paged:
            return f"(page={whole.page_at(start)}, offset={offset})"
        if self._layout.document.text_kind == "source":
            first = whole.text.count("\n", 0, start) + 1
            last = first + whole.text[start:end].rstrip().count("\n")
            return (
                f"{f'lines {first}-{last}' if last > first else f'line {first}'} (offset={offset})"
            )
        return f"(offset={offset})"

    def path(self, start: int) -> str:
        """The titles above a run, but for one that it starts with and the page's own."""
        whole, sections = self._whole, self._sections
        index = whole.block_at(start)
        if whole.blocks[index].kind == "page" and index + 1 < len(whole.blocks):
            start = whole.starts[index + 1]
        around = sections.around(start)
        if self._layout.document.nodes:
            names = [sections.title(member, MAX_STEP) for member in reversed(around) if member.name]
            pointer = around[0].pointer(MAX_POINTER) if around else ""
            return f"{pointer}, in {' > '.join(names[-MAX_MEMBERS:])}" if names else pointer
        if not around and whole.paged:
            return " > ".join(self._bookmarks_above(start)[-2:])
        above = [section for section in around if section.start < start]
        if above and sections.is_page(above[-1]):
            above.pop()
        needed = 2 if around and around[0].start < start else 1
        titles: list[str] = []
        full = False
        for section in above:
            title = sections.title(section, MAX_STEP)
            full = full or (len(titles) >= needed and len(" > ".join([title, *titles])) > MAX_PATH)
            if not full or VERSION.search(title, 1):
                titles.insert(0, title)
        return " > ".join(titles)

    def before(self, start: int, shown: int) -> str:
        """The mark for what precedes a run in its code, list, table or section, from `shown` on."""
        unit = self.unit(start)
        if not unit or unit[0] < shown or not self._whole.text[unit[0] : start].strip():
            return ""
        return (
            f"[… {self._amount(unit[0], start, 'earlier')}, offset={self._whole.offset(unit[0])}]"
        )

    def after(self, end: int, stop: int, opened: Section | None) -> str:
        """The mark for what follows a run, up to `stop`. The title of `opened` was shown."""
        whole = self._whole
        if self._layout.document.in_parts and end >= whole.stretch(end - 1)[1]:
            page = whole.page_at(end - 1)
            return f"[… more on page={page + 1}]" if page < self._layout.document.page_count else ""
        unit = self.unit(end - 1)
        amounts = []
        reached = end
        if unit and end < unit[1]:
            reached = min(unit[1], stop)
            amounts.append(self._amount(end, reached, "more"))
        section = opened or self._section(end - 1)
        rest = min(self._sections.text_end(section), stop) if section else end
        if rest > reached and not (amounts and "char" in amounts[0]):
            amounts.append(f"{rest - reached} more chars")
        elif rest > reached:
            amounts = [f"{rest - end} more chars"]
        if not amounts:
            return ""
        start = end if whole.text[end - 1] == "\n" else self._after_spacing(end)
        return f"[… {' and '.join(amounts)}, offset={whole.offset(start)}{self._names(end, rest)}]"

    def unit(self, position: int) -> Span | None:
        """The code, list or table at `position`; else its section; else its paragraph."""
        whole = self._whole
        index = whole.block_at(position)
        block = whole.starts[index], whole.ends[index]
        if whole.blocks[index].kind == "code" and block[0] < position < block[1] - 1:
            return block
        if series := self._layout.series.at(position):
            return series.start, series.end
        if section := self._section(position):
            return section.start, self._sections.text_end(section)
        if whole.blocks[index].kind != "verbatim" or self._layout.document.text_kind == "rows":
            return block
        return None if self._layout.document.nodes else _paragraph(whole.text, position)

    def _section(self, position: int) -> Section | None:
        section = self._sections.at(position)
        return section if section and position < self._sections.text_end(section) else None

    def _amount(self, start: int, end: int, word: str) -> str:
        whole = self._whole
        index = whole.block_at(end - 1)
        count, noun = 0, ""
        if whole.blocks[index].kind == "code" and whole.starts[index] <= start:
            count, noun = whole.text.count("\n", start, end), "line"
            count -= start == whole.starts[index]  # the fence
        elif self._layout.document.text_kind in ("rows", "source"):
            count, noun = whole.text.count("\n", start, end - 1) + 1, "line"
        elif (series := self._layout.series.at(end - 1)) and series.start <= start:
            count, noun = series.count(start, end), series.noun
        if count < 1:
            count, noun = end - start, "char"
        return f"{count} {word} {noun}{'s' if count > 1 else ''}"

    def _after_spacing(self, end: int) -> int:
        """Where the next block starts, if `end` is that of a block."""
        index = self._whole.block_at(end)
        return max(end, self._whole.starts[index]) if index < len(self._whole.blocks) else end

    def _names(self, start: int, end: int) -> str:
        """The titles of the sections between two positions, as far as there is room for them."""
        unshown = islice(self._sections.outermost(start, end), MAX_NAMES + 1)
        titles = [self._sections.title(section, MAX_NAME) for section in unshown]
        if all(title.isdigit() for title in titles):  # the places in a list of data
            return ""
        names = titles[:MAX_NAMES]
        while len(names) > 1 and len("; ".join(names)) > self._names_room:
            names.pop()
        return f": {'; '.join(names)}{'; …' if len(names) < len(titles) else ''}"

    def _bookmarks_above(self, position: int) -> list[str]:
        """The path of a PDF's bookmarks to `position`, for where no heading was read."""
        page = self._whole.page_at(position)
        before = " ".join(self._whole.text[self._whole.page_start(page) : position].split())
        path: list[tuple[int, str]] = []
        for level, title, first_page in self._layout.document.bookmarks:
            if first_page < page or (first_page == page and title in before):
                path = [step for step in path if step[0] < level] + [(level, title)]
        return [one_line(title, MAX_STEP) for _, title in path]


def _paragraph(text: str, position: int) -> Span | None:
    """The lines around `position` in a text file, between two empty ones."""
    if text[position].isspace() and "\n\n" in text[position - 1 : position + 2]:
        return None
    least, most = max(position - MAX_PARAGRAPH, 0), position + MAX_PARAGRAPH
    above, below = text.rfind("\n\n", least, position), text.find("\n\n", position, most)
    start = above + 2 if above >= 0 else 0 if least == 0 else position
    return start, below if below >= 0 else len(text)
