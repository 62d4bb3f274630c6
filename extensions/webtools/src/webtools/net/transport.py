"""One HTTP exchange, over a connection to an address that was checked. Only this opens sockets."""

import socket
from collections.abc import Hashable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from ipaddress import ip_address
from typing import Any, cast

import aiohttp
import yarl
from aiohttp.abc import AbstractResolver, ResolveResult

from webtools import __version__
from webtools.base.errors import WebError
from webtools.base.limits import MAX_FILE
from webtools.base.settings import Settings, config_path
from webtools.base.text import one_line
from webtools.net import body
from webtools.net.addresses import Address
from webtools.net.connection import Connector, Response, StaleConnection
from webtools.net.environment import NO_AUTHORITIES, has_authorities, resolve, tls_context
from webtools.net.policy import Route
from webtools.net.reply import REDIRECTS, Reply

PROJECT_URL = ""  # the contact of users who set none; the project has no address yet
MAX_HEADER = 65_536  # real sites send 34 kB
MAX_ERROR_BODY = 2**20  # enough to recognise a challenge or quote an API

_LISTS = ("cache-control", "content-encoding", "vary")  # may come in several lines
_FAILURES = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError)
# OpenSSL's codes for a certificate that fails.
_NOT_THE_ISSUER = (9, 10, 62, 64)  # not yet valid, expired, for another name or address
_CHAIN_BREAKS_OFF = (2, 20, 21)  # an issuer's certificate was neither sent nor is it known here

# The addresses that the running request may connect to; None when its peer is the user's own
# choice (a proxy, a search endpoint).
_checked: ContextVar[tuple[Address, ...] | None] = ContextVar("checked", default=())


