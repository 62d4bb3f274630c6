"""PDFs that are too long to lay out whole.

Reading in order lays out the one or two parts around the place. A query first takes the bare text
of all pages, which is several times as fast, and then lays out the parts that match best. Every
piece is kept, so a search that the deadline cuts short goes on where it stopped.
"""

from __future__ import annotations

import asyncio
import json
import os
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from webtools import reading
from webtools.base.errors import WebError
from webtools.base.text import ranges
from webtools.conversion import jobs, pool
from webtools.conversion.parcels import Parcel, held
from webtools.document import PAGE_SPAN, PART_PAGES, Block, Document

if TYPE_CHECKING:  # readers import this file for its jobs
    from webtools.conversion.views import Selection
    from webtools.pages.snapshots import Snapshot, Snapshots
    from webtools.pages.visit import Visit

WINDOW_PAGES = 10  # a window that starts this near the end of a part needs the next part too
SCAN_PAGES = 100  # whose bare text one job takes
BEST_PARTS = 5  # laid out for a query
RARE_WORD_PARTS = 3  # laid out besides, for words of the query that those lack
MAX_READERS = 4
SCAN_SHARE = 0.7  # of the time left; the rest is for laying out and ranking
LAYOUT_SHARE = 0.7  # of what is left then
SHORT_SECONDS = 5  # with less time left, those shares would leave too little for the reply...
SHORT_SHARE = 0.55  # ...so a step takes only this one
NEXT_PART_SHARE = 0.5  # of the time left; the rest is for the view


class LongPdf:
    def __init__(self, snapshot: Snapshot, snapshots: Snapshots, visit: Visit) -> None:
        self._snapshot = snapshot
        self._snapshots = snapshots
        self._visit = visit
        self._count = snapshot.about.page_count

    async def parts_for(self, selection: Selection) -> list[Parcel]:
        """The parts that this view needs, in order. What was not searched gets a note."""
        if selection.query:
            return await self._matching_parts(selection.query)
        page = selection.page or selection.offset // PAGE_SPAN + 1
        parts = [await self.part(part_of(page))]
        following = part_of(min(page + WINDOW_PAGES, self._count))
        if following > page:
            # If the next part is slow or damaged, the window ends before it.
            with suppress(TimeoutError, WebError):
                async with asyncio.timeout(self._visit.seconds_left() * NEXT_PART_SHARE):
                    parts.append(await self.part(following))
        return parts

    async def part(self, first: int) -> Parcel:
        snapshot = self._snapshot
        if first == 1:
            return snapshot.content.converted.parcel
        name = f"part {first}"
        if not (part := self._snapshots.piece(snapshot, name)):
            part = await self._visit.run(jobs.pdf_part, snapshot.file, snapshot.about.url, first)
            self._snapshots.put_piece(snapshot, name, part)
        return part

    async def _scan(self, first: int) -> Parcel:
        name = f"text {first}"
        if not (text := self._snapshots.piece(self._snapshot, name)):
            tally = Parcel.of(b"|" * (self._tries(first) + 1))
            self._snapshots.put_piece(self._snapshot, f"tries {first}", tally)
            text = await self._visit.run(scan, self._snapshot.file, first)
            self._snapshots.put_piece(self._snapshot, name, text)
        return text

    def _tries(self, first: int) -> int:
        """How often a scan was begun, and not finished."""
        if self._snapshots.piece(self._snapshot, f"text {first}"):
            return 0
        tally = self._snapshots.piece(self._snapshot, f"tries {first}")
        return len(tally.data) if tally else 0

    async def _matching_parts(self, query: str) -> list[Parcel]:
        notes = self._visit.notes
        # Pages that never finish go last, so that they cannot hold up the rest at every call.
        starts = sorted(range(1, self._count + 1, SCAN_PAGES), key=self._tries)
        texts = await self._as_many_as_fit(self._scan, starts, SCAN_SHARE)
        wanted, blank = await self._visit.run(best_parts, list(texts.values()), query)
        parts = await self._as_many_as_fit(self.part, wanted, LAYOUT_SHARE)
        unread = self._pages(set(starts) - set(texts), SCAN_PAGES)
        unread |= self._pages(set(wanted) - set(parts), PART_PAGES)
        if unread:
            pages = ranges(sorted(unread), "page")
            notes.append(f"Not searched yet: {pages}. Ask again to include them.")
        if blank:
            notes.append(f"Blank or scanned, with no text to search: {ranges(blank, 'page')}.")
        # The first part has the title and the bookmarks.
        return list(({1: await self.part(1)} | parts).values())

    async def _as_many_as_fit(
        self, make: Callable[[int], Awaitable[Parcel]], starts: Iterable[int], share: float
    ) -> dict[int, Parcel]:
        """The pieces that several readers can make in this `share` of the time left, in order."""
        pieces: dict[int, Parcel] = {}
        queue = iter(starts)

        async def work() -> None:
            for first in queue:
                with suppress(WebError):
                    pieces[first] = await make(first)

        workers = min(os.cpu_count() or 1, MAX_READERS)
        if not self._snapshot.pieces:
            pool.readers.warm(workers, practise=False)
        left = self._visit.seconds_left()
        if left < SHORT_SECONDS:
            share = SHORT_SHARE
            pool.readers.warm(workers + 1)  # running out of time ends the others
        with suppress(TimeoutError):
            async with asyncio.timeout(left * share):
                await asyncio.gather(*(work() for _ in range(workers)))
        return dict(sorted(pieces.items()))

    def _pages(self, starts: set[int], size: int) -> set[int]:
        return {n for first in starts for n in range(first, min(first + size, self._count + 1))}


def part_of(page: int) -> int:
    """The first page of the part that holds `page`."""
    return page - (page - 1) % PART_PAGES


def scan(file: Parcel, first: int) -> Parcel:
    """A job: the bare text of some pages, by their numbers."""
    from webtools.formats import pdf

    texts = pdf.plain_text(file.unpack(bytes), first, SCAN_PAGES)
    numbered = list(enumerate(texts, first))
    return Parcel.of(json.dumps(numbered, ensure_ascii=False).encode(errors="replace"))


def best_parts(scans: list[Parcel], query: str) -> tuple[list[int], list[int]]:
    """A job: the first page of each part that is worth laying out, and the pages without text."""
    key = " ".join(["text", *(each.key for each in scans)])
    size = sum(len(each.data) for each in scans)
    texts, document = held.remember(key, size, lambda: _bare_document(scans))

    def ranked_parts(words: str) -> list[int]:
        passages = reading.rank(document, words) if texts else []
        pages = (document.whole.page_at(passage.start) for passage in passages)
        return list(dict.fromkeys(map(part_of, pages)))

    best = ranked_parts(query)[:BEST_PARTS]
    # The reply names the words that its parts lack as "not on the page", which must be true.
    chosen = " ".join(text for page, text in texts.items() if part_of(page) in best).lower()
    lacking = [word for word in re.findall(r"\w+", query) if word.lower() not in chosen]
    more = [part for word in lacking for part in ranked_parts(word)[:1] if part not in best]
    blank = [page for page, text in texts.items() if not text.strip()]
    return best + list(dict.fromkeys(more))[:RARE_WORD_PARTS], blank


def _bare_document(scans: list[Parcel]) -> tuple[dict[int, str], Document]:
    texts = {page: text for each in scans for page, text in json.loads(each.data)}
    blocks = []
    for page, text in texts.items():
        blocks.append(Block("page", "", level=page))
        if text.strip():
            blocks.append(Block("paragraph", text))
    return texts, Document("", blocks, page_count=max(texts, default=0))
