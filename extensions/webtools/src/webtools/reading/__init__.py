"""From a Document to a view of it within a budget. No I/O."""

from webtools.reading.asking import Passage, ask, focus, rank
from webtools.reading.excerpts import LinkStyle
from webtools.reading.in_order import read_on
from webtools.reading.phrasings import split_phrasings
from webtools.reading.view import Match, View, total_chars

__all__ = [
    "LinkStyle",
    "Match",
    "Passage",
    "View",
    "ask",
    "focus",
    "rank",
    "read_on",
    "split_phrasings",
    "total_chars",
]