class _Resolver(AbstractResolver):
    """Answers with the checked addresses: a second look-up could answer differently."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        checked = _checked.get()
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET if address.version == 4 else socket.AF_INET6,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in (await resolve(host) if checked is None else checked)
        ]

    async def close(self) -> None:
        pass


def _open_socket(info: tuple[Any, ...]) -> socket.socket:
    """The last check, which also sees the literal addresses that skip the resolver."""
    family, kind, protocol, _, (host, *_) = info
    checked = _checked.get()
    if checked is not None and ip_address(host) not in checked:
        raise WebError("refused", f"{host} is not the address that was checked.")
    return socket.socket(family, kind, protocol)


def user_agent(settings: Settings) -> str:
    contact = settings.contact or PROJECT_URL
    about = "web reader for coding agents"
    if contact:
        about += f"; {contact}"
    return f"webtools/{__version__} ({about})"


class Transport:
    def __init__(self) -> None:
        self._pools: dict[Hashable, aiohttp.ClientSession] = {}

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].close()

    def _pool(self, route: Route | None, settings: Settings) -> aiohttp.ClientSession:
        # A pooled connection is not checked again, so it serves only the rules that allowed it.
        rules = route and (route.private, settings.allow_hosts, settings.fake_ip_ranges)
        agent = user_agent(settings)
        name = (rules, agent)
        if name not in self._pools:
            self._pools[name] = aiohttp.ClientSession(
                connector=Connector(
                    resolver=_Resolver(), socket_factory=_open_socket, use_dns_cache=False, limit=0
                ),
                headers={"User-Agent": agent, "Accept-Encoding": body.ENCODINGS},
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),  # the caller's deadline covers everything
                trust_env=False,  # it would send .netrc passwords
                auto_decompress=False,
                response_class=Response,
                max_line_size=MAX_HEADER,
                max_field_size=MAX_HEADER,
                max_headers=256,
            )
        return self._pools[name]

    async def send(
        self,
        url: str,
        headers: Mapping[str, str],
        *,
        route: Route | None,
        proxy: str | None,
        settings: Settings,
        method: str = "GET",
        data: bytes | None = None,
    ) -> Reply:
        """One request. Without a `route` the URL is trusted."""
        address = yarl.URL(url, encoded=True)
        host = address.raw_host or ""
        options: dict[str, Any] = {}
        if address.scheme == "https" or (proxy or "").lower().startswith("https:"):
            options["ssl"] = tls_context(settings.ca_file)
        if proxy and route and route.addresses and address.scheme == "https":
            # The proxy is asked for the checked address; the certificate must match the name.
            headers = {**headers, "Host": address.host_port_subcomponent or host}
            options["server_hostname"] = host.rstrip(".")
            address = address.with_host(str(min(route.addresses, key=lambda a: a.version)))
        direct = None if proxy else route
        token = _checked.set(direct.addresses if direct else None)
        pool = self._pool(direct, settings)
        options |= {"headers": headers, "data": data, "proxy": proxy, "allow_redirects": False}
        try:
            while True:  # each stale connection leaves the pool, and a new one is never stale
                with suppress(StaleConnection):
                    async with pool.request(method, address, **options) as response:
                        return await _reply(url, cast(Response, response))
        except _FAILURES as error:
            pinned = bool(route and route.addresses)
            message = _proxy_fault(error, host, pinned) if proxy else None
            raise WebError("network", message or _fault(error, host, settings)) from error
        finally:
            _checked.reset(token)


async def _reply(url: str, response: Response) -> Reply:
    headers = _headers(response)
    content = await _body(response, headers)
    return Reply(url, response.status, headers, content, response.headers.getall("Set-Cookie", []))


def _headers(response: aiohttp.ClientResponse) -> dict[str, str]:
    """As Latin-1, which keeps every byte of a Location."""
    found: dict[str, str] = {}
    for raw_name, raw_value in response.raw_headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1").strip(" \t")
        found[name] = f"{found[name]}, {value}" if name in found and name in _LISTS else value
    return found


async def _body(response: Response, headers: Mapping[str, str]) -> bytes:
    if response.status in REDIRECTS:
        return b""
    try:
        data = await _read(response, body.layers(headers.get("content-encoding", "")))
    except (WebError, *_FAILURES):
        if response.ok:
            raise
        return b""  # the status says more than a fault in the error page would
    return data if response.ok or len(data) <= MAX_ERROR_BODY else b""


async def _read(response: Response, layers: list[str]) -> bytes:
    size = response.content_length or 0
    if size > MAX_FILE:
        what = f"{one_line(response.content_type, 80)}, {size / 2**20:,.0f} MB"
        message = f"The file ({what}) is over the limit of {MAX_FILE >> 20} MB."
        raise WebError("too_large", f"{message} Download it instead.")
    data = body.Buffer(size, compressed=bool(layers))
    async for chunk in response.content.iter_any():
        data.add(chunk)
        if not response.ok and data.tell() > MAX_ERROR_BODY:
            return b""
    if response.is_cut():
        raise aiohttp.ClientPayloadError
    return await body.decode(data.getvalue(), layers)


def _proxy_fault(error: Exception, host: str, pinned: bool) -> str | None:
    """Never quotes the library's own text: a proxy's URL may hold a password."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        message = f"The proxy would not connect to {host} (HTTP {error.status})."
        if error.status == 407:
            return f"{message} The user can put its name and password into HTTPS_PROXY."
        if pinned:
            remedy = f"the user can set proxy_dns = true in {config_path()}"
            return f"{message} If it accepts only names, {remedy}."
        return f"{message} Check the URL, or use another source."
    if isinstance(
        error,
        aiohttp.ClientProxyConnectionError | aiohttp.ClientConnectorDNSError | aiohttp.InvalidURL,
    ):
        return "The proxy cannot be reached. The user should check HTTPS_PROXY and HTTP_PROXY."
    return None


def _certificate_fault(cause: Exception, host: str, settings: Settings) -> str:
    reason = one_line(getattr(cause, "verify_message", "") or str(cause), 150).rstrip(".")
    message = f"The certificate of {host} is not trusted ({reason})."
    code = getattr(cause, "verify_code", None)
    if code in _NOT_THE_ISSUER:
        return f"{message} Use another source."
    if not has_authorities(settings.ca_file):
        return f"{message} {NO_AUTHORITIES}"
    remedy = f"the user can set ca_file in {config_path()}"
    if code in _CHAIN_BREAKS_OFF:
        # A private authority that does not send its own certificate looks just the same.
        return (
            f"{message} The site probably fails to send its intermediate certificate, which only"
            f" browsers make up for. Use another source. To trust its issuer, {remedy}."
        )
    return f"{message} Use another source. If a company CA issued it, {remedy}."


def _fault(error: Exception, host: str, settings: Settings) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return _certificate_fault(error.certificate_error, host, settings)
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return f"The name {host} was not found. Check the URL and the network."
    if isinstance(error, aiohttp.ClientSSLError):
        return f"No secure connection to {host} could be made. Use another source."
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"No connection to {host} on port {error.port}. Check the URL, or try later."
    if isinstance(error, aiohttp.ClientPayloadError):
        return f"The reply from {host} was cut short. Try again."
    return f"{host} closed the connection or sent no valid HTTP. Try again, or use another source."
