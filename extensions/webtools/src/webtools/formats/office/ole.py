"""The container of DOC, XLS and PPT files: named streams of bytes."""

import struct
from io import BytesIO

import olefile

_SECTOR = 4096  # a shorter stream would need a table of its own, so each is padded to this
_SECTORS_IN_TABLE = _SECTOR // 4
_TABLES_IN_HEADER = 109
_IS_TABLE, _END, _FREE = -3, -2, -1
_STREAM, _ROOT = 2, 5


def read_streams(data: bytes, *names: str) -> list[bytes]:
    """The streams of these names; one that is missing is empty."""
    with olefile.OleFileIO(BytesIO(data)) as file:
        # A ring of sectors could otherwise be read as a stream of any length.
        if any(file.get_size(name) > len(data) for name in names if file.exists(name)):
            raise ValueError("A stream is longer than its file.")
        return [file.openstream(name).read() if file.exists(name) else b"" for name in names]


def pack(streams: dict[str, bytes]) -> bytes:
    """A container of these streams. olefile cannot make one, nor make a stream longer."""
    following = [_END]  # for each sector, the next of its stream; the first is the directory
    entries = [_entry("Root Entry", _ROOT, sibling=_FREE, first_child=1, start=_END, size=0)]
    contents = []
    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    for number, name in enumerate(names, 1):
        content = _padded(streams[name])
        start = len(following)
        following += [*range(start + 1, start + len(content) // _SECTOR), _END]
        sibling = number + 1 if number < len(names) else _FREE
        entries.append(_entry(name, _STREAM, sibling, _FREE, start, len(content)))
        contents.append(content)
    unused = _entry("", 0, _FREE, _FREE, 0, 0)
    directory = b"".join(entries) + unused * (_SECTOR // len(unused) - len(entries))

    count = len(following) // (_SECTORS_IN_TABLE - 1) + 1
    tables = [*range(len(following), len(following) + count)]
    following += [_IS_TABLE] * count
    following += [_FREE] * (count * _SECTORS_IN_TABLE - len(following))
    header = olefile.MAGIC + struct.pack("<16x5H6x", 0x3E, 4, 0xFFFE, 12, 6)
    header += struct.pack("<9i", 1, count, 0, 0, _SECTOR, _END, 0, _END, 0)
    header += struct.pack("<109i", *tables, *[_FREE] * (_TABLES_IN_HEADER - count))
    table = struct.pack(f"<{len(following)}i", *following)
    return b"".join([_padded(header), directory, *contents, table])


def u16(data: bytes | bytearray | memoryview, position: int = 0) -> int:
    return int.from_bytes(data[position : position + 2], "little")


def u32(data: bytes | bytearray | memoryview, position: int = 0) -> int:
    return int.from_bytes(data[position : position + 4], "little")


def wide_text(data: bytes | memoryview) -> str:
    return bytes(data).decode("utf-16le", "replace").partition("\0")[0]


def units(data: bytes | memoryview) -> str:
    """UTF-16 text with one character for each unit, which is how these formats count."""
    return "".join(map(chr, struct.unpack_from(f"<{len(data) // 2}H", data)))


def paired(text: str) -> str:
    """Text from `units`, with the halves of each rare character joined."""
    return text.encode("utf-16le", "surrogatepass").decode("utf-16le", "replace")


def _entry(name: str, kind: int, sibling: int, first_child: int, start: int, size: int) -> bytes:
    label = name.encode("utf-16le")
    length = len(label) + 2 if name else 0
    links = _FREE, sibling, first_child
    return struct.pack("<64sHBB3i36xiQ", label, length, kind, 1, *links, start, size)


def _padded(content: bytes) -> bytes:
    return content + bytes(-len(content) % _SECTOR if content else _SECTOR)
