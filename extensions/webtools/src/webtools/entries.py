"""What a number or a URL in a call stands for, and whether the model may open it."""

import re
from contextlib import suppress

from webtools.arguments import misuse
from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.base.text import MAX_TITLE, one_line
from webtools.net.policy import Target, parse
from webtools.numbers import Entry, Numbers
from webtools.results import Page

_NUMBER = re.compile(r"[\[(]?(?:result |@|#)?(-?[0-9]{1,18})(?:\.0)?[\])]?", re.IGNORECASE)
_END_OF_HOST = r"(?:[/?#]|$)"
_NO_DECIMAL = r"(?![\d.]+$)"  # a URL parser would take the mistaken number 1.5 for an address
_DOMAIN = re.compile(rf"{_NO_DECIMAL}[\w-]+(?:\.[\w-]+)+\.?(?::\d+)?{_END_OF_HOST}")
# A development server: this machine, an address, or a single name with a port.
_LOCAL_SERVER = re.compile(
    rf"(?:(?:(?:[\w-]+\.)*localhost|[\d.]{{7,15}}|\[[\da-f:]+\])(?::\d+)?|[\w-]+:\d+){_END_OF_HOST}",
    re.IGNORECASE,
)
_TLS_PORT = re.compile(rf"[^/?#]*:8?443{_END_OF_HOST}")
_URL_IN_TEXT = re.compile(
    r"https?://[^\s<>\"`]+|\b(?:(?:[a-z0-9-]{1,63}\.){1,9}[a-z]{2,24}|localhost:\d+)/[^\s<>\"`]*"
)


class Entries:
    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self._user_urls: set[str] = set()

    def allow_urls(self, text: str) -> None:
        for found in _URL_IN_TEXT.findall(text):
            # The sentence's punctuation may or may not belong to the URL.
            for url in (found, found.rstrip(".,;:!?'*"), found.rstrip(".,;:!?'*)]}")):
                with suppress(WebError):
                    self._user_urls.add(parse(with_scheme(url)).url)

    def find(self, item: str, settings: Settings) -> Entry | Page:
        """The entry for a number or a URL, or the page that says why it cannot be opened."""
        if match := _NUMBER.fullmatch(item):
            number = int(match[1])
            if not (entry := self._numbers.find(number)):
                return Page(number, "", error=self._numbers.unknown(number))
            self._numbers.assign([entry.url], public_only=entry.public_only)  # it is still in use
            return entry
        try:
            target = parse(with_scheme(item))
            public_only = self.admit(target, settings)
        except WebError as error:
            without_password = re.sub(r"//[^/]*@", "//", item[:2000])
            return Page(None, one_line(without_password, MAX_TITLE), error=error)
        [number] = self._numbers.assign([target.href], public_only=public_only)
        return Entry(number, target.href, public_only)

    def admit(self, target: Target, settings: Settings) -> bool:
        """Apply `direct_urls` to a URL that the model wrote. Returns its `public_only`."""
        if settings.direct_urls or target.url in self._user_urls:
            return False
        if known := self._numbers.find(target.href) or self._numbers.find(target.url):
            return known.public_only
        if self._numbers.seen(target.url):
            return True
        raise WebError(
            "refused",
            "The user's direct_urls setting is false: only numbered results and links, and"
            " URLs that the user wrote, can be opened. Search for it, or ask the user.",
        )


def parse_site(site: str) -> tuple[Target, bool]:
    """The `site` argument as a URL, and whether it was a bare domain."""
    text = re.sub(r"(?i)^(site:)?(https?://)?\*?\.?", r"\2", site)
    with suppress(WebError):
        if not re.search(r"[\s,]", text):
            url = with_scheme(text)
            return parse(url if "://" in url else f"https://{url}"), not re.search("[/:]", text)
    problem = "site must be one domain, such as python.org, or a site's URL"
    raise misuse("web_search", f"{problem}, not {one_line(site, 60)!r}.")


def with_scheme(url: str) -> str:
    if _LOCAL_SERVER.match(url):
        return f"https://{url}" if _TLS_PORT.match(url) else f"http://{url}"
    return f"https://{url}" if _DOMAIN.match(url) else url
