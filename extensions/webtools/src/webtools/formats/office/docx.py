"""Word's DOCX files."""

import re

from turbohtml import Element, Text

from webtools.formats.office import marks
from webtools.formats.office.marks import Look, Mended
from webtools.formats.office.package import Package, attr, child, children, keep_blank_lines, number
from webtools.formats.office.styles import Styles
from webtools.formats.symbol_fonts import UNKNOWN_SYMBOL

_SHIFTS = {"superscript": 1, "subscript": -1}
_OFF = ("0", "false", "off")


def mend(package: Package) -> Mended:
    mended = Mended()
    main = package.main_part("word/document.xml")
    styles = _read_styles(package, main)

    def dressed(name: str) -> Element:
        root = package.tree(name)
        _dress_runs(root, styles)
        return root

    for kind in ("header", "footer"):
        for name in package.related(main, kind):
            mended.asides.append((kind.title(), _words(dressed(name), _targets(package, name))))

    comments: dict[str, int] = {}
    for name in package.related(main, "comments"):
        targets = _targets(package, name)
        for comment in children(dressed(name)):
            count = comments[attr(comment, "w:id")] = len(comments) + 1
            label = marks.comment_label(comment.attr("w:author"), str(count))
            mended.asides.append((label, _words(comment, targets)))

    for name in [main, *package.related(main, "footnotes", "endnotes")]:
        root = dressed(name)
        for reference in root.find_all("w:commentReference"):
            if count := comments.get(attr(reference, "w:id"), 0):
                reference.replace_with(_text(marks.comment_mark(count)))
        keep_blank_lines(root.find_all("w:p"), _fill)
        if root.find("w:altChunk") is not None:
            mended.notes.append("A document embedded in this one is left out.")
        package.save(name, root)
    mended.data = package.to_bytes()
    return mended


def _read_styles(package: Package, main: str) -> Styles:
    styles = Styles()
    for name in package.related(main, "styles"):
        for style in package.tree(name).find_all("w:style"):
            parent = attr(child(style, "w:basedOn"), "w:val")
            styles.add(attr(style, "w:styleId"), parent, _look(child(style, "w:rPr")))
    return styles


def _look(properties: Element | None) -> Look:
    look = Look()
    for setting in children(properties):
        tag = setting.tag
        if tag == "w:rFonts":
            if font := setting.attr("w:asciiTheme") or setting.attr("w:ascii"):
                look["font"] = font
        elif tag == "w:vertAlign":
            look["shift"] = _SHIFTS.get(attr(setting, "w:val"), 0)
        elif tag == "w:position":  # in half points
            look["shift"] = marks.shift_of(number(setting.attr("w:val")) / 2)
        elif tag == "w:vanish":
            look["hidden"] = setting.attr("w:val") not in _OFF
    return look


def _dress_runs(root: Element, styles: Styles) -> None:
    looks: dict[tuple[str, str], Look] = {}  # a file has many runs, and few ways to set them
    for paragraph in root.find_all("w:p"):
        style = attr(child(child(paragraph, "w:pPr"), "w:pStyle"), "w:val")
        for run in _runs(paragraph):
            properties = child(run, "w:rPr")
            key = style, "" if properties is None else properties.html
            if key not in looks:
                own_style = attr(child(properties, "w:rStyle"), "w:val")
                looks[key] = styles.look(style) | styles.look(own_style) | _look(properties)
            if not marks.is_plain(looks[key]):
                _dress_run(run, looks[key])
    for element in root.find_all(["w:sym", "w:tab"]):
        if element.tag == "w:sym":
            element.replace_with(_text(_symbol(element)))
        elif element.attr("w:pos") is None:  # else it is a tab stop
            element.replace_with(_text(marks.TAB))


def _runs(parent: Element) -> list[Element]:
    """A paragraph's own runs, also within links and fields, but not those of its text boxes."""
    runs = []
    for element in children(parent):
        if element.tag == "w:r":
            runs.append(element)
        elif element.tag not in ("w:pPr", "w:p"):
            runs += _runs(element)
    return runs


def _dress_run(run: Element, look: Look) -> None:
    for element in children(run):
        if element.tag == "w:t":
            element.replace_with(_text(marks.dress(element.text, look)))
        elif element.tag == "w:sym":
            element.replace_with(_text(marks.dress(_symbol(element), look | {"font": ""})))
        elif element.tag == "w:noBreakHyphen":
            element.replace_with(_text(marks.dress("-", look)))


def _symbol(element: Element) -> str:
    code = attr(element, "w:char")
    if not re.fullmatch("[0-9A-Fa-f]{1,4}", code):
        return UNKNOWN_SYMBOL
    sign = chr(int(code, 16)).translate(marks.symbols(attr(element, "w:font")))
    return sign if sign.isprintable() else UNKNOWN_SYMBOL


def _targets(package: Package, name: str) -> dict[str, str]:
    return {key: relation.target for key, relation in package.relations(name).items()}


def _words(root: Element, targets: dict[str, str]) -> str:
    """The marked text of a header, a footer or a comment."""
    _blank_page_numbers(root)
    for copy in root.find_all("mc:Fallback"):
        copy.extract()
    for link in root.find_all("w:hyperlink"):
        words = "".join(text.text for text in link.find_all("w:t"))
        link.replace_with(_text(marks.linked(words, targets.get(attr(link, "r:id"), ""))))
    parts = root.find_all(["w:p", "w:br", "w:ptab", "w:t"])
    return "".join(part.text if part.tag == "w:t" else " " for part in parts)


def _blank_page_numbers(root: Element) -> None:
    is_page_number = False
    for element in root.find_all(["w:fldSimple", "w:instrText", "w:fldChar", "w:t"]):
        if element.tag == "w:fldSimple" and marks.PAGE_FIELD.match(attr(element, "w:instr")):
            element.replace_with(_text("#"))
        elif element.tag == "w:instrText" and marks.PAGE_FIELD.match(element.text):
            is_page_number = True
        elif element.attr("w:fldCharType") == "end":
            is_page_number = False
        elif element.tag == "w:t" and is_page_number:
            element.text = "#"


def _fill(paragraph: Element) -> None:
    paragraph.append(Element("w:r", children=[_text(marks.BLANK)]))


def _text(words: str) -> Element:
    return Element("w:t", {"xml:space": "preserve"}, [Text(words)])
