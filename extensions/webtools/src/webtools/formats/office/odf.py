"""OpenDocument's ODT, ODP and ODS files."""

from turbohtml import Element, Text

from webtools.formats.office import marks, sheets
from webtools.formats.office.marks import Look, Mended
from webtools.formats.office.package import (
    Package,
    attr,
    child,
    children,
    keep_blank_lines,
    number,
    resolve,
)
from webtools.formats.office.sheets import Sheet
from webtools.formats.office.slides import Box, in_reading_order
from webtools.formats.office.styles import Styles

_SHIFTS = {"super": 1, "sub": -1}
_MIN_SHIFT = 10  # percent of the font's size; less is only alignment
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72, "pc": 12, "px": 0.75}
_PARAGRAPHS = ["text:p", "text:h"]
_FAMILIES = {"text:p": "paragraph", "text:h": "paragraph", "text:span": "text", "text:a": "text"}
_NOT_TEXT = ("office:binary-data", "svg:title", "svg:desc", "dc:creator", "dc:date")
_HEADERS = [
    f"style:{end}{page}" for end in ("header", "footer") for page in ("", "-left", "-first")
]
_PAGE_FIELDS = ["text:page-number", "text:page-count"]
_SHEET_FIELDS = ["text:sheet-name", "text:title", "text:date", "text:time", "text:file-name"]


def mend(package: Package) -> Mended:
    mended = Mended()
    if b"encryption-data" in package.parts.get("META-INF/manifest.xml", b""):
        return Mended(package.to_bytes())  # anydoc says that it is locked
    content, shared = package.tree("content.xml"), package.tree("styles.xml")
    body = child(content, "office:body")
    if body is None:
        return Mended(package.to_bytes())
    is_workbook = child(body, "office:spreadsheet") is not None
    styles = _read_styles(shared, content, monospace=not is_workbook)
    if not styles.are_plain():
        _dress(body, styles, Look())
    if is_workbook:
        _read_sheets(content, mended)
    else:
        keep_blank_lines(body.find_all("text:p"), lambda line: line.append(Text(marks.BLANK)))
        if child(body, "office:presentation") is None:
            _take_comments(body, mended)
        else:
            _show_charts(body, package)
            _mend_slides(content, mended)
    _read_headers(shared, mended, is_workbook=is_workbook)
    package.save("content.xml", content)
    mended.data = package.to_bytes()
    return mended


def _read_styles(*roots: Element, monospace: bool) -> Styles:
    styles = Styles()
    for root in roots:
        faces = root.find_all("style:font-face")
        fonts = {attr(face, "style:name"): attr(face, "svg:font-family") for face in faces}
        for style in root.find_all("style:style"):
            look = _look(child(style, "style:text-properties"), fonts)
            if not monospace and marks.is_monospaced(look.get("font", "")):
                look["font"] = ""
            family = attr(style, "style:family")
            parent = family, attr(style, "style:parent-style-name")
            styles.add((family, attr(style, "style:name")), parent, look)
    return styles


def _look(properties: Element | None, fonts: dict[str, str]) -> Look:
    look = Look()
    name = attr(properties, "style:font-name")
    if font := attr(properties, "fo:font-family") or fonts.get(name) or name:
        look["font"] = font.strip("'\"")
    if position := attr(properties, "style:text-position").partition(" ")[0]:
        percent = number(position)
        look["shift"] = _SHIFTS.get(position, percent if abs(percent) >= _MIN_SHIFT else 0)
    if display := attr(properties, "text:display"):
        look["hidden"] = display == "none"
    return look


def _dress(element: Element, styles: Styles, look: Look, *, in_line: bool = False) -> None:
    tag = element.tag
    if tag in _FAMILIES:
        look = look | styles.look((_FAMILIES[tag], attr(element, "text:style-name")))
        in_line = True
    elif tag == "table:table-cell":
        look = styles.look(("table-cell", attr(element, "table:style-name")))
    elif tag in ("draw:frame", "draw:custom-shape", "text:note", "office:annotation"):
        look = styles.look(("graphic", attr(element, "draw:style-name")))
        in_line = False
    for node in element.children:
        if isinstance(node, Text):
            if in_line and look and not marks.is_plain(look):
                node.replace_with(Text(marks.dress(node.text, look)))
        elif isinstance(node, Element):
            if node.tag == "text:tab":
                node.replace_with(Text(marks.TAB))
            elif node.tag not in _NOT_TEXT:
                _dress(node, styles, look, in_line=in_line)


def _words(root: Element) -> str:
    """The marked text of a header, a footer or a comment."""
    for gap in root.find_all(["text:s", "text:line-break"]):
        gap.replace_with(Text(" "))
    for link in root.find_all("text:a"):
        link.replace_with(Text(marks.linked(link.text, attr(link, "xlink:href"))))
    lines = reversed(root.find_all([*_PARAGRAPHS]))  # a paragraph may hold others, in a frame
    return " ".join(reversed([line.extract().text for line in lines]))


def _author(comment: Element) -> str:
    creator = child(comment, "dc:creator")
    return "" if creator is None else creator.text


def _read_headers(shared: Element, mended: Mended, *, is_workbook: bool) -> None:
    styles = _read_styles(shared, monospace=False)
    for header in shared.find_all([*_HEADERS]):
        if header.attr("style:display") == "false":
            continue
        _dress(header, styles, Look())
        for page in header.find_all([*_PAGE_FIELDS]):
            page.text = "#"
        for unfilled in header.find_all([*_SHEET_FIELDS]) if is_workbook else ():
            unfilled.extract()
        words = _words(header)
        if not is_workbook or sheets.says_something(words):
            mended.asides.append(("Header" if "header" in header.tag else "Footer", words))


