"""Take out of the tree what no reader sees, and keep what a click or a script would show."""

from functools import cache, lru_cache
from itertools import islice

from turbohtml import Document, Element, Node

from webtools.base.patterns import pattern
from webtools.formats.html import arrangement, attributes, code, maths, meaning, pictures
from webtools.formats.html.sheets import Sheets

MIN_HIDDEN_PAGE = 200  # characters
MAX_NAMES = 200  # characters of a class or an id that are searched for words
MAX_BUTTON_ROW = 5  # nodes, in the element that holds the button which opens a section

_NEVER_TEXT = (
    "head, title, script, style, template:not([shadowrootmode]), svg,"
    "select, datalist, canvas, noembed, noframes, rp"
)
# Sphinx puts one around each word of code, only to keep it on one line. Each costs the walk time.
_WORD_WRAPPERS = "span[class=pre]"
# Class names that mean the same in every common style sheet.
_HIDING_CLASSES = ".hidden, .d-none, .is-hidden, .sr-only, .visually-hidden, .screen-reader-text"
_SHOWN_AT_TIMES = pattern(r"(:|\bd-(sm|md|lg|xl)-)(block|flex|inline|grid|table|contents)")
_DRAWN_SIGNS = ("/", "\u2044", "+")  # said to a screen reader in place of a fraction's drawing
_HIDING_STYLE = pattern(
    r"(?:^|;)(?:display:none|visibility:hidden|(?:left|top|text-indent):-\d{4}"
    r"|(?P<inherited>font-size:(?:0(?:\.0+)?[a-z%]*|1px)(?:[;!]|$))"
    r"|(?P<animated>(?:opacity:0|color:transparent)(?:[;!]|$))"
    r"|color:(?P<ink>[^;]{1,30});background(?:-color)?:(?P=ink)(?:;|$))"
)
_MAY_BE_HIDDEN = (
    "[hidden], [style]:is([style*=none i], [style*=hidden i], [style*=':-'], [style*=': -'],"
    "[style*=font-size i], [style*=opacity i], [style*=color i])"
)
_OPENS = pattern(
    r"(?<![a-z])(tab(?!le|oo)|pane|more|toggle|fold)|Tab(?!le)|Pane|More"
    r"|(?i:panel|collaps|accordion|expand|spoiler|faq|answer|solution|code-?(group|block))"
)
_STRUCTURE = "h1, h2, h3, main, article, p ~ p"
_BUTTON = "button, [aria-expanded], [role=button]"
_CONTROLS = "[aria-controls], [data-target], [data-bs-target], [role=tab], [data-toggle]"


def remove_unseen(tree: Document) -> None:
    """Leave in the tree what a reader sees, said in the plain tags that the walk knows."""
    tree.strip_tags(_WORD_WRAPPERS)
    attributes.forget_repeats(tree)
    sheets = Sheets(tree)
    # These read scripts and drawings.
    maths.restate(tree)
    pictures.restate(tree)
    tree.remove(_NEVER_TEXT)
    # These read what is hidden until a click.
    meaning.unmask_addresses(tree)
    meaning.open_notes(tree)
    arrangement.label_tabs(tree)
    _remove_hidden(tree, sheets.hidden())
    meaning.mark_struck(tree, sheets.struck())
    meaning.mark_raised(tree)
    code.retag(tree, sheets.preformatted())
    arrangement.follow_roles(tree)
    arrangement.lead_with_headings(tree)


def _remove_hidden(tree: Document, names: list[str]) -> None:
    hidden = [
        element
        for element in tree.select(_MAY_BE_HIDDEN)
        if element.attr("hidden") not in (None, "until-found") or _style_hides(element)
    ]
    # Style sheets that we do not load may show these again, so whole sections get the benefit.
    hidden += (
        element
        for element in tree.select(", ".join([_HIDING_CLASSES, *names]))
        if not _SHOWN_AT_TIMES.search(element.attr("class") or "")
        and not _is_section(element)
        and element.text not in _DRAWN_SIGNS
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
    names = [attributes.short(e, key)[:MAX_NAMES] for e in near for key in ("class", "id", "role")]
    names += (f"{k} {element.attr(k)}"[:80] for k in element.attrs if k.startswith("data-"))
    return any(map(_names_opening, names)) or (len(near) > 1 and _follows_button(element))


@lru_cache(maxsize=256)  # hidden elements come in rows, with the same names and parents
def _names_opening(names: str) -> bool:
    return _OPENS.search(names) is not None


def _follows_button(element: Element) -> bool:
    before = next((e for e in islice(element.previous_siblings, 2) if isinstance(e, Element)), None)
    if before is None:
        return False
    first = next(before.descendants, None)  # iterating over `before` would copy all its children
    inside = [first, *islice(first.next_siblings, MAX_BUTTON_ROW)] if first else []
    return len(inside) <= MAX_BUTTON_ROW and any(
        isinstance(node, Element) and node.matches(_BUTTON) for node in (before, *inside)
    )
