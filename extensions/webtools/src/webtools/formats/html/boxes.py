"""Elements that hold blocks: what they add up to, and by which names they are alike."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate

from turbohtml import Element

from webtools.base.patterns import pattern
from webtools.formats.html import attributes
from webtools.formats.html.walk import Box

MAX_CLASSES = 6  # of one element
DECLARED_POST, DECLARED_BODY = "declared post", "declared body"
DIGITS = pattern(r"\d+")
_COMMENT_CLASSES = frozenset(("comment", "comment-item", "qa-c-list-item", "message-responserow"))


class Totals:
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


def innermost(boxes: list[Box]) -> list[Box]:
    """Without those that hold others. A class such as "row" is used at every level of a page."""
    starts = [start for _, start, _ in boxes[1:]]
    return [box for box, start in zip(boxes, starts, strict=False) if box[2] <= start] + boxes[-1:]


def are_columns(boxes: list[Box]) -> bool:
    """Whether some are cells of one row, which stand side by side."""
    rows = [element.parent for element, _, _ in boxes if element.tag == "td"]
    return len(set(rows)) < len(rows)


def classes_of(element: Element) -> str:
    return DIGITS.sub("0", element.attr("class") or "")


def is_comment(element: Element) -> bool:
    classes = (element.attr("class") or "").lower().split()
    declared = (element.attr("itemtype") or "").endswith("/Comment")
    return declared or not _COMMENT_CLASSES.isdisjoint(classes)


def names_of(element: Element) -> list[str]:
    """The names by which an element may be like others: post_12 is like post_13."""
    tag, attr = element.tag, element.attr
    classes = DIGITS.sub("0", attr("class") or "").split()[:MAX_CLASSES]
    names = [f"{tag}.{name}" for name in dict.fromkeys(classes)]
    if tag == "article" or "-" in tag:
        names.append(tag)
    elif not classes and isinstance(parent := element.parent, Element):
        if parent.tag == "tbody" and isinstance(parent.parent, Element):
            parent = parent.parent
        names.append(f"{tag} in {parent.tag} {attributes.short(parent, 'class')}")
    if name := attr("id"):
        names.append(f"{tag}#{DIGITS.sub('0', name)}")
    if attr("itemprop") == "text":
        names.append(DECLARED_BODY)
    if (attr("itemtype") or "").endswith(("/Question", "/Answer")) or attr("role") == "comment":
        names.append(DECLARED_POST)
    return names
