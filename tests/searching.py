"""Stand-ins for the search providers, and searchers that use them."""

import json
import time

import pytest

from duckduckgo import BLOCK_PAGE, results_page
from webtools.base import store
from webtools.base.errors import WebError
from webtools.base.settings import PROVIDERS, config_path, load
from webtools.net.client import Client
from webtools.search import Query, Searcher

JSON = "application/json"
HITS = [(f"Title {n}", f"https://{n}.example.org/", f"Snippet {n}") for n in range(10)]
EXA = json.dumps(
    {"result": {"content": [{"text": "Title: E\nURL: https://exa.example/\nText: From Exa"}]}}
)
TAVILY = json.dumps({"results": [{"title": "T", "url": "https://t.example/", "content": "C"}]})


class Web:
    """A stand-in for every provider, each at /<name>, and searchers that use them."""

    def __init__(self, site, monkeypatch):
        self.site, self.set = site, monkeypatch.setenv
        self.client, self.cache = Client(), store.Cache()
        for name in PROVIDERS:
            self.set(f"WEBTOOLS_{name.upper()}_URL", site.url(f"/{name}"))
        self.set("WEBTOOLS_SEARCH_GAP", "0")
        site.add("/duckduckgo", results_page(HITS))
        site.add("/exa", EXA, JSON)
        site.add("/tavily", TAVILY, JSON)
        self.searcher = self.another()

    def another(self, ask=None):
        return Searcher(self.client, self.cache, ask)

    async def search(self, text="words", searcher=None, **options):
        return await (searcher or self.searcher).search(Query(text, **options), load())

    async def failure(self, *arguments, **options):
        with pytest.raises(WebError) as caught:
            await self.search(*arguments, **options)
        return caught.value

    def block(self, **headers):
        self.site.add("/duckduckgo", BLOCK_PAGE, status=202, headers=headers)

    @property
    def asked(self):
        return [request.path[1:].partition("?")[0] for request in self.site.requests]


@pytest.fixture
async def web(site, monkeypatch):
    web = Web(site, monkeypatch)
    yield web
    await web.client.close()


@pytest.fixture
def skip(monkeypatch):
    """Moves the time of day by some seconds."""
    real, shifts = time.time, []
    monkeypatch.setattr(time, "time", lambda: real() + sum(shifts))
    return shifts.append


def write_settings(data):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_bytes(data)
