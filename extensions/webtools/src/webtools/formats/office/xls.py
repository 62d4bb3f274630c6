"""Excel's binary XLS files. The records' names and layouts are those of [MS-XLS]."""

import re
import struct
from collections.abc import Iterator

import anydoc

from webtools.formats.office import marks, ole, sheets
from webtools.formats.office.marks import Look, Mended
from webtools.formats.office.ole import u16, u32
from webtools.formats.office.sheets import Sheet

BOF, EOF, FILE_PASS, BOUND_SHEET, SST = 0x809, 0xA, 0x2F, 0x85, 0xFC
FONT, XF, ROW, COL_INFO, HEADER, FOOTER = 0x31, 0xE0, 0x208, 0x7D, 0x14, 0x15
LABEL, LABEL_SST, NUMBER, RK, MUL_RK, FORMULA = 0x204, 0xFD, 0x203, 0x27E, 0xBD, 0x6
HLINK, OBJ, TXO, NOTE = 0x1B8, 0x5D, 0x1B6, 0x1C

_BIFF8 = 0x600  # Excel 97 and later
_DENSITY = 2  # a byte holds about as many cells as this many bytes of XML
_HIDING_BITS = {ROW: (12, 0x20), COL_INFO: (8, 0x01)}  # a byte's position, and its bit
_SHIFTS = {1: 1, 2: -1}
_TEXT_BOXES, _PICTURES = (2, 3, 6, 9, 30), (5, 8)  # kinds of object
_HAS_FRAGMENT = 8
_URL_MONIKER = bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b")
_FORMULA_URL = re.compile(rb"\x17(.)\0(https?://.*)\x42.\x67\x01", re.DOTALL)  # HYPERLINK("…")
_CORNER = struct.pack("<6HB", LABEL, 11, 0, 0, 0, 1, 1) + marks.BLANK.encode("utf-16le")

Record = tuple[int, int, list[bytes]]  # kind, position of its body, the body and its continuations


def mend(data: bytes) -> Mended:
    (stream,) = ole.read_streams(data, "Workbook")
    if u16(stream, 4) != _BIFF8:
        raise ValueError("The file predates Excel 97.")
    return _Workbook(stream).mended


class _Workbook:
    def __init__(self, stream: bytes) -> None:
        self.mended = Mended()
        self._stream = stream
        self._copy = bytearray(stream)
        self._fonts: list[Look] = []
        self._styles: list[tuple[int, int]] = []  # each one's font and display format
        self._strings: dict[int, str] = {}  # those shared strings that need marks
        entries = dict(self._read_globals())
        starts = sorted(entries)
        self._parts: dict[Sheet, tuple[int, bytearray]] = {}
        for start, end in zip(starts, [*starts[1:], len(stream)], strict=True):
            position, sheet = entries[start]
            sheet.size = (end - start) * _DENSITY
            self._read_sheet(start, end, sheet)
            cells = start + 4 + u16(stream, start + 2)
            self._parts[sheet] = position, self._copy[start:cells] + _CORNER + self._copy[cells:end]
            self._copy[position + 4] = 1  # hidden
        del self._copy[starts[0] :]
        self.mended.sheets = [sheet for _, sheet in entries.values()]
        self.mended.showing = self._showing

    def _showing(self, batch: list[Sheet]) -> bytes:
        stream = self._copy.copy()
        for sheet in batch:
            position, part = self._parts[sheet]
            struct.pack_into("<IB", stream, position, len(stream), 0)  # 0: not hidden
            stream += part
        return ole.pack({"Workbook": bytes(stream)})

    def _read_globals(self) -> Iterator[tuple[int, tuple[int, Sheet]]]:
        """For each sheet: where it starts, where that is noted, and the sheet."""
        for kind, position, bodies in _records(self._stream, 0, len(self._stream)):
            body = bodies[0]
            if kind == FILE_PASS:
                raise anydoc.EncryptedError
            if kind == FONT:
                name = _Strings([body[15:]]).characters(body[14])
                shift = _SHIFTS.get(u16(body, 8), 0)
                self._fonts.append(Look(font=name if marks.symbols(name) else "", shift=shift))
            elif kind == XF:
                self._styles.append((u16(body), u16(body, 2)))
            elif kind == SST and not all(map(marks.is_plain, self._fonts)):
                self._read_strings(bodies)
            elif kind == BOUND_SHEET and body[5] == 0:  # not a chart or a macro
                name = ole.paired(_Strings([body[7:]]).characters(body[6]))
                yield u32(body), (position, Sheet(name, hidden=bool(body[4] & 3)))

    def _font(self, number: int) -> Look:
        index = number - (number > 4)  # there is no font 4
        return self._fonts[index] if index < len(self._fonts) else Look()

    def _read_strings(self, bodies: list[bytes]) -> None:
        source = _Strings(bodies)
        count = u32(source.take(8), 4)
        for index in range(count):
            if len(start := source.take(3)) < 3:
                return
            flags = start[2]
            run_count = u16(source.take(2)) if flags & 8 else 0
            extra = u32(source.take(4)) if flags & 4 else 0
            text = source.characters(u16(start), flags)
            runs = sorted(struct.iter_unpack("<HH", source.take(4 * run_count)))
            source.take(extra)
            if runs:
                ends = [position for position, _ in runs[1:]] + [len(text)]
                parts = [text[: runs[0][0]]]
                for (position, font), end in zip(runs, ends, strict=True):
                    parts.append(marks.dress(text[position:end], self._font(font)))
                self._strings[index] = ole.paired("".join(parts))

    def _read_sheet(self, start: int, end: int, sheet: Sheet) -> None:
        texts: dict[int, str] = {}  # of comments, by their object's id
        object_kind = object_id = 0
        for kind, position, bodies in _records(self._stream, start, end):
            body = bodies[0]
            if kind in (LABEL_SST, NUMBER, RK, MUL_RK, FORMULA):
                self._read_cells(kind, body, sheet)
            elif kind in _HIDING_BITS:
                offset, bit = _HIDING_BITS[kind]
                sheet.hides_cells |= bool(body[offset] & bit)
                self._copy[position + offset] &= ~bit
            elif kind in (HEADER, FOOTER) and body:
                words = sheets.printed_header(_string(body))
                self.mended.asides.append(("Header" if kind == HEADER else "Footer", words))
            elif kind == HLINK and _URL_MONIKER in body:
                sheet.links[u16(body), u16(body, 4)] = _link_target(body)
            elif kind == OBJ:
                object_kind, object_id = u16(body, 4), u16(body, 6)
                if object_kind in _PICTURES:
                    self.mended.notes.append(sheets.DRAWINGS_NOTE)
            elif kind == TXO and len(bodies) > 1:
                texts[object_id] = ole.paired(_Strings(bodies[1:]).characters(u16(body, 10)))
                if object_kind in _TEXT_BOXES:
                    sheet.remarks.append(f"Text box: {texts[object_id]}")
            elif kind == NOTE and (words := texts.pop(u16(body, 6), "")):
                sheet.remarks.append(
                    sheets.comment((u16(body), u16(body, 2)), _string(body[8:]), words)
                )

    def _read_cells(self, kind: int, body: bytes, sheet: Sheet) -> None:
        row, column, style = struct.unpack_from("<3H", body)
        if kind == LABEL_SST:
            if text := self._strings.get(u32(body, 6)):
                sheet.texts[row, column] = text
            elif (look := self._font(self._style(style)[0])).get("font"):
                sheet.looks[row, column] = look
        elif kind in (RK, MUL_RK):
            for index, position in enumerate(range(4, len(body) - 5, 6)):
                if self._style(u16(body, position))[1]:
                    sheet.numbers[row, column + index] = str(_unpacked(u32(body, position + 2)))
        elif kind == NUMBER or u16(body, 12) != 0xFFFF:  # else a formula's result is no number
            if self._style(style)[1]:
                sheet.numbers[row, column] = str(struct.unpack_from("<d", body, 6)[0])
        elif link := _FORMULA_URL.match(body, 22):
            sheet.links[row, column] = link[2][: link[1][0]].decode("latin-1")
        elif body[6] == 3:  # empty text, which is also what libraries save in place of a result
            note = "Some formulas have an empty result, or were saved without one."
            self.mended.notes.append(note)

    def _style(self, index: int) -> tuple[int, int]:
        return self._styles[index] if index < len(self._styles) else (0, 0)


