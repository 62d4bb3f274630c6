"""The address table, URL spellings and the policy, as pure functions: nothing here connects."""

import random
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
import yarl

from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.net.addresses import METADATA, why_not_public
from webtools.net.client import follow
from webtools.net.environment import proxy_for
from webtools.net.policy import Policy, parse
from webtools.net.reply import Reply

PUBLIC = """1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.1 192.167.255.255 192.169.0.0
198.17.255.255 198.20.0.0 223.255.255.255 2606:4700::1111 2001:200::1 2001:4860:4860::8888
::ffff:8.8.8.8 64:ff9b::8.8.8.8 2600::5efe:8.8.8.8"""
NEVER = """169.254.169.254 169.254.170.2 168.63.129.16 100.100.100.200 192.0.0.192 fe80::1
fd00:ec2::254 fd20:ce::254 fd00:42::42 fd00:c1::a9fe:a9fe fd00:a9fe:a9fe::1 2606:4700::1%eth0
::ffff:169.254.169.254 ::ffff:100.100.100.200 64:ff9b::a9fe:a9fe 2600::200:5efe:a9fe:a9fe"""
NOT_PUBLIC = """0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1
127.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255 192.0.0.1 192.0.2.1
192.88.99.2 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
:: ::1 ::127.0.0.1 ::8.8.8.8 ::ffff:127.0.0.1 ::ffff:0:127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
100:0:0:1::1 5f00::1 fc00::1 fdfe:dcba:9876::1 fec0::1 ff02::1 2001::1 2001:1ff::1 2001:db8::1
2002:7f00:1:: 3fff::1 2600::5efe:10.0.0.1"""
SPELLINGS = r"""2130706433 0177.0.0.1 0x7f.1 127.1 127.0.0.1. %31%32%37.0.0.1 １２７。０。０。１ 0
①②⑦.0.0.1
[::1] [::ffff:127.0.0.1] [0:0:0:0:0:ffff:7f00:1] 127.0.0.1\@a.test 127.0.0.1#@a.test
a.test@127.0.0.1 user:pass@a.test localhost LOCALHOST. ⓛocalhost a.localhost printer.local
metadata.google.internal intranet 127.0.0.1.. a..test a$b{.test a.test:22 a.test:0"""


def judge(url, *found, public_only=False, **settings):
    """The route to `url`, whose name resolves to `found`."""
    rules, target = Policy(Settings(**settings)), parse(url)
    rules.check(target, public_only=public_only)
    addresses = [target.literal] if target.literal else [ip_address(text) for text in found]
    return rules.route(target, addresses, public_only=public_only)


def refusal(url, *found, **settings):
    with pytest.raises(WebError) as caught:
        judge(url, *found, **settings)
    assert caught.value.kind == "refused"
    return caught.value.message


def test_the_address_table():
    assert [a for a in PUBLIC.split() if why_not_public(ip_address(a))] == []
    assert [a for a in NEVER.split() if why_not_public(ip_address(a)) != METADATA] == []
    assert [a for a in NOT_PUBLIC.split() if not why_not_public(ip_address(a))] == []


def test_the_table_is_at_least_as_strict_as_the_standard_library():
    rng = random.Random(1)
    for _ in range(2000):
        for address in IPv4Address(rng.getrandbits(32)), IPv6Address(rng.getrandbits(128)):
            assert (address.is_global and not address.is_multicast) or why_not_public(address)


def test_an_address_inside_ipv6_is_judged_as_itself():
    rng = random.Random(2)
    for _ in range(1000):
        address = IPv4Address(rng.getrandbits(32))
        for prefix in "::ffff:", "64:ff9b::":
            assert why_not_public(IPv6Address(f"{prefix}{address}")) == why_not_public(address)


@pytest.mark.parametrize("host", SPELLINGS.split())
def test_spellings_that_are_refused_whatever_dns_says(host):
    assert refusal(f"http://{host}/", "8.8.8.8")


