"""Facts found and time taken on sites that need scripts, beside Playwright on the same browser.

    python benchmarks/browser.py DATA SITES

DATA is the folder with facts.tsv and serve.py, and SITES is what its build.sh wrote (Storybook
needs Node 22). Needs playwright, but none of its browsers. It runs in a network namespace with
only loopback, takes about two minutes, and writes results/browser.json.

Warm: one call, with the browser running. Cold: a new process that starts the browser and reads one
page. Our times include the conversion to text; Playwright's end when it has the HTML. Playwright
runs without a sandbox or a guard, and its warm tab is opened beforehand, like ours; "warm_new_tab"
adds the time for that.
"""

import asyncio
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from statistics import median

from playwright.async_api import TimeoutError as NeverIdle
from playwright.async_api import async_playwright

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import namespace
import webtools
from webtools.browser import programs

RESULTS = Path(__file__).parent / "results" / "browser.json"
PORT, LATENCY_MS = 8123, 40
FROM_SOURCE = ("docsify", "docsify4", "swagger", "redoc", "scalar", "rapidoc")
IDLE_LIMIT_MS = 5000  # in place of Playwright's 30 s, since one site is never idle
PAUSE = 0.4  # seconds between two turns, in which each side tidies up

COLD_PLAYWRIGHT = f"""
import sys
from contextlib import suppress
from playwright.sync_api import TimeoutError, sync_playwright
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=sys.argv[2]).new_page()
    with suppress(TimeoutError):
        page.goto(sys.argv[1], wait_until="networkidle", timeout={IDLE_LIMIT_MS})
    print(len(page.content()), flush=True)
"""


def words(text):
    return " ".join(text.replace("`", "").split())


async def ours(web, url):
    start = time.perf_counter()
    page = (await web.extract(urls=[url], max_chars=100_000)).pages[0]
    return {"warm": time.perf_counter() - start}, page.text


async def theirs(browser, url):
    start = time.perf_counter()
    context = await browser.new_context()
    tab = await context.new_page()
    opening = time.perf_counter() - start
    await asyncio.sleep(PAUSE)
    start = time.perf_counter()
    with suppress(NeverIdle):
        await tab.goto(url, wait_until="networkidle", timeout=IDLE_LIMIT_MS)
    seconds, frames = 0, []
    for frame in tab.frames:
        frames.append(await frame.content())
        seconds = seconds or time.perf_counter() - start
    await context.close()
    texts = []
    for html in frames:  # frames too, and with menus, so that our converter costs it no fact
        with suppress(webtools.WebError):
            texts.append(webtools.convert(html.encode(), url, "text/html").as_text(full=True))
    return {"warm": seconds, "warm_new_tab": opening + seconds}, "\n".join(texts)


def until_output(*command):
    """The seconds until a new process prints. Its tidying up afterwards is not counted."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        seconds = time.perf_counter() - start
        process.stdout.read()
    return seconds


async def warm(pages, rows):
    async with webtools.Session() as web, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=programs.installed())
        readers = {"webtools": (ours, web), "playwright": (theirs, browser)}
        for read, reader in readers.values():  # to start everything
            await read(reader, next(url for site, url in pages if site == "lit"))
        for (site, url), facts in pages.items():
            row = rows[site, url]
            for name, (read, reader) in readers.items():
                await asyncio.sleep(PAUSE)
                times, text = await read(reader, url)
                row[name] = times | {"facts": sum(fact in words(text) for fact in facts)}


def cold(pages, rows):
    for site, url in pages:
        if site not in FROM_SOURCE:
            row, browser = rows[site, url], programs.installed()
            row["webtools"]["cold"] = until_output("-m", "webtools", "extract", url)
            row["playwright"]["cold"] = until_output("-c", COLD_PLAYWRIGHT, url, browser)


def summary(pages, rows):
    """The facts of all pages, and the median seconds of those kinds that all of them have."""
    result = {"pages": len(rows), "facts": sum(len(pages[page]) for page in rows)}
    for name in "webtools", "playwright":
        turns = [row[name] for row in rows.values()]
        result[name] = {"facts": sum(turn["facts"] for turn in turns)}
        for kind in "warm", "warm_new_tab", "cold":
            if all(kind in turn for turn in turns):
                result[name][kind] = round(median(turn[kind] for turn in turns), 3)
    result["ratio"] = {
        kind: round(result["webtools"][kind.removesuffix("_new_tab")] / seconds, 2)
        for kind, seconds in result["playwright"].items()
        if kind != "facts"
    }
    return result


def measure(data):
    pages, rows = defaultdict(list), defaultdict(dict)
    with (data / "facts.tsv").open() as file:
        for fact in csv.DictReader(file, delimiter="\t"):
            pages[fact["site"], f"http://127.0.0.1:{PORT}{fact['path']}"].append(fact["text"])
    asyncio.run(warm(pages, rows))

    cold(pages, rows)
    browser = subprocess.run([programs.installed(), "--version"], capture_output=True, text=True)
    return {
        "browser": browser.stdout.strip(),
        "playwright": version("playwright"),
        "cores": os.cpu_count(),
        "load": round(os.getloadavg()[0], 1),
        "latency_ms": LATENCY_MS,
        "from_source": summary(pages, {p: r for p, r in rows.items() if p[0] in FROM_SOURCE}),
        "in_browser": summary(pages, {p: r for p, r in rows.items() if p[0] not in FROM_SOURCE}),
        "all": summary(pages, rows),
        "pages": {
            url.partition(str(PORT))[2]: {
                f"{name} {kind}": round(value, 2)
                for name, turn in row.items()
                for kind, value in turn.items()
            }
            for (_, url), row in rows.items()
        },
    }


def main(data, sites):
    if not os.environ.get("IN_NAMESPACE"):
        command = namespace.confined(sys.executable, *sys.argv)
        os.execvpe(command[0], command, os.environ | {"IN_NAMESPACE": "1"})
    assert namespace.is_inside()
    for name in list(os.environ):
        if name.startswith(("WEBTOOLS_", "XDG_")) or name.upper().endswith("_PROXY"):
            del os.environ[name]
    serve = [sys.executable, data / "serve.py", sites, str(PORT), str(LATENCY_MS)]
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(serve, stderr=subprocess.DEVNULL) as server,
    ):
        os.environ.update(
            HOME=home,
            WEBTOOLS_BROWSER="auto",
            WEBTOOLS_ALLOW_HOSTS="127.0.0.1,localhost",
            WEBTOOLS_MAX_CHARS="100000",
        )
        try:
            result = measure(data)
        finally:
            server.kill()
    RESULTS.write_text(json.dumps(result, indent=1) + "\n")
    print(json.dumps({key: value for key, value in result.items() if key != "pages"}, indent=1))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
