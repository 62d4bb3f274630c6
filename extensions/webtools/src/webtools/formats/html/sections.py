"""Make a thread's posts its main content, each as a section under its author and date."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, takewhile

from webtools.base.patterns import pattern
from webtools.document import Block, syntax
from webtools.document.links import LINK
from webtools.formats.html import bylines, dates
from webtools.formats.html.bylines import Post
from webtools.formats.html.layout import Layout

POST_LEVEL = 2  # of a post's heading; those within its text go below it
LAST_LEVEL = 6
MIN_PROSE = 80  # characters
# Least chances of being content with which prose is kept, if it is no post's text and lies ...
BEFORE_POSTS = 0.1  # between the headline and the first post, as a question may
AMONG_POSTS = 0.8  # anywhere after that
MOSTLY_LINKS = 128  # of 255

_REPLY_NAMES = frozenset(b"comment reply answer message msg post".split())
_HEADING_MARKS = pattern("^#+ ", re.MULTILINE)


def of_thread(page: Layout, chances: Sequence[float], posts: list[Post]) -> list[Block]:
    """The page's blocks, with a heading added before each post."""
    blocks = page.originals
    _choose_beside_posts(page, chances, posts[0].blocks[0])
    _keep_opening_byline(page, posts[0].blocks[0])
    headings = {}
    joined: list[int] = []
    for post in posts:
        _keep_text(blocks, post)
        # A thread's title may lie within its first post, and is not that post's.
        above = [i for i in post.blocks if i < post.body[0] and page.places[i] == page.headline]
        start = above[-1] + 1 if above else post.blocks[0]
        for index in post.blocks:
            if index >= start and blocks[index].kind == "heading":
                blocks[index].level = min(blocks[index].level + POST_LEVEL, LAST_LEVEL)
        anchors, blocks[start].anchors = blocks[start].anchors, ()
        facts = [post.label] if post.label else [post.author, post.date]
        headings[start] = heading("Accepted answer" if post.accepted else "", *facts)
        headings[start].anchors = anchors
        # Those on a question that has answers mostly ask for details, which it then gains.
        if post is not posts[0] or len(posts) == 1:
            joined += _list_comments(blocks, post)
    _shorten_quotes([blocks[index] for post in posts for index in post.body])
    gone = set(joined)
    result = []
    for index, block in enumerate(blocks):
        if index in headings:
            result.append(headings[index])
        if index not in gone:
            result.append(block)
    return result


def heading(*facts: str) -> Block:
    return Block("heading", " · ".join(filter(None, facts)) or "Post", POST_LEVEL)


def keep_replies(page: Layout) -> None:
    """Keep what may be a reply, in a thread whose posts cannot be told apart.

    That is text in an element called a reply, and text that is marked up like the kept prose.
    """
    blocks, groups = page.originals, page.nesting.groups
    places = list(zip(blocks, page.places, strict=True))
    kept = {groups[at] for block, at in places if block.main and len(block.text) >= MIN_PROSE}
    named = [not _REPLY_NAMES.isdisjoint(words) for words in page.labels]
    depths = [0] * (len(page.blocks) + 1)
    for label, start, end in page.elements:
        if named[label] and start > page.headline:
            depths[start] += 1
            depths[end] -= 1
    in_reply = list(accumulate(depths))
    for block, at in places:
        if at > page.headline and page.linked[at] < MOSTLY_LINKS:
            block.main = block.main or groups[at] in kept or in_reply[at] > 0


def _list_comments(blocks: Sequence[Block], post: Post) -> list[int]:
    """Make each comment one item of a list. Return the blocks that were joined to others."""
    joined = []
    for number, comment in enumerate(post.comments):
        shown = [index for index in comment if not _is_control(blocks[index])]
        for index in shown:
            blocks[index].main = True
        prose = list(takewhile(lambda index: blocks[index].kind == "paragraph", shown))
        if not prose:
            continue
        lines = [blocks[index] for index in prose]
        item = lines[0]
        item.text = syntax("Comment: ") + " ".join(line.text for line in lines).replace("\n", " ")
        item.links = [target for line in lines for target in line.links]
        item.anchors = [name for line in lines for name in line.anchors]
        item.lead, item.tight = "- ", number > 0
        joined += prose[1:]
    return joined


def _is_control(block: Block) -> bool:
    """Whether a line of a comment is its score, or a button such as "Reply"."""
    if block.links and not LINK.sub("", block.text).strip():
        return not (bylines.names_someone(block) or dates.find(block.plain))
    return block.text.isdecimal()


def _choose_beside_posts(page: Layout, chances: Sequence[float], first: int) -> None:
    titled_above = page.titled and page.headline < page.places[first]
    for index, (block, place) in enumerate(zip(page.originals, page.places, strict=True)):
        if place == page.headline and block.kind == "heading" and block.level == 1:
            continue
        linked = page.linked[place] >= MOSTLY_LINKS
        prose = block.kind == "code" or (len(block.text) >= MIN_PROSE and not linked)
        if index >= first:
            block.main = block.main and prose and chances[place] > AMONG_POSTS
        elif (place < page.headline and titled_above) or (linked and block.lead):
            block.main = False  # a sidebar, or the trail of links that leads here
        elif prose and place > page.headline and chances[place] > BEFORE_POSTS:
            block.main = True


def _keep_opening_byline(page: Layout, first: int) -> None:
    """An opening post without an element of its own gets no heading, so its byline stays."""
    above = [page.originals[i] for i in range(first) if page.places[i] > page.headline]
    if any(block.main and len(block.text) >= MIN_PROSE for block in above):
        for block in above:
            if bylines.names_someone(block) and dates.find(block.plain[: dates.MAX_LINE]):
                block.main = True
                return


def _keep_text(blocks: Sequence[Block], post: Post) -> None:
    # Pages set posts as list items or quotes. That says nothing about the words in them.
    lines = (blocks[index] for index in post.blocks if blocks[index].kind == "paragraph")
    margin = min((len(line.lead) for line in lines), default=0)
    if post.body_element is not None and post.body_element.tag == "blockquote":
        margin += len("> ")
    for index in post.body:
        block = blocks[index]
        block.main = True
        block.lead = block.lead[margin:]
        if block.kind == "paragraph":  # so that no line of a post can pass for the next post
            block.text = _HEADING_MARKS.sub(lambda marks: syntax("\\") + marks[0], block.text)
    blocks[post.body[0]].tight = False


def _shorten_quotes(blocks: Sequence[Block]) -> None:
    """Keep only the first paragraph of a quote from an earlier post. It shows what is answered."""
    said: set[str] = set()
    seen: set[str] = set()  # also what only quotes hold, such as "Click to expand"
    shown = False  # whether the current quote has shown a paragraph already
    for block in blocks:
        if ">" not in block.lead:
            said.add(block.text)
            shown = False
        elif shown and block.text in seen:
            block.main = False
        else:
            shown = block.text in said
        seen.add(block.text)
