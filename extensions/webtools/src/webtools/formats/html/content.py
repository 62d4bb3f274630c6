"""Choose the main content: the classifier proposes, and rules keep what belongs together.

Losing an answer costs far more than keeping a menu, so the rules lean towards keeping.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, compress, groupby, pairwise
from operator import attrgetter, itemgetter, mul
from typing import NamedTuple

from webtools.base.patterns import pattern
from webtools.document import LINK_END, LINK_START, Block
from webtools.formats.html import features
from webtools.formats.html.layout import FULL, Layout
from webtools.formats.html.model import Model

# Outside these limits the classifier has seen few pages, and a page is read as a manual.
TINY_PAGE, HUGE_PAGE = 1000, 200_000  # bytes of text
BARE_LABELS, PLAIN_LABELS = 16, 70  # kinds of element; most sites' pages have hundreds
LIKELY_MANUAL, POSSIBLE_MANUAL = -1, -3.3  # log odds
# Least chances of being content that are enough ...
IN_MANUAL, IN_PLAIN_MANUAL = 0.25, 0.08  # on average, for a part of a manual
BY_NEIGHBOUR = 0.05  # for the heading of a kept block
BY_GROUP = 0.1  # for a post that is marked up like kept ones
BY_LEAD_IN = 0.1  # for a list that a kept line announces
IN_MARGIN = 0.25  # what is left of a block's chance in a footer, a dialog or the like
MIN_REPEAT = 25  # bytes; a shorter line that comes again is a label, such as "Price"
MIN_CONTENTS = 6  # entries
MIN_TECHNICAL = 3  # code blocks and defined terms, which hint at a manual
LIKELY = 0.5  # a chance
MENU_LINKS = 0.4  # the share of links that confirms a name such as "sidebar"
# The shares that must be kept for the rest to be kept too, of ...
MOST_OF_GROUP, MOST_OF_LIST, MOST_OF_TABLE = 2 / 3, 0.5, 0.3
MOST_OF_PAGE = 0.8  # of its text outside links, which a main element must hold to be believed
MIN_ABOVE_HEADLINE = 80  # bytes outside links; less is a part of the site's header
UNDER_HEADLINE = 3  # blocks, of which one must be kept for the headline to be

_ENTRY = pattern(f"[\\d. ]*({LINK_START}[^{LINK_END}]*{LINK_END}[. ]*)+")
_CONTENTS = pattern(r"(table of )?contents|on this page|in this article", re.IGNORECASE)
_SPACERS = "\u200c\u200d\u200e\u200f "  # all that some editors put in an empty paragraph
_LANDMARKS = frozenset((b"tagnav", b"tagfooter"))
_MARGINS = _LANDMARKS | {b"tagaside", b"tagdialog", b"complementary", b"contentinfo", b"dialog"}
_NAVIGATION = _LANDMARKS | frozenset(
    b"nav navbar navigation navheader navfooter docnav breadcrumb breadcrumbs menu sidebar "
    b"sphinxsidebar pagination pager footer".split()
)


class Judgement(NamedTuple):
    """What the classifier made of a page."""

    chances: Sequence[float]  # that each of the layout's blocks is content
    forum: bool


def mark(page: Layout, model: Model) -> Judgement:
    """Set `main` on each of the page's blocks."""
    odds = features.page_types(page, model.weights)
    forum = odds["forum"] == max(odds.values())
    chances: Sequence[float]
    if odds["documentation"] >= LIKELY_MANUAL and (kept := _declared_content(page)):
        chances = kept  # the markup settles it, which spares the time of the trees
    elif _is_manual(page, odds):
        chances = model.chances(page, odds)
        kept = _likeliest(page.sizes, chances)
        _keep_body(page, chances, kept)
    else:
        chances = _doubt_margins(page, model.chances(page, odds), forum=forum)
        kept = _likeliest(page.sizes, chances)
        if forum:
            _keep_alike(page, chances, kept)
        if odds["documentation"] < POSSIBLE_MANUAL:  # where one sentence may describe two things
            _drop_repeats(page, kept)
    _keep_whole(page, chances, kept)
    _keep_beside(page, chances, kept)
    set_main(page.originals, [kept[place] for place in page.places])
    return Judgement(chances, forum)


def set_main(blocks: Sequence[Block], kept: Sequence[bool]) -> None:
    """Mark the kept blocks as main content, apart from those that say nothing of their own."""
    for block, keep in zip(blocks, kept, strict=True):
        block.main = keep and bool(block.text.strip(_SPACERS))
    _drop_contents(blocks)
    _drop_captions(blocks)


