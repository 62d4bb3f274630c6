"""Read a page as the browser draws it."""

import asyncio
import json
import secrets
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from webtools.base.errors import WebError
from webtools.base.limits import MAX_TEXT, check_size
from webtools.base.threads import in_thread
from webtools.browser import keeper
from webtools.browser.opening import script
from webtools.browser.relay import Relay
from webtools.browser.settling import Look, Settling
from webtools.browser.tab import Tab
from webtools.net.reply import Reply

POLL_SECONDS = 0.02
MAX_SETTLE_SECONDS = 15
SETTLE_SHARE = 0.7  # of the time that is left; the rest is for writing out and converting
FRAME_SECONDS = 1  # for an inner frame to answer
MAX_FRAMES = 20

_WATCH = "window[Symbol.for('webtools')]"
_GAPS = {  # what our scripts can report
    "socket": "it asked for a live connection (WebSocket or event stream), which is not made",
    "editor": "a code editor shows only some of its lines",
    "rows": "a table draws only the rows in view",
    "endless": "it may load more when it is scrolled further",
}


@dataclass
class Rendered:
    reply: Reply  # the page as HTML; or the file to which its scripts have led
    notes: list[str] = field(default_factory=list)


async def render(relay: Relay, fragment: str, static_chars: int, seconds: float) -> Rendered:
    """Run the scripts of `relay.page`, whose text has `static_chars` characters without them."""
    settle_by = time.monotonic() + min(seconds * SETTLE_SHARE, MAX_SETTLE_SECONDS)
    url = f"{relay.page.url}#{fragment}" if fragment else relay.page.url
    browser = await in_thread(lambda: keeper.running(relay.rules.settings))
    async with browser.tab() as blank:
        with closing(Tab(blank, relay)) as tab:
            drawing = asyncio.create_task(_Drawing(tab, relay).read(url, static_chars, settle_by))
            either: list[asyncio.Future[Any]] = [drawing, tab.ended]
            try:
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            finally:
                drawing.cancel()
                await asyncio.gather(drawing, return_exceptions=True)
            if not tab.ended.done():
                return drawing.result()
            if isinstance(outcome := tab.ended.result(), WebError):
                raise outcome
            return Rendered(outcome)


class _Drawing:
    def __init__(self, tab: Tab, relay: Relay) -> None:
        self._tab = tab
        self._relay = relay
        self._gaps: dict[str, None] = {}  # why text may be missing, each cause once
        self._frames_left = MAX_FRAMES
        self._size = 0

    async def read(self, url: str, static_chars: int, settle_by: float) -> Rendered:
        await self._tab.open(url)
        try:
            async with asyncio.timeout(settle_by - time.monotonic()):
                await self._settle(static_chars)
        except TimeoutError:
            await self._require_answer()
            self._gaps["it was still loading when the time was up"] = None
        html = await self._html(self._tab.top)
        if html is None:
            message = "The page's scripts kept the browser from reading it. Use another source."
            raise WebError("unreadable", message)
        page = self._relay.page
        headers = {**page.headers, "content-type": "text/html; charset=utf-8"}
        reply = replace(page, headers=headers, body=html.encode(errors="replace"))
        return Rendered(reply, self._notes())

    def _notes(self) -> list[str]:
        gaps = list(self._gaps)
        if self._relay.open_since and not gaps:
            gaps.append("a request of its scripts was not answered in time")
        if failures := self._relay.failures:
            # Only the cause: a page must not be able to have the user asked to open the guard.
            cause = failures[0].message.partition(". ")[0].rstrip(".")
            gaps.append(f"{len(failures)} of its requests failed ({cause})")
        return [f"The page may be incomplete: {'; '.join(gaps)}."] if gaps else []

    async def _settle(self, static_chars: int) -> None:
        settling, relay = Settling(static_chars), self._relay
        while True:
            inner = [frame for frame in self._tab.frames if frame != self._tab.top][:MAX_FRAMES]
            looks = await asyncio.gather(*map(self._look, [self._tab.top, *inner]))
            open_since = [*relay.open_since.values(), *self._tab.compiling_since.values()]
            if settling.is_done(time.monotonic(), looks, open_since, relay.last_reply):
                return
            await asyncio.sleep(POLL_SECONDS)

    async def _look(self, frame: str) -> Look:
        try:
            async with asyncio.timeout(FRAME_SECONDS):
                answer = await self._ask(frame, f"{_WATCH}.look()")
        except TimeoutError:
            return Look(busy=True)
        match answer:
            case [int(chars), bool(busy), bool(loading), bool(ticking)]:
                return Look(chars, busy, loading, ticking)
        return Look(busy=frame == self._tab.top)  # it is between two documents

    async def _require_answer(self) -> None:
        try:
            async with asyncio.timeout(FRAME_SECONDS):
                await self._tab.evaluate(self._tab.top, "0")
        except TimeoutError:
            message = "The page's scripts ran without end. Use another source."
            raise WebError("timeout", message) from None

    async def _html(self, frame: str) -> str | None:
        """A frame as it is drawn, with the frames inside it."""
        mark = secrets.token_hex(8)  # stands for an inner frame; no text can hold it by chance
        match await self._ask(frame, f"({script('serialise')})({_WATCH}, '{mark}')"):
            case [str(html), list(gaps)]:
                self._gaps.update((_GAPS[gap], None) for gap in _GAPS if gap in gaps)
            case _:
                return None
        self._size += len(html)
        check_size(self._size, b"")
        first, *rest = html.split(mark)
        parts = [first]
        for index, after in enumerate(rest):
            parts += await self._inner_html(frame, index), after
        return "".join(parts)

    async def _inner_html(self, parent: str, index: int) -> str:
        self._frames_left -= 1
        if self._frames_left >= 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(FRAME_SECONDS):
                    frame = await self._tab.inner_frame(parent, f"{_WATCH}.frames[{index}]")
                    if (html := await self._html(frame)) is not None:
                        return html
        self._gaps["a frame could not be read"] = None
        return ""

    async def _ask(self, frame: str, expression: str) -> object:
        """Run one of our scripts. The page can change them, so their answer is not trusted."""
        call = f"({script('ask')})(() => {expression}, {MAX_TEXT})"
        answer = await self._tab.evaluate(frame, call)
        if isinstance(answer, int):
            check_size(answer, b"")
        with suppress(TypeError, ValueError, RecursionError):
            return json.loads(answer)
        return None
