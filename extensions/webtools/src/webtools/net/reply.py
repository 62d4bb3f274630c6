"""A server's reply."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from webtools.base.text import one_line

REDIRECTS = (301, 302, 303, 307, 308)
MAX_MESSAGE = 200  # characters quoted of an API's error
_ERROR_BYTES = 32_768  # how much of a failed reply's body is looked at
# Where APIs put their message, the most telling first. Each may hold another such object.
_MESSAGE_KEYS = ("message", "error_message", "error_description", "detail", "error", "errors")
_MESSAGE_DEPTH = 4
_WANTS_CONTACT = (
    rb"(?i)(robots?|user.agent)[ _-]policy"
    rb"|set a user.agent"
    rb"|user.agent[^<]{0,200}(contact (info|detail|address)|e-?mail address|company.specific)"
    rb"|(contact (info|detail|address)|e-?mail address)[^<.]{0,80}user.agent"
)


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

    @property
    def wants_contact(self) -> bool:
        """Whether this is a refusal that asks who is calling, or cites a policy for robots."""
        refused = self.status in (400, 401, 403, 406, 429)
        return refused and bool(re.search(_WANTS_CONTACT, self.body[:_ERROR_BYTES]))

    def api_message(self) -> str:
        """The start of what a failed reply says, in JSON or plain text, as one clean line.

        It is empty for markup and for binary data.
        """
        text = self.body[:_ERROR_BYTES].decode("utf-8-sig", "replace").strip()
        if text.startswith("<") or "\0" in text:
            return ""
        with suppress(ValueError, RecursionError):
            text = _message_in(json.loads(text), _MESSAGE_DEPTH) or text
        return one_line(text, MAX_MESSAGE)

    def retry_after(self) -> float:
        """The seconds that Retry-After asks for, or 0. They may be any number, even infinite."""
        value = self.headers.get("retry-after", "").strip()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return float(value)
        return _seconds_until(value) if value else 0

    def lifetime(self, most: float) -> float:
        """For how many seconds, up to `most`, the headers allow this reply to be reused."""
        control = (self.headers.get("cache-control") or self.headers.get("pragma", "")).lower()
        if "no-store" in control or "no-cache" in control or "*" in self.headers.get("vary", ""):
            return 0
        if match := re.search(r'\bmax-age="?(\d{1,10})', control):
            age = re.fullmatch(r"\d{1,10}", self.headers.get("age", ""))
            return max(0, min(most, int(match[1]) - (int(age[0]) if age else 0)))
        if "expires" in self.headers:
            return min(most, _seconds_until(self.headers["expires"]))
        return most


def _message_in(value: object, depth: int) -> str:
    if isinstance(value, str):
        return value
    if depth and isinstance(value, list) and value:
        return _message_in(value[0], depth - 1)
    if depth and isinstance(value, dict):
        for key in _MESSAGE_KEYS:
            if message := _message_in(value.get(key), depth - 1):
                return message
    return ""


def _seconds_until(date: str) -> float:
    """The time left until an HTTP date; 0 for one that is past or not valid."""
    from email.utils import parsedate_to_datetime

    try:
        return max(0, parsedate_to_datetime(date).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0