def _declared_content(page: Layout) -> list[bool]:
    """Whether each block is content, by the page's one main element; empty if it has none."""
    spans = {(start, end) for label, start, end in page.elements if label in page.main_labels}
    if len(spans) != 1:
        return []
    [(start, end)] = spans
    unlinked = [size * (FULL - share) for size, share in zip(page.sizes, page.linked, strict=True)]
    if sum(unlinked[start:end]) <= MOST_OF_PAGE * sum(unlinked):
        return []
    if start < page.headline < end and page.blocks[page.headline].level == 1:
        while start < page.headline and unlinked[start] < MIN_ABOVE_HEADLINE * FULL:
            start += 1
    return [start <= index < end and not aside for index, aside in enumerate(_navigation(page))]


def _likeliest(sizes: Sequence[int], chances: Sequence[float]) -> list[bool]:
    """The choice with the best expected F1."""
    expected = sum(map(mul, sizes, chances)) + 1
    best = right = least = total = 0.0
    for chance, size in sorted(zip(chances, sizes, strict=True), key=itemgetter(0), reverse=True):
        if chance <= best:  # neither this block nor a later one can raise the score
            break
        right += chance * size
        total += size
        best, least = right / (total + expected), chance if size else least
    return [chance >= least and size > 0 for chance, size in zip(chances, sizes, strict=True)]


def _doubt_margins(page: Layout, chances: Sequence[float], *, forum: bool) -> list[float]:
    """Believe a page that calls something marginal. Long legal text there passes for content."""
    names = _MARGINS | {b"signature"} if forum else _MARGINS
    named = [not names.isdisjoint(words) for words in page.labels]
    result = list(chances)
    for label, start, end in page.elements:
        if named[label] and result[start] == chances[start] and not start <= page.headline < end:
            # In the midst of the text it is a note or a warning, unless it lies between posts.
            inner = start > 0 and end < len(result)
            amid = inner and min(chances[start - 1], chances[end]) > LIKELY
            if forum or not amid:
                result[start:end] = [chance * IN_MARGIN for chance in chances[start:end]]
    return result


def _is_manual(page: Layout, odds: dict[str, float]) -> bool:
    """Whether the page is a manual, or so small, large or plain that it is best read as one."""
    manual = odds["documentation"]
    technical = sum(block.kind in ("code", "term") for block in page.blocks) >= MIN_TECHNICAL
    hinted = technical or len(page.labels) < PLAIN_LABELS
    return (
        not TINY_PAGE < page.before[-1] < HUGE_PAGE
        or len(page.labels) < BARE_LABELS
        or manual >= min(LIKELY_MANUAL, max(odds.values()))
        or (hinted and manual > max(odds["forum"], POSSIBLE_MANUAL))
    )


def _keep_body(page: Layout, chances: Sequence[float], kept: list[bool]) -> None:
    """Keep all of the container that holds the text, apart from the navigation in it."""
    aside = _navigation(page)
    judged = TINY_PAGE < page.before[-1] < HUGE_PAGE
    least = 0.0
    if judged:
        least = IN_MANUAL if len(page.labels) >= PLAIN_LABELS else IN_PLAIN_MANUAL
    each = zip(page.blocks, page.sizes, chances, aside, strict=True)
    worth = [
        0 if skipped else size * ((1 if block.kind == "code" else chance) - least)
        for block, size, chance, skipped in each
    ]
    sums = [0.0, *accumulate(worth)]
    articles = sum(page.labels[label][0] == b"tagarticle" for label, _, _ in page.elements)
    declares = (b"tagmain", b"tagarticle") if articles == 1 and not judged else (b"tagmain",)
    declared = [
        (start, end)
        for label, start, end in page.elements
        if page.labels[label][0] in declares and sums[end] - sums[start] > sums[-1] / 2
    ]
    start, end = max(page.nesting.spans, key=lambda span: sums[span[1]] - sums[span[0]])
    if declared and (not judged or start > declared[0][0] or end < declared[0][1]):
        start, end = declared[0]
    if page.before[-1] <= TINY_PAGE and sums[-1] > 0:
        kept[:] = [keep and not skipped for keep, skipped in zip(kept, aside, strict=True)]
    if start < page.headline < end and page.blocks[page.headline].level == 1:
        while start < page.headline and chances[start] < least:  # the site's header
            start += 1
    for index in range(start, end):
        kept[index] |= not aside[index]


