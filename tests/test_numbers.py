"""A URL keeps its number, and a number never opens another page."""

import multiprocessing
import random
import shutil
import sqlite3
import stat
import time
from contextlib import closing

import pytest

from webtools import numbers
from webtools.base.folders import state_folder
from webtools.numbers import Entry, Numbers, SharedNumbers


@pytest.fixture
def shared_numbers():
    return SharedNumbers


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
    assert stat.S_IMODE((state_folder() / "numbers.sqlite").stat().st_mode) == 0o600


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


def damage(kind, path):
    data = path.read_bytes()
    if kind == "deleted":
        path.unlink()
    else:
        path.write_bytes({"emptied": b"", "cut": data[:5000], "rubbish": b"rubbish" * 999}[kind])


@pytest.mark.parametrize("kind", ["emptied", "deleted", "cut", "rubbish"])
def test_after_damage_the_sequence_goes_on_also_for_those_who_had_it_open(shared_numbers, kind):
    server = shared_numbers(own_only=True)
    assert server.assign(["a"]) + shared_numbers().assign(["b"]) == [1, 2]
    damage(kind, state_folder() / "numbers.sqlite")
    assert shared_numbers().find(1) is None
    assert shared_numbers().assign(["c"]) + server.assign(["d", "a"]) == [3, 4, 1]
    assert [shared_numbers().find(n).url for n in (3, 4)] == ["c", "d"]
    assert server.find(1).url == "a" and not server.warning


@pytest.mark.parametrize("kind", ["emptied", "rubbish"])
def test_when_every_file_is_damaged_the_sequence_goes_on_far_away(shared_numbers, kind):
    shared_numbers().assign(["a"])
    for path in state_folder().iterdir():
        damage(kind, path)
    assert shared_numbers().find(1) is None
    [number] = shared_numbers().assign(["b"])
    assert 10**8 < number < 10**9 and shared_numbers().assign(["c", "b"]) == [number + 1, number]


def test_a_server_keeps_its_numbers_when_the_folder_is_deleted(shared_numbers):
    server = shared_numbers(own_only=True)
    server.assign(["a"])
    shutil.rmtree(state_folder())
    shared_numbers().assign(["b"])
    assert server.assign(["b", "a"]) == [2, 1] and server.find(1).url == "a"


def draw_in_rounds(name, rounds, barrier, results):
    for turn in range(rounds):
        barrier.wait(60)
        url = f"{name} {turn}"
        results.put((SharedNumbers().assign([url])[0], url))


def test_six_processes_meet_the_damage_at_once():
    kinds = [None, *["rubbish", "emptied", "cut", "deleted"] * 5]  # first, no file at all
    processes = multiprocessing.get_context("spawn")
    barrier, results = processes.Barrier(7), processes.Queue()
    for name in range(6):
        arguments = (name, len(kinds), barrier, results)
        processes.Process(target=draw_in_rounds, args=arguments, daemon=True).start()
    given = []
    for kind in kinds:
        if kind:
            damage(kind, state_folder() / "numbers.sqlite")
        barrier.wait(60)
        for number, url in [results.get(timeout=60) for _ in range(6)]:
            assert SharedNumbers().find(number).url == url
            given.append(number)
    assert sorted(given) == list(range(1, len(given) + 1))


def test_a_changed_url_loses_that_number_alone(shared_numbers):
    shared_numbers().assign(["https://a.test/", "https://b.test/"])
    with closing(sqlite3.connect(state_folder() / "numbers.sqlite")) as file, file:
        file.execute("UPDATE numbers SET url = 'https://c.test/' WHERE number = 1")
    assert shared_numbers().find(1) is None
    assert shared_numbers().assign(["https://c.test/", "https://b.test/"]) == [3, 2]


def test_without_a_state_folder_a_restarted_server_uses_no_number_again(shared_numbers, home):
    (home / ".local").touch()
    urls = [f"url{n}" for n in range(300)]
    first, second = shared_numbers(own_only=True), shared_numbers(own_only=True)
    given = first.assign(urls) + second.assign(urls)
    assert len(set(given)) == 600 and min(given) > 10**8
    assert first.find(given[0]).url == "url0" and "cannot be saved" in first.warning
    assert second.find(given[0]) is None


def test_a_locked_file_is_named_as_the_reason(shared_numbers, monkeypatch):
    monkeypatch.setattr(numbers, "_LOCK_SECONDS", 0.01)
    shared_numbers().assign(["a"])
    with closing(sqlite3.connect(state_folder() / "numbers.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        command = shared_numbers()
        assert command.find(1) is None and "is locked" in command.unknown(1).message
        assert command.assign(["b"])[0] > 10**8
    assert shared_numbers().find(1).url == "a"


def test_only_the_command_has_many_callers(shared_numbers):
    command, server = shared_numbers(), shared_numbers(own_only=True)
    assert command.many_callers and not server.many_callers and not Numbers().many_callers
    command.see("a", "any\0 string é")
    assert shared_numbers().seen("a") == "any\0 string é" and server.seen("a") is None
