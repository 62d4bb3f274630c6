"""What the trees see of a page: named features, each a column with one byte for each block.

Trees only ask whether a byte is above some value, so any scale that keeps the order will do.
A block's mass is the part of its size that the linear model expects to be content.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, repeat
from math import floor, sqrt, tanh
from operator import mul, sub
from typing import NamedTuple

from webtools.formats.html.layout import FULL, Layout

PAGE_TYPES = ("article", "documentation", "forum", "service", "product", "listing")
UNIT = 100  # weights are whole hundredths of log odds
WIDE_SCORE = 5.0 * UNIT  # beyond this, scores are hardly told apart
SHAPES = 176  # how many values `shapes` can give
PROSE = 100  # bytes outside links that make a block prose
GROWTH = 1.3  # a container counts as the next one out if it is this much larger
WINDOW = 3  # blocks

_KINDS = {"paragraph": 0, "row": 1, "header": 1, "term": 2, "code": 3, "heading": 10}
# How a block ends. 0x82, 0x9D and 0xA6 are the last bytes of 。, ” and … in UTF-8.
_ENDS = {**dict.fromkeys(b".!?\x82", 4), **dict.fromkeys(b'")\x9d', 3), ord(":"): 2, 0xA6: 0}
_ZEROS = repeat(0)

Columns = dict[str, bytes]


class Weights(NamedTuple):
    """Linear models in UNITs, whose scores are features."""

    names: Mapping[bytes, int]  # words of tags, classes, ids and roles
    lone: Mapping[bytes, int]  # the same, of an element that holds one block alone
    words: Mapping[bytes, int]  # words that open a block
    sections: Mapping[bytes, int]  # words that open the heading above it
    shapes: Sequence[int]
    types: Mapping[bytes, Sequence[int]]  # names again, with a weight for each page type
    type_biases: Sequence[int]


class _Scores(NamedTuple):
    """What the linear models make of a page, in UNITs."""

    own_names: list[float]  # for each block: the names of the elements that hold it alone
    words: list[float]  # for each block: its first words
    odds: list[float]  # for each block: all the models together
    names: list[float]  # for each container
    path: list[float]  # for each container: its names and those of all around it


def shapes(page: Layout) -> list[int]:
    """Each block's length (0-10), links (0-3), full stop and being a heading, as one number."""
    return [
        min(len(text).bit_length(), 10) * 16
        + (linked + 100) // 101 * 4
        + text.endswith((b".", b"!", b"?", b"\x82")) * 2
        + (block.kind == "heading")
        for text, linked, block in zip(page.texts, page.linked, page.blocks, strict=True)
    ]


def page_types(page: Layout, weights: Weights) -> dict[str, float]:
    """The log odds of each of PAGE_TYPES."""
    known = filter(None, map(weights.types.get, page.names))
    scale = sqrt(len(page.names) or 1)
    return {
        name: (bias + sum(each) / scale) / UNIT
        for name, bias, *each in zip(PAGE_TYPES, weights.type_biases, *known, strict=True)
    }


def columns(page: Layout, weights: Weights, types: Mapping[str, float]) -> Columns:
    scores = _score(page, weights)
    chances = [0.5 + 0.5 * tanh(odds / (2 * UNIT)) for odds in scores.odds]
    masses = list(map(mul, page.sizes, chances))
    mass_before = [0.0, *accumulate(masses)]
    usual_odds = sum(map(mul, masses, scores.odds)) / (mass_before[-1] + 1)
    lead = _squash([odds - usual_odds for odds in scores.odds])
    code_blocks = sum(block.kind == "code" for block in page.blocks)
    of_page = {
        **{f"page is {name}": _squash([odds * UNIT]) for name, odds in types.items()},
        "page's usual odds": _squash([usual_odds]),
        "page's mass": _logs([int(mass_before[-1])]),
        "page's code blocks": _logs([code_blocks]),
    }
    return {
        **_of_blocks(page),
        "own names": _squash(scores.own_names),
        "first words": _squash(scores.words),
        "odds": _squash(scores.odds),
        **_with_neighbours("odds above usual", lead),
        **_of_containers(page, scores, mass_before),
        **_of_groups(page, masses),
        **_of_surroundings(page, mass_before),
        **{name: value * len(masses) for name, value in of_page.items()},
    }


