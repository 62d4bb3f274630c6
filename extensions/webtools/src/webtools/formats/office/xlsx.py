"""Excel's XLSX files."""

import re
from html import unescape

from turbohtml import Element

from webtools.base.text import one_line
from webtools.formats.office import marks, sheets
from webtools.formats.office.marks import Look, Mended
from webtools.formats.office.package import Package, attr, child, children, number
from webtools.formats.office.sheets import Place, Sheet

# A sheet has too many cells for a tree, so patterns find the few that matter.
_CELL = re.compile(r"<row\b([^<>]*)>|<c\b([^<>]*?)(?:/>|>((?:[^<]++|<(?!/?c\b))*+)</c>)")
# Cells that need no check: shared text, and numbers from 1 up, unless a format is drastic.
_ORDINARY_CELL = re.compile(r'<c r="[^<>]*+(?:(?<=t="s")><v>\d+|><v>[1-9][\d.]*+)</v></c>')
# Such a format scales by thousands, has conditions, or starts with a part that shows no digit.
_DRASTIC_FORMAT = re.compile(r'[0#?],++(?![0#?])|\[[<>=]|^(?:"[^"]*"|[^0#?dmyhsG@;"])*+(;|$)')
_ATTRIBUTE = re.compile(r"""\b(r|s|t|si)=["']([^"']*)""")
_VALUE = re.compile(r"<v>([^<]+)")
_FORMULA = re.compile(r"<f\b([^<>]*?)(?:/>|>([^<]*))")
_HIDDEN = re.compile(r"""(<(?:row|col)\b[^<>]*?)\shidden=["'](?:1|true)["']""")
_FIRST_ROW = re.compile(r"<sheetData>\s*(?=<row\b[^<>]*\sr=)")
_CORNER = f'<row r="1"><c r="A1" t="inlineStr"><is><t>{marks.BLANK}</t></is></c></row>'
_CELLS_END = re.compile(r"</sheetData>|<sheetData\s*/>")
_SHIFTS = {"superscript": 1, "subscript": -1}
_PRINTED = [f"{page}{end}" for page in ("odd", "even", "first") for end in ("Header", "Footer")]


def mend(package: Package) -> Mended:
    main = package.main_part("xl/workbook.xml")
    if main.endswith(".bin"):
        raise ValueError("The file is an XLSB workbook.")

    book = _Workbook(package, main)
    root = package.tree(main)
    relations = package.relations(main)
    entries: dict[Sheet, Element] = {}
    for entry in root.find_all("sheet"):
        relation = relations.pop(attr(entry, "r:id"), None)
        sheet = Sheet(attr(entry, "name"), hidden=attr(entry, "state").lower().endswith("hidden"))
        entry.attrs["state"] = "hidden"
        if relation:
            entries[sheet] = entry
            book.read_sheet(relation.target, sheet)

    def showing(batch: list[Sheet]) -> bytes:
        shown = set(batch)
        for sheet, entry in entries.items():
            entry.attrs["state"] = "visible" if sheet in shown else "hidden"
        package.save(main, root)
        return package.to_bytes()

    if not book.mended.sheets:
        raise ValueError("The workbook has no sheets.")
    book.mended.showing = showing
    return book.mended


