"""Which URLs may be read, and at which addresses. No I/O."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address

import ada_url

from webtools.base.errors import WebError
from webtools.base.limits import MAX_URL
from webtools.base.settings import HOST_NAME, Settings, config_path
from webtools.base.text import one_line
from webtools.net import addresses
from webtools.net.addresses import Address

# Ports of other protocols, which browsers refuse too (the WHATWG Fetch standard's list).
_BAD_PORTS = frozenset(
    map(
        int,
        re.findall(
            r"\d+",
            """0 1 7 9 11 13 15 17 19 20 21 22 23 25 37 42 43 53 69 77 79 87 95 101 102 103 104 109
            110 111 113 115 117 119 123 135 137 139 143 161 179 389 427 465 512 513 514 515 526 530
            531 532 540 548 554 556 563 587 601 636 989 990 993 995 1719 1720 1723 2049 3659 4045
            4190 5060 5061 6000 6566 6665 6666 6667 6668 6669 6679 6697 10080""",
        ),
    )
)
_LOCAL_SUFFIXES = (".localhost", ".local", ".internal")


@dataclass(frozen=True)
class Target:
    """A web URL in its one normal spelling."""

    url: str  # without the fragment
    fragment: str
    scheme: str
    host: str  # lower-case ASCII, without a final dot; an IPv6 address is in brackets
    port: int
    literal: Address | None  # the host, if it is an address

    @property
    def href(self) -> str:
        return f"{self.url}#{self.fragment}" if self.fragment else self.url

    @property
    def origin(self) -> tuple[str, str, int]:
        return self.scheme, self.host, self.port


def parse(text: str, base: str | None = None) -> Target:
    """Parse a URL as a browser does, and refuse all but plain http and https."""
    if len(text) > MAX_URL:
        raise WebError("usage", f"The URL is over {MAX_URL:,} characters long. Shorten it.")
    try:
        url = ada_url.URL(text, base)
    except ValueError as error:
        message = f"{one_line(text, 100)!r} is not a URL. Give one such as https://example.com/a."
        raise WebError("usage", message) from error
    scheme, host = url.protocol.removesuffix(":"), url.hostname
    if scheme not in ("http", "https"):
        message = f"Only http and https URLs can be read, not {one_line(scheme, 20)}: ones."
        raise WebError("refused", message)
    if url.username or url.password:
        raise WebError("refused", "A URL with a user name or password is not read. Leave them out.")
    literal = None
    with suppress(ValueError):  # not `url.host_type`, which is wrong for a relative URL
        literal = ip_address(host.strip("[]"))
    if not literal and not HOST_NAME.fullmatch(host):
        raise WebError("refused", f"{one_line(host, 100)!r} is not a valid host name.")
    address, _, fragment = url.href.partition("#")
    port = int(url.port or (443 if scheme == "https" else 80))
    return Target(address, fragment, scheme, host.removesuffix("."), port, literal)


@dataclass(frozen=True)
class Route:
    """The addresses that a target may be reached at."""

    addresses: tuple[Address, ...]
    private: bool  # allowed by the user, although not public


@dataclass(frozen=True)
class Policy:
    settings: Settings
    why_not_public: Callable[[Address], str | None] = addresses.why_not_public

    def check_lists(self, target: Target) -> None:
        """Apply the user's deny_hosts and only_hosts."""
        only = self.settings.only_hosts
        if _among(target, self.settings.deny_hosts):
            cause = "is in the user's deny_hosts setting"
        elif only and not _among(target, only):
            cause = f"is not in the user's only_hosts setting ({one_line(', '.join(only), 200)})"
        else:
            return
        raise WebError("refused", f"{target.host} {cause}. Use another source.")

    def lists_allow(self, url: str) -> bool:
        with suppress(WebError):
            self.check_lists(parse(url))
            return True
        return False

    def check(self, target: Target, *, public_only: bool = False) -> None:
        """Everything that can be refused before a look-up."""
        self.check_lists(target)
        if target.port in _BAD_PORTS and self._entry(target) not in self.settings.allow_hosts:
            cause = f"Port {target.port} belongs to another protocol than the web's."
            raise self._refusal(target, cause)
        # With a range in allow_hosts, it is the address of a local name that decides.
        if self._local_name(target) and not (self._named(target) or self._ranges):
            raise self._refusal(target, f"{target.host} is a local name.", public_only)

    def names_private(self, target: Target) -> bool:
        """Whether a host is known not to be public, without a look-up."""
        if target.literal:
            return bool(self.why_not_public(target.literal))
        allowed = (entry.rpartition(":")[0] or entry for entry in self.settings.allow_hosts)
        return self._local_name(target) or target.host in allowed

    def route(self, target: Target, found: Sequence[Address], *, public_only: bool) -> Route:
        """Choose among the addresses `found` for a target, or refuse them all."""
        reasons = {address: self._reason(target, address) for address in found}
        if public := tuple(address for address, reason in reasons.items() if not reason):
            return Route(public, private=False)
        allowed = tuple(
            address
            for address, reason in reasons.items()
            if reason != addresses.METADATA
            and not addresses.is_nat64(address)
            and (self._named(target) or addresses.within(address, self._ranges))
        )
        if allowed:
            return self._private(target, allowed, public_only)
        address, reason = next(iter(reasons.items()))
        cause = f"{target.host} {'is' if target.literal else f'resolves to {address},'} {reason}."
        if reason == addresses.METADATA or addresses.is_nat64(address):
            raise WebError("refused", f"{cause} No setting allows it, not even allow_hosts.")
        if reason == addresses.FAKE_IP and not target.literal:
            ranges = 'fake_ip_ranges = ["198.18.0.0/15", "fdfe:dcba:9876::/64"]'
            remedy = f"If such a VPN is in use, the user can set {ranges} in {config_path()}."
            raise WebError("refused", f"{cause} {remedy}")
        raise self._refusal(target, cause, public_only)

    def route_by_name(self, target: Target, *, public_only: bool) -> Route:
        """Judge a name that only the proxy will resolve."""
        if self._named(target):
            return self._private(target, (), public_only)
        if self._local_name(target):
            raise self._refusal(target, f"{target.host} is a local name.", public_only)
        return Route((), private=False)

    def _reason(self, target: Target, address: Address) -> str | None:
        reason = self.why_not_public(address)
        if self._local_name(target):
            return reason or "an address behind a local name"
        fake = not target.literal and addresses.within(address, self.settings.fake_ip_ranges)
        return None if fake and reason != addresses.METADATA else reason

    def _private(self, target: Target, allowed: tuple[Address, ...], public_only: bool) -> Route:
        if public_only:
            raise self._refusal(target, f"{target.host} is a private host.", public_only)
        return Route(allowed, private=True)

    def _named(self, target: Target) -> bool:
        return any(name in self.settings.allow_hosts for name in (target.host, self._entry(target)))

    @property
    def _ranges(self) -> tuple[str, ...]:
        return tuple(entry for entry in self.settings.allow_hosts if "/" in entry)

    @staticmethod
    def _entry(target: Target) -> str:
        return f"{target.host}:{target.port}"

    @staticmethod
    def _local_name(target: Target) -> bool:
        host = target.host
        return not target.literal and ("." not in host or host.endswith(_LOCAL_SUFFIXES))

    def _refusal(self, target: Target, cause: str, public_only: bool = False) -> WebError:
        if public_only:  # a page must not be able to have the user asked to open the guard
            rule = "allow_hosts covers a private host only when it is asked for by URL."
            return WebError("refused", f"{cause} A public page led to it, and {rule}")
        remedy = f'The user can add "{self._entry(target)}" to allow_hosts in {config_path()}.'
        return WebError("refused", f"{cause} Only public web addresses are read. {remedy}")


def _among(target: Target, domains: tuple[str, ...]) -> bool:
    hosts = (
        {target.host, str(addresses.unmapped(target.literal))} if target.literal else {target.host}
    )
    return any(f".{host}".endswith(f".{domain}") for host in hosts for domain in domains)