def _take_comments(body: Element, mended: Mended) -> None:
    for count, comment in enumerate(body.find_all("office:annotation"), 1):
        mended.asides.append((marks.comment_label(_author(comment), str(count)), _words(comment)))
        comment.replace_with(Text(marks.comment_mark(count)))


def _styles_with(content: Element, name: str, value: str) -> set[str]:
    """The styles that have this setting."""
    styles = content.find_all("style:style")
    return {attr(s, "style:name") for s in styles if s.find(attrs={name: value}) is not None}


def _mend_slides(content: Element, mended: Mended) -> None:
    hidden = _styles_with(content, "presentation:visibility", "hidden")
    for footer in content.find_all("presentation:footer-decl"):
        mended.asides.append(("Footer", footer.text))
    for page in content.find_all("draw:page"):
        for frame in page.find_all("draw:frame"):
            kind = frame.attr("presentation:class")
            if kind == "footer":
                mended.asides.append(("Footer", _words(frame)))
            if kind in ("footer", "header", "page-number", "date-time"):
                frame.extract()
        for listener in page.find_all("presentation:event-listener"):
            _link_shape(listener)
        comments = page.find_all(["officeooo:annotation", "office:annotation"])
        remarks = [f"{marks.comment_label(_author(c))}: {_words(c)}" for c in comments]
        _sort(page)
        page.extend(map(_frame, remarks))
        # anydoc puts a slide's title first, so the mark goes on a page of its own.
        start = _frame(marks.slide_mark(hidden=page.attr("draw:style-name") in hidden))
        page.insert_before(Element("draw:page", children=[start]))


def _show_charts(body: Element, package: Package) -> None:
    """Put the table of each chart's values in its place."""
    for embedded in body.find_all("draw:object"):
        name = resolve("", attr(embedded, "xlink:href") + "/content.xml")
        if b"<chart:chart" in package.parts.get(name, b""):
            table = package.take(name).find("table:table")
            if table is not None:
                for origin in table.find_all("draw:g"):  # the cells that the values came from
                    origin.extract()
                embedded.replace_with(table.extract())


def _link_shape(listener: Element) -> None:
    """Give the link of a whole shape to its words."""
    target = attr(listener, "xlink:href")
    shape = listener.parent.parent if listener.parent else None
    if "://" in target and isinstance(shape, Element):
        for line in shape.find_all("text:p")[:1]:
            line.wrap_children(Element("text:a", {"xlink:href": target}))


def _sort(group: Element) -> list[Box[Element]]:
    boxes = []
    for shape in children(group):
        if shape.tag == "draw:a":  # anydoc does not look inside
            shape.tag = "draw:g"
        if shape.tag == "draw:g":
            if inner := _sort(shape):
                left, top = min(box.left for box in inner), min(box.top for box in inner)
                right = max(box.left + box.width for box in inner)
                bottom = max(box.top + box.height for box in inner)
                boxes.append(Box(shape, left, top, right - left, bottom - top))
        elif shape.tag.startswith("draw:") and shape.text.strip():
            left, top, width, height = (_points(shape, n) for n in ("x", "y", "width", "height"))
            boxes.append(Box(shape, left, top, width, height))
    for shape in in_reading_order(boxes):
        group.append(shape.extract())
    return boxes


def _points(shape: Element, name: str) -> float:
    length = attr(shape, f"svg:{name}")
    return number(length) * _POINTS.get(length[-2:], 1)


def _frame(words: str) -> Element:
    box = Element("draw:text-box", children=[Element("text:p", children=[Text(words)])])
    return Element("draw:frame", children=[box])


def _read_sheets(content: Element, mended: Mended) -> None:
    hidden = _styles_with(content, "table:display", "false")
    for table in children(content.find("office:spreadsheet")):
        if table.tag != "table:table":
            continue
        sheet = Sheet(attr(table, "table:name"), hidden=table.attr("table:style-name") in hidden)
        folded = table.find(attrs={"table:visibility": ["collapse", "filter"]})
        sheet.hides_cells = folded is not None
        mended.sheets.append(sheet)
        for shape in table.find_all(["draw:text-box", "draw:custom-shape", "draw:rect"]):
            if words := _words(shape).strip():
                sheet.remarks.append(f"Text box: {words}")
        row = 0
        for line in table.find_all("table:table-row"):
            column = 0
            for cell in children(line):
                _mend_cell(cell, (row, column), sheet)
                column += int(number(cell.attr("table:number-columns-repeated"))) or 1
            row += int(number(line.attr("table:number-rows-repeated"))) or 1
        if table.find(["draw:image", "draw:object"]) is not None:
            mended.notes.append(sheets.DRAWINGS_NOTE)


def _mend_cell(cell: Element, place: sheets.Place, sheet: Sheet) -> None:
    """A cell may stand for a run of equal ones, so its own text is corrected."""
    if (comment := child(cell, "office:annotation")) is not None:
        sheet.remarks.append(sheets.comment(place, _author(comment), _words(comment)))
        comment.extract()
    value, formula = cell.attr("office:value"), cell.attr("table:formula")
    date = cell.attr("office:date-value")
    if not (value or formula or date):
        return
    text = shown = cell.text.strip()
    if date:  # 03/04 would leave the month in doubt
        text = date.removesuffix("T00:00:00").replace("T", " ")
    elif value and shown:
        text = sheets.true_number(shown, value)
    elif formula and not shown and not cell.attr("office:value-type") and not cell.children:
        text = "=" + formula.partition("=")[2].replace("[.", "").replace(":.", ":").replace("]", "")
    if formula and cell.find("text:a") is None:
        text = marks.linked(text, sheets.link_in(formula))
    if text != shown:
        cell.clear()
        cell.append(Element("text:p", children=[Text(text)]))
