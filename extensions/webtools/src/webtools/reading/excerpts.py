"""A stretch of a document's text as it is shown: links written out, fences and tables whole."""

from bisect import bisect_left, bisect_right

from webtools.document import LINK_END, LINK_START
from webtools.document.links import LINK, Links
from webtools.reading.layout import Layout
from webtools.reading.link_style import LinkStyle
from webtools.reading.passages import cut_before


class Excerpts:
    """Writes parts of a text. Without a `style`, links are bare words."""

    def __init__(self, layout: Layout, budget: int, style: LinkStyle | None = None) -> None:
        self.layout = layout
        self.whole = layout.whole
        self.budget = budget
        self._style = style
        self._links = Links(layout.document.url)
        self._spans: dict[int, list[tuple[int, int, str]]] = {}
        self._urls: dict[str, str | None] = {}
        self._closed: dict[tuple[int, int], tuple[str, int]] = {}

    def size(self, written: str) -> int:
        """The most characters that `written` can come to."""
        if not self._style or LINK_START not in written:
            return len(written)
        width = self._style.width
        return len(written) + sum(width(url) - len(url) - 2 for url in LINK.findall(written))

    def excerpt(self, start: int, end: int) -> str:
        """The text from `start` to `end`, with what it needs to stand alone."""
        return self.opening(start) + self.write(start, end) + self.closing(end)

    def closed(self, start: int, end: int) -> tuple[str, int]:
        """The text with its closing fence, and its size. Fitting an outline asks for it again."""
        if (start, end) not in self._closed:
            text = self.write(start, end) + self.closing(end)
            self._closed[start, end] = text, self.size(text)
        return self._closed[start, end]

    def write(self, start: int, end: int) -> str:
        text = self.whole.text[start:end]
        if not self._style:
            return text
        parts: list[str] = []
        done = 0
        for index in range(self.whole.block_at(start), bisect_left(self.whole.starts, end)):
            spans = self._link_spans(index)
            for left, right, target in spans[bisect_left(spans, (start,)) :]:
                if right > end:
                    break
                if target not in self._urls:
                    self._urls[target] = self._links.resolve(target)
                if url := self._urls[target]:
                    words = text[left - start : right - start]
                    parts += text[done : left - start], f"[{words}]({LINK_START}{url}{LINK_END})"
                    done = right - start
        return "".join(parts) + text[done:]

    def opening(self, start: int) -> str:
        """The fence of the code, or the header of the table, that `start` lies in."""
        whole, added = self.whole, ""
        index = whole.block_at(start)
        block = whole.blocks[index]
        if block.kind == "code" and start > whole.starts[index]:
            added = f"{self._fence(index)}{block.language}\n"
        elif block.kind == "row" and (table := self.layout.series.at(start)):
            first = whole.block_at(table.start)
            if whole.blocks[first].kind == "header":
                added = whole.text[table.start : whole.ends[first]] + "\n"
        elif 0 < (header_end := self.layout.document.header_end) < start:
            added = whole.text[:header_end].rstrip("\n") + "\n"
        return added if 2 * len(added) < self.budget else ""

    def closing(self, end: int) -> str:
        index = self.whole.block_at(end)
        if index == len(self.whole.blocks) or end <= self.whole.starts[index]:
            return ""
        block = self.whole.blocks[index]
        if block.kind != "code" or 4 * len(fence := self._fence(index)) >= self.budget:
            return ""
        return fence if self.whole.text[end - 1] == "\n" else f"\n{fence}"

    def cut(self, start: int, end: int, room: int) -> int:
        """The best place, up to `end`, at which the text from `start` fits into `room`."""
        ends = range(start + 1, min(end, start + room) + 1)
        most = start + bisect_right(
            ends, room, key=lambda stop: self.size(self.write(start, stop) + self.closing(stop))
        )
        index = self.whole.block_at(start)
        block = self.whole.blocks[index]
        # Something of the block is left for after the cut, and of code more than its fence.
        rest = len(self._fence(index)) + 2 if block.kind == "code" else 1
        most = max(start, min(most, self.whole.ends[index] - rest))
        return cut_before(self.whole.text, (start + 3 * most) // 4, most, block)

    def _fence(self, index: int) -> str:
        """Read off the text, as working it out takes a search of the whole block."""
        end = self.whole.ends[index]
        return self.whole.text[self.whole.text.rindex("\n", 0, end) + 1 : end]

    def _link_spans(self, index: int) -> list[tuple[int, int, str]]:
        """Where each of a block's links starts and ends, and its target."""
        block = self.whole.blocks[index]
        if block.links and index not in self._spans:
            found = zip(LINK.finditer(block.markdown), block.links, strict=False)
            base = self.whole.starts[index]
            self._spans[index] = [
                (base + match.start() - 2 * n, base + match.end() - 2 * n - 2, target)
                for n, (match, target) in enumerate(found)
            ]
        return self._spans.get(index, [])
