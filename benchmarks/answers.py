"""How often the first reply holds the answer, beside plain BM25 and the start of the page.

Usage: python benchmarks/answers.py DATA/answers
"""

import math
import re
import sys
import time
from collections import Counter
from pathlib import Path

import score_answers
import webtools
from webtools import reading
from webtools.reading import LinkStyle

BUDGETS = (1500, 3000)


def page_start(document, query, budget):
    return document.text[:budget]


def plain_bm25(document, query, budget):
    """Okapi BM25 over chunks of 1,000 characters, the best first."""
    memo = document.whole.memo
    if "chunks" not in memo:
        chunks = re.findall(r"(?s).{1,1000}(?:\s|$)|.{1000}", document.text)
        memo["chunks"] = [(chunk, Counter(re.findall(r"\w+", chunk.lower()))) for chunk in chunks]
    chunks, scores = memo["chunks"], Counter()
    average = sum(words.total() for _, words in chunks) / len(chunks)
    for term in set(re.findall(r"\w+", query.lower())):
        having = [(chunk, words) for chunk, words in chunks if term in words]
        rarity = math.log(1 + (len(chunks) - len(having) + 0.5) / (len(having) + 0.5))
        for chunk, words in having:
            length = 0.25 + 0.75 * words.total() / average
            scores[chunk] += rarity * words[term] / (words[term] + 1.2 * length)
    return "\n\n".join(chunk for chunk, _ in scores.most_common(budget // 100))[:budget]


def focus(document, query, budget):
    return document.focus(query, budget)


def with_links(document, query, budget):
    """As web_extract shows it, where numbered links take their share of the budget."""
    style = LinkStyle(3)
    view = reading.ask(document, query, budget, style)
    return style.finish(view.text, lambda urls: [99] * len(urls))


def load(folder):
    split = score_answers.load(folder)
    pages = {q.page: (split.pages[q.page], q.url, q.content_type) for q in split.questions}
    return split.questions, {name: webtools.convert(*page) for name, page in pages.items()}


def main(data):
    for name in ("docs", "multilingual"):
        questions, documents = load(data / name)
        print(f"{name}: {len(questions)} questions, answer within {BUDGETS} characters")
        start = time.process_time()
        for page, question in {q.page: q for q in questions}.items():
            documents[page].focus(question.query)
        millions = sum(len(document.whole.text) for document in documents.values()) / 1e6
        first = (time.process_time() - start) / millions
        for method in (page_start, plain_bm25, focus, with_links):
            rates = [
                sum(
                    score_answers.hit(q.excerpt, method(documents[q.page], q.query, budget))
                    for q in questions
                )
                / len(questions)
                for budget in BUDGETS
            ]
            print(f"  {method.__name__:12}", *(f"{rate:6.1%}" for rate in rates))
        print(f"  a first question costs {first:.3f} s of CPU per million characters")
        sizes = [len(with_links(documents[q.page], q.query, 4000)) for q in questions]
        print(f"  a reply at the default budget has {sum(sizes) / len(sizes):.0f} characters")
        if name == "docs":
            print(f"  numbered links save {saved_by_numbers(documents.values()):.1%} of the text")


def saved_by_numbers(documents):
    """Of the same first 12,000 characters, written with addresses."""
    sizes = Counter()
    for document in documents:
        text = reading.read_on(document, 12_000, LinkStyle(3)).text
        for digits in (3, None):
            sizes[digits] += len(LinkStyle(digits).finish(text, lambda urls: [99] * len(urls)))
    return 1 - sizes[3] / sizes[None]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