def test_no_spelling_changes_an_address():
    rng = random.Random(3)
    for _ in range(2000):
        address = IPv4Address(rng.getrandbits(32))
        whole = rng.randrange(4)
        numbers = [*address.packed[:whole], int.from_bytes(address.packed[whole:])]
        host = ".".join(rng.choice(["{}", "0{:o}", "0x{:x}", "0X0{:X}"]).format(n) for n in numbers)
        host += rng.choice(["", "."])
        host = "".join(
            rng.choice([c, c, f"%{ord(c):x}", chr(ord(c) + 0xFEE0), f"{c}\t"]) for c in host
        )
        start = rng.choice(["http://", "HTTPS://", " http:\\\\", "http:", "http:///"])
        assert parse(start + host).literal == address


def test_the_http_library_sees_the_host_that_was_checked():
    rng = random.Random(4)
    parts = [
        *"/\\@:#?[]%. \t\n\0ß。\ud800",
        "a.test",
        "127.0.0.1",
        "[::1]",
        "80",
        "%2f",
        "xn--",
        "b",
    ]
    parsed = 0
    for _ in range(10_000):
        with suppress(WebError):
            target = parse("http://" + "".join(rng.choices(parts, k=rng.randint(1, 6))))
            url = yarl.URL(target.url, encoded=True)
            assert (url.raw_host.removesuffix("."), url.port) == (
                target.host.strip("[]"),
                target.port,
            )
            assert parse(target.href) == target
            assert target.url.isascii() and target.url.isprintable() and " " not in target.url
            parsed += 1
    assert parsed > 1000


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("file:///etc/passwd", "refused"),
        ("ftp://a.test/", "refused"),
        ("data:text/html,hi", "refused"),
        (f"http://{'a' * 64}.test/", "refused"),
        ("", "usage"),
        ("two words", "usage"),
        ("http://[::1%25lo]/", "usage"),
        ("http://1.2.3.4.5/", "usage"),
        ("http://a\0.test/", "usage"),
        ("http://a.test:65536/", "usage"),
        pytest.param("http://a.test/" + "a" * 9000, "usage", id="long"),
    ],
)
def test_what_is_not_a_web_url(url, kind):
    with pytest.raises(WebError) as caught:
        parse(url)
    assert caught.value.kind == kind
    assert caught.value.message.isprintable()


def test_a_url_has_one_normal_spelling():
    target = parse("HTTPS://Faß.Test:443/a/../b c?q=é#Part")
    assert target.href == "https://xn--fa-hia.test/b%20c?q=%C3%A9#Part"
    assert target.origin == ("https", "xn--fa-hia.test", 443)


def test_a_relative_url_keeps_the_address_of_its_base():
    for host in "10.0.0.1", "[fc00::1]":
        assert parse("/b", f"http://{host}/a").literal == ip_address(host.strip("[]"))


def test_a_broken_redirect_is_the_fault_of_the_site_and_not_of_the_call():
    assert follow("../b", "https://a.test/x/y/z").url == "https://a.test/x/b"
    with pytest.raises(WebError) as caught:
        follow("http://[", "https://a.test/")
    assert caught.value.kind == "http"


def test_a_mixed_answer_keeps_only_its_public_addresses():
    route = judge("http://a.test", "10.0.0.1", "8.8.8.8", "::1", allow_hosts=("a.test",))
    assert (route.addresses, route.private) == ((ip_address("8.8.8.8"),), False)


def test_a_refusal_names_the_cause_and_the_setting():
    message = refusal("http://wiki.test:8080", "10.1.2.3")
    assert "10.1.2.3, a private address" in message
    assert '"wiki.test:8080" to allow_hosts' in message


@pytest.mark.parametrize("entry", ["wiki.test", "wiki.test:8080", "10.0.0.0/8"])
def test_allow_hosts(entry):
    assert judge("http://wiki.test:8080", "10.1.2.3", allow_hosts=(entry,)).private
    assert "A public page led" in refusal(
        "http://wiki.test:8080", "10.1.2.3", allow_hosts=(entry,), public_only=True
    )


@pytest.mark.parametrize("entry", ["test", "a.wiki.test", "wiki.test:80", "10.2.0.0/16"])
def test_allow_hosts_is_exact(entry):
    assert refusal("http://wiki.test:8080", "10.1.2.3", allow_hosts=(entry,))


