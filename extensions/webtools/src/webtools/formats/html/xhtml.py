"""XHTML, respelled so that an HTML parser builds the tree that its author meant."""

import re

from webtools.base.limits import HEAD
from webtools.base.patterns import pattern

_SIGNS = (b"<?xml", b"http://www.w3.org/1999/xhtml")
_VOID_TAGS = rb"(?:br|img|link|meta|input|hr|area|col|param|base)\b"
_VOID = pattern(_VOID_TAGS)
_XML_ONLY = pattern(
    rb"""<(?:
        !\[CDATA\[ (?P<text>.*?) (?:\]\]>|\Z)
      | !-- .*? (?:-->|\Z)
      | (?!%s)
        (?P<tag>[a-z][\w:-]*+) (?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+ \s*+ />
        (?P<closed>[^<]*+</(?:a|script|iframe)>)?
      | (?P<raw>script|style)\b .*? (?:</(?P=raw)|\Z)
    )"""
    % _VOID_TAGS,
    re.DOTALL | re.VERBOSE,
)


def as_html(data: bytes) -> bytes:
    """Close the tags that close themselves and escape CDATA, if the page says that it is XHTML."""
    if not any(sign in data[:HEAD] for sign in _SIGNS):
        return data
    # Most close only the tags that have no end tag in HTML either, which is quick to tell.
    self_closed = (before.rpartition(b"<")[2] for before in data.split(b"/>")[:-1])
    if all(map(_VOID.match, self_closed)) and b"<![CDATA[" not in data:
        return data
    return _XML_ONLY.sub(_respell, data)


def _respell(found: re.Match[bytes]) -> bytes:
    if found["text"] is not None:
        return found["text"].replace(b"&", b"&amp;").replace(b"<", b"&lt;")
    tag, closed = found["tag"], found["closed"] or b""
    # Pages that only claim to be XHTML write <a href="…"/>words</a>, which browsers forgive.
    if not tag or closed.endswith(b"</%s>" % tag):
        return found[0]
    return b"%s></%s>%s" % (found[0].removesuffix(closed).removesuffix(b"/>"), tag, closed)
