"""Take out of the tree what no reader sees, and keep what a click or a script would show."""

import re
from collections import Counter
from functools import cache
from itertools import islice

from turbohtml import Document, Element, Node

MIN_HIDDEN_PAGE = 200  # characters
MAX_SHEET = 20_000  # characters; a longer one is a theme, and what it hides are menus
MAX_HIDING_NAMES = 40  # read from style sheets; each costs a pass over the sheets and the page

_NEVER_TEXT = (
    "head, title, script:not([type^='math/tex']), style, template:not([shadowrootmode]), svg,"
    "iframe, select, datalist, canvas, audio, video, noembed, noframes, rp"
)
# Class names that mean the same in every common style sheet.
_HIDING_CLASSES = ".hidden, .d-none, .is-hidden, .sr-only, .visually-hidden, .screen-reader-text"
_SHOWN_AT_TIMES = re.compile(r"(:|\bd-(sm|md|lg|xl)-)(block|flex|inline|grid|table|contents)")
_HIDING_STYLE = re.compile(
    r"(?:^|;)(?:display:none|visibility:hidden|(?:left|top|text-indent):-\d{4}"
    r"|(?P<inherited>font-size:(?:0(?:\.0+)?[a-z%]*|1px)(?:[;!]|$))"
    r"|(?P<animated>(?:opacity:0|color:transparent)(?:[;!]|$))"
    r"|color:(?P<ink>[^;]{1,30});background(?:-color)?:(?P=ink)(?:;|$))"
)
_HIDING_RULES = [
    re.compile(rule)  # apart, since a search for one fixed start is several times as fast
    for rule in (r"display: ?none", r"visibility: ?hidden", r"font-size: ?0(px)?[ ;}]", "-9999px")
]
_ONE_NAME = re.compile(r"\s*(?:div|span|p)?([.#][A-Za-z_][\w-]*)\s*", re.ASCII)
_COMMENT = re.compile(r"/\*[^*]*(?:\*(?!/)[^*]*)*+(?:\*/)?")
_OPENS = re.compile(
    r"(?<![a-z])(tab(?!le|oo)|pane|more|toggle|fold)|Tab(?!le)|Pane|More"
    r"|(?i:panel|collaps|accordion|expand|spoiler|faq|answer|solution|code-?(group|block))"
)
_STRUCTURE = "h1, h2, h3, main, article, p ~ p"
_BUTTON = "button, [aria-expanded], [role=button]"
_CONTROLS = "[aria-controls], [data-target], [data-bs-target], [role=tab], [data-toggle]"


def remove_unseen(tree: Document) -> None:
    names = _hidden_by_sheets([s.text for s in tree.select("style") if s.attr("media") != "print"])
    tree.remove(_NEVER_TEXT)
    if tree.select_one("math") or tree.select_one("script"):
        tree.remove(".katex-html, .MathJax_Preview")  # pictures of a formula that is also there
    hidden = [
        element
        for element in tree.select("[hidden], [style]")
        if element.attr("hidden") not in (None, "until-found") or _style_hides(element)
    ]
    # Style sheets that we do not load may show these again, so whole sections get the benefit.
    hidden += (
        element
        for element in tree.select(", ".join([_HIDING_CLASSES, *names]))
        if not _SHOWN_AT_TIMES.search(element.attr("class") or "") and not _is_section(element)
    )
    if not hidden:
        return
    controlled = {
        (control.attr(name) or "").lstrip("#")
        for control in tree.select(_CONTROLS)
        for name in ("aria-controls", "data-target", "data-bs-target", "href")
    } - {""}
    # A section with a third of the page's text is the page, hidden until its scripts have started.
    large = cache(lambda: max(_size(tree) / 3, MIN_HIDDEN_PAGE))
    gone: set[Element] = set()
    for element in hidden:
        if element in gone:
            continue
        if element.attr("id") in controlled or _can_open(element):
            element.add_class("unopened")  # for the classifier to weigh
        elif not _is_section(element) or _size(element) < large():
            gone.update(element.iter_elements())
            element.extract()


def _size(node: Node) -> int:
    return len(node.text.encode(errors="replace").translate(None, b" \t\n"))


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


def _hidden_by_sheets(sheets: list[str]) -> list[str]:
    """The ".class" and "#id" names that a rule hides, and that no other rule could show again."""
    css = _COMMENT.sub("", "".join(sheet for sheet in sheets if len(sheet) < MAX_SHEET))
    names: Counter[str] = Counter()
    depth = done = seen = 0
    for at in sorted(found.start() for sign in _HIDING_RULES for found in sign.finditer(css)):
        start, seen = css.rfind("{", max(done, seen), at), at
        if start < 0:
            continue
        selectors = css[max(done, css.rfind("}", done, start) + 1) : start]
        depth += css.count("{", done, start) - css.count("}", done, start)
        done = css.find("}", at) + 1 or len(css)
        if not depth and len(names) < MAX_HIDING_NAMES:
            names.update(m[1] for m in map(_ONE_NAME.fullmatch, selectors.split(",")) if m)
    every = "".join(sheets) if names else ""
    return [name for name in islice(names, MAX_HIDING_NAMES) if every.count(name) == names[name]]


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
