"""Tell a thread from an article with comments, or from a list of articles."""

from __future__ import annotations

import re
from collections.abc import Sequence

from turbohtml import Document, Element

from webtools.document import Block
from webtools.formats.html import attributes, bylines, dates, discourse
from webtools.formats.html.bylines import Post
from webtools.formats.html.content import Judgement
from webtools.formats.html.dates import pattern
from webtools.formats.html.layout import Layout
from webtools.formats.html.metadata import Declared
from webtools.formats.html.posts import MOST, Finder

MIN_OPENING = 200  # characters of main text above the posts; with less, the posts are the page
MAX_OPENING = 5000  # with more, the page is an article unless it says otherwise
MIN_TITLE = 4  # words; a shorter heading that is a link may be a name
ANSWER_START = 8  # words, by which the answer that a page declares as accepted is recognised

_THREAD_URL = (
    r"(?<!-)forums?[./?]|(?<![a-z-])((show|view)(thread|topic)|threads?|tickets?|issues|bugs?|show_bug"
    r"|questions|discuss(ions?)?|groups|lists|pipermail)[./?]"
)
# Words in the classes and ids of a page.
_TRACKER_NAMES = frozenset(b"forum ticket bug bugnote bz bbp wpforo phpbb".split())
_REPLY_NAMES = frozenset(b"comment comments reply answer post message email thread topic".split())
_BLOG_NAMES = frozenset(b"wp hentry commentform respond disqus".split())
_BLOG_FORUMS = frozenset((b"bbpress", b"wpforo"))  # forums that run inside a blog's program
# These would pass for tables of data.
_TABLES_OF_POSTS = (
    "table[id^=post]:has([id^=post_message]),"  # vBulletin
    "table.messages:has(td.content > pre),"  # Roundup
    "table:has(> tbody > tr.bugnote)"  # Mantis
)
_THREAD_NAME = r"(?<![a-z])(thread|topic|answers?|reply|issue|discussion)(?![a-z])"
_PROFILE_HINTS = ("/u/", "user", "member", "profile")  # in a URL


def prepare(tree: Document) -> None:
    """Put into the tree what a forum's scripts would, and mark its tables as layout."""
    discourse.draw_posts(tree)
    for element in tree.select(".timeago:empty"):
        element.set_text(dates.iso_day(element.attr("datetime") or element.attr("title")))
    for table in tree.select(_TABLES_OF_POSTS):
        table.attrs["role"] = "presentation"
        for cell in table.select(":scope > tbody > tr > th"):
            cell.tag = "td"


def find(page: Layout, judgement: Judgement, declared: Declared, url: str) -> list[Post]:
    """The posts of a thread, with their bylines read; none if the page is something else."""
    blog = _is_blog(page, declared)
    by_url = bool(pattern(_THREAD_URL).search(url))
    sure = declared.thread or judgement.forum or (by_url and not blog)
    hinted = by_url or (not blog and not page.names.isdisjoint(_TRACKER_NAMES))
    if not (sure or hinted or (not blog and _may_have_replies(page))):
        return []  # most pages end here

    blocks = page.originals
    dated_lines = [index for index, _ in dates.of_posting(blocks)]
    if not sure and not _may_be_opening(blocks, dated_lines):
        return []
    chances = [judgement.chances[place] for place in page.places]
    finder = Finder(blocks, page.boxes, chances, set(dated_lines))
    posts = finder.posts()
    if not posts or _are_teasers(blocks, posts):
        return []
    above, below, within = _main_text(blocks, posts)
    if below > within + MIN_OPENING:  # they are a list beside the page's real text
        return []
    bylines.read(blocks, posts)
    signed = sum(bool(post.author) for post in posts) >= MOST * len(posts)
    dated = sum(bool(post.date) for post in posts) >= MOST * len(posts)
    if sure:
        is_thread = signed or dated
    elif not signed or _is_article(len(posts), above, within):
        is_thread = False
    else:
        # An article and its comments may share a wrapper, but not the element that holds the text.
        alike = all(post.body_element and post.author for post in posts[:2])
        alone = above < MIN_OPENING and alike
        has_signs = dated and (hinted or alone or _is_named(posts[0]))
        some_dated = any(post.date for post in posts)  # a folded reply may hide its date
        is_thread = has_signs or (some_dated and _are_by_members(blocks, posts, url))
    if not is_thread:
        return []

    for opening in finder.openings(posts[0]):
        bylines.read(blocks, [opening])
        if opening.author and opening.date:
            posts.insert(0, opening)
            break
    _mark_accepted(blocks, posts, declared.accepted_answer)
    return posts


