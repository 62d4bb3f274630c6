"""Which elements hold code, in which language, and which only look like code."""

from itertools import islice
from urllib.parse import unquote

from turbohtml import Document, Element, Node, Text

from webtools.base.patterns import pattern
from webtools.formats.html import highlighted
from webtools.formats.html.attributes import short

# Of a <pre>'s lines, the share that must start with a link to make it a list of links.
LINKED_LINES = 0.6

_MAY_BE_CODE = (
    "div:is([class*=code], [class*=whitespace-pre], .CodeMirror-code, .view-lines, .fragment,"
    ".cm-content, .literallayout, .hljs), :is(p, code)[class*=whitespace-pre],"
    "[style]:is([style*=white-space], [style*=monospace], [style*=Consolas], [style*=Courier])"
)
_ALWAYS_CODE = (
    ".cm-content, .CodeMirror-code, .view-lines, .w3-code, .literallayout:has(code),"
    "div.fragment:has(> .line)"
)
_CODE_NAME = pattern(r"(^| )(code([_-]?(block|snippet|sample))?|sourcecode|hljs)( |$)")
_MONOSPACE = pattern("monospace|consolas|courier|font-mono")
_KEEPS_LINES = pattern(r"white-?space(?:-|\s*:\s*)(pre-wrap|pre-line|break-spaces|pre)")
_PROSE = "pre, p, ul, ol, table, h1, h2, h3, h4, h5, h6"
_LANGUAGE = pattern(
    r"(?:^| )(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#]{1,20})"
)
_NO_LANGUAGE = frozenset(("default", "none", "text", "plain", "plaintext", "notranslate"))
_CODE_CELL = pattern(r"blob-code|hljs-ln-code|line-?content|code-?line|line-?code")
_PLAIN_LINK = "a[href]:not([href*='#'], [class], [title])"


def retag(tree: Document, preformatted: list[str]) -> None:
    """Make a <pre> of what is shown as one. `preformatted` are selectors from the page's sheets."""
    for element in tree.select(_MAY_BE_CODE):
        _retag(element)
    for element in tree.select(", ".join(preformatted)) if preformatted else ():
        if element.tag != "span" and _is_bare_lines(element):
            element.tag = "pre"
    for element in tree.select("pre"):
        highlighted.remove_gutter_beside(element)
        if _is_list_of_links(element):
            _unfold_links(element)


def _retag(element: Element) -> None:
    if element.matches(_ALWAYS_CODE):
        editor = element.has_class("CodeMirror-code")  # which has a <pre> for each line
        if (editor or element.select_one("pre") is None) and element.closest("pre") is None:
            element.tag = "pre"
        return
    looks = f"{element.attr('class', '')} {element.attr('style', '')}".lower()
    spacing = _KEEPS_LINES.search(looks)
    if element.tag in ("div", "p") and _MONOSPACE.search(looks):
        indented = element.select_one("br, div + div") is not None and "\xa0\xa0" in element.text
        if (spacing or indented) and not element.select_one(_PROSE) and not element.closest("pre"):
            element.tag = "pre"
            return
    named = element.tag == "div" and _CODE_NAME.search(looks)
    if not (spacing or named) or not _is_bare_lines(element):
        return
    if named or element.tag == "code" or (spacing and spacing[1] == "pre" and element.tag == "div"):
        element.tag = "pre"
    else:
        _break_lines(element)


def _is_bare_lines(element: Element) -> bool:
    """Whether it holds several lines, and nothing else that would give them a shape."""
    if element.select_one(_PROSE) is not None or element.closest("pre") is not None:
        return False
    if element.select_one("div:not([class*=line i])") is not None:
        return False
    return "\n" in element.text.strip() or element.select_one("br, div + div") is not None


def _break_lines(element: Element) -> None:
    for text in [node for node in element.descendants if isinstance(node, Text)]:
        first, *rest = text.data.split("\n")
        text.data = first
        for line in reversed(rest):
            text.insert_after(Element("br"), Text(line))


def _is_list_of_links(pre: Element) -> bool:
    """Whether most lines start with a link to another page, as in a server's list of files."""
    if pre.select_one("a[href]") is None or pre.select_one("code, span[class], pre") is not None:
        return False
    labels = {link.text.strip() for link in pre.select(_PLAIN_LINK) if "://" not in link.text}
    lines = [line.strip() for line in pre.text.splitlines() if line.strip()]
    linked = sum(line.split()[0] in labels or line.split("  ")[0] in labels for line in lines)
    return linked > LINKED_LINES * len(lines)


def _unfold_links(pre: Element) -> None:
    pre.tag = "div"
    for link in pre.select(_PLAIN_LINK):
        if link.text.endswith("..>"):  # the server has cut a long name
            link.text = unquote((link.attr("href") or "").rstrip("/").rpartition("/")[2])
    # A block for each line, so that a reply can start or end at any of them.
    _break_lines(pre)
    for line_break in pre.select("br"):
        line_break.tag = "hr"


def links_in(pre: Element) -> dict[str, str]:
    """The words and targets of the links that an author wrote in a <pre>, which code cannot hold.

    The cross-references that a generator puts on every name are not among them.
    """
    if pre.select_one("a[href]") is None or pre.select_one("span[class]") is not None:
        return {}
    links = {link.text.strip(): link.attr("href") or "" for link in pre.select(_PLAIN_LINK)}
    return {words: target for words, target in links.items() if words and words != target}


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


def listing(rows: list[list[Element]]) -> highlighted.Code | None:
    """The code in a table whose first columns only number the lines; None for other tables."""
    if not rows or len(rows[0]) not in (2, 3) or any(len(row) != len(rows[0]) for row in rows):
        return None
    *gutters, code = rows[0]
    if not all(highlighted.only_numbers(gutter.text) for gutter in gutters):
        return None
    named = highlighted.is_named_gutter(gutters[0])
    if len(rows) == 1 and (
        named or gutters[0].find("pre") or (code.find("pre") and gutters[0].text)
    ):
        return highlighted.read(code.find("pre") or code)
    if named or any(_CODE_CELL.search(row[-1].attr("class") or "") for row in rows[:2]):
        return highlighted.read_rows([row[-1] for row in rows])
    return None


def language(element: Element) -> str:
    """The language named on the code's element, just inside it or just around it."""
    near: list[Node | None] = [
        element.select_one("code:is([class], [data-lang], [data-language])"),
        element,
    ]
    for _ in range(2):
        near.append(near[-1] and near[-1].parent)
    for node in near:
        if isinstance(node, Element):
            given = short(node, "data-language") or short(node, "data-lang")
            found = _LANGUAGE.search(f"lang-{given}" if given else short(node, "class"))
            if found and found[1] != "sourceCode":
                return "" if (name := found[1].lower()) in _NO_LANGUAGE else name
    return ""
