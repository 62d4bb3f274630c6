"""Search inside a site, and suggestions for wrong addresses, on Debian's manuals.

    python benchmarks/site_search.py [PACKAGE...]

Without packages it runs all, and saves results/site_search.json. CPU times include the reader
processes and the loopback server. "later" searches put other questions to a site than the "first".
"""

import asyncio
import json
import lzma
import os
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import groupby
from operator import itemgetter

import webtools
from harness import cpu_seconds
from manuals import DATA, ROOT, fresh_home, holds, is_one_of, rows, served, unpacked
from webtools.search.lost import closest_files

MANUAL = itemgetter("package", "root")


async def questions(chosen):
    """Each manual is an allowed private site, so every search fetches its pages anew."""
    counts, requests, seconds = Counter(), [], defaultdict(list)
    for (package, root), group in groupby(rows(DATA / "sites/questions.tsv"), MANUAL):
        if chosen and package not in chosen:
            continue
        with served(unpacked(package, root)) as server:
            async with webtools.Session() as web:
                for number, row in enumerate(group):
                    server.requests, start = 0, cpu_seconds(os.getpid())
                    found = await web.search(row["question"], site=server.url, read=3)
                    seconds["later" if number else "first"].append(cpu_seconds(os.getpid()) - start)
                    requests.append(server.requests)
                    counts.update(judged(found, row, server.url))
                start = cpu_seconds(os.getpid())
                await web.search(row["question"], site=server.url, read=3)
                seconds["repeated"].append(cpu_seconds(os.getpid()) - start)
            seconds["command"].append(command_seconds(row["question"], server.url))
    return {
        **counts,
        "requests": spread(requests),
        "cpu_seconds": {kind: spread(values) for kind, values in seconds.items()},
    }


def judged(found, row, base):
    right = [hit for hit in found if is_one_of(hit.url, row["pages"], base)]
    in_top = any(hit in found.results[:3] for hit in right)
    answered = any(hit.page and holds(hit.page.text, row["answer"]) for hit in right)
    if not answered:
        print("no answer:" if in_top else "no page:  ", row["package"], row["question"])
    return Counter(questions=1, top_3=in_top, answered=answered, characters=len(str(found)))


def command_seconds(question, site):
    """The CPU time of a search that the cache has seen, from a new process."""
    start = cpu_seconds(os.getpid())
    command = [sys.executable, "-m", "webtools", "search", question, "--site", site, "--read", "3"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return cpu_seconds(os.getpid()) - start


def spread(values):
    ordered = sorted(round(value, 2) for value in values)
    middle, high = ordered[len(ordered) // 2], ordered[len(ordered) * 9 // 10]
    return {"least": ordered[0], "median": middle, "ninth_decile": high, "most": ordered[-1]}


async def guesses(chosen):
    counts = Counter()
    for (package, root), group in groupby(rows(DATA / "sites/guesses.tsv"), MANUAL):
        if chosen and package not in chosen:
            continue
        with served(unpacked(package, root)) as server:
            async with webtools.Session() as web:
                for row in group:
                    [page] = await web.extract(urls=[server.url + row["guess"]])
                    right = [is_one_of(s.url, row["pages"], server.url) for s in page.suggestions]
                    counts.update(guesses=1, offered=any(right), first=any(right[:1]))
                    if not any(right):
                        print("not offered:", package, row["guess"])
    return counts


def moved_files():
    counts = Counter()
    repositories = json.loads(lzma.decompress((DATA / "moved/repositories.json.xz").read_bytes()))
    for repository in repositories.values():
        entries = [{"path": path, "type": "blob"} for path in repository["paths"]]
        tree = json.dumps({"tree": entries}).encode()
        for old, new in dict(repository["moved"]).items():
            offered = [path for _, path in closest_files(tree, old)]
            counts.update(files=1, offered=new in offered, first=new in offered[:1])
    return counts


if __name__ == "__main__":
    chosen = sys.argv[1:]
    with fresh_home():
        results = {"questions": asyncio.run(questions(chosen))}
        results["guesses"] = asyncio.run(guesses(chosen))
    if not chosen:
        results["moved_files"] = moved_files()
        (ROOT / "benchmarks/results/site_search.json").write_text(
            json.dumps(results, indent=1) + "\n"
        )
    print(json.dumps(results, indent=1))
