"""Put real workers under stress on loopback. Prints Markdown, and fails if a check does.

    python benchmarks/stress.py [bombs] [calls] [parallel] [cancel] [kill] [sharing] [data] [fuzz]

With no name, all of them run, in about four minutes. `data` needs the evaluation data in ../shared.
"""

import inspect
import json
import os
import random
import re
import sqlite3
import sys
import tarfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import psutil

from harness import (
    COMMAND,
    PYTHON_DOCS,
    R_DOCS,
    Worker,
    family,
    megabytes,
    output,
    serve,
    stand_ins,
    table,
    webtools,
)

# isort: split
# harness has put the tests' folder on the path.
import bombs as served
from pdfs import make_pdf
from pi import extract, page, search, until
from webtools import reading
from webtools.base.folders import cache_folder, state_folder

DATA = Path(__file__).resolve().parents[2] / "shared/data"
UNFORESEEN = re.compile(r"could not be read \(|process stopped|took over")
DEADLINE = 20  # the default of the timeout setting
BATCH_CALLS, CANCEL_ROUNDS, KILL_ROUNDS, DAMAGED_FILES = 1000, 150, 10, 1500
_ids = count(1)


def begin(worker, call):
    worker.begin(number := next(_ids), call)
    return number


def replies(worker, numbers):
    """The reply to each of these calls, in whatever order they come."""
    found = {reply["id"]: reply for reply in (worker.wait("reply") for _ in numbers)}
    worker.seen.clear()
    return [found[number] for number in numbers]


def state(worker):
    """Megabytes, descriptors and threads of the worker and its readers; then the readers."""
    until(lambda: len(family(worker.pid)) <= 2)  # spare readers stay for a few seconds
    processes = family(worker.pid)
    assert all(process.status() != psutil.STATUS_ZOMBIE for process in processes)
    descriptors = sum(process.num_fds() for process in processes)
    threads = sum(process.num_threads() for process in processes)
    return round(megabytes(worker.pid)), descriptors, threads, len(processes) - 1


STATE = ("MB", "Descriptors", "Threads", "Readers")


def mixed(web, seed):
    """Endless calls of every kind, each with a text that its reply must hold."""
    chance = random.Random(seed)
    manual = [file for file in sorted(PYTHON_DOCS.glob("*/*.html")) if file.stat().st_size < 60_000]
    faults = [served.redirects(web.private), served.cut_body(web.private), web.private.url("/no")]
    recent = [serve(web.public, manual[0])]
    for number in count():
        word, site = f"word{seed}x{number}", chance.choice((web.private, web.public))
        match chance.randrange(10):
            case 0:
                yield search(f"{word} {word}b", read=chance.randrange(3)), f"About {word}."
            case 1:
                yield extract(urls=[site.add(f"/{word}", make_pdf([word] * 3))]), word
            case 2:
                yield extract(urls=[site.add(f"/{word}", f"# {word}", "text/markdown")]), word
            case 3:
                good = site.add(f"/{word}", page(word, 50))
                yield extract(urls=[chance.choice(faults), good]), f"{word} says thing 49"
            case 4 | 5:
                recent = [*recent[-30:], serve(site, chance.choice(manual))]
                yield extract(urls=recent[-1:]), f"URL: {recent[-1]}\n<page_text>"
            case 6 | 7:
                url = chance.choice(recent)
                yield extract(urls=[url], query="what is returned"), f"URL: {url}\n"
            case 8:
                url = chance.choice(recent)
                yield extract(urls=[url], offset=100), f"URL: {url}\n<page_text>"
            case 9:
                yield extract(10**9), "There is no result"


def play(worker, calls, at_once=1):
    batch = [next(calls) for _ in range(at_once)]
    numbers = [begin(worker, call) for call, _ in batch]
    for reply, (call, expected) in zip(replies(worker, numbers), batch, strict=True):
        assert expected in reply["text"], (call, reply["text"][:500])


