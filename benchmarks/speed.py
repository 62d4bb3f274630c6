"""Time every front end on loopback, beside the peers. Saves results/speed.json.

    npm install --prefix .tools/rival --ignore-scripts --legacy-peer-deps pi-web-access@0.48.0
    uv venv .tools/other && uv pip install --python .tools/other --compile-bytecode trafilatura
    npm install --prefix .tools/openapi @octokit/openapi
    python benchmarks/speed.py [peers] [features] [--earlier WEBTOOLS]

`--earlier` is the command of another release of webtools, to be timed beside this one. Figures are
elapsed time, unless they say CPU, so run this on a quiet machine. It takes about five minutes.
trafilatura refuses loopback addresses, so it gets its page on standard input and fetches nothing.
"""

import argparse
import compileall
import json
import os
import re
import subprocess
import sysconfig
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from statistics import fmean, median

from harness import (
    COMMAND,
    PYTHON_DOCS,
    R_DOCS,
    Command,
    Library,
    Mcp,
    Rival,
    Worker,
    cpu_seconds,
    megabytes,
    output,
    serve,
    stand_ins,
    table,
    webtools,
)
from manuals import DATA, ROOT, rows, served, unpacked

RESULTS = ROOT / "benchmarks/results/speed.json"
TRAFILATURA = ROOT / ".tools/other/bin/trafilatura"
OPENAPI = ROOT / ".tools/openapi/node_modules/@octokit/openapi/generated/api.github.com.json"
SMALL, USUAL, LARGE = (
    PYTHON_DOCS / f"library/{name}.html" for name in ("getpass", "calendar", "os")
)
QUESTIONS = ("what is returned by default", "which exception is raised", "changed in a version")
PDF_QUESTION = "fit a generalized linear model"
SITE_QUESTIONS = ("temporary directory", "parse a date", "queue timeout", "zip file password")
PAGES_A_MANUAL = 11
USUAL_BYTES = range(30_000, 420_000)


def elapsed(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - start) * 1000


def in_turns(works, rounds):
    """The median milliseconds of each. Taking turns spreads a machine's noise evenly."""
    times = [[work() for work in works.values()] for _ in range(rounds)]
    return dict(zip(works, map(median, zip(*times, strict=True)), strict=True))


def read(front, url, **options):
    return front.call("web_extract", urls=[url], **options)


