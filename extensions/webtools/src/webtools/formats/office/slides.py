"""The order in which a slide's shapes are read."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

Shape = TypeVar("Shape")

OVERLAP = 0.1  # of a box's size, on each side; boxes are larger than their text
BODY_HEIGHT = 2  # a box under its heading is at least this many times as tall
MAX_DEPTH = 4  # of rows within columns within rows


class Box(NamedTuple, Generic[Shape]):
    shape: Shape
    left: float
    top: float
    width: float
    height: float
    is_title: bool = False


def in_reading_order(boxes: list[Box[Shape]]) -> list[Shape]:
    """The title; then rows from the top, and the columns of each from the left."""
    titles = [box for box in boxes if box.is_title]
    others = _arranged([box for box in boxes if not box.is_title], MAX_DEPTH)
    return [box.shape for box in titles + others]


def _arranged(boxes: list[Box[Shape]], depth: int) -> list[Box[Shape]]:
    if len(boxes) < 2 or not depth:
        return sorted(boxes, key=lambda box: (box.top, box.left))
    rows: list[list[Box[Shape]]] = []
    above: list[Box[Shape]] = []
    for row in _parted(boxes, lambda box: (box.top, box.height)):
        if _heads(above, row):
            rows[-1] += row
        else:
            rows.append(list(row))
        above = row
    columns = (column for row in rows for column in _parted(row, lambda box: (box.left, box.width)))
    return [box for column in columns for box in _arranged(column, depth - 1)]


def _parted(
    boxes: list[Box[Shape]], extent: Callable[[Box[Shape]], tuple[float, float]]
) -> list[list[Box[Shape]]]:
    """The groups that gaps along one axis make."""
    groups: list[list[Box[Shape]]] = []
    end = float("-inf")
    for box in sorted(boxes, key=lambda box: extent(box)[0]):
        start, size = extent(box)
        if start + size * OVERLAP > end:
            groups.append([])
        groups[-1].append(box)
        end = max(end, start + size * (1 - OVERLAP))
    return groups


def _heads(above: list[Box[Shape]], row: list[Box[Shape]]) -> bool:
    """Whether the boxes `above` are the headings of columns, to be read each with its own."""
    if len(above) < 2 or len(above) != len(row):
        return False
    return min(box.height for box in row) >= BODY_HEIGHT * max(box.height for box in above)
