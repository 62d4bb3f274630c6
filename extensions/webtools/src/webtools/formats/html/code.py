"""Code, as the author wrote it, from the many ways in which highlighters dress it."""

import re
from itertools import islice

from turbohtml import Document, Element, Node, Text

_GUTTER = re.compile(
    r"(^|[ _-])(line-?(nos?|num(ber)?s?(-rows)?)|ln|lnt|gutter|blob-num)( |$)", re.IGNORECASE
)
_LINE = re.compile(r"(^|[ _-])(code)?line( |$)", re.IGNORECASE)
_LINE_TAGS = frozenset(("div", "p", "li", "tr"))
_DRESSING = "br, div, p, li, tr, button, [class*=line i], .ln, .lnt, .gutter, .select-none"
_STYLED_AS_CODE = (
    "div:is(.fragment:has(> .line), .cm-content, .w3-code, .literallayout:has(code),"
    "[style*=white-space][style*=pre][style*=monospace])"
)
_LANGUAGE = re.compile(
    r"(?:^| )(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#]{1,20})"
)
_NO_LANGUAGE = frozenset(("default", "none", "text", "plain", "plaintext", "notranslate"))
_CODE_CELL = re.compile(r"blob-code|hljs-ln-code|line-?content|code-?line|line-?code")


def retag(tree: Document) -> None:
    """Make a <pre> of each element that a style sheet shows as one."""
    for element in tree.select(_STYLED_AS_CODE):
        if element.find("pre") is None and element.closest("pre") is None:
            element.tag = "pre"


def stands_alone(element: Element) -> bool:
    """Whether a <code> element holds several lines, and is all that its parent holds."""
    if "\n" not in element.text.strip() and element.select_one("br, div") is None:
        return False
    parent = element.parent
    if not isinstance(parent, Element) or parent.tag not in ("div", "figure", "p", "section"):
        return False
    beside = (*islice(element.previous_siblings, 2), *islice(element.next_siblings, 2))
    return not any(isinstance(node, Text) and node.data.strip() for node in beside) and (
        parent.tag != "p" or element.find("br") is not None
    )


def code_text(element: Element) -> str:
    """The lines of code in `element`."""
    if element.select_one(_DRESSING) is None:
        return element.text
    return _undress(element)


def _undress(element: Element) -> str:
    parts: list[str] = []
    due = False  # a line's element has ended, and no line end has been written for it
    stack: list[Node | int] = [element]  # a number ends the line that began at that part
    while stack:
        node = stack.pop()
        if isinstance(node, int):
            due = due or node == len(parts) or not parts[-1].endswith("\n")
        elif isinstance(node, Text):
            if text := node.data:
                parts.append("\n" + text if due and text[0] != "\n" else text)
                due = False
        elif isinstance(node, Element):
            tag, names = node.tag, node.attr("class") or ""
            if tag == "button" or names == "ttc" or _is_line_number(node, names):  # ttc: a tooltip
                continue
            if tag == "br":
                parts.append("\n")
                due = False
            elif tag in _LINE_TAGS or _LINE.search(names):
                if due or (tag in _LINE_TAGS and parts and not parts[-1].endswith("\n")):
                    parts.append("\n")
                due = False
                stack.append(len(parts))
            stack += reversed(node.children)
    return "".join(parts).replace("\xa0", " ")


def _is_line_number(element: Element, names: str) -> bool:
    if _GUTTER.search(names) or "select-none" in names:
        return _only_numbers(element.text)
    # Whatever its name, a number in front of a line's own box is not part of the line.
    return (
        element.tag == "span"
        and element.previous_sibling is None
        and isinstance(line := element.next_sibling, Element)
        and line.tag == "div"
        and element.text.isdigit()
    )


def _only_numbers(text: str) -> bool:
    return all(word.rstrip(".:").isdigit() for word in text.split())


def listing(rows: list[list[Element]]) -> str | None:
    """The code in a table whose first column only numbers the lines; None for other tables."""
    if not rows or any(len(row) != 2 for row in rows):
        return None
    gutter, code = rows[0]
    if not _only_numbers(gutter.text):
        return None
    if len(rows) == 1:
        names = gutter.attr("class") or ""
        if gutter.find("pre") or _GUTTER.search(names) or (code.find("pre") and gutter.text):
            return code_text(code.find("pre") or code)
    if _CODE_CELL.search(code.attr("class") or "") or _GUTTER.search(gutter.attr("class") or ""):
        return "\n".join(code_text(row[1]).removesuffix("\n") for row in rows)
    return None


def language(element: Element) -> str:
    """The language named on the code's element, just inside it or just around it."""
    near: list[Node | None] = [element.find("code"), element]
    for _ in range(2):
        near.append(near[-1] and near[-1].parent)
    for node in near:
        if isinstance(node, Element):
            given = node.attr("data-language") or node.attr("data-lang")
            found = _LANGUAGE.search(f"lang-{given}" if given else node.attr("class") or "")
            if found and found[1] != "sourceCode":
                return "" if (name := found[1].lower()) in _NO_LANGUAGE else name
    return ""
