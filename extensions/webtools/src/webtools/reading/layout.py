"""What is worked out about a document once, and only when a view needs it."""

from functools import cached_property

from webtools.document import Document
from webtools.reading.passages import Passages
from webtools.reading.sections import Sections
from webtools.reading.series import SeriesIndex
from webtools.reading.terms import Text


class Layout:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.whole = document.whole

    @classmethod
    def of(cls, document: Document) -> "Layout":
        """The document's layout, which lasts as long as the document."""
        whole = document.whole
        if not isinstance(whole.layout, cls):
            whole.layout = cls(document)
        return whole.layout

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
