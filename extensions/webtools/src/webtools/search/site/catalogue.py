"""What is known about a site's pages before they are read.

Every source becomes entries: a heading or a link's words, with some text, that lead to a page.
"""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields
from functools import lru_cache
from itertools import chain

import ada_url

from webtools.base.limits import MAX_URL
from webtools.base.text import one_line
from webtools.reading.words import STOP_WORDS, fold, split_unspaced, split_words, stem_of
from webtools.search.site import scope

HEADING_WEIGHT = 3
MAX_ENTRIES = 300_000  # Python's manual has 30,000
MAX_HEADING = 120
MAX_FRAGMENT = 300

NAME = re.compile(r"\w+")


@dataclass
class Catalogue:
    base: str  # the folder that holds its pages
    # For each page:
    urls: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    mentions: list[int] = field(default_factory=list)  # the length of all its entries
    # For each entry:
    pages: list[int] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    fragments: list[str] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    # Numbers are kept as text, which loads many times as fast as lists do.
    places: dict[str, str] = field(default_factory=dict)  # by term: its entries, and its counts
    word_lists: dict[str, str] = field(default_factory=dict)  # by Sphinx's stem: its pages

    def __post_init__(self) -> None:
        self.numbers = {scope.page_key(url): page for page, url in enumerate(self.urls)}
        self._spellings: dict[str, int | None] = {}
        self._added: set[tuple[int, str, str]] = set()
        self._new_places: defaultdict[str, list[int]] = defaultdict(list)

    def page(self, url: str, title: str = "") -> int | None:
        """The number of a page, which is added if it is new. None if it is not one of the site."""
        url = url.partition("#")[0]
        if url not in self._spellings:
            self._spellings[url] = self._number(url)
        number = self._spellings[url]
        if number is not None and not self.titles[number]:
            self.titles[number] = one_line(title, MAX_HEADING)
        return number

    def add(self, url: str, heading: str, text: str = "") -> None:
        """The first heading for a page's top becomes its title."""
        fragment = url.partition("#")[2]
        number = self.page(url, "" if fragment else heading)
        if number is not None:
            self.add_to(number, heading, text, fragment)

    def add_to(self, page: int, heading: str, text: str = "", fragment: str = "") -> None:
        if (page, heading, text) not in self._added:  # a menu repeats on every page
            self._added.add((page, heading, text))
            self._add(page, heading, text, fragment)

    def finish(self) -> Catalogue:
        """Make what was added ready for searching."""
        for term, numbers in self._new_places.items():
            self.places[term] = " ".join(map(str, numbers))
        for scaffold in (self._new_places, self._added, self._spellings):
            scaffold.clear()
        return self

    def pages_with_all(self, words: str) -> set[str]:
        """The pages of which one entry has all of these words."""
        holders = [set(self.places.get(term, "").split()[::2]) for term in terms_of(words)]
        entries = set.intersection(*holders) if holders else set()
        return {self.urls[self.pages[int(entry)]] for entry in entries}

    def pack(self) -> bytes:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return json.dumps(values, separators=(",", ":")).encode()

    @classmethod
    def unpack(cls, data: bytes) -> Catalogue:
        return cls(**json.loads(data))

    def _number(self, url: str) -> int | None:
        if len(url) > MAX_URL or not ada_url.check_url(url):
            return None
        url = ada_url.normalize_url(url)  # so that no ../ leads out of the folder
        key = scope.page_key(url)
        number = self.numbers.get(key)
        if number is None:
            if not scope.lies_in(url, self.base) or not scope.is_page(url):
                return None
            number = self.numbers[key] = len(self.urls)
            self.urls.append(url)
            self.titles.append("")
            self.mentions.append(0)
            self._add(number, scope.path_below(url, self.base), "", "")
        elif self.urls[number].endswith(".md"):
            self.urls[number] = url  # the page itself is better than its twin
        return number

    def _add(self, page: int, heading: str, text: str, fragment: str) -> None:
        entry = len(self.pages)
        if entry >= MAX_ENTRIES:
            return
        counts = Counter(terms_of(heading) * HEADING_WEIGHT + terms_of(text))
        for term, count in counts.items():
            self._new_places[term] += entry, count
        self.pages.append(page)
        self.headings.append(" ".join(heading.split())[:MAX_HEADING])
        self.fragments.append(fragment if len(fragment) <= MAX_FRAGMENT else "")
        self.lengths.append(counts.total())
        self.mentions[page] += self.lengths[-1]


def terms_of(text: str) -> list[str]:
    return list(chain.from_iterable(map(_name_terms, NAME.findall(text))))


@lru_cache(maxsize=100_000)
def _name_terms(name: str) -> tuple[str, ...]:
    """The stems of a name's parts and, if it has several, the whole name too."""
    spaced, grams = split_unspaced(name)
    parts = split_words(spaced)
    whole = [fold(name)] if len(parts) > 1 else []
    return (*(stem_of(part) for part in parts if part not in STOP_WORDS), *whole, *grams)
