"""A site may answer with another page than the one asked for: its home, its login, or an error."""

import re
from urllib.parse import urlsplit

from webtools.base.errors import Missing, NeedsLogin
from webtools.conversion.jobs import Converted
from webtools.net.client import Trail

_LOGIN_PATH = re.compile(r"(?i)/(log_?-?in|sign_?-?in|sso|saml2?|authorize|auth)(\.\w+)?(/|$)")
# Other names for a home page, such as /index.html, /latest and /en-us.
_HOME_PATH = re.compile(
    r"(?i)(/([a-z]{2}([-_][a-z]{2})?|docs?|latest|stable|current|home|main|v?[\d.]+))*"
    r"(/(index|default)(\.\w+)?)?/?"
)
MAX_LOGIN_CHARS = 2000  # a longer page at a login's address is a manual's


def check_arrival(asked: str, trail: Trail, converted: Converted) -> list[str]:
    """Raise if the page that `trail` ended at cannot stand for the one that was `asked` for.

    Returns a note if it may not.
    """
    start, end = urlsplit(asked), urlsplit(trail.hops[-1])
    if converted.verdict == "missing" and not re.search("(?i)404|not.?found", start.path):
        raise Missing("The site says that the page was not found. Check the URL, or search for it.")
    if not _LOGIN_PATH.search(start.path):
        sent_to_login = _LOGIN_PATH.search(end.path) and converted.total_chars < MAX_LOGIN_CHARS
        if converted.verdict == "login" or (sent_to_login and _asks_to_return(end.query)):
            advice = "webtools cannot sign in: ask the user for the text, or use another source."
            raise NeedsLogin(f"The page is behind a login. {advice}")
    if _was_sent_home(asked, trail):
        cause = f"The site sends this address to its home page ({trail.hops[-1]})"
        raise Missing(f"{cause}, so it has no such page. Check the URL, or search for the page.")
    if _steps_up(start.path, end.path) and not trail.fragment:
        return ["The site sent this address to the folder above it, so its own page may be gone."]
    return []


def is_home(url: str) -> bool:
    return bool(_HOME_PATH.fullmatch(urlsplit(url).path))


def _asks_to_return(query: str) -> bool:
    return bool(re.search(r"(?i)(next|return|redirect|continue|callback|SAMLRequest)\w*=", query))


def _was_sent_home(asked: str, trail: Trail) -> bool:
    start, end = urlsplit(asked), urlsplit(trail.hops[-1])
    if trail.fragment or end.query:  # the home page was told what to show
        return False
    # A link shortener rightly leads to another site's home.
    same_site = start.netloc.removeprefix("www.") == end.netloc.removeprefix("www.")
    if not same_site or _HOME_PATH.fullmatch(start.path):
        return False
    return _steps_up(start.path, end.path) > 1 or bool(_HOME_PATH.fullmatch(end.path))


def _steps_up(start: str, end: str) -> int:
    """How many folders above the path `start` the path `end` lies, if it does."""
    below, above = (re.sub(r"/(index\.\w+)?$", "", path).split("/") for path in (start, end))
    return len(below) - len(above) if below[: len(above)] == above else 0
