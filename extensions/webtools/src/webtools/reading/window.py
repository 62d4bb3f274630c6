"""Reading in order: as much as fits, from a position on."""

from dataclasses import dataclass

from webtools.reading.excerpts import Excerpts


@dataclass
class Window:
    text: str
    end: int
    skipped: int  # characters that the main view left out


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
        end, fits = min(end, stop), False
        if end - position <= room:
            text = excerpts.write(position, end) + excerpts.closing(end)
            fits = (size := excerpts.size(text)) <= room
        if not fits:
            # A block that the next window could hold whole waits for it, unless much room is left.
            if parts and (end - position < excerpts.budget // 3 or room < excerpts.budget // 8):
                last = blocks[index - 2]
                if len(parts) > 1 and last.main and last.kind in ("heading", "term", "page"):
                    parts.pop()  # a heading waits with its text
                    position = whole.starts[index - 2]
                break
            end = max(excerpts.cut(position, end, room), position + (not parts))
            text = excerpts.write(position, end)
            if excerpts.size(closed := text + excerpts.closing(end)) <= room:
                text = closed
            elif excerpts.size(text) > room:  # one character, which is a link
                text = whole.text[position:end]
            return Window("".join([*parts, opening, text]), end, skipped)
        parts.append(opening + text)
        position, room = end, room - size
    return Window("".join(parts), position, skipped)
