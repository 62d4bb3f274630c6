"""How often the first reply holds the answer, beside BM25 and the start of the page.

Usage: python benchmarks/answers.py DATA [--save]
"""

import argparse
import csv
import json
import math
import os
import platform
import re
import tarfile
import time
from collections import Counter, defaultdict
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from statistics import fmean, median

import Stemmer

import score_answers
import webtools
from webtools import reading
from webtools.reading import LinkStyle

BUDGETS = (1500, 4000)
RESULTS = Path(__file__).parent / "results" / "answers.json"


class BM25:
    """Okapi BM25 over chunks of whole paragraphs, with an English stemmer."""

    CHUNK = 300  # paragraphs are joined up to this length; it did better than 500, 700 or 1,000
    K1, B = 1.2, 0.75
    stemmer = Stemmer.Stemmer("english")

    def __init__(self, document):
        self.chunks = []
        for paragraph in document.text.split("\n\n"):
            if self.chunks and len(self.chunks[-1]) + len(paragraph) < self.CHUNK:
                self.chunks[-1] += f"\n\n{paragraph}"
            else:
                self.chunks += re.findall(r"(?s).{1,1000}(?:\s|$)|.{1000}", paragraph)
        self.lengths, self.postings = [], defaultdict(dict)
        for index, chunk in enumerate(self.chunks):
            counts = Counter(self.terms(chunk))
            self.lengths.append(counts.total())
            for term, count in counts.items():
                self.postings[term][index] = count

    def terms(self, text):
        """Stems, and pairs of characters in the scripts that have no spaces."""
        unspaced = "[\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff]"
        pairs = re.findall(f"(?=({unspaced}{{2}}))", text)
        words = re.findall(r"[\w\u0900-\u0963]+", re.sub(unspaced, " ", text.lower()))
        return self.stemmer.stemWords(words) + pairs

    def ranked(self, query):
        scores, average = Counter(), fmean(self.lengths)
        for term in dict.fromkeys(self.terms(query)):
            having = self.postings[term]
            rarity = math.log(1 + (len(self.chunks) - len(having) + 0.5) / (len(having) + 0.5))
            for index, count in having.items():
                length = 1 - self.B + self.B * self.lengths[index] / average
                scores[index] += rarity * count / (count + self.K1 * length)
        return [self.chunks[index] for index, _ in scores.most_common(50)]

    def answer(self, queries, budget):
        """The best chunks of each query in turn."""
        turns = zip_longest(*map(self.ranked, queries))
        return "\n\n".join(dict.fromkeys(filter(None, chain(*turns))))[:budget]


class Page:
    """The methods compared. Each takes a question's phrasings and a budget."""

    def __init__(self, data, url, content_type=""):
        self.document = webtools.convert(data, url, content_type)
        self.index = BM25(self.document)

    def page_start(self, phrasings, budget):
        return self.document.text[:budget]

    def bm25(self, phrasings, budget):
        return self.index.answer([" ".join(phrasings)], budget)

    def bm25_apart(self, phrasings, budget):
        return self.index.answer(phrasings, budget)

    def focus(self, phrasings, budget):
        return self.document.focus(phrasings, budget)

    def with_links(self, phrasings, budget):
        """As web_extract shows it, where numbered links take their share of the budget."""
        return numbered(reading.ask(self.document, "; ".join(phrasings), budget, LinkStyle(3)).text)

    def match(self, phrasings):
        return reading.ask(self.document, "; ".join(phrasings), BUDGETS[-1]).match


def numbered(text, digits=3):
    return LinkStyle(digits).finish(text, lambda urls: [99] * len(urls))


def percent(outcomes):
    return round(100 * fmean(list(outcomes)), 1)


def hit_rates(cases, methods):
    """Each case is a page, phrasings, and a test of whether a reply holds the answer."""
    return {
        method.__name__: {
            budget: percent(holds(method(page, asked, budget)) for page, asked, holds in cases)
            for budget in BUDGETS
        }
        for method in methods
    }


