"""Which IP addresses are public. `ipaddress.is_global` differs between Python releases."""

from functools import cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address

METADATA = "a link-local or cloud metadata address"
FAKE_IP = "an address of the kind that fake-IP VPNs hand out"

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_ISATAP = (0x0000_5EFE, 0x0200_5EFE)

# The first row that matches counts.
_RANGES = {
    METADATA: "169.254.0.0/16 fe80::/10 168.63.129.16 100.100.100.200 192.0.0.192 fd00:ec2::/32"
    " fd20:ce::254 fd00:42::42 fd00:c1::a9fe:a9fe fd00:a9fe:a9fe::1",
    FAKE_IP: "198.18.0.0/15 fdfe:dcba:9876::/64",
    "an address of this machine": "0.0.0.0/8 127.0.0.0/8 ::/127",
    "a private address": "10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.168.0.0/16 fc00::/7",
    "a reserved address": "192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.51.100.0/24"
    " 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4 2001::/23 2001:db8::/32 2002::/16 3fff::/20",
}


@cache
def _table() -> list[tuple[IPv4Network | IPv6Network, str]]:
    return [(ip_network(text), reason) for reason, row in _RANGES.items() for text in row.split()]


def unmapped(address: Address) -> Address:
    """The IPv4 address behind ::ffff:a.b.c.d, which is the same destination."""
    return (address.ipv4_mapped or address) if address.version == 6 else address


def why_not_public(address: Address) -> str | None:
    """What kind of address this is, or None for a public one."""
    address = unmapped(address)
    if address.version == 6:
        if address.scope_id:
            return METADATA
        embedded = IPv4Address(int(address) & 0xFFFF_FFFF)
        if address in _NAT64:
            return why_not_public(embedded)
        if (int(address) >> 32) & 0xFFFF_FFFF in _ISATAP and (reason := why_not_public(embedded)):
            return reason
    for network, reason in _table():
        if address in network:
            return reason
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return "a reserved address"
    return None


def within(address: Address, networks: tuple[str, ...]) -> bool:
    return any(unmapped(address) in ip_network(network) for network in networks)


def is_nat64(address: Address) -> bool:
    return address in _NAT64
