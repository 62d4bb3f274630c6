"""No page can hold on to the browser, and the browser leaves nothing. test_browser.py runs this."""

import asyncio
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from browsing import app, browser_on, eventually, family, is_running, read  # noqa: F401
from webtools.browser import keeper, posix, programs


def signalling(site, script):
    """A page that runs `script`, and an event that is set just before."""
    started = threading.Event()
    site.routes["/started"] = lambda handler: (handler.reply(""), started.set())
    return site.add("/bad", app(f"await fetch('/started'); {script}")), started


async def reads_the_next_page(site):
    return (await read(site.add("/good", app("show('Fine.')")))).text.startswith("Fine.")


def renderers():
    return [p for p in family(keeper._browser.process.pid) if "--type=renderer" in command_of(p)]


def command_of(process):
    return " ".join(process.cmdline()) if is_running(process) else ""


async def test_the_browser_is_sandboxed_without_root_or_network_and_serves_every_page(site):
    assert await reads_the_next_page(site)
    browser = keeper._browser
    assert await reads_the_next_page(site) and keeper._browser is browser
    pid = browser.process.pid
    assert family(pid)[0].uids().real != 0
    assert Path(f"/proc/{pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
    assert "WEBTOOLS_BROWSER" not in family(pid)[0].environ()

    def is_sandboxed():
        statuses = [Path(f"/proc/{each.pid}/status").read_text() for each in renderers()]
        return statuses and all("Seccomp:\t2" in status for status in statuses)

    assert eventually(lambda: browser._spare) and eventually(is_sandboxed)


async def test_an_endless_loop_ends_by_the_deadline(site, monkeypatch):
    url, _ = signalling(site, "for (;;);")
    with monkeypatch.context() as patch:
        patch.setenv("WEBTOOLS_TIMEOUT", "2")
        assert (await read(url)).kind == "timeout"
    assert await reads_the_next_page(site)


async def test_cancelling_ends_the_scripts(site):
    url, started = signalling(site, "for (;;);")
    reading = asyncio.create_task(read(url))
    assert await asyncio.to_thread(started.wait, 30)
    running = renderers()
    reading.cancel()
    with pytest.raises(asyncio.CancelledError):
        await reading
    assert running and eventually(lambda: not any(map(is_running, running)))


async def test_a_memory_bomb_ends_alone(site, monkeypatch):
    monkeypatch.setattr(posix, "MAX_BROWSER_MEMORY", 600 * 2**20)
    # Buffers lie outside the heap that the browser caps by itself. This stops at 1.5 GB.
    bomb = "const all = []; while (all.length < 150) all.push(new Uint8Array(1e7).fill(1));"

    url = site.add("/bad", app(f"{bomb} setTimeout(() => show(all.length), 900)"))
    page, other = await asyncio.gather(read(url), reads_the_next_page(site))
    assert page.kind == "too_large" and "memory" in page.message and other


async def test_a_killed_browser_is_reported_swept_up_and_replaced(site):
    url, started = signalling(site, "for (;;);")
    reading = asyncio.create_task(read(url))
    assert await asyncio.to_thread(started.wait, 30)
    process = keeper._browser.process
    processes = family(process.pid)
    processes[0].kill()
    assert "browser stopped" in (await reading).message
    assert await reads_the_next_page(site)
    assert eventually(lambda: not any(map(is_running, processes)))
    assert not Path(process.profile).exists()


async def test_an_idle_browser_closes(site, monkeypatch):
    assert await reads_the_next_page(site)
    process = keeper._browser.process
    processes = family(process.pid)
    monkeypatch.setattr(keeper, "IDLE_SECONDS", 0)
    assert eventually(lambda: not any(map(is_running, processes)))
    assert eventually(lambda: not Path(process.profile).exists())


def test_the_browser_does_not_outlive_a_killed_command(site, home):
    url, started = signalling(site, "localStorage.a = document.cookie = 'a=1'; for (;;);")
    with subprocess.Popen([sys.executable, "-m", "webtools", "extract", url]) as command:
        assert started.wait(30)
        processes = family(command.pid)
        words = " ".join(map(command_of, processes)).split()
        command.kill()
    profile = next(word for word in words if word.startswith("--user-data-dir=")).partition("=")[2]
    assert eventually(lambda: not any(map(is_running, processes)))
    assert not Path(profile).exists()
    assert not [path for path in home.rglob("*") if "webtools" not in path.parts and path.is_file()]


@pytest.mark.skipif(os.geteuid() != 0, reason="only as root does the sandbox fail for certain")
async def test_without_its_sandbox_the_browser_runs_only_if_the_user_says_so(site, monkeypatch):
    keeper.close()
    monkeypatch.setattr(posix, "_give_up_root", lambda _: {})  # as where root is the only user
    page = await read(site.add("/", app("show('Fine.')")))
    assert page.kind == "refused" and "browser_sandbox = false" in page.message
    monkeypatch.setenv("WEBTOOLS_BROWSER_SANDBOX", "false")
    monkeypatch.setenv("WEBTOOLS_BROWSER", str(programs.installed()))
    assert await reads_the_next_page(site)
