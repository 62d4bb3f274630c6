"""The titles in a plain text. A wrong one would mislabel passages, so few forms count."""

import re
from collections.abc import Iterator
from itertools import islice

MAX_TITLES = 100_000  # a text with more has something else that looks like them
LEAST_RELEASES = 3  # fewer such lines are no changelog

_UNDERLINED = r"""(?mx)
    ^ (?P<over> [-=~^*]{3,200} \n )?
    [ ]{0,9} [^\w\s]{0,3} \w .{0,120} \n
    (?P<under> [-=~^*] ) (?P=under){2,200} $
"""
# Such as "1.2.0 (2020-01-02)", "tool (1.2-1) unstable" or "* Changes in release 1.2".
_RELEASE = r"""(?mxi)
    (?: \A | \n [ \t]*+ \n ) (?P<line>)  # after an empty line
    (?! figure | table | section | example | \d+ (?:\.\d+)+ \.? [ ]+ ["a-z] )  # numbered parts
    (?: \* [ ] (?:\w+[ ]){0,3} (?:release|version) [ ] | (?: \w [\w.+-]{0,40} [ ] ){0,5} )
    [(\[]? v? \d{1,9} (?: [.:] \d{1,9} ){1,4} .{0,70}
    (?<![.,]) $ (?! \n \w )  # not a sentence, nor the first line of one
"""


def title_lines(text: str) -> Iterator[tuple[int, int, int]]:
    """Where each title starts and ends, and its level.

    Each way of writing a title is one level, in the order in which they first appear.
    """
    titles = [(m.start(), m.end(), (bool(m["over"]), m["under"])) for m in _find(_UNDERLINED, text)]
    releases = _find(_RELEASE, text)
    if len(releases) >= LEAST_RELEASES:
        underlined = {start for start, _, _ in titles}
        spans = [(release.start("line"), release.end()) for release in releases]
        titles += [(start, end, (False, "")) for start, end in spans if start not in underlined]
    levels: dict[tuple[bool, str], int] = {}
    for start, end, form in sorted(titles):
        yield start, end, levels.setdefault(form, len(levels) + 1)


def _find(pattern: str, text: str) -> list[re.Match[str]]:
    found = list(islice(re.finditer(pattern, text), MAX_TITLES))
    return found if len(found) < MAX_TITLES else []
