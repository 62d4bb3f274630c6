"""The doctor's report: the settings in force, and whether each chosen provider answers."""

import asyncio
import os
import platform
import re
import ssl
import time
import urllib.request
from collections import Counter
from importlib import metadata

from webtools import __version__
from webtools.base import folders
from webtools.base.errors import WebError
from webtools.base.settings import NAMES, PROVIDERS, Settings, config_path, load
from webtools.base.store import Cache
from webtools.base.text import in_words, one_line
from webtools.browser import checkup
from webtools.net.client import Client
from webtools.net.environment import NO_AUTHORITIES, has_authorities, tls_context
from webtools.net.reply import Reply
from webtools.search import Query, Searcher
from webtools.search.endpoint import Endpoint
from webtools.search.provider import Unrecognised, read_json

PROBE = Query("python programming language")  # every provider has hits for it
_LIBRARIES = ("aiohttp", "ada-url", "turbohtml", "pypdfium2")

Section = tuple[list[str], bool]  # its lines, and whether all is well


async def report() -> tuple[str, bool]:
    """Plain text for a bug report, without secrets, and whether all is well."""
    sections = {f"webtools {__version__}": (_installation(), True)}
    try:
        settings = load()
    except WebError as error:
        sections["Settings"] = [f"FAILED: {error}", "No provider was asked."], False
    else:
        sections["Settings"] = [_setting(settings, name) for name in NAMES], True
        sections["Network"] = _network(settings)
        sections["Browser"] = await checkup.check(settings)
        sections[f'Providers (test search: "{PROBE.text}")'] = await _providers(settings)
    well = all(well for _, well in sections.values())
    text = "".join(
        "\n  ".join([title, *(one_line(line, 1000) for line in lines)]) + "\n\n"
        for title, (lines, _) in sections.items()
    )
    return text + ("All is well." if well else "Something is wrong: see FAILED above."), well


def _installation() -> list[str]:
    path = config_path()
    return [
        f"Python {platform.python_version()} on {platform.platform()}",
        ", ".join(f"{name} {_version(name)}" for name in _LIBRARIES),
        f"Settings file: {path}{'' if os.access(path, os.F_OK) else ' (not present)'}",
        f"Cache: {folders.cache_folder()}",
        f"State: {folders.state_folder()}",
    ]


def _version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "missing"


def _setting(settings: Settings, name: str) -> str:
    value = getattr(settings, name)
    if name.endswith("_url"):
        url = value or Endpoint(name.removesuffix("_url"), settings).provider.endpoint
        value = _without_password(re.sub(r"\?.+", "?[hidden]", url))  # a key may be in the query
    elif name.endswith("_token"):
        value = value and "[hidden]"
    elif isinstance(value, tuple):
        value = ", ".join(value)
    elif not isinstance(value, str):
        value = str(value).lower().removesuffix(".0")
    return f"{name} = {value or 'none'} ({settings.origins.get(name, 'default')})"


def _without_password(url: str) -> str:
    return re.sub(r"(?s)^(\w+://)?.*@", r"\1[hidden]@", url, count=1)


def _network(settings: Settings) -> Section:
    proxies = urllib.request.getproxies()
    lines = [
        f"{scheme.upper()}_PROXY: {_without_password(proxies[scheme])}"
        for scheme in ("https", "http", "all", "no")
        if scheme in proxies
    ] or ["Proxy: none"]
    sources = [f"{n}={os.environ[n]}" for n in ("SSL_CERT_FILE", "SSL_CERT_DIR") if n in os.environ]
    sources = [*(sources or ["the system's"]), *filter(None, [settings.ca_file])]
    lines.append(f"Certificate authorities (CA): {', '.join(sources)}; {ssl.OPENSSL_VERSION}")
    try:
        tls_context(settings.ca_file)
    except WebError as error:
        return [*lines, f"FAILED: {error}"], False
    if not has_authorities(settings.ca_file):
        return [*lines, f"FAILED: {NO_AUTHORITIES}"], False
    return lines, True


async def _providers(settings: Settings) -> Section:
    client = Client()
    searcher = Searcher(client, Cache())
    chosen = [Endpoint(name, settings) for name in settings.providers]
    try:
        probes = await asyncio.gather(*(_probe(searcher, endpoint) for endpoint in chosen))
    finally:
        await client.close()
    lines = [line for found, _ in probes for line in found]
    rests = []
    for name in PROVIDERS:
        endpoint = Endpoint(name, settings)
        if endpoint.key and name not in settings.providers:
            lines.append(f"{name}: not in providers, although it has a key")
        if rest := searcher.pace.rest(endpoint.limits):
            rests.append(f"{name}, {in_words(rest)} left")
    lines.append(f"Rests under way: {'; '.join(rests) or 'none'}")
    shared = searcher.pace.database
    if shared.problem:
        lines.append(f"FAILED: {shared.path}: {shared.problem}. Processes cannot share a pace.")
    return lines, not shared.problem and all(well for _, well in probes)


async def _probe(searcher: Searcher, endpoint: Endpoint) -> Section:
    name, variable = endpoint.provider.name, endpoint.provider.key_variable
    if variable:
        name += f" ({variable} is {'set' if endpoint.key else 'not set'})"
    times = []  # the last step that is announced is the request itself
    try:
        hits = await searcher.hits(
            endpoint, PROBE, lambda _: times.append(time.monotonic()), fresh=True
        )
    except WebError as error:
        details = _shape(error.reply) if isinstance(error, Unrecognised) else []
        return [f"{name}: FAILED. {error}", *details], False
    if not hits:
        return [f"{name}: FAILED. It answers, but with no results for a common query."], False
    seconds = time.monotonic() - times[-1]
    snippets = sum(bool(hit.snippet) for hit in hits)
    return [f"{name}: ok in {seconds:.1f} s; hits: {len(hits)}, with a snippet: {snippets}"], True


def _shape(reply: Reply) -> list[str]:
    """How a reply is built, but not its text: that can show the user's IP address."""
    kind = one_line(reply.content_type, 60) or "no content type"
    lines = [f"Reply: HTTP {reply.status}, {kind}, {len(reply.body):,} bytes"]
    markup = reply.body[:200_000].decode(errors="replace")
    classes = " ".join(re.findall(r'class="([\w -]+)"', markup)).split()
    if keys := list(read_json(reply.body)):
        lines.append(f"Its keys: {', '.join(keys)}")
    elif counts := Counter(classes).most_common(15):
        lines.append(f"Its commonest classes: {', '.join(f'{c} ({n})' for c, n in counts)}")
    return lines
