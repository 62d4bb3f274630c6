"""Costly pages, killed processes and crowds of calls. benchmarks/stress.py does this at length."""

import asyncio
import os
import random
import signal
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

import bombs
import webtools
from pdfs import make_pdf
from pi import extract, page, until
from webtools import WebError
from webtools.base import limits
from webtools.base.folders import cache_folder
from webtools.conversion import jobs, pool
from webtools.pages import snapshots
from worker import Worker

_strangers = set()  # processes that earlier tests have left


@pytest.fixture
async def web():
    pool.readers.close_idle()
    _strangers.update(psutil.Process().children())
    async with webtools.Session() as session:
        yield session


def readers(pid=None):
    """Running ones, and those that have ended but were not collected."""
    return [process for process in psutil.Process(pid).children() if process not in _strangers]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def at_work(pid=None):
    """The reader, once it is well past its start."""
    return until(lambda: [c for c in readers(pid) if c.cpu_times().user > 0.5])[0]


def none_at_work():
    before = {reader: reader.cpu_times().user for reader in readers()}
    time.sleep(0.1)
    with suppress(psutil.NoSuchProcess):
        return all(reader.cpu_times().user == used for reader, used in before.items())


async def beside_a_good_page(web, site, bomb):
    bad, good = await web.extract(urls=[bomb(site), site.add("/good", "<p>All is well.")])
    assert good.text == "All is well."
    return bad


@pytest.mark.parametrize(
    ("bomb", "kind", "words"),
    [
        (bombs.compression, "too_large", "over the limit"),
        (bombs.redirects, "http", "redirects over 10 times"),
        (bombs.refreshes, "http", "redirects over 10 times"),
        (bombs.cut_body, "network", "cut short"),
        (bombs.error_page, "http", "HTTP 503"),
        (bombs.zip_part, "too_large", "once unpacked"),
    ],
)
async def test_a_bomb_is_refused_for_what_it_is(web, site, bomb, kind, words):
    error = (await beside_a_good_page(web, site, bomb)).error
    assert error.kind == kind and words in error.message


@pytest.mark.parametrize(("bomb", "words"), [(bombs.nesting, "the bottom"), (bombs.spans, "Wide.")])
async def test_a_bomb_that_can_be_read_is_read(web, site, bomb, words):
    assert words in (await beside_a_good_page(web, site, bomb)).text


@pytest.mark.parametrize("bomb", [bombs.drip, bombs.endless_html, bombs.pdf_forms])
async def test_the_deadline_ends_a_bomb_and_its_reader(web, site, bomb, monkeypatch):
    await web.extract(urls=[site.add("/first", "<p>The imports are done.")])
    monkeypatch.setenv("WEBTOOLS_TIMEOUT", "1.5")
    assert (await beside_a_good_page(web, site, bomb)).error.kind == "timeout"
    await asyncio.to_thread(until, none_at_work)


async def test_a_reader_that_needs_too_much_memory_fails_its_own_page(web, site):
    error = (await beside_a_good_page(web, site, bombs.pdf_stream)).error
    assert "memory" in error.message


async def test_slow_files_hold_up_no_other_call_and_cancelling_ends_them(web, site, monkeypatch):
    monkeypatch.setenv("WEBTOOLS_TIMEOUT", "600")
    urls = [f"{bombs.endless_html(site)}?{number}" for number in range(5)]
    slow = asyncio.create_task(web.extract(urls=urls))
    await asyncio.to_thread(until, lambda: len(readers()) == 5)
    [small] = await web.extract(urls=[site.add("/small", "<p>Small.")])
    assert small.text == "Small." and not slow.done()
    slow.cancel()
    await asyncio.wait([slow])
    await asyncio.to_thread(until, lambda: len(readers()) == 1)


def test_a_text_of_too_many_blocks_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_BLOCKS", 3)
    assert not jobs.read(b"<p>a<p>b<p>c", "", "").notes
    document = jobs.read(b"<p>a<p>b<p>c<p>d", "", "")
    assert document.text.split() == ["a", "b", "c"] and "cut after 3" in document.notes[0]


async def test_an_unclosed_link_does_not_multiply_its_address(web, site):
    url = site.add("/", f'<p><a href="/{"y" * 8000}">' + "<p>x" * 3000)
    assert not (await web.extract(urls=[url])).failed
    await web.close()
    assert sum(file.stat().st_size for file in cache_folder().iterdir()) < 4_000_000


async def test_a_reader_frees_the_documents_that_it_has_let_go(web, site):
    sizes = []
    for number in range(8):
        text = f"{number}\n" + ("x" * 999 + "\n") * 5000
        assert not (await web.extract(urls=[site.add("/", text, "text/plain")])).failed
        sizes.append(sum(reader.memory_info().rss for reader in readers()))
    assert min(sizes[-2:]) - max(sizes[2:4]) < 15_000_000


