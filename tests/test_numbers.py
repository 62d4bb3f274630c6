"""A URL keeps its number, and a number never opens another page."""

import random
import stat
import time

import pytest

from webtools import numbers
from webtools.base import store
from webtools.numbers import Entry, Numbers, SharedNumbers


@pytest.fixture
def shared_numbers():
    made = []
    yield lambda **options: made.append(SharedNumbers(**options)) or made[-1]
    for each in made:
        each.close()


def test_records_of_format_1_open_whole():
    restored = Numbers()
    record = {"format": 1, "numbers": [[1, "a", False], [4, "b", True]], "seen": {"a": "digest a"}}
    restored.restore([record])
    assert restored.find(4) == Entry(4, "b", True) and restored.seen("a") == "digest a"
    assert restored.assign(["a", "c"]) == [1, 5]


def test_a_number_that_two_processes_gave_to_different_urls_opens_neither():
    first, second, restored = Numbers(), Numbers(), Numbers()
    assert first.assign(["a"]) == second.assign(["b"])
    restored.restore([first.drain(), second.drain()])
    assert restored.find(1) is None and restored.assign(["a", "b"]) == [2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_processes_share_one_sequence(shared_numbers, seed):
    chance, given = random.Random(seed), {}
    users = [shared_numbers(), shared_numbers(), shared_numbers(own_only=True)]
    for _ in range(50):
        urls = [f"url{n}" for n in chance.choices(range(60), k=4)]
        for url, number in zip(urls, chance.choice(users).assign(urls), strict=True):
            assert given.setdefault(url, number) == number
    assert sorted(given.values()) == list(range(1, len(given) + 1))
    assert all(shared_numbers().find(number).url == url for url, number in list(given.items())[:5])
    assert stat.S_IMODE((store.state_folder() / "numbers.sqlite").stat().st_mode) == 0o600


def test_a_server_opens_only_its_own_numbers(shared_numbers):
    shared_numbers().assign(["a"])
    server = shared_numbers(own_only=True)
    assert server.assign(["b"]) == [2]
    assert server.find(1) is None and "2 to 2" in server.unknown(1).message


def test_an_expired_number_is_not_used_again(shared_numbers, monkeypatch):
    shared_numbers().assign(["a"])
    later = time.time() + numbers.KEEP_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert shared_numbers().assign(["b"]) == [2]
    assert shared_numbers().find(1) is None


def test_after_damage_no_old_number_opens_another_page(shared_numbers):
    first = shared_numbers()
    first.assign(["a"])
    first.close()
    (store.state_folder() / "numbers.sqlite").write_bytes(b"rubbish" * 1000)
    [number] = shared_numbers().assign(["b"])
    assert shared_numbers().find(1) is None and shared_numbers().find(number).url == "b"


def test_without_a_state_folder_numbers_last_for_the_process(shared_numbers, home):
    (home / ".local").touch()
    mine = shared_numbers()
    [number] = mine.assign(["a"])
    assert number > 10**6 and mine.find(number).url == "a" and "cannot be saved" in mine.warning
