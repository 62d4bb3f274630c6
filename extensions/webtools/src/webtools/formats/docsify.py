"""A docsify site: which Markdown file a route shows, and that file as the site would show it."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import parse_qs, urljoin, urlsplit

from webtools.document import Block, Document
from webtools.formats import literals, markdown
from webtools.formats.plain import suffix

MAX_ALIAS_STEPS = 10

_ABSOLUTE = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_INCLUDE = re.compile(r"""\s*\[[^\]]*\]\((\S+) +(["'][^\n]*)\)\s*""")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_NOT_TEXT = ("html", "htm", "mp3", "mp4", "ogg")  # included as frames and players


@dataclass(frozen=True)
class Site:
    page: str  # the URL that was read
    root: str  # the URL of the folder with the Markdown files
    homepage: str
    extension: str
    aliases: tuple[tuple[str, str], ...]
    sidebar: str  # the name of its file, if there is one
    routes_in_path: bool  # not in the fragment
    relative_links: bool  # otherwise, links start from the root

    @classmethod
    def of(cls, code: str, page: str) -> Site:
        """The site that the settings in `code` describe."""
        in_path = literals.setting(code, "routerMode") == "history"
        folder = urlsplit(page).path
        if in_path:
            folder = "/"
        elif not folder.endswith((".html", "/")):
            folder += "/"
        root = _join(_join(page, folder), literals.setting(code, "basePath") or ".")
        extension = literals.setting(code, "ext") or ".md"
        default_sidebar = f"_sidebar{extension}" if literals.is_on(code, "loadSidebar") else ""
        return cls(
            page=page,
            root=root.rstrip("/") + "/",
            homepage=literals.setting(code, "homepage"),
            extension=extension,
            aliases=tuple(literals.pairs(code, "alias")),
            sidebar=literals.setting(code, "loadSidebar") or default_sidebar,
            routes_in_path=in_path,
            relative_links=literals.is_on(code, "relativePath"),
        )

    def locate(self, fragment: str) -> Route:
        """What the page shows when it is opened with this fragment."""
        if self.routes_in_path:
            path, query = urlsplit(self.page)[2:4]
            anchor = fragment
        elif fragment.startswith(("/", "!")):
            path, _, query = fragment.removeprefix("!").partition("?")
            path, _, anchor = path.partition("#")
        else:
            path, query, anchor = "/", "", fragment
        path = "/" + path.lstrip("/")
        anchor = parse_qs(query).get("id", [anchor])[0]
        sidebar = self._file(f"/{self.sidebar}") if self.sidebar else ""
        return Route(self, path, self._file(path), anchor, sidebar)

    def _file(self, path: str) -> str:
        path = self._aliased(path)
        if path.endswith("/"):
            path += "README"
        if not path.endswith((self.extension, ".html")):
            path += self.extension
        if path == f"/README{self.extension}":
            path = self.homepage or path
        return _join(self.root, path if _ABSOLUTE.match(path) else path.lstrip("/"))

    def _aliased(self, path: str) -> str:
        for _ in range(MAX_ALIAS_STEPS):
            before = path
            for pattern, target in self.aliases:
                with suppress(re.error, IndexError):  # JavaScript's patterns differ in details
                    if found := re.fullmatch(pattern, path):
                        path = found.expand(re.sub(r"\$(\d)", r"\\g<\1>", target))
                        break
            if path == before:
                break
        return path


@dataclass(frozen=True)
class Route:
    site: Site
    path: str
    file: str  # the URL of its Markdown
    anchor: str
    sidebar: str  # the URL of the site's list of pages, if it has one

    def includes(self, text: str) -> list[str]:
        """The URLs of the files that the page's `text` includes."""
        return list(dict.fromkeys(url for _, url, _ in self._lines(text) if url))

    def document(self, text: str, files: Mapping[str, str]) -> Document:
        """The page, with those of its includes and its sidebar that are among the `files`."""
        lines = [
            _included(files[url], url, options) if url in files else line
            for line, url, options in self._lines(text)
        ]
        document = markdown.read("\n".join(lines).encode(), self.file, "text/markdown")
        menu = markdown.parse(files.get(self.sidebar, ""))
        document.blocks += [replace(block, main=False) for block in menu]
        for block in document.blocks:
            block.links = [self._link(target, block) for target in block.links]
        return document

    def _lines(self, text: str) -> Iterator[tuple[str, str, str]]:
        """Each line; and if it includes a text file, that file's URL and the options."""
        fence = ""
        for line in text.split("\n"):
            if mark := _FENCE.match(line):
                fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
            link = None if fence or ":include" not in line else _INCLUDE.fullmatch(line)
            if not link or (suffix(link[1]) in _NOT_TEXT and ":type=code" not in line):
                yield line, "", ""
            else:
                folder = _join(self.site.root, self.path.lstrip("/"))
                yield line, _join(folder, link[1]), link[2]

    def _link(self, target: str, block: Block) -> str:
        """A link to another Markdown file leads to that file's route."""
        site = self.site
        if target.startswith("#/"):
            return _join(site.page, target)
        if not target or target.startswith("#") or _ABSOLUTE.match(target):
            return target
        path, _, anchor = target.replace("?id=", "#").partition("#")
        start = self.path if site.relative_links and block.main else "/"
        path = _join(start, path or self.path)
        if suffix(f"//{path}") not in ("", site.extension.lstrip(".")):
            return _join(site.root, path.lstrip("/"))  # a download
        route = path.removesuffix(site.extension).removesuffix("README")
        route += f"?id={anchor}" if anchor else ""
        return _join(site.page, route if site.routes_in_path else f"#{route}")


def _included(text: str, url: str, options: str) -> str:
    if part := re.search(r":fragment=([\w-]+)", options):
        pieces = re.split(rf"(?:###|///)\s*\[{part[1]}\]", text)
        text = textwrap.dedent(pieces[1]).strip() if len(pieces) > 2 else ""
    is_markdown = suffix(url) in ("md", "markdown") and ":type=code" not in options
    if is_markdown or ":type=markdown" in options:
        return f"\n{text}\n"
    return f"\n{Block('code', text.rstrip(), language=suffix(url)).markdown}\n"


def _join(base: str, target: str) -> str:
    try:
        return urljoin(base, target)
    except ValueError:
        return base
