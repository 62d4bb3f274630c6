"""Public hosts, played by a TLS server on loopback behind a proxy."""

import json

RAW, API, SE = "raw.githubusercontent.com", "api.github.com", "api.stackexchange.com"
HOSTS = (RAW, API, SE, "github.com", "stackoverflow.com", "gitlab.com", "arxiv.org", "docs.example")


class Hosts:
    """Replies by host and path, with or without the query."""

    def __init__(self, server):
        self.server, self.replies = server, {}

    def add(self, address, body, status=200, headers=(), content_type="text/plain"):
        body = body if isinstance(body, str | bytes) else json.dumps(body)
        self.replies[address] = (body, content_type, status, headers)
        self.server.routes["/" + address.partition("/")[2].partition("?")[0]] = self._answer

    def _answer(self, handler):
        address = handler.headers["Host"] + handler.path
        reply = self.replies.get(address) or self.replies.get(address.partition("?")[0])
        handler.reply(*reply or ('{"message": "Not Found"}', "application/json", 404))

    def sent(self, header):
        return {(r.headers["Host"], r.headers[header]) for r in self.server.requests}