class _Strings:
    """Reads strings from a record and its continuations."""

    def __init__(self, bodies: list[bytes]) -> None:
        self._later = bodies[:0:-1]
        self._body, self._position = bodies[0], 0

    def take(self, size: int) -> bytes:
        parts = []
        while size and self._advance():
            parts.append(self._body[self._position : self._position + size])
            self._position += len(parts[-1])
            size -= len(parts[-1])
        return b"".join(parts)

    def characters(self, count: int, flags: int | None = None) -> str:
        """Each continuation says anew whether a character takes one byte or two."""
        parts = []
        while count and self._advance():
            if flags is None or not self._position:
                flags = self.take(1)[0]
            width = 1 + (flags & 1)
            data = self.take(min(count * width, len(self._body) - self._position))
            parts.append(ole.units(data) if width == 2 else data.decode("latin-1"))
            count -= len(parts[-1])
        return "".join(parts)

    def _advance(self) -> bool:
        """Whether any bytes are left."""
        while self._position >= len(self._body) and self._later:
            self._body, self._position = self._later.pop(), 0
        return self._position < len(self._body)


def _records(stream: bytes, position: int, end: int) -> Iterator[Record]:
    """The records of one sheet, or of the workbook's start, without those of charts within."""
    depth = 0
    while position + 4 <= min(end, len(stream)):
        kind, size = struct.unpack_from("<HH", stream, position)
        start, position = position + 4, position + 4 + size
        bodies = [stream[start:position]]
        while position < end and stream.startswith(b"\x3c\0", position):  # CONTINUE
            size = u16(stream, position + 2)
            bodies.append(stream[position + 4 : position + 4 + size])
            position += 4 + size
        depth += (kind == BOF) - (kind == EOF)
        if depth < 1:
            return
        if depth == 1:
            yield kind, start, bodies


def _link_target(body: bytes) -> str:
    rest = body.partition(_URL_MONIKER)[2]
    end = 4 + u32(rest)
    url = ole.wide_text(rest[4:end])
    return f"{url}#{ole.wide_text(rest[end + 4 :])}" if u32(body, 28) & _HAS_FRAGMENT else url


def _string(data: bytes) -> str:
    return ole.paired(_Strings([data[2:]]).characters(u16(data)))


def _unpacked(rk: int) -> float:
    """A number from its short form: an integer or the start of a float, perhaps in hundredths."""
    packed = struct.pack("<I", rk & ~3)
    if rk & 2:
        value = struct.unpack("<i", packed)[0] >> 2
    else:
        value = struct.unpack("<d", bytes(4) + packed)[0]
    return float(value / 100 if rk & 1 else value)
