"""Code as its author wrote it, from the many ways in which highlighters dress it.

The rule is what a browser would copy, but for one thing: a line that is coloured as added or
removed gets the sign that a diff would give it.
"""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

from turbohtml import Element, Node, Text

from webtools.base.patterns import pattern
from webtools.formats.html.attributes import short

_LINE_TAGS = frozenset(("div", "p", "li", "tr", "pre"))
_DRESSING = (
    "br, div, p, li, tr, pre, button, ins, del, [role], [aria-hidden], [popover], [data-diff],"
    "[style]:is([style*=select], [style*=absolute]), [class]:is([class*=line i], [class*=pop],"
    "[class*=tip], [class*=diff], [class*=select], [class*=hover], .absolute, .ln, .lnt, .gutter,"
    ".added, .removed, .inserted, .deleted)"
)
_LINE = pattern(r"(^|[ _-])(code)?line( |$)", re.IGNORECASE)
_GUTTER = pattern(
    r"(^|[ _-])(line-?(nos?|num(ber)?s?(-rows|-wrapper)?)|ln(t|-numbers)?|gutter(-wrapper)?"
    r"|nums|blob-num)( |$)",
    re.IGNORECASE,
)
_NOT_COPIED = "[aria-hidden=true], [style*='select:none'], [style*='select: none'], .select-none"
_POP_UP = pattern(
    r"(^|[ _-])(pop-?(up|over)|tooltip|hover)[_-]*(container|content|text|card|body|info)( |$)"
    r"|(^| )(ttc|popup|twoslash-completion-list|language-id|playground-link)( |$)"
)
_MAY_POP_UP = pattern("tooltip|popover")
# Laid over a token. Editors place whole lines in this way too, but not inside a span.
_FLOATING = (
    "[role=tooltip], [popover], button, .error:has(+ .error-behind),"
    "span > :is(.absolute, .invisible, [style*=absolute]), .hidden[class*='hover:']"
)
_REMARK = pattern(r"(meta|twoslash-tag)-line|(^| )error-behind( |$)")
_MAY_BE_CHANGE = pattern(r"diff|line|^(added|removed|inserted|deleted)$", re.IGNORECASE)
_CHANGES = {
    "+": pattern(r"(^|[ _-])(\+|add|added|addition|ins|inserted)([ _-]|$)"),
    "-": pattern(r"(^|[ _-])(remove|removed|deletion|del|deleted)([ _-]|$)| -$"),
}
# Prism and highlight.js colour a diff that has its signs already.
_TOKEN = pattern(r"(^| )(token |hljs-(addition|deletion))")
_COMMON_TOKENS = frozenset(("n", "nb", "bp", "p", "o", "ow", "k", "kc", "s1", "s2", "sd", "w"))
_NUMBER_TOKEN = ".m, .mi, .mf, .number, .hljs-number, .dv"
_STARTS_NUMBERED = pattern(r"\s*\d[^\n]*\n *\d")

_Piece = tuple[str, str]  # some text, and "+", "-" or ""


class Code(NamedTuple):
    text: str
    is_diff: bool = False  # its lines were given signs


def read(element: Element) -> Code:
    """The lines of code in `element`."""
    plain = element.select_one(_DRESSING) is None
    code = Code(element.text) if plain else _with_signs(_pieces(element, ""))
    if _STARTS_NUMBERED.match(code.text):
        return Code(_without_numbers(code.text, element))
    return code


def read_rows(cells: list[Element]) -> Code:
    """The code in table cells that hold a line each."""
    pieces: list[_Piece] = []
    for cell in cells:
        row = cell.parent
        names = f"{cell.attr('class')} {row.attr('class') if isinstance(row, Element) else ''}"
        sign = _change(names)
        line = "".join(text for text, _ in _pieces(cell, sign))
        pieces.append((line.removesuffix("\n") + "\n", sign))
    return _with_signs(pieces)


def _pieces(element: Element, sign: str) -> list[_Piece]:
    pieces: list[_Piece] = []
    due = False  # a line's element has ended, and no line end has been written for it
    # A number in place of a node ends the line that began at that piece.
    stack: list[tuple[Node | int, str]] = [(node, sign) for node in reversed(element.children)]
    while stack:
        node, sign = stack.pop()
        text = ""
        if isinstance(node, int):
            due = due or node == len(pieces) or not pieces[-1][0].endswith("\n")
        elif isinstance(node, Text):
            text = node.data
        elif isinstance(node, Element) and _is_token(node):
            text = node.text
        elif isinstance(node, Element):
            tag, names = node.tag, node.attr("class") or ""
            if _is_furniture(node, names):
                continue
            sign = _sign_of(node, names) or sign
            if tag in _LINE_TAGS or (tag != "td" and _LINE.search(names)):
                if due or (tag in _LINE_TAGS and pieces and not pieces[-1][0].endswith("\n")):
                    pieces.append(("\n", ""))
                due = False
                stack.append((len(pieces), ""))
            if tag == "br":
                text = "\n"
            elif _REMARK.search(names):  # what a compiler says about the line above
                due = due or (bool(pieces) and not pieces[-1][0].endswith("\n"))
                text = f"// {node.text.strip()}"
            elif node.select_one(_DRESSING) is None:
                text = node.text
            else:
                stack += [(child, sign) for child in reversed(node.children)]
        if text:
            pieces.append(("\n" + text if due and text[0] != "\n" else text, sign))
            due = False
    return pieces


