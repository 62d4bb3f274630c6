"""What a reader is shown of a document."""

from dataclasses import dataclass, field
from typing import Literal

from webtools.document import PAGE_SPAN, Document

Match = Literal["sure", "weak", "none"]


@dataclass
class View:
    text: str  # with its links' targets still open, see `LinkStyle.finish`
    next_offset: int | None
    notes: list[str] = field(default_factory=list)
    pages: range = range(0)  # of a PDF, those that were read in order
    match: Match | None = None  # None without a query
    score: float = 0  # from 0 to 1: how well the best passage answers, comparable between pages


def total_chars(document: Document) -> int:
    return document.page_count * PAGE_SPAN if document.in_parts else len(document.whole.text)


def next_offset(document: Document, position: int) -> int | None:
    """The offset at which to read on after `position`; None at the end."""
    offset = document.whole.offset(position)
    return offset if offset < total_chars(document) else None
