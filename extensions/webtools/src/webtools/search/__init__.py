"""Web search: one file a provider, and the pace, cache and consent that they share.

To add a provider, write a file like `tavily.py`, with a PROVIDER and two functions that do no I/O.
Its `parse` returns no hits only when the provider says that there are none. Add `<name>_url` to
Settings, and test its request and each kind of reply in tests/test_search_providers.py.
"""

from webtools.base.consent import Ask
from webtools.search.provider import Hit, Query
from webtools.search.searcher import Answer, Searcher

__all__ = ["Answer", "Ask", "Hit", "Query", "Searcher"]
