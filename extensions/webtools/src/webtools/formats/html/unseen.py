"""Take out of the tree what no reader sees, and keep what a click or a script would show."""

import re
from collections import Counter
from itertools import islice

from turbohtml import Document, Element, Node

MIN_HIDDEN_PAGE = 200  # characters

_NEVER_TEXT = (
    "head, title, script:not([type^='math/tex']), style, template:not([shadowrootmode]), svg,"
    "iframe, select, datalist, canvas, audio, video, noembed, noframes, rp"
)
# Class names that mean the same in every common style sheet.
_HIDING_CLASSES = frozenset(
    ("hidden", "d-none", "is-hidden", "sr-only", "visually-hidden", "screen-reader-text")
)
_SHOWN_AT_TIMES = re.compile(r"(:|\bd-(sm|md|lg|xl)-)(block|flex|inline|grid|table|contents)")
_HIDING_STYLE = re.compile(
    r"(?:^|;)(?:display:none|visibility:hidden|(?:left|top|text-indent):-\d{4}"
    r"|(?P<inherited>font-size:(?:0(?:\.0+)?[a-z%]*|1px)(?:[;!]|$))"
    r"|(?P<animated>(?:opacity:0|color:transparent)(?:[;!]|$))"
    r"|color:(?P<ink>[^;]{1,30});background(?:-color)?:(?P=ink)(?:;|$))"
)
_MAY_HIDE = re.compile(r":\s*(?:none|hidden|-9999|0(?:px)?\s*[;}](?<![^e]:0[;}]))")
_ONE_NAME = re.compile(r"\s*(?:div|span|p)?([.#][\w-]+)\s*")
_NAME = re.compile(r"[.#][\w-]+")
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)", re.DOTALL)
_OPENS = re.compile(
    r"(?<![a-z])(tab(?!le|oo)|pane|more|toggle|fold)|Tab(?!le)|Pane|More"
    r"|(?i:panel|collaps|accordion|expand|spoiler|faq|answer|solution|code-?(group|block))"
)
_STRUCTURE = "h1, h2, h3, main, article, p ~ p"
_BUTTON = "button, [aria-expanded], [role=button]"
_CONTROLS = "[aria-controls], [data-target], [data-bs-target], [role=tab], [data-toggle]"


def remove_unseen(tree: Document) -> None:
    names = _hidden_by_sheets("".join(s.text for s in tree.select("style:not([media=print])")))
    tree.remove(_NEVER_TEXT)
    if tree.find("math") or tree.find("script"):
        tree.remove(".katex-html, .MathJax_Preview")  # pictures of a formula that is also there
    hidden = [
        element
        for element in tree.select("[hidden], [style]")
        if element.attr("hidden") not in (None, "until-found") or _style_hides(element)
    ]
    classes = _HIDING_CLASSES | {name[1:] for name in names if name[0] == "."}
    by_name = [
        element
        for element in tree.select("[class]")
        if not classes.isdisjoint((element.attr("class") or "").split())
    ]
    if any(name[0] == "#" for name in names):
        by_name += (e for e in tree.select("[id]") if f"#{e.attr('id')}" in names)
    # Style sheets that we do not load may show these again, so whole sections get the benefit.
    hidden += (
        element
        for element in by_name
        if not _SHOWN_AT_TIMES.search(element.attr("class") or "") and not _is_section(element)
    )
    if not hidden:
        return
    controlled = {
        (control.attr(name) or "").lstrip("#")
        for control in tree.select(_CONTROLS)
        for name in ("aria-controls", "data-target", "data-bs-target", "href")
    } - {""}
    sections = []
    for element in hidden:
        if element.attr("id") in controlled or _can_open(element):
            element.add_class("unopened")  # for the classifier to weigh
        elif _is_section(element):
            sections.append(element)
        else:
            element.extract()
    # A section with a third of the page's text is the page, hidden until its scripts have started.
    third = _size(tree) / 3 if sections else 0
    for element in sections:
        if _size(element) < max(third, MIN_HIDDEN_PAGE):
            element.extract()


def _size(node: Node) -> int:
    return sum(map(len, node.stripped_strings))


def _is_section(element: Element) -> bool:
    return element.tag in ("main", "article") or element.select_one(_STRUCTURE) is not None


def _style_hides(element: Element) -> bool:
    style = "".join((element.attr("style") or "").lower().split())
    found = _HIDING_STYLE.search(style)
    if found and found["inherited"]:  # layouts set it on a parent, and undo it on the children
        return element.select_one("[class], [style*=font]") is None
    if found and found["animated"]:  # a script or a style sheet will fade it in
        return len(element.attrs) == 1 and style.count(":") == 1 and not _is_section(element)
    return bool(found)


def _hidden_by_sheets(css: str) -> set[str]:
    """The ".class" and "#id" names that a rule hides, and that no other rule could show again."""
    css = _COMMENT.sub("", css)
    names: list[str] = []
    depth = done = 0
    for found in _MAY_HIDE.finditer(css):
        start = css.rfind("{", done, found.start())
        end = css.find("}", found.start()) if start >= 0 else -1
        if end < 0:
            continue
        selectors = css[max(done, css.rfind("}", done, start) + 1) : start]
        depth += css.count("{", done, start) - css.count("}", done, start)
        done = end + 1
        rule = _HIDING_STYLE.search("".join(css[start + 1 : end].split()))
        if not depth and rule and not rule["animated"]:
            names += (m[1] for m in map(_ONE_NAME.fullmatch, selectors.split(",")) if m)
    if not names:
        return set()
    return set(names) - set(Counter(_NAME.findall(css)) - Counter(names))


def _can_open(element: Element) -> bool:
    """Whether it is a tab panel, a collapsed section or a part of a streamed page."""
    if (element.attr("id") or "").startswith("S:") or element.tag in ("html", "body"):
        return True
    if element.tag in ("span", "a", "p") and not element.attr("role"):
        near = [element]
    elif element.tag == "pre" or element.find("pre"):
        return True
    else:
        near = [element, *(e for e in islice(element.ancestors, 2) if isinstance(e, Element))]
    names = [e.attr(name) or "" for e in near for name in ("class", "id", "role")]
    names += (f"{k} {element.attr(k)}"[:80] for k in element.attrs if k.startswith("data-"))
    return bool(_OPENS.search(" ".join(names))) or (len(near) > 1 and _follows_button(element))


def _follows_button(element: Element) -> bool:
    before = next((e for e in islice(element.previous_siblings, 2) if isinstance(e, Element)), None)
    if before is None or len(before) > 5:
        return False
    return any(isinstance(e, Element) and e.matches(_BUTTON) for e in (before, *before))
