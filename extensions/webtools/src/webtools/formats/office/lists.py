"""The bullets and numbers of a list's items."""

from collections.abc import Iterable

import anydoc

from webtools.base.text import clean
from webtools.formats.office.marks import ANY_MARK

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_MAX_LETTERED = 4000  # a list that counts higher does so in digits


def marked_items(items: anydoc.List) -> Iterable[tuple[str, anydoc.ListItem]]:
    """Each item with its bullet or number, as the document shows it."""
    marker = items.marker
    for number, item in enumerate(items.items, items.start):
        if item.marker_label:
            yield f"{ANY_MARK.sub('', ' '.join(clean(item.marker_label).split()))} ", item
        else:
            yield "- " if marker == "bullet" else f"{_numeral(number, marker)}. ", item


def _numeral(number: int, marker: str) -> str:
    if marker == "decimal" or not 0 < number < _MAX_LETTERED:
        return str(number)
    letters = _roman(number) if marker.endswith("roman") else lettered(number)
    return letters.upper() if marker.startswith("upper") else letters


def lettered(number: int) -> str:
    """1 is a, 26 is z, and 27 is aa."""
    letters = ""
    while number > 0:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("a") + letter) + letters
    return letters


def _roman(number: int) -> str:
    letters = ""
    for sign, value in _ROMAN.items():
        count, number = divmod(number, value)
        letters += sign * count
    return letters
