"""Which file a page only displays. Its scripts are read, and never run."""

import json
import re
from contextlib import suppress
from itertools import islice
from urllib.parse import parse_qs, urlsplit

import ada_url
import turbohtml

from webtools.formats import docsify, literals
from webtools.formats.html import walls
from webtools.formats.source import Source, Unread

MAX_SCRIPTS = 3  # files in which to look for a viewer's settings

_OPENAPI_ELEMENTS = "#swagger-ui, redoc, rapi-doc, rapi-doc-mini, elements-api, #api-reference"
_OPENAPI_ATTRIBUTES = ("spec-url", "data-url", "apidescriptionurl")
_OPENAPI_CALL = re.compile(r"SwaggerUI(?:Bundle)?\s*\(|Redoc\.init\s*\(|createApiReference\s*\(")
_OPENAPI_LIBRARY = re.compile(r"swagger-ui|redoc|rapidoc|@scalar/", re.IGNORECASE)
_REDOC_CALL = re.compile(r"Redoc\.init\s*\(\s*")
# Swagger UI's samples, which many servers leave in place and override.
_SAMPLE = re.compile(r"https?://petstore\d*\.swagger\.io/")
_IS_SPEC = re.compile(r"""(?:^|[{,])[ \t]*["']?(?:openapi|swagger)["']?\s*:\s*["']?\d""", re.M)
_LIBRARY_FILE = re.compile(r"bundle|preset|standalone|\.min\.|-min\.|jquery|swagger-ui\.js")
_CONTENT_FRAME = re.compile(r"main|content|body|class", re.IGNORECASE)
_UNSEEN_FRAME = (
    "[hidden], [width='0'], [width='1'], [height='0'], [height='1'],"
    "[style*='display:none'], [style*='display: none']"
)


def find(html: str, url: str, fragment: str, fetched: str | None = None) -> Source | Unread | None:
    """The source of a thin page. After an `Unread`, ask again with the `fetched` scripts' text."""
    tree = turbohtml.parse(html, positions=False)
    base = next((_join(url, e.attr("href")) for e in tree.select("base[href]")), "") or url
    inline = [script.text for script in tree.select("script:not([src])")]
    code = literals.without_comments("\n".join([*inline, fetched or ""]))
    files = [_join(base, script.attr("src")) for script in tree.select("script[src]")]

    if "$docsify" in code:
        return Source("docsify", route=docsify.Site.of(code, url).locate(fragment))
    uses_docsify = any("docsify" in file.rpartition("/")[2] for file in files)
    uses_openapi = bool(
        tree.select_one(_OPENAPI_ELEMENTS)
        or _OPENAPI_CALL.search(code)
        or any(map(_OPENAPI_LIBRARY.search, files))
    )
    if uses_openapi and (source := _in_attributes(tree, base) or in_settings(code, base)):
        return source
    if uses_docsify or uses_openapi:
        own = [file for file in files if _may_hold_settings(file, url)]
        if own and fetched is None:
            return Unread(tuple(own[-MAX_SCRIPTS:]))
        return None
    return _markdown(tree, base) or _only_frame(tree, base)


def in_settings(code: str, base: str) -> Source | None:
    """The OpenAPI description that a viewer's settings name, in a script or in JSON."""
    for start in literals.places(code, "swaggerDoc|spec|content"):
        with suppress(ValueError, RecursionError):
            text = code[start : json.JSONDecoder().raw_decode(code, start)[1]]
            if text.startswith("{") and is_spec(text):
                return Source("openapi", text=text)
        break  # only the first, so that the cost cannot grow with their number
    if settings := _join(base, literals.setting(code, "configUrl")):
        return Source("openapi settings", settings)

    # Before the viewer's own call, a `url` may be another script's.
    call = _OPENAPI_CALL.search(code)
    urls = (call and _urls(code, call.start(), base)) or _urls(code, 0, base)
    own = [url for url in urls if not _SAMPLE.match(url) or _SAMPLE.match(base)]
    if not own:
        return None
    chosen = _primary(code, base) or own[0]
    return Source("openapi", chosen, others=tuple(url for url in own if url != chosen))


def is_spec(text: str) -> bool:
    return not text.lstrip().startswith("<") and bool(_IS_SPEC.search(text))


def _urls(code: str, after: int, base: str) -> list[str]:
    calls = islice(_REDOC_CALL.finditer(code), literals.MAX_PLACES)
    starts = [call.end() for call in calls] or literals.places(code, "url|specUrl|swaggerUrl")
    named = (_join(base, literals.text_at(code, start)) for start in starts if start >= after)
    return list(dict.fromkeys(url for url in named if url))


def _primary(code: str, base: str) -> str:
    """Of a Swagger UI with several APIs, the one that the URL or the settings choose by name."""
    asked = parse_qs(urlsplit(base).query).get("urls.primaryName", [""])[0]
    if name := asked or literals.setting(code, r"urls\.primaryName"):
        for entry in re.findall(r"\{[^{}]*\}", code):
            if name in entry and literals.setting(entry, "name") == name:
                return _join(base, literals.setting(entry, "url"))
    return ""


def _in_attributes(tree: turbohtml.Document, base: str) -> Source | None:
    for element in tree.select(_OPENAPI_ELEMENTS):
        for name in _OPENAPI_ATTRIBUTES:
            if url := _join(base, element.attr(name)):
                return Source("openapi", url)
        if element.tag == "script" and is_spec(element.text):
            return Source("openapi", text=element.text)
        if source := in_settings(element.attr("data-configuration") or "", base):
            return source
    return None


def _may_hold_settings(file: str, page: str) -> bool:
    if not file or urlsplit(file)[:2] != urlsplit(page)[:2]:
        return False
    name = file.rpartition("/")[2]
    return not _LIBRARY_FILE.search(name) and not name.startswith("docsify.js")


def _markdown(tree: turbohtml.Document, base: str) -> Source | None:
    link = tree.select_one("link[rel~=alternate i][type^='text/markdown' i]")
    url = _join(base, link.attr("href")) if link else ""
    return Source("markdown", url) if url else None


def _only_frame(tree: turbohtml.Document, base: str) -> Source | None:
    """The frame of a page that has nothing else; of a frameset, the one with the content."""
    tree.remove(f"{walls.AROUND_CONTENT}, head, script, style, noframes, h1, {_UNSEEN_FRAME}")
    frames = tree.select("iframe, frame")
    urls = [_join(base, frame.attr("src")) for frame in frames]
    if tree.select_one("frameset"):
        named = (_CONTENT_FRAME.search(frame.attr("name") or "") for frame in frames)
        chosen = [url for url, is_content in zip(urls, named, strict=True) if is_content] or urls
        url = chosen[-1] if chosen else ""
        others = tuple(other for other in urls if other and other != url)
        return Source("frame", url, others=others) if url else None
    if len(urls) != 1 or not urls[0]:
        return None
    is_app = any(not mount.select_one("iframe") for mount in tree.select(walls.MOUNTS))
    tree.remove("iframe")
    return None if is_app or tree.text.strip() else Source("frame", urls[0])


def _join(base: str, target: str | None) -> str:
    """The web address that `target` means, or "" if it is none."""
    with suppress(ValueError):
        if target and (url := ada_url.join_url(base, target)).startswith(("http:", "https:")):
            return url
    return ""