@pytest.mark.parametrize("host", ["localhost", "10.1.2.3", "wiki.test"])
def test_a_public_page_cannot_have_the_user_told_to_allow_a_host(host):
    message = refusal(f"http://{host}", "10.1.2.3", public_only=True)
    assert "A public page led" in message and "can add" not in message


def test_a_range_covers_the_local_names_within_it():
    assert judge("http://nas.local", "10.1.2.3", allow_hosts=("10.0.0.0/8",)).private
    assert refusal("http://nas.local", "8.8.8.8", allow_hosts=("10.0.0.0/8",))


def test_a_port_of_another_protocol_must_be_allowed_by_number():
    assert refusal("http://localhost:6000", "::1", allow_hosts=("localhost",))
    assert judge("http://localhost:6000", "::1", allow_hosts=("localhost:6000",)).private


def test_no_setting_opens_a_metadata_address():
    everything = ("0.0.0.0/0", "::/0")
    for address in NEVER.split():
        assert "No setting allows it" in refusal(
            "http://a.test", address, allow_hosts=("a.test", *everything), fake_ip_ranges=everything
        )


def test_nat64_reaches_public_addresses_only():
    assert not judge("http://a.test", "64:ff9b::8.8.8.8").private
    assert refusal("http://a.test", "64:ff9b::10.0.0.1", allow_hosts=("a.test", "10.0.0.0/8"))


def test_a_fake_ip_vpn():
    ranges = ("198.18.0.0/15",)
    assert 'fake_ip_ranges = ["198.18.0.0/15"' in refusal("http://a.test", "198.18.0.7")
    assert not judge("http://a.test", "198.18.0.7", fake_ip_ranges=ranges).private
    assert refusal("http://198.18.0.7", fake_ip_ranges=ranges)
    assert refusal("http://nas.local", "198.18.0.7", fake_ip_ranges=ranges)


@pytest.mark.parametrize(
    ("host", "listed"),
    [
        ("a.test", True),
        ("WWW.A.test.:8443", True),
        ("134744072", True),
        ("[::ffff:8.8.8.8]", True),
        ("banana.test", False),
        ("a.test.b.test", False),
    ],
)
def test_host_lists(host, listed):
    url, hosts = f"https://{host}/", ("a.test", "8.8.8.8")
    assert Policy(Settings(only_hosts=hosts)).lists_allow(url) == listed
    assert Policy(Settings(deny_hosts=hosts)).lists_allow(url) != listed


def test_deny_hosts_beats_the_other_lists():
    hosts = ("a.test",)
    message = refusal("http://a.test", deny_hosts=hosts, only_hosts=hosts, allow_hosts=hosts)
    assert "deny_hosts" in message


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("a.test", "www.a.test", True),
        ("b.test, .A.test", "www.a.test", True),
        ("*.a.test", "www.a.test", True),
        ("a.test:443", "a.test", True),
        ("*", "a.test", True),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("::1", "[::1]", True),
        ("a.test:80", "a.test", False),
        ("a.test,", "banana.test", False),
        ("10.0.0.0/8", "a.test", False),
    ],
)
def test_no_proxy(monkeypatch, no_proxy, host, direct):
    monkeypatch.setenv("ALL_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy_for("https", host, 443) == (None if direct else "http://proxy.test:3128")


def test_a_socks_proxy_is_never_gone_round(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.test:1080")
    with pytest.raises(WebError, match="SOCKS"):
        proxy_for("https", "a.test", 443)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, 900),
        ({"cache-control": "public, Max-Age=60"}, 60),
        ({"cache-control": "max-age=60", "age": "45"}, 15),
        ({"cache-control": "max-age=86400", "expires": "0"}, 900),
        ({"cache-control": "max-age=60, no-store"}, 0),
        ({"pragma": "no-cache"}, 0),
        ({"vary": "Accept, *"}, 0),
        ({"expires": "-1"}, 0),
        ({"expires": "Fri, 01 Jan 2100 00:00:00 GMT"}, 900),
    ],
)
def test_how_long_a_reply_may_be_reused(headers, seconds):
    assert Reply("https://a.test/", 200, headers, b"").lifetime(900) == seconds
