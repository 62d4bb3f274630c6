"""The worker's protocol, on a real process."""

import os
import random
import re

import pytest

from pdfs import make_pdf
from pi import SHELL, Held, dummy_browser, extract, loopback_settings, page, search, until
from worker import Worker


@pytest.fixture
def start(site):
    workers = []

    def start(records=(), **options):
        workers.append(Worker(os.environ | loopback_settings(site), records, **options))
        return workers[-1]

    yield start
    for worker in workers:
        worker.close()


def test_a_reply_has_a_row_for_each_hit_or_page(start, site):
    worker = start()
    worker.send("warm_up")
    site.add("/long", page("Long", paragraphs=600))
    hit, _ = worker.call(search("long gone"))["rows"]
    assert hit == {"number": 1, "label": "long", "note": f"{site.host}/long", "failed": False}
    site.add("/gone", "Gone", status=410)
    reply = worker.call(extract(1, 2))
    read, gone = reply["rows"]
    assert re.match(r"[\d,]+ of [\d,]+ characters", read["note"]) and not reply["failed"]
    assert gone["failed"] and "410" in gone["note"]
    assert worker.call(extract(2))["failed"]


def test_rows_say_what_happened(start, site):
    worker = start()

    def note(call):
        [row] = worker.call(call)["rows"]
        return row["note"]

    sheets = [f"Sheet {n} tells of the harbour, and of the ships in it." for n in range(400)]
    book = site.add("/book.pdf", make_pdf(sheets), "application/pdf")
    assert re.fullmatch(r"[\d,]{3,6} characters from a 400-page PDF", note(extract(urls=[book])))

    manual = site.add("/docs/manual.html", page("Manual", paragraphs=600))
    sure = note(extract(urls=[manual], query='"thing 77,"'))
    assert re.match(r"passages found · [\d,]+ of [\d,]+ characters", sure)
    assert note(extract(urls=[manual], query="zebra")).startswith("no match")
    assert note(search("lighthouse", read=1)).startswith("passages found")

    site.add("/docs/", f'{page("Contents", 5)}<a href="manual.html">Manual</a>')
    lost = note(extract(urls=[site.url("/docs/manuals.html")]))
    assert "404" in lost and lost.startswith("1 page suggested")


def test_a_no_to_the_browser_starts_nothing_and_outlives_the_worker(start, site, home, monkeypatch):
    started = dummy_browser(home / "bin")
    monkeypatch.setenv("PATH", str(home / "bin"))
    first = start(can_ask=True)
    first.begin(1, extract(urls=[site.add("/one", SHELL), site.add("/two", SHELL)]))
    assert "scripts" in first.wait("ask")["question"]
    first.send("answer", id=1, choice="No")
    assert first.wait("reply")["failed"]

    second = start(first.records(), can_ask=True)
    for worker in (first, second):
        assert "scripts" in worker.call(extract(urls=[site.add("/three", SHELL)]))["text"]
    assert [message["type"] for message in first.seen + second.seen].count("ask") == 1
    assert not started.exists()


def test_odd_text_passes_both_ways(start, site):
    worker = start()
    url = site.add("/odd", "naïve\u2028日本語 🙂\n", "text/plain; charset=utf-8")
    assert "日本語 🙂" in worker.call(extract(urls=[url], query="日本語\u2028\ud83d"))["text"]
    for arguments in (None, [], "text", {"urls": ["\ud83d"]}, {"urls": {"a": 1}}):
        reply = worker.call(("web_extract", arguments))
        assert reply["failed"] and "fault" not in reply["text"], reply


def test_every_number_is_recorded_before_it_is_shown_whatever_is_cancelled(start, site):
    chance, worker = random.Random(1), start()
    for n in range(60):
        links = "".join(f'<p>See <a href="/to/{n}/{i}">this other page</a>.</p>' for i in range(3))
        url = site.add(f"/page/{n}", f"<!doctype html><title>Page</title>{links}")
        worker.begin(n, extract(urls=[url]))
        if chance.random() < 0.4:
            worker.send("cancel", id=chance.randint(max(n - 3, 0), n))
        if n % 4 == 3:
            worker.wait("reply")
    for _ in range(45):
        worker.wait("reply")

    recorded, replies = {}, []
    for message in worker.seen:
        if message["type"] == "record":
            for number, url, _ in message["record"]["numbers"]["numbers"]:
                assert recorded.setdefault(number, url) == url
        elif message["type"] == "reply":
            replies.append(message)
            shown = re.findall(r"(?:\[Result |\(@)(\d+)", message["text"])
            assert set(map(int, shown)) <= recorded.keys()
    assert sorted(reply["id"] for reply in replies) == list(range(60))
    assert 0 < sum(reply["failed"] for reply in replies) < 40

    worker.process.kill()
    [row] = start(worker.records()).call(search("new"))["rows"]
    assert row["number"] == max(recorded) + 1


def test_the_end_of_input_ends_the_worker_and_its_calls(start, site):
    site.routes["/held"] = held = Held()
    worker = start()
    worker.begin(1, extract(urls=[site.url("/held")]))
    until(held.reached.is_set)
    assert worker.close() == 0
    until(held.left.is_set)
