"""The search indexes that manuals publish for their search boxes. They are parsed, never run."""

import json
import re
from collections.abc import Callable
from html import unescape
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin

from webtools.search.site.catalogue import Catalogue

_INTRODUCTION_CHARS = 500
_TAG = re.compile(r"<[^<>]*>")
_STRING_OR_BARE_KEY = re.compile(r'"(?:[^"\\]|\\.)*+"|(?<=[{,])([\w$]+)(?=:)')


class Index(NamedTuple):
    """Where a page says that its manual's index is."""

    maker: str
    root: str  # the manual's top folder
    url: str
    suffix: str = ".html"  # of Sphinx's pages


def find(markup: str, url: str) -> Index | None:
    """The index that the markers in a page's HTML lead to."""
    for finder in (_find_sphinx, _find_mkdocs, _find_mdbook):
        if index := finder(markup, url):
            return index
    return None


def read(index: Index, text: str) -> Catalogue:
    """Raises ValueError, LookupError, TypeError or AttributeError for a file of another form."""
    catalogue = Catalogue(index.root)
    _READERS[index.maker](catalogue, index, text)
    return catalogue.finish()


def _first(markup: str, *patterns: str) -> str | None:
    matches = (re.search(pattern, markup) for pattern in patterns)
    return next((unescape(match[1]) for match in matches if match), None)


def _root(url: str, path: str) -> str:
    return urljoin(url, (path.rstrip("/") or ".") + "/") if path != "/" else urljoin(url, "/")


def _find_sphinx(markup: str, url: str) -> Index | None:
    search_page = _first(markup, r'<link rel="search"[^>]{0,200}? href="([^"]*search(?:\.html|/))"')
    path = _first(
        markup,
        r'data-(?:content|url)_root="([^"#]*)"',
        r'src="([^"]{0,200})_static/(?:documentation_options|doctools)\.js',
    )
    if path is None and search_page:
        path = search_page.rpartition("search")[0]
    if path is None and re.search(r'name="generator" content="(Sphinx|Docutils)', markup):
        path = ""
    if path is None:
        return None
    root = _root(url, path)
    suffix = "/" if search_page and search_page.endswith("/") else ".html"
    return Index("Sphinx", root, f"{root}searchindex.js", suffix)


def _find_mkdocs(markup: str, url: str) -> Index | None:
    path = _first(
        markup,
        r'id="?__config"?[^>]{0,80}>[^<]{0,2000}?"base":\s*"([^"]*)"',
        r"""\bbase_url\s*=\s*["']([^"']*)["']""",
        r'src="([^"]{0,200})search/main\.js"',
    )
    if path is None or not re.search(r"__config|search/main\.js|[Mm]k[Dd]ocs", markup):
        return None
    root = _root(url, path)
    name = "search.json" if re.search('content="zensical', markup) else "search/search_index.json"
    return Index("MkDocs", root, root + name)


def _find_mdbook(markup: str, url: str) -> Index | None:
    path = _first(markup, r'\bpath_to_root\s*=\s*"([^"]*)"')
    if path is None:
        return None
    root = _root(url, path)
    file = _first(markup, r'path_to_searchindex_js\s*=\s*"([^"]+)"')
    return Index("mdBook", root, urljoin(url, file) if file else f"{root}searchindex.js")


def _read_sphinx(catalogue: Catalogue, index: Index, text: str) -> None:
    source = text[text.index("(") + 1 : text.rindex(")")]
    if not source.startswith('{"'):  # older versions leave keys without quotes
        source = _STRING_OR_BARE_KEY.sub(lambda m: f'"{m[1]}"' if m[1] else m[0], source)
    data = json.loads(source)
    pages = []
    for name, title in zip(data["docnames"], data["titles"], strict=True):
        path = quote(name) + index.suffix
        if index.suffix == "/":
            path = re.sub(r"(^|/)index/$", r"\1", path)
        pages.append(catalogue.page(index.root + path, _plain(title)))
        if pages[-1] is not None:
            catalogue.add_to(pages[-1], _plain(title))

    def add(number: int, heading: str, fragment: str | None) -> None:
        if (page := pages[number]) is not None:
            catalogue.add_to(page, heading, fragment=fragment or "")

    for heading, places in (
        *data.get("alltitles", {}).items(),
        *data.get("indexentries", {}).items(),
    ):
        for number, fragment, *_ in places:
            add(number, heading, fragment)
    for prefix, objects in data.get("objects", {}).items():
        if isinstance(objects, dict):  # before version 4.3
            objects = [[*facts, name] for name, facts in objects.items()]
        for number, _, _, fragment, name in objects:
            full_name = f"{prefix}.{name}" if prefix else name
            add(number, full_name, full_name if fragment in ("", "-") else fragment)
    for word_list in (data["terms"], data.get("titleterms", {})):
        for stem, found in word_list.items():
            numbers = [pages[number] for number in (found if isinstance(found, list) else [found])]
            listed = " ".join(str(number) for number in numbers if number is not None)
            key = stem.lower()
            catalogue.word_lists[key] = f"{catalogue.word_lists.get(key, '')} {listed}"


def _read_mkdocs(catalogue: Catalogue, index: Index, text: str) -> None:
    data = json.loads(text)
    entries = data.get("docs") or data["items"]
    with_sections = {
        each["location"].partition("#")[0] for each in entries if "#" in each["location"]
    }
    for entry in entries:
        location, words = entry["location"], entry.get("text", "")
        if location in with_sections:  # plain MkDocs gives the page's whole text here once more
            words = words[:_INTRODUCTION_CHARS]
        catalogue.add(urljoin(index.root, location), _plain(entry["title"]), _plain(words))


def _read_mdbook(catalogue: Catalogue, index: Index, text: str) -> None:
    source = text[text.index("{") : text.rindex("}") + 1]
    if "JSON.parse('" in text[: text.index("{")]:
        source = re.sub(r"\\([\\'])", r"\1", source)
    data: Any = json.loads(source)
    for number, entry in data["index"]["documentStore"]["docs"].items():
        url = urljoin(index.root, data["doc_urls"][int(number)])
        catalogue.page(url, entry["title"])
        catalogue.add(url, entry["title"], f"{entry.get('breadcrumbs', '')} {entry['body']}")


def _plain(markup: str) -> str:
    return unescape(_TAG.sub(" ", markup))


_READERS: dict[str, Callable[[Catalogue, Index, str], None]] = {
    "Sphinx": _read_sphinx,
    "MkDocs": _read_mkdocs,
    "mdBook": _read_mdbook,
}
