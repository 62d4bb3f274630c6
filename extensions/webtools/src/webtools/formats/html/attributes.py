"""Ways to read attributes that cost little, however many there are and however long."""

from itertools import islice

from turbohtml import Document, Element

LONG = 1000  # characters
MAX_ATTRIBUTES = 50  # looked at on one element
# A prime, so that the samples do not keep step with a pattern in the page.
SAMPLE_EVERY = 47

_REOPENED = "a b big code em font i nobr s small strike strong tt u"


def short(element: Element, name: str) -> str:
    """An attribute of an element that each of its many children may ask for. A long one is cut."""
    value = element.attr(name) or ""
    if len(value) > LONG:
        value = element.attrs[name] = value[:LONG]
    return value


def forget_repeats(tree: Document) -> None:
    """Leave a long attribute of an unclosed tag on its first copy alone.

    The parser opens an unclosed <a> or <b> again in every later paragraph. Even measuring each
    copy's attributes would take quadratic time, so a sample finds them and a selector the rest.
    """
    seen: set[str] = set()
    for element in list(tree.iter_elements(_REOPENED.split()))[::SAMPLE_EVERY]:
        for name in list(islice(element.attrs, MAX_ATTRIBUTES)):
            value = element.attr(name) or ""
            if len(value) <= LONG:
                continue
            if value in seen:
                start, end = _escaped(value[:100]), _escaped(value[-100:])
                key = _escaped(name)
                for copy in tree.select(f'{element.tag}[{key}^="{start}"][{key}$="{end}"]')[1:]:
                    del copy.attrs[name]
            seen.add(value)


def _escaped(text: str) -> str:
    return "".join(f"\\{ord(character):x} " for character in text)
