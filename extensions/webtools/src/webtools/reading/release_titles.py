"""Changelogs whose markup does not put a release's parts under its version."""

import re
from collections import Counter
from collections.abc import Sequence

from webtools.document import Block
from webtools.reading.title_lines import LEAST_RELEASES
from webtools.reading.words import VERSION

MAX_LINE = 60  # characters of a version's line, or of the date under it
DEEPEST = 6  # level of a heading

# Such as "Release 1.2" or "v1.2.0 (2020-01-02)". A bare "1.2" may be any number.
_VERSION_LINE = (
    r"(?i)(?:(?:version|release) v?|v|(?=\d+\.\d+\.\d))\d+(?:\.\d+)+[\w-]*"
    r"(?::| \(.*\)| [-–—] .*\d{4}.*)?$"
)


def release_levels(blocks: Sequence[Block]) -> dict[int, int]:
    """The levels that blocks should have as headings, by index, where the markup has others."""
    headings = {i: block.level for i, block in enumerate(blocks) if block.kind == "heading"}
    releases = {i: level for i, level in headings.items() if VERSION.search(blocks[i].text)}
    if len(releases) < LEAST_RELEASES:
        releases = _version_lines(blocks, headings)
    if len(releases) < LEAST_RELEASES:
        return {}

    counts = Counter(blocks[index].text for index in headings)
    levels = dict(releases)
    release = None
    top = shift = 0  # the level of the release's first part, and how far its parts move down
    for index in sorted(headings | releases):
        if index in releases:
            release, shift = index, 0
            continue
        level = headings[index]
        # "Bug Fixes" right after "1.2.1" is part of it, even with a heading just as large.
        if release is not None and counts[blocks[index].text] > 1:
            between = blocks[release + 1 : index]
            if sum(len(block.text) for block in between) <= MAX_LINE:
                top, shift = level, max(releases[release] + 1 - level, 0)
        release = None
        if level < top:
            shift = 0
        if shift:
            levels[index] = min(level + shift, DEEPEST)
    return levels


def _version_lines(blocks: Sequence[Block], headings: dict[int, int]) -> dict[int, int]:
    """Paragraphs that only name a version, one level below the heading above the first."""
    lines = {
        index
        for index, block in enumerate(blocks)
        if block.kind == "paragraph" and len(block.text) <= MAX_LINE and "." in block.text
        if block.main and not block.lead and re.match(_VERSION_LINE, block.plain)
    }
    titles = [index for index in lines if index + 1 not in lines]
    # The same version again and again is a badge, as beside the methods of a reference.
    if not titles or len({blocks[index].text for index in titles}) < len(titles):
        return {}
    first, last = min(titles), max(titles)
    above = [level for index, level in headings.items() if index < first][-1:] or [0]
    # So is one that stands under each of several headings of the same level.
    if any(first < index < last and level <= above[0] for index, level in headings.items()):
        return {}
    return dict.fromkeys(titles, min(above[0] + 1, DEEPEST))
