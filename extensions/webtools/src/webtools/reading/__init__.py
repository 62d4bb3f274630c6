"""From a Document to a view of it within a budget. No I/O.

For a query, the text is cut into `passages`, at blocks and then at sentences. It is never
tokenised: `terms` finds each word's root by a substring search, the rarest first, up to a fixed
amount of work for the page's size. `scores` is BM25, where a term also counts for the passages
beside it and under a heading that has it. `ranking` lets each phrasing offer its best in turn, and
judges the match by the share of the query's words, weighed by rarity, around them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from webtools.reading.link_style import LinkStyle
from webtools.reading.view import Match, View, total_chars

if TYPE_CHECKING:
    from webtools.reading.asking import Passage, ask, focus, rank
    from webtools.reading.in_order import read_on
    from webtools.reading.phrasings import split_phrasings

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

_MODULES = {
    **dict.fromkeys(("Passage", "ask", "focus", "rank"), "asking"),
    "read_on": "in_order",
    "split_phrasings": "phrasings",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Views are made in readers, so other processes need not load the code for them."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
