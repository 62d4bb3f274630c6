"""The whole job, from a question and a site's home page to the answer, beside pi-web-access.

    python benchmarks/whole_job.py                all questions for webtools, and a timed sample
    python benchmarks/whole_job.py --strategies   count the rival's strategies anew; this is slow

Both save results/whole_job.json. speed.py says how to install the rival. The sites are nine of
Debian's manuals on loopback, and the questions are model-labelled.

Both tools run as MCP servers that are already started. Each question meets its site at a new
address, so nothing is cached. Fixed rules stand in for the model: `ours` below, and for the rival
the strategy in link_guessing.py that answers most. Both stop at the first reply that shows the
answer's words in text from a page that is listed as right, or after MAX_CALLS calls.

What this cannot show:
- A model knows names, rewords and picks links by meaning. That helps both sides, and the rival
  more, since it has to choose links. A model may also miss an answer, or stop at a wrong one.
- No search engine is used, as for a private site or a blocked search. For a public site the rival
  would ask one. "right page given" is its result with a perfect engine that costs only one call.
- Seconds are the tools' own. A model's seconds for each call are not counted, nor is a network's
  delay, which costs webtools more, since its one call makes more requests.
- Site search was developed on these questions. The rival's strategy was chosen on them too.
"""

import argparse
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import groupby, product
from operator import itemgetter
from statistics import mean, median

from harness import Mcp, Rival
from link_guessing import STRATEGIES, NotStored, right_page_given, without_tags
from manuals import DATA, ROOT, fresh_home, holds, is_one_of, rows, served, unpacked

RESULTS = ROOT / "benchmarks/results/whole_job.json"
MAX_CALLS = 10


class Stop(Exception):
    """The answer was shown, or the calls are used up."""


class Job:
    """One question, put to one tool. `replies` are reused where only counts matter."""

    def __init__(self, server, row, site, replies):
        self.question, self.home = row["question"], site.url
        self._server, self._row, self._replies = server, row, replies
        self.outcome = {"answered": False, "calls": 0, "characters": 0, "seconds": 0}

    def right_urls(self):
        return [self.home + page for page in self._row["pages"].split("|")]

    def ask(self, tool, source, **arguments):
        """A call's text. `source` is the URL of that text, unless the text names its own."""
        key = json.dumps([tool, arguments])
        if key not in self._replies:
            start = time.perf_counter()
            result = self._server._ask("tools/call", name=tool, arguments=arguments)
            self.outcome["seconds"] += time.perf_counter() - start
            self._replies[key] = "\n".join(block["text"] for block in result["content"])
        text = self._replies[key]
        self.count(text, [(source, text)] if source else results_in(text))
        return text

    def count(self, text="", parts=()):
        self.outcome["calls"] += 1
        self.outcome["characters"] += len(text)
        self.outcome["answered"] = any(self._answers(url, part) for url, part in parts)
        if self.outcome["answered"] or self.outcome["calls"] == MAX_CALLS:
            raise Stop

    def _answers(self, url, text):
        if not any(is_one_of(form, self._row["pages"], self.home) for form in (url, url + "/")):
            return False
        text = re.sub(r'(\]\([^)\s]*) "[^"\n]*"\)', r"\1)", text)  # links' titles
        return any(holds(form, self._row["answer"]) for form in (text, without_tags(text)))


def results_in(reply):
    """The URL and the text of each hit or page in a reply of webtools."""
    parts = re.split(r"(?m)^(?=\[Result \d+\])", reply)
    return [(url[1], part) for part in parts if (url := re.search(r"(?m)^URL: (\S+)", part))]


def ours(job):
    """Search the site; ask the other hits; ask the first three for more; read the first."""
    found = job.ask("web_search", None, query=job.question, site=job.home, read=3)
    urls = list(dict.fromkeys(url.partition("#")[0] for url, _ in results_in(found)))
    if urls[3:]:
        job.ask("web_extract", None, urls=urls[3:8], query=job.question)
    if urls:
        job.ask("web_extract", None, urls=urls[:3], query=job.question, max_chars=12_000)
    for url in urls:
        offset = 0
        while offset is not None:
            text = job.ask("web_extract", None, urls=[url], offset=offset)
            onward = re.search(r"offset=(\d+)", text.rpartition("</page_text>")[2])
            offset = int(onward[1]) if onward else None


