"""Turn the labels of whole pages into labels of blocks, for training the classifier."""

import re
from collections import Counter, defaultdict

import numpy as np

from score_html import Page
from webtools.formats.html.layout import Layout

_WORD = re.compile(r"\w+")
RUN = 3  # shorter runs of words match by chance
MAX_REPEATS = 30  # of a run in one label; more would make matching quadratic
NEAR = 2  # blocks
SNIPPET = 0.2  # the weight of a block that holds one; a whole page has about 1.5


def of_blocks(page: Page, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Each block's label, from 0 to 1, and how much it counts."""
    texts = [block.plain for block in layout.blocks]
    if page.page_type == "untyped" and not page.main_content:
        labels, weights = map(np.array, from_snippets(texts, page))
        return labels, weights
    labels, weights = map(np.array, from_text(texts, page.main_content))
    if labels @ weights < 0.05:  # the label is empty, or is not the text of this page
        return labels, 0 * weights
    _forgive_cut(layout, labels, weights)
    # A large page with a small label would otherwise outweigh dozens of others.
    return labels, weights * 1.2 * min(1, 1.5 / weights.sum()) ** 0.7


def _forgive_cut(layout: Layout, labels: np.ndarray, weights: np.ndarray) -> None:
    """Some labels stop after the first posts or sections. Do not learn to drop the others."""
    sizes, groups = np.array(layout.sizes), np.array(layout.nesting.groups)
    end = max(np.flatnonzero((labels > 0.5) & (sizes > 60)), default=0) + 1
    wanted = np.bincount(groups[:end], (sizes * labels)[:end], groups.max() + 1)
    present = np.bincount(groups[:end], sizes[:end], groups.max() + 1)
    alike = end + np.flatnonzero(((wanted > 0.6 * present) & (wanted > 150))[groups[end:]])
    if sizes[alike].sum() > max(500, wanted.sum() / 4):
        weights[end : alike[-1] + 1] = 0


def from_text(texts: list[str], label: str) -> tuple[list[float], list[float]]:
    """Each block's share of words that are in the label, and its weight in the page's F1."""
    blocks = [_WORD.findall(text.lower()) for text in texts]
    words = [word for block in blocks for word in block]
    wanted = _WORD.findall(label.lower())
    found, used = _match(words, wanted)
    hits, start = [], 0
    for block in blocks:
        hits.append(sum(found[start : start + len(block)]))
        start += len(block)
    # A block too short for a run counts if it is near a match and the label has its words spare.
    spare = Counter(word for word, taken in zip(wanted, used, strict=True) if not taken)
    for index, block in enumerate(blocks):
        near = any(hits[max(index - NEAR, 0) : index + NEAR + 1])
        if len(block) < RUN and not hits[index] and near and Counter(block) <= spare:
            spare.subtract(block)
            hits[index] = len(block)
    shares = [hit / max(len(block), 1) for hit, block in zip(hits, blocks, strict=True)]
    return shares, [min(len(block) / (len(wanted) + 100), 0.3) for block in blocks]


def from_snippets(texts: list[str], page: Page) -> tuple[list[float], list[float]]:
    """The same for a page with snippets only. Blocks that hold none have no weight."""
    lines = [" ".join(text.split()) for text in texts]
    shares, weights = [0.0] * len(lines), [0.0] * len(lines)
    for share, snippets in ((0.0, page.must_not_have), (1.0, page.must_have)):
        for snippet in snippets:
            snippet = " ".join(snippet.split())
            holders = [index for index, line in enumerate(lines) if snippet in line]
            if share and len(holders) > 1:
                holders = [max(holders, key=lambda index: len(lines[index]))]
            for index in holders:
                shares[index], weights[index] = share, SNIPPET / len(holders)
    return shares, weights


def _match(words: list[str], wanted: list[str]) -> tuple[list[bool], list[bool]]:
    """Pair common runs, longest first, using each word of either text once."""
    places = defaultdict(list)
    for at in range(len(wanted) - RUN + 1):
        places[tuple(wanted[at : at + RUN])].append(at)
    runs = []
    for start in range(len(words) - RUN + 1):
        for at in places.get(tuple(words[start : start + RUN]), ())[:MAX_REPEATS]:
            if start and at and words[start - 1] == wanted[at - 1]:
                continue
            size = RUN
            most = min(len(words) - start, len(wanted) - at)
            while size < most and words[start + size] == wanted[at + size]:
                size += 1
            runs.append((-size, start, at))
    found, used = [False] * len(words), [False] * len(wanted)
    for size, start, at in sorted(runs):
        free = [k for k in range(-size) if not found[start + k] and not used[at + k]]
        if len(free) >= RUN:
            for k in free:
                found[start + k] = used[at + k] = True
    return found, used
