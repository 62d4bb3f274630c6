"""Where aiohttp's connections need mending: surplus bytes, stale connections, unnoticed cuts."""

import asyncio
import re
from functools import partial
from typing import Any, cast

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

# It may have begun in the data that came before.
_BLANK_LINE = re.compile(rb"(?:\A|\n)(?:\r?\n)+")


class StaleConnection(Exception):
    """A connection from the pool gave no reply. Servers and routers drop idle ones unannounced."""


class _Protocol(ResponseHandler):
    requests = 0
    _awaits_head = False

    def set_response_params(self, **parameters: Any) -> None:
        self.requests += 1
        self._awaits_head = True
        super().set_response_params(**parameters)

    def feed_data(self, data: Any, size: int = 0) -> None:
        if self._awaits_head:
            head, _ = data
            self._awaits_head = head.code < 200  # early hints come before the reply
            super().feed_data(data, size)
        elif self.transport:  # a reply that nobody asked for would pass for the next page
            self.transport.close()

    def data_received(self, data: bytes) -> None:
        """Parse a reply's head apart from its body.

        Bytes after the stated length are an error to the parser, which then drops any head that
        it read in the same step. Browsers ignore such bytes.
        """
        start = 0
        while self._awaits_head and not self.exception():
            blank = _BLANK_LINE.search(data, start)
            if not blank or blank.end() == len(data):
                break
            super().data_received(data[start : blank.end()])
            start = blank.end()
        super().data_received(data[start:])


class Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        protocol: type[ResponseHandler] = _Protocol
        self._factory = partial(protocol, loop=asyncio.get_running_loop())


class Response(aiohttp.ClientResponse):
    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        self._peer = cast(_Protocol, connection.protocol)
        try:
            return await super().start(connection)
        except aiohttp.ClientError as error:
            # aiohttp tries again only once, and the pool's next connection may be as dead.
            if self._peer.requests > 1:
                raise StaleConnection from error
            raise

    def is_cut(self) -> bool:
        """A body of no stated length ends with its connection; aiohttp takes a reset for that."""
        framed = "Content-Length" in self.headers or "Transfer-Encoding" in self.headers
        return not framed and isinstance(self._peer.exception(), OSError)
