"""GitHub: files from its raw host; folders, issues, pull requests and releases from its API."""

import re
from base64 import b64decode
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urljoin, urlsplit

from webtools.base.errors import WebError
from webtools.base.text import clean
from webtools.base.threads import in_thread
from webtools.document import Block, Document, link
from webtools.formats import markdown, plain
from webtools.net.policy import Target
from webtools.net.reply import Reply
from webtools.sites import Get
from webtools.sites.sources import (
    add_posts,
    failure,
    line,
    parse,
    post,
    raw_file,
    start,
    together,
)

API = "https://api.github.com"
RAW = "https://raw.githubusercontent.com"
SERVICE = "GitHub's API"
MAX_PAGES = 5  # of 100 comments; without a token, the API allows 60 requests an hour
MAX_REF_PARTS = 3  # a branch's name may hold slashes, and each guess costs a request
MAX_ENTRIES = 1000  # the API lists no more of a folder
RELEASES = 10  # a page, as on the site
HUNK_LINES = 4  # of the diff above a review comment, as on the site

# First path segments that are GitHub's own pages, not owners.
_NOT_OWNERS = re.compile(
    "about|account|advisories|apps|codespaces|collections|contact|copilot|customer-stories"
    "|enterprises?|events|features|issues|login|marketplace|mcp|notifications|organizations|orgs"
    "|pricing|pulls|readme|resources|search|security|settings|site|solutions|sponsors|stars|topics"
    "|trending|user-attachments|users"
)


async def read(target: Target, get: Get, token: str) -> Reply | Document | None:
    url = urlsplit(target.url)
    if target.host == "api.github.com":
        address = f"{API}{url.path}{'?' * bool(url.query)}{url.query}"
        return _ok(await _Repository(get, token, "", target).call(address))
    parts = url.path.strip("/").split("/")
    if len(parts) < 2 or _NOT_OWNERS.fullmatch(parts[0].lower()):
        return None
    repository = _Repository(get, token, f"{parts[0]}/{parts[1].removesuffix('.git')}", target)
    query = parse_qs(url.query)
    if target.host == "raw.githubusercontent.com":
        wanted = len(parts) > 3 and not query and repository.may_know(parts)
        return await repository.file(parts[2:]) if wanted else None
    match parts[2:]:
        case [] if query.get("tab", ["readme-ov-file"]) == ["readme-ov-file"]:
            return await repository.home()
        case ["blob", *path] if len(path) > 1:
            return await repository.file(path)
        case ["tree", *path] if path:
            return await repository.contents(path)
        case ["issues" | "pull" as kind, number] if number.isdecimal():
            return await repository.thread(number, is_pull=kind == "pull")
        case ["pull", number, "files" | "changes"] if number.isdecimal():
            return _ok(await repository.call(repository.url(f"pulls/{number}"), ".diff"))
        case ["releases"] if "q" not in query:
            return await repository.releases(query.get("page", ["1"])[0])
        case ["releases", "latest"]:
            return await repository.release("latest")
        case ["releases", "tag", *tag] if tag:
            return await repository.release(f"tags/{'/'.join(tag)}")
    return None


def _ok(reply: Reply) -> Reply:
    if reply.status != 200:
        raise failure(reply, SERVICE)
    return reply


