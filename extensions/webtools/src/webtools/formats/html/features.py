"""What the trees see of a page: a column for each feature, with one byte for each block."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat
from math import log, sqrt, tanh
from operator import mul

from webtools.formats.html.layout import Layout

PAGE_TYPES = ("article", "documentation", "forum", "service", "product", "listing")
UNIT = 100  # weights are stored as whole hundredths
SHAPES = 176
PROSE = 100  # bytes outside links that make a block prose
GROWTH = 1.3  # a container counts as the next one out if it is this much larger

_KINDS = {"paragraph": 0, "row": 1, "header": 1, "term": 2, "code": 3, "heading": 10}
# How a block ends. 0x82, 0x9D and 0xA6 are the last bytes of 。, ” and … in UTF-8.
_ENDS = {**dict.fromkeys(b".!?\x82", 4), **dict.fromkeys(b'")\x9d', 3), ord(":"): 2, 0xA6: 0}
_LOWER_CASE = b"abcdefghijklmnopqrstuvwxyz "
_ZEROS = repeat(0.0)


@dataclass
class Weights:
    """Linear models, whose scores are features."""

    names: Mapping[bytes, float]  # words of tags, classes, ids and roles
    lone: Mapping[bytes, float]  # the same, of an element that holds one block alone
    words: Mapping[bytes, float]  # words that open a block
    sections: Mapping[bytes, float]  # words that open the heading above it
    shapes: Sequence[float]
    types: Mapping[bytes, Sequence[int]]  # names again, with a weight in UNITs for each page type


def shapes(page: Layout) -> list[int]:
    """Each block's length, links, ending and kind as one small number."""
    return [
        min(len(text).bit_length(), 10) * 16
        + (linked + 100) // 101 * 4
        + text.endswith((b".", b"!", b"?", b"\x82")) * 2
        + (block.kind == "heading")
        for text, linked, block in zip(page.texts, page.linked, page.blocks, strict=True)
    ]


def page_types(page: Layout, weights: Weights) -> list[float]:
    """The log odds of each of PAGE_TYPES."""
    names = page.names
    known = [*filter(None, map(weights.types.get, names))]
    bias = weights.types[b""]
    return [
        (b + sum(each) / sqrt(len(names) or 1)) / UNIT
        for b, *each in zip(bias, *known, strict=True)
    ]


def columns(page: Layout, weights: Weights, types: Sequence[float]) -> list[bytes]:
    sizes, homes = page.sizes, page.homes
    own, named = [0.0] * len(sizes), [0.0] * len(page.spans)
    scores = [
        sum(map((weights.lone if lone else weights.names).get, words, _ZEROS)) / sqrt(len(words))
        for lone, words in zip(page.lone, page.labels, strict=True)
    ]
    for label, start, end in page.elements:
        if end - start == 1:
            own[start] += scores[label]
    for label, container in page.owners:
        named[container] += scores[label]
    paths = named[:1]
    for score, parent in zip(named[1:], page.parents[1:], strict=True):
        paths.append(paths[parent] + score)
    said = _scores(page.words, weights.words)
    headings = _scores(page.section_words, weights.sections)
    headed = [headings[section] for section in page.sections]
    odds = [
        paths[home] + a + b + c + weights.shapes[shape]
        for home, a, b, c, shape in zip(homes, own, said, headed, shapes(page), strict=True)
    ]
    # A block's mass is the part of its size that the linear model expects to be content.
    masses = [size * (0.5 + 0.5 * tanh(z / 2)) for size, z in zip(sizes, odds, strict=True)]
    mass = [0.0, *accumulate(masses)]
    usual = sum(map(mul, masses, odds)) / (mass[-1] + 1)
    result = _of_blocks(page)
    result += _squash(own), _squash(said), _squash(odds), _squash([z - usual for z in odds])
    result += _neighbours(result[-1])
    result += _of_containers(page, result[2], named, paths, said, mass)
    result += _of_groups(page, masses)
    result += _of_surroundings(page, mass)
    result += (bytes([value]) * len(sizes) for value in _squash([*types, usual]))
    return result


