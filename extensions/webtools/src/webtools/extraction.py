"""The pages of one call: opened side by side, fitted into one reply, and given their numbers."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from webtools.base.consent import Consent
from webtools.base.errors import Missing, NeedsBrowser, WebError
from webtools.base.frame import disarm
from webtools.base.text import MAX_TITLE, one_line
from webtools.browser import programs
from webtools.document.links import LINK
from webtools.net.policy import Policy, parse
from webtools.numbers import Entry, Numbers
from webtools.pages import detours, sharing, versions
from webtools.pages.loader import Loader, address_of
from webtools.pages.opened import Opened, open_page
from webtools.pages.snapshots import Snapshot
from webtools.pages.wish import Wish
from webtools.results import Page, Suggestion

Progress = Callable[[str], None]

_OUR_FAULTS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


@dataclass
class _Slot:
    """One page of the call, on its way from an entry to a Page."""

    page: Page
    entry: Entry | None = None  # None where the call named nothing that may be opened
    opened: Opened | None = None  # None once it has failed


@dataclass
class Extraction:
    loader: Loader
    numbers: Numbers
    browser_consent: Consent
    suggest: Callable[[Entry, Policy], Awaitable[list[Suggestion]]]
    rules: Policy
    wish: Wish
    render: bool = False
    progress: Progress | None = None
    just_read: Mapping[str, Snapshot] = field(default_factory=dict)  # by a search, for its hits

    async def read(self, entries: Sequence[Entry | Page], room: int) -> list[Page]:
        """A Page for each entry, in at most `room` bytes together. Each fails alone."""
        slots = [
            _Slot(item) if isinstance(item, Page) else _Slot(Page(item.number, item.url), item)
            for item in entries
        ]
        await self._open_all(slots)
        if self.wish.for_search:
            await self._favour_best(slots)
        elif needy := [slot for slot in slots if self._needs_browser(slot)]:
            await self._offer_browser(needy)
        await self._fit(slots, room)
        for slot in slots:
            if slot.opened:
                self._finish(slot.page, slot.opened)
        return [slot.page for slot in slots]

    async def _open_all(self, slots: list[_Slot]) -> None:
        waiting = [slot.entry for slot in slots if slot.entry]

        def report() -> None:
            if self.progress and waiting:
                self.progress(f"Reading {', '.join(one_line(each.url, 80) for each in waiting)}")

        async def open_one(slot: _Slot, entry: Entry) -> None:
            await _alone(slot, partial(self._open, slot, entry))
            if isinstance(slot.page.error, Missing) and not self.wish.for_search:
                slot.page.suggestions = await self.suggest(entry, self.rules)
            waiting.remove(entry)
            report()

        report()
        await asyncio.gather(*(open_one(slot, slot.entry) for slot in slots if slot.entry))

    async def _open(self, slot: _Slot, entry: Entry) -> None:
        target = parse(entry.url)
        visit = self.loader.visit(self.rules, public_only=entry.public_only, render=self.render)
        slot.page.error, slot.page.notes = None, visit.notes
        seen = ""
        if self.wish.offset or self.wish.page:
            seen = self.numbers.seen(address_of(target)) or self.numbers.seen(target.url) or ""
        known = self.just_read.get(entry.url, seen)
        slot.opened = await open_page(target, self.wish, known, self.loader, visit)

    def _needs_browser(self, slot: _Slot) -> bool:
        if not slot.opened:
            return isinstance(slot.page.error, NeedsBrowser)
        return self.render or bool(slot.opened.snapshot.about.scripts)

    async def _offer_browser(self, slots: list[_Slot]) -> None:
        """Ask once, unless the user has a `browser` setting. Nobody's deadline runs meanwhile."""
        settings, consent = self.rules.settings, self.browser_consent
        if settings.browser != "off" or "browser" in settings.origins or consent.decision:
            return
        if not (program := programs.installed()):
            return
        url = one_line(slots[0].page.url, 80)
        question = (
            f"{url} may need its scripts to show its text. Read such pages in {program}?"
            " It runs hidden, without your cookies, and reaches only what webtools may reach."
        )
        notes = await consent.seek(question, settings)
        if consent.given:
            self.rules = replace(self.rules, settings=replace(settings, browser="auto"))
            await self._open_all(slots)
            slots[0].page.notes += notes

    async def _favour_best(self, slots: list[_Slot]) -> None:
        """Among search hits, the best get the most room, and one that does not match gets none."""
        matching = []
        for slot in slots:
            if slot.opened and slot.opened.shown.view.match == "none":
                view = slot.opened.shown.view
                view.text, view.next_offset = "", None
                view.notes = ["No passage of this page matches the query."]
                slot.opened.shown.size = 0
            elif slot.opened:
                matching.append((slot, slot.opened))
        scores = [opened.shown.view.score for _, opened in matching]
        cap = max((opened.selection.budget for _, opened in matching), default=0)
        shares = sharing.shares_by_score(scores, cap)
        for (slot, opened), share in zip(matching, shares, strict=True):
            if share < min(opened.selection.budget, opened.shown.size):
                await _alone(slot, partial(opened.show_again, share))

    async def _fit(self, slots: list[_Slot], room: int) -> None:
        room -= sum(
            len(str(slot.page).encode(errors="replace")) for slot in slots if not slot.opened
        )
        read = [(slot, slot.opened) for slot in slots if slot.opened]
        shares = sharing.fair_shares([sharing.size_of(opened) for _, opened in read], room)
        steps = [
            _alone(slot, partial(sharing.shrink, opened, share))
            for (slot, opened), share in zip(read, shares, strict=True)
        ]
        await asyncio.gather(*steps)  # side by side, so that costly views do not add up

    def _finish(self, page: Page, opened: Opened) -> None:
        snapshot, view = opened.snapshot, opened.shown.view
        urls = LINK.findall(view.text)
        numbers = self.numbers.assign(urls, public_only=snapshot.provenance.public)
        page.text = self.wish.style.finish(disarm(view.text), lambda _: numbers)
        page.url = snapshot.content.url
        page.title = one_line(snapshot.about.title, MAX_TITLE)
        page.total_chars = snapshot.content.converted.total_chars
        page.page_count = snapshot.about.page_count
        page.next_offset = view.next_offset
        page.notes = opened.notes
        page.match = view.match
        page.image = opened.image
        missed = page.match in ("weak", "none") and not self.wish.for_search
        if missed and (page.url.endswith(("/", "/index.html")) or detours.is_home(page.url)):
            page.notes.append(f'To search the whole site, give web_search site="{page.url}".')

        version = versions.Version(snapshot.version, snapshot.address)
        for url in {snapshot.address, snapshot.content.url}:
            if self.numbers.many_callers:
                record = versions.added(self.numbers.seen(url) or "", version, page.body)
            else:
                record = versions.only(version)
            self.numbers.see(url, record)


async def _alone(slot: _Slot, step: Callable[[], Awaitable[None]]) -> None:
    """Take a step whose failure costs only its own page."""
    try:
        await step()
        return
    except WebError as error:
        slot.page.error = error.bare()
    except _OUR_FAULTS as fault:
        cause = one_line(repr(fault), MAX_TITLE)
        slot.page.error = WebError(
            "unreadable", f"webtools failed here: {cause}. Try another page."
        )
    slot.opened = None
