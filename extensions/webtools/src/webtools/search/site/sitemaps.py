"""The addresses that a site's sitemaps list."""

import re
import zlib
from contextlib import suppress
from html import unescape

from webtools.base.errors import WebError
from webtools.base.limits import MAX_TEXT
from webtools.search.site import scope
from webtools.search.site.crawl import Crawl

MAX_CHILDREN = 3  # of the sitemaps that a sitemap lists
MAX_LISTED = 50_000  # the format's own limit for one file

_LOCATION = re.compile(rb"<(?:\w{1,9}:)?loc>\s*+(?:<!\[CDATA\[)?(https?://[^<\s\]]+)")
_GZIP_BITS = 31


class Sitemaps:
    def __init__(self, crawl: Crawl, folder: str) -> None:
        self.listed: list[str] = []  # keeps what was found if the time runs out
        self._crawl = crawl
        self._folder = folder
        self._origin = scope.origin_of(folder)

    async def read(self) -> None:
        """The folder's own sitemap, or else the host's."""
        named = self._nearest(self._crawl.robots[self._origin].sitemaps)[:1]
        places = [f"{self._folder}sitemap.xml", *named, f"{self._origin}sitemap.xml"]
        for url in dict.fromkeys(places):
            children = await self._read_one(url)
            for child in self._nearest(children)[:MAX_CHILDREN]:
                await self._read_one(child)
            if self.listed or children:
                return

    async def _read_one(self, url: str) -> list[str]:
        """Returns the further sitemaps that it lists."""
        with suppress(WebError):
            if reply := await self._crawl.file(url):
                pages, children = await self._crawl.visit.run(parse, reply.body)
                self.listed += pages
                return children
        return []

    def _nearest(self, sitemaps: list[str]) -> list[str]:
        """First those that name the folder. No other host is asked, whichever they name."""
        name = self._folder.removeprefix(self._origin).strip("/")
        own = [scope.moved_to(self._origin, url) for url in sitemaps]
        return sorted(own, key=lambda url: name not in url.removeprefix(self._origin))


def parse(data: bytes) -> tuple[list[str], list[str]]:
    """A job: the pages that a sitemap lists or, if it lists other sitemaps, those."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = zlib.decompressobj(_GZIP_BITS).decompress(data, MAX_TEXT)
        except zlib.error:
            return [], []
    found = _LOCATION.findall(data)[:MAX_LISTED]
    urls = [unescape(url.decode(errors="replace")) for url in found]
    return ([], urls) if b"sitemapindex" in data[:2000] else (urls, [])
