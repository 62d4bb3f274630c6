"""A PDF file, opened in PDFium. Its bare bindings load in half the time of its helper classes."""

import ctypes
import math
import weakref
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import pypdfium2_raw as raw

from webtools.base.errors import WebError
from webtools.base.text import MAX_TITLE, one_line
from webtools.formats.pdf import calls
from webtools.formats.pdf.lines import Box, Page, commonest, make_lines
from webtools.formats.pdf.words import Fonts, read_characters, read_words

MAX_PAGE_CHARS = 1_000_000  # a dense page has 10,000, and a long web page on one sheet 200,000
MAX_OBJECTS = 20_000  # a page with more is a chart or a map, and is not searched for rules
MAX_BOOKMARKS = 50_000

_FAULTS = {
    raw.FPDF_ERR_PASSWORD: "is locked with a password",
    raw.FPDF_ERR_SECURITY: "is locked with a certificate or by rights management",
}
_PICTURES = {raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM}

raw.FPDF_InitLibrary()


class Pdf:
    """A file, open for as long as this object lives. Its pages count from 1."""

    def __init__(self, data: bytes) -> None:
        self.data = data  # PDFium reads from it, and makes no copy
        self._handle = handle = raw.FPDF_LoadMemDocument64(data, len(data), None)
        weakref.finalize(self, raw.FPDF_CloseDocument, handle)
        self.count: int = raw.FPDF_GetPageCount(handle)
        if self.count < 1:
            fault = _FAULTS.get(0 if handle else raw.FPDF_GetLastError(), "is damaged or cut short")
            raise WebError("unreadable", f"This PDF {fault}. Look for another copy.")
        self.title = _string(raw.FPDF_GetMetaText, handle, b"Title")
        self._wary = "Ghostscript" in _string(raw.FPDF_GetMetaText, handle, b"Producer")
        self._form: int = raw.FPDF_GetFormType(handle)
        self.scripted = self._form == raw.FORMTYPE_XFA_FULL
        self.attachments: int = raw.FPDFDoc_GetAttachmentCount(handle)

    @cached_property
    def bookmarks(self) -> list[tuple[int, str, int]]:
        """The level, title and page of each bookmark that leads to a page."""
        # PDFium searches its tree of pages for each bookmark, unless it has been to the last page.
        raw.FPDF_GetPageSizeByIndexF(self._handle, self.count - 1, raw.FS_SIZEF())
        found = []
        seen: set[int] = set()
        stack = [(1, raw.FPDFBookmark_GetFirstChild(self._handle, None))]
        while stack and len(seen) < MAX_BOOKMARKS:
            level, mark = stack.pop()
            if not mark or (address := ctypes.addressof(mark.contents)) in seen:
                continue
            seen.add(address)
            stack.append((level, raw.FPDFBookmark_GetNextSibling(self._handle, mark)))
            stack.append((level + 1, raw.FPDFBookmark_GetFirstChild(self._handle, mark)))
            target = raw.FPDFBookmark_GetDest(self._handle, mark)
            if 0 <= (index := raw.FPDFDest_GetDestPageIndex(self._handle, target)) < self.count:
                title = one_line(_string(raw.FPDFBookmark_GetTitle, mark), MAX_TITLE)
                found.append((level, title, index + 1))
        return found

    def page(self, number: int, fonts: Fonts) -> Page:
        sheet = self._load(number)
        if not sheet:
            return Page(number, Box(0, 0, 0, 0), fault="the file is damaged there")
        edge = raw.FS_RECTF()
        raw.FPDF_GetPageBoundingBox(sheet, edge)
        page = Page(number, Box(edge.left, -edge.top, edge.right, -edge.bottom))
        try:
            self._read_lines(sheet, page, fonts)
            # PDFium reorders text that lies on its side, so turn such a page and read it again.
            if page.lines and page.turn != raw.FPDFPage_GetRotation(sheet):
                raw.FPDFPage_SetRotation(sheet, page.turn)
                self._read_lines(sheet, page, fonts)
            tabular = sum(len(line.cuts) for line in page.lines) > 1
            if tabular or (len(page.lines) < 5 and not page.fault):
                _read_drawings(sheet, page)
            return page
        finally:
            raw.FPDF_ClosePage(sheet)

    def characters(self, number: int) -> str:
        """A page's text as PDFium gives it, or nothing if it cannot be read."""
        sheet = self._load(number)
        if not sheet:
            return ""
        handle = raw.FPDFText_LoadPage(sheet)
        try:
            if (count := raw.FPDFText_CountChars(handle)) > MAX_PAGE_CHARS:
                return ""
            return read_characters(ctypes.byref(handle.contents), count) or ""
        finally:
            raw.FPDFText_ClosePage(handle)
            raw.FPDF_ClosePage(sheet)

    def _read_lines(self, sheet: Any, page: Page, fonts: Fonts) -> None:
        handle = raw.FPDFText_LoadPage(sheet)
        text = ctypes.byref(handle.contents)  # the form that ctypes passes soonest
        try:
            if (count := raw.FPDFText_CountChars(handle)) > MAX_PAGE_CHARS:
                page.fault = f"a page may hold {MAX_PAGE_CHARS:,} characters at most"
            elif (characters := read_characters(text, count)) is None:
                page.fault, page.scan = "the fonts do not say which letters they draw", True
            elif characters.strip():
                page.lines = make_lines(read_words(text, characters, fonts, self._wary))
                page.turn = commonest(line.turn for line in page.lines)
        finally:
            raw.FPDFText_ClosePage(handle)

    def pixels(self, number: int, longest: int) -> tuple[int, int, bytes]:
        """A picture of a page: its width, its height, and red, green and blue for each pixel."""
        sheet = self._load(number)
        if not sheet:
            raise WebError("unreadable", f"Page {number} of this PDF is missing or damaged.")
        sides = raw.FPDF_GetPageWidthF(sheet), raw.FPDF_GetPageHeightF(sheet)
        width, height = (max(1, round(longest * side / max(*sides, 1e-6))) for side in sides)
        pixels = ctypes.create_string_buffer(b"\xff" * 3 * width * height, 3 * width * height)
        bitmap = raw.FPDFBitmap_CreateEx(width, height, raw.FPDFBitmap_BGR, pixels, 3 * width)
        flags = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
        raw.FPDF_RenderPageBitmap(bitmap, sheet, 0, 0, width, height, 0, flags)
        raw.FPDFBitmap_Destroy(bitmap)
        raw.FPDF_ClosePage(sheet)
        return width, height, pixels.raw

    def _load(self, number: int) -> Any:
        sheet = raw.FPDF_LoadPage(self._handle, number - 1)
        # What was typed into a form lies outside the page's content until it is flattened.
        if sheet and self._form and raw.FPDFPage_Flatten(sheet, 0) == raw.FLATTEN_SUCCESS:
            raw.FPDF_ClosePage(sheet)
            sheet = raw.FPDF_LoadPage(self._handle, number - 1)
        return sheet


