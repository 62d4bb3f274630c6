"""The files that processes share: the cache's size, flipped bits, and no home folder."""

import random
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from webtools.base.folders import cache_folder, state_folder
from webtools.base.store import Cache
from webtools.numbers import SharedNumbers
from webtools.search.pace import Limits, Pace

LIMIT = 1_000_000


def size_on_disk():
    return sum(path.stat().st_size for path in cache_folder().iterdir())


def test_the_values_that_expire_soonest_make_room():
    cache = Cache(limit=LIMIT)
    for n in range(5):
        cache.put(f"key{n}", bytes(200_000), 60 + n)
    assert [bool(cache.get(f"key{n}")) for n in range(5)] == [False, False, False, True, True]


def test_a_huge_value_is_refused_and_displaces_only_its_own_forerunner():
    cache = Cache(limit=LIMIT)
    cache.put("other", b"kept", 60)
    cache.put("key", b"old", 60)
    cache.put("key", bytes(LIMIT), 60)
    assert (cache.get("key"), cache.get("other")) == (None, b"kept")
    assert size_on_disk() < LIMIT / 10


def test_many_writers_keep_the_size_at_every_moment():
    common, sizes, done = Cache(limit=LIMIT), [], threading.Event()
    common.put("first", b"", 60)

    def write(seed):
        chance = random.Random(seed)
        cache = common if seed % 2 else Cache(limit=LIMIT)  # a thread, or as another process would
        for _ in range(40):
            key = str(chance.randrange(50))
            cache.put(key, key.encode() * chance.choice([1, 2000, 150_000]), 60)
            assert (cache.get(key) or b"").replace(key.encode(), b"") == b""

    def watch():
        while not done.wait(0.0005):
            sizes.append(size_on_disk())

    with ThreadPoolExecutor(5) as pool:
        watching = pool.submit(watch)
        try:
            list(pool.map(write, range(4)))
        finally:
            done.set()
    watching.result()
    assert LIMIT / 4 < max(sizes) <= LIMIT


def test_the_cache_of_version_0_1_is_replaced():
    cache_folder().mkdir(parents=True)
    with closing(sqlite3.connect(cache_folder() / "cache.sqlite")) as file:
        file.executescript("PRAGMA journal_mode = WAL; CREATE TABLE entries (key, size, value)")
    Cache().put("key", b"value", 60)
    assert Cache().get("key") == b"value"


def flips(folder, count=60):
    """Puts the folder's files back as they are now, each time with another bit flipped."""
    files = {path: path.read_bytes() for path in sorted(folder.iterdir())}
    bits = [
        (path, place, bit)
        for path, data in files.items()
        for place in range(len(data))
        if place < 100 or any(data[max(0, place - 2) : place + 3])  # not the unused space
        for bit in range(8)
    ]
    for path, place, bit in random.Random(6).sample(bits, min(count, len(bits))):
        for other, data in files.items():
            other.write_bytes(data)
        flipped = bytearray(files[path])
        flipped[place] ^= 1 << bit
        path.write_bytes(flipped)
        yield path.name, place, bit


def test_a_flipped_bit_in_the_cache():
    for key in "a", "c":
        Cache().put(key, key.encode() * 20, 600)
    for flip in flips(cache_folder()):
        cache = Cache()
        for key in "abc":
            assert cache.get(key) in (None, key.encode() * 20), flip
        cache.put("a", b"new", 60)
        assert cache.get("a") == b"new", flip


def test_a_flipped_bit_in_the_numbers():
    urls = [f"https://a.test/{n}" for n in range(1, 6)]
    SharedNumbers().assign(urls, public_only=True)
    SharedNumbers().see("url", "snapshot")
    for flip in flips(state_folder()):
        for number in range(1, 8):
            entry = SharedNumbers().find(number)
            assert entry in (None, (number, f"https://a.test/{number}", True)), flip
        assert SharedNumbers().seen("url") in (None, "snapshot"), flip
        numbers = SharedNumbers()
        new, old = numbers.assign(["https://b.test/", urls[0]])
        assert 5 < new < 1000 and (old == 1 or old > new) and not numbers.warning, flip
        assert SharedNumbers().find(new).url == "https://b.test/", flip


def test_a_flipped_bit_in_the_pace():
    limits = Limits("key", gap=0, strict=True)
    Pace().blocked(limits, 60)
    for flip in flips(state_folder()):
        assert Pace().rest(limits) <= 60, flip
        Pace().blocked(limits, 600)
        assert 500 < Pace().rest(limits) <= 1200, flip


HOMELESS = """
import os, pwd, sys
del os.environ["HOME"]
pwd.getpwuid = {}.__getitem__  # as in a container that runs under a bare user id
from webtools.frontends.cli import main
sys.exit(main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="every user has a profile")
def test_without_a_home_folder_a_page_is_read_and_nothing_is_written(site, home):
    url = site.add("/", "The page.", "text/plain")
    command = [sys.executable, "-c", HOMELESS, "extract", url]
    done = subprocess.run(command, capture_output=True, text=True, cwd=home)
    assert (done.returncode, done.stderr) == (0, "")
    assert "The page." in done.stdout and "Numbers cannot be saved" in done.stdout
    assert not list(home.iterdir())
