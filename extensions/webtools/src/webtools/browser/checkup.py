"""The doctor's section on the browser: which one is there, and whether it draws a page."""

import asyncio
import time

from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.browser import keeper, programs
from webtools.browser.relay import Relay
from webtools.browser.rendering import render
from webtools.net.client import Client
from webtools.net.policy import Policy
from webtools.net.reply import Reply

# It is handed to the browser as if it had been fetched, and asks for nothing more.
_PROBE = Reply(
    "https://doctor.invalid/",
    200,
    {"content-type": "text/html"},
    b"<body><script>document.body.append(`${6 * 7} drawn. `.repeat(50))</script>",
)


async def check(settings: Settings) -> tuple[list[str], bool]:
    """The section's lines, and whether all is well. A browser that is off is not started."""
    if settings.browser == "off":
        found = programs.installed() or "no Chrome, Edge or Chromium"
        return [f"Found: {found}", 'Not tried, since it is off. browser = "auto" uses it.'], True
    lines = []
    try:
        lines.append(f"Found: {programs.chosen(settings)}")
        lines += await _try(settings)
    except WebError as error:
        return [*lines, f"FAILED: {error}"], False
    except TimeoutError:
        return [*lines, f"FAILED: It drew no test page within {settings.timeout:g} s."], False
    return lines, True


async def _try(settings: Settings) -> list[str]:
    async def screen(_: Reply) -> None:
        pass

    started = time.monotonic()
    async with asyncio.timeout(settings.timeout):
        relay = Relay(Client(), Policy(settings), _PROBE, public_only=True, screen=screen)
        rendered = await render(relay, "", 0, settings.timeout)
        seconds = time.monotonic() - started
        browser = keeper.running(settings)
        version = await browser.connection.call("Browser.getVersion")
    if b"42 drawn." not in rendered.reply.body:
        raise WebError("unreadable", "It did not run the test page's script.")
    sandbox = "on" if settings.browser_sandbox else "off"
    namespace = "yes" if browser.process.isolated else "not available here"
    return [
        f"{version['product']} rendered a test page in {seconds:.1f} s",
        f"Sandbox: {sandbox}; empty network namespace: {namespace}",
    ]
