"""One tab: its frames and workers, with every request sent to the relay."""

import asyncio
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from webtools.base.errors import WebError
from webtools.base.limits import MAX_BROWSER_MEMORY
from webtools.browser import protocol
from webtools.browser.keeper import Blank
from webtools.browser.protocol import Message
from webtools.browser.relay import Declined, Relay, fulfilment
from webtools.net.reply import REDIRECTS, Reply

# So tall a window shows most pages whole, which sets off their lazy content at once.
WIDTH, HEIGHT = 1280, 12_000


@cache
def script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.js").read_text("utf-8")


class Tab:
    def __init__(self, blank: Blank, relay: Relay) -> None:
        self.top = blank.frame
        self.frames: dict[str, tuple[str, int]] = {}  # each one's session and script context
        self._loop = asyncio.get_running_loop()
        # Set if there will be no page to draw: to the cause, or to the file that it has led to.
        self.ended: asyncio.Future[WebError | Reply] = self._loop.create_future()
        self._connection = blank.connection
        self._session = blank.session
        self._relay = relay
        self._sessions: set[str] = set()
        self._requests: set[asyncio.Task[None]] = set()
        self._handlers = {
            "Fetch.requestPaused": self._on_request,
            "Target.attachedToTarget": self._on_child,
            "Target.detachedFromTarget": self._on_child_gone,
            "Runtime.executionContextCreated": self._on_context,
            "Runtime.executionContextDestroyed": self._on_context_gone,
            "Page.javascriptDialogOpening": self._on_dialog,
            "Inspector.targetCrashed": self._on_crash,
            protocol.CLOSED: lambda *_: self._end(protocol.stopped()),
        }

    async def open(self, url: str) -> None:
        self._take_over(self._session, has_window=True)
        self._connection.tell(
            "Emulation.setDeviceMetricsOverride",
            self._session,
            width=WIDTH,
            height=HEIGHT,
            deviceScaleFactor=1,
            mobile=False,
        )
        answer = await self._connection.call("Page.navigate", self._session, url=url)
        if cause := answer.get("errorText"):
            message = f"The browser would not open the page ({cause}). Use another source."
            raise WebError("unreadable", message)

    def close(self) -> None:
        self.ended.cancel()
        for session in self._sessions:
            self._connection.listeners.pop(session, None)
        for request in self._requests:
            request.cancel()

    async def evaluate(self, frame: str, expression: str, *, by_value: bool = True) -> Any:
        """The value of an expression in a frame, or None if it throws or the frame has gone."""
        if frame not in self.frames:
            return None
        session, context = self.frames[frame]
        try:
            answer = await self._connection.call(
                "Runtime.evaluate",
                session,
                expression=expression,
                contextId=context,
                awaitPromise=True,
                returnByValue=by_value,
            )
        except protocol.Rejected:
            return None
        if "exceptionDetails" in answer:
            return None
        return answer["result"].get("value" if by_value else "objectId")

    async def inner_frame(self, frame: str, element: str) -> str:
        """The frame inside the element that an expression gives, or "" if there is none."""
        handle = await self.evaluate(frame, element, by_value=False)
        with suppress(protocol.Rejected, KeyError):
            session, _ = self.frames[frame]
            answer = await self._connection.call("DOM.describeNode", session, objectId=handle)
            return str(answer["node"]["frameId"])
        return ""

    def _take_over(self, session: str, *, has_window: bool) -> None:
        """Prepare a tab, a frame of another site or a worker, before any of its scripts run."""
        self._sessions.add(session)
        self._connection.listeners[session] = self._hear
        tell = self._connection.tell
        tell("Fetch.enable", session, patterns=[{"urlPattern": "*"}])
        tell(
            "Target.setAutoAttach",
            session,
            autoAttach=True,
            waitForDebuggerOnStart=True,
            flatten=True,
        )
        if has_window:
            tell("Page.enable", session)
            tell("Runtime.enable", session)
            tell("Page.addScriptToEvaluateOnNewDocument", session, source=script("watch"))
        tell("Runtime.runIfWaitingForDebugger", session)

    def _hear(self, session: str, event: str, params: Message) -> None:
        """Pass an event from the connection's thread to this tab's loop."""
        if event in self._handlers:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._handle, session, event, params)

    def _handle(self, session: str, event: str, params: Message) -> None:
        if not self.ended.done():
            self._handlers[event](session, params)

    def _end(self, outcome: WebError | Reply) -> None:
        if not self.ended.done():
            self.ended.set_result(outcome)

    def _on_request(self, session: str, paused: Message) -> None:
        request = asyncio.create_task(self._answer(session, paused))
        self._requests.add(request)
        request.add_done_callback(self._requests.discard)

    async def _answer(self, session: str, paused: Message) -> None:
        """Fulfil a request or fail it. To let it continue would send it past the guard."""
        top = paused["resourceType"] == "Document" and paused.get("frameId") == self.top
        request = paused["requestId"]
        try:
            reply = await self._relay.fetch(paused, top=top)
            if top and not _is_for_the_browser(reply):
                self._end(reply)
                return
            self._connection.tell(
                "Fetch.fulfillRequest", session, requestId=request, **fulfilment(reply)
            )
            return
        except Declined:
            pass
        except WebError as error:
            if top:
                self._end(error)
            self._relay.failures.append(error)
        # After "Aborted", a frame keeps what it had, and shows no error page of the browser's.
        self._connection.tell(
            "Fetch.failRequest", session, requestId=request, errorReason="Aborted"
        )

    def _on_child(self, _: str, child: Message) -> None:
        self._take_over(child["sessionId"], has_window=child["targetInfo"]["type"] == "iframe")

    def _on_child_gone(self, _: str, child: Message) -> None:
        self._forget(child["sessionId"])

    def _on_context(self, session: str, params: Message) -> None:
        context = params["context"]
        if context.get("auxData", {}).get("isDefault"):
            self.frames[context["auxData"]["frameId"]] = (session, context["id"])

    def _on_context_gone(self, session: str, params: Message) -> None:
        gone = (session, params["executionContextId"])
        self.frames = {frame: place for frame, place in self.frames.items() if place != gone}

    def _on_dialog(self, session: str, dialog: Message) -> None:
        leaving = dialog["type"] == "beforeunload"
        self._connection.tell("Page.handleJavaScriptDialog", session, accept=leaving)

    def _on_crash(self, session: str, _: Message) -> None:
        self._forget(session)
        if session == self._session:
            cause = f"ran out of memory (the browser may use {MAX_BROWSER_MEMORY >> 30} GB)"
            message = f"The page's scripts {cause} or crashed. Use another source."
            self._end(WebError("too_large", message))

    def _forget(self, session: str) -> None:
        self.frames = {frame: place for frame, place in self.frames.items() if place[0] != session}


def _is_for_the_browser(reply: Reply) -> bool:
    """Whether it is a page or leads to one, and not a file or an error."""
    if reply.status in REDIRECTS:
        return True
    return reply.status < 300 and "html" in (reply.content_type.lower() or "html")