def test_what_a_reader_sends_back_is_capped():
    with pytest.raises(WebError, match="text is over") as raised:
        pool.call(20, bytes, limits.MAX_READER_ANSWER + 1)
    assert raised.value.kind == "too_large"


def test_the_library_stops_a_conversion_at_its_timeout():
    with pytest.raises(WebError, match=r"took over 0\.3 s") as raised:
        webtools.convert(bombs.ENDLESS_HTML, timeout=0.3)
    assert raised.value.kind == "timeout"
    assert webtools.convert(b"<p>Hello.", timeout=float("inf")).text == "Hello."


def test_the_callers_own_alarm_ends_a_conversion():
    def ring(*_):
        raise TimeoutError("The caller's own.")

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(TimeoutError, match="caller's own"):
            webtools.convert(bombs.ENDLESS_HTML)
    finally:
        signal.signal(signal.SIGALRM, before)
    assert webtools.convert(b"<p>Hello.").text == "Hello."


async def test_a_killed_reader_fails_its_own_page_and_is_replaced(web, site):
    call = asyncio.create_task(beside_a_good_page(web, site, bombs.pdf_forms))
    (await asyncio.to_thread(at_work)).kill()
    assert "ended from outside" in (await call).error.message
    pool.readers.close_idle()
    for _ in range(2):  # the second time, it was killed while it waited
        [read] = await web.extract(urls=[site.add("/a", make_pdf(["Hello."]))])
        assert "Hello." in read.text
        [idle] = readers()
        idle.kill()
        until(lambda: has_ended(idle) and idle.num_threads() == 1)  # noqa: B023


async def test_a_reader_that_cannot_start_is_an_error(web, site, monkeypatch):
    monkeypatch.setattr(sys, "executable", os.devnull)
    [bad] = await web.extract(urls=[site.add("/a", "<p>Hello.")])
    assert "could not be started" in bad.error.message


def test_a_reader_ends_with_its_worker(site):
    with closing(Worker(os.environ | {"WEBTOOLS_TIMEOUT": "600"})) as worker:
        worker.begin(1, extract(urls=[bombs.pdf_forms(site)]))
        reader = at_work(worker.process.pid)
        worker.process.kill()
        largest = 0
        with suppress(psutil.NoSuchProcess):
            while not has_ended(reader):
                largest = max(largest, reader.memory_info().rss)
                time.sleep(0.01)
    assert largest < limits.MAX_READER_MEMORY / 2  # so it was not the cap that ended it


async def test_a_cancelled_conversion_spoils_no_other_and_leaves_nothing(web, site):
    def read(word):
        return asyncio.create_task(web.extract(urls=[site.add(f"/{word}", make_pdf([word]))]))

    chance = random.Random(1)
    for number in range(6):
        doomed = read("Doomed")
        await asyncio.sleep(chance.uniform(0, 0.008))
        kept = read(f"Kept{number}")
        await asyncio.sleep(chance.uniform(0, 0.004))
        doomed.cancel()
        assert f"Kept{number}" in (await kept)[0].text
        await asyncio.wait([doomed])
    await asyncio.to_thread(until, lambda: [has_ended(each) for each in readers()] == [False])


def test_workers_on_one_cache_answer_crowds_of_calls_and_keep_no_descriptors(site):
    urls = [
        site.add(f"/{n}", page(f"Page{n}", 20), headers={"Connection": "close"}) for n in range(40)
    ]
    with closing(Worker(os.environ)) as one, closing(Worker(os.environ)) as other:
        descriptors = []
        for offset in (0, 30):
            for number, url in enumerate(urls):
                for worker in (one, other):
                    worker.begin(number, extract(urls=[url], offset=offset))
            for reply in (worker.wait("reply") for worker in (one, other) for _ in urls):
                assert f"Page{reply['id']} says thing 19" in reply["text"]
            one.call(extract(999))  # a turn of its loop, in which the last sockets close
            until(lambda: len(readers(one.process.pid)) == 1)
            descriptors.append(psutil.Process(one.process.pid).num_fds())
    assert max(descriptors) < len(urls) / 2


async def test_memory_holds_only_the_latest_pages(web, site, monkeypatch):
    monkeypatch.setattr(snapshots, "MEMORY_BYTES", 0)
    secret = {"Cache-Control": "no-store"}  # so they are nowhere else
    urls = [site.add(f"/{n}", page("A", 20), headers=secret) for n in range(snapshots.LATEST + 1)]
    for url in urls:
        await web.extract(urls=[url])
    assert "fetched again" not in str(await web.extract(urls=[urls[1]], offset=30))
    assert "fetched again" in str(await web.extract(urls=[urls[0]], offset=30))