def flagged(cases):
    return percent(page.match(phrasings) != "sure" for page, phrasings, _ in cases)


def shared_words(folder):
    """Questions that were written from their answers."""
    split = score_answers.load(folder)
    sources = {q.page: (split.pages[q.page], q.url, q.content_type) for q in split.questions}
    pages = {name: Page(*source) for name, source in sources.items()}
    cases = [
        (pages[q.page], [q.query], partial(score_answers.hit, q.excerpt)) for q in split.questions
    ]
    results = {"questions": len(cases)}
    results["first_question_ms"] = first_question_ms(cases)
    results |= hit_rates(cases, (Page.page_start, Page.bm25, Page.focus, Page.with_links))
    results["wrongly_flagged"] = flagged(cases)
    sizes = [len(page.with_links(phrasings, BUDGETS[-1])) for page, phrasings, _ in cases]
    results["mean_reply_chars"] = round(fmean(sizes))
    results["saved_by_numbered_links"] = saved_by_numbers(pages.values())
    return results


def first_question_ms(cases):
    """CPU time for the first question to each page, once it is converted."""
    times, chars = [], 0
    for page, phrasings in {page: phrasings for page, phrasings, _ in cases}.items():
        start = time.process_time()
        page.focus(phrasings, BUDGETS[-1])
        times.append(1000 * (time.process_time() - start))
        chars += len(page.document.whole.text)
    return {"median": round(median(times), 1), "a_million_chars": round(1e6 * sum(times) / chars)}


def saved_by_numbers(pages):
    """In percent of the same first 12,000 characters, written with addresses."""
    texts = [reading.read_on(page.document, 12_000, LinkStyle(3)).text for page in pages]
    short, long = (sum(len(numbered(text, digits)) for text in texts) for digits in (3, None))
    return round(100 * (1 - short / long), 1)


def other_words(data, name):
    """Questions that were written without seeing the page, alone and with two more phrasings."""
    with (data / "wording" / f"{name}.tsv").open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    pages = {path: Page(*member(data, path)) for path in {row["page"] for row in rows}}
    results = {}
    for wording, count in (("own_words", 1), ("with_phrasings", 3)):
        answerable, unanswerable = [], []
        for row in rows:
            phrasings = [row["question"], row["phrasing1"], row["phrasing2"]][:count]
            case = pages[row["page"]], phrasings, partial(holds_all, row["answers"])
            (answerable if row["answers"] else unanswerable).append(case)
        results |= {"answerable": len(answerable), "unanswerable": len(unanswerable)}
        methods = [Page.bm25, Page.focus, Page.with_links]
        if count > 1:
            methods.insert(1, Page.bm25_apart)
        results[wording] = hit_rates(answerable, methods)
        results[wording]["wrongly_flagged"] = flagged(answerable)
        if unanswerable:
            results[wording]["unanswerable_flagged"] = flagged(unanswerable)
    return results


def member(data, path):
    """The bytes and a URL of a page that is named as an archive and its member."""
    archive, _, name = path.partition(".tar.xz/")
    with tarfile.open(data / f"{archive}.tar.xz") as files:
        return files.extractfile(name).read(), f"https://example.com/{name}"


def holds_all(answers, reply):
    """Whether the reply has every answer, apart from spacing, backticks and links' marks."""
    bare = partial(re.sub, r"\]\(@99\)|[\s`\[\]]", "")
    return all(bare(answer) in bare(reply) for answer in answers.split("||"))


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    results = {"machine": f"{platform.machine()}, {os.cpu_count()} cores"}
    results["python"] = platform.python_version()
    for name in ("docs", "multilingual"):
        results[name] = shared_words(options.data / "answers" / name)
    for name in ("known", "unfamiliar"):
        results[name] = other_words(options.data, name)
    print(report := json.dumps(results, indent=2))
    if options.save:
        RESULTS.write_text(report + "\n")


if __name__ == "__main__":
    main()
