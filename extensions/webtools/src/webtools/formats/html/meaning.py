"""Meaning that a page leaves to its style sheets and scripts: strokes, notes, masked addresses."""

from contextlib import suppress

from turbohtml import Document, Element, Text

from webtools.base.patterns import pattern
from webtools.formats.html import attributes

MAX_NOTE = 2000  # characters; more is a panel of the page

_STRUCK = "[style*=line-through], [class*=through], .strike"
_STRUCK_STYLE = pattern(r"text-decoration(-line)?\s*:[^;]{0,40}line-through")
_STRUCK_CLASS = pattern(r"(^| )([a-z-]*-)?(line-through|strike-?through)( |$)|(^| )strike( |$)")
_RAISED = pattern(r"vertical-align\s*:\s*(super|sub)")
_MAY_BE_NOTE = (
    "span:is([class*=note i], [class*=tooltip i], [class*=popover i], [role], [popover]),d-footnote"
)
_ALWAYS_NOTE = "[role=tooltip], [role=note], [role=doc-footnote], [popover], d-footnote"
_NOTE = pattern(
    r"(^| )((side|margin)-?note|(foot|side)?note[_-]*(content|text|body|tooltip|popup)"
    r"|(tooltip|popover)[_-]*(content|text|body))( |$)"
)
_NAMED_AS_NOTE = pattern("footnote|sidenote")
_NOTE_MARKER = pattern(r"\s*\[?(\d{1,3}|[*†‡])\]?\s*")
_HIDDEN = "[hidden], [style*=none], [style*=hidden], .hidden"
_MASKED_LINK = "/cdn-cgi/l/email-protection"


def unmask_addresses(tree: Document) -> None:
    """Undo Cloudflare's masking of all that looks like an e-mail address, such as pkg@1.2."""
    for element in tree.select("[data-cfemail]"):
        _unmask(element, element.attr("data-cfemail") or "")
    for element in tree.select(f"a[href*='{_MASKED_LINK}']"):
        masked = (element.attr("href") or "").partition("#")[2]
        del element.attrs["href"]  # it stands for a mailto: link
        if element.text.split() == ["[email", "protected]"]:
            _unmask(element, masked)


def _unmask(element: Element, masked: str) -> None:
    with suppress(ValueError):
        key, *rest = bytes.fromhex(masked)
        element.replace_with(Text(bytes(byte ^ key for byte in rest).decode()))


def mark_struck(tree: Document, named_by_sheets: list[str]) -> None:
    """Put a <del> in each element that is shown with a line through it."""
    struck = [
        element
        for element in tree.select(_STRUCK)
        if _STRUCK_STYLE.search(element.attr("style") or "")
        or _STRUCK_CLASS.search(element.attr("class") or "")
    ]
    if named_by_sheets:
        struck += tree.select(", ".join(named_by_sheets))
    for element in dict.fromkeys(struck):
        if element.matches("table, tbody, tr"):
            for cell in element.select(":scope > :is(td, th), :scope > * > :is(td, th)"):
                cell.wrap_children(Element("del"))
        elif element.closest("del, s, strike") is None and not element.select_one("del, s, strike"):
            element.wrap_children(Element("del"))


def mark_raised(tree: Document) -> None:
    """Make a <sup> or <sub> of what is styled as one, or 10 to the power 3 would read as 103."""
    for element in tree.select("span[style*=vertical-align]"):
        found = _RAISED.search(element.attr("style") or "")
        if (
            found
            and element.closest("sup, sub, pre") is None
            and not element.select_one("sup, sub")
        ):
            element.tag = "sup" if found[1] == "super" else "sub"


def open_notes(tree: Document) -> None:
    """Put in brackets each note that pops up, or stands in the margin, from within a sentence."""
    for element in tree.select(_MAY_BE_NOTE):
        if not _is_note(element) or element.closest("pre, code, button, nav, label"):
            continue
        if not element.closest("p, li, dd, td, th") or not 0 < len(element.text.strip()) < MAX_NOTE:
            continue
        _drop_marker(element)
        element.attrs.clear()
        element.insert(0, Text(" (note: "))
        element.append(Text(")"))


def _is_note(element: Element) -> bool:
    names = (element.attr("class") or "").lower()
    if element.matches(_ALWAYS_NOTE) or _NOTE.search(names):
        return True
    return bool(_NAMED_AS_NOTE.search(names)) and element.matches(_HIDDEN)


def _drop_marker(note: Element) -> None:
    """Remove the number that opens a note. It would read as a digit of the word before it."""
    marker, holder = note.previous_sibling, note.parent
    if isinstance(marker, Element) and marker.matches("button, label, sup:not(:has(a))"):
        if marker.matches(":not(sup), [class*=note]") and _NOTE_MARKER.fullmatch(marker.text):
            marker.extract()
        return
    if marker is None or marker.previous_sibling is not None or not isinstance(holder, Element):
        return
    named = _NAMED_AS_NOTE.search(attributes.short(holder, "class").lower())
    if named and holder.tag in ("span", "sup") and _NOTE_MARKER.fullmatch(marker.text):
        marker.extract()
        holder.tag = "span"
