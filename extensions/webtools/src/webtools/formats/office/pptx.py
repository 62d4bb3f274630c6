"""PowerPoint's PPTX files."""

from turbohtml import Element, Text, escape, parse_xml

from webtools.base.errors import WebError
from webtools.formats.office import marks
from webtools.formats.office.marks import Look, Mended
from webtools.formats.office.package import Package, attr, child, children, keep_blank_lines, number
from webtools.formats.office.slides import Box, in_reading_order

_SHAPES = ("p:sp", "p:grpSp", "p:graphicFrame", "p:pic", "p:cxnSp", "mc:AlternateContent")
_TITLES = ("title", "ctrTitle")
_MIN_BASELINE = 10_000  # in thousandths of a percent of the font's size; less is only alignment
_NAMESPACES = 'xmlns:a="a" xmlns:p="p" xmlns:r="r"'  # the slide's own take their place

Placeholders = dict[str, Element]  # of a layout and its master, by index and by type


def mend(package: Package) -> Mended:
    mended = Mended()
    main = package.main_part("ppt/presentation.xml")
    authors = {
        attr(author, "id"): attr(author, "name")
        for name in package.related(main, "commentAuthors", "authors")
        for author in children(package.tree(name))
    }
    if not package.related(main, "slide") and package.tree(main).tag == "p:presentation":
        raise WebError("unreadable", "This presentation has no slides. Look for another copy.")
    layouts: dict[str, Placeholders] = {}
    for name in package.related(main, "slide"):
        slide = package.tree(name)
        shapes = slide.find("p:spTree")
        if shapes is None:
            package.note_damage(name)
            continue
        layout = next(iter(package.related(name, "slideLayout")), "")
        if layout not in layouts:
            layouts[layout] = _placeholders(package, layout)
        _dress(slide, layouts[layout])
        _link_shapes(slide)
        _sort(shapes, layouts[layout])
        for shape in shapes.find_all("p:sp"):
            if attr(shape.find("p:ph"), "type") == "ftr":
                mended.asides.append(("Footer", _words(shape)))
        shapes.insert(0, _shape(marks.slide_mark(hidden=slide.attr("show") in ("0", "false"))))
        shapes.extend(_shape(comment) for comment in _take_comments(package, name, authors))
        package.save(name, slide)
    for name in [name for name in package.parts if "notesSlides/" in name and name.endswith("xml")]:
        notes = package.tree(name)
        _dress(notes, {})
        package.save(name, notes)
    mended.data = package.to_bytes()
    return mended


def _placeholders(package: Package, layout: str) -> Placeholders:
    found = {}
    for name in [*package.related(layout, "slideMaster"), layout]:
        for shape in package.tree(name).find_all("p:sp"):
            holder = shape.find("p:ph")
            if holder is None:
                continue
            kind = holder.attr("type") or "body"
            if shape.find("a:off") is not None or kind not in found:
                found[kind] = shape
                if name == layout:
                    found[attr(holder, "idx")] = shape
    return found


def _inherited(shape: Element, placeholders: Placeholders) -> Element:
    """The placeholder that `shape` fills, or else the shape itself."""
    holder = shape.find("p:ph")
    if holder is None:
        return shape
    by_type = placeholders.get(holder.attr("type") or "body", shape)
    return placeholders.get(attr(holder, "idx"), by_type)


def _dress(slide: Element, placeholders: Placeholders) -> None:
    for body in slide.find_all(["p:txBody", "a:txBody"]):
        font = ""
        if isinstance(shape := body.parent, Element):
            for source in (_inherited(shape, placeholders), body):
                defaults = source.find("a:lstStyle")
                font = (defaults is not None and attr(defaults.find("a:latin"), "typeface")) or font
        for paragraph in body.find_all("a:p"):
            defaults = child(child(paragraph, "a:pPr"), "a:defRPr")
            for run in paragraph.find_all("a:r"):
                _dress_run(run, attr(child(defaults, "a:latin"), "typeface") or font)
        keep_blank_lines(body.find_all("a:p"), lambda line: line.append(_run(marks.BLANK)))


def _dress_run(run: Element, font: str) -> None:
    properties, text = child(run, "a:rPr"), child(run, "a:t")
    if text is None:
        return
    baseline = attr(properties, "baseline")
    shift = number(baseline) * (1000 if baseline.endswith("%") else 1)
    look = Look(
        font=attr(child(properties, "a:latin"), "typeface") or font,
        shift=shift if abs(shift) >= _MIN_BASELINE else 0,
    )
    words = marks.private_symbols(text.text, attr(child(properties, "a:sym"), "typeface"))
    text.text = marks.dress(words, look)


def _link_shapes(slide: Element) -> None:
    """Give the link of a whole shape to its words."""
    for shape in slide.find_all("p:sp"):
        target = attr(child(shape.find("p:cNvPr"), "a:hlinkClick"), "r:id")
        for run in shape.find_all("a:r") if target else ():
            properties = child(run, "a:rPr")
            if properties is None:
                run.insert(0, properties := _element("<a:rPr/>"))
            properties.append(_element(f'<a:hlinkClick r:id="{escape(target)}"/>'))


def _sort(group: Element, placeholders: Placeholders) -> None:
    boxes = []
    for shape in children(group):
        if shape.tag == "p:grpSp":
            _sort(shape, placeholders)
        has_text = shape.text.strip() or shape.tag == "p:graphicFrame"
        if shape.tag in _SHAPES and has_text:  # a backdrop would join all rows into one
            boxes.append(_box(shape, placeholders))
    pictures = [shape for shape in children(group) if shape.tag == "p:pic"]
    for shape in in_reading_order(boxes) + pictures:
        group.append(shape.extract())


def _box(shape: Element, placeholders: Placeholders) -> Box[Element]:
    corner = shape.find("a:off")
    if corner is None:
        corner = _inherited(shape, placeholders).find("a:off")
    frame = None if corner is None else corner.parent
    size = child(frame, "a:ext") if isinstance(frame, Element) else None
    left, top = number(attr(corner, "x")), number(attr(corner, "y"))
    width, height = number(attr(size, "cx")), number(attr(size, "cy"))
    return Box(shape, left, top, width, height, attr(shape.find("p:ph"), "type") in _TITLES)


def _take_comments(package: Package, slide: str, authors: dict[str, str]) -> list[str]:
    comments = []
    for name in package.related(slide, "comments"):
        for comment in package.take(name).find_all(["p:cm", "p188:cm", "p188:reply"]):
            text = child(comment, "p:text")
            words = _words(child(comment, "p188:txBody")) if text is None else text.text
            label = marks.comment_label(authors.get(attr(comment, "authorId")))
            comments.append(f"{label}: {words}")
    return comments


def _words(body: Element | None) -> str:
    return "" if body is None else " ".join(line.text for line in body.find_all("a:p"))


def _shape(words: str) -> Element:
    shape = _element("<p:sp><p:txBody><a:p><a:pPr><a:buNone/></a:pPr></a:p></p:txBody></p:sp>")
    shape.find_all("a:p")[0].append(_run(words))
    return shape


def _element(xml: str) -> Element:
    """`Element` itself would make every name lower case."""
    return children(parse_xml(f"<all {_NAMESPACES}>{xml}</all>").root)[0]


def _run(words: str) -> Element:
    return Element("a:r", children=[Element("a:t", children=[Text(words)])])
