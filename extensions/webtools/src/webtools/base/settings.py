"""Settings: the user's config.toml, overridden by WEBTOOLS_* variables."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from ipaddress import ip_network
from pathlib import Path
from typing import Any

import ada_url

from webtools.base import config_file
from webtools.base.errors import WebError
from webtools.base.folders import config_folder

MAX_CONTACT = 200  # it is sent with every request
MIN_CHARS = 200  # the least that leaves room for a table's header or a fence, and some text
HOST_NAME = re.compile(r"(?=.{1,254}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?")


@dataclass(frozen=True)
class Settings:
    providers: tuple[str, ...] = ("duckduckgo",)
    duckduckgo_url: str = ""  # empty: the provider's own endpoint
    exa_url: str = ""
    tavily_url: str = ""
    brave_url: str = ""
    searxng_url: str = ""
    region: str = ""
    search_gap: float = 3  # searches 2 s apart have been blocked after three
    contact: str = ""  # a URL or an e-mail address, for the User-Agent
    browser: str = "off"  # "auto", or the path of a browser
    browser_sandbox: bool = True
    allow_hosts: tuple[str, ...] = ()
    deny_hosts: tuple[str, ...] = ()
    only_hosts: tuple[str, ...] = ()
    direct_urls: bool = True
    max_chars: int = 12_000
    timeout: float = 20
    proxy_dns: bool = False
    fake_ip_ranges: tuple[str, ...] = ()
    ca_file: str = ""
    github_token: str = field(default="", repr=False)
    # For each setting that is not at its default: the file or the variable that set it.
    origins: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)


# A search provider is whatever has an endpoint above. Its code is search/<name>.py.
PROVIDERS = tuple(
    setting.name.removesuffix("_url")
    for setting in fields(Settings)
    if setting.name.endswith("_url")
)


def config_path() -> Path:
    return config_folder() / "config.toml"


def load() -> Settings:
    """The settings in force now. Raises a `usage` error that names the file and the key."""
    path = config_path()
    given = {name: (value, str(path)) for name, value in _read(path).items()}
    for variable in os.environ:
        name = variable.removeprefix("WEBTOOLS_").lower()
        # Other programs may use the prefix, so only a near miss counts as a misspelling.
        if variable.startswith("WEBTOOLS_") and (name in _PARSERS or _nearest(name, 0.85)):
            given[name] = (os.environ[variable], variable)
    values = {}
    for name, (value, origin) in given.items():
        if name not in _PARSERS:
            guess = _nearest(name, 0.6)
            hint = f"Did you mean {guess}?" if guess else f"Known: {', '.join(_PARSERS)}."
            raise WebError("usage", f"{origin}: {name!r} is not a setting. {hint}")
        try:
            values[name] = _PARSERS[name](value) if value != "" else getattr(Settings, name)
        except ValueError as error:
            raise WebError("usage", f"{origin}: {name} {error}.") from error
    return Settings(**values, origins={name: origin for name, (_, origin) in given.items()})


def _read(path: Path) -> dict[str, Any]:
    try:
        return config_file.read(path)
    except config_file.SetTwice as error:
        raise WebError("usage", f"{path}: {error} is set twice. Remove one line.") from error
    except UnicodeDecodeError as error:
        raise WebError("usage", f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, ValueError) as error:
        raise WebError("usage", f"{path} cannot be read: {error}. Correct the file.") from error


def _nearest(name: str, cutoff: float) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(name.lower(), _PARSERS, 1, cutoff)), None)


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip().isprintable():
        raise ValueError("must be one line of text")
    return value.strip()


def _flag(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
        raise ValueError(f"must be true or false, not {value!r}")
    return word in ("true", "1", "yes", "on")


def _number(kind: type[float], least: float) -> Callable[[object], float]:
    def parse(value: object) -> float:
        if not re.fullmatch(r"\d{1,9}(\.\d+)?", str(value).strip()) or float(str(value)) < least:
            raise ValueError(f"must be a number, {least} or more, not {value!r}")
        return kind(float(str(value)))

    return parse


def _list(parse: Callable[[str], str]) -> Callable[[object], tuple[str, ...]]:
    def parse_all(value: object) -> tuple[str, ...]:
        items = value if isinstance(value, list) else _text(value).split(",")
        return tuple(dict.fromkeys(parse(text) for item in items if (text := _text(item))))

    return parse_all


def _provider(text: str) -> str:
    if text.lower() not in PROVIDERS:
        raise ValueError(f"names {text!r}; the providers are {', '.join(PROVIDERS)}")
    return text.lower()


def _providers(value: object) -> tuple[str, ...]:
    if not (names := _list(_provider)(value)):
        raise ValueError("must name at least one provider")
    return names


def _endpoint(value: object) -> str:
    url = _text(value)
    if not url.lower().startswith(("http://", "https://")) or not ada_url.check_url(url):
        raise ValueError("must be a URL that starts with http:// or https://")
    return ada_url.normalize_url(url)


def _region(value: object) -> str:
    if not (match := re.fullmatch(r"([a-z]{2,3})[-_]([a-z]{2})", _text(value).lower())):
        raise ValueError(f"must be a language and a country, such as de-DE, not {value!r}")
    return f"{match[1]}-{match[2].upper()}"


def _contact(value: object) -> str:
    """It goes between the brackets of the User-Agent header."""
    text = _text(value)
    if text.lower().startswith(("http://", "https://")) and ada_url.check_url(text):
        if not text.isascii():
            text = ada_url.normalize_url(text)
        text = text.replace("(", "%28").replace(")", "%29")
    elif not re.search(r"\w[@.]\w", text):
        raise ValueError(f"must be a URL or an e-mail address, not {text!r}")
    if not text.isascii() or len(text) > MAX_CONTACT or re.search(r"[()\\]", text):
        raise ValueError(f"must be at most {MAX_CONTACT} ASCII characters, without ( ) or \\")
    return text


def _network(text: str) -> str:
    try:
        return str(ip_network(text, strict=False))
    except ValueError:
        raise ValueError(f"holds {text!r}, which is not a range such as 10.0.0.0/8") from None


def _host(text: str) -> str:
    """The host as a parsed URL spells it, so that the two can be compared."""
    host = f"[{text}]" if text.count(":") > 1 and "[" not in text else text
    if not re.search(r"[/\\@?#“”‘’\s]|:\d*$", host) and ada_url.check_url(f"http://{host}"):
        host = ada_url.URL(f"http://{host}").hostname
        if host.startswith("[") or HOST_NAME.fullmatch(host):
            return host.rstrip(".")
    # In deny_hosts, an entry that can match nothing would fail in silence.
    raise ValueError(f"holds {text!r}, which is not a host name such as example.com")


def _domain(text: str) -> str:
    return _host(text.removeprefix("*").removeprefix("."))


def _allowed(text: str) -> str:
    if re.fullmatch(r"[^/]+/\d+", text):
        return _network(text)
    if match := re.fullmatch(r"([^:]+|\[.+\]):(\d{1,5})", text):
        if int(match[2]) > 65535:
            raise ValueError(f"holds {text!r}, whose port is over 65535")
        return f"{_host(match[1])}:{int(match[2])}"
    return _host(text)


def _file(value: object) -> str:
    path = os.path.expanduser(_text(value))  # noqa: PTH111 (Path's raises for an unknown user)
    return str(config_path().parent / path)  # a relative path never means the working folder


def _browser(value: object) -> str:
    word = str(value).strip().lower()
    if word in ("off", "false", "no"):
        return "off"
    return "auto" if word in ("auto", "true", "yes", "on") else _file(value)


_PARSERS: dict[str, Callable[[object], Any]] = {
    "providers": _providers,
    **{f"{name}_url": _endpoint for name in PROVIDERS},
    "region": _region,
    "search_gap": _number(float, 0),
    "contact": _contact,
    "browser": _browser,
    "browser_sandbox": _flag,
    "allow_hosts": _list(_allowed),
    "deny_hosts": _list(_domain),
    "only_hosts": _list(_domain),
    "direct_urls": _flag,
    "max_chars": _number(int, MIN_CHARS),
    "timeout": _number(float, 0.1),
    "proxy_dns": _flag,
    "fake_ip_ranges": _list(_network),
    "ca_file": _file,
    "github_token": _text,
}
NAMES = tuple(_PARSERS)
