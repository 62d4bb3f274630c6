"""Tell a thread from an article with comments, or from a list of articles."""

from __future__ import annotations

import re
from collections.abc import Sequence

from turbohtml import Element

from webtools.base.patterns import pattern
from webtools.document import Block
from webtools.formats.html import attributes, bylines, dates, mails, members, sections
from webtools.formats.html.bylines import Post
from webtools.formats.html.layout import Layout
from webtools.formats.html.metadata import Declared
from webtools.formats.html.posts import MIN_TITLE, MOST, Finder
from webtools.formats.html.threads import MAX_OPENING

MIN_OPENING = 200  # characters of main text above the posts; with less, the posts are the page
ANSWER_START = 8  # words, by which the answer that a page declares as accepted is recognised

_THREAD_NAME = pattern(
    r"(?<![a-z])(thread|topic|answers?|reply|issue|discussion|timeline)(?![a-z])", re.IGNORECASE
)


def read(
    page: Layout,
    chances: Sequence[float],
    declared: Declared,
    url: str,
    *,
    sure: bool,  # that the page is a thread
    hinted: bool,  # by its URL or its markup
) -> list[Block]:
    """The page's blocks with a section for each post; none if no posts can be told apart."""
    blocks = page.originals
    dated_lines = {index for index, _ in dates.of_posting(blocks)}
    finder = Finder(blocks, page.boxes, [chances[place] for place in page.places], dated_lines)
    posts = finder.posts()
    if posts and _are_beside_text(blocks, posts):
        posts = []
    bylines.read(blocks, posts)
    complete = sum(bool(post.author and post.date) and not _is_head(blocks, post) for post in posts)
    if complete < 2 and (messages := mails.as_sections(blocks)):
        return messages
    if not posts or not _is_thread(blocks, posts, url, sure=sure, hinted=hinted):
        if sure:
            sections.keep_replies(page)
        _keep_unsigned(blocks, posts, hinted=hinted)
        return []

    for opening in finder.openings(posts[0]):
        bylines.read(blocks, [opening])
        if opening.author and opening.date:
            posts.insert(0, opening)
            break
    _mark_accepted(blocks, posts, declared.accepted_answer)
    return sections.of_thread(page, chances, posts)


def _is_head(blocks: Sequence[Block], post: Post) -> bool:
    """Whether it is only the head of a mail, in a table above the text."""
    return bylines.is_mail_field(blocks[post.blocks[0]]) and blocks[post.blocks[-1]].kind == "row"


def _keep_unsigned(blocks: Sequence[Block], posts: list[Post], *, hinted: bool) -> None:
    """Keep the text of what would be posts, if their authors could be made out."""
    timed = all(":" in post.date for post in posts)  # the entries of a list have only a day
    likely = [post for post in posts if post.date and post.body_element]
    max_above = MAX_OPENING if hinted else MIN_OPENING
    if not (hinted or timed):
        return
    if len(likely) >= max(2, MOST * len(posts)) and _main_text(blocks, posts)[0] <= max_above:
        for post in posts:
            for index in post.body:
                blocks[index].main = True


def _are_beside_text(blocks: Sequence[Block], posts: list[Post]) -> bool:
    """Whether they only lead to other pages, or are a list beside the page's real text."""
    _, below, within = _main_text(blocks, posts)
    return below > within + MIN_OPENING or _are_teasers(blocks, posts)


def _is_thread(
    blocks: Sequence[Block], posts: list[Post], url: str, *, sure: bool, hinted: bool
) -> bool:
    signed = sum(bool(post.author) for post in posts) >= MOST * len(posts)
    dated = sum(bool(post.date) for post in posts) >= MOST * len(posts)
    if sure:
        return signed or dated
    above, _, within = _main_text(blocks, posts)
    if not signed or _is_article(len(posts), above, within):
        return False
    # An article and its comments may share a wrapper, but not the element that holds the text.
    alike = all(post.body_element and post.author for post in posts[:2])
    alone = above < MIN_OPENING and alike
    if dated and (hinted or alone or _is_named(posts[0])):
        return True
    some_dated = any(post.date for post in posts)  # a folded reply may hide its date
    return some_dated and _are_by_members(blocks, posts, url)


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


def _are_teasers(blocks: Sequence[Block], posts: list[Post]) -> bool:
    """Whether each has a title of its own that leads to another page."""
    titles = set()
    for post in posts:
        linked = (blocks[i] for i in post.blocks if blocks[i].kind == "heading" and blocks[i].links)
        for heading in linked:
            title, target = heading.plain.removeprefix("Re: "), heading.links[0]
            elsewhere = "#" not in target and not members.is_profile(target)
            if elsewhere and len(title.split()) >= MIN_TITLE and not dates.find(title):
                titles.add(title)
                break
    return len(titles) >= max(2, MOST * len(posts))


def _is_named(post: Post) -> bool:
    """Whether the post, or an element around it, has a name that is not one for comments."""
    around = [post.element, *(e for e in post.element.ancestors if isinstance(e, Element))]
    names = " ".join(attributes.short(e, name) for e in around for name in ("class", "id"))
    return bool(_THREAD_NAME.search(names)) and "comment" not in names.lower()


def _are_by_members(blocks: Sequence[Block], posts: list[Post], url: str) -> bool:
    """Whether the authors have pages on the site. A blog's commenters link to their own sites."""
    site = _site(url)

    def is_member(target: str) -> bool:
        return _site(target) in ("", site) and members.is_profile(target)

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