def bombs(web):
    """Each beside a good page, while other calls show how long the worker stops answering."""
    rows = []
    os.environ["WEBTOOLS_TIMEOUT"] = str(DEADLINE)
    for name, bomb in inspect.getmembers(served, inspect.isfunction):
        if list(inspect.signature(bomb).parameters) != ["site"]:
            continue
        urls = [bomb(web.private), web.private.add("/good", page("Good"))]
        with closing(Worker()) as worker:
            worker.call("web_extract", urls=urls[1:])
            began, stall, peak = time.monotonic(), 0, 0
            number = begin(worker, extract(urls=urls))
            while not (done := [m for m in worker.seen if m.get("id") == number and "data" in m]):
                asked = time.monotonic()
                worker.wait("reply", id=begin(worker, extract(10**9)))
                stall = max(stall, time.monotonic() - asked)
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, megabytes(worker.pid))
                time.sleep(0.02)
            seconds = time.monotonic() - began
            bad, good = done[0]["data"]["pages"]
            assert "Good says thing 0" in good["text"] and seconds < DEADLINE + 2, name
            error = bad["error"]
            said = f"{error['kind']}: {error['message']}" if error else "read"
            rows.append((name, f"{seconds:.1f}", f"{stall:.1f}", f"{peak:.0f}", said))
    table(("Bomb", "Seconds", "Longest stall", "Peak MB", "Outcome"), rows)


def calls(web):
    rows, stream = [], mixed(web, 1)
    with closing(Worker()) as worker:
        for batch in range(1, 6):
            began = time.monotonic()
            for _ in range(BATCH_CALLS):
                play(worker, stream)
            each = (time.monotonic() - began) / BATCH_CALLS * 1000
            rows.append((batch * BATCH_CALLS, f"{each:.1f}", *state(worker)))
    table(("Mixed calls", "ms a call", *STATE), rows)


def parallel(web):
    rows, stream = [], mixed(web, 2)
    with closing(Worker()) as worker:
        for at_once in (10, 50, 200):
            began = time.monotonic()
            play(worker, stream, at_once)
            rows.append((at_once, f"{time.monotonic() - began:.1f}", *state(worker)))
    table(("Calls at once", "Seconds", *STATE), rows)


def cancel(web):
    """Of each four calls at once two are cancelled, and the others must not notice."""
    chance, stream, stopped = random.Random(3), mixed(web, 3), 0
    with closing(Worker()) as worker:
        for _ in range(CANCEL_ROUNDS):
            batch = [next(stream) for _ in range(4)]
            numbers = [begin(worker, call) for call, _ in batch]
            for number in numbers[::2]:
                time.sleep(chance.expovariate(200))
                worker.send("cancel", id=number)
            for reply, (call, expected) in zip(replies(worker, numbers), batch, strict=True):
                cancelled = reply["id"] in numbers[::2] and "was cancelled" in reply["text"]
                stopped += cancelled
                assert cancelled or expected in reply["text"], (call, reply["text"][:500])
        table(("Cancelled", "In mid-call", *STATE), [(2 * CANCEL_ROUNDS, stopped, *state(worker))])


def kill(web):
    """Kill the reader, then the worker, at a random moment of a long conversion."""
    chance, waits = random.Random(4), []

    def busy_child(worker):
        number = begin(worker, extract(urls=[serve(web.private, R_DOCS / "R-exts.pdf")]))
        [child] = until(lambda: family(worker.pid)[1:])
        idle = child.cpu_times().user
        until(lambda: child.cpu_times().user > idle + 0.3)  # past its start, and at work
        time.sleep(chance.uniform(0, 0.1))
        return number, child

    for _ in range(KILL_ROUNDS):
        with closing(Worker()) as worker:
            number, child = busy_child(worker)
            child.kill()
            assert "ended from outside" in replies(worker, [number])[0]["text"]
            assert state(worker)[-1] == 0
            _, child = busy_child(worker)
            worker.process.kill()
            began = time.monotonic()
            with suppress(psutil.NoSuchProcess):
                while child.status() != psutil.STATUS_ZOMBIE:  # now the system's to collect
                    time.sleep(0.005)
            waits.append(time.monotonic() - began)
    header = ("Readers killed", "Workers killed", "Longest life of an orphan")
    table(header, [(KILL_ROUNDS, len(waits), f"{max(waits):.2f} s")])


