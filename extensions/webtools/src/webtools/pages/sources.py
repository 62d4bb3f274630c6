"""Where a page's text comes from, in order: a site's rule, the page itself, its scripts."""

import asyncio
from dataclasses import replace

from webtools import sites
from webtools.base.errors import WebError
from webtools.conversion import jobs
from webtools.net.client import follow
from webtools.net.policy import Target
from webtools.net.reply import Reply
from webtools.pages import scripted
from webtools.pages.content import Content
from webtools.pages.detours import check_arrival
from webtools.pages.status import check_status
from webtools.pages.visit import Visit

RULE_SHARE = 0.5  # of the deadline; the rest is for the page itself
RULE_RETRY_SECONDS = 60  # a page that stands in for a failed rule is reused no longer


async def fetch(target: Target, visit: Visit) -> Content:
    try:
        content = None if visit.render else await _by_rule(target, visit)
    except WebError as failure:
        return await _in_place_of_rule(target, visit, failure)
    return content or await _page(target, visit)


async def _by_rule(target: Target, visit: Visit) -> Content | None:
    try:
        async with asyncio.timeout(visit.seconds_left() * RULE_SHARE):
            source = await sites.read(target, visit)
    except TimeoutError as error:
        raise WebError("timeout", "It gave no answer in time.") from error
    if source is None:
        return None
    if isinstance(source, Reply):
        return Content(source.url, await visit.convert(source), source.body)
    converted = await visit.run(jobs.build, source)
    return Content(converted.about.url, converted)


async def _in_place_of_rule(target: Target, visit: Visit, failure: WebError) -> Content:
    visit.trails.clear()
    # If the page fails too, by an error or by the deadline, the reply gives both reasons.
    visit.notes.append(f"A better source failed first: {failure}")
    content = await _page(target, visit)
    visit.notes.pop()
    trail = visit.trails[-1]
    trail.lifetime = min(trail.lifetime, RULE_RETRY_SECONDS)
    note = f"This is the page itself, as a better source failed. {failure}"
    return replace(content, notes=(*content.notes, note))


async def _page(target: Target, visit: Visit) -> Content:
    reply = await visit.get(target.url)
    while True:
        await check_status(reply, visit, sites.advice(target, reply.status))
        converted = await visit.convert(reply, sites.amendment(target))
        about, trail = converted.about, visit.trails[-1]
        if not about.refresh:
            break
        onward = follow(about.refresh, about.url or reply.url)
        trail.fragment = onward.fragment or trail.fragment
        reply = await visit.follow(onward.url)
    notes = check_arrival(target.url, trail, converted)
    content = Content(reply.url, converted, reply.body, trail.fragment, notes=tuple(notes))
    if about.scripts or visit.render:
        return await scripted.complete(target, reply, replace(content, scripted=True), visit)
    return content
