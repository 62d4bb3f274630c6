"""What is worked out about a document once, and only when a view needs it."""

import weakref
from functools import cached_property

from webtools.document import Document
from webtools.reading.passages import Passages
from webtools.reading.sections import Sections
from webtools.reading.series import SeriesIndex
from webtools.reading.terms import Text


class Layout:
    def __init__(self, document: Document) -> None:
        # The document holds its layout. Without a cycle, both are freed as soon as it is dropped.
        self.document: Document = weakref.proxy(document)
        self.whole = document.whole

    @classmethod
    def of(cls, document: Document) -> "Layout":
        """The document's layout, which lasts as long as the document."""
        if not isinstance(document.layout, cls):
            document.layout = cls(document)
        return document.layout

    @cached_property
    def sections(self) -> Sections:
        return Sections(self.document)

    @cached_property
    def series(self) -> SeriesIndex:
        return SeriesIndex(self.whole)

    @cached_property
    def passages(self) -> Passages:
        return Passages(self.document, self.sections)

    @cached_property
    def text(self) -> Text:
        return Text(self.whole.text)