def _score(page: Layout, weights: Weights) -> _Scores:
    labels = [
        sum(map((weights.lone if lone else weights.names).get, words, _ZEROS)) / sqrt(len(words))
        for lone, words in zip(page.lone, page.labels, strict=True)
    ]
    own_names = [0.0] * len(page.sizes)
    for label, start, end in page.elements:
        if end - start == 1:
            own_names[start] += labels[label]
    names = [0.0] * len(page.nesting.spans)
    for label, container in page.nesting.owners:
        names[container] += labels[label]
    path = names[:1]
    for score, parent in zip(names[1:], page.nesting.parents[1:], strict=True):
        path.append(path[parent] + score)
    words = _score_lines(page.words, weights.words)
    headings = _score_lines(page.section_words, weights.sections)
    each = zip(page.nesting.homes, own_names, words, page.sections, shapes(page), strict=True)
    odds = [
        path[home] + own + said + headings[section] + weights.shapes[shape]
        for home, own, said, section, shape in each
    ]
    return _Scores(own_names, words, odds, names, path)


def _score_lines(lines: list[list[bytes]], weights: Mapping[bytes, int]) -> list[float]:
    return [sum(map(weights.get, words, _ZEROS)) / sqrt(len(words) or 1) for words in lines]


def _of_blocks(page: Layout) -> Columns:
    blocks, texts = page.blocks, page.texts
    counts = Counter(texts)
    return {
        "size": _logs(page.sizes),
        "linked": bytes(page.linked),
        "kind": bytes([_KINDS[b.kind] - (b.level if b.kind == "heading" else 0) for b in blocks]),
        "indent": bytes([len(block.lead) for block in blocks]),
        "links": _logs([len(block.links) for block in blocks]),
        "ending": bytes([_ENDS.get(text[-1], 1) if text else 0 for text in texts]),
        "copies": _logs(list(map(counts.__getitem__, texts))),
    }


