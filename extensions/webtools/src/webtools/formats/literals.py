"""The plain values in a script's settings, such as `url: "api.json"`, read without running it."""

import re
from itertools import islice

MAX_PLACES = 50  # of one name in a script

_STRING = r""""(?:[^"\\\n]|\\.){0,2000}+"|'(?:[^'\\\n]|\\.){0,2000}+'|`[^`]{0,2000}+`"""
# A string of any length, which may lack its end: no stretch of the code is then searched twice.
_STRING_OR_COMMENT = re.compile(
    r"""("(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`[^`]*+`?)"""
    r"|(?<![:\\])//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
)
_ORIGIN = r"(?:window\.|document\.)?location\.origin"
# A string or a variable, with nothing added to it but the page's own origin.
_VALUE = re.compile(rf"(?:{_ORIGIN}\s*\+\s*)?(?:({_STRING})|([\w$]{{1,80}}+))(?!\s*[+.(\[?])")
_ORIGIN_IN_TEMPLATE = re.compile(rf"^\$\{{{_ORIGIN}\}}")
_PAIR = re.compile(rf"\s*({_STRING})\s*:\s*({_STRING})\s*,?")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")


def without_comments(code: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "", code)


def places(code: str, names: str) -> list[int]:
    """Where the values of the properties or variables start whose names match a pattern."""
    assigned = re.finditer(rf"""(?<![\w$-])(?:{names})["']?\s*[:=](?!=)\s*""", code)
    return [found.end() for found in islice(assigned, MAX_PLACES)]


def setting(code: str, name: str) -> str:
    """The first string that a name is given, or "" if there is none."""
    return next(filter(None, (text_at(code, start) for start in places(code, name))), "")


def is_on(code: str, name: str) -> bool:
    return any(code.startswith(("true", "!0"), start) for start in places(code, name))


def text_at(code: str, start: int) -> str:
    """The string that stands at `start`, or that the variable there was given."""
    value = _VALUE.match(code, start)
    if value and (variable := value[2]):
        given = places(code, re.escape(variable))
        value = _VALUE.match(code, given[0]) if given else None
    if not value or not value[1]:
        return ""
    text = _ORIGIN_IN_TEMPLATE.sub("", _unquoted(value[1]))
    return "" if "${" in text else text


def pairs(code: str, name: str) -> list[tuple[str, str]]:
    """The entries of an object whose keys and values are strings."""
    found = []
    for start in places(code, name)[:1]:
        position = start + 1  # past the brace
        while pair := _PAIR.match(code, position):
            found.append((_unquoted(pair[1]), _unquoted(pair[2])))
            position = pair.end()
    return found


def _unquoted(string: str) -> str:
    return _ESCAPE.sub(lambda e: e[3] or chr(int(e[1] or e[2], 16)), string[1:-1])
