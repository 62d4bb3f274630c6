"""Three agents make twenty searches each against a stand-in for DuckDuckGo on loopback.

    python benchmarks/search_simulation.py

Time is not scaled, so this takes about four minutes. Each agent is a process; the cases run side
by side, each with its own server and home folder.
"""

import asyncio
import importlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from duckduckgo import BLOCK_PAGE, results_page
from servers import Site

AGENTS, SEARCHES = 3, 20
THINKING = 2  # seconds between an agent's searches
LATENCY = 0.5  # seconds that a stand-in takes to reply
REST = 120  # a request this soon after a block counts as sent during a rest
# More than `most` requests in `window` seconds begin a block of `length`; a request renews it.
STAND_INS = {
    # Lets requests 2.3 s apart pass, and blocks the seventh of those 1.4 s apart.
    "blocks bursts": {"most": 6, "window": 10, "length": 90},
    # As some users report: a lock-out after five searches, at any pace.
    "blocks the sixth search": {"most": 5, "window": 600, "length": 600},
}
CLIENTS = {"no pacing": "", "webtools": "duckduckgo", "webtools with Exa": "duckduckgo,exa"}
EXA = {"result": {"content": [{"text": "Title: A page\nURL: https://example.org/\nText: Words"}]}}


class StandIn:
    def __init__(self, most, window, length):
        self.most, self.window, self.length = most, window, length
        self.arrivals, self.blocks, self.blocked_until, self.during_rest = [], [], 0, 0
        self.lock = threading.Lock()

    def __call__(self, handler):
        with self.lock:
            now = time.monotonic()
            self.arrivals.append(now)
            self.during_rest += any(0 < now - block < REST for block in self.blocks)
            recent = sum(now - arrival < self.window for arrival in self.arrivals)
            if blocked := recent > self.most or now < self.blocked_until:
                self.blocked_until = now + self.length
                self.blocks.append(now)
        time.sleep(LATENCY)
        page = results_page([("A page", "https://example.org/", "Words")])
        handler.reply(BLOCK_PAGE if blocked else page, status=202 if blocked else 200)


def exa(handler):
    time.sleep(LATENCY)
    handler.reply(json.dumps(EXA), "application/json")


async def agent(name):
    """Print, for each search, whether it was answered and how long it took."""
    from webtools import search
    from webtools.base import errors, settings, store
    from webtools.net.client import Client

    client, chosen = Client(), settings.load()
    searcher = search.Searcher(client, store.Cache())
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for module in ("turbohtml", "webtools.net.transport"):  # start-up is not waiting
        importlib.import_module(module)
    for number in range(SEARCHES):
        text, started = f"{name}{number}", time.monotonic()
        if not os.environ["WEBTOOLS_PROVIDERS"]:
            with direct.open(chosen.duckduckgo_url, f"q={text}".encode()) as reply:
                answered = reply.status == 200
        else:
            try:
                answered = bool((await searcher.search(search.Query(text), chosen)).hits)
            except errors.WebError:
                answered = False
        print(json.dumps([answered, time.monotonic() - started]))
        await asyncio.sleep(THINKING)
    await client.close()


def case(stand_in, client):
    with Site() as site, tempfile.TemporaryDirectory() as home:
        duckduckgo = StandIn(**STAND_INS[stand_in])
        site.routes.update({"/duckduckgo": duckduckgo, "/exa": exa})
        environment = {
            "HOME": home,
            "NO_PROXY": "*",
            "WEBTOOLS_PROVIDERS": CLIENTS[client],
            "WEBTOOLS_DUCKDUCKGO_URL": site.url("/duckduckgo"),
            "WEBTOOLS_EXA_URL": site.url("/exa"),
        }

        def run(number):
            command = [sys.executable, __file__, f"agent{number}-"]
            return subprocess.check_output(command, env=environment).splitlines()

        with ThreadPoolExecutor(AGENTS) as pool:
            rows = [json.loads(line) for lines in pool.map(run, range(AGENTS)) for line in lines]
    answered, waits = zip(*rows, strict=True)
    sent = len(duckduckgo.arrivals)
    return (
        f"| {stand_in} | {client} | {sum(answered)} of {len(rows)} "
        f"| {sent} + {len(site.requests) - sent} | {duckduckgo.during_rest} "
        f"| {sum(waits) / len(waits):.1f} s, {max(waits):.1f} s |"
    )


def main():
    print("| Stand-in | Client | Answered | Requests: DuckDuckGo + Exa | During a rest ", end="")
    print("| Wait: mean, longest |\n|---|---|---|---|---|---|")
    cases = [(stand_in, client) for stand_in in STAND_INS for client in CLIENTS]
    with ThreadPoolExecutor(len(cases)) as pool:
        print(*pool.map(lambda pair: case(*pair), cases), sep="\n")


if __name__ == "__main__":
    asyncio.run(agent(sys.argv[1])) if sys.argv[1:] else main()
