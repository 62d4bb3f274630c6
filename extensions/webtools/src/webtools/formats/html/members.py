"""Links to the pages of a site's members."""

import re

from webtools.base.patterns import pattern

_PROFILE = pattern(
    r"(?:^|[/?&;=_]|-(?=uid))(?:u|uid|(?:show)?users?|members?|memberlist|(?:view)?profiles?|people)[/.?=;_-]"
    r"|/[~@]\w",
    re.IGNORECASE,
)
_HINTS = ("/u/", "user", "uid", "member", "profile", "/people/", "/~")


def may_be_profile(targets: str) -> bool:
    """A quick look that rules out most links."""
    return any(map(targets.__contains__, _HINTS))


def is_profile(target: str) -> bool:
    """Whether a link leads to a member's page."""
    return bool(_PROFILE.search(target))