def _of_blocks(page: Layout) -> list[bytes]:
    blocks, texts = page.blocks, page.texts
    counts = Counter(texts)
    firsts = dict(zip(reversed(texts), range(len(texts) - 1, -1, -1), strict=True))
    return [
        _logs(page.sizes),
        bytes(page.linked),
        bytes([_KINDS[b.kind] - (b.level if b.kind == "heading" else 0) for b in blocks]),
        bytes([len(b.lead) for b in blocks]),
        bytes([min(len(b.links), 255) for b in blocks]),
        bytes([_ENDS.get(text[-1], 1) if text else 0 for text in texts]),
        bytes([min(counts[text], 255) for text in texts]),
        bytes([firsts[text] < index for index, text in enumerate(texts)]),
        bytes([255 * len(text.translate(None, _LOWER_CASE)) // (len(text) + 1) for text in texts]),
    ]


def _of_containers(
    page: Layout,
    kinds: bytes,
    named: list[float],
    paths: list[float],
    said: list[float],
    mass: list[float],
) -> list[bytes]:
    """Features of the three nearest containers, of the best one, and of the page."""
    before, spans, parents, headline = page.before, page.spans, page.parents, page.headline
    links = list(map(mul, page.sizes, page.linked))
    linked = [0, *accumulate(links)]
    unlinked = [size - link / 255 for size, link in zip(page.sizes, links, strict=True)]
    prose = [0, *accumulate([int(size) if size > PROSE else 0 for size in unlinked])]
    wordy = [0.0, *accumulate(map(mul, said, page.sizes))]
    sizes = [before[end] - before[start] + 1 for start, end in spans]
    masses = [mass[end] - mass[start] for start, end in spans]
    whole = mass[-1] + 1
    sized = list(zip(spans, sizes, strict=True))
    outer, shared = [0], [0]  # the next container out; the nearest that holds the headline
    for index, parent in enumerate(parents[1:], 1):
        outer.append(parent if sizes[parent] > sizes[index] * GROWTH else outer[parent])
        shared.append(index if spans[index][0] <= headline < spans[index][1] else shared[parent])
    table = [
        _logs(sizes),
        _logs([size / (b - a) for (a, b), size in sized]),
        bytes([(linked[b] - linked[a]) // size for (a, b), size in sized]),
        _squash([(wordy[b] - wordy[a]) / size for (a, b), size in sized]),
        _squash(named),
        bytes([255 * (prose[b] - prose[a]) // (prose[-1] + 1) for a, b in spans]),
        bytes([int(255 * held / size) for held, size in zip(masses, sizes, strict=True)]),
        bytes([int(255 * held / whole) for held in masses]),
    ]
    rows = _transpose(table)
    result: list[bytes] = []
    level = page.homes
    for _ in range(3):
        result += _transpose([*map(rows.__getitem__, level)])
        level = [*map(outer.__getitem__, level)]
    with_headline = [bytes(map(column.__getitem__, shared)) for column in table[-3:]]
    rows = _transpose([_squash(paths), *with_headline])
    result += _transpose([*map(rows.__getitem__, page.homes)])

    fits = [held / (size + whole) for held, size in zip(masses, sizes, strict=True)]
    best = fits.index(max(fits))
    result += _distances(before, *spans[best]), _distances(before, headline, headline + 1)
    of_page = _logs((prose[-1], whole, kinds.count(_KINDS["code"]), 10_000 * fits[best] ** 4))
    return result + [bytes([value]) * len(said) for value in of_page]


def _of_groups(page: Layout, masses: list[float]) -> list[bytes]:
    """Features of all the blocks that are marked up like this one."""
    count = max(page.groups) + 1
    members, sizes, links, held = [0] * count, [1] * count, [0] * count, [0.0] * count
    for group, size, linked, mass in zip(page.groups, page.sizes, page.linked, masses, strict=True):
        members[group] += 1
        sizes[group] += size
        links[group] += size * linked
        held[group] += mass
    whole, most = sum(held) + 1, max(held) + 1
    rows = _transpose(
        [
            _logs(members),
            _logs([size / n for size, n in zip(sizes, members, strict=True)]),
            bytes([linked // size for linked, size in zip(links, sizes, strict=True)]),
            bytes([255 * size // (page.before[-1] + 1) for size in sizes]),
            bytes([int(255 * mass / size) for mass, size in zip(held, sizes, strict=True)]),
            bytes([int(255 * mass / most) for mass in held]),
        ]
    )
    result = _transpose([*map(rows.__getitem__, page.groups)])
    result += _neighbours(result[-2]) + _neighbours(result[-1])
    return [*result, bytes([int(255 * most / whole)]) * len(masses)]


def _of_surroundings(page: Layout, mass: list[float]) -> list[bytes]:
    """How much content lies before the block, and how dense it is just before and just after."""
    result = [bytes([int(255 * held / (mass[-1] + 1)) for held in mass[:-1]])]
    for width in 3, 10:
        m = [0.0] * width + mass + mass[-1:] * width
        s = [0] * width + page.before + page.before[-1:] * width
        steps = zip(m, m[width:], s, s[width:], strict=False)
        means = bytes([int(255 * (b - a) / (d - c + 1)) for a, b, c, d in steps])
        result += means[: len(page.sizes)], means[width + 1 :]
    return result


def _neighbours(column: bytes) -> list[bytes]:
    return [b"\0" + column[:-1], column[1:] + b"\0"]


def _distances(before: list[int], start: int, end: int) -> bytes:
    """How far each block lies before (under 128) or after (over 128) a run of blocks."""
    first, last = before[start] + 1, before[end] - 1
    return bytes(
        [127 - int(6 * log(first - at)) for at in before[:start]]
        + [128] * (end - start)
        + [129 + int(6 * log(at - last)) for at in before[end:-1]]
    )


def _scores(lines: list[list[bytes]], weights: Mapping[bytes, float]) -> list[float]:
    return [sum(map(weights.get, words, _ZEROS)) / sqrt(len(words) or 1) for words in lines]


def _logs(values: Iterable[float]) -> bytes:
    return bytes([int(12 * log(value + 1)) for value in values])


def _squash(values: Iterable[float]) -> bytes:
    return bytes([int(128 + 127 * tanh(value / 5)) for value in values])


def _transpose(rows: Sequence[bytes]) -> list[bytes]:
    data, width = b"".join(rows), len(rows[0])
    return [data[at::width] for at in range(width)]
