"""Words for what a page draws or embeds: icons in cells, diagrams, frames and gists."""

from turbohtml import Document, Element

from webtools.base.patterns import pattern
from webtools.base.text import one_line

MAX_LABEL = 100  # characters

_ICON = "svg, i:empty, span:empty, img:not([alt]), img[alt=''], input[type=checkbox]"
_SPOKEN = ".sr-only, .visually-hidden, .screen-reader-text"
_ICON_SIGNS = (
    (pattern(r"(?<![a-z])(x|xmark|times|close|cross|cancel|ban|no)(?![a-z]|-\d)"), "✗"),
    (pattern(r"(?<![a-z])(check|checkmark|tick|yes|done)(?![a-z])"), "✓"),
    (pattern(r"(?<![a-z])(minus|dash)(?![a-z])"), "–"),
)
# Scripts that write a listing or a recording into the page. Without ".js", each is its own page.
_EMBEDDING_SCRIPT = pattern(
    r"((?:https?:)?//(?:gist\.[^?#]+|[^?#]+/snippets/\d+|asciinema\.org/a/\w+))\.js(?:\?|$)"
)
_EMBEDDED = ("iframe", "embed", "object", "video", "audio")
_PLAYS_BY_ITSELF = ":is(video, audio):not([controls])"
_TINY = ("0", "1", "0px", "1px")


def restate(tree: Document) -> None:
    if tree.select_one("td") or tree.select_one("[role$=cell]"):
        for cell in tree.select(f":is(td, [role$=cell]):has({_ICON}, {_SPOKEN})"):
            _name_icon(cell)
    for label in tree.select("text") + tree.select("foreignObject"):
        _describe_diagram(label)
    for frame in tree.select("iframe[srcdoc]:not([src])"):
        frame.tag = "div"
        frame.set_inner_html(frame.attr("srcdoc") or "")
    for element in list(tree.iter_elements(_EMBEDDED)):
        _link_embedded(element)
    for script in tree.select("script[src]"):
        if found := _EMBEDDING_SCRIPT.match(script.attr("src") or ""):
            script.replace_with(Element("frame", {"src": found[1]}))


def _name_icon(cell: Element) -> None:
    """If a cell shows an icon alone, put in its place what a screen reader would say."""
    if cell.select_one("td, [role$=cell], img[alt]:not([alt=''])"):
        return
    unseen = cell.select(f":is(svg, {_SPOKEN}):not(:is(svg, {_SPOKEN}) *)")
    words = " ".join(element.text for element in unseen)
    if "".join(cell.text.split()) != "".join(words.split()):
        return
    spoken = cell.select_one(f"{_SPOKEN}, title")
    label = spoken.text if spoken else ""
    for element in (*cell.select("[aria-label], [title]"), cell):
        label = label.strip() or element.attr("aria-label") or element.attr("title") or ""
    if label := one_line(label, MAX_LABEL) or _sign(cell):
        (cell.select_one("a[href]") or cell).text = label
    elif cell.select_one("svg:not(a *, button *)"):  # unlike an empty cell, it says something
        cell.append(Element("img", {"alt": "icon"}))


def _sign(cell: Element) -> str:
    """The sign that an icon's class or file is named after."""
    if box := cell.select_one("input[type=checkbox]"):
        return "[x]" if box.checked else "[ ]"
    names = [
        (icon.attr(name) or "").rpartition("/")[2]
        for icon in cell.select(f"{_ICON}, use")
        for name in ("class", "data-icon", "src", "href", "xlink:href")
    ]
    joined = " ".join(names).lower()
    return next((sign for words, sign in _ICON_SIGNS if words.search(joined)), "")


def _describe_diagram(label: Element) -> None:
    """Make a picture of a drawing with several labels, described by them."""
    drawing = label.closest("svg")
    if drawing is None or drawing.parent is None:
        return
    labels = [text for part in drawing.select("text, foreignObject") if (text := part.text.strip())]
    if len(labels) > 1:
        drawing.insert_before(Element("img", {"alt": "; ".join(labels)}))
    drawing.extract()


def _link_embedded(element: Element) -> None:
    """Make a <frame> of it, which the walk writes as a link."""
    source = element.select_one("source[src]") or element
    targets = (source.attr(name) or "" for name in ("data-src", "src", "data"))
    target = next((t for t in targets if t and not t.startswith(("about:", "data:", "blob:"))), "")
    tiny = element.attr("width") in _TINY or element.attr("height") in _TINY
    if target and not tiny and not element.matches(_PLAYS_BY_ITSELF):
        element.clear()
        element.tag = "frame"
        element.attrs["src"] = target
    elif element.tag != "object":  # whose children are what shows in its place
        element.extract()