def play(strategy, server, row, site, replies):
    job, before = Job(server, row, site, replies), site.requests
    with suppress(Stop):
        strategy(job)
    return job.outcome | {"requests": site.requests - before}


def with_sites(questions):
    """Each question with a new server for its manual. Servers are slow to stop, so none waits."""
    with ThreadPoolExecutor() as closers:
        for number, row in enumerate(questions, 1):
            stack = ExitStack()
            yield row, stack.enter_context(served(unpacked(row["package"], row["root"])))
            closers.submit(stack.close)
            print(f"{number} of {len(questions)}", end="\r", flush=True)


def spread(outcomes, name):
    values = [outcome[name] for outcome in outcomes]
    return {"mean": round(mean(values), 2), "median": round(median(values), 2)}


def counts(outcomes):
    """Calls and characters are over all questions, answered or not."""
    calls = [outcome["calls"] for outcome in outcomes if outcome["answered"]]
    return {
        "questions": len(outcomes),
        "answered": len(calls),
        "answered_within_calls": {n: sum(used <= n for used in calls) for n in (1, 3, 5, 8)},
        "calls": spread(outcomes, "calls"),
        "characters": spread(outcomes, "characters"),
    }


def count_strategies(rival, questions):
    strategies = STRATEGIES | {"right page given": right_page_given}
    outcomes = {name: [] for name in strategies}
    for (package, root), group in groupby(questions, itemgetter("package", "root")):
        with served(unpacked(package, root)) as site:
            replies = {}
            for row, (name, strategy) in product(group, strategies.items()):
                try:
                    outcome = play(strategy, rival, row, site, replies)
                except NotStored:  # a reused reply named a page that it has dropped since
                    replies.clear()
                    outcome = play(strategy, rival, row, site, replies)
                outcomes[name].append(outcome)
        print(package, [sum(o["answered"] for o in each) for each in outcomes.values()], flush=True)
    by_question = zip(*(outcomes[name] for name in STRATEGIES), strict=True)
    outcomes["the best for each question, with hindsight"] = [
        min(tries, key=lambda o: (not o["answered"], o["calls"], o["characters"]))
        for tries in by_question
    ]
    return {name: counts(each) for name, each in outcomes.items()}


def compare(server, rival, questions, tried, every):
    """Both tools take turns on the timed questions, which spreads a machine's noise evenly."""
    best = max(STRATEGIES, key=lambda n: (tried[n]["answered"], -tried[n]["characters"]["mean"]))
    all_ours, timed = [], []
    for number, (row, site) in enumerate(with_sites(questions)):
        all_ours.append(play(ours, server, row, site, {}))
        if number % every == 0:
            timed.append((all_ours[-1], play(STRATEGIES[best], rival, row, site, {})))
    both_answered = [pair for pair in timed if all(side["answered"] for side in pair)]
    return {
        "max_calls": MAX_CALLS,
        "webtools": counts(all_ours),
        "pi-web-access": {"strategy": best, **tried[best]},
        "timed_sample": side_by_side(timed),
        "timed_sample_that_both_answered": side_by_side(both_answered),
    }


def side_by_side(pairs):
    sides = zip(("webtools", "pi-web-access"), zip(*pairs, strict=True), strict=True)
    return {
        name: counts(side) | {key: spread(side, key) for key in ("seconds", "requests")}
        for name, side in sides
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--strategies", action="store_true", help="count the rival's anew")
    # Five is prime to a manual's twelve questions, which are sorted by kind.
    parser.add_argument("--every", type=int, default=5, help="time every Nth question")
    options = parser.parse_args()
    questions = rows(DATA / "sites/questions.tsv")
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    with fresh_home() as home, closing(Rival(home)) as rival:
        if options.strategies:
            results = {"strategies": count_strategies(rival, questions)}
        else:
            with closing(Mcp()) as server:
                tried = results["strategies"]
                results = compare(server, rival, questions, tried, options.every)
                results["strategies"] = tried
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
