"""A PDF file, opened in PDFium. Its bare bindings load in half the time of its helper classes."""

import ctypes
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pypdfium2_raw as raw

from webtools.base.errors import WebError
from webtools.base.text import MAX_TITLE, one_line
from webtools.formats.pdf import calls, sheets
from webtools.formats.pdf.annotations import read_annotations
from webtools.formats.pdf.characters import read_characters
from webtools.formats.pdf.headings import Bookmark
from webtools.formats.pdf.lines import Rect, Sheet
from webtools.formats.pdf.symbols import Symbols

MAX_BOOKMARKS = 50_000

_FAULTS = {
    raw.FPDF_ERR_PASSWORD: "is locked with a password",
    raw.FPDF_ERR_SECURITY: "is locked with a certificate or by rights management",
}

raw.FPDF_InitLibraryWithConfig(raw.FPDF_LIBRARY_CONFIG(version=2))


class Pdf:
    """A file, open for as long as this object lives. Its pages count from 1."""

    def __init__(self, data: bytes) -> None:
        self.data = data  # PDFium reads from it, and makes no copy
        self._handle = handle = raw.FPDF_LoadMemDocument64(data, len(data), None)
        error = 0 if handle else raw.FPDF_GetLastError()
        weakref.finalize(self, raw.FPDF_CloseDocument, handle)
        self.count: int = raw.FPDF_GetPageCount(handle)
        if self.count < 1:
            fault = _FAULTS.get(error, "is damaged or cut short")
            raise WebError("unreadable", f"This PDF {fault}. Look for another copy.")
        self.title = calls.string(raw.FPDF_GetMetaText, handle, b"Title")
        self._producer = calls.string(raw.FPDF_GetMetaText, handle, b"Producer")
        self._form_type: int = raw.FPDF_GetFormType(handle)
        self.is_xfa = self._form_type == raw.FORMTYPE_XFA_FULL
        self.attachments: int = raw.FPDFDoc_GetAttachmentCount(handle)

    @cached_property
    def bookmarks(self) -> list[Bookmark]:
        """Those that lead to a page."""
        # PDFium searches its tree of pages for each bookmark, unless it has been to the last page.
        raw.FPDF_GetPageSizeByIndexF(self._handle, self.count - 1, raw.FS_SIZEF())
        found = []
        seen: set[int] = set()  # a damaged file's bookmarks may go round in a circle
        stack = [(1, raw.FPDFBookmark_GetFirstChild(self._handle, None))]
        while stack and len(seen) < MAX_BOOKMARKS:
            level, mark = stack.pop()
            if not mark or (address := ctypes.addressof(mark.contents)) in seen:
                continue
            seen.add(address)
            stack.append((level, raw.FPDFBookmark_GetNextSibling(self._handle, mark)))
            stack.append((level + 1, raw.FPDFBookmark_GetFirstChild(self._handle, mark)))
            target = raw.FPDFBookmark_GetDest(self._handle, mark)
            index = raw.FPDFDest_GetDestPageIndex(self._handle, target)
            if 0 <= index < self.count:
                title = one_line(calls.string(raw.FPDFBookmark_GetTitle, mark), MAX_TITLE)
                found.append((level, title, index + 1))
        return found

    @cached_property
    def _symbols(self) -> Symbols:
        # Reading glyph names costs a millisecond for a page with new fonts. TeX makes its maps
        # from those names, and a file can only hold them in the open or in a stream of objects.
        may_name_glyphs = b"/Differences" in self.data or b"/ObjStm" in self.data
        by_tex = "TeX" in self._producer or "dvipdfm" in self._producer
        return Symbols(self._handle, has_names=may_name_glyphs and not by_tex)

    def sheets(self, numbers: Iterable[int]) -> list[Sheet]:
        reader = sheets.SheetReader(self._symbols, "Ghostscript" in self._producer)
        found = []
        with self._form() as form:
            for number in numbers:
                with self._page(number, form) as page:
                    if page:
                        annotations = read_annotations(self._handle, form, page)
                        found.append(reader.read(page, number, annotations))
                    else:
                        fault = "the file is damaged there"
                        found.append(Sheet(number, Rect(0, 0, 0, 0), fault=fault))
        return found

    def characters(self, number: int) -> str:
        """A page's text as PDFium gives it, or nothing if it cannot be read."""
        with self._page(number) as page:
            if not page:
                return ""
            with sheets.open_text(page) as (text, total):
                return (total <= sheets.MAX_PAGE_CHARS and read_characters(text, total)) or ""

    def pixels(self, number: int, longest: int) -> tuple[int, int, bytes]:
        """A picture of a page: its width, its height, and red, green and blue for each pixel."""
        with self._form() as form, self._page(number, form) as page:
            if not page:
                raise WebError("unreadable", f"Page {number} of this PDF is missing or damaged.")
            sides = raw.FPDF_GetPageWidthF(page), raw.FPDF_GetPageHeightF(page)
            scale = longest / (max(sides) or 1)
            width, height = (max(1, round(scale * side)) for side in sides)
            size = 3 * width * height
            pixels = ctypes.create_string_buffer(b"\xff" * size, size)
            bitmap = raw.FPDFBitmap_CreateEx(width, height, raw.FPDFBitmap_BGR, pixels, 3 * width)
            flags = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
            raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, flags)
            raw.FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, flags)  # the fields
            raw.FPDFBitmap_Destroy(bitmap)
        return width, height, pixels.raw

    @contextmanager
    def _form(self) -> Iterator[Any]:
        """PDFium's handle on the form's fields. It is given no means to run scripts."""
        if not self._form_type:
            yield None
            return
        callbacks = raw.FPDF_FORMFILLINFO(version=2)
        form = raw.FPDFDOC_InitFormFillEnvironment(self._handle, callbacks)
        try:
            yield form
        finally:
            raw.FPDFDOC_ExitFormFillEnvironment(form)

    @contextmanager
    def _page(self, number: int, form: Any = None) -> Iterator[Any]:
        """PDFium's page, which is false if it is damaged."""
        page = raw.FPDF_LoadPage(self._handle, number - 1)
        raw.FORM_OnAfterLoadPage(page, form)
        try:
            yield page
        finally:
            raw.FORM_OnBeforeClosePage(page, form)
            raw.FPDF_ClosePage(page)
