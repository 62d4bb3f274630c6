"""The Document: what every format produces and every view reads."""

from webtools.document.marks import LINK_END, LINK_START, SYNTAX_END, SYNTAX_START, link, syntax
from webtools.document.model import PART_PAGES, WHOLE_PDF_PAGES, Block, BlockKind, Document, Node
from webtools.document.whole import PAGE_SPAN, Whole

__all__ = [
    "LINK_END",
    "LINK_START",
    "PAGE_SPAN",
    "PART_PAGES",
    "SYNTAX_END",
    "SYNTAX_START",
    "WHOLE_PDF_PAGES",
    "Block",
    "BlockKind",
    "Document",
    "Node",
    "Whole",
    "link",
    "syntax",
]
