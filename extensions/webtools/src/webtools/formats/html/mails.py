"""Mail archives that show messages as they were sent: no element says where one ends."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, islice, takewhile

from webtools.base.patterns import pattern
from webtools.base.text import one_line
from webtools.document import Block
from webtools.document.links import LINK
from webtools.formats.html import bylines, dates, sections

MAX_ABOVE = 600  # characters of main text above the first message; with more it is an example
MAX_HEAD = 12  # blocks, from a message's sender to its date

# In a listing, a head is lines without a gap that give a sender, a date and one more field.
_LINES = pattern(r"(?m)(?:^.+\n?)+")
_OTHER_FIELD = pattern(r"(?m)^ *(?:subject|to|newsgroups):", re.IGNORECASE)
_SENT = pattern(r"(?m)^(?:date:|from:.* @ ).*", re.IGNORECASE)


def as_sections(blocks: Sequence[Block]) -> list[Block]:
    """The blocks with a heading before each message; none if the page is not made of messages."""
    result: list[Block] = []
    for index, block in enumerate(blocks):
        if block.kind == "code":
            result += _split(block)
        elif heading := _heading_at(blocks, index):
            result += heading, block
        else:
            result.append(block)
    old = set(map(id, blocks))
    starts = [i for i, b in enumerate(result) if b.kind == "heading" and id(b) not in old]
    if not starts or sum(len(b.text) for b in result[: starts[0]] if b.main) > MAX_ABOVE:
        return []
    for block in result[starts[0] : starts[-1]]:
        block.main = block.main or not _is_link(block)
    _keep_last(result[starts[-1] + 1 :])
    return result


def _keep_last(rest: Sequence[Block]) -> None:
    """The last message is a listing, or ends where the page's own headings and links start."""
    below_head = dropwhile(lambda block: block.kind == "row" or bylines.is_mail_field(block), rest)
    text = takewhile(lambda block: block.kind != "heading" and not _is_link(block), below_head)
    listings = (block for block in rest if block.kind == "code")
    for block in (*text, *islice(listings, 1)):
        block.main = True


def _is_link(block: Block) -> bool:
    return 2 * len(LINK.sub("", block.text)) < len(block.text)


def _split(listing: Block) -> Iterator[Block]:
    """A listing in parts, with a heading before each message in it."""
    text, anchors, start = listing.text, listing.anchors, 0
    for lines in _LINES.finditer(text) if "From:" in text else ():
        if _OTHER_FIELD.search(lines[0]) and (heading := _heading(lines[0])):
            if before := text[start : lines.start()].strip("\n"):
                yield replace(listing, text=before, anchors=anchors)
                anchors = ()
            yield replace(heading, anchors=anchors)
            anchors, start = (), lines.start()
    yield replace(listing, text=text[start:], anchors=anchors)


def _heading_at(blocks: Sequence[Block], index: int) -> Block | None:
    """The heading of the message whose head starts here, where the head is not in a listing."""
    block = blocks[index]
    if any(target.startswith("mailto:") for target in block.links) and "\n" in block.text:
        # Pipermail has no names for the fields: the sender and an address, then the date.
        sender, _, below = block.text.partition("\n")
        sent = dates.find(below)
        if sent and not sent.start() and (name := bylines.before_link(sender)):
            return sections.heading(name, sent[0])
    if not _is_field(blocks, index) or _is_field(blocks, index - 1):
        return None
    end = index
    while end < index + MAX_HEAD and _is_field(blocks, end):
        end += 1
    return _heading("\n".join(line.plain for line in blocks[index:end]))


def _is_field(blocks: Sequence[Block], index: int) -> bool:
    return 0 <= index < len(blocks) and bylines.is_mail_field(blocks[index])


def _heading(head: str) -> Block | None:
    sender = bylines.sender(head)
    line = _SENT.search(head)
    sent = dates.find(one_line(line[0], dates.MAX_LINE)) if line else None
    if sender and sent:
        return sections.heading(sender, sent[0])
    return None
