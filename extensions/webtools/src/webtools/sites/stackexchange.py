"""Stack Overflow and its sister sites: a question with its answers, from API 2.3."""

import re
import time
from html import unescape
from typing import Any

from webtools.base.errors import WebError
from webtools.document import Block, Document
from webtools.net.policy import Target
from webtools.sites import Get
from webtools.sites.sources import add_posts, line, parse, post, start, together

API = "https://api.stackexchange.com/2.3"
MAX_ANSWERS = 100  # the API's largest page

_POST = re.compile(r"https?://[^/]+/(questions|q|a)/(\d+)(?:/[^/?]*/(\d+))?(/(?!timeline)|\?|$)")
_quiet_until = 0.0  # the API bans a client that ignores its `backoff`


async def read(target: Target, get: Get) -> Document | None:
    if not (match := _POST.match(target.url)):
        return None
    site = re.sub(r"^www\.|(\.stackexchange)?\.com$", "", target.host)

    async def ask(path: str, options: str = "") -> list[Any]:
        return await _items(get, f"{API}/{path}?site={site}&filter=withbody{options}")

    number, linked = match[2], int(match[3] or 0)
    answers: list[Any] = []
    if match[1] == "a":
        answers = await ask(f"answers/{number}")
        number, linked = _only(answers)["question_id"], int(number)
    questions, best = await together(
        ask(f"questions/{int(number)}"),
        ask(f"questions/{int(number)}/answers", f"&sort=votes&order=desc&pagesize={MAX_ANSWERS}"),
    )
    question = _only(questions)
    by_id = {answer["answer_id"]: answer for answer in answers + best}
    missing = {linked, question.get("accepted_answer_id", 0)} - {0, *by_id}
    if missing and len(best) == MAX_ANSWERS:
        extra = await ask("answers/" + ";".join(str(int(number)) for number in sorted(missing)))
        by_id |= {answer["answer_id"]: answer for answer in extra}
    answers = sorted(
        by_id.values(),
        key=lambda a: (a["answer_id"] != linked, not a.get("is_accepted"), -a["score"]),
    )
    return await _thread(target, question, answers)


async def _items(get: Get, url: str) -> list[Any]:
    global _quiet_until
    if (wait := _quiet_until - time.monotonic()) > 0:
        raise WebError("blocked", f"Stack Exchange's API asked for a pause of {wait:.0f} seconds.")
    answer = parse(await get(url, {"Accept": "application/json"}), "Stack Exchange's API")
    if "backoff" in answer:
        _quiet_until = time.monotonic() + answer["backoff"]
    return list(answer["items"])


def _only(items: list[Any]) -> Any:
    if not items:
        raise WebError("http", "Stack Exchange's API has no such post; it may have been deleted.")
    return items[0]


async def _thread(target: Target, question: Any, answers: list[Any]) -> Document:
    count = question.get("answer_count", len(answers))
    closed = question.get("closed_reason")
    document = start(
        unescape(question["title"]),
        target.url,
        f"Answers: {count}",
        closed and f"Closed: {unescape(closed)}",
        question.get("tags") and f"Tags: {', '.join(question['tags'])}",
    )
    document.blocks += _post("Asked", ["question"], question)
    await add_posts(document, answers, _answer)
    if count > len(answers):
        document.notes.append(f"Only the best {len(answers)} of {count} answers were read.")
    document.notes.append("Comments on the posts were not read.")
    return document


def _answer(answer: Any) -> list[Block]:
    anchors = [str(answer["answer_id"]), f"answer-{answer['answer_id']}"]
    return _post("Accepted answer" if answer.get("is_accepted") else "Answer", anchors, answer)


def _post(what: str, anchors: list[str], item: Any) -> list[Block]:
    from webtools.formats.html import read_fragment

    author = unescape(item.get("owner", {}).get("display_name", "a deleted user"))
    created, edited = (_day(item.get(key)) for key in ("creation_date", "last_edit_date"))
    byline = line(
        f"{what} by {author}",
        f"score {item['score']}",
        created,
        edited not in ("", created) and f"edited {edited}",
        item.get("content_license", "CC BY-SA"),
    )
    return post(byline, anchors, read_fragment(item["body"]))


def _day(seconds: int | None) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds)) if seconds else ""
