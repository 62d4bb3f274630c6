"""The guarded client: each hop is parsed, checked, resolved once and pinned."""

from __future__ import annotations

import asyncio
import math
import string
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import quote

from webtools.base.errors import WebError
from webtools.base.settings import Settings, config_path
from webtools.net import policy
from webtools.net.addresses import Address
from webtools.net.policy import Policy, Route, Target
from webtools.net.reply import REDIRECTS, Reply

if TYPE_CHECKING:
    from aiohttp import CookieJar

    from webtools.net.transport import Transport

MAX_HOPS = 10
PROXIED_LOOKUP_SECONDS = 5  # where only the proxy has DNS, a look-up may hang rather than fail
# Markdown is not named: many servers would send an automatic one, which loses fences and anchors.
ACCEPT = "text/html, application/xhtml+xml, */*;q=0.8"

Resolver = Callable[[str], Awaitable[Sequence[Address]]]


@dataclass
class Trail:
    """What one fetch remembers from hop to hop."""

    public_only: bool = False  # true from the first public page on
    private: bool = False  # whether any hop was to a private host
    hops: tuple[str, ...] = ()
    cookies: CookieJar | None = None
    fragment: str = ""  # the last one that a redirect named
    lifetime: float = math.inf  # seconds for which the headers of every hop allow reuse
    no_store: bool = False  # whether any hop was marked so


class Client:
    # A front end sets this to say that nothing else in the process uses aiohttp, which then
    # starts faster.
    owns_process: ClassVar[bool] = False

    def __init__(self, resolve: Resolver | None = None) -> None:
        self._resolve = resolve
        self._transport: Transport | None = None

    async def close(self) -> None:
        if self._transport:
            await self._transport.close()

    @property
    def transport(self) -> Transport:
        if not self._transport:
            from webtools.net.environment import no_default_authorities

            with no_default_authorities() if self.owns_process else nullcontext():
                from webtools.net.transport import Transport  # slow; cached pages skip it

            self._transport = Transport()
        return self._transport

    async def get(
        self, url: str, rules: Policy, trail: Trail, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """Fetch a URL that is not trusted. `headers` go to its own origin alone."""
        target = policy.parse(url)
        origin = target.origin
        own = {name.title(): value for name, value in (headers or {}).items()}
        while len(trail.hops) <= MAX_HOPS:
            if target.origin != origin:
                own = {}
            sent = {"Accept": ACCEPT, **_cookie_header(trail, target), **own}
            reply = await self.exchange(target, rules, trail, sent)
            _keep_cookies(trail, reply)
            if reply.status not in REDIRECTS or "location" not in reply.headers:
                return reply
            location = quote(reply.headers["location"], string.punctuation, "latin-1")
            target = follow(location, target.url)
            trail.fragment = target.fragment or trail.fragment
        raise WebError("http", f"The page redirects over {MAX_HOPS} times. Use another source.")

    async def exchange(
        self,
        target: Target,
        rules: Policy,
        trail: Trail,
        headers: Mapping[str, str],
        method: str = "GET",
        data: bytes | None = None,
    ) -> Reply:
        """One guarded hop: no redirect is followed, and no cookie kept."""
        from webtools.net.environment import proxy_for

        rules.check(target, public_only=trail.public_only)
        proxy = proxy_for(*target.origin)
        route = await self._route(target, rules, trail, proxied=bool(proxy))
        trail.hops += (target.url,)
        trail.private |= route.private
        trail.public_only |= not route.private
        reply = await self.transport.send(
            target.url,
            headers,
            route=route,
            proxy=proxy,
            settings=rules.settings,
            method=method,
            data=data,
        )
        trail.lifetime = reply.lifetime(trail.lifetime)
        trail.no_store |= reply.no_store
        return reply

    async def call(
        self, url: str, settings: Settings, headers: Mapping[str, str], data: bytes | None = None
    ) -> Reply:
        """GET, or POST `data` to, an endpoint that the user chose: no guard and no redirects."""
        from urllib.parse import urlsplit

        from webtools.net.environment import proxy_for

        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        proxy = proxy_for(parts.scheme, parts.hostname or "", port)
        method = "GET" if data is None else "POST"
        return await self.transport.send(
            url, headers, route=None, proxy=proxy, settings=settings, method=method, data=data
        )

    async def _route(self, target: Target, rules: Policy, trail: Trail, *, proxied: bool) -> Route:
        from webtools.net.environment import resolve

        if target.literal:
            return rules.route(target, [target.literal], public_only=trail.public_only)
        if proxied and rules.settings.proxy_dns:
            return rules.route_by_name(target, public_only=trail.public_only)
        remedy = "To let the proxy resolve names, the user can set proxy_dns = true in"
        try:
            async with asyncio.timeout(PROXIED_LOOKUP_SECONDS if proxied else None):
                found = await (self._resolve or resolve)(target.host)
        except OSError as error:
            advice = f"{remedy} {config_path()}." if proxied else "Check the URL and the network."
            message = f"The name {target.host} was not found. {advice}"
            raise WebError("refused" if proxied else "network", message) from error
        route = rules.route(target, found, public_only=trail.public_only)
        if proxied and target.scheme == "http":
            cause = "Through a proxy, plain http cannot be held to the checked address."
            cause += " The user can add the host to NO_PROXY." if route.private else " Try https."
            raise WebError("refused", f"{cause} {remedy} {config_path()}.")
        return route


def follow(location: str, base: str) -> Target:
    """Where a redirect or a meta refresh leads."""
    try:
        return policy.parse(location, base)
    except WebError as error:
        kind = "http" if error.kind == "usage" else error.kind
        raise WebError(kind, f"The page redirects to a URL that is not read. {error}") from error


def _keep_cookies(trail: Trail, reply: Reply) -> None:
    """Some sites redirect until they see their cookie. None outlives the fetch."""
    if reply.cookies:
        from aiohttp import CookieJar
        from yarl import URL

        if trail.cookies is None:
            trail.cookies = CookieJar(unsafe=True, quote_cookie=False)
        trail.cookies.update_cookies_from_headers(reply.cookies, URL(reply.url, encoded=True))


def _cookie_header(trail: Trail, target: Target) -> dict[str, str]:
    if not trail.cookies:
        return {}
    from yarl import URL

    cookies = trail.cookies.filter_cookies(URL(target.url, encoded=True)).values()
    pairs = (f"{cookie.key}={cookie.coded_value}" for cookie in cookies)
    header = "; ".join(pair for pair in pairs if pair.isprintable())
    return {"Cookie": header} if header else {}
