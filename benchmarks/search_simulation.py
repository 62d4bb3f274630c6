"""Three agents make twenty searches each against stand-ins for DuckDuckGo on loopback.

    python benchmarks/search_simulation.py [PYTHON_WITH_VERSION_0_1]

Time is not scaled, so this takes about 14 minutes. Each agent is a process; the cases run side
by side, each with its own server and home folder. The figures go to results/search.json.
"""

import asyncio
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
BLOCK = 15 * 60  # blocks are reported to last 7 to 30 minutes; here each request renews one
EXA = {"result": {"content": [{"text": "Title: A page\nURL: https://example.org/\nText: Words"}]}}


def leaky_bucket(arrivals):
    """Fits the published figures: a block after 22 searches 5 s apart, and 47 at 10 s.

    The slower pace of webtools was chosen from the same figures, so this is its best case.
    """
    size, seconds_to_forget_one = 14.4, 14.4
    level, last = 0, arrivals[0]
    for arrival in arrivals:
        level = max(0, level - (arrival - last) / seconds_to_forget_one) + 1
        last = arrival
    return level > size


def more_in_ten_minutes_than(most):
    return lambda arrivals: sum(arrivals[-1] - arrival < 600 for arrival in arrivals) > most


# Each says from the times of all requests whether the last one begins a block.
STAND_INS = {
    "fitted to published figures": leaky_bucket,
    "30 in ten minutes, at any pace": more_in_ten_minutes_than(30),
    "5 in ten minutes, at any pace": more_in_ten_minutes_than(5),  # as on some networks
}


class StandIn:
    def __init__(self, too_many):
        self.too_many = too_many
        self.arrivals, self.blocked_until, self.during_block = [], 0, 0
        self.lock = threading.Lock()

    def __call__(self, handler):
        with self.lock:
            now = time.monotonic()
            self.arrivals.append(now)
            self.during_block += now < self.blocked_until
            if blocked := now < self.blocked_until or self.too_many(self.arrivals):
                self.blocked_until = now + BLOCK
        time.sleep(LATENCY)
        page = results_page([("A page", "https://example.org/", "Words")])
        handler.reply(BLOCK_PAGE if blocked else page, status=202 if blocked else 200)


def exa(handler):
    time.sleep(LATENCY)
    handler.reply(json.dumps(EXA), "application/json")


async def agent(name):
    """Print, for each search, whether it was answered and how long it took."""
    import webtools

    async def is_answered(text):
        if not os.environ["WEBTOOLS_PROVIDERS"]:
            with urllib.request.urlopen(
                f"{os.environ['WEBTOOLS_DUCKDUCKGO_URL']}?q={text}"
            ) as reply:
                return reply.status == 200
        try:
            return bool((await web.search(text)).results)
        except webtools.WebError:
            return False

    async with webtools.Session() as web:
        for number in range(SEARCHES):
            started = time.monotonic()
            print(json.dumps([await is_answered(f"{name}{number}"), time.monotonic() - started]))
            await asyncio.sleep(THINKING)


def case(stand_in, client, python, providers):
    with Site() as site, tempfile.TemporaryDirectory() as home:
        duckduckgo = StandIn(STAND_INS[stand_in])
        site.routes.update({"/duckduckgo": duckduckgo, "/exa": exa})
        environment = {
            "HOME": home,
            "NO_PROXY": "*",
            "WEBTOOLS_PROVIDERS": providers,
            "WEBTOOLS_DUCKDUCKGO_URL": site.url("/duckduckgo"),
            "WEBTOOLS_EXA_URL": site.url("/exa"),
        }

        def run(number):
            command = [python, __file__, "--agent", f"agent{number}-"]
            return subprocess.check_output(command, env=environment).splitlines()

        with ThreadPoolExecutor(AGENTS) as pool:
            rows = [json.loads(line) for lines in pool.map(run, range(AGENTS)) for line in lines]
    answered, waits = zip(*rows, strict=True)
    return {
        "stand_in": stand_in,
        "client": client,
        "searches": len(rows),
        "answered": sum(answered),
        "address_blocked": duckduckgo.blocked_until > 0,
        "to_duckduckgo": len(duckduckgo.arrivals),
        "to_duckduckgo_during_a_block": duckduckgo.during_block,
        "to_exa": len(site.requests) - len(duckduckgo.arrivals),
        "mean_wait_seconds": round(sum(waits) / len(waits), 1),
        "longest_wait_seconds": round(max(waits), 1),
    }


def main(old_python=None):
    clients = [
        ("no pacing", sys.executable, ""),
        ("webtools", sys.executable, "duckduckgo"),
        ("webtools with Exa", sys.executable, "duckduckgo,exa"),
    ]
    if old_python:
        clients.append(("webtools 0.1", old_python, "duckduckgo"))
        clients.append(("webtools 0.1 with Exa", old_python, "duckduckgo,exa"))
    cases = [(stand_in, *client) for stand_in in STAND_INS for client in clients]
    with ThreadPoolExecutor(len(cases)) as pool:
        running = []
        for arguments in cases:
            running.append(pool.submit(case, *arguments))
            time.sleep(4)  # so that their processes do not all start at once
        text = json.dumps([each.result() for each in running], indent=1)
    (Path(__file__).parent / "results/search.json").write_text(f"{text}\n")
    print(text)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--agent"]:
        asyncio.run(agent(sys.argv[2]))
    else:
        main(*sys.argv[1:])
