"""EPUB books."""

import re
from html.entities import html5

from turbohtml import Element, Text

from webtools.formats.office import marks
from webtools.formats.office.marks import Look, Mended
from webtools.formats.office.package import Package, attr, keep_blank_lines, number, resolve

_TAGS = {"sup": Look(shift=1), "sub": Look(shift=-1)}
_EXACT = ("pre", "code", "kbd", "samp", "tt")  # anydoc knows these for code
_SKIPPED = ("math", "svg", "script", "style")
_SHIFTS = {"super": 1, "top": 1, "text-top": 1, "sub": -1}
_MIN_TOP = 0.2  # of the font's size; text that is moved less is only being aligned
_RULE = re.compile(r"([^{}]*+)(?:\{([^{}]*+)\}|[{}])")
_SIMPLE_SELECTOR = re.compile(r"\w*\.([\w-]+)")
_SETTING = re.compile(r"(?<![\w-])(vertical-align|font-family|position|top)\s*:\s*([^;!]*)")
_ENTITY = re.compile(r"&(\w{2,32};)")


def mend(package: Package) -> Mended:
    classes: dict[str, Look] = {}
    for name in package.parts:
        if name.endswith(".css"):
            classes |= _classes(package.text(name))

    contents = attr(package.tree("META-INF/container.xml").find("rootfile"), "full-path")
    book = package.tree(contents)
    items = book.find_all(re.compile(r"(^|:)item$"))
    files = {attr(item, "id"): resolve(contents, attr(item, "href")) for item in items}
    spine = book.find_all(re.compile(r"(^|:)itemref$"))
    for name in dict.fromkeys(files.get(attr(entry, "idref"), "") for entry in spine):
        chapter = package.tree(name, _ENTITY.sub(_by_number, package.text(name)))
        body = chapter.find("body")
        if body is None:
            package.note_damage(name)
            continue
        own = _classes("".join(style.text for style in chapter.find_all("style")))
        _dress(body, classes | own if own else classes, Look())
        keep_blank_lines(body.find_all("p"), lambda line: line.append(Text(marks.BLANK)))
        package.save(name, chapter)
    return Mended(package.to_bytes())


def _by_number(entity: re.Match[str]) -> str:
    """XML does not know HTML's names for characters."""
    return "".join(f"&#{ord(sign)};" for sign in html5.get(entity[1], "")) or entity[0]


def _classes(css: str) -> dict[str, Look]:
    found: dict[str, Look] = {}
    for selectors, settings in _RULE.findall(css + "}"):
        for selector in (
            selectors.rpartition("*/")[2].split(",") if (look := _look(settings)) else ()
        ):
            if match := _SIMPLE_SELECTOR.fullmatch(selector.strip()):
                found[match[1]] = found.get(match[1], Look()) | look
    return found


def _look(settings: str) -> Look:
    look = Look()
    values = {name: value.strip() for name, value in _SETTING.findall(settings)}
    if fonts := values.get("font-family"):
        first = fonts.split(",")[0].strip("'\" ")
        look["font"] = "monospace" if "monospace" in fonts else first
    if align := values.get("vertical-align"):
        look["shift"] = _SHIFTS.get(align, number(align) if align.endswith("%") else 0)
    if values.get("position") == "relative" and abs(top := number(values.get("top"))) >= _MIN_TOP:
        look["shift"] = -top if values["top"].endswith("em") else look.get("shift", 0)
    return look


def _dress(element: Element, classes: dict[str, Look], look: Look) -> None:
    own = _TAGS.get(element.tag, Look())
    for name in attr(element, "class").split():
        own = own | classes.get(name, Look())
    if style := element.attr("style"):
        own = own | _look(style)
    if own and element.tag not in ("span", "sup", "sub"):  # a cell's alignment raises nothing
        own = own | {"shift": look.get("shift", 0)}
    look = look | own
    if element.tag in _EXACT:
        look, classes = look | {"font": ""}, {}
    is_plain = marks.is_plain(look)
    for node in element.children:
        if isinstance(node, Element) and node.tag not in _SKIPPED:
            _dress(node, classes, look)
        elif (
            isinstance(node, Text) and not is_plain and (node.text.strip() or element.tag == "span")
        ):
            node.replace_with(Text(marks.dress(_spaced(node.text), look)))


def _spaced(text: str) -> str:
    return re.sub(r"[ \t\n]+", " ", text).replace("\xa0", marks.SPACE)
