"""Requests to Stack Exchange's API 2.3."""

import asyncio
import re
import time
from typing import Any
from urllib.parse import urlencode

from webtools.base.errors import WebError
from webtools.base.text import in_words
from webtools.sites.sources import Caller, parse

API = "https://api.stackexchange.com/2.3"
SERVICE = "Stack Exchange's API"
MAX_WAIT = 4  # seconds of a `backoff` that are waited out


class Api:
    def __init__(self, caller: Caller, host: str) -> None:
        self._caller = caller
        self._site = re.sub(r"^www\.|(\.stackexchange)?\.com$", "", host)

    async def items(self, path: str, form: str = "withbody", **options: object) -> list[Any]:
        return list((await self.ask(path, form, **options))["items"])

    async def ask(self, path: str, form: str = "withbody", **options: object) -> Any:
        """`form` is the filter that chooses the answer's fields."""
        return await self._get(path, {"site": self._site, "filter": form, **options})

    async def make_filter(self, fields: list[str]) -> str:
        """The filter for the usual fields and these."""
        options = {"include": ";".join(fields), "base": "withbody", "unsafe": "false"}
        return str((await self._get("filters/create", options))["items"][0]["filter"])

    async def _get(self, path: str, options: dict[str, Any]) -> Any:
        method = "stackexchange " + re.sub(r"[\d;]+", "", path)  # a backoff binds only this
        pauses = self._caller.pauses
        if (wait := pauses.left(method)) > MAX_WAIT:
            raise WebError("blocked", f"{SERVICE} asked for a pause; {in_words(wait)} are left.")
        await asyncio.sleep(wait)
        url = f"{API}/{path}?{urlencode(options)}"
        answer = parse(await self._caller.get(url, {"Accept": "application/json"}), SERVICE)
        if "backoff" in answer:
            pauses.begin(method, answer["backoff"])
        return answer


def day(seconds: int | None) -> str:
    """The date of a time as the API gives it, in seconds since 1970."""
    return time.strftime("%Y-%m-%d", time.gmtime(seconds)) if seconds else ""
