"""One HTTP exchange, over a connection to an address that was checked. Only this opens sockets."""

import socket
from collections.abc import Mapping
from contextvars import ContextVar
from ipaddress import ip_address
from typing import Any

import aiohttp
import yarl
from aiohttp.abc import AbstractResolver, ResolveResult

from webtools import __version__
from webtools.errors import WebError
from webtools.net import body
from webtools.net.addresses import Address
from webtools.net.environment import resolve, tls_context
from webtools.net.policy import Route
from webtools.net.reply import REDIRECTS, Reply
from webtools.text import one_line

USER_AGENT = f"webtools/{__version__} (web reader for coding agents)"
MAX_HEADER = 65_536  # real sites send 34 kB
MAX_ERROR_BODY = 2**20  # enough to recognise a challenge or quote an API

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


class Transport:
    def __init__(self) -> None:
        # A pooled connection is not checked again, so each kind of peer has a pool of its own.
        self._pools: dict[str, aiohttp.ClientSession] = {}

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].close()

    def _pool(self, name: str) -> aiohttp.ClientSession:
        if name not in self._pools:
            self._pools[name] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    resolver=_Resolver(), socket_factory=_open_socket, use_dns_cache=False, limit=0
                ),
                headers={"User-Agent": USER_AGENT, "Accept-Encoding": body.ENCODINGS},
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),  # the caller's deadline covers everything
                trust_env=False,  # it would send .netrc passwords
                auto_decompress=False,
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
        ca_file: str,
        data: bytes | None = None,
    ) -> Reply:
        """GET `url`, or POST `data` to it. Without a `route` the URL is trusted."""
        address = yarl.URL(url, encoded=True)
        host = address.raw_host or ""
        options: dict[str, Any] = {"ssl": tls_context(ca_file)} if address.scheme == "https" else {}
        if proxy or route is None:
            pool, checked = "trusted", None
        else:
            pool, checked = "private" if route.private else "public", route.addresses
        if proxy and route and route.addresses and address.scheme == "https":
            # The proxy is asked for the checked address; the certificate must match the name.
            headers = {**headers, "Host": address.raw_authority}
            options["server_hostname"] = host.rstrip(".")
            address = address.with_host(str(min(route.addresses, key=lambda a: a.version)))
        token = _checked.set(checked)
        try:
            async with self._pool(pool).request(
                "GET" if data is None else "POST",
                address,
                headers=headers,
                data=data,
                proxy=proxy,
                allow_redirects=False,
                **options,
            ) as response:
                found = {k.decode("latin-1").lower(): v for k, v in response.raw_headers}
                return Reply(
                    url,
                    response.status,
                    {name: value.decode("latin-1") for name, value in found.items()}
                    | {"cache-control": ", ".join(response.headers.getall("Cache-Control", ()))},
                    await _read(response),
                    response.headers.getall("Set-Cookie", []),
                )
        except (
            aiohttp.ClientError,
            aiohttp.http.HttpProcessingError,
            OSError,
            ValueError,
        ) as error:
            raise _explain(error, host, pinned=bool(route and route.addresses)) from error
        finally:
            _checked.reset(token)


async def _read(response: aiohttp.ClientResponse) -> bytes:
    if response.status in REDIRECTS:
        return b""
    encodings = ",".join(response.headers.getall("Content-Encoding", ()))
    size = response.content_length or 0
    if response.ok and size > body.MAX_FILE:
        what = f"{one_line(response.content_type, 80)}, {size / 2**20:,.0f} MB"
        message = f"The file ({what}) is over the limit of {body.MAX_FILE >> 20} MB."
        raise WebError("too_large", f"{message} Download it instead.")
    data = bytearray()
    async for chunk in response.content.iter_any():
        data += chunk
        if not response.ok and len(data) > MAX_ERROR_BODY:
            return b""
        body.check_size(b"%PDF-" if encodings else data, len(data))
    return body.decode(bytes(data), encodings)


def _explain(error: Exception, host: str, *, pinned: bool) -> WebError:
    """Never quotes the library's own text for a proxy, whose URL may hold a password."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "") or "unknown issuer"
        message = (
            f"The certificate of {host} is not trusted ({one_line(reason, 150).rstrip('.')})."
            " If a company CA issued it, the user can name that in the ca_file setting."
        )
    elif isinstance(error, aiohttp.ClientHttpProxyError):
        message = f"The proxy would not connect to {host} (HTTP {error.status})."
        if error.status == 407:
            message += " The user can put its name and password into HTTPS_PROXY."
        elif pinned:
            message += " If it accepts only names, the user can set proxy_dns = true."
    elif isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.InvalidURL):
        message = "The proxy cannot be reached. The user should check HTTPS_PROXY and HTTP_PROXY."
    elif isinstance(error, aiohttp.ClientConnectorDNSError):
        message = f"The name {error.host} was not found. Check the URL and the network."
    elif isinstance(error, aiohttp.ClientSSLError):
        message = f"No secure connection to {host} could be made. Use another source."
    elif isinstance(error, aiohttp.ClientConnectorError):
        message = f"{host} accepts no connection on port {error.port}. Check the URL, or try later."
    elif isinstance(error, aiohttp.ClientPayloadError):
        message = f"The reply from {host} was cut short. Try again."
    else:
        message = f"{host} closed the connection or sent no valid HTTP. Try again later."
    return WebError("network", message)
