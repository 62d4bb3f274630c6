"""One of PDFium's pages as a `Sheet`: its text in lines, and what else is drawn on it."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import pypdfium2_raw as raw

from webtools.formats.pdf import calls, direction
from webtools.formats.pdf.annotations import Annotations, WordFinder, add_values, mark_links
from webtools.formats.pdf.characters import read_characters
from webtools.formats.pdf.fonts import Fonts
from webtools.formats.pdf.glyphs import UNKNOWN
from webtools.formats.pdf.lines import Line, Rect, Sheet, Words, commonest, make_lines
from webtools.formats.pdf.strokes import read_strokes
from webtools.formats.pdf.symbols import Symbols
from webtools.formats.pdf.words import read_words

MAX_PAGE_CHARS = 1_000_000  # a dense page has 10,000, and a long web page on one sheet 200,000
MAX_OBJECTS = 20_000  # a page with more is a chart or a map, and the rest are not looked at
MAX_STAMP_LINES = 4  # of text that a library or a court adds to a scan
MIN_OUTLINES = 20  # shapes on a page without text; more are probably letters
MIN_RULE_DOTS = 20  # a line of as many dots and nothing else is a rule
LARGE_PICTURE = 0.2  # of the page's area
MAX_PICTURES = 20  # of one page that are measured


@contextmanager
def open_text(page: Any) -> Iterator[tuple[Any, int]]:
    """PDFium's text page, in the form that ctypes passes soonest, and its number of characters."""
    handle = raw.FPDFText_LoadPage(page)
    try:
        yield ctypes.byref(handle.contents), raw.FPDFText_CountChars(handle)
    finally:
        raw.FPDFText_ClosePage(handle)


class Drawing:
    """The objects that a page draws, by kind."""

    def __init__(self, page: Any) -> None:
        total = min(raw.FPDFPage_CountObjects(page), MAX_OBJECTS)
        objects = list(map(calls.page_object, repeat(ctypes.byref(page.contents)), range(total)))
        self.font_of: dict[int, int] = {}  # for each text object
        by_kind = defaultdict(list)
        for item, font in zip(objects, map(calls.font, objects), strict=True):
            if font:
                self.font_of[item] = font
            else:
                by_kind[calls.object_type(item)].append(item)
        self.paths: list[int] = by_kind[raw.FPDF_PAGEOBJ_PATH]
        self.images: list[int] = by_kind[raw.FPDF_PAGEOBJ_IMAGE]
        self.groups: list[int] = by_kind[raw.FPDF_PAGEOBJ_FORM]
        self._add_fonts_of_groups(MAX_OBJECTS - total)

    def _add_fonts_of_groups(self, budget: int) -> None:
        waiting = list(self.groups)
        while waiting and budget > 0:
            group = ctypes.c_void_p(waiting.pop())
            total = min(calls.group_size(group), budget)
            budget -= total
            for item in map(calls.group_object, repeat(group), range(total)):
                if font := calls.font(item):
                    self.font_of[item] = font
                elif calls.object_type(item) == raw.FPDF_PAGEOBJ_FORM:
                    waiting.append(item)