@dataclass
class _Repository:
    get: Get
    token: str
    name: str  # owner/repository
    target: Target

    def url(self, path: str) -> str:
        return f"{API}/repos/{self.name}/{path}"

    async def call(self, url: str, form: str = "+json") -> Reply:
        """The one place that sends the token."""
        headers = {"Accept": f"application/vnd.github{form}"}
        if not self.token:
            reply = await self.get(url, headers)
            if reply.status in (403, 429) and reply.headers.get("x-ratelimit-remaining") == "0":
                cause = f"{failure(reply, SERVICE)} The user can raise the limit with github_token."
                raise WebError("blocked", cause)
            return reply
        reply = await self.get(url, headers | {"Authorization": f"Bearer {self.token}"})
        if reply.status == 401:
            raise WebError("http", f"{SERVICE} refused github_token (401). The user can renew it.")
        return replace(reply, body=reply.body.replace(self.token.encode(), b"[github_token]"))

    async def json(self, path: str) -> Any:
        return parse(await self.call(self.url(path)), SERVICE)

    def may_know(self, parts: list[str]) -> bool:
        """Whether the API may have a path that the raw host lacks: a private file, or a folder."""
        return bool(self.token) or "." not in parts[-1][1:]

    async def file(self, parts: list[str]) -> Reply | Document:
        path = "/".join(parts)
        reply = await self.get(f"{RAW}/{self.name}/{path}")
        if reply.status == 404 and self.may_know(parts):
            return await self.contents(parts)
        if reply.body.startswith(b"version https://git-lfs."):
            reply = await self.get(f"https://github.com/{self.name}/raw/{path}")
        return raw_file(reply, self.target)

    async def contents(self, parts: list[str]) -> Reply | Document:
        """A file or folder, by a branch and a path with no mark between them."""
        parts = parts[2:] if parts[0] == "refs" and len(parts) > 2 else parts
        missing = []
        for cut in range(1, min(len(parts), MAX_REF_PARTS) + 1):
            ref, path = quote(unquote("/".join(parts[:cut]))), "/".join(parts[cut:])
            url = self.url(f"contents/{path}".rstrip("/") + f"?ref={ref}")
            if (reply := await self.call(url)).status != 404:
                break
            missing.append(reply)
        else:
            raise failure(missing[0], SERVICE)
        if not isinstance(entries := parse(reply, SERVICE), list):
            reply = _ok(await self.call(url, ".raw+json"))
            return raw_file(replace(reply, url=f"{RAW}/{self.name}/{ref}/{path}"), self.target)
        notes: list[str] = []
        readme = []
        if any(entry["name"].lower().startswith("readme") for entry in entries):
            readme = await self._readme(f"/{path}".rstrip("/") + f"?ref={ref}", notes)
        files = _files(entries, notes)
        title = line(unquote(f"{self.name}/{path}".rstrip("/")))
        return Document(title, files + readme if path else readme + files, self.target.url, notes)

    async def home(self) -> Document:
        notes: list[str] = []
        blocks, reply = await together(self._readme("", notes), self.call(self.url("contents")))
        if blocks and reply.status != 200:
            notes.append(f"The files are not listed. {failure(reply, SERVICE)}")
        else:
            blocks += _files(parse(reply, SERVICE), notes)
        return Document(line(self.name), blocks, self.target.url, notes)

    async def _readme(self, where: str, notes: list[str]) -> list[Block]:
        reply = await self.call(self.url(f"readme{where}"))
        if reply.status == 404:
            return []
        about = parse(reply, SERVICE)
        if about.get("encoding") == "none":
            notes.append("The README is over 1 MB. Open it from the list of files.")
        is_markdown = about["name"].lower().endswith((".md", ".markdown", ".mdx"))
        text = plain.decode(b64decode(about["content"]), "")
        if not text.strip():
            return []
        # As a block among others, a README in any other markup has to be fenced.
        fenced = [Block("code", text.strip("\n"))]
        blocks = await in_thread(lambda: markdown.parse(text)) if is_markdown else fenced
        base = about["html_url"]
        root = base.removesuffix(quote(about["path"]))
        for block in blocks:
            block.links = [_in_repository(target, base, root) for target in block.links]
        if blocks:
            blocks[0].anchors = [*blocks[0].anchors, "readme"]
        return blocks

    async def thread(self, number: str, *, is_pull: bool) -> Document:
        notes: list[str] = []
        issue, posts = await together(
            self.json(f"{'pulls' if is_pull else 'issues'}/{number}"),
            self._all(f"issues/{number}/comments", "comments", notes, needed=True),
        )
        if is_pull := is_pull or "pull_request" in issue:
            reviews, remarks = await together(
                self._all(f"pulls/{number}/reviews", "reviews", notes),
                self._all(f"pulls/{number}/comments", "review comments", notes),
            )
            posts += [r for r in reviews if r.get("body") or r["state"] != "COMMENTED"] + remarks
        posts.sort(key=_time)
        merged = issue.get("merged_at") or (issue.get("pull_request") or {}).get("merged_at")
        state = "merged" if merged or issue.get("merged") else issue["state"]
        labels = ", ".join(label["name"] for label in issue.get("labels", ()))
        document = start(
            issue["title"],
            self.target.url,
            f"{'Pull request' if is_pull else 'Issue'} {self.name}#{number}",
            f"{state} {(merged or issue.get('closed_at') or '')[:10]}".strip(),
            issue.get("state_reason"),
            issue.get("draft") and "draft",
            "base" in issue and f"{issue['head']['ref']} into {issue['base']['ref']}",
            labels and f"Labels: {labels}",
        )
        if is_pull:
            diff = f"https://github.com/{self.name}/pull/{number}/files"
            document.blocks.append(Block("paragraph", link("Files changed"), links=[diff]))
        document.notes = notes
        document.blocks += _post("Opened", f"issue-{issue.get('id')}", issue)
        await add_posts(document, posts, _reply)
        return document

    async def _all(self, path: str, what: str, notes: list[str], needed: bool = False) -> list[Any]:
        """The items of a paged list. Any that are left unread get a note."""
        items: list[Any] = []
        cause = ""
        for page in range(1, MAX_PAGES + 2):
            url = self.url(f"{path}?per_page=100&page={page}")
            if page > MAX_PAGES:
                break
            try:
                reply = await self.call(url)
                items += parse(reply, SERVICE)
            except WebError as error:
                if needed and not items:
                    raise
                cause = f" {error}"
                break
            if not _has_more(reply):
                return items
        notes.append(f"Only the first {len(items)} {what} were read.{cause} The rest: {url}")
        return items

    async def releases(self, page: str) -> Document:
        reply = await self.call(self.url(f"releases?per_page={RELEASES}&page={int(page)}"))
        releases = parse(reply, SERVICE)
        document = start(f"Releases of {self.name}", self.target.url, not releases and "None.")
        await add_posts(document, releases, _listed_release)
        if _has_more(reply):
            older = f"https://github.com/{self.name}/releases?page={int(page) + 1}"
            document.notes.append("Older releases were not read.")
            document.blocks.append(Block("paragraph", link("Older releases"), links=[older]))
        return document

    async def release(self, which: str) -> Document:
        release = await self.json(f"releases/{which}")
        document = start(f"{self.name} {release['tag_name']}", self.target.url)
        document.blocks += _release(release)
        if assets := release.get("assets"):
            document.blocks.append(Block("heading", "Downloads", 2, anchors=["assets"]))
            for count, asset in enumerate(assets):
                url = asset["browser_download_url"]
                document.blocks.append(_item(line(asset["name"]), url, tight=count > 0))
        return document


