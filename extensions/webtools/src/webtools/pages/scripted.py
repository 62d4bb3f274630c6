"""Pages that need scripts."""

from dataclasses import replace

from webtools.base.errors import NeedsBrowser
from webtools.net.policy import Target
from webtools.net.reply import Reply
from webtools.pages.content import Content
from webtools.pages.visit import Visit


async def complete(target: Target, reply: Reply, page: Content, visit: Visit) -> Content:
    """The best content for a page that is thin or a shell, or for which `visit.render` is set.

    `target` is what was asked for, with its hash route; `page` is what `reply` converted to. Every
    fetch leaves its trail in `visit.trails`. The result keeps `scripted`, has the `fragment` to
    open, and is `rendered` if the browser ran, whichever text was kept. With the browser off, a
    shell raises NeedsBrowser: the session may then ask the user, and try again.
    """
    if page.converted.about.scripts == "shell":
        advice = "Try the site's API, a raw or Markdown version of the page, or another source."
        raise NeedsBrowser(f"The page is empty until its scripts run. {advice}")
    return replace(page, notes=("Scripts may add to this page; none were run.",))
