"""Discourse sends a browser its posts as JSON, for a script to draw. Draw them here."""

from __future__ import annotations

import json
from typing import Any

from turbohtml import Document, Element

_REGULAR_POST = 1  # the other types are events, such as "closed"


def draw_posts(tree: Document) -> None:
    """Add the preloaded posts to a page that shows none, marked up as schema.org has it."""
    holder = tree.select_one("#data-preloaded")
    body = tree.select_one("body") if holder else None
    if not holder or not body or tree.select_one("[itemprop=text], .cooked"):
        return
    try:
        preloaded = json.loads(holder.attr("data-preloaded") or holder.text)
        for key, value in preloaded.items():
            if key.removeprefix("topic_").isdecimal():
                body.append(_topic(json.loads(value)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return  # not Discourse's data after all, so the page is read as it stands


def _topic(topic: dict[str, Any]) -> Element:
    main = Element("main", {"itemtype": "https://schema.org/DiscussionForumPosting"})
    main.append(_with_text("h1", topic["title"]))
    posts = topic["post_stream"]["posts"]
    for post in posts:
        if post.get("post_type", _REGULAR_POST) == _REGULAR_POST and not post.get("hidden"):
            main.append(_post(post))
    stream = topic["post_stream"].get("stream") or []  # the ids of all the topic's posts
    if stream and posts[-1]["id"] != stream[-1]:
        page = (stream.index(posts[-1]["id"]) + 1) // (topic.get("chunk_size") or len(posts)) + 1
        main.append(Element("link", {"rel": "next", "href": f"?page={page}"}))
    return main


def _post(post: dict[str, Any]) -> Element:
    attributes = {"itemtype": "https://schema.org/Comment", "id": f"post_{post['post_number']}"}
    if post.get("accepted_answer"):
        attributes["itemprop"] = "acceptedAnswer"
    article = Element("article", attributes)
    byline = Element("p")
    byline.append(_with_text("b", f"{post['username']} ", itemprop="author"))
    byline.append(_with_text("time", post["created_at"][:10]))
    article.append(byline)
    text = Element("div", {"itemprop": "text"})
    text.set_inner_html(post["cooked"])  # parsed alone, so that it cannot reach past its post
    article.append(text)
    return article


def _with_text(tag: str, text: str, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.set_text(text)
    return element
