"""Word's binary DOC files. The structures' names and layouts are those of [MS-DOC].

All else in the file refers to its text by position, so no mark can be put in. Instead, a character
that needs marks is replaced by a private one, which stands in for it while anydoc reads.
"""

import re
import struct
import sys
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import anydoc

from webtools.formats.office import marks, ole
from webtools.formats.office.marks import Look, Mended
from webtools.formats.office.ole import u16, u32
from webtools.formats.office.styles import Styles

# Where the file's first block notes the position and size of each structure.
STYLES, COMMENT_MARKS, COMMENT_TEXTS, HEADERS = 0xA2, 0xBA, 0xC2, 0xF2
CHARACTER_PAGES, PARAGRAPH_PAGES, FONTS, PIECES, AUTHORS = 0xFA, 0x102, 0x112, 0x1A2, 0x1BA
STORY_SIZES = 0x4C  # body, footnotes, headers, unused, comments, endnotes, text boxes
# Properties of characters.
DELETED, STRUCK, HIDDEN, STYLE, FONT = 0x800, 0x837, 0x83C, 0x4A30, 0x4A4F
SCRIPT, POSITION, SYMBOL = 0x2A48, 0x4845, 0x6A09

_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # by a property's top three bits; 0 if a byte says it
_SHIFTS = {1: 1, 2: -1}
_WORD_97 = 0xC1
_LOCKED, _SECOND_TABLE, _NARROW = 0x100, 0x200, 0x4000_0000
_PAGE = 512
_STAND_INS = range(0xE000, 0xF000)
_SEPARATORS = 6  # the first stories among the headers are the rules above footnotes
_HEADER_LABELS = ("Header", "Header", "Footer", "Footer", "Header", "Footer")  # of each section
_INSTRUCTION = re.compile("\x13[^\x13-\x15]*")
_FIELD = re.compile("\x13([^\x13-\x15]*)\x14?([^\x13-\x15]*)\x15")


class _Piece(NamedTuple):
    """A stretch of the text, and where the file holds it."""

    start: int
    end: int
    offset: int
    width: int  # of a character, in bytes
    properties: bytes = bytes(2)


def mend(data: bytes) -> Mended:
    word, first, second, extra = ole.read_streams(data, "WordDocument", "0Table", "1Table", "Data")
    flags = u16(word, 0xA)
    if flags & _LOCKED:
        raise anydoc.EncryptedError
    if u16(word, 2) < _WORD_97 or not u32(word, PIECES + 4):
        raise ValueError("The file predates Word 97.")
    file = _File(word, second if flags & _SECOND_TABLE else first)
    file.dress()
    mended = Mended(asides=file.asides())
    word, table = file.rewritten()
    table_name = "1Table" if flags & _SECOND_TABLE else "0Table"
    mended.data = ole.pack({"WordDocument": word, table_name: table, "Data": extra})
    mended.stand_ins = {ord(stand_in): text for text, stand_in in file.stand_ins.items()}
    if file.is_incomplete:
        mended.notes.append("Some raised numbers, symbols or code may read wrongly.")
    return mended


