"""Marks within a line: code, deletions, raised and lowered text, pictures and maths."""

import re
from collections.abc import Callable

from turbohtml import Element

from webtools.base.text import clean, one_line
from webtools.document import LINK_START, SYNTAX_END, SYNTAX_START, link, syntax
from webtools.document.links import LINK
from webtools.formats.backticks import inline_code

MAX_DESCRIPTION = 400  # of a picture; longer ones are keyword stuffing
MAX_MATH_DEPTH = 30

_TICK, _STRIKE = syntax("`"), syntax("~~")
_NEEDS_NO_CARET = re.compile(r"\x02?[\[(].*|st|nd|rd|th|er?|TM|[^\w+−-]+")
_ONE_TERM = re.compile(r"\x02?[+−-]?\w*\x03?")
_MATH_PICTURE = re.compile("math|latex|equation")
_MATH_FORMS = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "mover": "{}^{}",
    "munderover": "{}_{}^{}",
    "mfrac": "{}/{}",
    "mroot": "root({}, {})",
}
_MATH_GAPS = {"mtable": "; ", "mtr": ", "}


def code(words: str) -> str:
    if LINK_START in words:  # between backticks, a link's marks would read as part of the code
        return link(code(words[1:-1])) if LINK.fullmatch(words) else words
    return inline_code(words.replace(_TICK, ""))  # code within code is marked once


def _raised(words: str) -> str:
    if _NEEDS_NO_CARET.fullmatch(words):
        return words
    return f"{syntax('^')}{words}" if words[0] == LINK_START else f"^{_grouped(words)}"


def _grouped(words: str) -> str:
    return words if _ONE_TERM.fullmatch(words) else f"({words})"


def _deleted(words: str) -> str:
    return f"{_STRIKE}{words}{_STRIKE}"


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
        return f"${clean(alt).strip()}$"
    if len(words) <= 2 and not words.isascii():
        return words
    return f"{SYNTAX_START}![{words}]{SYNTAX_END}"


def formula(element: Element) -> str:
    """A MathML or MathJax formula: its TeX source if the page has it, or else a linear form."""
    source = element if element.tag == "script" else element.select_one("[encoding*=tex i]")
    text = source.text if source else element.attr("alttext") or _linear(element, 0)
    return f"${text}$" if (text := clean(text).strip()) else ""


def _linear(element: Element, depth: int) -> str:
    tag = element.tag
    if tag.startswith("annotation") or tag == "mphantom":
        return ""
    children = [child for child in element if isinstance(child, Element)]
    if not children or depth > MAX_MATH_DEPTH:
        return element.text.strip()
    terms = [_linear(child, depth + 1) for child in children]
    form = _MATH_FORMS.get(tag, "")
    if form.count("{}") == len(terms):
        return form.format(*(term if len(term) == 1 else _grouped(term) for term in terms))
    text = _MATH_GAPS.get(tag, "").join(terms)
    return f"sqrt({text})" if tag == "msqrt" else text
