"""PowerPoint's binary PPT files. The records' names and layouts are those of [MS-PPT].

anydoc gives neither the bounds of slides nor the places of shapes, so these files are read here.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import anydoc

from webtools.base.text import clean
from webtools.formats.office import marks, ole
from webtools.formats.office.marks import Item, Line, Look, Mended
from webtools.formats.office.ole import u16, u32
from webtools.formats.office.slides import Box, in_reading_order
from webtools.formats.office.text import is_listing

DOCUMENT, SLIDE_ATOM, SLIDE_LIST, SLIDE_PERSIST, SHOW_INFO = 0x3E8, 0x3EF, 0xFF0, 0x3F3, 0x3F9
USER_EDIT, FONT, STRING, HEADERS, HYPERLINK, HYPERLINK_ATOM = (
    0xFF5,
    0xFB7,
    0xFBA,
    0xFD9,
    0xFD7,
    0xFD3,
)
TEXT_HEADER, WIDE_TEXT, NARROW_TEXT, TEXT_STYLE, OUTLINE_TEXT = 0xF9F, 0xFA0, 0xFA8, 0xFA1, 0xF9E
ACTION, ACTION_ATOM, ACTION_RANGE, BINARY_TAG, COMMENT = 0xFF2, 0xFF3, 0xFDF, 0x138B, 0x2EE0
GROUP, TEXT_BOX, CHILD_ANCHOR, ANCHOR = 0xF003, 0xF00D, 0xF00F, 0xF010
SHAPE_ATOM, SHAPE_DATA, TABLE_PROPERTIES = 0xF00A, 0xF011, 0xF122
FIELDS = (0xFD8, 0xFF7, 0xFF8, 0xFF9, 0xFFA, 0x1015)  # slide numbers, dates, headers and footers

MAX_DEPTH = 40  # of records
MAX_SPARSENESS = 50  # places for each filled cell; past it, a table is a list
_PICTURE = 75  # a kind of shape
_LOCKED = 0xF3D1C4DF
_TITLES, _BODIES = (0, 6), (1, 7, 8)  # kinds of text; a body has bullets unless it says otherwise
_MIN_SHIFT = 10  # percent of the font's size; less is only alignment
# The settings that may follow a mask, in order: their bits in the mask, and their size.
_PARAGRAPH_SETTINGS = [(0xF, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2)]
_PARAGRAPH_SETTINGS += [(0x1000, 2), (0x2000, 2), (0x4000, 2), (0x100, 2), (0x400, 2), (0x8000, 2)]
_PARAGRAPH_SETTINGS += [(0x100000, 0), (0x10000, 2), (0xE0000, 2), (0x200000, 2)]  # 0: tab stops
_CHARACTER_SETTINGS = [(0xFFFF, 2), (0x10000, 2), (0x200000, 2), (0x400000, 2), (0x800000, 2)]
_CHARACTER_SETTINGS += [(0x20000, 2), (0x40000, 4), (0x80000, 2)]
_BULLET, _FONT, _SYMBOL_FONT, _SHIFT = 0xF, 0x10000, 0x800000, 0x80000


class _Record(NamedTuple):
    kind: int
    instance: int
    body: memoryview
    children: list["_Record"]

    def find_all(self, kind: int) -> Iterator["_Record"]:
        for record in self.children:
            if record.kind == kind:
                yield record
            else:
                yield from record.find_all(kind)

    def value(self, kind: int) -> memoryview:
        """The body of the first record of this kind within."""
        return next((record.body for record in self.find_all(kind)), memoryview(b""))

    def string(self, instance: int) -> str:
        strings = (r.body for r in self.find_all(STRING) if r.instance == instance)
        return ole.wide_text(next(strings, b""))


def mend(data: bytes) -> Mended:
    stream, user = ole.read_streams(data, "PowerPoint Document", "Current User")
    if u32(user, 12) == _LOCKED:
        raise anydoc.EncryptedError
    deck = _Deck(memoryview(stream), u32(user, 16))
    lines = list(deck.read())
    pictures = ["The slides' pictures and charts are left out."] if deck.has_pictures else []
    return Mended(data, asides=deck.asides, lines=lines, notes=pictures)


class _Deck:
    def __init__(self, stream: memoryview, last_edit: int) -> None:
        self._stream = stream
        self._room = len(stream)  # pages do not overlap, so no more is ever read
        self._offsets = _read_directory(stream, last_edit)
        self._document = self._page(u32(stream, last_edit + 8 + 16))
        if self._document.kind != DOCUMENT:
            raise ValueError("The file has no document.")
        fonts = self._document.find_all(FONT)
        self._fonts = {font.instance: ole.wide_text(font.body[:64]) for font in fonts}
        links = self._document.find_all(HYPERLINK)
        self._links = {u32(link.value(HYPERLINK_ATOM)): link.string(1) for link in links}
        self.has_pictures = False
        self.asides: list[tuple[str, str]] = []
        self._read_footers(self._document)

    def _page(self, key: int) -> _Record:
        start = self._offsets.pop(key, len(self._stream))
        data = self._stream[start : start + 8 + u32(self._stream, start + 4)]
        self._room -= len(data)
        if self._room < 0:
            raise ValueError("Pages overlap.")
        return next(iter(_records(data, MAX_DEPTH)), _Record(0, 0, data, []))

    def _listed(self, instance: int) -> Iterator[tuple[int, _Record, list[list[_Record]]]]:
        """The slides (0) or notes (2): each one's id, its page, and its texts in the outline."""
        for listing in self._document.find_all(SLIDE_LIST):
            if listing.instance == instance:
                for entry, *outline in _split(listing.children, SLIDE_PERSIST):
                    page = self._page(u32(entry.body))
                    yield u32(entry.body, 12), page, _split(outline, TEXT_HEADER)

    def _read_footers(self, page: _Record) -> None:
        for record in page.find_all(HEADERS):
            self.asides += [("Header", record.string(1)), ("Footer", record.string(2))]

    def read(self) -> Iterator[Item]:
        notes = {key: self._page_lines(page, outline) for key, page, outline in self._listed(2)}
        for _, slide, outline in self._listed(0):
            yield Line(marks.slide_mark(hidden=bool(u16(slide.value(SHOW_INFO), 10) & 4)))
            yield from self._page_lines(slide, outline)
            for comment in slide.find_all(COMMENT):
                yield Line(clean(f"{marks.comment_label(comment.string(0))}: {comment.string(1)}"))
            for item in notes.pop(u32(slide.value(SLIDE_ATOM), 16), []):
                yield Line(item.text, "> ") if isinstance(item, Line) else item
            self._read_footers(slide)
            self.has_pictures |= any(n.instance == _PICTURE for n in slide.find_all(SHAPE_ATOM))

    def _page_lines(self, page: _Record, outline: list[list[_Record]]) -> list[Item]:
        unused = dict(enumerate(outline))
        items = [item for group in page.find_all(GROUP) for item in self._group(group, unused)]
        return items + [line for text in unused.values() for line in self._lines(text)]

    def _group(self, group: _Record, outline: dict[int, list[_Record]]) -> list[Item]:
        boxes: list[Box[list[Item]]] = []
        for shape in group.children:
            items: list[Item]
            if shape.kind == GROUP:
                items = self._group(shape, outline)
            else:
                text = next((box.children for box in shape.find_all(TEXT_BOX)), [])
                if text and text[0].kind == OUTLINE_TEXT:
                    text = outline.pop(u32(text[0].body), [])
                action = next((data.value(ACTION_ATOM) for data in shape.find_all(SHAPE_DATA)), b"")
                items = [*self._lines(text, self._links.get(u32(action, 4), ""))]
            if items:
                is_title = isinstance(items[0], Line) and items[0].is_title
                boxes.append(Box(items, *_bounds(shape), is_title))
        if group.children and _is_table(group.children[0]):
            return [_rows(boxes)]
        return [item for items in in_reading_order(boxes) for item in items]

    def _lines(self, records: list[_Record], shape_link: str = "") -> list[Line]:
        bodies = {record.kind: record.body for record in records}
        text = ole.units(bodies.get(WIDE_TEXT, b"")) or str(bodies.get(NARROW_TEXT, b""), "latin-1")
        if not text.strip() or (text.strip() == "*" and any(kind in bodies for kind in FIELDS)):
            return []
        kind = u32(bodies.get(TEXT_HEADER, b""))
        leads, looks = self._read_style(bodies.get(TEXT_STYLE, b""), len(text), kind in _BODIES)
        targets, target, room = [shape_link] * len(text), "", len(text)
        for record in records:
            if record.kind == ACTION:
                target = self._links.get(u32(record.value(ACTION_ATOM), 4), "")
            elif record.kind == ACTION_RANGE:
                for position in range(u32(record.body), min(u32(record.body, 4), len(text)))[:room]:
                    targets[position] = target
                    room -= 1

        lines = []
        for line in re.finditer("[^\r]+|(?<=\r)(?=\r)", text):
            parts = []
            runs = groupby(range(*line.span()), lambda n: (looks[n], targets[n]))
            for ((look, symbol_font), target), run in runs:
                words = clean(ole.paired("".join(text[n] for n in run)).replace("\v", "\n"))
                words = marks.dress(marks.private_symbols(words, symbol_font), look)
                parts.append(marks.linked(words, clean(target)))
            lines.append(Line("".join(parts), leads[line.start()], kind in _TITLES))
        if kind in _TITLES:
            return [Line(" ".join(line.text for line in lines), "", is_title=True)]
        if is_listing([line.text for line in lines if line.text]):
            return [line._replace(lead="") for line in lines]
        return lines

    def _read_style(
        self, data: bytes | memoryview, length: int, has_bullets: bool
    ) -> tuple[list[str], list[tuple[Look, str]]]:
        """For each character: its paragraph's bullet; and its look, with the font for symbols."""
        leads: list[str] = []
        position = 0
        while len(leads) <= length and position < len(data):
            count, depth, mask = (
                u32(data, position),
                u16(data, position + 4),
                u32(data, position + 6),
            )
            values, position = _settings(data, position + 10, mask, _PARAGRAPH_SETTINGS)
            is_item = values[_BULLET] & 1 if mask & 1 else has_bullets
            leads += ["  " * min(depth, 4) + "- " if is_item else ""] * min(count, length + 1)
        looks: list[tuple[Look, str]] = []
        while len(looks) <= length and position < len(data):
            count, mask = u32(data, position), u32(data, position + 4)
            values, position = _settings(data, position + 8, mask, _CHARACTER_SETTINGS)
            shift = values.get(_SHIFT, 0)
            look = Look(font=self._fonts.get(values.get(_FONT, -1), ""))
            look["shift"] = shift if abs(shift) >= _MIN_SHIFT else 0
            symbol_font = self._fonts.get(values.get(_SYMBOL_FONT, -1), "")
            looks += [(look, symbol_font)] * min(count, length + 1)
        return leads + ["- " * has_bullets] * length, looks + [(Look(), "")] * length


