"""The job that turns a packed document into what a reply shows of it."""

from dataclasses import dataclass

from webtools import reading
from webtools.base.frame import disarm
from webtools.conversion import jobs
from webtools.conversion.parcels import Parcel
from webtools.document.links import LINK
from webtools.reading import LinkStyle, View


@dataclass(frozen=True)
class Selection:
    """Which part of a document to show, and how."""

    budget: int
    style: LinkStyle
    offset: int = 0
    page: int = 0
    query: str = ""
    fragment: str = ""
    full: bool = False


@dataclass
class Shown:
    view: View
    size: int  # the most bytes that its text and notes can come to
    notes: list[str]  # the document's own
    scans: list[int]  # the document's pages that are pictures
    doubtful: list[int]  # and those with symbols that only a picture shows


def show(parts: list[Parcel], selection: Selection) -> Shown:
    document, budget, style = jobs.unpack(parts), selection.budget, selection.style
    if selection.query:
        view = reading.ask(
            document, selection.query, budget, style, selection.fragment, full=selection.full
        )
    else:
        place = (selection.offset, selection.page, selection.fragment)
        view = reading.read_on(document, budget, style, *place, full=selection.full)
    from_top = not (selection.query or selection.offset or selection.fragment)
    if document.dates and not from_top and document.dates not in view.text:
        view.notes.append(f"{document.dates}.")  # so that old advice does not read as new
    # A disarmed mark takes more bytes than the one that it replaces.
    words = disarm(" ".join([LINK.sub("", view.text), *view.notes, *document.notes]))
    size = len(words.encode(errors="replace")) + sum(map(style.width, LINK.findall(view.text)))
    return Shown(view, size, document.notes, document.scans, document.doubtful)
