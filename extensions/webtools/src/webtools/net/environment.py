"""What the user's machine provides: name look-ups, a proxy, certificate authorities."""

import socket
import ssl
import sys
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network
from pathlib import Path

from webtools.base.errors import WebError
from webtools.base.threads import in_thread
from webtools.net.addresses import Address

NO_AUTHORITIES = (
    "No certificate authority was found on this machine, so no https site can be read. The user"
    " should install the system's (often named ca-certificates), or name a bundle in ca_file."
)

_lookups = threading.BoundedSemaphore(64)  # a look-up that hangs keeps its thread


async def resolve(host: str) -> list[Address]:
    def look_up() -> list[Address]:
        if not _lookups.acquire(timeout=5):
            raise OSError("too many look-ups are waiting")
        try:
            found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
        finally:
            _lookups.release()
        return [ip_address(info[4][0]) for info in found]

    return await in_thread(look_up)


def proxy_for(scheme: str, host: str, port: int) -> str | None:
    """The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, or the system, choose."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(f"{host}:{port}"):
        return None
    if any(_covers(entry.strip().lower(), host) for entry in proxies.get("no", "").split(",")):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    if not proxy.lower().startswith(("http://", "https://")):
        message = "SOCKS proxies are not supported. The user can set HTTPS_PROXY to an HTTP proxy."
        raise WebError("network", message)
    return proxy


def _covers(entry: str, host: str) -> bool:
    """The forms of a NO_PROXY entry that the standard library does not know."""
    with suppress(ValueError):
        return ip_address(host.strip("[]")) in ip_network(entry, strict=False)
    return entry.startswith("*") and host.endswith(entry[1:])


@contextmanager
def no_default_authorities() -> Iterator[None]:
    """On import, aiohttp loads every CA certificate twice, into contexts that we never use."""
    load = ssl.SSLContext.set_default_verify_paths
    ssl.SSLContext.set_default_verify_paths = lambda self: None  # type: ignore[method-assign]
    try:
        yield
    finally:
        ssl.SSLContext.set_default_verify_paths = load  # type: ignore[method-assign]


def tls_context(ca_file: str) -> ssl.SSLContext:
    """The system's authorities, and those that are in `ca_file` now."""
    try:
        return _context(Path(ca_file).read_bytes() if ca_file else None)
    except (OSError, ValueError) as error:
        cause = "holds no certificate" if Path(ca_file).is_file() else "is not a file"
        message = f"The ca_file setting names {ca_file}, which {cause} that can be read."
        raise WebError("usage", f"{message} The user should name a PEM or DER file.") from error


def has_authorities(ca_file: str) -> bool:
    """Whether any certificate could be trusted at all."""
    if sys.platform != "linux":
        return True  # the system verifies, and does not show its store
    if tls_context(ca_file).cert_store_stats()["x509"]:
        return True
    # OpenSSL reads a folder's certificates only when it needs them, by names such as 1a2b3c4d.0.
    folder = ssl.get_default_verify_paths().capath
    return bool(folder) and any(Path(folder).glob("????????.[0-9]"))


@lru_cache(maxsize=4)
def _context(authorities: bytes | None) -> ssl.SSLContext:
    import truststore

    # Not create_default_context: its strict mode rejects some companies' certificates.
    context: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if sys.platform == "linux":
        # truststore finds the system's bundle, but would read it again for each connection.
        # The plain context that it prepares for one serves them all.
        context = context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname="a").context
    context.set_alpn_protocols(["http/1.1"])
    if authorities is not None:
        # Windows exports DER by default. Text around PEM blocks may be in any encoding.
        text = authorities.decode("ascii", "ignore").replace("\0", "")
        context.load_verify_locations(cadata=text if "-----BEGIN" in text else authorities)
    return context