class _Workbook:
    def __init__(self, package: Package, main: str) -> None:
        self.mended = Mended()
        self._package = package
        self._seen: set[str] = set()
        self._formatted: set[str] = set()  # the styles that have a display format
        self._looks: dict[str, Look] = {}  # of the styles whose font changes the meaning
        self._has_drastic_format = False
        self._people = {
            attr(person, "id"): attr(person, "displayName")
            for name in package.related(main, "person")
            for person in children(package.tree(name))
        }
        self._is_uncalculated = bool(re.search('fullCalcOnLoad="(1|true)', package.text(main)))
        for name in package.related(main, "styles") or ["xl/styles.xml"]:
            self._read_styles(package.tree(name))
        for name in package.related(main, "sharedStrings"):
            self._dress_runs(name)

    def read_sheet(self, name: str, sheet: Sheet) -> None:
        package = self._package
        if name not in package.parts or name in self._seen:
            package.note_damage(name)
            return
        self._seen.add(name)
        sheet.size = len(package.parts[name])
        self._dress_runs(name)
        xml = package.text(name)
        if "hidden=" in xml:
            xml, count = _HIDDEN.subn(r"\1", xml)
            sheet.hides_cells = count > 0
        if self._formatted or self._looks or re.search(r"<f\b", xml):
            self._read_cells(xml, sheet)
        if name in package.cut:
            rows, label = xml.count("</row>"), one_line(sheet.name, 80)
            note = f"The sheet {label} is cut after {rows:,} rows. Download it for more."
            self.mended.notes.append(note)
        package.parts[name] = _FIRST_ROW.sub(
            lambda start: start[0] + _CORNER, xml, count=1
        ).encode()

        # All else about a sheet follows its cells.
        head, _, _ = xml.partition("<sheetData")
        if end := _CELLS_END.search(xml):
            self.mended.sheets.append(sheet)
            self._read_links(name, package.tree(name, head + xml[end.end() :]), sheet)
        elif "<chartsheet" not in head:
            package.note_damage(name)
        self._read_remarks(name, sheet)

    def _read_styles(self, root: Element) -> None:
        codes = (attr(entry, "formatCode") for entry in root.find_all("numFmt"))
        self._has_drastic_format = any(map(_DRASTIC_FORMAT.search, codes))
        fonts = [_look(font) for font in children(child(root, "fonts"))]
        for index, style in enumerate(children(child(root, "cellXfs"))):
            if number(style.attr("numFmtId")):
                self._formatted.add(str(index))
            font = int(number(style.attr("fontId")))
            if 0 <= font < len(fonts) and marks.symbols(fonts[font]["font"]):
                self._looks[str(index)] = fonts[font]

    def _dress_runs(self, name: str) -> None:
        if not re.search(
            rb"vertAlign|Symbol|[Ww](ing|eb)dings", self._package.parts.get(name, b"")
        ):
            return
        root = self._package.tree(name)
        for run in root.find_all("r"):
            if (text := child(run, "t")) is not None:
                text.text = marks.dress(text.text, _look(child(run, "rPr")))
        self._package.save(name, root)

    def _read_cells(self, xml: str, sheet: Sheet) -> None:
        if not (self._looks or self._has_drastic_format):
            xml = _ORDINARY_CELL.sub("", xml)
        row = column = -1
        formulas = _Formulas(sheet)
        for row_settings, settings, content in _CELL.findall(xml.replace("<row>", "<row >")):
            values = dict(_ATTRIBUTE.findall(row_settings or settings))
            if row_settings:
                row, column = int(number(values.get("r")) or row + 2) - 1, -1
                continue
            place = sheets.place_of(values.get("r", "")) or (row, column + 1)
            column = place[1]
            style, kind = values.get("s", "0"), values.get("t", "n")
            saved = _VALUE.search(content)
            if saved and kind == "n" and style in self._formatted:
                sheet.numbers[place] = saved[1]
            elif style in self._looks:
                sheet.looks[place] = self._looks[style]
            if formula := _FORMULA.search(content):
                is_empty_text = kind == "str" and "<v" in content and not self._is_uncalculated
                formulas.add(place, formula, saved[1] if saved else "" if is_empty_text else None)
        formulas.finish(zeros_are_stand_ins=self._is_uncalculated)

    def _read_links(self, name: str, root: Element, sheet: Sheet) -> None:
        relations = self._package.relations(name)
        for link in root.find_all("hyperlink"):
            place, relation = sheets.place_of(attr(link, "ref")), relations.get(attr(link, "r:id"))
            if place and relation:
                fragment = attr(link, "location")
                sheet.links[place] = relation.target + (f"#{fragment}" if fragment else "")
        for printed in root.find_all([*_PRINTED]):
            self.mended.asides.append((printed.tag[-6:], sheets.printed_header(printed.text)))

    def _read_remarks(self, name: str, sheet: Sheet) -> None:
        package = self._package
        threaded = set()
        for part in package.related(name, "threadedComment"):
            for comment in children(package.take(part)):
                place = sheets.place_of(attr(comment, "ref"))
                author = self._people.get(attr(comment, "personId"))
                sheet.remarks.append(sheets.comment(place, author, comment.text))
                threaded.add(place)
        for part in package.related(name, "comments"):
            root = package.take(part)
            authors = {str(n): author.text for n, author in enumerate(root.find_all("author"))}
            for comment in root.find_all("comment"):
                place = sheets.place_of(attr(comment, "ref"))
                if place not in threaded:  # else it is a copy, for older programs
                    words = "".join(text.text for text in comment.find_all("t"))
                    author = authors.get(attr(comment, "authorId"))
                    sheet.remarks.append(sheets.comment(place, author, words))
        for part in package.related(name, "drawing"):
            root = package.take(part)
            for box in root.find_all("xdr:txBody"):
                if words := " ".join(line.text for line in box.find_all("a:p")).strip():
                    sheet.remarks.append(f"Text box: {words}")
            if root.find(re.compile(r"(^|:)(pic|chart)$")) is not None:
                self.mended.notes.append(sheets.DRAWINGS_NOTE)


class _Formulas:
    """Shows each formula that was saved without its value."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._shared: dict[str, Place] = {}  # where each shared formula is written out
        self._zeros: dict[Place, str] = {}
        self._has_results = False

    def add(self, place: Place, formula: re.Match[str], saved: str | None) -> None:
        text = unescape(formula[2] or "")
        group = dict(_ATTRIBUTE.findall(formula[1])).get("si", "")
        if text:
            self._shared[group] = place
        else:
            text = f"(as in {sheets.name_of(self._shared.get(group, place))})"
        if target := sheets.link_in(text):
            self._sheet.links[place] = target
        if saved is None:
            self._sheet.texts[place] = f"={text}"
        elif saved == "0":
            self._zeros[place] = f"={text}"
        else:
            self._has_results = True

    def finish(self, *, zeros_are_stand_ins: bool) -> None:
        """Libraries that cannot calculate save a zero for each formula."""
        if zeros_are_stand_ins and not self._has_results:
            self._sheet.texts |= self._zeros


def _look(font: Element | None) -> Look:
    name = attr(child(font, "rFont"), "val") or attr(child(font, "name"), "val")
    shift = _SHIFTS.get(attr(child(font, "vertAlign"), "val"), 0)
    return Look(font=name if marks.symbols(name) else "", shift=shift)