def _records(data: memoryview, depth: int) -> list[_Record]:
    records, position = [], 0
    while position + 8 <= len(data):
        version, kind, size = struct.unpack_from("<HHI", data, position)
        body = data[position + 8 : position + 8 + size]
        is_container = version & 0xF == 0xF or kind in (BINARY_TAG, TEXT_BOX)
        children = _records(body, depth - 1) if is_container and depth else []
        records.append(_Record(kind, version >> 4, body, children))
        position += 8 + size
    return records


def _read_directory(stream: memoryview, edit: int) -> dict[int, int]:
    """Where each page lies. Each saving may add a directory, and the latest counts."""
    offsets: dict[int, int] = {}
    limit = len(stream)
    while 0 < edit < limit and u16(stream, edit + 2) == USER_EDIT:
        start = u32(stream, edit + 8 + 12)
        entries = stream[start + 8 : min(start + 8 + u32(stream, start + 4), edit)]
        position = 0
        while position < len(entries):
            count, first = divmod(u32(entries, position), 1 << 20)
            for index in range(min(count, (len(entries) - position) // 4)):
                offsets.setdefault(first + index, u32(entries, position + 4 + 4 * index))
            position += 4 + 4 * count
        limit, edit = min(start, edit), u32(stream, edit + 8 + 8)
    return offsets


def _split(records: list[_Record], kind: int) -> list[list[_Record]]:
    """The stretches of `records` that each start with one of this kind."""
    stretches: list[list[_Record]] = []
    for record in records:
        if record.kind == kind:
            stretches.append([])
        if stretches:
            stretches[-1].append(record)
    return stretches


def _settings(
    data: bytes | memoryview, position: int, mask: int, layout: list[tuple[int, int]]
) -> tuple[dict[int, int], int]:
    values = {}
    for bits, size in layout:
        if mask & bits:
            values[bits] = int.from_bytes(data[position : position + 2], "little", signed=True)
            position += size or 2 + 4 * u16(data, position)
    return values, position


def _bounds(shape: _Record) -> tuple[int, int, int, int]:
    """Left, top, width and height. A group's own shape comes first in it."""
    own = shape.children[0] if shape.kind == GROUP else shape
    left = top = right = bottom = 0
    if len(anchor := own.value(CHILD_ANCHOR)) == 16:
        left, top, right, bottom = struct.unpack("<4i", anchor)
    elif len(anchor := own.value(ANCHOR)) in (8, 16):
        top, left, right, bottom = struct.unpack("<4h" if len(anchor) == 8 else "<4i", anchor)
    return left, top, right - left, bottom - top


def _is_table(own_shape: _Record) -> bool:
    properties = own_shape.value(TABLE_PROPERTIES)
    return any(u16(properties, n) & 0x3FFF == 0x3A0 for n in range(0, len(properties), 6))


def _rows(boxes: list[Box[list[Item]]]) -> list[list[str]]:
    cells: dict[float, dict[float, str]] = defaultdict(dict)
    for box in boxes:
        cells[box.top][box.left] = " ".join(n.text for n in box.shape if isinstance(n, Line))
    columns = sorted({box.left for box in boxes})
    if len(cells) * len(columns) > MAX_SPARSENESS * len(boxes):
        return [[text] for top in sorted(cells) for text in cells[top].values()]
    return [[cells[top].get(left, "") for left in columns] for top in sorted(cells)]
