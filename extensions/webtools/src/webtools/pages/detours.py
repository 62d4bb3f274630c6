"""A site may answer with another page than the one asked for: its home, its login, or an error."""

import re
from urllib.parse import urlsplit

from webtools.base.errors import Missing, NeedsLogin
from webtools.conversion.jobs import Converted
from webtools.net.client import Trail

MAX_LOGIN_CHARS = 2000  # a longer page at a login's address is a manual's

_LOGIN_PATH = r"(?i)/(log_?-?in|sign_?-?in|sso|saml2?|authorize|auth)(\.\w+)?(/|$)"
_RETURN_ADDRESS = r"(?i)(next|return|redirect|continue|callback|SAMLRequest)\w*="
# Parts of a path that choose a language or a version, and no page.
_EDITION = (
    r"(?i)(de|en|es|fr|it|ja|ko|nl|pl|pt|ru|zh)([-_][a-z]{2})?|v?\d{1,2}(\.[\dx]+)*"
    r"|docs?|latest|stable|current|home|main|master"
)


def check_arrival(asked: str, trail: Trail, converted: Converted) -> list[str]:
    """Raise if the page that `trail` ended at cannot stand for the one that was `asked` for.

    Returns a note if it may not.
    """
    reached = trail.hops[-1]
    if converted.verdict == "missing" and not re.search("(?i)404|not.?found", urlsplit(asked).path):
        raise Missing("The site says that the page was not found. Check the URL, or search for it.")
    if _met_login(asked, reached, converted):
        advice = "webtools cannot sign in: ask the user for the text, or use another source."
        raise NeedsLogin(f"The page is behind a login. {advice}")
    if reached == asked or trail.fragment or urlsplit(reached).query:
        return []  # with either of these, the page was told what to show
    if _was_sent_home(asked, reached):
        cause = f"The site sends this address to its home page ({reached})"
        raise Missing(f"{cause}, so it has no such page. Check the URL, or search for the page.")
    if _steps_up(asked, reached):
        return ["The site sent this address to the folder above it, so its own page may be gone."]
    return []


def is_home(url: str) -> bool:
    """Whether a URL is that of a site's top page, as /, /index.html and /en/latest/ are."""
    return all(re.fullmatch(_EDITION, part) for part in _parts(url))


def _met_login(asked: str, reached: str, converted: Converted) -> bool:
    if converted.verdict != "login" and reached == asked:
        return False
    if re.search(_LOGIN_PATH, urlsplit(asked).path):
        return False
    if converted.verdict == "login":
        return True
    end = urlsplit(reached)
    if not re.search(_LOGIN_PATH, end.path) or converted.total_chars >= MAX_LOGIN_CHARS:
        return False
    return converted.verdict == "password" or bool(re.search(_RETURN_ADDRESS, end.query))


def _was_sent_home(asked: str, reached: str) -> bool:
    hosts = {urlsplit(url).netloc.removeprefix("www.") for url in (asked, reached)}
    if len(hosts) > 1 or is_home(asked):  # a link shortener rightly leads to another site's home
        return False
    if not _parts(reached):
        return True
    if is_home(reached):
        return len(_parts(asked)) > 1  # /manual may well be another name for /docs
    return _steps_up(asked, reached) > 1  # to the home of a manual in a folder


def _steps_up(asked: str, reached: str) -> int:
    """How many folders above the page that was `asked` for the site has led, if it has."""
    below, above = _parts(asked), _parts(reached)
    if not below or below[: len(above)] != above or re.fullmatch(_EDITION, below[-1]):
        return 0  # /package/v/latest is a name for /package
    return len(below) - len(above)


def _parts(url: str) -> list[str]:
    path = re.sub(r"(?i)/(index|default)(\.\w+)?$", "", urlsplit(url).path)
    return [part for part in path.split("/") if part]
