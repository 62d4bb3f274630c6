"""Stack Overflow and its sister sites: a question with its answers and comments."""

import re
from typing import Any

from webtools.base.errors import WebError
from webtools.net.policy import Target
from webtools.sites.sources import Caller, Source, draft, together
from webtools.sites.stackexchange.api import SERVICE, Api

URL = re.compile(
    r"https?://(?!(api|chat|data|area51)\.)([\w-]+\.)*"
    r"((stackoverflow|stackexchange|superuser|serverfault|askubuntu|stackapps)\.com"
    r"|mathoverflow\.net)\.?/"
)
MAX_ANSWERS = 100  # the API's largest page
MAX_COMMENTS = 100
MAX_IDS = 100  # in one request

_POST = re.compile(r"https?://[^/]+/(questions|q|a)/(\d+)(?:/[^/?]*/(\d+))?(/(?!timeline)|\?|$)")
_ORIGINAL_FIELDS = [
    "question.closed_details",
    "closed_details.original_questions",
    "original_question.question_id",
    "original_question.title",
]


async def read(target: Target, caller: Caller) -> Source | None:
    if not (match := _POST.match(target.url)):
        return None
    from webtools.sites.stackexchange import documents

    api = Api(caller, target.host)
    number, linked = int(match[2]), int(match[3] or 0)
    known: list[Any] = []
    if match[1] == "a":
        known = await api.items(f"answers/{number}")
        number, linked = int(_only(known)["question_id"]), number
    questions, best = await together(
        api.items(f"questions/{number}"),
        api.items(f"questions/{number}/answers", sort="votes", order="desc", pagesize=MAX_ANSWERS),
    )
    question = _only(questions)
    by_id = {answer["answer_id"]: answer for answer in known + best}
    missing = {linked, question.get("accepted_answer_id", 0)} - {0, *by_id}
    if missing and len(best) == MAX_ANSWERS:
        extra = await api.items(f"answers/{_ids(sorted(missing))}")
        by_id |= {answer["answer_id"]: answer for answer in extra}
    answers = sorted(
        by_id.values(),
        key=lambda a: (a["answer_id"] != linked, not a.get("is_accepted"), -a["score"]),
    )
    notes: list[str] = []
    posts = [number, *(answer["answer_id"] for answer in answers)]
    comments, _ = await together(
        _comments(api, posts, notes), _add_original(api, number, question, notes)
    )
    return draft(documents.thread, target.url, question, answers, comments, notes)


async def _comments(api: Api, posts: list[int], notes: list[str]) -> list[Any]:
    path = f"posts/{_ids(posts[:MAX_IDS])}/comments"
    try:
        answer = await api.ask(path, sort="votes", order="desc", pagesize=MAX_COMMENTS)
    except WebError as error:
        notes.append(f"Comments on the posts were not read. {error}")
        return []
    if answer.get("has_more") or len(posts) > MAX_IDS:
        notes.append(f"Only the {MAX_COMMENTS} comments with the highest scores were read.")
    return list(answer["items"])


async def _add_original(api: Api, number: int, question: Any, notes: list[str]) -> None:
    """A duplicate's original is in a field that no built-in filter has."""
    is_duplicate = "duplicate" in question.get("closed_reason", "").lower()
    if not is_duplicate or "closed_details" in question:
        return
    try:
        form = await api.make_filter(_ORIGINAL_FIELDS)
        again = _only(await api.items(f"questions/{number}", form))
        question["closed_details"] = again.get("closed_details", {})
    except WebError as error:
        notes.append(f"The question that this one duplicates was not looked up. {error}")


def _ids(numbers: list[int]) -> str:
    return ";".join(str(int(number)) for number in numbers)


def _only(items: list[Any]) -> Any:
    if not items:
        raise WebError("http", f"{SERVICE} has no such post; it may have been deleted.")
    return items[0]