def _of_containers(page: Layout, scores: _Scores, mass_before: list[float]) -> Columns:
    """Features of the nearest containers, of the one around the headline, and of the best one."""
    spans, homes = page.nesting.spans, page.nesting.homes
    starts, ends = zip(*spans, strict=True)

    def held(before: Sequence[float]) -> list[float]:
        """Each container's part of a running total."""
        return list(map(sub, map(before.__getitem__, ends), map(before.__getitem__, starts)))

    linked = [size * share // FULL for size, share in zip(page.sizes, page.linked, strict=True)]
    prose = [size if size > PROSE else 0 for size in map(sub, page.sizes, linked)]
    sizes = [page.before[end] - page.before[start] for start, end in spans]
    masses = held(mass_before)
    content = {
        "share of prose": _shares(held([0, *accumulate(prose)]), repeat(sum(prose))),
        "density": _shares(masses, sizes),
        "share of mass": _shares(masses, repeat(mass_before[-1])),
    }
    table = {
        "size": _logs(sizes),
        "block size": _logs([sizes[at] // (b - a) for at, (a, b) in enumerate(spans)]),
        "linked": _shares(held([0, *accumulate(linked)]), sizes),
        "names": _squash(scores.names),
        **content,
    }
    outer = [0]  # for each container, the next one out
    shared = [0]  # and the nearest one that also holds the headline
    for index, parent in enumerate(page.nesting.parents[1:], 1):
        outer.append(parent if sizes[parent] > sizes[index] * GROWTH else outer[parent])
        shared.append(index if starts[index] <= page.headline < ends[index] else shared[parent])

    result = _spread("inner", {**table, "path": _squash(scores.path)}, homes)
    result |= _spread("outer", table, [outer[home] for home in homes])
    result |= _spread("with headline", content, [shared[home] for home in homes])

    # Half the F1 that each container would score if it were chosen alone.
    fits = [mass / (size + mass_before[-1] + 1) for mass, size in zip(masses, sizes, strict=True)]
    best = fits.index(max(fits))
    return result | {
        "from best container": _distances(page.before, *spans[best]),
        "from headline": _distances(page.before, page.headline, page.headline + 1),
        "best container's fit": bytes([int(2 * FULL * fits[best])]) * len(prose),
        "page's prose": _logs([sum(prose)]) * len(prose),
    }


def _of_groups(page: Layout, masses: list[float]) -> Columns:
    """Features of all the blocks that are marked up like this one."""
    count = max(page.nesting.groups) + 1
    members, sizes, linked, held = [0] * count, [0] * count, [0] * count, [0.0] * count
    for group, size, share, mass in zip(
        page.nesting.groups, page.sizes, page.linked, masses, strict=True
    ):
        members[group] += 1
        sizes[group] += size
        linked[group] += size * share // FULL
        held[group] += mass
    table = {
        "members": _logs(members),
        "block size": _logs([size // each for size, each in zip(sizes, members, strict=True)]),
        "linked": _shares(linked, sizes),
        "share of page": _shares(sizes, repeat(page.before[-1])),
        "density": _shares(held, sizes),
        "mass against largest": _shares(held, repeat(max(held))),
    }
    result = _spread("group", table, page.nesting.groups)
    for name in "group: density", "group: mass against largest":
        result |= _with_neighbours(name, result[name])
    result["largest group's share"] = _shares([max(held)], [sum(held)]) * len(masses)
    return result


def _of_surroundings(page: Layout, mass_before: list[float]) -> Columns:
    """How much content lies before the block, and how dense it is just before and just after."""
    densities = _shares(_windows(mass_before), _windows(page.before))
    return {
        "mass before": _shares(mass_before[:-1], repeat(mass_before[-1])),
        "density before": densities[: len(page.sizes)],
        "density after": densities[WINDOW + 1 :],
    }


def _windows(before: Sequence[float]) -> Iterable[float]:
    """From a running total, the sum in a window that slides onto the page and off its end."""
    padded = [*repeat(0, WINDOW), *before, *repeat(before[-1], WINDOW)]
    return map(sub, padded[WINDOW:], padded)


def _with_neighbours(name: str, column: bytes) -> Columns:
    return {
        name: column,
        f"{name}, block before": b"\0" + column[:-1],
        f"{name}, block after": column[1:] + b"\0",
    }


def _spread(prefix: str, table: Columns, owners: Sequence[int]) -> Columns:
    """Give each block the features of its container or group, which `owners` names."""
    data, count = b"".join(table.values()), len(next(iter(table.values())))
    rows = [data[owner::count] for owner in range(count)]
    spread = b"".join(map(rows.__getitem__, owners))
    return {f"{prefix}: {name}": spread[at :: len(table)] for at, name in enumerate(table)}


def _distances(before: list[int], start: int, end: int) -> bytes:
    """How far each block lies before (under 128) or after (over 128) a run of blocks."""
    above = _logs([before[start] + 1 - at for at in before[:start]])
    below = _logs([at + 1 - before[end] for at in before[end:-1]])
    return bytes(
        [127 - far for far in above] + [128] * (end - start) + [129 + far for far in below]
    )


def _shares(parts: Iterable[float], wholes: Iterable[float]) -> bytes:
    return bytes(
        [floor(FULL * part / (whole + 1)) for part, whole in zip(parts, wholes, strict=False)]
    )


def _logs(values: Sequence[int]) -> bytes:
    """Logarithms, in two steps for each doubling."""
    return bytes(map(int.bit_length, map(mul, values, values)))


def _squash(scores: Iterable[float]) -> bytes:
    """Scores in UNITs, in steps that are finest near zero."""
    return bytes([floor(128.0 + 127.0 * tanh(score / WIDE_SCORE)) for score in scores])
