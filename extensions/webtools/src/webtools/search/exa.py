"""Exa's MCP endpoint, which answers one POST with or without a key."""

import json
import re
from dataclasses import replace
from typing import Any

from webtools.base.errors import WebError
from webtools.net.reply import Reply
from webtools.search.provider import (
    Blocked,
    Hit,
    Provider,
    Query,
    Request,
    Unrecognised,
    failure,
    fit,
    post_json,
    quoted,
    read_json,
)

MAX_QUERY = 2000  # our own limit; Exa states none
_RECORD = re.compile(
    r"(?:\A|\n\n---\n\n)Title: (.*(?:\n.+){0,3}?)\nURL: (.*)(?:\nPublished: (.*))?"
    r"(?:\nAuthor: .*)?(?:\n(?:Highlights|Text):)?"
)


def request(query: Query, region: str, key: str) -> Request:
    text, cut = fit(query.text, MAX_QUERY, query.site)  # here `site:` is only a hint
    arguments = {"query": text, "objective": text, "numResults": query.max_results}
    call = {"name": "web_search_exa", "arguments": arguments}
    options = {"site": query.site, "recency": query.recency, "region": region}
    return post_json(
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        {"Accept": "application/json, text/event-stream"} | ({"x-api-key": key} if key else {}),
        unapplied=tuple(name for name, value in options.items() if value),
        cut=cut,
    )


def parse(reply: Reply) -> list[Hit]:
    message = _message(reply.body)
    if message:  # it may have come as an event of a stream
        reply = replace(reply, body=json.dumps(message).encode())
    if reply.status != 200:
        raise failure(reply.status, reply.api_message())
    if message.get("error"):
        raise _error(reply.api_message())
    result = message["result"]
    text = "\n\n---\n\n".join(part["text"] for part in result["content"] if "text" in part).strip()
    if result.get("isError"):
        raise _error(text)
    if fields := _RECORD.split(text)[1:]:
        values = ["" if value in (None, "N/A") else value for value in fields]
        records = (values[start : start + 4] for start in range(0, len(values), 4))
        return [Hit(title, url, snippet, date) for title, url, date, snippet in records]
    if text.startswith("No search results found"):
        return []
    # The limit has been seen announced as an ordinary result.
    limit = _error(text)
    raise limit if isinstance(limit, Blocked) else Unrecognised(reply)


def _message(body: bytes) -> dict[str, Any]:
    """The JSON-RPC reply, sent bare or as one event of a stream."""
    events = b"\n".join(body.removeprefix(b"\xef\xbb\xbf").splitlines()).split(b"\n\n")
    for data in (body, *(b"\n".join(re.findall(rb"(?m)^data:(.*)", event)) for event in events)):
        if (message := read_json(data)).keys() & {"result", "error"}:
            return message
    return {}


def _error(text: str) -> WebError:
    """An error that came with status 200."""
    if inner := re.match(r"\w+ error \((\d{3})\): (.*)", text):
        return failure(int(inner[1]), inner[2])
    if "rate limit" in text[:200].lower():
        return Blocked(quoted(text, "rate limit"))
    return WebError("http", quoted(text, "an error"))


PROVIDER = Provider(
    "exa",
    "Exa",
    "https://mcp.exa.ai/mcp",
    request,
    parse,
    key_variable="EXA_API_KEY",
    gap=0.6,  # two a second without a key
    keeps_to_site=False,
)