class _File:
    def __init__(self, word: bytes, table: bytes) -> None:
        self._word, self._table = word, table
        self._pieces, self._piece_properties = self._read_pieces()
        self._text = "".join(map(self._piece_text, self._pieces))
        self._stories = [0, *accumulate(struct.unpack_from("<7I", word, STORY_SIZES))]
        self._fonts = list(self._read_fonts())
        self._styles = self._read_styles()
        self._dressed: dict[int, str] = {}  # marked text, by the position of its character
        taken = set(self._text)
        self._free = (chr(code) for code in _STAND_INS if chr(code) not in taken)
        self.stand_ins: dict[str, str] = {}
        self.is_incomplete = False

    def _part(self, entry: int) -> bytes:
        start = u32(self._word, entry)
        return self._table[start : start + u32(self._word, entry + 4)]

    def _read_pieces(self) -> tuple[list[_Piece], bytes]:
        part, position = self._part(PIECES), 0
        while part[position] == 1:  # properties that pieces refer to
            position += 3 + u16(part, position + 1)
        bounds, items = _indexed(part[position + 5 :], 8)
        pieces = []
        for (start, end), item in zip(pairwise(bounds), items, strict=True):
            offset = u32(item, 2)
            if offset & _NARROW:
                pieces.append(_Piece(start, end, (offset - _NARROW) // 2, 1, item[6:]))
            else:
                pieces.append(_Piece(start, end, offset, 2, item[6:]))
        if bounds != sorted(bounds) or bounds[0] or bounds[-1] > len(self._word):
            raise ValueError("The pieces hold more text than the file.")
        return pieces, part[:position]

    def _piece_text(self, piece: _Piece) -> str:
        data = self._word[piece.offset : piece.offset + (piece.end - piece.start) * piece.width]
        text = ole.units(data) if piece.width == 2 else data.decode("cp1252", "replace")
        return text.ljust(piece.end - piece.start, "\0")

    def _read_fonts(self) -> Iterator[str]:
        part, position = self._part(FONTS), 4
        while position < len(part):
            end = position + 1 + part[position]
            yield ole.wide_text(part[position + 40 : end])
            position = end

    def _read_styles(self) -> Styles:
        styles, part = Styles(), self._part(STYLES)
        position, name_at = 2 + u16(part), u16(part, 4)
        for index in range(u16(part, 2)):
            size = u16(part, position)
            style = part[position + 2 : position + 2 + size]
            position += 2 + size
            kind, parent = u16(style, 2) & 0xF, u16(style, 2) >> 4
            start = name_at + 4 + 2 * u16(style, name_at)
            if kind == 1:  # a paragraph's style gives the paragraph's own properties first
                start += 2 + u16(style, start) + u16(style, start) % 2
            if kind in (1, 2):
                properties = _properties(style[start + 2 : start + 2 + u16(style, start)])
                styles.add(index, parent, self._look(properties))
        return styles

    def _font(self, index: int) -> str:
        return self._fonts[index] if index < len(self._fonts) else ""

    def _look(self, properties: dict[int, bytes]) -> Look:
        look = Look()
        if FONT in properties:
            look["font"] = self._font(u16(properties[FONT]))
        if POSITION in properties:  # in half points
            points = int.from_bytes(properties[POSITION], "little", signed=True) / 2
            look["shift"] = marks.shift_of(points)
        if SCRIPT in properties:
            look["shift"] = _SHIFTS.get(u16(properties[SCRIPT]), look.get("shift", 0))
        if HIDDEN in properties or DELETED in properties:
            look["hidden"] = _is_on(properties, HIDDEN) or _is_on(properties, DELETED)
        return look

    def _runs(self, entry: int) -> list[tuple[int, int, bytes]]:
        """Stretches of the file's bytes with their properties, in order."""
        runs = []
        step = 13 if entry == PARAGRAPH_PAGES else 1
        for number in set(map(u32, _indexed(self._part(entry), 4)[1])):
            page = self._word[number * _PAGE : (number + 1) * _PAGE]
            count = page[-1] if len(page) == _PAGE else 0
            for index in range(count):
                at = 2 * page[4 * (count + 1) + index * step]
                if step == 1:
                    properties = page[at + 1 : at + 1 + page[at]]
                else:  # only the style's number is needed
                    properties = page[at + 1 + (not page[at]) :][:2]
                runs.append((u32(page, 4 * index), u32(page, 4 * index + 4), properties * bool(at)))
        return sorted(runs)

    def _stretches(self, entry: int) -> Iterator[tuple[int, int, bytes]]:
        """Stretches of the text with their properties, in order."""
        runs = self._runs(entry)
        starts = [run[0] for run in runs]
        for piece in self._pieces:
            position, index = piece.start, max(bisect_right(starts, piece.offset) - 1, 0)
            while position < piece.end and index < len(runs):
                _, run_end, properties = runs[index]
                end = min(piece.start + (run_end - piece.offset) // piece.width, piece.end)
                if end <= position and index and runs[index - 1][1] > starts[index]:
                    raise ValueError("Runs overlap.")
                if end > position:
                    yield position, end, properties
                position, index = max(position, end), index + 1

    def dress(self) -> None:
        text = self._text
        paragraphs = list(self._stretches(PARAGRAPH_PAGES))
        ends = [end for _, end, _ in paragraphs]
        for start, end, data in self._stretches(CHARACTER_PAGES):
            properties = _properties(data)
            own = self._styles.look(u16(properties[STYLE])) if STYLE in properties else Look()
            own = own | self._look(properties)
            while start < end:  # one run may reach over paragraphs of several styles
                index = bisect_right(ends, start)
                _, stop, style = paragraphs[index] if index < len(ends) else (0, end, b"")
                self._dress(start, min(stop, end), self._styles.look(u16(style)) | own, properties)
                start = stop
        for instruction in _INSTRUCTION.finditer(text):  # anydoc reads links from these
            for position in range(*instruction.span()):
                self._dressed.pop(position, None)

    def _dress(self, start: int, end: int, look: Look, properties: dict[int, bytes]) -> None:
        if symbol := properties.get(SYMBOL):
            sign = chr(u16(symbol, 2)).translate(marks.symbols(self._font(u16(symbol))))
            dressed = marks.dress(sign, look | {"font": ""})
            self._dressed |= dict.fromkeys(range(start, end), dressed)
            return
        # A stand-in is never struck, and being struck says more than being code.
        is_struck_code = _is_on(properties, STRUCK) and marks.is_monospaced(look.get("font", ""))
        if marks.is_plain(look | {"font": ""} if is_struck_code else look):
            return
        for position in range(start, end):
            character = self._text[position].replace("\x1e", "-")
            if "\ud800" <= character <= "\udfff":  # the first half stands for both
                character = ole.paired(self._text[position : position + 2]) * (character < "\udc00")
            if character == "\t" or not "" < character < " ":
                self._dressed[position] = sys.intern(marks.dress(character, look))

    def _words(self, start: int, end: int) -> str:
        positions = range(start, min(end, len(self._text)))
        text = "".join([self._dressed.get(n, self._text[n]) for n in positions])
        text = _INSTRUCTION.sub("", _FIELD.sub(_field_result, text))
        return ole.paired(re.sub("[\r\x07\x0b\x0c]", " ", text).replace("\x1e", "-"))

    def _story_texts(self, story: int, entry: int) -> list[str]:
        start, end = self._stories[story : story + 2]
        bounds = sorted(min(start + n, end) for n in _indexed(self._part(entry), 0)[0])
        return [self._words(*span) for span in pairwise(bounds)]

    def asides(self) -> list[tuple[str, str]]:
        headers = self._story_texts(2, HEADERS)[_SEPARATORS:]
        asides = [(_HEADER_LABELS[n % 6], words) for n, words in enumerate(headers)]
        asides.append(("Text boxes", self._words(*self._stories[6:8])))

        authors: dict[int, str] = {}
        part, position = self._part(AUTHORS), 0
        while position < len(part):
            end = position + 2 + 2 * u16(part, position)
            authors[len(authors)] = ole.wide_text(part[position + 2 : end])
            position = end
        positions, items = _indexed(self._part(COMMENT_MARKS), 30)
        comments = zip(positions, items, self._story_texts(4, COMMENT_TEXTS), strict=False)
        for count, (position, item, words) in enumerate(comments, 1):
            asides.append((marks.comment_label(authors.get(u16(item, 20)), str(count)), words))
            if self._text[position : position + 1] == "\x05":
                self._dressed[position] = marks.comment_mark(count)
        return asides

    def rewritten(self) -> tuple[bytes, bytes]:
        """The two streams, with pieces that lead to stand-ins at the end of the first."""
        word = bytearray(self._word)
        changed = sorted(self._dressed, reverse=True)
        pieces: list[_Piece] = []
        for piece in self._pieces:
            start = piece.start
            while start < piece.end:
                end = start
                offset = len(word)
                while changed and changed[-1] == end < piece.end:
                    word += self._stand_in(changed.pop()).encode("utf-16le", "surrogatepass")
                    end += 1
                if end > start:
                    pieces.append(_Piece(start, end, offset, 2))
                else:
                    end = min(changed[-1], piece.end) if changed else piece.end
                    offset = piece.offset + (start - piece.start) * piece.width
                    pieces.append(piece._replace(start=start, end=end, offset=offset))
                start = end

        index = bytearray()
        for position in [*(piece.start for piece in pieces), len(self._text)]:
            index += struct.pack("<I", position)
        for piece in pieces:
            offset = piece.offset if piece.width == 2 else piece.offset * 2 + _NARROW
            index += struct.pack("<HI", 0, offset) + piece.properties
        part = self._piece_properties + struct.pack("<BI", 2, len(index)) + index
        struct.pack_into("<II", word, PIECES, len(self._table), len(part))
        return bytes(word), self._table + part

    def _stand_in(self, position: int) -> str:
        text = self._dressed[position]
        # A blank line in code would be dropped, so the line before it ends in a line break.
        if text.endswith(marks.CODE_END) and self._text.startswith("\r\r", position + 1):
            text += "\n"
        if text not in self.stand_ins:
            if not (free := next(self._free, "")):
                self.is_incomplete = True
                return self._text[position]
            self.stand_ins[text] = free
        return self.stand_ins[text]


def _indexed(part: bytes, size: int) -> tuple[list[int], list[bytes]]:
    """A list of positions, and the item of `size` bytes that lies between each two of them."""
    count = (len(part) - 4) // (4 + size)
    start = 4 * (count + 1)
    positions = [u32(part, 4 * n) for n in range(count + 1)]
    return positions, [part[start + size * n : start + size * (n + 1)] for n in range(count)]


def _properties(data: bytes) -> dict[int, bytes]:
    found, position = {}, 0
    while position + 2 < len(data):
        code = u16(data, position)
        size = _OPERAND_SIZES[code >> 13] or 1 + data[position + 2]
        found[code] = data[position + 2 : position + 2 + size]
        position += 2 + size
    return found


def _is_on(properties: dict[int, bytes], code: int) -> bool:
    return properties.get(code) in (b"\x01", b"\x81")


def _field_result(field: re.Match[str]) -> str:
    if marks.PAGE_FIELD.match(field[1]):
        return "#"
    link = re.match(r'\s*HYPERLINK\s+"([^"]+)"', field[1])
    return marks.linked(field[2], link[1] if link else "")
