"""Look for the signs of a thread. Most pages have none, and must pay little for the look."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import accumulate

from turbohtml import Document, Element

from webtools.document import Block
from webtools.formats.html import dates, discourse, members
from webtools.formats.html.content import Judgement
from webtools.formats.html.layout import Layout
from webtools.formats.html.metadata import Declared

MAX_OPENING = 5000  # characters of main text above the posts; with more, the page is an article
MAX_BYLINE = 150  # characters, with those in links
NEAR = 2  # blocks, between the parts of a byline, or between an article's byline and its headline

# Parts of a URL.
_FORUM_ENDINGS = ("forum", "forums")
_THREAD_PARTS = frozenset(
    (
        *("showthread", "showtopic", "viewthread", "viewtopic", "thread", "threads", "questions"),
        *("ticket", "tickets", "issues", "bug", "bugs", "show_bug", "tktview"),
        *("discuss", "discussion", "discussions", "groups", "lists", "pipermail"),
    )
)
_HINTING_PARTS = frozenset(("community", "topic", "t", "d", "bbs", "foro", "foren", "pull"))
# Words in the classes and ids of a page.
_TRACKER_NAMES = frozenset(
    b"forum ticket bug bugnote bz bbp wpforo phpbb postbody postmessage".split()
)
_REPLY_NAMES = frozenset(
    b"comment comments reply answer post message email thread topic timeline".split()
)
_BYLINE_NAMES = _REPLY_NAMES | frozenset(b"author user username poster creator nick".split())
_BLOG_NAMES = frozenset(b"wp hentry commentform respond disqus".split())
_SHOP_NAMES = frozenset((b"cart", b"basket"))  # its reviews look like posts
_BLOG_FORUMS = frozenset((b"bbpress", b"wpforo"))  # forums that run inside a blog's program
# A table that holds one of these is a thread's layout, though it would pass for data.
_IN_TABLE_OF_POSTS = (
    "[id^=post_message], .postbody, .post_body, .post-body, .post_content, .reply_content,"
    "[id^=postmessage], div[class$=_comment], tr.bugnote > td, .messages td.content > pre"
)


def prepare(tree: Document) -> None:
    """Put into the tree what a forum's scripts would, and mark its tables as layout."""
    discourse.draw_posts(tree)
    for element in tree.select(".timeago:empty, table:not(table table)"):
        if element.tag == "table":
            for text in element.select(_IN_TABLE_OF_POSTS):
                _mark_as_layout(text)
        else:
            element.set_text(dates.iso_day(element.attr("datetime") or element.attr("title")))


def _mark_as_layout(text: Element) -> None:
    while table := text.closest("table:not([role=none])"):
        table.attrs["role"] = "none"
        for cell in table.select(":scope > * > tr > th"):
            cell.tag = "td"


def find(page: Layout, judgement: Judgement, declared: Declared, url: str) -> list[Block]:
    """The page's blocks with a section for each post; none if no posts can be told apart."""
    blog = _is_blog(page, declared)
    parts = url.lower().replace(".", "/").replace("?", "/").split("/")[:-1]
    by_url = any(map(_names_thread, parts))
    sure = declared.thread or judgement.forum or (by_url and not blog)
    has_hint = page.names & _TRACKER_NAMES or _HINTING_PARTS.intersection(parts)
    hinted = by_url or (bool(has_hint) and not blog)
    if not (sure or hinted) and (blog or page.names & _SHOP_NAMES):
        return []  # most pages end here
    if not (sure or _has_bylines(page, hinted=hinted) or _has_mail(page)):
        return []

    from webtools.formats.html import discussion  # slow to load, and few pages need it

    return discussion.read(page, judgement.chances, declared, url, sure=sure, hinted=hinted)


def _names_thread(part: str) -> bool:
    """Whether a part of a URL says so. "world-economic-forum" is an article's name."""
    if part.endswith(_FORUM_ENDINGS):
        return "-forum" not in part
    return part in _THREAD_PARTS


def _is_blog(page: Layout, declared: Declared) -> bool:
    if not page.names.isdisjoint(_BLOG_FORUMS):
        return False
    if declared.article or not page.names.isdisjoint(_BLOG_NAMES):
        return True
    around = (label for label, start, end in page.elements if start <= page.headline < end)
    return b"blog" in page.names and any(b"blog" in page.labels[label] for label in around)


def _has_bylines(page: Layout, *, hinted: bool) -> bool:
    """Whether a reply may start within an opening post's length of the top."""
    sizes = accumulate([len(block.text) if block.main else 0 for block in page.originals])
    end = min(bisect(list(sizes), MAX_OPENING), len(page.places) - 1)
    top = page.blocks[: page.places[end] + NEAR + 1]
    if hinted:
        return any(dates.of_posting([block for block in top if _is_short(block)]))
    linked = [at for at, block in enumerate(top) if block.links and _links_to_member(block)]
    if _count_dates(top, [at for at in linked if abs(at - page.headline) > NEAR]):
        return True
    if page.names.isdisjoint(_REPLY_NAMES):
        return False
    # One such byline may be an article's own.
    named = [not _BYLINE_NAMES.isdisjoint(words) for words in page.labels]
    starts = {start for label, start, _ in page.elements if named[label] and start < len(top)}
    return len(starts) > 1 and _count_dates(top, starts) > 1


def _count_dates(blocks: Sequence[Block], places: Iterable[int]) -> int:
    """How many short lines at or near these places have a date."""
    near = {place + step for place in places for step in range(-NEAR, NEAR + 1)}
    lines = [blocks[at] for at in sorted(near) if 0 <= at < len(blocks) and _is_short(blocks[at])]
    return len(list(dates.of_posting(lines))) if lines else 0


def _is_short(block: Block) -> bool:
    return len(block.text) <= MAX_BYLINE


def _links_to_member(block: Block) -> bool:
    return members.may_be_profile(" ".join(block.links)) and any(
        map(members.is_profile, block.links)
    )


def _has_mail(page: Layout) -> bool:
    return b"\nFrom:" in b"\n".join([b"", *page.texts])
