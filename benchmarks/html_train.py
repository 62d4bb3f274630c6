"""Train the main-content classifier and write model.json. The same data gives the same file.

    python benchmarks/html_train.py DATA

Run it after any change to layout.py or features.py. It needs numpy, scipy and catboost. DATA holds
the sets that docs/main-content.md credits, as wcxb-dev.tar.xz, zyte-articles.tar.xz and
trafilatura-eval.tar.xz. Each is a flat archive in which <id>.html is followed by <id>.json, with
the fields of `Page` in score_html.py.
"""

import gc
import json
import os
import sys
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # sums in a fixed order

import catboost
import numpy as np
from scipy import optimize, sparse
from scipy.special import expit

import html_labels
import score_html
from webtools.base.errors import WebError
from webtools.document import Document
from webtools.formats import html
from webtools.formats.html import features, model
from webtools.formats.html.layout import Layout

# Each set's charset: two were saved as UTF-8 under their old meta tags.
SETS = {"wcxb-dev": "utf-8", "zyte-articles": "utf-8", "trafilatura-eval": None}
CREDIT = (
    "Trained on WCXB v1.0 (Murrough Foley, CC-BY-4.0), the article extraction benchmark "
    "(Scrapinghub, MIT) and trafilatura's evaluation set (Adrien Barbaresi, Lukas Kozmus, "
    "Lena Klink and others, Apache-2.0). See docs/main-content.md."
)
FOLDS = 5
# A word must be seen on this many sites, so that no weight stands for one site.
NAME_SITES, WORD_SITES = 8, 15
PENALTIES = (
    1.5,
    0.5,
    0.4,
    0.5,
    0.05,
)  # names, their change on lone blocks, words, sections, shapes
TYPE_PENALTY = 0.03
LEAST_WORD_WEIGHT = 3  # in UNITs; lighter words change nothing, and take time to load
LEAST_WEIGHT = 0.015  # lighter blocks are sampled, and count as this much
TREES = {
    "loss_function": "CrossEntropy",
    "iterations": 200,  # at most 256, for the sum of their votes
    "depth": 6,
    "learning_rate": 0.1,
    "l2_leaf_reg": 20,
    "border_count": 16,
    "rsm": 0.25,
    "random_strength": 0,
    "leaf_estimation_iterations": 1,
    "bootstrap_type": "No",
    "thread_count": 1,
    "verbose": 0,
    "allow_writing_files": False,
}


@dataclass
class Example:
    source: str
    page: score_html.Page
    site: str
    layout: Layout
    chosen: np.ndarray  # the blocks to learn from
    labels: np.ndarray  # of those
    weights: np.ndarray

    @property
    def fold(self) -> int:
        return zlib.crc32(self.site.encode()) % FOLDS


def examples(data: Path) -> Iterator[Example]:
    random = np.random.default_rng(0)
    for source, charset in SETS.items():
        for page in score_html.load(data / f"{source}.tar.xz"):
            try:
                document, layout = html.read_whole(page.html, page.url, charset)
            except WebError:
                continue
            if not document.blocks:
                continue
            layout.boxes = ()  # they would keep every page's tree in memory
            labels, weights = html_labels.of_blocks(page, layout)
            chosen = np.flatnonzero(random.random(len(weights)) < weights / LEAST_WEIGHT)
            weights = np.maximum(weights[chosen], LEAST_WEIGHT)
            site = _site(page.url) or document.title[-12:]
            yield Example(source, page, site, layout, chosen, labels[chosen], weights)


def _site(url: str) -> str:
    """The host without its subdomains, which often share one design."""
    parts = (urlsplit(url).hostname or "").split(".")
    return ".".join(parts[-3:] if len(parts) > 2 and len(parts[-1] + parts[-2]) < 6 else parts[-2:])


