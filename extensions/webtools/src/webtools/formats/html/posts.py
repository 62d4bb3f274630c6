"""Find a thread's posts: elements that are marked up alike, each with a byline and some text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import accumulate
from math import sqrt

from turbohtml import Element, Node

from webtools.document import Block
from webtools.document.links import LINK
from webtools.formats.html import attributes, bylines
from webtools.formats.html.bylines import Post
from webtools.formats.html.walk import Box

MOST = 0.7  # the share of posts that must have a thing for it to be a part of their design
LEAST_CHANCE = 0.05  # the classifier gives replies next to none where it takes them for comments
MAX_BYLINE = 100  # characters outside links
MAX_STOPPED_BYLINE = 40  # the same, if it ends like a sentence
HALF_BYLINE = 0.5  # what a post counts for if it has only an author or only a date
DECLARED_BONUS = 3  # for questions and answers, against the comments on them
NAMED_BONUS = 1.2  # for elements called posts, against wrappers that other things have too
UNWRAPPED_PENALTY = 0.7
BODY_SHARE = 0.9  # how much of the posts' text the element that holds it must have
MAX_AROUND_OPENING = 30  # blocks; an element with more beside the text holds other things too
MAX_DATES = 2  # in a usual post
MAX_LABEL = 25  # characters
MAX_SIGNATURE = 8  # blocks
MAX_CLASSES = 6  # of one element

_DECLARED_POST, _DECLARED_BODY = "declared post", "declared body"
_DIGITS = re.compile(r"\d+")
_AUTHOR_CLASS = re.compile("([aA]uthor|[uU]ser|[pP]oster)(?![-_]?([cC]ontent|[tT]ext|[hH]tml))")
_POST_NAME = re.compile(r"article|\w*[.#](.*[-_])?(comment|reply|answer|post|message)[-_]?0?")
_PLAIN_TEXT = frozenset(("p", "pre", "blockquote", "ul", "ol"))
_WITHIN_TEXT = frozenset(("p", "span", "a", "li", "ul", "ol", "b", "strong", "em", "i", "code"))


class _Totals:
    """A number for each block, to be summed over any run of blocks in one step."""

    def __init__(self, values: Iterable[float]) -> None:
        self._before = [0.0, *accumulate(values)]

    def of(self, box: Box) -> float:
        return self._before[box[2]] - self._before[box[1]]

    def own(self, boxes: Sequence[Box]) -> list[float]:
        """Each box's sum without the boxes inside it. The boxes are in the page's order."""
        sums = [self.of(box) for box in boxes]
        around: list[int] = []
        for number, box in enumerate(boxes):
            while around and boxes[around[-1]][2] <= box[1]:
                around.pop()
            if around:
                sums[around[-1]] -= self.of(box)
            around.append(number)
        return [max(each, 0) for each in sums]


class Finder:
    def __init__(
        self,
        blocks: Sequence[Block],
        boxes: Sequence[Box],
        chances: Sequence[float],
        dated: Container[int],  # the blocks that may say when something was posted
    ) -> None:
        outer_first = boxes[::-1]
        self._boxes = sorted(outer_first, key=lambda box: box[1])  # in the page's order
        self._ends: dict[Node, int] = {element: end for element, _, end in boxes}
        self._blocks = blocks
        sizes = [len(LINK.sub("", b.text) if b.links else b.text) for b in blocks]
        signed = {i for i, block in enumerate(blocks) if bylines.names_someone(block)}
        self._signatures: set[int] = set()
        for element, start, end in boxes:
            classes = element.attr("class") or ""
            if end - start == 1 and _AUTHOR_CLASS.search(classes):
                signed.add(start)
            if "signature" in classes and end - start <= MAX_SIGNATURE:
                self._signatures.update(range(start, end))
                sizes[start:end] = [0] * (end - start)
        short = [
            size <= (MAX_STOPPED_BYLINE if block.text.endswith((".", "?", "!")) else MAX_BYLINE)
            for size, block in zip(sizes, blocks, strict=True)
        ]
        self._dated = _Totals(fits and i in dated for i, fits in enumerate(short))
        self._signed = _Totals(fits and i in signed for i, fits in enumerate(short))
        bylined = [fits and (i in dated or i in signed) for i, fits in enumerate(short)]
        # A block's worth is how much it is likely to add to the text of a post.
        self._worths = [
            0 if in_byline else size * (chance + LEAST_CHANCE)
            for size, chance, in_byline in zip(sizes, chances, bylined, strict=True)
        ]
        self._worth = _Totals(self._worths)

    def posts(self) -> list[Post]:
        """The likeliest set of posts, in the page's order."""
        _, boxes = max(self._candidates(), key=lambda pair: pair[0], default=(0, []))
        owners: dict[int, int] = {}  # for a block, the number of the innermost post around it
        for number, (_, start, end) in enumerate(boxes):
            owners.update(dict.fromkeys(range(start, end), number))
        posts = [Post(element, []) for element, _, _ in boxes]
        for index, number in owners.items():
            posts[number].blocks.append(index)
        bodies = self._bodies(posts, owners, self._dated.own(boxes))
        paragraphs = self._plain_paragraphs(owners)  # those beside a post's text belong to it
        # Without such an element, the text is what is not the same in most posts, as "Reply" is.
        counts = Counter(text for post in posts for text in set(map(self._shape, post.blocks)))
        often = max(2, MOST * len(posts))
        for number, post in enumerate(posts):
            if number in bodies:
                post.body_element, start, end = bodies[number]
                text = {*range(start, end), *paragraphs[number, post.body_element.parent]}
                post.body = sorted(text - self._signatures)
            else:
                worthy = (index for index in post.blocks if self._worths[index])
                post.body = [index for index in worthy if counts[self._shape(index)] < often]
        return [post for post in posts if post.body]

    def openings(self, first_reply: Post) -> Iterator[Post]:
        """What may be an opening post that is marked up unlike its replies, smallest first."""
        stop = first_reply.blocks[0]
        above = [index for index in range(stop) if self._blocks[index].main and self._worths[index]]
        if not above:
            return
        longest = max(above, key=self._worths.__getitem__)
        for box in reversed(self._boxes):
            element, start, end = box
            if start <= longest < end <= stop and self._dated.of(box):
                body = [index for index in above if start <= index < end]
                if end - start - len(body) > MAX_AROUND_OPENING:
                    return
                yield Post(element, list(range(start, end)), body)

    def _plain_paragraphs(self, owners: dict[int, int]) -> dict[object, list[int]]:
        """By post and parent, the blocks of text that no theme has given a class."""
        found: dict[object, list[int]] = defaultdict(list)
        for element, start, end in self._boxes:
            if element.tag in _PLAIN_TEXT and not element.attr("class"):
                worthy = [index for index in range(start, end) if self._worths[index]]
                found[owners.get(start), element.parent] += worthy
        return found

    def _shape(self, index: int) -> str | int:
        """The same for "Posts: 12" and "Posts: 7". A sentence is like no other block."""
        text = self._blocks[index].text
        return _DIGITS.sub("0", text) if len(text) < MAX_LABEL else index

    def _candidates(self) -> Iterator[tuple[float, list[Box]]]:
        """Each set of elements that share a name and hold bylines, with its score."""
        alike: dict[str, list[Box]] = defaultdict(list)
        for box in self._boxes:
            if self._dated.of(box) or self._signed.of(box):
                for name in _names(box[0]):
                    if not alike[name] or alike[name][-1][1:] != box[1:]:
                        alike[name].append(box)
        for name, boxes in alike.items():
            if len(boxes) == 1 and self._is_wrapper(boxes[0]):
                continue
            if name == _DECLARED_POST:
                yield DECLARED_BONUS * self._score(boxes), boxes
            elif _POST_NAME.fullmatch(name):
                yield NAMED_BONUS * self._score(boxes), boxes
            boxes = _innermost(boxes)
            if len(boxes) < 2:
                continue
            if sum(not self._worth.of(box) for box in boxes) < MOST * len(boxes):
                yield self._score(boxes), boxes
            else:
                runs = self._with_text_after(boxes)
                yield UNWRAPPED_PENALTY * self._score(runs), runs

    def _is_wrapper(self, box: Box) -> bool:
        """Whether an element without a like holds the whole thread, and not just one post."""
        return self._dated.of(box) > MAX_DATES or box[0].select_one("h1") is not None

    def _with_text_after(self, boxes: list[Box]) -> list[Box]:
        """Stretch bare bylines over what follows them, on a page with no element around a post."""
        element, _, end = boxes[-1]
        ends = (self._ends.get(outer, 0) for outer in element.ancestors)
        stops = [start for _, start, _ in boxes[1:]]
        stops.append(next((stop for stop in ends if stop > end), end))
        return [(box[0], box[1], stop) for box, stop in zip(boxes, stops, strict=True)]

    def _score(self, boxes: Sequence[Box]) -> float:
        """The square root favours many posts over one wrapper that holds the same text."""
        score = 0.0
        each = self._worth.own(boxes), self._dated.own(boxes), self._signed.own(boxes)
        for worth, dated, signed in zip(*each, strict=True):
            if dated or signed:
                crowding = max(dated / MAX_DATES, 1)  # many dates suggest a wrapper of posts
                score += sqrt(worth / crowding) * (1 if dated and signed else HALF_BYLINE)
        return score

    def _bodies(
        self, posts: list[Post], owners: dict[int, int], dated: list[float]
    ) -> dict[int, Box]:
        """By post, the smallest element that each has one of and that holds nearly all its text."""
        alike: dict[str, dict[int, Box]] = defaultdict(dict)
        counts: Counter[str] = Counter()
        for box in self._boxes:
            element, start, end = box
            number = owners.get(start)
            if number is None or number != owners.get(end - 1):
                continue
            whole = end - start >= len(posts[number].blocks)
            if whole or (element.tag in _WITHIN_TEXT and not element.attr("class")):
                continue
            for name in _names(element):
                counts[name] += 1
                if self._worth.of(box) > self._worth.of(alike[name].setdefault(number, box)):
                    alike[name][number] = box
        if len(alike[_DECLARED_BODY]) >= MOST * len(posts):
            return alike[_DECLARED_BODY]
        # The text may quote a date, but it leaves the post's own outside.
        held = {}
        for name, boxes in alike.items():
            too_wide = sum(
                0 < dated[number] <= self._dated.of(box) for number, box in boxes.items()
            )
            if len(boxes) >= MOST * len(posts) > too_wide:
                held[name] = sum(sqrt(self._worth.of(box)) for box in boxes.values())
        in_all = sum(sqrt(sum(self._worths[index] for index in post.blocks)) for post in posts)
        enough = max(BODY_SHARE * max(held.values(), default=0), in_all / 2)

        def looseness(name: str) -> tuple[bool, float]:
            boxes = alike[name].values()
            repeats = counts[name] * MOST > len(boxes)  # so it may be one part of the text
            return repeats, sum(end - start for _, start, end in boxes) / len(boxes) ** 2

        best = min((name for name in held if held[name] >= enough), key=looseness, default=None)
        return alike[best] if best else {}


def _innermost(boxes: list[Box]) -> list[Box]:
    """Without those that hold others. A class such as "row" is used at every level of a page."""
    starts = [start for _, start, _ in boxes[1:]]
    return [box for box, start in zip(boxes, starts, strict=False) if box[2] <= start] + boxes[-1:]


def _names(element: Element) -> list[str]:
    """The names by which an element may be like others: post_12 is like post_13."""
    tag, attr = element.tag, element.attr
    classes = _DIGITS.sub("0", attr("class") or "").split()[:MAX_CLASSES]
    names = [f"{tag}.{name}" for name in dict.fromkeys(classes)]
    if tag == "article" or "-" in tag:
        names.append(tag)
    elif not classes and isinstance(parent := element.parent, Element):
        names.append(f"{tag} in {parent.tag} {attributes.short(parent, 'class')}")
    if name := attr("id"):
        names.append(f"{tag}#{_DIGITS.sub('0', name)}")
    if attr("itemprop") == "text":
        names.append(_DECLARED_BODY)
    if (attr("itemtype") or "").endswith(("/Question", "/Answer")) or attr("role") == "comment":
        names.append(_DECLARED_POST)
    return names