def _main_text(blocks: Sequence[Block], posts: list[Post]) -> tuple[int, int, int]:
    """The sizes of the main content above the posts, of its prose below, and of their text."""
    start, end = posts[0].blocks[0], max(post.blocks[-1] for post in posts) + 1
    return (
        sum(len(block.text) for block in blocks[:start] if block.main),
        sum(len(b.text) for b in blocks[end:] if b.main and len(b.text) > MIN_OPENING),
        sum(len(blocks[index].text) for post in posts for index in post.body),
    )


def _is_article(count: int, above: int, within: int) -> bool:
    """Whether the sizes of the text above and within so many posts are those of an article."""
    if above > MAX_OPENING:
        return True
    if count == 1:  # the post may be the article itself, under its byline
        return within > above
    return count == 2 and within > MAX_OPENING + above  # or the article, and its comments


def _is_blog(page: Layout, declared: Declared) -> bool:
    if not page.names.isdisjoint(_BLOG_FORUMS):
        return False
    if declared.article or not page.names.isdisjoint(_BLOG_NAMES):
        return True
    around = (label for label, start, end in page.elements if start <= page.headline < end)
    return b"blog" in page.names and any(b"blog" in page.labels[label] for label in around)


def _may_be_opening(blocks: Sequence[Block], dated_lines: list[int]) -> bool:
    """Whether the page has a date, and no more than an opening post above the first."""
    if not dated_lines:
        return False
    return sum(len(block.text) for block in blocks[: dated_lines[0]] if block.main) <= MAX_OPENING


def _may_have_replies(page: Layout) -> bool:
    if not page.names.isdisjoint(_REPLY_NAMES):
        return True
    targets = " ".join([target for block in page.blocks for target in block.links])
    return sum(map(targets.count, _PROFILE_HINTS)) > 1


def _are_teasers(blocks: Sequence[Block], posts: list[Post]) -> bool:
    """Whether each has a title of its own that leads to another page."""
    titles = set()
    for post in posts:
        linked = (blocks[i] for i in post.blocks if blocks[i].kind == "heading" and blocks[i].links)
        for heading in linked:
            title, target = heading.plain.removeprefix("Re: "), heading.links[0]
            elsewhere = "#" not in target and not bylines.is_profile(target)
            if elsewhere and len(title.split()) >= MIN_TITLE and not dates.find(title):
                titles.add(title)
                break
    return len(titles) >= max(2, MOST * len(posts))


def _is_named(post: Post) -> bool:
    """Whether the post, or an element around it, has a name that is not one for comments."""
    around = [post.element, *(e for e in post.element.ancestors if isinstance(e, Element))]
    names = " ".join(attributes.short(e, name) for e in around for name in ("class", "id"))
    return bool(pattern(_THREAD_NAME).search(names)) and "comment" not in names.lower()


def _are_by_members(blocks: Sequence[Block], posts: list[Post], url: str) -> bool:
    """Whether the authors have pages on the site. A blog's commenters link to their own sites."""
    site = _site(url)

    def is_member(target: str) -> bool:
        return _site(target) in ("", site) and bylines.is_profile(target)

    links = ([target for i in post.blocks for target in blocks[i].links] for post in posts)
    return sum(any(map(is_member, targets)) for targets in links) >= MOST * len(posts)


def _site(url: str) -> str:
    """The last two parts of the host's name; empty for a relative URL."""
    host = url.partition("//")[2].partition("/")[0]
    return ".".join(host.split(".")[-2:])


def _mark_accepted(blocks: Sequence[Block], posts: list[Post], answer: str) -> None:
    """Mark the one post that starts like the answer which the page's JSON-LD calls accepted."""
    if not answer or any(post.accepted for post in posts):
        return
    wanted = re.findall(r"\w+", re.sub(r"<[^<>]*>|&#?\w+;", " ", answer))[:ANSWER_START]
    matches = []
    for post in posts:
        start = " ".join(blocks[index].plain for index in post.body[:ANSWER_START])
        if re.findall(r"\w+", start)[:ANSWER_START] == wanted:
            matches.append(post)
    if len(matches) == 1:
        matches[0].accepted = True
