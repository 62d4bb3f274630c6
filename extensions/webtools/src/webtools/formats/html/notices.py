"""Two lines that are added to the main content: the page's date, and its next page.

Their words count as syntax, so plain text, which holds the page's own words, leaves them out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from urllib.parse import urldefrag, urljoin

from webtools.base.patterns import pattern
from webtools.document import Block, Document, link, syntax
from webtools.document.links import LINK
from webtools.formats.html import dates
from webtools.formats.html.metadata import Declared

TOP = 3  # the blocks of main content among which a date is near the top

# The part of a URL that counts pages. A bare number is short, unlike an article's.
_PAGE_NUMBER = pattern(
    r"(?:[?&;](?:paged?|pg|cp|seite|start|offset|p(?==\d\d?\b))=|[/_-](?:page|seite|p(?=\d))[/-]?)\d+"
    r"|(?<=[a-z]{2})[/,-]\d\d?(?=/?$|\.html)",
    re.IGNORECASE,
)
_NUMBER = pattern(r"\d+")
_URL_PART = pattern(r"[^/?&;]+")
_NEXT = pattern(
    r"\W*(next( page)?|weiter|nächste|suivante?|siguiente|下一页|次へ|далее)\W*|[›>]", re.IGNORECASE
)


def add_dates(document: Document, declared: Declared) -> None:
    """Say when the page was published and updated, so that old advice does not read as new."""
    published, updated = declared.published, declared.updated
    if updated <= published:
        updated = ""
    facts = [f"Published {published}"] if published else []
    if updated:
        facts.append(f"Updated {updated}")
    if not facts:
        return
    document.dates = " · ".join(facts)
    blocks = document.blocks
    top = list(islice((index for index, block in enumerate(blocks) if block.main), TOP))
    if not top or _shows([blocks[index] for index in top], published, updated):
        return
    at = top[0] + 1 if blocks[top[0]].kind == "heading" and blocks[top[0]].level == 1 else top[0]
    while 0 < at < len(blocks) and blocks[at].tight:  # not into a list or a table
        at -= 1
    blocks.insert(at, Block("paragraph", syntax(document.dates)))


def _shows(blocks: Sequence[Block], *days: str) -> bool:
    """Whether the page's own byline gives these dates, to judge by their years and days."""
    lines = [b.plain for b in blocks if len(b.text) <= dates.MAX_LINE]
    shown = " ".join(line for line in lines if any(day and day[:4] in line for day in days))
    numbers = {int(number) for number in _NUMBER.findall(shown)}
    return all({int(day[:4]), int(day[-2:])} <= numbers for day in days if day)


def add_next_page(blocks: list[Block], declared: Declared, url: str, *, is_thread: bool) -> None:
    """End the main content with a link to where it goes on. The next chapter is another text."""
    target = declared.next_url
    if is_thread and not target:
        target = next((t for t in _called_next(blocks) if _NUMBER.search(t)), "")
    if not target or not (is_thread or _continues(target, url or declared.canonical_url)):
        return
    last = max((index for index, block in enumerate(blocks) if block.main), default=len(blocks))
    at = next((i for i in range(last + 1, len(blocks)) if not blocks[i].tight), len(blocks))
    blocks.insert(at, Block("paragraph", link(syntax("Next page")), links=[target]))


def _called_next(blocks: Sequence[Block]) -> Iterator[str]:
    """The targets of links such as "Next »", outside the text of the posts."""
    for block in blocks:
        if block.links and not block.main:
            for words, target in zip(LINK.findall(block.text), block.links, strict=False):
                if _NEXT.fullmatch(words) and not target.startswith("#"):
                    yield target


def _continues(target: str, url: str) -> bool:
    """Whether `target` is `url` but for the number of the page."""
    try:
        address = urldefrag(urljoin(url, target)).url
    except ValueError:
        return False
    if not _PAGE_NUMBER.search(address):
        return False
    return not url or _without_page(address) == _without_page(urldefrag(url).url)


def _without_page(url: str) -> list[str]:
    return _URL_PART.findall(_PAGE_NUMBER.sub("", url))[1:]