def sharing(web):
    """Three workers and three runs of commands use one cache and one numbers file."""
    urls = [web.public.add(f"/shared{n}", page(f"Shared{n}", 300)) for n in range(40)]
    meanings = {}

    def work(seed):
        with closing(Worker()) as worker:
            for n in random.Random(seed).choices(range(40), k=200):
                assert f"Shared{n} says" in worker.call("web_extract", urls=[urls[n]], offset=99)

    def command(seed):
        for n in random.Random(seed).sample(range(40), 10):
            [first] = json.loads(output(COMMAND, "extract", urls[n], "--json"))["pages"]
            assert meanings.setdefault(first["number"], n) == n
            assert f"Shared{n} says" in output(COMMAND, "extract", str(first["number"]))

    before = len(web.public.requests)
    with ThreadPoolExecutor(6) as pool:
        for job in [pool.submit(work if seed % 2 else command, seed) for seed in range(6)]:
            job.result()
    assert len(set(meanings.values())) == len(meanings)
    for file in (cache_folder() / "cache.sqlite", state_folder() / "numbers.sqlite"):
        with closing(sqlite3.connect(file)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    fetches = len(web.public.requests) - before
    table(("Processes at once", "Reads", "Pages", "Fetches"), [(6, 660, 40, fetches)])


def files():
    for file in sorted(DATA.rglob("*")):
        if file.suffix in (".html", ".pdf"):
            yield file.name, file.read_bytes()
        elif file.name.endswith(".tar.xz"):
            with tarfile.open(file, "r|xz") as archive:
                for member in archive:
                    if member.name.endswith((".html", ".pdf")):
                        yield member.name, archive.extractfile(member).read()


def data(web):
    """Every saved page must convert, or fail as foreseen."""
    outcomes, slowest = Counter(), 0
    for name, content in files():
        began = time.monotonic()
        try:
            document = webtools.convert(content, f"https://example.com/{name}")
            outcome = "read" if document.markdown.strip() else "read, with no main text"
            document.focus("what is the price")
        except webtools.WebError as error:
            assert not UNFORESEEN.search(error.message), name
            outcome = f"{error.kind}: {error.message.partition('. ')[0]}"
        outcomes[Path(name).suffix, outcome] += 1
        slowest = max(slowest, time.monotonic() - began)
    assert outcomes, f"{DATA} holds no pages"
    table(("Files", "Outcome", "Count"), [(*key, number) for key, number in outcomes.most_common()])
    print(f"The slowest took {slowest:.1f} s.\n")


def fuzz(web):
    """Real files with pieces dropped, repeated and swapped must convert, or fail as foreseen."""
    chance, outcomes = random.Random(5), Counter()
    root = Path(__file__).resolve().parents[1]
    pages = [*PYTHON_DOCS.glob("*/*.html"), *root.glob("tests/pages/*.html")]
    notes = [file.read_text("utf-8") for file in sorted(root.glob("docs/*.md"))]
    cells = [{"cell_type": kind, "source": ["# A\n", "b"]} for kind in ("markdown", "code")]
    cells[1]["outputs"] = [{"output_type": "display_data", "data": {"text/plain": ["1"]}}]
    samples = {
        "html": [file.read_bytes() for file in sorted(pages) if file.stat().st_size < 40_000],
        "md": [text.encode() for text in notes],
        "ipynb": [json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}).encode()],
        "pdf": [make_pdf([text[:2000].encode("ascii", "ignore").decode()] * 2) for text in notes],
    }
    for suffix, originals in samples.items():
        for number in range(DAMAGED_FILES):
            pieces = re.findall(rb'<[^<>]*>|"[^"\n]*"|\w+|\W', chance.choice(originals))
            for _ in range(chance.randint(1, 2 + len(pieces) // 50)):
                at, others = chance.randrange(len(pieces)), chance.choice(pieces)
                pieces[at] = chance.choice((b"", others, others * 9, b"9999", chance.randbytes(1)))
            try:
                document = webtools.convert(b"".join(pieces), f"https://example.com/a.{suffix}")
            except webtools.WebError as error:
                assert not UNFORESEEN.search(error.message), number
                outcomes[suffix, error.kind] += 1
                continue
            offset = chance.randrange(len(document.whole.text) or 1)
            assert len(reading.read_on(document, 900, offset=offset).text) <= 900, number
            assert len(document.focus(document.text[offset:][:30] + " a", 900)) <= 900, number
            outcomes[suffix, "read"] += 1
    table(("Damaged files", "Outcome", "Count"), [(*key, n) for key, n in outcomes.items()])


if __name__ == "__main__":
    every = bombs, calls, parallel, cancel, kill, sharing, data, fuzz
    runs = {run.__name__: run for run in every}
    if not set(sys.argv[1:]) <= set(runs):
        sys.exit(__doc__)
    for name in sys.argv[1:] or runs:
        with stand_ins() as stand_in:
            runs[name](stand_in)
