"""Pages that need scripts: from their source where there is one, else in the user's browser."""

import asyncio
from dataclasses import replace
from functools import partial

from webtools.base.errors import NeedsBrowser, WebError
from webtools.base.settings import config_path
from webtools.conversion import jobs
from webtools.document.links import is_hash_route
from webtools.net.policy import Target
from webtools.net.reply import Reply
from webtools.pages import behind
from webtools.pages.content import Content
from webtools.pages.status import check_status
from webtools.pages.visit import Visit

BROWSER_SHARE = 0.9  # of the time that is left; with the rest, the page's own text can stand in
MIN_DRAWN_SHARE = 0.5  # of the page's own text; with less, a script has failed or hidden it

_OTHER_WAYS = "Try the site's API, a raw or Markdown version of the page, or another source."


async def complete(target: Target, reply: Reply, page: Content, visit: Visit) -> Content:
    """The best content for a page that is thin or a shell, or for which `visit.render` is set.

    `target` is what was asked for, and `page` is what `reply` converted to. With the browser off,
    a shell raises NeedsBrowser: the session may then ask the user, and try again.
    """
    need = page.converted.about.scripts
    fragment = page.fragment or target.fragment
    has_browser = visit.settings.browser != "off"
    if not need and "html" not in reply.content_type.lower():
        visit.notes.append("Ignored: render, as this is no HTML page.")
        return replace(page, scripted=False)
    if visit.render and not has_browser:
        visit.notes.append("Ignored: render, as the user's `browser` setting is off.")

    missed = ""
    if need and not (visit.render and has_browser):
        trails = list(visit.trails)
        try:
            if source := await behind.read(reply, fragment, visit, is_shell=need == "shell"):
                return await _from_source(target, source, visit)
        except WebError as error:
            if need == "shell" and error.kind in ("refused", "blocked"):
                raise
            missed = f"Its source could not be read: {error}"
        visit.trails[:] = trails

    if has_browser:
        return await _in_browser(reply, fragment, page, visit)
    if need == "shell":
        setting = f'The user can set browser = "auto" in {config_path()} to run them.'
        cause = "The page is empty until its scripts run."
        raise NeedsBrowser(f"{cause} {missed or _OTHER_WAYS} {setting}")
    if need == "thin":
        note = "Scripts may add to this page; the user's `browser` setting can run them."
        return _noted(page, f"{note} {missed}".strip())
    return replace(page, scripted=False)


async def _from_source(target: Target, source: behind.Found, visit: Visit) -> Content:
    if any(trail.public_only for trail in visit.trails):
        _mark_public(visit)
    content = replace(source.content, scripted=True)
    if source.frame and content.converted.about.scripts:  # the limit on hops ends a chain of them
        inner = await complete(target, source.frame, replace(content, notes=()), visit)
        return replace(inner, notes=(*content.notes, *inner.notes))
    return content


async def _in_browser(reply: Reply, fragment: str, page: Content, visit: Visit) -> Content:
    is_shell = page.converted.about.scripts == "shell"
    seconds = visit.seconds_left() * BROWSER_SHARE
    try:
        async with asyncio.timeout(None if is_shell else seconds):
            drawn = await _draw(reply, fragment, page, visit)
    except (WebError, TimeoutError) as error:
        if is_shell:
            raise
        cause = str(error) or "It took too long."
        return _noted(page, f"Scripts may add to this page, but the browser failed: {cause}")

    is_empty = drawn.converted.about.scripts == "shell"
    if is_shell and is_empty:
        cause = " ".join(["The page stays empty when its scripts run.", *drawn.notes])
        raise WebError("unreadable", f"{cause} {_OTHER_WAYS}")
    has_less = drawn.converted.total_chars < page.converted.total_chars * MIN_DRAWN_SHARE
    if not is_shell and drawn.url == page.url and (is_empty or has_less):
        note = "This is the page without its scripts, since the browser showed less of it."
        return _noted(replace(page, rendered=True), note)
    return drawn


async def _draw(reply: Reply, fragment: str, page: Content, visit: Visit) -> Content:
    from webtools.browser.relay import Relay  # most processes never need these
    from webtools.browser.rendering import render

    trail = visit.trails[-1]
    if fragment and not is_hash_route(fragment):
        trail.lifetime = 0  # scripts may draw by it, but the snapshot's address leaves it out
    screen = partial(_screen, visit=visit)
    relay = Relay(visit.client, visit.rules, reply, trail.public_only, screen)
    rendered = await render(relay, fragment, page.converted.total_chars, visit.seconds_left())
    visit.trails += relay.trails
    if relay.public_only:
        _mark_public(visit)
    return replace(
        page,
        url=rendered.reply.url,
        converted=await visit.convert(rendered.reply),
        data=rendered.reply.body,
        rendered=True,
        notes=tuple(rendered.notes),
    )


async def _screen(reply: Reply, visit: Visit) -> None:
    """Keep errors and checks for bots out of the browser: it is not there to pass them."""
    await check_status(reply, visit)
    if await visit.run(jobs.is_challenge, reply.body, reply.url, reply.content_type):
        raise WebError("blocked", "The page's scripts led to a check for bots. Use another source.")


def _mark_public(visit: Visit) -> None:
    """The text is from a public host, whatever led there, so its links open no private one."""
    for trail in visit.trails:
        trail.public_only = True


def _noted(content: Content, note: str) -> Content:
    return replace(content, notes=(*content.notes, note))
