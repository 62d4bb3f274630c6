"""What a page declares about itself: its kind, its dates and its next page."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from turbohtml import Document, Element

from webtools.formats.html.dates import iso_day

# Types of schema.org.
_THREAD_TYPES = frozenset(("DiscussionForumPosting", "QAPage"))
_ARTICLE_TYPES = ("Article", "BlogPosting", "Recipe", "Product")  # also NewsArticle and the like
_PART_TYPES = ("Comment", "Review", "Object", "WebSite")  # whose dates are not the page's
# Names in JSON-LD, microdata, Open Graph and Dublin Core, the most exact first.
_PUBLISHED = (
    *("datepublished", "article:published_time", "citation_publication_date"),
    *("dcterms.issued", "dc.date.issued", "datecreated", "dcterms.created"),
    *("dcterms.date", "dc.date", "pubdate", "date"),
)
_UPDATED = (
    *("datemodified", "article:modified_time", "og:updated_time", "dcterms.modified"),
    *("last-modified", "last-updated", "ms.date"),
)


class Declared(NamedTuple):
    thread: bool
    article: bool
    published: str  # as 2014-03-02, or empty
    updated: str
    accepted_answer: str  # the start of its text, as HTML
    canonical_url: str
    next_url: str  # the next page, chapter or article


def declared(tree: Document) -> Declared:
    """Read the page's declarations. Its head and its scripts must still be in the tree."""
    values: dict[str, str] = {}
    types: set[str] = set()
    things: list[dict[str, Any]] = []
    links: dict[str, str] = {}
    for element in tree.select("meta, script[type], [itemtype], [rel~=next i], [rel=canonical]"):
        if element.tag == "script":
            things += _things(element)
        elif element.tag == "meta":
            if name := element.attr("property") or element.attr("name"):
                values.setdefault(name.lower(), element.attr("content") or "")
        elif itemtype := element.attr("itemtype"):
            types.add(itemtype.rpartition("/")[2])
        elif target := element.attr("href"):
            for relation in (element.attr("rel") or "").lower().split():
                links.setdefault(relation, target)
    accepted = ""
    for thing in things:
        types.update(name for name in _listed(thing.get("@type")) if isinstance(name, str))
        for name in "datePublished", "dateCreated", "dateModified":
            if name in thing and not str(thing.get("@type")).endswith(_PART_TYPES):
                values.setdefault(name.lower(), str(thing[name]))
        for answer in _listed(thing.get("acceptedAnswer")):
            accepted = str(answer.get("text", "")) if isinstance(answer, dict) else ""
    if types:
        values = _microdata_dates(tree) | values
    article = "article:published_time" in values or any(t.endswith(_ARTICLE_TYPES) for t in types)
    return Declared(
        thread=not _THREAD_TYPES.isdisjoint(types),
        article=article,
        published=_first_day(values, _PUBLISHED),
        updated=_first_day(values, _UPDATED),
        accepted_answer=accepted,
        canonical_url=links.get("canonical", ""),
        next_url=links.get("next", ""),
    )


def _first_day(values: dict[str, str], names: tuple[str, ...]) -> str:
    return next(filter(None, (iso_day(values[name]) for name in names if name in values)), "")


def _microdata_dates(tree: Document) -> dict[str, str]:
    """The dates of the page's own item. Several different ones belong to the items of a list."""
    days: dict[str, set[str]] = {}
    for element in tree.select("[itemprop^=date]"):
        if not element.closest("[itemtype$=Comment], [itemtype$=Review], [itemtype$=Answer]"):
            value = element.attr("content") or element.attr("datetime") or element.text
            for name in (element.attr("itemprop") or "").lower().split():
                days.setdefault(name, set()).add(iso_day(value))
    return {name: found.pop() for name, found in days.items() if len(found) == 1}


def _things(script: Element) -> list[dict[str, Any]]:
    """What a JSON-LD script says that the page is, without what the page only mentions."""
    if script.attr("type") != "application/ld+json":
        return []
    try:
        things = _listed(json.loads(script.text, strict=False))
    except (ValueError, RecursionError):
        return []
    for key in "@graph", "mainEntity":
        things += [inner for t in things if isinstance(t, dict) for inner in _listed(t.get(key))]
    return [thing for thing in things if isinstance(thing, dict)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
