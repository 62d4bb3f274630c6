"""The worker behind the Pi extension: one JSON object a line, each with a `type`.

From Pi:
    start    records, can_ask   the first message, with every record of this agent session
    warm_up                     a call is coming
    call     id, name, arguments, user_texts (those not sent before)
    doctor   id, user_texts
    cancel   id
    answer   id, choice

To Pi:
    record   record             to be kept before any later message is acted on
    progress id, text
    ask      id, question, choices
    reply    id, text, failed, and after a call data, rows, images; one a request, even if cancelled

The worker ends when its input does.
"""

import asyncio
import base64
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

from webtools import Session, tools
from webtools.base.text import one_line
from webtools.frontends.rows import LINE_CHARS, row
from webtools.net.client import Client
from webtools.numbers import Numbers

Message = dict[str, Any]

GRACE_SECONDS = 3  # from the end of input to a forced exit
_request_id: ContextVar[int] = ContextVar("request_id")


class Worker:
    def __init__(
        self, send: Callable[[Message], None], records: list[Message], can_ask: bool
    ) -> None:
        self._send = send
        self._numbers = Numbers()
        self._numbers.restore(record["numbers"] for record in records if "numbers" in record)
        self._session = Session(
            numbers=self._numbers, ask=self._ask if can_ask else None, images=True
        )
        for record in records:
            if "consent" in record:
                self._session.searcher.consent = record["consent"]
            if "browser" in record:
                self._session.browser_consent.decision = record["browser"]
        self._recorded = self._decisions()
        self._tasks: dict[int, asyncio.Task[Message]] = {}
        self._answers: dict[int, asyncio.Future[str | None]] = {}
        self._inbox: asyncio.Queue[Message | ImportError | None] = asyncio.Queue()

    async def serve(self, lines: Iterable[bytes]) -> None:
        loop = asyncio.get_running_loop()

        def listen() -> None:  # in a thread, since asyncio cannot read every kind of pipe
            for line in lines:
                if line.endswith(b"\n"):
                    loop.call_soon_threadsafe(self._inbox.put_nowait, json.loads(line))
            loop.call_soon_threadsafe(self._inbox.put_nowait, None)
            time.sleep(GRACE_SECONDS)
            os._exit(1)

        threading.Thread(target=listen, daemon=True).start()
        async with self._session:
            while message := await self._inbox.get():
                if isinstance(message, ImportError):
                    raise message  # the environment is damaged, and the extension can mend it
                self._handle(message)
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    def _handle(self, message: Message) -> None:
        number = message.get("id", 0)
        match message["type"]:
            case "warm_up":
                self._session.warm_up()
            case "call" | "doctor":
                for text in message["user_texts"]:
                    self._session.allow_urls(text)
                self._tasks[number] = asyncio.create_task(self._run(message))
                self._tasks[number].add_done_callback(lambda _: self._reply(number))
            case "cancel" if number in self._tasks:
                self._tasks[number].cancel()
            case "answer" if number in self._answers and not self._answers[number].done():
                self._answers[number].set_result(message["choice"])

    async def _run(self, request: Message) -> Message:
        if not Path(sys.executable).exists():
            raise ImportError("The Python environment was removed.")
        if request["type"] == "doctor":
            from webtools.frontends.doctor import report

            text, ok = await report()
            return {"text": text, "failed": not ok}

        def progress(text: str) -> None:
            self._send({"type": "progress", "id": request["id"], "text": text})

        _request_id.set(request["id"])
        arguments = request["arguments"] if isinstance(request["arguments"], dict) else {}
        result = await tools.call(self._session, request["name"], arguments, progress)
        return {
            "text": str(result),
            "failed": result.failed,
            "data": result.to_dict(),
            "rows": [row(item) for item in result],
            "images": [
                {"mimeType": image.media_type, "data": base64.b64encode(image.data).decode()}
                for image in result.images
            ],
        }

    async def _ask(self, question: str, choices: Sequence[str]) -> str | None:
        number = _request_id.get()
        self._answers[number] = asyncio.get_running_loop().create_future()
        self._send({"type": "ask", "id": number, "question": question, "choices": list(choices)})
        try:
            return await self._answers[number]
        finally:
            del self._answers[number]

    def _reply(self, number: int) -> None:
        task = self._tasks.pop(number)
        if task.cancelled():
            reply = {"text": "The call was cancelled.", "failed": True}
        elif isinstance(error := task.exception(), ImportError):
            self._inbox.put_nowait(error)
            return
        elif error:
            cause = one_line(repr(error), LINE_CHARS)
            reply = {"text": f"Error: this is a fault in webtools: {cause}", "failed": True}
        else:
            reply = task.result()
        if numbers := self._numbers.drain():
            self._send({"type": "record", "record": {"numbers": numbers}})
        for name, decision in self._decisions().items():
            if decision != self._recorded[name]:
                self._recorded[name] = decision
                self._send({"type": "record", "record": {name: decision}})
        self._send({"type": "reply", "id": number, **reply})

    def _decisions(self) -> dict[str, str]:
        """The user's answers about a second search provider and about the browser."""
        session = self._session
        return {"consent": session.searcher.consent, "browser": session.browser_consent.decision}


def _claim(descriptor: int, mode: str, stand_in: int) -> BinaryIO:
    """Take a standard stream for the protocol, out of reach of libraries and child processes."""
    private = os.dup(descriptor)
    os.dup2(stand_in, descriptor)
    return os.fdopen(private, mode)  # type: ignore[return-value]


def main() -> None:
    Client.owns_process = True
    source = _claim(0, "rb", os.open(os.devnull, os.O_RDONLY))
    sink = _claim(1, "wb", sys.stderr.fileno())

    def send(message: Message) -> None:
        sink.write(json.dumps(message).encode() + b"\n")
        sink.flush()

    if first := source.readline():
        start = json.loads(first)
        asyncio.run(Worker(send, start["records"], start["can_ask"]).serve(source))
