"""The pages that a missing one may have meant. They are offered, and never opened in its place."""

import json
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import quote, unquote

from webtools.base.errors import WebError
from webtools.base.store import Cache
from webtools.base.text import MAX_TITLE, one_line
from webtools.conversion.parcels import Parcel
from webtools.net.policy import Target, parse
from webtools.pages.visit import Visit
from webtools.reading.words import split_words
from webtools.search.likeness import likeness
from webtools.search.site import jobs, scope
from webtools.search.site.crawl import Crawl
from webtools.search.site.discovery import Discovery
from webtools.search.site.kept import Sites
from webtools.search.site.leads import best_leads
from webtools.sites import github, sources
from webtools.sites.github import api

MAX_SUGGESTIONS = 5
SECONDS = 5  # the most that looking for them adds to a call
TREE_SECONDS = 15 * 60
CLOSE_NAME = 0.45  # a name that is less alike than this is no reason to offer a page
KIN_NAME, CLOSE_PATH = 0.2, 0.35  # a renamed file keeps a part of its name, and its place
LEAST_SHARE = 0.5  # of the best suggestion's score
TOPICS = 5  # pages that the catalogue favours for the name's words
TOPIC_WEIGHT = 0.3  # of what the catalogue says about a page, beside the likeness of its path


class Suggested(NamedTuple):
    title: str
    url: str


async def suggest(target: Target, visit: Visit, sites: Sites, cache: Cache) -> list[Suggested]:
    """The best first; none if nothing is close, or if they cannot be found in time."""
    with suppress(WebError), sources.known_form():
        async with visit.deadline(min(SECONDS, visit.settings.timeout)):
            if github.URL.match(target.url):
                visit.public_only = True
                async with sites.turn(api.API):
                    return await _in_repository(target, visit, cache)
            crawl = Crawl(visit)
            async with sites.turn(target.url):
                site = await Discovery(crawl, sites).site_above(target.url)
            visit.public_only = crawl.visit.public_only
            return await visit.run(closest_pages, site.catalogue, target.url)
    return []


async def _in_repository(target: Target, visit: Visit, cache: Cache) -> list[Suggested]:
    name, rest = github.locate(target) or ("", [])
    if target.host != "raw.githubusercontent.com":
        rest = rest[1:] if rest[:1] in (["blob"], ["tree"], ["raw"]) else []
    if rest[:1] == ["refs"]:
        rest = rest[2:]
    if not rest:
        return []
    ref, path = rest[0], unquote("/".join(rest[1:]))

    async def get(request: str) -> bytes:
        """Empty if there is no such thing, which is worth keeping too."""
        visit.rules.check_lists(parse(api.API))
        key = f"github {name}{request} token={visit.settings.github_token[-4:]}"
        if (body := cache.get(key)) is None:
            reply = await api.call(visit, f"{api.API}/repos/{name}{request}")
            found = reply.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY)
            body = sources.succeeded(reply, api.SERVICE).body if found else b""
            cache.put(key, body, TREE_SECONDS)
        return body

    tree = await get(f"/git/trees/{ref}?recursive=1")
    if not tree:  # a wrong branch, such as master for main
        about = json.loads(await get("") or "{}")
        ref = quote(about.get("default_branch", "HEAD"))
        tree = await get(f"/git/trees/{ref}?recursive=1")
    if not tree:
        return []
    site = f"https://github.com/{name}"
    if not path:
        return [Suggested(f"{name} at {unquote(ref)}", f"{site}/tree/{ref}")]
    found = await visit.run(closest_files, tree, path)
    return [Suggested(each, f"{site}/{kind}/{ref}/{quote(each)}") for kind, each in found]


def closest_files(tree: bytes, wanted: str) -> list[tuple[str, str]]:
    """A job: the kind (blob or tree) and the path of the closest entries in GitHub's tree."""
    is_file = "." in wanted.rpartition("/")[2]
    kinds = {
        entry["path"]: entry["type"]
        for entry in json.loads(tree)["tree"]
        if entry["type"] == "blob" or (entry["type"] == "tree" and not is_file)
    }
    if wanted in kinds:  # only the branch was wrong
        return [(kinds[wanted], wanted)]
    alike = likeness(wanted, list(kinds), suffixes=True)
    scores = {
        path: each.score
        for path, each in zip(kinds, alike, strict=True)
        if each.by_name >= CLOSE_NAME or (each.by_name >= KIN_NAME and each.score >= CLOSE_PATH)
    }
    return [(kinds[path], path) for path in _best(scores)]


def closest_pages(parcel: Parcel, url: str) -> list[Suggested]:
    """A job: the catalogue's pages whose path is like the missing one's, or that it describes."""
    catalogue = jobs.unpack(parcel)
    base = catalogue.base
    wanted = scope.path_below(url, base)
    words = " ".join(split_words(wanted.rpartition("/")[2]))
    topics = {lead.url: lead.score for lead in best_leads([catalogue], words, base, TOPICS)}
    described = catalogue.pages_with_all(words) & topics.keys()
    paths = [scope.path_below(page, base) for page in catalogue.urls]
    alike = likeness(wanted, paths, catalogue.titles)
    scores = {
        page: each.score + TOPIC_WEIGHT * topics.get(page, 0)
        for page, each in zip(catalogue.urls, alike, strict=True)
        if page != url and (each.by_name >= CLOSE_NAME or page in described)
    }
    titles = dict(zip(catalogue.urls, catalogue.titles, strict=True))
    return [
        Suggested(one_line(titles[page] or _name(page), MAX_TITLE), page) for page in _best(scores)
    ]


def _name(url: str) -> str:
    return unquote(scope.page_key(url).rpartition("/")[2])


def _best(scores: dict[str, float]) -> list[str]:
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)[:MAX_SUGGESTIONS]
    return [each for each in ranked if scores[each] >= LEAST_SHARE * scores[ranked[0]]]
