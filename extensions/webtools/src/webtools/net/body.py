"""Size limits on a reply's body, and its content encodings.

The HTTP client's own decoding would pass off a compressed body that was cut short as a whole one.
"""

import sys
import zlib

from webtools.errors import WebError

MAX_TEXT = 32 * 2**20
MAX_FILE = 64 * 2**20  # PDF and Office files
ENCODINGS = "gzip, deflate, br, zstd"
_MAX_PIECES = 1000  # compressed streams in one body; servers send one, seldom a few


def check_size(start: bytes | bytearray, size: int) -> None:
    """Refuse a body of `size` bytes if that is too much for a file that begins with `start`."""
    if size > MAX_TEXT and (size > MAX_FILE or not _is_file(start)):
        limits = f"{MAX_TEXT >> 20} MB of text, {MAX_FILE >> 20} MB of PDF or Office file"
        raise WebError("too_large", f"The page is over the limit ({limits}). Download it instead.")


def _is_file(start: bytes | bytearray) -> bool:
    return b"%PDF-" in start[:1024] or start.startswith(b"PK\3\4")


def decode(data: bytes, encodings: str) -> bytes:
    """Undo a Content-Encoding header, within the size limit."""
    for name in reversed(encodings.lower().replace(",", " ").split()[:4]):
        if data and name in _DECODERS:  # like browsers, ignore labels such as "utf-8" or "none"
            data = _decode_all(data, name)
    return data


def _decode_all(data: bytes, name: str) -> bytes:
    output, magic = b"", data[:2]
    for _ in range(_MAX_PIECES):
        try:
            piece, complete, data = _DECODERS[name](data, MAX_FILE + 1 - len(output))
        except Exception as error:  # each library has its own class
            message = f"The page's {name} data is damaged. Try again, or use another source."
            raise WebError("network", message) from error
        output += piece
        check_size(output, len(output))
        if not complete:
            break
        if not data.startswith(magic):
            return output
    raise WebError("network", "The page's compressed body was cut short. Try again.")


def _inflate(data: bytes, limit: int) -> tuple[bytes, bool, bytes]:
    has_header = data.startswith(b"\x1f\x8b") or data[0] & 0x0F == 8
    stream = zlib.decompressobj(47 if has_header else -15)  # gzip or zlib; else bare deflate
    return stream.decompress(data, limit), stream.eof, stream.unused_data


def _brotli(data: bytes, limit: int) -> tuple[bytes, bool, bytes]:
    import brotli

    stream = brotli.Decompressor()
    return stream.process(data, output_buffer_limit=limit), stream.is_finished(), b""


def _zstd(data: bytes, limit: int) -> tuple[bytes, bool, bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    stream = zstd.ZstdDecompressor()
    return stream.decompress(data, limit), stream.eof, stream.unused_data


_DECODERS = {
    "gzip": _inflate,
    "x-gzip": _inflate,
    "deflate": _inflate,
    "br": _brotli,
    "zstd": _zstd,
}
