"""Time every front end on loopback, beside pi-web-access and trafilatura. Prints Markdown.

    npm install --prefix .tools/rival --ignore-scripts --legacy-peer-deps pi-web-access@0.48.0
    uv venv .tools/other && uv pip install --python .tools/other --compile-bytecode trafilatura
    python benchmarks/speed.py --pi-web-access .tools/rival --trafilatura .tools/other

The pages come from Debian's python3.11-doc and r-doc-pdf. Each figure is a median of elapsed time,
unless it says CPU, so run this on a quiet machine. It takes about two minutes.
trafilatura refuses loopback addresses, so it gets its page on standard input and fetches nothing.
"""

import argparse
import compileall
import json
import os
import re
import subprocess
import sys
import sysconfig
import time
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from harness import (
    COMMAND,
    PYTHON_DOCS,
    R_DOCS,
    Command,
    Library,
    Mcp,
    Worker,
    cpu_seconds,
    megabytes,
    output,
    serve,
    stand_ins,
    table,
    webtools,
)

NODE = Path(__file__).resolve().parents[1] / ".tools/node/node_modules/.bin/node"
SMALL, USUAL, LARGE = (
    PYTHON_DOCS / f"library/{name}.html" for name in ("getpass", "calendar", "os")
)
QUESTIONS = ("what is returned by default", "which exception is raised", "changed in a version")
# What any command that fetches and parses a page with our libraries must import.
FLOOR = """
import ssl; ssl.SSLContext.set_default_verify_paths = lambda self: None
import asyncio, sqlite3, argparse, aiohttp, ada_url, platformdirs, turbohtml, os; os._exit(0)
"""


def elapsed(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - start) * 1000


def in_turns(works, rounds):
    """The median milliseconds of each. Taking turns spreads a machine's noise evenly."""
    times = [[work() for work in works] for _ in range(rounds)]
    return [median(column) for column in zip(*times, strict=True)]


def ms(value):
    return f"{value:,.{int(value < 20)}f} ms"


def size(file):
    return f"{file.stat().st_size / 1000:,.0f} kB"


def read(front, url, **options):
    return front.call("web_extract", urls=[url], **options)