def _has_more(reply: Reply) -> bool:
    return 'rel="next"' in reply.headers.get("link", "")


def _files(entries: list[Any], notes: list[str]) -> list[Block]:
    blocks = [Block("heading", "Files", 1, anchors=["files"])]
    for entry in sorted(entries, key=lambda entry: entry["type"] != "dir"):
        name = line(entry["name"]) + "/" * (entry["type"] == "dir")
        blocks.append(_item(name, entry.get("html_url"), tight=len(blocks) > 1))
    if len(entries) >= MAX_ENTRIES:
        notes.append(f"GitHub lists only a folder's first {MAX_ENTRIES:,} entries.")
    return blocks


def _item(words: str, url: str | None, *, tight: bool = False) -> Block:
    text, links = (link(words), [url]) if url else (words, [])
    return Block("paragraph", text, lead="- ", tight=tight, links=links)


def _in_repository(target: str, base: str, root: str) -> str:
    """Where a README's link leads. One slash at its start means the top of the repository."""
    if re.match(r"#|//|[\w+.-]+:", target):
        return target
    return urljoin(root, f".{target}") if target.startswith("/") else urljoin(base, f"./{target}")


def _time(item: Any) -> str:
    return str(item.get("created_at") or item.get("submitted_at") or "")


def _reply(item: Any) -> list[Block]:
    if "diff_hunk" in item:
        number = item.get("line") or item.get("original_line")
        place = f"{item['path']}:{number}" if number else item["path"]
        anchor = f"discussion_r{item['id']}"
        blocks = _post("Review comment", anchor, item, place)
        if not item.get("in_reply_to_id") and (hunk := clean(item["diff_hunk"])):
            lines = hunk.split("\n")[-HUNK_LINES:]
            blocks.insert(1, Block("code", "\n".join(lines), language="diff"))
        return blocks
    if "state" in item:
        verdict = item["state"].lower().replace("_", " ")
        return _post("Review", f"pullrequestreview-{item['id']}", item, verdict)
    return _post("Comment", f"issuecomment-{item['id']}", item)


def _post(what: str, anchor: str, item: Any, fact: str = "") -> list[Block]:
    author = (item.get("user") or {}).get("login", "ghost")
    role = (item.get("author_association") or "").lower()
    role = f" ({role})" if role in ("owner", "member", "collaborator") else ""
    byline = line(f"{what} by {author}{role}", _time(item)[:10], fact)
    return post(byline, [anchor], markdown.parse(item.get("body") or ""))


def _listed_release(release: Any) -> list[Block]:
    count = len(release.get("assets", ()))
    return _release(release) + (
        [_item(f"Downloads: {count}", release["html_url"])] if count else []
    )


def _release(release: Any) -> list[Block]:
    tag, name = release["tag_name"], release.get("name")
    date = (release.get("published_at") or "")[:10]
    marks = [mark for mark in ("draft", "prerelease") if release.get(mark)]
    byline = line(tag, name != tag and name, date, *marks)
    return post(byline, [tag], markdown.parse(release.get("body") or ""))