class Trainer:
    def __init__(self, pages: list[Example]) -> None:
        self.pages = pages
        self.names = _vocabulary(pages, lambda layout: layout.labels, NAME_SITES)
        self.words = _vocabulary(pages, lambda layout: layout.words, WORD_SITES)
        self.sections = _vocabulary(pages, lambda layout: layout.section_words, NAME_SITES)
        self.labels = np.concatenate([page.labels for page in pages])
        self.weights = np.concatenate([page.weights for page in pages])
        self.folds = np.concatenate([np.full(len(page.chosen), page.fold) for page in pages])
        self._inside = sparse.block_diag([_inside(p.layout)[p.chosen] for p in pages], "csr")
        named = _bags([words for p in pages for words in p.layout.labels], self.names)
        lone = sparse.diags_array(np.concatenate([p.layout.lone for p in pages]) * 1.0)
        self._named = sparse.hstack([named, lone @ named], "csr")
        shapes = np.concatenate([np.array(features.shapes(p.layout))[p.chosen] for p in pages])
        own = [
            _bags([p.layout.words[at] for p in pages for at in p.chosen], self.words),
            _bags([_section(p.layout, at) for p in pages for at in p.chosen], self.sections),
            sparse.eye_array(features.SHAPES, format="csr")[shapes],
        ]
        self._own = sparse.hstack(own, "csr")
        used = _bags([sorted(set().union(*p.layout.labels)) for p in pages], self.names)
        self._used = sparse.hstack([np.ones((len(pages), 1)), used], "csr")
        self.linear = cache(self._linear)

    def train(self, without: frozenset[int] = frozenset()) -> dict:
        """The contents of model.json, learned without the pages of some folds."""
        # The trees must see linear scores that are no better than those of a new page.
        weights = {
            fold: model.weights_of(self.linear(without | {fold}))
            for fold in set(range(FOLDS)) - without
        }
        rows = [_rows(page, weights[page.fold]) for page in self.pages if page.fold in weights]
        names = list(_columns(self.pages[0], next(iter(weights.values()))))
        taken = ~np.isin(self.folds, list(without))
        trees = catboost.CatBoost(TREES).fit(
            np.concatenate(rows).astype(np.float32),
            self.labels[taken],
            sample_weight=self.weights[taken] / self.weights.mean(),
        )
        return {"credit": CREDIT, **self.linear(without), **_export(trees, names)}

    def _linear(self, without: frozenset[int]) -> dict:
        inside, named, own = self._inside, self._named, self._own
        count = named.shape[1]
        lengths = [*[len(self.names)] * 2, len(self.words), len(self.sections), features.SHAPES]
        solution = _regress(
            lambda x: inside @ (named @ x[:count]) + own @ x[count:],
            lambda g: np.r_[named.T @ (inside.T @ g), own.T @ g],
            self.labels,
            self.weights * ~np.isin(self.folds, list(without)),
            np.repeat(PENALTIES, lengths),
        )
        names, lone, words, sections, shapes = np.split(solution, np.cumsum(lengths[:-1]))
        types = [
            _regress(
                self._used.dot,
                self._used.T.dot,
                np.array([_page_type(page) == name for page in self.pages]),
                np.array([page.fold not in without for page in self.pages]),
                np.full(len(self.names) + 1, TYPE_PENALTY),
            ).tolist()
            for name in features.PAGE_TYPES
        ]
        return {
            "names": _table(self.names, names),
            "lone": _table(self.names, names + lone),
            "words": _table(self.words, words),
            "sections": _table(self.sections, sections),
            "shapes": shapes.tolist(),
            "types": [" ".join(self.names), [weights[1:] for weights in types]],
            "type_biases": [weights[0] for weights in types],
        }


def cross_validate(trainer: Trainer) -> Iterator[tuple[Example, Document]]:
    """Each page, read with a classifier that has seen no label of the page's site."""
    for fold in range(FOLDS):
        classifier = model.Model.from_data(trainer.train(frozenset({fold})))
        for example in trainer.pages:
            if example.fold == fold:
                page = example.page
                yield example, html.read(page.html, page.url, SETS[example.source], classifier)