@dataclass
class SheetReader:
    """Reads pages that are laid out together."""

    symbols: Symbols
    kerns_with_spaces: bool  # the file's producer is known to
    fonts: Fonts = field(default_factory=Fonts)

    def read(self, page: Any, number: int, annotations: Annotations) -> Sheet:
        edges = raw.FS_RECTF()
        raw.FPDF_GetPageBoundingBox(page, edges)
        sheet = Sheet(number, Rect(edges.left, -edges.top, edges.right, -edges.bottom))
        sheet.comments = annotations.comments
        sheet.has_links = bool(annotations.links)
        sheet.has_more_annotations = annotations.cut_short
        drawing = Drawing(page)
        right_to_left = self._read_lines(page, sheet, drawing, annotations)
        # PDFium reorders text that lies on its side, so turn such a page and read it again.
        rotation = raw.FPDFPage_GetRotation(page)
        if sheet.lines and sheet.turn != rotation:
            raw.FPDFPage_SetRotation(page, sheet.turn)
            self._read_lines(page, sheet, drawing, annotations)
            raw.FPDFPage_SetRotation(page, rotation)
        if not sheet.fault:
            _find_pictures(sheet, drawing)
            _find_shapes(sheet, drawing)
            read_strokes(sheet, annotations.struck)
        if right_to_left:
            direction.mirror(sheet)
        return sheet

    def _read_lines(
        self, page: Any, sheet: Sheet, drawing: Drawing, annotations: Annotations
    ) -> bool:
        """Give `sheet` its lines, or else its fault. Return whether it reads from right to left."""
        with open_text(page) as (text, total):
            if total > MAX_PAGE_CHARS:
                sheet.fault = f"a page may hold {MAX_PAGE_CHARS:,} characters at most"
                return False
            characters = read_characters(text, total)
            if characters is None:
                sheet.fault = "the fonts do not say which letters they draw"
                sheet.needs_picture = True
                return False
            characters = self.symbols.mend(text, characters, sheet.number, drawing.font_of)

            spans = direction.find_spans(characters)
            right_to_left = bool(spans) and direction.is_right_to_left(characters)
            others = direction.blank(characters, spans)
            words = read_words(text, others, self.fonts, self.kerns_with_spaces)
            mark_links(words, annotations)
            if spans:
                lines = [direction.read_glyphs(text, characters, s, self.fonts) for s in spans]
                _mark_glyphs([glyph for line in lines for glyph in line], annotations)
                rows = words.rows()
                for (start, _), glyphs in zip(spans, lines, strict=True):
                    rows += direction.in_reading_order(glyphs, start, right_to_left)
                words = Words.of(rows)
        sheet.lines = make_lines(add_values(words, annotations))
        sheet.has_formulas = any(font.large_signs for font in set(words.fonts))
        if UNKNOWN in characters:
            # Symbols with no text beside them are parts of a drawing, such as the tips of arrows.
            sheet.lines = [line for line in sheet.lines if line.text.strip(UNKNOWN + " ")]
            sheet.has_unknown_symbols = any(UNKNOWN in line.text for line in sheet.lines)
            sheet.needs_picture = sheet.has_unknown_symbols or not sheet.lines
        sheet.turn = commonest([line.turn for line in sheet.lines] or [0])
        return right_to_left


def _mark_glyphs(glyphs: list[direction.Glyph], annotations: Annotations) -> None:
    """Give right-to-left glyphs their links, before they are moved into reading order."""
    if annotations.links:
        words = Words.of(
            (0, g.text, g.left, g.right, g.y, g.font, g.size, g.turn, 0) for g in glyphs
        )
        finder = WordFinder(words)
        for area, target in annotations.links:
            for at, _, _ in finder.within(area):
                glyphs[at].target = target


def _find_pictures(sheet: Sheet, drawing: Drawing) -> None:
    """Find whether the page is a scan, perhaps with a stamp, or has a large picture."""
    lines, page_area = sheet.lines, sheet.edges.area
    if not lines:
        pictured = drawing.images or drawing.groups or len(drawing.paths) > MIN_OUTLINES
        sheet.needs_picture |= bool(pictured)
    elif len(lines) <= MAX_STAMP_LINES and all(map(sheet.in_margin, lines)):
        covered = sum(area.area for area in _bounds(drawing.images + drawing.groups))
        sheet.needs_picture |= covered > page_area / 2
    for image in _bounds(drawing.images[:MAX_PICTURES]):
        if image.area > LARGE_PICTURE * page_area and not sheet.needs_picture:
            # Text on a picture is a scan's recognised text, or else the picture is a background.
            area = image.turned(sheet.turn)
            on_it = sum(
                area.top < x.y < area.bottom and area.left < x.left < area.right for x in lines
            )
            sheet.has_picture |= not on_it


def _find_shapes(sheet: Sheet, drawing: Drawing) -> None:
    sheet.shapes = [area.turned(sheet.turn) for area in _bounds(drawing.paths)]
    if dotted := [line for line in sheet.lines if _is_dotted_rule(line)]:
        sheet.shapes += (Rect(line.left, line.y, line.right, line.y) for line in dotted)
        sheet.lines = [line for line in sheet.lines if not _is_dotted_rule(line)]


def _is_dotted_rule(line: Line) -> bool:
    return line.text.startswith("." * MIN_RULE_DOTS) and not line.text.strip(". ")


def _bounds(objects: list[int]) -> list[Rect]:
    if not objects:
        return []
    sides = zip(*calls.bounds(list(map(ctypes.c_void_p, objects))), strict=True)
    areas = [Rect(left, -top, right, -bottom) for left, bottom, right, top in sides]
    return [area for area in areas if math.isfinite(sum(area))]
