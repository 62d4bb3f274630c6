"""Costly pages, killed processes and crowds of calls. benchmarks/stress.py does this at length."""

import asyncio
import os
import random
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

import bombs
import webtools
from pdfs import make_pdf
from pi import extract, page, until
from test_worker import Worker
from webtools import WebError, child, conversion
from webtools.base.store import Cache
from webtools.snapshots import MEMORY_PAGES, Snapshot, Snapshots

_strangers = set()  # processes that earlier tests have left


@pytest.fixture
async def web():
    child.close_idle()
    _strangers.update(psutil.Process().children())
    async with webtools.Session() as session:
        yield session


def converters(pid=None):
    """Running ones, and those that have ended but were not collected."""
    return [process for process in psutil.Process(pid).children() if process not in _strangers]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def at_work(pid=None):
    """The converter, once it is well past its start."""
    return until(lambda: [c for c in converters(pid) if c.cpu_times().user > 0.3])[0]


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


@pytest.mark.parametrize("bomb", [bombs.drip, bombs.paragraphs, bombs.pdf_stream, bombs.pdf_forms])
async def test_the_deadline_ends_a_bomb_and_its_converter(web, site, bomb, monkeypatch):
    await web.extract(urls=[site.add("/first", "<p>The imports are done.")])
    monkeypatch.setenv("WEBTOOLS_TIMEOUT", "0.5")
    assert (await beside_a_good_page(web, site, bomb)).error.kind == "timeout"
    assert not converters()


def test_only_html_that_may_be_costly_needs_the_child():
    link = f"<A title='>' href = \"{'y>' * 50_000}\">".encode()
    assert not conversion.needs_child("html", b"<p><a href=x>It's</a> <b>fine</b>." * 5000)
    assert not conversion.needs_child("html", link + b"<p>x" * 10)
    assert conversion.needs_child("html", link + b"<p>x" * 5000)


def test_a_text_of_too_many_blocks_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(conversion, "MAX_BLOCKS", 3)
    assert not webtools.convert(b"<p>a<p>b<p>c").notes
    document = webtools.convert(b"<p>a<p>b<p>c<p>d")
    assert document.text.split() == ["a", "b", "c"] and "cut after 3" in document.notes[0]


def test_the_library_stops_a_conversion_at_its_timeout():
    with pytest.raises(WebError, match=r"took over 0\.3 s") as raised:
        webtools.convert(b"<p>x" * 260_000, timeout=0.3)
    assert raised.value.kind == "timeout"


async def test_a_killed_converter_fails_its_own_page_and_is_replaced(web, site):
    call = asyncio.create_task(beside_a_good_page(web, site, bombs.pdf_forms))
    (await asyncio.to_thread(at_work)).kill()
    assert "ended from outside" in (await call).error.message and not converters()
    for _ in range(2):  # the second time, it was killed while it waited
        [read] = await web.extract(urls=[site.add("/a", make_pdf(["Hello."]))])
        assert "Hello." in read.text
        [idle] = converters()
        idle.kill()
        until(lambda: has_ended(idle) and idle.num_threads() == 1)  # noqa: B023


async def test_a_converter_that_cannot_start_fails_its_own_page(web, site, monkeypatch):
    monkeypatch.setattr(sys, "executable", os.devnull)
    bad = await beside_a_good_page(web, site, lambda _: site.add("/a", make_pdf(["Hello."])))
    assert "could not be started" in bad.error.message


def test_a_converter_ends_with_its_worker(site):
    with closing(Worker(os.environ | {"WEBTOOLS_TIMEOUT": "600"})) as worker:
        worker.begin(1, extract(urls=[bombs.pdf_forms(site)]))
        converter = at_work(worker.process.pid)
        worker.process.kill()
        largest = 0
        with suppress(psutil.NoSuchProcess):
            while not has_ended(converter):
                largest = max(largest, converter.memory_info().rss)
                time.sleep(0.01)
    assert largest < child.MAX_MEMORY / 2  # so it was not the cap that ended it


async def test_a_cancelled_conversion_spoils_no_other_and_leaves_nothing(web, site):
    def read(word):
        return asyncio.create_task(web.extract(urls=[site.add(f"/{word}", make_pdf([word]))]))

    chance = random.Random(1)
    for number in range(12):
        doomed = read("Doomed")
        await asyncio.sleep(chance.uniform(0, 0.008))
        kept = read(f"Kept{number}")
        await asyncio.sleep(chance.uniform(0, 0.004))
        doomed.cancel()
        assert f"Kept{number}" in (await kept)[0].text
        await asyncio.wait([doomed])
    assert [has_ended(process) for process in converters()] == [False]


def test_workers_on_one_cache_answer_crowds_of_calls_and_keep_no_descriptors(site):
    urls = [
        site.add(f"/{n}", page(f"Page{n}", 20), headers={"Connection": "close"}) for n in range(40)
    ]
    with closing(Worker(os.environ)) as one, closing(Worker(os.environ)) as other:
        descriptors = []
        for offset in (0, 30, 0):
            for number, url in enumerate(urls):
                for worker in (one, other):
                    worker.begin(number, extract(urls=[url], offset=offset))
            for reply in (worker.wait("reply") for worker in (one, other) for _ in urls):
                assert f"Page{reply['id']} says thing 19" in reply["text"]
            one.call(extract(999))  # a turn of its loop, in which the last sockets close
            descriptors.append(psutil.Process(one.process.pid).num_fds())
    assert max(descriptors) < len(urls) / 2


def test_memory_holds_only_the_latest_pages():
    snapshots, held = Snapshots(Cache()), []
    for number in range(2 * MEMORY_PAGES):
        held.append(Snapshot(f"u{number}", webtools.convert(b"Short."), b"", [], [], True))
        snapshots.put(held[-1].url, held[-1], 0)
    latest, oldest = (snapshots.get(held[at].url, held[at].digest) for at in (-1, 0))
    assert latest is held[-1] and oldest is not held[0] and oldest.document.text == "Short."
