"""Make a thread's posts its main content, each as a section under its author and date."""

from __future__ import annotations

import re
from collections.abc import Sequence

from webtools.document import Block, syntax
from webtools.formats.html.bylines import Post
from webtools.formats.html.layout import Layout

POST_LEVEL = 2  # of a post's heading; those within its text go below it
LAST_LEVEL = 6
MIN_PROSE = 80  # characters
# Least chances of being content with which prose is kept, if it is no post's text and lies ...
BEFORE_POSTS = 0.1  # between the headline and the first post, as a question may
AMONG_POSTS = 0.8  # anywhere after that
MOSTLY_LINKS = 128  # of 255

_HEADING_MARKS = re.compile("^#+ ", re.MULTILINE)


def of_thread(page: Layout, chances: Sequence[float], posts: list[Post]) -> list[Block]:
    """The page's blocks, with a heading added before each post."""
    blocks = page.originals
    _choose_beside_posts(page, chances, posts[0].blocks[0])
    headings = {}
    for post in posts:
        _keep_text(blocks, post)
        # A thread's title may lie within its first post, and is not that post's.
        above = [i for i in post.blocks if i < post.body[0] and page.places[i] == page.headline]
        start = above[-1] + 1 if above else post.blocks[0]
        for index in post.blocks:
            if index >= start and blocks[index].kind == "heading":
                blocks[index].level = min(blocks[index].level + POST_LEVEL, LAST_LEVEL)
        anchors, blocks[start].anchors = blocks[start].anchors, ()
        headings[start] = Block("heading", _heading(post), POST_LEVEL, anchors=anchors)
    _shorten_quotes([blocks[index] for post in posts for index in post.body])
    result = []
    for index, block in enumerate(blocks):
        if index in headings:
            result.append(headings[index])
        result.append(block)
    return result


def _heading(post: Post) -> str:
    facts = ("Accepted answer" if post.accepted else "", post.author, post.date)
    return " · ".join(filter(None, facts)) or "Post"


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
