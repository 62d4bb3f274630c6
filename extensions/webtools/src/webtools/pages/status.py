"""What a reply's status means for the agent, if it is not the page that was asked for."""

from contextlib import suppress
from http import HTTPStatus

from webtools.base.errors import Missing, WebError
from webtools.base.settings import config_path
from webtools.base.text import in_words
from webtools.conversion import jobs
from webtools.net.reply import Reply
from webtools.pages.visit import Visit
from webtools.sites.pauses import MAX_PAUSE


async def check_status(reply: Reply, visit: Visit, advice: str = "") -> None:
    """Raise unless the reply is a page. `advice` is what else to try on this site."""
    status = reply.status
    challenged = _has_challenge_header(reply)
    if 200 <= status < 300 and status != HTTPStatus.PARTIAL_CONTENT and not challenged:
        return
    name = f"HTTP {status}"
    with suppress(ValueError):
        name += f" {HTTPStatus(status).phrase}"
    if challenged or await _has_challenge_body(reply, visit):
        message = f"The site answered with a check for bots ({name}). Use another source."
        raise WebError("blocked", message)
    said = reply.api_message()
    answered = f"The site answered {name}: {said!r}." if said else f"The site answered {name}."
    message = f"{answered} {_remedy(reply, visit)} {advice}".strip()
    is_api = "json" in reply.content_type and not advice  # it has no pages to suggest
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE) and not is_api:
        raise Missing(message)
    limited = status == HTTPStatus.TOO_MANY_REQUESTS
    raise WebError("blocked" if limited else "http", message)


def _has_challenge_header(reply: Reply) -> bool:
    if reply.headers.get("cf-mitigated") == "challenge":
        return True
    return reply.headers.get("x-amzn-waf-action") in ("challenge", "captcha")


async def _has_challenge_body(reply: Reply, visit: Visit) -> bool:
    if not reply.body:
        return False
    try:
        return await visit.run(jobs.is_challenge, reply.body, reply.url, reply.content_type)
    except WebError:
        return False  # the status says more than a fault in the error page would


def _remedy(reply: Reply, visit: Visit) -> str:
    if reply.wants_contact and not visit.settings.contact:
        setting = f"contact (a URL or e-mail address) in {config_path()}"
        return f"It wants to know who is asking: the user can set {setting}."
    if 0 < (wait := reply.retry_after()) < MAX_PAUSE:
        return f"Try again in {in_words(wait)}, or use another source."
    if reply.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return "It needs a login or turns programs away. Use another source."
    if reply.status == HTTPStatus.TOO_MANY_REQUESTS or reply.status >= 500:
        return "Try again later, or use another source."
    return "Check the URL, or search for the page."
