"""What the rules share: asking an API, and the two forms that a better source takes."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ParamSpec, Protocol

from webtools import formats
from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.document import Document
from webtools.net.policy import Target
from webtools.net.reply import Reply
from webtools.sites.pauses import Pauses

P = ParamSpec("P")

# A file to convert, or a draft: a function that puts a document together, to be run in a reader.
Source = Reply | Callable[[], Document]

_LIMITED = re.compile("rate limit|too many requests|throttle", re.IGNORECASE)


class Caller(Protocol):
    """What a rule may use."""

    @property
    def settings(self) -> Settings: ...

    @property
    def pauses(self) -> Pauses: ...

    async def get(self, url: str, headers: Mapping[str, str] | None = None) -> Reply:
        """The guarded fetch. It returns any status. `headers` go to the URL's origin alone."""


def draft(build: Callable[P, Document], *args: P.args, **kwargs: P.kwargs) -> Source:
    return partial(_build, partial(build, *args, **kwargs))


def _build(work: Callable[[], Document]) -> Document:
    with known_form():
        return work()


@contextmanager
def known_form() -> Iterator[None]:
    """Code in this block may take an API's answer to have its documented form."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise WebError("unreadable", "The site's API gave an answer of unknown form.") from error


async def together(*calls: Awaitable[Any]) -> list[Any]:
    """Like `asyncio.gather`, but no call is left running when another fails."""
    results = await asyncio.gather(*calls, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


def succeeded(reply: Reply, service: str) -> Reply:
    if reply.status != 200:
        raise failure(reply, service)
    return reply


def parse(reply: Reply, service: str) -> Any:
    """An API's JSON. A failure is raised with the start of the API's own message."""
    try:
        return json.loads(succeeded(reply, service).body)
    except (ValueError, RecursionError) as error:
        raise WebError("unreadable", f"{service} did not answer in JSON.") from error


def failure(reply: Reply, service: str) -> WebError:
    message = f"{service} answered with status {reply.status}"
    if said := reply.api_message().rstrip("."):
        message += f": {said}"
    limited = reply.status == 429 or _LIMITED.search(said)
    return WebError("blocked" if limited else "http", f"{message}.")


def raw_file(reply: Reply, target: Target) -> Source:
    """A repository's file. As on the site, `?plain=1` asks for its lines and not its structure."""
    succeeded(reply, "The source of the raw file")
    if "html" in reply.content_type and not re.search(r"/raw[./]", reply.url):
        raise WebError("http", "The raw file led to another page, probably to sign in.")
    if re.search(r"[?&]plain=1\b", target.url):
        return draft(_as_lines, reply.body, reply.url, reply.content_type)
    return reply


def _as_lines(data: bytes, url: str, content_type: str) -> Document:
    kind = formats.sniff(data, url, content_type)
    if kind in ("pdf", "office", "image", "binary"):
        raise WebError("usage", "The file is not text. Leave ?plain=1 out.")
    return formats.read("text", data, url, content_type)
