"""Site rules: a known site's URL leads to a better source than its page."""

import re
from collections.abc import Awaitable, Mapping
from typing import Protocol

from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.document import Block, Document, link
from webtools.net.policy import Target
from webtools.net.reply import Reply

_GITHUB = ("github.com", "www.github.com", "api.github.com", "raw.githubusercontent.com")
_STACK_EXCHANGE = re.compile(
    r"(?!(api|chat|data|area51)\.)([\w-]+\.)*"
    r"((stackoverflow|stackexchange|superuser|serverfault|askubuntu|stackapps)\.com"
    r"|mathoverflow\.net)"
)
_GITLAB_FILE = re.compile(r"([^?]+)/-/blob/([^?]+)")  # on any host, since many run their own
_ARXIV = re.compile(r"https?://(?:www\.|export\.)?arxiv\.org/abs/([\w./-]*\w)")


class Get(Protocol):
    """The guarded fetch. It returns any status, and sends `headers` to the URL's origin alone."""

    def __call__(
        self, url: str, headers: Mapping[str, str] | None = None, /
    ) -> Awaitable[Reply]: ...


async def read(target: Target, get: Get, settings: Settings) -> Reply | Document | None:
    """A file to convert, a finished document, or None when the page itself is the best source.

    Raises WebError when the better source fails.
    """
    usual_port = target.port in (80, 443)
    try:
        if usual_port and target.host in _GITHUB:
            from webtools.sites import github

            return await github.read(target, get, settings.github_token)
        if usual_port and _STACK_EXCHANGE.fullmatch(target.host):
            from webtools.sites import stackexchange

            return await stackexchange.read(target, get)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise WebError("unreadable", "The site's API gave an answer of unknown form.") from error
    if match := _GITLAB_FILE.match(target.url):
        from webtools.sites.sources import raw_file

        return raw_file(await get(f"{match[1]}/-/raw/{match[2]}"), target)
    return None


def amend(target: Target, document: Document) -> None:
    """Add to a page that was read as it is."""
    if match := _ARXIV.match(target.url):
        paper = f"https://arxiv.org/pdf/{match[1]}"
        document.blocks.insert(0, Block("paragraph", link("Full paper (PDF)"), links=[paper]))


def advice(target: Target, status: int) -> str:
    """What else to try after this HTTP status, if the site is known."""
    if target.host in _GITHUB and status == 404:
        return "GitHub also says this of a private repository: try the gh command."
    if target.host in _GITHUB and status in (401, 403, 429):
        return "Try the gh command, or ask the user to set github_token."
    return ""
