"""One tab: its frames and workers, with every request sent to the relay."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from webtools.base.errors import WebError
from webtools.base.limits import MAX_BROWSER_MEMORY
from webtools.browser import protocol
from webtools.browser.opening import Blank, take_over
from webtools.browser.protocol import Message
from webtools.browser.relay import Declined, Relay, fulfilment
from webtools.net.reply import REDIRECTS, Reply

LARGE_SCRIPT = 100_000  # bytes; it is compiled in the background, while the page seems idle


class Tab:
    def __init__(self, blank: Blank, relay: Relay) -> None:
        self.top = blank.frame
        self.frames: dict[str, tuple[str, int]] = {}  # each one's session and script context
        self.compiling_since: dict[str, float] = {}  # large scripts, by their requests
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
            "Network.loadingFinished": self._on_loaded,
            "Network.loadingFailed": self._on_loaded,
            "Target.attachedToTarget": self._on_child,
            "Target.detachedFromTarget": self._on_child_gone,
            "Runtime.executionContextCreated": self._on_context,
            "Runtime.executionContextDestroyed": self._on_context_gone,
            "Page.javascriptDialogOpening": self._on_dialog,
            "Inspector.targetCrashed": self._on_crash,
            protocol.CLOSED: lambda *_: self._end(protocol.stopped()),
        }

    async def open(self, url: str) -> None:
        self._listen(self._session)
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

    def _listen(self, session: str) -> None:
        self._sessions.add(session)
        self._connection.listeners[session] = self._hear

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
            is_large_script = paused["resourceType"] == "Script" and len(reply.body) > LARGE_SCRIPT
            if is_large_script and "networkId" in paused:
                self.compiling_since[paused["networkId"]] = time.monotonic()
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

    def _on_loaded(self, _: str, request: Message) -> None:
        if self.compiling_since.pop(request["requestId"], None):
            self._relay.last_reply = time.monotonic()

    def _on_child(self, _: str, child: Message) -> None:
        session, has_window = child["sessionId"], child["targetInfo"]["type"] == "iframe"
        self._listen(session)
        for answer in take_over(self._connection, session, has_window=has_window):
            answer.cancel()  # a paused child gives none until it has been told to run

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
    """Whether it is a page or leads to one, and not some other file."""
    return reply.status in REDIRECTS or "html" in (reply.content_type.lower() or "html")
