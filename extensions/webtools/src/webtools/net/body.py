"""Size limits on a reply's body, and its content encodings.

The HTTP client's own decoding would pass off a compressed body that was cut short as a whole one.
"""

import asyncio
import io
import sys
import zlib
from collections.abc import Generator, Iterator

from webtools.base.errors import WebError
from webtools.base.limits import HEAD, check_size

ENCODINGS = "gzip, deflate, br, zstd"
_MAX_LAYERS = 3  # a misconfigured server and its CDN may each compress
_MAX_STREAMS = 2000  # compressed streams in one body: mostly one, at worst one for each 64 kB
_STEP = 2**18  # bytes decoded between two turns of the event loop: about a millisecond
_GZIP = b"\x1f\x8b"

# Yields the pieces of one compressed stream, and returns how many bytes of input it took.
Pieces = Generator[bytes, None, int]


class Buffer(io.BytesIO):
    """Collects a body, and refuses it as soon as it is known to be over the limit."""

    def __init__(self, announced: int = 0, *, compressed: bool = False) -> None:
        self._announced = announced
        self._compressed = compressed
        self._head = b""

    def add(self, piece: bytes) -> None:
        self.write(piece)
        self._head += piece[: HEAD - len(self._head)]
        unknown = self._compressed or len(self._head) < HEAD
        check_size(max(self.tell(), self._announced), None if unknown else self._head)


def layers(header: str) -> list[str]:
    """The encodings that a Content-Encoding header names, outermost first."""
    # Like browsers, ignore labels such as "utf-8" or "none".
    names = [name for name in header.lower().replace(",", " ").split() if name in _DECODERS]
    if len(names) > _MAX_LAYERS:
        message = f"The page is compressed over {_MAX_LAYERS} times. Use another source."
        raise WebError("too_large", message)
    return names[::-1]


async def decode(data: bytes, names: list[str]) -> bytes:
    """Undo the `layers` of a body, in steps so short that other work and the deadline go on."""
    for depth, name in enumerate(names, 1):
        output = Buffer(compressed=depth < len(names))
        for piece in _pieces(memoryview(data), name):
            output.add(piece)
            await asyncio.sleep(0)
        data = output.getvalue()
    return data


def _pieces(data: memoryview, name: str) -> Iterator[bytes]:
    for _ in range(_MAX_STREAMS):
        if not data:
            return
        try:
            data = data[(yield from _DECODERS[name](data)) :]
        except EOFError:
            raise WebError("network", "The page's body was cut short. Try again.") from None
        except Exception as error:  # each library has its own class
            message = f"The page's {name} data is damaged. Try again, or use another source."
            raise WebError("network", message) from error
        if name != "zstd" and not _is_gzip(data):
            return  # what follows is padding, or a stray line end
    raise WebError("too_large", "The page is compressed in too many parts. Use another source.")


def _chunks(data: memoryview) -> Iterator[tuple[memoryview, int]]:
    """Each slice of `data`, and where it ends. A stream that asks for more was cut short."""
    for start in range(0, len(data), _STEP):
        yield data[start : start + _STEP], min(start + _STEP, len(data))
    raise EOFError


def _is_gzip(data: memoryview) -> bool:
    return _GZIP.startswith(data[:2])


def _is_zlib(data: memoryview) -> bool:
    return data[0] & 0x8F == 8 and int.from_bytes(data[:2]) % 31 == 0


def _gzip(data: memoryview) -> Pieces:
    if _is_gzip(data) or _is_zlib(data):
        return (yield from _inflate(data))
    yield bytes(data)  # something on the way has decoded it, and left the header
    return len(data)


def _inflate(data: memoryview) -> Pieces:
    stream = zlib.decompressobj(47 if _is_gzip(data) or _is_zlib(data) else -15)  # -15: no header
    chunks = _chunks(data)
    while not stream.eof:
        chunk, end = next(chunks)
        yield (piece := stream.decompress(chunk, _STEP))
        while piece and not stream.eof:
            yield (piece := stream.decompress(stream.unconsumed_tail, _STEP))
    return end - len(stream.unused_data)


def _brotli(data: memoryview) -> Pieces:
    import brotli

    stream = brotli.Decompressor()
    chunks = _chunks(data)
    while not stream.is_finished():
        yield (piece := stream.process(next(chunks)[0], output_buffer_limit=_STEP))
        while piece and not stream.is_finished():
            yield (piece := stream.process(b"", output_buffer_limit=_STEP))
    return len(data)


def _zstd(data: memoryview) -> Pieces:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    stream = zstd.ZstdDecompressor()
    chunks = _chunks(data)
    while not stream.eof:
        chunk, end = next(chunks)
        yield stream.decompress(chunk, _STEP)
        while not (stream.needs_input or stream.eof):
            yield stream.decompress(b"", _STEP)
    return end - len(stream.unused_data)


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _inflate, "br": _brotli, "zstd": _zstd}
