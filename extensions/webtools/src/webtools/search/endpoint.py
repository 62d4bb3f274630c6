"""One provider as the user has set it up: its address, its key, and one exchange with it."""

import asyncio
import hashlib
import os
import re
from dataclasses import replace
from importlib import import_module
from urllib.parse import parse_qsl, urlsplit

from webtools.base.errors import WebError
from webtools.base.settings import PROVIDERS, Settings
from webtools.base.text import MAX_TITLE, one_line
from webtools.net import policy
from webtools.net.client import Client
from webtools.search.pace import Limits
from webtools.search.provider import Blocked, Hit, Provider, Query, Request, Unrecognised

MAX_SNIPPET = 400  # DuckDuckGo's own fit; others send thousands of characters
MAX_HITS = 100  # read from one reply
_MIN_SECRET = 6  # anything shorter is no real key, and hiding it would garble the hits
_MODULES = {name: import_module(f"webtools.search.{name}") for name in PROVIDERS}


class Endpoint:
    def __init__(self, name: str, settings: Settings) -> None:
        provider: Provider = _MODULES[name].PROVIDER
        self.provider = provider
        self.settings = settings
        self.url: str = getattr(settings, f"{name}_url") or provider.endpoint
        if name == "searxng":  # the instance's front page stands for its search address
            self.url = re.sub(r"^([^?#]*?/)(?:search/)?(?=[?#]|$)", r"\1search", self.url)
        self.key = os.environ.get(provider.key_variable, "").strip()
        gap = settings.search_gap if provider.strict else min(settings.search_gap, provider.gap)
        # Another address or key has limits of its own, so it has its own pace and rest.
        self.limits = Limits(f"{name} {_digest(self.url, self.key)}", gap, provider.strict)

    def request(self, query: Query) -> Request:
        settings = self.settings
        unsure = query.site and not self.provider.keeps_to_site
        if unsure or settings.deny_hosts or settings.only_hosts:
            query = replace(query, max_results=20)  # some will be dropped
        query = replace(query, text=one_line(query.text, 10_000))
        return self.provider.request(query, settings.region, self.key)

    def cache_key(self, request: Request) -> str:
        return f"search {self.provider.name} {_digest(request.url(self.url), request.data)}"

    def check(self) -> None:
        provider = self.provider
        if not self.url:
            cause = f"the user has not set {provider.name}_url"
        elif provider.needs_key and not self.key:
            cause = f"the user has not set {provider.key_variable}"
        elif not (self.key.isascii() and self.key.isprintable()):
            cause = f"{provider.key_variable} holds characters that no key has"
        else:
            return
        raise WebError("usage", f"{provider.label} was not asked: {cause}.")

    async def send(self, client: Client, request: Request) -> list[Hit]:
        """The hits, cleaned and each once. An error's message is a clause: the cause alone."""
        settings = self.settings
        try:
            async with asyncio.timeout(settings.timeout):
                url = request.url(self.url)
                reply = await client.call(url, settings, request.headers, request.data)
        except TimeoutError as error:
            raise WebError("timeout", f"no reply within {settings.timeout:g} s") from error
        reply = replace(reply, body=self._without_secrets(reply.body))
        asked = reply.retry_after()
        try:
            found = self.provider.parse(reply)
        except Blocked as block:
            block.seconds = max(0, asked, block.seconds)
            raise
        except WebError as error:
            if reply.status == 503 and asked:
                raise Blocked(error.message, asked) from error
            raise
        except (LookupError, TypeError, AttributeError) as error:
            raise Unrecognised(reply) from error
        hits: dict[str, Hit] = {}
        for hit in filter(None, map(_clean, found[:MAX_HITS])):
            hits.setdefault(hit.url, hit)
        if found and not hits:
            raise Unrecognised(reply)
        return list(hits.values())

    def _without_secrets(self, body: bytes) -> bytes:
        """A provider may quote the key back, which may also have been given in the address."""
        parts = urlsplit(self.url)
        given = (v for k, v in parse_qsl(parts.query) if re.search("(?i)key|token|secret", k))
        for secret in (self.key, parts.password or "", *given):
            if len(secret) >= _MIN_SECRET:
                for spelling in (secret, secret.replace("/", "\\/")):
                    body = body.replace(spelling.encode(), b"[hidden]")
        return body


def _clean(hit: Hit) -> Hit | None:
    try:
        target = policy.parse(hit.url)
    except WebError:
        return None
    date = re.search(r"\b[12]\d{3}-\d\d-\d\d", hit.date)
    title = one_line(hit.title, MAX_TITLE) or one_line(target.host, MAX_TITLE)
    return Hit(title, target.href, one_line(hit.snippet, MAX_SNIPPET), date[0] if date else "")


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
