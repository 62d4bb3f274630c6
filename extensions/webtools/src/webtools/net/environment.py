"""What the user's machine provides: name look-ups, a proxy, certificate authorities."""

import socket
import ssl
import sys
import threading
import urllib.request
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network

from webtools.errors import WebError
from webtools.net.addresses import Address
from webtools.threads import in_thread

_lookups = threading.BoundedSemaphore(64)  # a look-up that hangs keeps its thread


async def resolve(host: str) -> list[Address]:
    def look_up() -> list[Address]:
        if not _lookups.acquire(timeout=5):
            raise OSError("too many look-ups are waiting")
        try:
            found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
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
    for entry in proxies.get("no", "").split(","):  # the standard library knows no ranges
        with suppress(ValueError):
            if ip_address(host.strip("[]")) in ip_network(entry.strip(), strict=False):
                return None
    if "://" not in proxy:
        return f"http://{proxy}"
    if not proxy.lower().startswith(("http://", "https://")):
        message = "SOCKS proxies are not supported. The user can set HTTPS_PROXY to an HTTP proxy."
        raise WebError("network", message)
    return proxy


@cache
def tls_context(ca_file: str) -> ssl.SSLContext:
    """The system's authorities, and those in `ca_file`."""
    # Not create_default_context: its strict mode rejects some companies' certificates.
    if sys.platform == "linux":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            message = f"The ca_file setting, {ca_file}, is not a readable PEM file: {error}"
            raise WebError("usage", message) from error
    return context
