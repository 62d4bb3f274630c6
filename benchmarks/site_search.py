"""Search inside a site, and suggestions for wrong addresses, on Debian's manuals.

    python benchmarks/site_search.py [PACKAGE...]

Without packages it runs all, and saves results/site_search.json.
"""

import asyncio
import json
import lzma
import sys
from collections import Counter
from itertools import groupby
from operator import itemgetter

import webtools
from manuals import DATA, ROOT, fresh_home, holds, is_one_of, rows, served, unpacked
from webtools.search.lost import closest_files

MANUAL = itemgetter("package", "root")


async def questions(chosen):
    counts, requests = Counter(), []
    for (package, root), group in groupby(rows(DATA / "sites/questions.tsv"), MANUAL):
        if chosen and package not in chosen:
            continue
        with served(unpacked(package, root)) as server:
            async with webtools.Session() as web:
                for row in group:
                    server.requests = 0
                    found = await web.search(row["question"], site=server.url, read=3)
                    right = [hit for hit in found if is_one_of(hit.url, row["pages"], server.url)]
                    in_top = any(hit in found.results[:3] for hit in right)
                    answered = any(
                        hit.page and holds(hit.page.text, row["answer"]) for hit in right
                    )
                    counts.update(questions=1, top_3=in_top, answered=answered)
                    counts.update(characters=len(str(found)))
                    requests.append(server.requests)
                    if not answered:
                        print("no answer:" if in_top else "no page:  ", package, row["question"])
    return {**counts, "least_requests": min(requests), "most_requests": max(requests)}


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