def ordinary_pages():
    """100 pages, evenly spread over those of 30 to 420 kB in the library reference."""
    pages = sorted(PYTHON_DOCS.glob("library/*.html"))
    pages = [page for page in pages if 30_000 <= page.stat().st_size <= 420_000]
    return [pages[n * len(pages) // 100] for n in range(100)]


class Rival(Mcp):
    """pi-web-access's MCP server, set to fetch by itself and from loopback."""

    def __init__(self, folder, node, home):
        config = {
            "ssrf": {"allowRanges": ["127.0.0.1/32"]},
            "fetchRouting": {"providers": ["http"], "allowRemoteHostedProviders": False},
            "pdf": {"provider": "unpdf"},
        }
        (home / "web-search.json").write_text(json.dumps(config))
        env = {"HOME": str(home), "PI_CODING_AGENT_DIR": str(home)}
        env["NODE_COMPILE_CACHE"] = str(home / "node-cache")
        super().__init__([node, folder / "node_modules/pi-web-access/dist/mcp-cli.js"], env)

    def call(self, name, urls):
        return super().call("fetch_content", url=urls[0])


def warm(start, web):
    """CPU milliseconds a page over 100 pages, and the megabytes held afterwards."""
    with closing(start()) as front:
        read(front, serve(web.private, USUAL))
        before = cpu_seconds(front.pid)
        for page in ordinary_pages():
            assert len(read(front, serve(web.private, page))) > 1000
        return (cpu_seconds(front.pid) - before) * 10, megabytes(front.pid)


def first_page(start, web, *, started=False):
    url, began = serve(web.private, USUAL), time.perf_counter()
    with closing(start()) as front:
        waited = (time.perf_counter() - began) * 1000
        return elapsed(read, front, url) + (0 if started else waited)


def warmed_worker():
    """Pi starts the worker when the model begins a call, which takes it a while to write."""
    worker = Worker()
    worker.send("warm_up")
    time.sleep(0.5)
    return worker


def cached(front, web, page, rounds):
    """Milliseconds to read on, for the first question, and for a later one."""
    times = []
    for _ in range(rounds):
        url = serve(web.public, page)
        offset = re.search(r"offset=(\d+), or", read(front, url, max_chars=1000))[1]
        fetches = len(web.public.requests)
        onward = elapsed(read, front, url, offset=int(offset))
        first, *later = (elapsed(read, front, url, query=question) for question in QUESTIONS)
        assert len(web.public.requests) == fetches
        times.append((onward, first, median(later)))
    return [median(column) for column in zip(*times, strict=True)]


def targets(web, rival, trafilatura):
    rows = []

    def compare(work, ours, theirs, unit=ms):
        rows.append((work, unit(ours), unit(theirs), f"{ours / theirs:.2f}"))

    (cpu, memory), (their_cpu, their_memory) = warm(Worker, web), warm(rival, web)
    compare("A page through a warm worker, CPU (pi-web-access)", cpu, their_cpu)
    compare("Memory after 100 pages (pi-web-access)", memory, their_memory, "{:.0f} MB".format)
    cold = in_turns([partial(first_page, start, web) for start in (Worker, rival)], 7)
    compare("Start and first page (pi-web-access)", *cold)
    starts = (warmed_worker, rival)
    ready = in_turns([partial(first_page, start, web, started=True) for start in starts], 5)
    compare("First page, started beforehand (pi-web-access)", *ready)

    def from_input(*command):
        with USUAL.open("rb") as page:
            return elapsed(output, *command, stdin=page, stderr=subprocess.DEVNULL)

    fetch, ours, theirs, floor, bare = in_turns(
        [
            lambda: elapsed(read, Command(), serve(web.private, USUAL)),
            lambda: from_input(COMMAND, "convert", "-"),
            lambda: from_input(trafilatura, "--markdown"),
            lambda: elapsed(output, sys.executable, "-c", FLOOR),
            lambda: elapsed(output, sys.executable, "-c", ""),
        ],
        9,
    )
    compare("`webtools convert -` (trafilatura, same input)", ours, theirs)
    compare("`webtools extract URL` (trafilatura, without a fetch)", fetch, theirs)
    compare("Floor: Python and the libraries that a fetch needs", floor, theirs)
    compare("Floor: Python alone", bare, theirs)
    with closing(Worker()) as worker:
        onward, _, later = cached(worker, web, USUAL, 9)
    rows += [
        ("Reading on, worker", ms(onward), "", ""),
        ("A second question, worker", ms(later), "", ""),
    ]
    print(f"One page is {USUAL.name} ({size(USUAL)}).\n")
    table(("Work (peer)", "webtools", "Peer", "Ratio"), rows)


def features(front, web, searches=count()):  # noqa: B008 (no search may repeat)
    """Yields the name and the milliseconds of each feature."""
    rounds = 3 if isinstance(front, Command) else 5

    def search(**options):
        words = " ".join(f"word{next(searches)}" for _ in range(8))
        return elapsed(front.call, "web_search", query=words, **options)

    def fresh(file, **options):
        return elapsed(read, front, serve(web.private, file), **options)

    def typical(work, *arguments, times=rounds, **options):
        return median(work(*arguments, **options) for _ in range(times))

    search(read=1)  # the first call's imports are timed in the other table
    yield "Search", typical(search)
    yield "Search, and read 3 short hits", typical(search, read=3)
    for page in (SMALL, USUAL, LARGE):
        yield f"{size(page)} page: first read", typical(fresh, page)
        yield f"{size(page)} page: fetch and question", typical(fresh, page, query=QUESTIONS[0])
        onward, _, later = cached(front, web, page, rounds)
        yield f"{size(page)} page: read on", onward
        yield f"{size(page)} page: second question", later
    yield "PDF of 113 pages", typical(fresh, R_DOCS / "R-intro.pdf", times=3)
    manual = R_DOCS / "refman.pdf"
    yield "PDF of 2,415 pages: page 2,000", typical(fresh, manual, page=2000, times=3)
    if isinstance(front, Worker):
        url, began = serve(web.private, manual), time.perf_counter()
        text = read(front, url, query="fit a generalized linear model")
        cut = " (cut by the deadline)" * ("Not searched yet" in text)
        yield f"PDF of 2,415 pages: question{cut}", (time.perf_counter() - began) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--pi-web-access", type=Path, help="the folder with its node_modules")
    parser.add_argument("--trafilatura", type=Path, help="its virtual environment")
    parser.add_argument("--node", type=Path, default=NODE, help="version 22.19 or later")
    parser.add_argument("--only", choices=("peers", "features"))
    options = parser.parse_args()
    if options.only != "features" and not (options.pi_web_access and options.trafilatura):
        parser.error("give --pi-web-access and --trafilatura, or --only features")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for folder in (*webtools.__path__, sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)
    with stand_ins() as web:
        if options.only != "features":
            rival = partial(Rival, options.pi_web_access, options.node, web.home)
            targets(web, rival, options.trafilatura / "bin/trafilatura")
        if options.only != "peers":
            columns = []
            for start in (Library, Worker, Mcp, Command):
                with closing(start()) as front:
                    columns.append({name: ms(value) for name, value in features(front, web)})
            rows = [(name, *(column.get(name, "") for column in columns)) for name in columns[1]]
            table(("Work", "Library", "Pi worker", "MCP", "Command"), rows)


if __name__ == "__main__":
    main()
