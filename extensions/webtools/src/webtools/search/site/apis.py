"""Searches of a GitHub repository's issues, and of a Stack Exchange site's questions."""

import re
import time
from collections.abc import Awaitable, Callable
from html import unescape
from http import HTTPStatus
from itertools import zip_longest
from typing import Any
from urllib.parse import urlencode

from webtools.base.errors import WebError
from webtools.base.text import MAX_TITLE, one_line
from webtools.net.policy import Target, parse
from webtools.pages.visit import Visit
from webtools.reading import split_phrasings
from webtools.reading.words import STOP_WORDS
from webtools.search.provider import Hit, Query, fit
from webtools.search.searcher import Answer
from webtools.sites import github, sources, stackexchange
from webtools.sites.github import api
from webtools.sites.stackexchange.api import Api, day

MAX_PHRASINGS = 3  # each may cost a request, and GitHub allows ten a minute
MAX_QUERY = 200  # GitHub takes 256 characters
MAX_SNIPPET = 300

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_TAG = re.compile(r"<[^<>]*>")


async def search(target: Target, query: Query, visit: Visit) -> Answer | None:
    """None if the site is none of these."""
    if (place := github.locate(target)) and place[1][:1] not in (["wiki"], ["discussions"]):
        name = place[0]
        hits, notes = await _phrasings(query, lambda words: _issues(name, words, query, visit))
        where = f"the issues and pull requests of {name}; its code was not searched"
        provider = "github"
    elif stackexchange.URL.match(target.url):
        hits, notes = await _phrasings(query, lambda words: _questions(target, words, query, visit))
        where, provider = f"the questions and answers of {target.host}", "stackexchange"
    else:
        return None
    hits = [hit for hit in hits if visit.rules.lists_allow(hit.url)]
    return Answer(hits[: query.max_results], provider, notes, where=where)


async def _phrasings(
    query: Query, ask: Callable[[str], Awaitable[list[Hit]]]
) -> tuple[list[Hit], list[str]]:
    """The hits of each phrasing in turn."""
    lists: list[list[Hit]] = []
    phrasings = split_phrasings(query.text)
    notes = []
    if len(phrasings) > MAX_PHRASINGS:
        notes.append(f"Only the first {MAX_PHRASINGS} phrasings were searched.")
    for phrasing in phrasings[:MAX_PHRASINGS]:
        try:
            with sources.known_form():
                lists.append(await ask(fit(_keywords(phrasing), MAX_QUERY)[0]))
        except WebError as error:
            if not lists:
                raise
            notes.append(f"Later phrasings were not searched. {error}")
            break
    in_turn = (hit for turn in zip_longest(*lists) for hit in turn if hit)
    return list({hit.url: hit for hit in in_turn}.values()), notes


def _keywords(phrasing: str) -> str:
    """Both services want every word, so a question's small words would lose hits."""
    words = re.findall(r'"[^"]*"|\S+', phrasing.rstrip("?"))
    return " ".join(word for word in words if word.lower() not in STOP_WORDS) or phrasing


async def _issues(name: str, words: str, query: Query, visit: Visit) -> list[Hit]:
    words = re.sub(r"(?i)\b(repo|org|user):", r"\1 ", words)  # each would widen the search
    terms = f"{words} repo:{name}"
    if query.recency:
        terms += f" updated:>={day(_since(query))}"

    async def ask(more: str) -> Any:
        options = urlencode({"q": terms + more, "per_page": query.max_results})
        return await api.call(visit, f"{api.API}/search/issues?{options}")

    replies = [await ask("")]
    # With some tokens, a search has to say which of the two kinds it wants.
    if replies[0].status == HTTPStatus.UNPROCESSABLE_ENTITY and b"is:issue" in replies[0].body:
        replies = [await ask(" is:issue"), await ask(" is:pull-request")]
    lists = [sources.parse(reply, api.SERVICE)["items"] for reply in replies]
    return [_issue_hit(item) for turn in zip_longest(*lists) for item in turn if item]


def _issue_hit(item: Any) -> Hit:
    pull = item.get("pull_request")
    kind = "Issue" if pull is None else "Pull request"
    state = "merged" if pull and pull.get("merged_at") else item["state"]
    facts = f"{kind} #{item['number']}, {state}, comments: {item.get('comments', 0)}."
    snippet = one_line(f"{facts} {(item.get('body') or '')[:2000]}", MAX_SNIPPET)
    date = str(item.get("created_at") or "")[:10]
    return Hit(one_line(item["title"], MAX_TITLE), parse(item["html_url"]).href, snippet, date)


async def _questions(target: Target, words: str, query: Query, visit: Visit) -> list[Hit]:
    options: dict[str, object] = {"q": words, "sort": "relevance", "order": "desc"}
    if query.recency:
        options["fromdate"] = _since(query)
    items = await Api(visit, target.host).items(
        "search/excerpts", "default", pagesize=2 * query.max_results, **options
    )
    hits: dict[int, Hit] = {}  # a question may be found through several of its answers
    for item in items:
        number = int(item["question_id"])
        excerpt = unescape(_TAG.sub("", item.get("excerpt", "")))
        snippet = one_line(f"Score {item.get('score', 0)}. {excerpt}", MAX_SNIPPET)
        title = one_line(unescape(item["title"]), MAX_TITLE)
        url = f"https://{target.host}/questions/{number}"
        date = day(item.get("creation_date"))
        hits.setdefault(number, Hit(title, url, snippet, date))
    return list(hits.values())


def _since(query: Query) -> int:
    return int(time.time()) - _DAYS[query.recency] * 86_400
