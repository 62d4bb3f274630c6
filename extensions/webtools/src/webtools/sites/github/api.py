"""Requests to GitHub's API: the one place that sends the token, and that minds the rate limit."""

import time
from dataclasses import replace

from webtools.base.errors import WebError
from webtools.base.text import in_words
from webtools.net.reply import Reply
from webtools.sites.sources import Caller, failure

API = "https://api.github.com"
SERVICE = "GitHub's API"
DEFAULT_PAUSE = 60  # seconds; what GitHub asks for when a reply names no time

_REFUSALS = (401, 403, 429)


async def call(caller: Caller, url: str, form: str = "+json") -> Reply:
    """The reply, whatever its status. Raises if the rate limit is spent or the token no good."""
    token = caller.settings.github_token
    if not token:
        return await _send(caller, url, form, "")
    try:
        reply = await _send(caller, url, form, token)
        if reply.status not in _REFUSALS:
            return reply
        refusal = failure(reply, SERVICE)
        refusal.message += " The user should check github_token."
    except WebError as error:
        if error.kind != "blocked":
            raise
        refusal = error
    # Some organisations refuse fine-grained tokens even for their public repositories.
    try:
        reply = await _send(caller, url, form, "")
    except WebError as error:
        raise refusal from error
    if reply.status != 200:
        raise refusal
    return reply


async def _send(caller: Caller, url: str, form: str, token: str) -> Reply:
    # Searches have a limit of their own, and so has each token.
    limit = f"github search={url.startswith(f'{API}/search/')} token={token[-4:]}"
    if wait := caller.pauses.left(limit):
        raise WebError("blocked", f"{SERVICE} has reached its rate limit. {_advice(wait, token)}")
    headers = {"Accept": f"application/vnd.github{form}"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    reply = await caller.get(url, headers)
    if token:
        reply = replace(reply, body=reply.body.replace(token.encode(), b"[github_token]"))
    if wait := _pause_asked(reply):
        caller.pauses.begin(limit, wait)
        raise WebError("blocked", f"{failure(reply, SERVICE)} {_advice(wait, token)}")
    return reply


def _pause_asked(reply: Reply) -> float:
    if reply.status not in (403, 429):
        return 0
    if reply.headers.get("x-ratelimit-remaining") != "0":
        return reply.retry_after()
    reset = reply.headers.get("x-ratelimit-reset", "")
    return max(float(reset) - time.time(), 1) if reset.isdecimal() else DEFAULT_PAUSE


def _advice(wait: float, token: str) -> str:
    remedy = "" if token else " The user can raise it with github_token."
    return f"The limit resets in {in_words(wait)}.{remedy}"
