"""A page's requests, each made by the guarded client as one hop.

Redirects go back to the browser, so that origins stay true and every hop is checked.
"""

import asyncio
import re
import time
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from webtools.base.errors import WebError
from webtools.browser.protocol import Message
from webtools.net import policy
from webtools.net.client import Client, Trail
from webtools.net.policy import Policy
from webtools.net.reply import REDIRECTS, Reply

MAX_REQUESTS = 500  # a development server sends each module by itself
MAX_BYTES = 64 * 2**20  # sent and received, for one page
MAX_AT_ONCE = 16

# Pictures, fonts, media and reports add no text.
_TYPES = ("Document", "Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other")
_ICON = re.compile(r"\.(ico|png|svg)($|\?)")  # its type is "Other", like a worker's script
_METHODS = ("GET", "HEAD", "POST", "OPTIONS")  # reading a page needs no PUT or DELETE
# The client sends its own name, and frames and unpacks bodies itself.
_NOT_SENT = ("user-agent", "sec-ch-", "accept-encoding", "content-length", "host", "connection")
_NOT_RETURNED = (
    "content-encoding",
    "content-length",
    "transfer-encoding",
    "set-cookie",  # `Reply.cookies` has all of them
    "alt-svc",  # these two would have the browser open connections
    "link",
)
# Checks for bots that a page embeds. The browser is not there to pass them.
_CHECKS_FOR_BOTS = re.compile(
    r"https?://(challenges\.cloudflare\.com/|[^/]+/(cdn-cgi/challenge-platform|recaptcha)/"
    r"|([^/]+\.)?(hcaptcha|captcha-delivery|awswaf)\.com/)"
)

Screen = Callable[[Reply], Awaitable[None]]  # raises if a document is an error or a check for bots


class Declined(Exception):
    """A request that is not made, and whose loss is not worth a note."""


@dataclass
class Relay:
    client: Client
    rules: Policy
    page: Reply  # the top frame's latest document; the first has been fetched already
    public_only: bool  # true once the top frame holds a public page
    screen: Screen
    trails: list[Trail] = field(default_factory=list)  # one for each request that was made
    failures: list[WebError] = field(default_factory=list)
    open_since: dict[str, float] = field(default_factory=dict)  # by request; polls are left out
    last_reply: float = 0

    def __post_init__(self) -> None:
        self._fetched: Reply | None = self.page
        self._seen: set[int] = set()
        self._public_redirects: set[str] = set()
        self._requests = self._bytes = 0
        self._slots = asyncio.Semaphore(MAX_AT_ONCE)

    async def fetch(self, paused: Message, *, top: bool) -> Reply:
        """The reply to a request that the browser has paused. `top`: it replaces the page."""
        if top and self._fetched:
            reply, self._fetched = self._fetched, None
            return _as_page(reply)
        request = paused["request"]
        wanted = paused["resourceType"] in _TYPES and request["method"] in _METHODS
        is_icon = paused["resourceType"] == "Other" and _ICON.search(request["url"])
        if not wanted or is_icon or _CHECKS_FOR_BOTS.match(request["url"]):
            raise Declined
        signature = hash((request["url"], request["method"], request.get("postData")))
        if top or signature not in self._seen:  # a request that is repeated is a poll
            self.open_since[paused["requestId"]] = time.monotonic()
        self._seen.add(signature)
        try:
            return await self._fetch(paused, top)
        finally:
            if self.open_since.pop(paused["requestId"], None):
                self.last_reply = time.monotonic()

    async def _fetch(self, paused: Message, top: bool) -> Reply:
        redirected_in_public = paused.get("redirectedRequestId") in self._public_redirects
        trail = Trail(public_only=self.public_only or redirected_in_public)
        reply = await self._exchange(paused["request"], trail)
        if reply.status in REDIRECTS:
            if trail.public_only:
                self._public_redirects.add(paused["requestId"])
        elif paused["resourceType"] == "Document":
            if not top and trail.public_only and not self.public_only:
                # Its requests could not be told from those of the private page around it.
                raise WebError("refused", "A public frame in a private page is not read.")
            await self.screen(reply)
            if top:
                self.page = reply
                self.public_only |= trail.public_only
        return reply

    async def _exchange(self, request: Message, trail: Trail) -> Reply:
        target = policy.parse(request["url"])
        headers = {
            name: value
            for name, value in request["headers"].items()
            if not name.lower().startswith(_NOT_SENT)
        }
        parts = request.get("postDataEntries", ())
        data = b"".join(b64decode(part.get("bytes", "")) for part in parts)
        self._requests += 1
        self._spend(len(data))
        async with self._slots:
            self._spend(0)  # others may have used up the rest meanwhile
            reply = await self.client.exchange(
                target, self.rules, trail, headers, request["method"], data or None
            )
        self.trails.append(trail)
        self._bytes += len(reply.body)
        return reply

    def _spend(self, size: int) -> None:
        self._bytes += size
        if self._requests > MAX_REQUESTS or self._bytes > MAX_BYTES:
            limits = f"{MAX_REQUESTS} requests or {MAX_BYTES >> 20} MB"
            raise WebError("too_large", f"The page's scripts asked for over {limits}.")


def _as_page(reply: Reply) -> Reply:
    """A reply that was read as HTML, labelled so that the browser does the same."""
    label = reply.content_type if "html" in reply.content_type.lower() else "text/html"
    headers = {**reply.headers, "content-type": label, "content-disposition": "inline"}
    return replace(reply, status=200, headers=headers)


def fulfilment(reply: Reply) -> Message:
    """A reply, as the parameters of `Fetch.fulfillRequest`."""
    headers = [(name, value) for name, value in reply.headers.items() if name not in _NOT_RETURNED]
    headers += [("set-cookie", cookie) for cookie in reply.cookies]
    lines = "\0".join(f"{name}: {value}" for name, value in headers)
    return {
        "responseCode": reply.status,
        "responsePhrase": "-",  # without one, the browser rejects a status that it does not know
        "binaryResponseHeaders": b64encode(lines.encode("latin-1", "replace")).decode(),
        "body": b64encode(reply.body).decode(),
    }
