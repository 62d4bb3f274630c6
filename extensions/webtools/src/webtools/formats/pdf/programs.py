"""The glyph names that an embedded font lists in its own program, for each of its codes."""

import ctypes
import re
from collections.abc import Iterator
from io import BytesIO
from itertools import islice, pairwise
from typing import Any

import pypdfium2_raw as raw

MAX_BYTES = 100_000  # of a program that is read; fonts of symbols are small

_TYPE_1_ENTRY = re.compile(rb"dup (\d{1,3}) ?/(\w+) put")

# From the Compact Font Format:
_STANDARD_NAMES = 391  # these have fixed numbers, and PDFium knows them
_CHARSET, _ENCODING = 15, 16  # keys of the top dictionary
_LAST_PREDEFINED = 2  # a larger value of either key is an offset
_CODES = 256


def built_in_names(font: Any) -> dict[int, str]:
    size = ctypes.c_size_t()
    if not raw.FPDFFont_GetFontData(font, None, 0, size) or size.value > MAX_BYTES:
        return {}
    buffer = (ctypes.c_uint8 * size.value)()
    raw.FPDFFont_GetFontData(font, buffer, size.value, size)
    return read_names(bytes(buffer))


def read_names(program: bytes) -> dict[int, str]:
    if program.startswith(b"%!"):
        entries = _TYPE_1_ENTRY.findall(program.partition(b"eexec")[0])
        return {int(code): name.decode() for code, name in entries}
    if program.startswith(b"\x01\x00\x04"):
        return _compact_names(BytesIO(program))
    return {}


def _compact_names(file: BytesIO) -> dict[int, str]:
    file.seek(4)
    _, dictionaries, strings = _index(file), _index(file), _index(file)
    top = _dictionary(b"".join(dictionaries[:1]))
    if min(top.get(_CHARSET, 0), top.get(_ENCODING, 0)) <= _LAST_PREDEFINED:
        return {}

    # The encoding lists the code of each glyph, and the charset the number of its name.
    file.seek(top[_ENCODING])
    in_ranges, entries = _number(file, 1) & 1, _number(file, 1)
    codes = list(islice(_numbers(file, entries, 1, in_ranges), _CODES))
    file.seek(top[_CHARSET])
    length_size = min(_number(file, 1), 2)
    numbers = _numbers(file, len(codes), 2, length_size)
    return {
        code: strings[number - _STANDARD_NAMES].decode("latin-1")
        for code, number in zip(codes, numbers, strict=False)
        if 0 <= number - _STANDARD_NAMES < len(strings)
    }


def _number(file: BytesIO, size: int) -> int:
    return int.from_bytes(file.read(size))


def _numbers(file: BytesIO, entries: int, size: int, length_size: int) -> Iterator[int]:
    """Each entry is a number of `size` bytes, and perhaps a count of those that follow it."""
    for _ in range(entries):
        first = _number(file, size)
        yield from range(first, first + _number(file, length_size) + 1)


def _index(file: BytesIO) -> list[bytes]:
    """A count, the size of an offset, the offsets, and then the items."""
    total = _number(file, 2)
    if not total:
        return []
    size = min(_number(file, 1), 4)
    offsets = [_number(file, size) for _ in range(total + 1)]
    return [file.read(max(end - start, 0)) for start, end in pairwise(offsets)]


def _dictionary(data: bytes) -> dict[int, int]:
    """Each key follows its values. Only the last is kept, and only if it could be an offset."""
    file = BytesIO(data)
    found, value = {}, 0
    while byte := file.read(1):
        first = byte[0]
        if first == 12:  # a key of two bytes
            file.read(1)
        elif first < 28:
            found[first] = value
        elif first in (28, 29):
            value = _number(file, 2 if first == 28 else 4)
        elif first == 30:  # a fraction, which ends in the half-byte 15
            while (byte := file.read(1)) and byte[0] & 15 != 15:
                pass
        elif first < 247:
            value = first - 139
        else:
            value = (first - 247) * 256 + _number(file, 1) + 108
    return found
