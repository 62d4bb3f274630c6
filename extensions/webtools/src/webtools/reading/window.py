"""Reading in order: as much as fits, from a position on."""

from dataclasses import dataclass

from webtools.reading.excerpts import Excerpts

MUCH_SKIPPED = 1000  # characters; also a third of what was passed over or shown
# A block that does not fit waits for the next window if it is short, or little room is left.
SHORT_BLOCK, LITTLE_ROOM = 1 / 3, 1 / 8  # of the budget

_WAITING = ("heading", "term", "page")  # these wait with the text under them


@dataclass
class Window:
    text: str
    end: int
    skipped: int  # characters that the main view left out

    def notes(self, start: int) -> list[str]:
        """A note if much was left out since `start`."""
        if self.skipped < max(MUCH_SKIPPED, (self.end - start) // 3):
            return []
        what = f"{self.skipped} characters of menus, sidebars or comments"
        return [f"{what} were left out; full=true shows them."]


def window(excerpts: Excerpts, start: int, stop: int, room: int, *, full: bool) -> Window:
    """The text from `start` towards `stop`, in at most `room` characters.

    Windows that follow each other join up exactly, as each keeps the gap after its last block.
    """
    whole = excerpts.whole
    blocks, total = whole.blocks, len(whole.text)
    index = whole.block_at(start)
    full = full or not any(block.main for block in blocks)
    aside = start > 0  # a position inside what is not main content shows that stretch
    parts: list[str] = []
    position, skipped = start, 0
    while index < len(blocks):
        block = blocks[index]
        index += 1
        end = whole.starts[index] if index < len(blocks) else total
        aside = aside and not block.main
        if not (full or aside or block.main):
            skipped += end - position
            position = end
            continue
        if position >= stop:
            break
        opening = "" if parts else excerpts.opening(position)
        opening = opening if 2 * len(opening) < room else ""
        room -= len(opening)
        end = min(end, stop)
        if end - position <= room:
            text, size = excerpts.closed(position, end)
            if size <= room:
                parts.append(opening + text)
                position, room = end, room - size
                continue
        is_short = end - position < SHORT_BLOCK * excerpts.budget
        if not parts or not (is_short or room < LITTLE_ROOM * excerpts.budget):
            # The first block gives at least one character, so that reading always moves on.
            end = max(excerpts.cut(position, end, room), position if parts else position + 1)
            parts += opening, _cut_text(excerpts, position, end, room)
            position = end
        elif len(parts) > 1 and blocks[index - 2].main and blocks[index - 2].kind in _WAITING:
            parts.pop()
            position = whole.starts[index - 2]
        break
    return Window("".join(parts), position, skipped)


def _cut_text(excerpts: Excerpts, start: int, end: int, room: int) -> str:
    """The start of a block, with its closing fence and its links if there is room for them."""
    text = excerpts.write(start, end)
    for written in (text + excerpts.closing(end), text):
        if excerpts.size(written) <= room:
            return written
    return excerpts.whole.text[start:end]
