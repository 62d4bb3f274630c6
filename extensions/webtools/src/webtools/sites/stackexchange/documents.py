"""A question and its answers as a document. These functions run in a reader."""

from collections import defaultdict
from html import unescape
from typing import Any

from webtools.document import Block, Document, link
from webtools.formats.html import read_fragment
from webtools.sites.posts import add_posts, line, post, start
from webtools.sites.stackexchange.api import day


def thread(
    url: str, question: Any, answers: list[Any], comments: list[Any], notes: list[str]
) -> Document:
    count = question.get("answer_count", len(answers))
    closed = question.get("closed_reason")
    document = start(
        unescape(question["title"]),
        url,
        f"Answers: {count}",
        closed and f"Closed: {unescape(closed)}",
        question.get("tags") and f"Tags: {', '.join(question['tags'])}",
    )
    for original in question.get("closed_details", {}).get("original_questions", ()):
        words = f"Duplicate of: {link(line(unescape(original['title'])))}"
        target = f"/questions/{int(original['question_id'])}"
        document.blocks.append(Block("paragraph", words, links=[target]))

    by_post: dict[int, list[Any]] = defaultdict(list)
    for comment in sorted(comments, key=lambda comment: comment.get("creation_date", 0)):
        by_post[comment["post_id"]].append(comment)

    def answer(item: Any) -> list[Block]:
        number = item["answer_id"]
        what = "Accepted answer" if item.get("is_accepted") else "Answer"
        return _post(what, [str(number), f"answer-{number}"], item) + _comments(by_post[number])

    document.blocks += _post("Asked", ["question"], question)
    document.blocks += _comments(by_post[question.get("question_id")])
    add_posts(document, answers, answer)
    if count > len(answers):
        document.notes.append(f"Only the best {len(answers)} of {count} answers were read.")
    document.notes += notes
    return document


def _comments(comments: list[Any]) -> list[Block]:
    """One list item each. A comment has only inline markup, so it cannot start another."""
    items: list[Block] = []
    for comment in comments:
        body = [block for block in read_fragment(comment["body"]) if block.kind == "paragraph"]
        score = comment.get("score") and f"score {comment['score']}"
        byline = line(f"Comment by {_author(comment)}", score, day(comment.get("creation_date")))
        words = " ".join(block.text.replace("\n", " ") for block in body)
        links = [target for block in body for target in block.links]
        anchors = [f"comment{comment.get('comment_id')}_{comment['post_id']}"]
        item = Block("paragraph", f"{byline}: {words}", lead="- ", links=links, anchors=anchors)
        item.tight = bool(items)
        items.append(item)
    return items


def _author(item: Any) -> str:
    return unescape(item.get("owner", {}).get("display_name", "a deleted user"))


def _post(what: str, anchors: list[str], item: Any) -> list[Block]:
    created, edited = (day(item.get(key)) for key in ("creation_date", "last_edit_date"))
    byline = line(
        f"{what} by {_author(item)}",
        f"score {item['score']}",
        created,
        edited not in ("", created) and f"edited {edited}",
        item.get("content_license", "CC BY-SA"),
    )
    return post(byline, anchors, read_fragment(item["body"]))
