"""Marks within a line: code, deletions, raised and lowered text, and pictures."""

from collections.abc import Callable

from turbohtml import Element

from webtools.base.patterns import pattern
from webtools.base.text import clean, one_line
from webtools.document import LINK_START, link, syntax
from webtools.document.links import LINK
from webtools.formats.backticks import inline_code
from webtools.formats.html.maths import tex

MAX_DESCRIPTION = 400  # of a picture; longer ones are keyword stuffing

_TICK = syntax("`")
_NEEDS_NO_CARET = pattern(r"\x02?[\[(].*|st|nd|rd|th|er?|TM|[^\w+−-]+")
_ONE_TERM = pattern(r"\x02?[+−-]?\w*\x03?")
_MATH_PICTURE = pattern("math|latex|equation")


def code(words: str) -> str:
    if LINK_START in words:  # between backticks, a link's marks would read as part of the code
        return link(code(words[1:-1])) if LINK.fullmatch(words) else words
    return inline_code(words.replace(_TICK, ""))  # code within code is marked once


def linked_code(words: str) -> str:
    return link(inline_code(words))


def _raised(words: str) -> str:
    if _NEEDS_NO_CARET.fullmatch(words):
        return words
    return f"{syntax('^')}{words}" if words[0] == LINK_START else f"^{_grouped(words)}"


def _grouped(words: str) -> str:
    return words if _ONE_TERM.fullmatch(words) else f"({words})"


def _deleted(words: str) -> str:
    return f"~~{words}~~"  # in plain text too, where it would otherwise read as current


MARKS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("code", "tt", "kbd", "samp"), code),
    **dict.fromkeys(("del", "s", "strike"), _deleted),
    "sup": _raised,
    "sub": lambda words: f"_{_grouped(words)}",
    "q": lambda words: f"“{words}”",
    "rt": lambda words: f"({words})",
}


def picture(element: Element) -> str:
    """A picture's description. That of a formula or an emoji is part of the sentence."""
    alt = element.attr("alt")
    if not alt or not (words := one_line(alt, MAX_DESCRIPTION)):
        return ""
    if _MATH_PICTURE.search(element.attr("class") or ""):
        return tex(clean(alt))
    if len(words) <= 2 and not words.isascii():
        return words
    return syntax(f"![{words}]")
