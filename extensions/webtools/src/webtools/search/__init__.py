"""Web search: one file a provider, and the pace, cache and consent that they share."""

from webtools.base.consent import Ask
from webtools.search.provider import Hit, Query
from webtools.search.searcher import Answer, Searcher

__all__ = ["Answer", "Ask", "Hit", "Query", "Searcher"]
