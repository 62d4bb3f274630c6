"""One page of a call: which snapshot to read, and which view of it to show."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from webtools import conversion, reading
from webtools.base.errors import WebError
from webtools.base.text import MAX_TITLE, UNSEEN, one_line, ranges
from webtools.document import PAGE_SPAN, PART_PAGES, Document
from webtools.net.policy import Policy, Target, parse
from webtools.numbers import Entry, Numbers
from webtools.pages import Loader
from webtools.reading import LinkStyle
from webtools.results import Image, Page, disarm
from webtools.snapshots import Snapshot, Snapshots

WINDOW_PAGES = 10  # of a long PDF: a window this near the end of a part needs the next part too
RANKING_SECONDS = 2  # kept back from the deadline, to answer from the parts converted by then


@dataclass(frozen=True)
class Wish:
    """What the caller wants to see of a page. `_settle` keeps one of the first four."""

    offset: int = 0
    page: int = 0
    query: str = ""
    fragment: str = ""
    budget: int = 0
    query_budget: int = 0
    numbered: bool = True
    full: bool = False
    images: bool = False
    for_search: bool = False  # a search hit needs no outline, and has no fragment of the caller's


class Extractor:
    def __init__(self, loader: Loader, snapshots: Snapshots, numbers: Numbers) -> None:
        self._loader = loader
        self._snapshots = snapshots
        self._numbers = numbers

    async def extract(self, entry: Entry, wish: Wish, rules: Policy) -> Page:
        """Read one page, within the deadline. A failure is the page's own."""
        notes: list[str] = []
        try:
            async with _deadline(rules.settings.timeout) as deadline:
                return await self._extract(entry, wish, rules, deadline, notes)
        except WebError as error:
            bare = WebError(error.kind, error.message)  # without the frames, which hold the body
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as fault:
            cause = one_line(repr(fault), 200)  # a fault of ours must not cost the other pages
            bare = WebError("unreadable", f"webtools failed on this page: {cause}. Try another.")
        return Page(entry.number, entry.url, notes=notes, error=bare)

    async def whole(self, target: Target, rules: Policy) -> Document:
        """All of a page. Each part of a long PDF has a deadline of its own."""
        seconds = rules.settings.timeout
        async with _deadline(seconds):
            snapshot = await self._snapshot(target, False, Wish(), rules, [])
        if not snapshot.document.in_parts:
            return snapshot.document
        starts = conversion.part_starts(snapshot.document.page_count)
        return conversion.join([await self._loader.part(snapshot, n, seconds) for n in starts])

    async def _extract(
        self, entry: Entry, wish: Wish, rules: Policy, deadline: float, notes: list[str]
    ) -> Page:
        target = parse(entry.url)
        rules.check(target, public_only=entry.public_only)
        snapshot = await self._snapshot(target, entry.public_only, wish, rules, notes)
        wish = _settle(wish, target.fragment, snapshot.document, notes)
        document = snapshot.document
        if document.in_parts:
            document = await self._parts(snapshot, wish, deadline, notes)

        # No reply holds more links than this, so no number in it has more digits.
        digits = len(str(self._numbers.highest() + wish.budget // 6))
        style = LinkStyle(digits if wish.numbered else None)
        if wish.query:
            view = reading.ask(
                document, wish.query, wish.budget, style, wish.fragment, full=wish.full
            )
            if view.match == "none" and wish.for_search:
                view = reading.View("", None, ["No passage of this page matches the query."])
        else:
            view = reading.read_on(
                document, wish.budget, style, wish.offset, wish.page, wish.fragment, full=wish.full
            )
        image = await self._image(snapshot, document, view, wish, deadline, notes)

        text = style.finish(
            defuse(view.text), lambda urls: self._numbers.assign(urls, public_only=snapshot.public)
        )
        for url in {target.url, snapshot.url}:
            self._numbers.see(url, f"{snapshot.digest} {target.url}")
        return Page(
            entry.number,
            snapshot.url,
            one_line(document.title, MAX_TITLE),
            disarm(text),
            reading.total_chars(document),
            view.next_offset,
            [*notes, *document.notes, *view.notes],
            image=image,
        )

    async def _snapshot(
        self, target: Target, public_only: bool, wish: Wish, rules: Policy, notes: list[str]
    ) -> Snapshot:
        seen = self._numbers.seen(target.url) if wish.offset or wish.page else None
        digest, _, asked = (seen or "").partition(" ")
        snapshot = self._snapshots.get(asked, digest) if seen else None
        snapshot = snapshot or self._snapshots.fresh(target.url)
        if not snapshot or not snapshot.may_be_shown(rules, public_only=public_only):
            snapshot = await self._loader.load(target, rules, public_only=public_only)
            if snapshot.digest == digest:
                notes.append("The page was fetched again; it has not changed.")
        if seen and snapshot.digest != digest:
            notes.append("The page was fetched again and has changed, so offsets may have moved.")
        return snapshot

    async def _parts(
        self, snapshot: Snapshot, wish: Wish, deadline: float, notes: list[str]
    ) -> Document:
        """As much of a long PDF as the wish needs."""
        count = snapshot.document.page_count
        wanted = list(conversion.part_starts(count))
        if not wish.query:
            page = wish.page or wish.offset // PAGE_SPAN + 1
            wanted = [first for first in wanted if -PART_PAGES < first - page <= WINDOW_PAGES]
        if document := snapshot.joined.get(tuple(wanted)):
            return document
        parts: dict[int, Document] = {}
        queue = iter(wanted)

        async def convert() -> None:
            for first in queue:
                try:
                    parts[first] = await self._loader.part(snapshot, first, _left(deadline))
                except WebError:
                    if not wish.query:
                        raise

        with suppress(TimeoutError):
            spare = min(RANKING_SECONDS, _left(deadline) / 4)
            async with asyncio.timeout_at(deadline - spare if wish.query else None):
                workers = min(os.cpu_count() or 1, 4) if wish.query else 1
                await asyncio.gather(*(convert() for _ in range(workers)))
        if unread := [first for first in wanted if first not in parts]:
            pages = [
                n for first in unread for n in range(first, min(first + PART_PAGES, count + 1))
            ]
            notes.append(f"Not searched yet: {ranges(pages, 'page')}. Ask again to include them.")
        done = tuple(sorted(parts))
        document = conversion.join([parts[first] for first in done] or [snapshot.document])
        if len(done) <= 2:  # beside the one that holds every page, keep only the latest
            snapshot.joined = {key: kept for key, kept in snapshot.joined.items() if len(key) > 2}
        if not unread:
            snapshot.joined[done] = document
        return document

    async def _image(
        self,
        snapshot: Snapshot,
        document: Document,
        view: reading.View,
        wish: Wish,
        deadline: float,
        notes: list[str],
    ) -> Image | None:
        """The picture that goes with a view, where the front end can show one."""
        if document.image_type and wish.images:
            return Image(document.image_type, snapshot.data)
        scans = [page for page in document.scans if wish.query or page in view.pages]
        if not scans:
            return None
        notes.append(f"Scanned, with no text to read or search: {ranges(scans, 'page')}.")
        if not wish.images:
            return None
        if wish.page in scans or 2 * len(scans) > len(view.pages) > 0:
            with suppress(WebError):
                picture = await self._loader.picture(snapshot, scans[0], _left(deadline))
                notes.append(f"Page {scans[0]} is attached as a picture; page=N shows another.")
                return Image("image/png", picture)
        notes.append("page=N shows one as a picture.")
        return None


_FORGED_LINK = re.compile(rf"(\]{UNSEEN}\([\s<]{{0,9}}{UNSEEN})@(?={UNSEEN}\d)")


def defuse(text: str) -> str:
    """Keep a page's words from posing as a numbered link. The length stays the same."""
    return _FORGED_LINK.sub(r"\1＠", text) if "@" in text else text


def _settle(wish: Wish, fragment: str, document: Document, notes: list[str]) -> Wish:
    """Decide where to read, among arguments that may compete, and check that the place exists."""
    fragment = "" if wish.for_search else fragment
    given = {"offset": wish.offset, "page": wish.page, "query": wish.query, "#fragment": fragment}
    if wish.page and not document.page_count:
        if not wish.offset and wish.page > 1:
            raise WebError("usage", "Only a PDF has pages. To read on, pass offset instead.")
        del given["page"]
        notes.append("Ignored: page, as this is no PDF.")
    chosen, *ignored = [name for name, value in given.items() if value] or [""]
    if ignored and chosen != "query":
        notes.append(f"Ignored: {', '.join(ignored)}, as {chosen} comes first.")
    wish = replace(
        wish,
        budget=wish.query_budget if chosen == "query" else wish.budget,
        page=wish.page if chosen == "page" else 0,
        query=wish.query if chosen == "query" else "",
        fragment=fragment if chosen in ("query", "#fragment") else "",
    )
    if document.page_count and (page := re.search(r"(?:^|&)page=(\d{1,9})", wish.fragment)):
        wish = replace(wish, page=int(page[1]), fragment="")
    if wish.offset and wish.offset >= (total := reading.total_chars(document)):
        message = f"offset={wish.offset} is past the end of the page, {total}. Give a lower one."
        raise WebError("usage", message)
    if wish.page > document.page_count:
        message = f"page={wish.page} is past the end. The PDF has pages 1 to {document.page_count}."
        raise WebError("usage", message)
    return wish


@asynccontextmanager
async def _deadline(seconds: float) -> AsyncIterator[float]:
    try:
        async with asyncio.timeout(seconds) as timeout:
            yield timeout.when() or 0
    except TimeoutError as error:
        message = f"The page was not read within {seconds:g} s (the timeout setting)."
        raise WebError("timeout", f"{message} Try again, or use another source.") from error


def _left(deadline: float) -> float:
    return max(deadline - asyncio.get_running_loop().time(), 0.1)
