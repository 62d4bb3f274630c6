"""The DevTools protocol over a pair of pipes: JSON messages, each ended by a NUL.

Threads do the reading and writing, so that one browser can serve any number of event loops.
"""

import asyncio
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from typing import IO, Any

from webtools.base.errors import WebError

MAX_MESSAGE = 2**28  # the largest page, with every character escaped
ANSWER_SECONDS = 30  # then the browser hangs; its first start from a cold disk can take ten
CLOSED = "closed"  # the event that every listener gets when the browser has gone

Message = dict[str, Any]
Listener = Callable[[str, str, Message], None]  # takes the session, the event and its parameters


class Rejected(WebError):
    """The browser would not carry out a command, mostly since its frame has gone."""


def stopped() -> WebError:
    return WebError("unreadable", "The browser stopped while it read the page. Try again.")


class Connection:
    def __init__(self, output: IO[bytes], input: IO[bytes]) -> None:
        self.closed = threading.Event()
        self.listeners: dict[str, Listener] = {}  # by session; called in the reading thread
        self._ids = count(1)
        self._waiting: dict[int, Future[Message]] = {}
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._read, args=(output,), daemon=True).start()
        threading.Thread(target=self._write, args=(input,), daemon=True).start()

    def send(self, method: str, session: str = "", /, **params: object) -> Future[Message]:
        """Queue a command for the browser, or for one of its sessions."""
        number = next(self._ids)
        answer = self._waiting[number] = Future()
        answer.add_done_callback(lambda _: self._waiting.pop(number))
        message = {"id": number, "method": method, "params": params}
        if session:
            message["sessionId"] = session
        self._outbox.put(json.dumps(message).encode() + b"\0")
        if self.closed.is_set():
            _settle(answer, stopped())
        return answer

    def tell(self, method: str, session: str = "", /, **params: object) -> None:
        """Send a command whose answer does not matter."""
        self.send(method, session, **params).cancel()

    async def call(self, method: str, session: str = "", /, **params: object) -> Message:
        return await asyncio.wrap_future(self.send(method, session, **params))

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while data := memoryview(self._outbox.get()):
                while data:
                    data = data[pipe.write(data) :]

    def _read(self, pipe: IO[bytes]) -> None:
        try:
            with suppress(OSError, ValueError), pipe:
                for data in _split(pipe):
                    self._deliver(json.loads(data.decode(errors="replace")))
        finally:
            self.closed.set()
            self._outbox.put(b"")
            for answer in list(self._waiting.values()):
                _settle(answer, stopped())
            for session, listener in list(self.listeners.items()):
                listener(session, CLOSED, {})

    def _deliver(self, message: Message) -> None:
        if "id" not in message:
            session = message.get("sessionId", "")
            if listener := self.listeners.get(session):
                listener(session, message["method"], message.get("params", {}))
        elif answer := self._waiting.get(message["id"]):
            if error := message.get("error"):
                cause = f"The browser could not read the page ({error['message']})."
                _settle(answer, Rejected("unreadable", f"{cause} Try again."))
            else:
                _settle(answer, message["result"])


def _settle(answer: Future[Message], outcome: Message | WebError) -> None:
    with suppress(InvalidStateError):  # its caller has stopped waiting
        if isinstance(outcome, WebError):
            answer.set_exception(outcome)
        else:
            answer.set_result(outcome)


def _split(pipe: IO[bytes]) -> Iterator[bytearray]:
    message = bytearray()
    while len(message) <= MAX_MESSAGE and (chunk := pipe.read(2**16)):
        *ends, rest = chunk.split(b"\0")
        for end in ends:
            yield message + end
            message.clear()
        message += rest