def _section(layout: Layout, index: int) -> list[bytes]:
    return layout.section_words[layout.sections[index]]


def _page_type(example: Example) -> str:
    given = example.page.page_type if example.source == "wcxb-dev" else "article"
    return "listing" if given == "collection" else given


def _vocabulary(pages: list[Example], lines: Callable, least: int) -> list[str]:
    sites = defaultdict(set)
    for page in pages:
        for word in set().union(*lines(page.layout)):
            sites[word].add(page.site)
    common = (word.decode(errors="replace") for word, on in sites.items() if len(on) >= least)
    return sorted(word for word in common if "\ufffd" not in word)


def _bags(lines: list[list[bytes]], vocabulary: list[str]) -> sparse.csr_array:
    numbers = {word.encode(): number for number, word in enumerate(vocabulary)}
    known = [[numbers[word] for word in line if word in numbers] for line in lines]
    counts = list(map(len, known))
    values = np.repeat([max(len(line), 1) ** -0.5 for line in lines], counts)
    parts = values, [number for line in known for number in line], np.cumsum([0, *counts])
    return sparse.csr_array(parts, shape=(len(lines), len(vocabulary)))


def _inside(layout: Layout) -> sparse.csr_array:
    """For each block and label, how many elements with that label hold the block."""
    labels, starts, ends = np.array(layout.elements).T
    blocks = np.concatenate(list(map(np.arange, starts, ends)))
    places = blocks, np.repeat(labels, ends - starts)
    return sparse.csr_array((np.ones(len(blocks)), places), (len(layout.sizes), len(layout.labels)))


def _regress(forward, backward, labels, weights, penalties) -> np.ndarray:
    """Logistic regression, given a linear map and its transpose."""

    def loss(x):
        odds = forward(x)
        value = weights @ (np.logaddexp(0, odds) - labels * odds) + penalties @ (x * x) / 2
        return value, backward(weights * (expit(odds) - labels)) + penalties * x

    found = optimize.minimize(
        loss, 0 * penalties, jac=True, method="L-BFGS-B", options={"maxiter": 50}
    )
    return np.round(found.x * features.UNIT).astype(int)


def _table(words: list[str], weights: np.ndarray) -> list:
    kept = np.flatnonzero(abs(weights) >= LEAST_WORD_WEIGHT)
    return [" ".join(words[at] for at in kept), weights[kept].tolist()]


def _columns(page: Example, weights: features.Weights) -> features.Columns:
    return features.columns(page.layout, weights, features.page_types(page.layout, weights))


def _rows(page: Example, weights: features.Weights) -> np.ndarray:
    columns = _columns(page, weights).values()
    return np.frombuffer(b"".join(columns), np.uint8).reshape(len(columns), -1).T[page.chosen]


def _export(trees: catboost.CatBoost, names: list[str]) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        trees.save_model(f"{folder}/trees.json", format="json")
        saved = json.loads(Path(folder, "trees.json").read_text())["oblivious_trees"]
    scale = max(np.ptp(tree["leaf_values"]) for tree in saved) / 255
    tests: dict[tuple[str, int], int] = {}
    exported, offset = [], trees.get_scale_and_bias()[1]
    for tree in saved:
        splits = [(names[s["float_feature_index"]], int(s["border"])) for s in tree["splits"]]
        lowest = round(min(tree["leaf_values"]) / scale)
        votes = bytes(min(round(value / scale) - lowest, 255) for value in tree["leaf_values"])
        offset += lowest * scale
        exported.append([[tests.setdefault(s, len(tests)) for s in reversed(splits)], votes.hex()])
    return {"tests": list(tests), "trees": exported, "scale": float(scale), "offset": float(offset)}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    gc.disable()  # millions of objects stay alive, and none is garbage
    trained = Trainer(list(examples(Path(sys.argv[1])))).train()
    text = json.dumps(trained, ensure_ascii=False, separators=(",", ":"))
    model.PATH.write_text(text + "\n", "utf-8")
