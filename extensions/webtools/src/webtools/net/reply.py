"""A server's reply."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]  # by lower-case name
    body: bytes
    cookies: Sequence[str] = ()  # its Set-Cookie headers

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def no_store(self) -> bool:
        return "no-store" in self.headers.get("cache-control", "").lower()

    def lifetime(self, most: float) -> float:
        """For how many seconds, up to `most`, the headers allow this reply to be reused."""
        control = (self.headers.get("cache-control") or self.headers.get("pragma", "")).lower()
        if "no-store" in control or "no-cache" in control or "*" in self.headers.get("vary", ""):
            return 0
        if match := re.search(r'\bmax-age="?(\d{1,10})', control):
            age = re.fullmatch(r"\d{1,10}", self.headers.get("age", ""))
            return max(0, min(most, int(match[1]) - (int(age[0]) if age else 0)))
        if "expires" in self.headers:
            return min(most, seconds_until(self.headers["expires"]))
        return most


def seconds_until(date: str) -> float:
    """The time left until an HTTP date; 0 for one that is past or not valid."""
    from email.utils import parsedate_to_datetime

    try:
        return max(0, parsedate_to_datetime(date).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0
