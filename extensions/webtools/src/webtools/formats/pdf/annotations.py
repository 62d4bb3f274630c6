"""What lies on top of a page's own text: links, form fields, comments and strokes through words."""

import ctypes
import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2_raw as raw

from webtools.base.text import clean
from webtools.formats.pdf import calls
from webtools.formats.pdf.fonts import Font
from webtools.formats.pdf.lines import FIRST_CJK, HYPHEN, LinkedWord, Rect, Words, commonest

MAX_ANNOTATIONS = 5000  # of one page
MAX_NEIGHBOURS = 300  # words near an annotation that are compared with it
MID_HEIGHT = 0.3  # the middle of a small letter, above the baseline
LETTER_WIDTH = 0.5  # of a field's value, which is not measured
PLAIN_SIZE = 10.0  # points; of a field's value on a page without text

_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICK_BOXES = {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}
_CHOICES = {raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX}
_PASSWORD = 1 << 13  # among a field's flags
_VALUE_FONT = Font("")
_BETWEEN = 0.25  # added to where a word starts, it sorts a value between that word and the next
_BEFORE_LINK, _AFTER_LINK = "([<\"'“‘", f".,;:!?]>\"'”’-{HYPHEN}"


@dataclass
class Annotations:
    links: list[tuple[Rect, str]] = field(default_factory=list)  # with their targets
    values: list[tuple[Rect, str]] = field(default_factory=list)  # typed or ticked
    struck: list[Rect] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    cut_short: bool = False


def read_annotations(document: Any, form: Any, page: Any) -> Annotations:
    """`form` is PDFium's handle on the fields of `document`, if it has any."""
    total = raw.FPDFPage_GetAnnotCount(page)
    found = Annotations(cut_short=total > MAX_ANNOTATIONS)
    for index in range(min(total, MAX_ANNOTATIONS)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_LINK:
            if target := _target(document, annotation):
                found.links += ((area, target) for area in _areas(annotation))
        elif kind == raw.FPDF_ANNOT_POPUP or raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN:
            pass  # a pop-up repeats the comment that it belongs to
        elif kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
            is_field = kind == raw.FPDF_ANNOT_WIDGET
            value = _value(form, annotation) if is_field else _entry(annotation, b"Contents")
            if value := " ".join(value.split()):
                found.values += ((area, value) for area in _areas(annotation)[:1])
        else:
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                found.struck += _areas(annotation)
            if comment := " ".join(_entry(annotation, b"Contents").split()):
                found.comments.append(comment)
        raw.FPDFPage_CloseAnnot(annotation)
    return found


def _entry(annotation: Any, key: bytes) -> str:
    return calls.string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _target(document: Any, annotation: Any) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    if not action or raw.FPDFAction_GetType(action) != raw.PDFACTION_URI:
        return ""
    buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
    raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    return clean(buffer.value.decode("utf-8", "replace")).strip()


def _areas(annotation: Any) -> list[Rect]:
    """What an annotation covers: an area on each of its lines, or else its one rectangle."""
    corners = []
    quad = raw.FS_QUADPOINTSF()
    for index in range(min(raw.FPDFAnnot_CountAttachmentPoints(annotation), MAX_NEIGHBOURS)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        corners.append(((quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)))
    whole = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, whole)
    outlines = corners or [((whole.left, whole.right), (whole.top, whole.bottom))]
    areas = [Rect(min(xs), -max(ys), max(xs), -min(ys)) for xs, ys in outlines]
    return [area for area in areas if math.isfinite(sum(area))]


def _value(form: Any, widget: Any) -> str:
    """What a form field shows."""
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    value = calls.string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    if kind < 0:  # programs that merge files may keep the fields but not the form that lists them
        kind = (
            raw.FPDF_FORMFIELD_CHECKBOX if _entry(widget, b"AS") else raw.FPDF_FORMFIELD_TEXTFIELD
        )
        value = _entry(widget, b"V")
    if kind in _TICK_BOXES:
        state = _entry(widget, b"AS") or value  # the value is shared by a group of buttons
        return "[ ]" if state in ("", "Off") else "[x]"
    if kind in _CHOICES:  # the value may be a code for the label that is shown
        options = range(min(raw.FPDFAnnot_GetOptionCount(form, widget), MAX_ANNOTATIONS))
        chosen = [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, widget, n)]
        labels = [calls.string(raw.FPDFAnnot_GetOptionLabel, form, widget, n) for n in chosen]
        return ", ".join(labels) or value
    if kind == raw.FPDF_FORMFIELD_SIGNATURE:
        return "[signed]" if raw.FPDFAnnot_HasKey(widget, b"V") else ""
    if kind == raw.FPDF_FORMFIELD_TEXTFIELD:
        own_flags = ctypes.c_float()
        raw.FPDFAnnot_GetNumberValue(widget, b"Ff", own_flags)
        flags = raw.FPDFAnnot_GetFormFieldFlags(form, widget) | int(own_flags.value)
        is_password = flags & _PASSWORD
        return "***" if is_password and value else value
    return ""


