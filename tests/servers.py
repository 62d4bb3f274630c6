"""Real servers on loopback."""

import select
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(Request(self.command, self.path, self.headers, self.body))
        routes = self.server.routes
        route = routes.get(self.path) or routes.get(self.path.partition("?")[0])
        route(self) if route else self.reply("Not found", status=404)

    do_POST = do_OPTIONS = do_DELETE = do_GET

    def do_CONNECT(self):
        """As a proxy: every tunnel leads to the server in `behind`."""
        self.server.requests.append(Request(self.command, self.path, self.headers, b""))
        if not self.server.behind:
            self.reply("", status=403)
            return
        with socket.create_connection(self.server.behind.server_address) as other:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            peers = {self.connection: other, other: self.connection}
            while (ready := select.select(list(peers), [], [], 5)[0]) and (
                data := ready[0].recv(65536)
            ):
                peers[ready[0]].sendall(data)
        self.close_connection = True

    def reply(self, body, content_type="text/html; charset=utf-8", status=200, headers=()):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        defaults = {"Content-Type": content_type, "Content-Length": len(body)}
        for name, value in (defaults | dict(headers)).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    """Serves what `add` gave it. `routes[path]` may be any function of the handler."""

    request_queue_size = 256

    def __init__(self, address="127.0.0.1", tls=None, behind=None, port=0):
        super().__init__((address, port), Handler)
        self.routes, self.requests, self.connections = {}, [], 0
        self.tls, self.behind = tls, behind
        self.port = self.server_address[1]
        self.host = f"{address}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.socket.close()

    def server_bind(self):
        self.socket.bind(self.server_address)  # without the base class's name look-up
        self.server_address = self.socket.getsockname()

    def finish_request(self, request, address):
        self.connections += 1
        with (
            suppress(OSError),
            self.tls.wrap_socket(request, True) if self.tls else request as peer,
        ):
            super().finish_request(peer, address)

    def url(self, path="/", host=None):
        scheme = "https" if self.tls else "http"
        return f"{scheme}://{f'{host}:{self.port}' if host else self.host}{path}"

    def add(self, path, body, content_type="text/html; charset=utf-8", status=200, headers=()):
        self.routes[path] = lambda handler: handler.reply(body, content_type, status, headers)
        return self.url(path)

    def redirect(self, path, location, headers=()):
        return self.add(path, "", status=302, headers={"Location": location, **dict(headers)})
