"""Site rules: a known site's URL leads to a better source than its page."""

from collections.abc import Awaitable, Mapping
from typing import Protocol

from webtools.document import Document
from webtools.net.policy import Target
from webtools.net.reply import Reply
from webtools.settings import Settings


class Get(Protocol):
    """The guarded fetch. It returns any status, and sends `headers` to the URL's origin alone."""

    def __call__(
        self, url: str, headers: Mapping[str, str] | None = None, /
    ) -> Awaitable[Reply]: ...


async def read(target: Target, get: Get, settings: Settings) -> Reply | Document | None:
    """A file to convert, a finished document, or None when the page itself is the best source."""
    return None


def amend(target: Target, document: Document) -> None:
    """Add to a page that was read as it is."""


def advice(target: Target, status: int) -> str:
    """What else to try after this HTTP status, if the site is known."""
    return ""