class WordFinder:
    """Finds the words of a page by their place."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self.turn = commonest(words.turns or [0])
        middles = [y - MID_HEIGHT * size for y, size in zip(words.ys, words.sizes, strict=True)]
        self._order = sorted(range(len(middles)), key=middles.__getitem__)
        self._middles = sorted(middles)

    def level_with(self, area: Rect) -> list[int]:
        start, end = bisect(self._middles, area.top), bisect(self._middles, area.bottom)
        return self._order[start : min(end, start + MAX_NEIGHBOURS)]

    def above(self, area: Rect) -> list[int]:
        end = bisect(self._middles, area.top)
        return self._order[max(end - MAX_NEIGHBOURS, 0) : end]

    def within(self, area: Rect) -> Iterator[tuple[int, float, float]]:
        """Each word that `area` covers, with where that starts and ends, from 0 to 1."""
        area = area.turned(self.turn)
        for at in self.level_with(area):
            left, right = self.words.lefts[at], self.words.rights[at]
            start, end = max(left, area.left), min(right, area.right)
            if end - start > min(right - left, self.words.sizes[at]) / 2 > 0:
                yield at, (start - left) / (right - left), (end - left) / (right - left)


def mark_links(words: Words, annotations: Annotations) -> None:
    """Give linked words their targets."""
    if not annotations.links:
        return
    finder, texts = WordFinder(words), words.texts
    for area, target in annotations.links:
        for at, start, end in finder.within(area):
            texts[at] = _linked(texts[at], start, end, target)


def _linked(word: str, start_share: float, end_share: float, target: str) -> str:
    if max(word.rstrip(HYPHEN), default="") >= FIRST_CJK:  # a whole phrase, in letters of one width
        start, end = round(start_share * len(word)), round(end_share * len(word))
    else:
        start = len(word) - len(word.lstrip(_BEFORE_LINK))
        closers = _AFTER_LINK if "(" in word[start:] else _AFTER_LINK + ")"
        end = len(word.rstrip(closers))
    end = min(end, len(word.rstrip(HYPHEN)))
    return LinkedWord.of(word, start, end, target) if start < end else word


def add_values(words: Words, annotations: Annotations) -> Words:
    """Put each field's value among the words: beside its label, or else under it."""
    if not annotations.values:
        return words
    finder = WordFinder(words)
    values = [(area.turned(finder.turn), value) for area, value in annotations.values]
    placed = []
    for area, value in values:
        start, y, size = _place_value(finder, area)
        right = min(area.right, area.left + LETTER_WIDTH * size * len(value))
        placed.append((start, value, area.left, right, y, _VALUE_FONT, size, finder.turn, 0))
    placed.sort(key=lambda row: (round(row[4] / row[6]), row[2]))  # by line, then from the left
    return Words.of(words.rows() + placed)


def _place_value(finder: WordFinder, area: Rect) -> tuple[float, float, float]:
    """Where a value comes among the page's characters, its baseline, and its size."""
    words = finder.words

    def distance(at: int) -> float:
        across = max(words.lefts[at] - area.right, area.left - words.rights[at], 0)
        return across + abs(words.ys[at] - area.top)

    if beside := finder.level_with(area):
        at = min(beside, key=distance)
        side = 1 if words.lefts[at] < area.left else -1
        return words.starts[at] + side * _BETWEEN, words.ys[at], words.sizes[at]
    middle = (area.top + area.bottom) / 2
    if not (above := finder.above(area)):
        return -1, middle + MID_HEIGHT * PLAIN_SIZE, PLAIN_SIZE
    label = min(above, key=distance)
    last = label  # of the label's line
    for at in range(label, min(label + MAX_NEIGHBOURS, len(words.ys))):
        if words.ys[at] != words.ys[label]:
            break
        last = at
    size = words.sizes[label]
    return words.starts[last] + _BETWEEN, middle + MID_HEIGHT * size, size