def _is_token(element: Element) -> bool:
    """Whether it is only a word that Pygments coloured, as most of a long listing is."""
    return (
        element.attr("class") in _COMMON_TOKENS
        and len(element.attrs) == 1
        and element.find() is None
        and not element.text.strip().isdigit()  # it may number the line
    )


def _sign_of(element: Element, names: str) -> str:
    if element.tag in ("ins", "del"):
        return "+" if element.tag == "ins" else "-"
    if given := element.attr("data-diff"):
        return _change(f" {given}")
    return _change(names) if _MAY_BE_CHANGE.search(names) else ""


def _change(names: str) -> str:
    """The sign of the change that these class names speak of, if any."""
    if _TOKEN.search(names):
        return ""
    return next((sign for sign, words in _CHANGES.items() if words.search(names)), "")


def _with_signs(pieces: list[_Piece]) -> Code:
    """The text of the pieces; if some are changes, as a diff."""
    whole = "".join([text for text, _ in pieces]).replace("\xa0", " ")
    if not any(sign for _, sign in pieces):
        return Code(whole)
    lines: list[list[_Piece]] = [[]]
    for text, sign in pieces:
        first, *rest = text.replace("\xa0", " ").split("\n")
        lines[-1].append((first, sign))
        lines += [[(part, sign)] for part in rest]
    if _has_signs(lines):
        return Code(whole)
    return Code("\n".join(text for line in lines for text in _signed(line)), is_diff=True)


def _has_signs(lines: list[list[_Piece]]) -> bool:
    """Whether the page wrote the signs itself. Dashes alone could be the items of a list."""
    signs = set()
    for line in lines:
        sign = next((sign for text, sign in line if sign and text), "")
        if sign and not "".join(text for text, _ in line).startswith(sign):
            return False
        signs.add(sign)
    return "+" in signs


def _signed(line: list[_Piece]) -> list[str]:
    """A line with its sign. One that is changed in part comes twice: as it was, and as it is."""
    old = "".join(text for text, sign in line if sign != "+")
    new = "".join(text for text, sign in line if sign != "-")
    if old == new:
        return [f" {new}" if new else ""]
    return [sign + text for sign, text in (("-", old), ("+", new)) if text.strip()] or [""]


def _is_furniture(element: Element, names: str) -> bool:
    """Whether the element is a button, a pop-up or a line's number."""
    if element.matches(_FLOATING):
        return True
    if names:
        if _POP_UP.search(names):
            return True
        if _MAY_POP_UP.search(names) and element.tag == "div":
            return True
    if element.matches(_NOT_COPIED) or (names and _GUTTER.search(names)):
        return only_numbers(element.text) and not element.text.isspace()
    # Whatever its name, a number in front of a line's own box is not part of the line.
    return (
        element.previous_sibling is None
        and isinstance(line := element.next_sibling, Element)
        and line.tag == "div"
        and element.tag == "span"
        and element.text.isdigit()
    )


def _without_numbers(text: str, element: Element) -> str:
    """Remove numbers that count the lines, each in an element of its own, however it is styled."""
    lines = text.strip("\n").split("\n")
    gutter: list[str] = []
    first = 0
    for span in element.select(f"*:not(:has(*), {_NUMBER_TOKEN})"):
        label = span.text
        if len(gutter) == len(lines) or len(label) > 9 or not label.strip().isdecimal():
            continue
        first = first if gutter else int(label)
        if int(label) == first + len(gutter) and lines[len(gutter)].startswith(label):
            gutter.append(label)
    if len(gutter) < len(lines):
        return text
    code = [line.removeprefix(label) for line, label in zip(lines, gutter, strict=True)]
    # Numbers that belong to the text have a space or a comma after them.
    return "\n".join(code) if any(re.match(r"[\w{\[<$#]", line) for line in code) else text


def remove_gutter_beside(pre: Element) -> None:
    """Remove a neighbour of a <pre> that holds a number for each of its lines."""
    for siblings in pre.previous_siblings, pre.next_siblings:
        beside = next((node for node in islice(siblings, 2) if isinstance(node, Element)), None)
        if beside is None or not beside.matches("div, span, ul, ol, pre[class*=line i]"):
            continue
        if not next(beside.stripped_strings, "x")[0].isdecimal():
            continue
        numbers = " ".join(beside.strings).split()
        counts = numbers == [str(number) for number in range(1, len(numbers) + 1)]
        fits = len(numbers) > 1 and len(numbers) == len(read(pre).text.strip("\n").split("\n"))
        if (counts and fits) or (is_named_gutter(beside) and only_numbers(" ".join(numbers))):
            beside.clear()


def is_named_gutter(element: Element) -> bool:
    return bool(_GUTTER.search(short(element, "class")))


def only_numbers(text: str) -> bool:
    return all(word.rstrip(".:").isdigit() for word in text.replace("|", " ").split())
