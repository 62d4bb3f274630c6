"""One page of a call: its snapshot, and the view of it that the caller wished for."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from webtools.base.errors import WebError
from webtools.base.text import ranges
from webtools.conversion import jobs, views
from webtools.conversion.parcels import Parcel
from webtools.conversion.views import Selection, Shown
from webtools.document import PART_PAGES, Document
from webtools.net.policy import Target
from webtools.pages import versions
from webtools.pages.loader import Loader
from webtools.pages.long_pdf import LongPdf
from webtools.pages.snapshots import Snapshot
from webtools.pages.visit import Visit
from webtools.pages.wish import Wish, select

GRACE_SHARE, LEAST_GRACE_SECONDS = 0.25, 2  # of the timeout, for fitting a page into its reply


class Image(NamedTuple):
    media_type: str
    data: bytes


@dataclass
class Opened:
    snapshot: Snapshot
    visit: Visit
    parts: list[Parcel]
    selection: Selection
    shown: Shown
    image: Image | None = field(default=None, repr=False)

    @property
    def notes(self) -> list[str]:
        own = self.snapshot.content.notes
        return [*self.visit.notes, *own, *self.shown.notes, *self.shown.view.notes]

    async def show_again(self, budget: int) -> None:
        """Make the same view within another budget."""
        self.selection = replace(self.selection, budget=budget)
        # The deadline may have passed while the call's other pages were waited for.
        grace = max(self.visit.settings.timeout * GRACE_SHARE, LEAST_GRACE_SECONDS)
        async with self.visit.deadline(max(self.visit.seconds_left(), grace)):
            self.shown = await self.visit.run(views.show, self.parts, self.selection)


async def open_page(
    target: Target, wish: Wish, known: Snapshot | str, loader: Loader, visit: Visit
) -> Opened:
    """Raises WebError.

    `known` is the snapshot that a search has just read, or the record of the versions that were
    shown for this URL.
    """
    async with visit.deadline():
        if isinstance(known, Snapshot):
            snapshot = known
        else:
            snapshot = await _snapshot(target, wish, known, loader, visit)
        fragment = _fragment(target, wish, snapshot)
        converted = snapshot.content.converted
        selection, ignored = select(wish, fragment, converted, visit.settings.max_chars)
        visit.notes += ignored
        parts = [converted.parcel]
        if snapshot.about.in_parts:
            parts = await LongPdf(snapshot, loader.snapshots, visit).parts_for(selection)
        shown = await visit.run(views.show, parts, selection)
        opened = Opened(snapshot, visit, parts, selection, shown)
        if snapshot.about.image_type and wish.images:
            opened.image = Image(snapshot.about.image_type, snapshot.content.data)
        else:
            await _offer_picture(opened, wish)
        return opened


async def whole_document(target: Target, loader: Loader, visit: Visit) -> Document:
    """All of a page. Each part of a long PDF has a deadline of its own."""
    async with visit.deadline():
        snapshot = await loader.load(target, visit)
    parts = [snapshot.content.converted.parcel]
    if snapshot.about.in_parts:
        pdf = LongPdf(snapshot, loader.snapshots, visit)
        for first in range(1 + PART_PAGES, snapshot.about.page_count + 1, PART_PAGES):
            async with visit.deadline():
                parts.append(await pdf.part(first))
    document = Document.joined([Document.from_json(part.data) for part in parts])
    document.notes += snapshot.content.notes
    return document


async def _snapshot(
    target: Target, wish: Wish, seen: str, loader: Loader, visit: Visit
) -> Snapshot:
    """`offset`, and a PDF's `page`, read the version that was seen. All else is a new read."""
    version, in_doubt = versions.choose(seen, wish.offset)
    if not version or not (wish.offset or wish.page):
        return await loader.load(target, visit)
    visit.rules.check(target, public_only=visit.public_only)
    kept = loader.kept(version, visit)
    if kept and (wish.offset or kept.about.page_count):
        if in_doubt:
            visit.notes.append(
                "The page has changed between two recent reads. This continues the later one,"
                " so offsets from the earlier one may have moved."
            )
        return kept
    snapshot = await loader.load(target, visit)
    if wish.offset or snapshot.about.page_count:
        if version.is_same_as(snapshot.version):
            visit.notes.append("The page was fetched again; it has not changed.")
        else:
            visit.notes.append(
                "The page was fetched again and has changed, so offsets may have moved."
            )
    return snapshot


def _fragment(target: Target, wish: Wish, snapshot: Snapshot) -> str:
    """As in a browser, a redirect's fragment replaces the caller's."""
    if wish.for_search:
        return ""
    is_route = snapshot.content.scripted and target.fragment.startswith(("/", "!"))
    own = "" if is_route else target.fragment
    if wish.offset or wish.page:
        return own  # to be named as ignored, which only the caller's own need be
    return snapshot.content.fragment or own


async def _offer_picture(opened: Opened, wish: Wish) -> None:
    """Name the scans in view. Attach the page asked for, or the first where most are scans."""
    visit, selection, shown = opened.visit, opened.selection, opened.shown
    in_view = shown.view.pages
    scans = [page for page in shown.scans if selection.query or page in in_view]
    doubtful = [page for page in shown.doubtful if selection.query or page in in_view]
    if scans:
        visit.notes.append(f"Scanned, with no text to read or search: {ranges(scans, 'page')}.")
    if not (wish.images and (scans or doubtful)):
        return
    page = selection.page if selection.page in scans + doubtful else 0
    if not page and in_view and 2 * len(scans) > len(in_view):
        page = scans[0]
    if page:
        with suppress(WebError):
            picture = await visit.run(jobs.pdf_picture, opened.snapshot.file, page)
            opened.image = Image("image/png", picture)
            visit.notes.append(f"Page {page} is attached as a picture; page=N shows another.")
            return
    visit.notes.append(f"page=N shows a picture of {ranges(sorted(scans + doubtful), 'page')}.")
