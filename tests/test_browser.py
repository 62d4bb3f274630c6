"""The browser. Tests that start one are in browser_*.py, and run in a namespace of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import namespace
import webtools
from webtools.base.settings import Settings
from webtools.browser import checkup, programs
from webtools.browser.settling import Look, Settling


@pytest.mark.parametrize("file", ["browser_reading.py", "browser_guard.py", "browser_limits.py"])
def test_in_a_network_namespace(file, tmp_path):
    obstacle = namespace.why_not_possible()
    if not programs.installed():
        obstacle = "no Chrome, Edge or Chromium is installed"
    if obstacle:
        give_up = pytest.fail if os.environ.get("REQUIRE_BROWSER_TESTS") else pytest.skip
        give_up(obstacle)
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'inner'}"]
    command = [sys.executable, "-m", "pytest", *options, Path(__file__).with_name(file)]
    result = subprocess.run(namespace.confined(*command), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def program(path, script=""):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not search PATH")
def test_a_browser_is_found_in_the_path_but_never_in_the_working_folder(tmp_path, monkeypatch):
    program(tmp_path / "google-chrome")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".::{tmp_path / 'bin'}")
    assert programs.installed() is None
    edge = program(tmp_path / "bin" / "microsoft-edge")
    assert programs.installed() == edge


async def test_a_missing_browser_is_named_and_a_thin_page_is_still_read(site, monkeypatch):
    monkeypatch.setenv("WEBTOOLS_BROWSER", "/no/such/chrome")
    shell = site.add("/shell", "<div id=root></div><script src=a.js></script>")
    thin = site.add("/thin", "<p>Version 2.4.1 is the latest.<script src=a.js></script>")
    async with webtools.Session() as web:
        failed, read = (await web.extract(urls=[shell, thin])).pages
    assert "no browser at /no/such/chrome" in failed.error.message
    assert "2.4.1" in read.text and "no browser at /no/such/chrome" in " ".join(read.notes)


async def test_the_doctor_fails_only_a_browser_that_is_switched_on():
    lines, well = await checkup.check(Settings())
    assert well and "it is off" in lines[-1]
    lines, well = await checkup.check(Settings(browser="/no/such/chrome"))
    assert not well and lines[-1].startswith("FAILED: There is no browser at")


def test_an_ordinary_page_loads_none_of_the_browser_code(site):
    url = site.add("/", "<p>A sentence of a page that is complete. " * 30 + "<script></script>")
    code = (
        "import asyncio, sys, webtools\n"
        "async def read():\n"
        "    async with webtools.Session() as web:\n"
        "        assert not (await web.extract(urls=[sys.argv[1]])).failed\n"
        "asyncio.run(read())\n"
        "print(*(name for name in sys.modules if name.startswith('webtools.browser.')))"
    )
    environment = os.environ | {"WEBTOOLS_BROWSER": "auto"}
    loaded = subprocess.check_output([sys.executable, "-c", code, url], env=environment, text=True)
    assert set(loaded.split()) <= {"webtools.browser.programs"}


def settles_after(look, open_since=()):
    """The seconds until a page is done, whose state at each moment `look` gives."""
    settling = Settling(static_chars=100)
    moments = (tick / 50 for tick in range(500))
    return next((now for now in moments if settling.is_done(now, [look(now)], open_since, 0)), None)


@pytest.mark.parametrize(
    ("look", "open_since", "seconds"),
    [
        (lambda now: Look(900), [], 0.1),
        (lambda now: Look(900 + int(now * 50) % 2), [], 0.12),  # a clock
        (lambda now: Look(900 + int(min(now, 2) * 50)), [], 2.1),  # text that streams in
        (lambda now: Look(900, busy=now < 0.7), [], 0.8),
        (lambda now: Look(900), [0], 2.1),  # a request that is never answered
        (lambda now: Look(110), [], 1),
        (lambda now: Look(110, ticking=True), [], 3),
        (lambda now: Look(900, loading=True, ticking=True), [], 3),
        (lambda now: Look(900, loading=True), [0], 5),
        (lambda now: Look(110), [0], None),
    ],
)
def test_settling(look, open_since, seconds):
    assert settles_after(look, open_since) == pytest.approx(seconds, abs=0.05)


def test_on_a_slow_machine_one_quiet_look_is_not_enough():
    settling = Settling(static_chars=100)
    assert [settling.is_done(now, [Look(900)], [], 0) for now in range(4)] == [0, 0, 0, 1]
