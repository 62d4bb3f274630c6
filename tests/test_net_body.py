"""Content encodings and size limits, without sockets."""

import asyncio
import gzip
import random
import sys
import tracemalloc
import zlib

import brotli
import pytest

from webtools.base import limits
from webtools.base.errors import WebError
from webtools.net import body

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACK = {
    "gzip": lambda data: gzip.compress(data, 1),
    "deflate": lambda data: zlib.compress(data, 1),
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd.compress,
}
TEXT = b"<p>One line of a page.</p>\n" * 50
each_encoding = pytest.mark.parametrize("name", PACK)


async def decode(data, header):
    return await body.decode(data, body.layers(header))


async def failure(data, header):
    with pytest.raises(WebError) as caught:
        await decode(data, header)
    return caught.value


@each_encoding
async def test_bodies_of_any_size_come_back_whole(name, monkeypatch):
    monkeypatch.setattr(body, "_STEP", 64)  # so that every boundary is met
    rng = random.Random(name)
    for size in [*range(0, 200), 70_000, 200_000]:
        data = bytes(rng.choices(rng.choice([b"a", b"ab", range(256)]), k=size))
        assert await decode(PACK[name](data), name) == data


@pytest.mark.parametrize(
    ("header", "data"),
    [
        ("X-GZIP", PACK["gzip"](TEXT)),
        ("gzip", PACK["gzip"](TEXT) + b"\r\n"),
        ("gzip", PACK["gzip"](TEXT[:99]) + PACK["gzip"](TEXT[99:])),
        ("gzip", PACK["deflate"](TEXT)),
        ("gzip", TEXT),
        ("deflate", zlib.compress(TEXT, wbits=-15)),
        ("deflate", PACK["gzip"](TEXT)),
        ("zstd", PACK["zstd"](TEXT[:99]) + PACK["zstd"](TEXT[99:])),
        ("zstd", b"\x50\x2a\x4d\x18\2\0\0\0hi" + PACK["zstd"](TEXT)),  # a skippable frame first
        ("gzip, br", PACK["br"](PACK["gzip"](TEXT))),
        ("identity", TEXT),
        ("UTF-8", TEXT),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_encodings_as_servers_really_send_them(header, data):
    assert await decode(data, header) == TEXT


@each_encoding
async def test_a_cut_at_any_byte_is_an_error(name):
    data = PACK[name](TEXT)
    for end in range(1, len(data)):
        assert "cut short" in (await failure(data[:end], name)).message


async def test_damaged_data_is_an_error():
    data = PACK["gzip"](TEXT)
    assert "damaged" in (await failure(data[:-8] + bytes(8), "gzip")).message


@each_encoding
async def test_a_bomb_is_refused_at_the_limit_while_other_tasks_run(name):
    bomb = PACK[name](bytes(limits.MAX_FILE))
    tracemalloc.start()
    task, turns = asyncio.create_task(failure(bomb, name)), 0
    while not task.done():
        await asyncio.sleep(0)
        turns += 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert task.result().kind == "too_large"
    assert peak < 1.8 * limits.MAX_TEXT
    assert turns > 32


@pytest.mark.parametrize(
    ("start", "limit"),
    [(b"<p>", limits.MAX_TEXT), (b"\n%PDF-1.7", limits.MAX_FILE), (b"PK\3\4", limits.MAX_FILE)],
)
def test_the_limit_depends_on_how_the_body_starts(start, limit):
    data = body.Buffer()
    for byte in start:
        data.add(bytes([byte]))
    data.add(bytes(limit - len(start)))
    with pytest.raises(WebError, match="over the limit"):
        data.add(b"!")


async def test_endless_parts_and_layers_are_refused():
    assert (await failure(PACK["gzip"](b"") * 100_000, "gzip")).kind == "too_large"
    assert (await failure(TEXT, "gzip, " * 9)).kind == "too_large"
