"""What version 0.1 left on a user's disk opens whole.

Version 0.1 itself wrote the files in stored/. Only Pi's own system prompt was taken out.
"""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from duckduckgo import BLOCK_PAGE
from pi import Pi, extract, needs_tools, page, search
from searching import EXA, write_settings
from webtools.base.folders import state_folder
from webtools.base.settings import Settings, load
from webtools.numbers import SharedNumbers

STORED = Path(__file__).with_name("stored")
HOST = "127.0.0.1:40101"  # where the pages were
ENTRIES = [
    (1, f"http://{HOST}/alpha", False),
    (2, f"http://{HOST}/long", False),
    (3, f"http://{HOST}/linked", False),
]


@pytest.fixture
def numbers_file(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_799_100_000.0)  # before its numbers expire
    state_folder().mkdir(parents=True)
    return shutil.copyfile(STORED / "numbers.sqlite", state_folder() / "numbers.sqlite")


def test_settings():
    write_settings((STORED / "config.toml").read_bytes())
    assert load() == Settings(
        providers=("duckduckgo", "exa"), region="de-DE", max_chars=5000, deny_hosts=("example.com",)
    )


@pytest.mark.parametrize("still_open", [False, True])
def test_numbers(numbers_file, still_open):
    with closing(sqlite3.connect(numbers_file if still_open else ":memory:")) as old_server:
        old_server.execute("SELECT * FROM sqlite_master").fetchall()
        assert [SharedNumbers().find(number) for number in (1, 2, 3)] == ENTRIES
        assert SharedNumbers().seen(f"http://{HOST}/long").endswith(f" http://{HOST}/long")
        assert SharedNumbers().assign(["new", f"http://{HOST}/long"]) == [4, 2]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:9000], lambda data: data.replace(b"alpha", b"alphc", 1)],
    ids=["emptied", "cut", "flipped"],
)
def test_numbers_that_were_damaged_before_the_upgrade_are_not_used_again(numbers_file, damage):
    numbers_file.write_bytes(damage(numbers_file.read_bytes()))
    assert SharedNumbers().find(1) is None
    assert SharedNumbers().assign(["new"])[0] > 3 and SharedNumbers().find(1) is None


@needs_tools
def test_a_pi_session_keeps_its_numbers_and_its_consent(home, site):
    with Pi(home, site) as pi:
        pi.share_environment()
        text = (STORED / "session.jsonl").read_text().replace(HOST, site.host)
        session = home / "session.jsonl"
        session.write_text(text.replace("/tmp/user/project", str(pi.project)))
        for name in "alpha", "linked", "found":
            site.add(f"/{name}", page(name))
        site.add("/long", page("long", 40))
        site.add("/html/", BLOCK_PAGE, status=202)
        site.add("/exa", EXA)
        calls = extract(1, 3, 4), extract(2, offset=284), search("gamma")
        pages, rest, found = pi.run(*calls, options=["--session", session])
    assert all(f"{name} says" in pages for name in ("alpha", "linked", "found"))
    assert "thing 39" in rest and "changed" in rest  # it knew which version had been shown
    assert "[Result 5]" in found and "From Exa" in found