def ordinary_pages():
    """About 100 pages of usual size, evenly spread over nine manuals."""
    chosen = []
    for manual in dict.fromkeys(
        (r["package"], r["root"]) for r in rows(DATA / "sites/questions.tsv")
    ):
        pages = sorted(unpacked(*manual).rglob("*.html"))
        pages = [page for page in pages if page.exists() and page.stat().st_size in USUAL_BYTES]
        chosen += [pages[n * len(pages) // PAGES_A_MANUAL] for n in range(PAGES_A_MANUAL)]
    return chosen


def release(command):
    """The MCP server of a release of webtools, with stored files of its own."""
    folder = tempfile.mkdtemp(dir=os.environ["HOME"])
    return Mcp((command, "mcp"), os.environ | {"XDG_STATE_HOME": folder, "XDG_CACHE_HOME": folder})


def warm_pages(servers, web):
    """Every server reads each page in turn, through MCP."""
    pages = ordinary_pages()
    with ExitStack() as stack:
        fronts = {name: stack.enter_context(closing(start())) for name, start in servers.items()}
        for front in fronts.values():
            for page in (SMALL, USUAL, LARGE):
                read(front, serve(web.private, page))
        before = {name: cpu_seconds(front.pid) for name, front in fronts.items()}
        times = {name: [] for name in fronts}
        for page in pages:
            for name, front in fronts.items():
                times[name].append(elapsed(read, front, serve(web.private, page)))
                time.sleep(0.05)  # so that no server's work after its reply slows the next
        cpu = {name: cpu_seconds(front.pid) - before[name] for name, front in fronts.items()}
        return {
            "A manual's page through MCP, mean ms": {n: fmean(each) for n, each in times.items()},
            "The same, median ms": {name: median(each) for name, each in times.items()},
            "The same, mean ms of CPU": {name: 1000 * cpu[name] / len(pages) for name in cpu},
            f"MB after {len(pages)} pages": {
                n: megabytes(front.pid) for n, front in fronts.items()
            },
        }


def first_call(start, call, *, rest=None):
    """With `rest`, the server starts so many seconds ahead. Otherwise its start counts."""
    began = time.perf_counter()
    with closing(start()) as front:
        waited = (time.perf_counter() - began) * 1000
        time.sleep(rest or 0)
        return elapsed(call, front) + (0 if rest else waited)


def from_input(*command):
    with USUAL.open("rb") as page:
        return elapsed(output, *command, stdin=page, stderr=subprocess.DEVNULL)


def second_site_search():
    with served(PYTHON_DOCS) as site, closing(Mcp()) as front:
        front.call("web_search", query="first search", site=site.url)
        before = cpu_seconds(front.pid)
        for question in SITE_QUESTIONS:
            front.call("web_search", query=question, site=site.url, read=3)
        return 1000 * (cpu_seconds(front.pid) - before) / len(SITE_QUESTIONS)


def peers(web, earlier):
    commands = {"webtools": COMMAND} | ({"earlier": earlier} if earlier else {})
    ours = {name: partial(release, command) for name, command in commands.items()}
    servers = ours | {"peer": partial(Rival, web.home)}

    def page(front):
        read(front, serve(web.private, USUAL))

    def question(front):
        text = read(front, serve(web.private, R_DOCS / "refman.pdf"), query=PDF_QUESTION)
        assert "Not searched yet" not in text

    def fetch(command):
        return elapsed(output, command, "extract", serve(web.private, USUAL))

    def first(starts, call, **options):
        return {name: partial(first_call, start, call, **options) for name, start in starts.items()}

    other = {"peer": partial(from_input, TRAFILATURA, "--markdown")}
    converting = {
        name: partial(from_input, each, "convert", "-") for name, each in commands.items()
    }
    fetching = {name: partial(fetch, command) for name, command in commands.items()}
    return warm_pages(servers, web) | {
        "An MCP server's start and first page, ms": in_turns(first(servers, page), 5),
        "Its first page a second after the start, ms": in_turns(first(servers, page, rest=1), 5),
        "convert from a new process, ms": in_turns(converting | other, 15),
        "extract from a new process, ms": in_turns(fetching, 9),
        "A first question to 2,415 pages, ms": in_turns(first(ours, question, rest=1), 3),
        "A later search in one site, ms of CPU": {"webtools": second_site_search()},
    }


def cached(front, web, page, rounds):
    """Milliseconds to read on, and for a second question."""
    times = []
    for _ in range(rounds):
        url = serve(web.public, page)
        offset = re.search(r"offset=(\d+), or", read(front, url, max_chars=1000))[1]
        fetches = len(web.public.requests)
        onward = elapsed(read, front, url, offset=int(offset))
        _, *later = (elapsed(read, front, url, query=question) for question in QUESTIONS)
        assert len(web.public.requests) == fetches
        times.append((onward, median(later)))
    return [median(column) for column in zip(*times, strict=True)]


def each_feature(front, web, searches=count()):  # noqa: B008 (no search may repeat)
    """Yields the name and the milliseconds of each feature."""

    def search():
        words = " ".join(f"word{next(searches)}" for _ in range(8))
        return elapsed(front.call, "web_search", query=words)

    def fresh(file, copies=1, **options):
        urls = [serve(web.private, file) for _ in range(copies)]
        return elapsed(front.call, "web_extract", urls=urls, **options)

    def typical(work, *arguments, **options):
        return median(work(*arguments, **options) for _ in range(3))

    fresh(SMALL, query=QUESTIONS[0])  # the first call's imports are timed among the peers
    yield "Search (a stand-in)", typical(search)
    for page in (SMALL, USUAL, LARGE):
        yield f"{page.stat().st_size // 1000} kB page", typical(fresh, page)
    yield "The 91 kB page with a question", typical(fresh, USUAL, query=QUESTIONS[0])
    yield "Five such pages", typical(fresh, USUAL, copies=5)
    onward, later = cached(front, web, USUAL, 3)
    yield "Reading on", onward
    yield "A second question", later
    with served(PYTHON_DOCS) as site:
        ask = partial(elapsed, front.call, "web_search", site=site.url, read=3)
        first, *later = (ask(query=question) for question in SITE_QUESTIONS)
        yield "Site search (Python's manual), first", first
        yield "Site search, later", median(later)
        urls = [f"{site.url}library/os-path.html", serve(web.private, SMALL)]
        yield "A wrong address there", elapsed(front.call, "web_extract", urls=urls)
    yield "13 MB of OpenAPI, question", fresh(OPENAPI, query="create a pull request")
    yield "113-page PDF", typical(fresh, R_DOCS / "R-intro.pdf")
    yield "2,415-page PDF, page 2,000", fresh(R_DOCS / "refman.pdf", page=2000)
    yield "2,415-page PDF, question", fresh(R_DOCS / "refman.pdf", query=PDF_QUESTION)


def features(web, _):
    figures = {}
    for name, start in {
        "library": Library,
        "Pi worker": Worker,
        "MCP": Mcp,
        "command": Command,
    }.items():
        with closing(start()) as front:
            for feature, value in each_feature(front, web):
                figures.setdefault(feature, {})[name] = value
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", default=["peers", "features"])
    parser.add_argument("--earlier")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for folder in (*webtools.__path__, sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for part in options.parts:
        with stand_ins() as web:
            os.environ["WEBTOOLS_ALLOW_HOSTS"] = "127.0.0.1"
            figures = {"peers": peers, "features": features}[part](web, options.earlier)
        results[part] = {
            work: {name: round(value, 1) for name, value in row.items()}
            for work, row in figures.items()
        }
        names = list(dict.fromkeys(name for row in figures.values() for name in row))
        lines = [(work, *(row.get(n, "") for n in names)) for work, row in results[part].items()]
        table(("Work", *names), lines)
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