def _navigation(page: Layout) -> list[bool]:
    """Whether each block is in a landmark, or in what is named as navigation and mostly links."""
    found = [False] * len(page.sizes)
    named = [not _NAVIGATION.isdisjoint(words) for words in page.labels]
    linked = [0, *accumulate(map(mul, page.sizes, page.linked))]
    for label, start, end in page.elements:
        if named[label] and not found[start] and end - start < len(found):
            size = page.before[end] - page.before[start]
            landmark = page.labels[label][0] in _LANDMARKS and size < page.before[-1] / 2
            if landmark or linked[end] - linked[start] > MENU_LINKS * FULL * size:
                found[start:end] = [True] * (end - start)
    return found


def _keep_alike(page: Layout, chances: Sequence[float], kept: list[bool]) -> None:
    """Keep the rest of a group that is mostly kept, such as the later answers to a question."""
    balance = [0.0] * (max(page.nesting.groups) + 1)
    for group, size, keep in zip(page.nesting.groups, page.sizes, kept, strict=True):
        balance[group] += size * (keep - MOST_OF_GROUP)
    for index, (group, chance) in enumerate(zip(page.nesting.groups, chances, strict=True)):
        if chance > BY_GROUP and balance[group] > 0 and page.sizes[index]:
            kept[index] = True


def _drop_repeats(page: Layout, kept: list[bool]) -> None:
    """Say once what a page says twice: for phones and for desks, in a post and in its quote."""
    seen = set()
    for index in compress(range(len(kept)), kept):
        text = page.texts[index]
        if len(text) > MIN_REPEAT and page.blocks[index].kind in ("paragraph", "heading"):
            kept[index] = text not in seen
            seen.add(text)


def _drop_contents(blocks: Sequence[Block]) -> None:
    """Leave out a long table of contents. It repeats the headings, and could fill a whole reply."""
    entries = [
        index
        for index, b in enumerate(blocks)
        if b.lead and b.links and b.links[0][:1] == "#" and _ENTRY.fullmatch(b.text)
    ]
    headings = sum(block.kind == "heading" for block in blocks if block.main) if entries else 0
    for _, run in groupby(enumerate(entries), key=lambda pair: pair[1] - pair[0]):
        if MIN_CONTENTS <= len(listed := list(run)) <= 2 * headings:
            for _, index in listed:
                blocks[index].main = False


def _drop_captions(blocks: Sequence[Block]) -> None:
    """Leave out the name of a language that the fence gives, and of contents that are gone."""
    for block, after in compress(pairwise(blocks), map(attrgetter("main"), blocks)):
        if after.language and block.kind == "paragraph" and not block.lead:
            block.main = block.text.lower() != after.language
        elif not after.main and _CONTENTS.fullmatch(block.text):
            block.main = False


def _keep_whole(page: Layout, chances: Sequence[float], kept: list[bool]) -> None:
    """Leave no holes in a table or a list, and no colon without its list."""
    starts = [index for index, block in enumerate(page.blocks) if not block.tight]
    for start, end in pairwise([*starts, len(kept)]):
        announced = start and kept[start - 1] and page.texts[start - 1][-1:] == b":"
        if announced and page.blocks[start].lead.strip("> ") and chances[start] > BY_LEAD_IN:
            kept[start:end] = [True] * (end - start)
        elif end - start > 1:
            held = sum(compress(page.sizes[start:end], kept[start:end]))
            least = MOST_OF_LIST if page.blocks[start + 1].lead else MOST_OF_TABLE
            if held > least * (page.before[end] - page.before[start]):
                kept[start:end] = [True] * (end - start)


def _keep_beside(page: Layout, chances: Sequence[float], kept: list[bool]) -> None:
    """Keep code and pictures among kept blocks, and the headings above them."""
    blocks = page.blocks
    indexes = list(compress(range(len(kept)), kept)) or [0]
    for index in range(min(indexes[-1] + 1, len(kept) - 1), max(indexes[0] - 2, -1), -1):
        if kept[index]:
            continue
        before = index > 0 and kept[index - 1]
        after = any(kept[index + 1 : index + 2])
        if blocks[index].kind == "code":
            kept[index] = True
        elif not page.sizes[index]:
            kept[index] = before and after
        elif blocks[index].kind in ("heading", "term"):
            if not any(page.sizes[index + 1 : index + 2]):  # look past a picture
                after = any(kept[index + 1 : index + 3])
            kept[index] = after and chances[index] > BY_NEIGHBOUR and index != page.headline
    # The title stands for the headline, unless it says something else.
    if not page.titled and blocks[page.headline].level == 1:
        kept[page.headline] |= any(kept[page.headline : page.headline + 1 + UNDER_HEADLINE])