def _string(function: Any, *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(function(*arguments, None, 0))
    function(*arguments, buffer, len(buffer))
    return buffer.raw[:-2].decode("utf-16-le", "ignore")


def _read_drawings(sheet: Any, page: Page) -> None:
    """Find the page's shapes, and whether it is a picture with at most a stamp in its margin."""
    count = min(raw.FPDFPage_CountObjects(sheet), MAX_OBJECTS)
    objects = list(map(calls.page_object, repeat(ctypes.byref(sheet.contents)), range(count)))
    kinds = list(map(calls.object_type, objects))
    pictures = list(compress(objects, map(_PICTURES.__contains__, kinds)))
    page.shapes = _boxes(list(compress(objects, map(raw.FPDF_PAGEOBJ_PATH.__eq__, kinds))))
    if not page.lines:
        page.scan = bool(pictures) or len(page.shapes) > 20  # letters drawn as outlines
    elif len(page.lines) < 5 and all(map(page.in_margin, page.lines)):
        page.scan = 2 * sum(box.area for box in _boxes(pictures)) > page.box.area
    dots = {line for line in page.lines if line.text[:20] == "." * 20 and not line.text.strip(". ")}
    page.lines = [line for line in page.lines if line not in dots]  # they are rules too
    page.shapes += (Box(line.left, line.y, line.right, line.y) for line in dots)


def _boxes(objects: list[Any]) -> list[Box]:
    sides = zip(*calls.bounds(list(map(ctypes.c_void_p, objects))), strict=True)
    return [Box(x, -top, end, -y) for x, y, end, top in sides if math.isfinite(x + y + end + top)]
