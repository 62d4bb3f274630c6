"""The requests that each kind of page of a repository takes."""

from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, unquote

from webtools.base.errors import WebError
from webtools.net.policy import Target
from webtools.net.reply import Reply
from webtools.sites.github import api, documents
from webtools.sites.github.api import API, SERVICE
from webtools.sites.sources import (
    Caller,
    Source,
    draft,
    failure,
    parse,
    raw_file,
    succeeded,
    together,
)

RAW = "https://raw.githubusercontent.com"
MAX_PAGES = 5  # of 100 comments; without a token, the API allows 60 requests an hour
MAX_REF_PARTS = 3  # a branch's name may hold slashes, and each guess costs a request
RELEASES = 10  # a page, as on the site


@dataclass
class Repository:
    caller: Caller
    name: str  # owner/repository
    target: Target

    async def file(self, parts: list[str]) -> Source | None:
        path = "/".join(parts)
        reply = await self.caller.get(f"{RAW}/{self.name}/{path}")
        # The API may have what the raw host lacks: a private file, or a folder.
        api_may_know = self.caller.settings.github_token or "." not in parts[-1][1:]
        if reply.status == 429 or (reply.status == 404 and api_may_know):
            return await self.contents(parts)
        if reply.status == 404:
            return None  # the page says the same, with advice
        if reply.body.startswith(b"version https://git-lfs."):
            reply = await self.caller.get(f"https://github.com/{self.name}/raw/{path}")
        return raw_file(reply, self.target)

    async def contents(self, parts: list[str]) -> Source:
        """A file or folder, by a branch and a path with no mark between them."""
        if parts[0] == "refs" and len(parts) > 2:
            parts = parts[2:]
        missing = []
        for cut in range(1, min(len(parts), MAX_REF_PARTS) + 1):
            ref, path = quote(unquote("/".join(parts[:cut]))), "/".join(parts[cut:])
            where = f"/{path}".rstrip("/") + f"?ref={ref}"
            if (reply := await self._call(f"contents{where}")).status != 404:
                break
            missing.append(reply)
        else:
            raise failure(missing[0], SERVICE)
        entries = parse(reply, SERVICE)
        if not isinstance(entries, list):
            reply = succeeded(await self._call(f"contents{where}", ".raw+json"), SERVICE)
            return raw_file(replace(reply, url=f"{RAW}/{self.name}/{ref}/{path}"), self.target)
        has_readme = any(entry["name"].lower().startswith("readme") for entry in entries)
        readme = await self._readme(where) if has_readme else None
        title = unquote(f"{self.name}/{path}".rstrip("/"))
        return draft(documents.folder, title, self.target.url, entries, readme, [], is_top=not path)

    async def home(self) -> Source:
        readme, reply = await together(self._readme(""), self._call("contents"))
        if readme and reply.status != 200:
            entries, notes = None, [f"The files are not listed. {failure(reply, SERVICE)}"]
        else:
            entries, notes = parse(reply, SERVICE), []
        url = self.target.url
        return draft(documents.folder, self.name, url, entries, readme, notes, is_top=True)

    async def thread(self, number: str, *, is_pull: bool) -> Source:
        notes: list[str] = []
        issue, posts = await together(
            self._json(f"{'pulls' if is_pull else 'issues'}/{number}"),
            self._all(f"issues/{number}/comments", "comments", notes, needed=True),
        )
        is_pull = is_pull or "pull_request" in issue
        if is_pull:
            reviews, remarks = await together(
                self._all(f"pulls/{number}/reviews", "reviews", notes),
                self._all(f"pulls/{number}/comments", "review comments", notes),
            )
            posts += [r for r in reviews if r.get("body") or r["state"] != "COMMENTED"] + remarks
        url = self.target.url
        return draft(documents.thread, self.name, number, url, issue, posts, notes, is_pull)

    async def diff(self, site_path: str, api_path: str) -> Source:
        """From the site, which costs none of the API's allowance but has only public ones."""
        reply = await self.caller.get(f"https://github.com/{self.name}/{site_path}")
        if reply.status == 200 and "html" not in reply.content_type:
            return reply
        return await self.diff_from_api(api_path)

    async def diff_from_api(self, path: str) -> Source:
        return succeeded(await self._call(path, ".diff"), SERVICE)

    async def releases(self, page: int) -> Source:
        reply = await self._call(f"releases?per_page={RELEASES}&page={page}")
        items = parse(reply, SERVICE)
        older = (
            f"https://github.com/{self.name}/releases?page={page + 1}" if _has_more(reply) else ""
        )
        return draft(documents.releases, self.name, self.target.url, items, older)

    async def release(self, which: str) -> Source:
        item = await self._json(f"releases/{which}")
        return draft(documents.release, self.name, self.target.url, item)

    async def _call(self, path: str, form: str = "+json") -> Reply:
        return await api.call(self.caller, f"{API}/repos/{self.name}/{path}", form)

    async def _json(self, path: str) -> Any:
        return parse(await self._call(path), SERVICE)

    async def _readme(self, where: str) -> Any:
        reply = await self._call(f"readme{where}")
        return None if reply.status == 404 else parse(reply, SERVICE)

    async def _all(self, path: str, what: str, notes: list[str], needed: bool = False) -> list[Any]:
        """The items of a paged list. Any that are left unread get a note."""
        items: list[Any] = []
        page, cause = 1, ""
        while page <= MAX_PAGES:
            try:
                reply = await self._call(f"{path}?per_page=100&page={page}")
                items += parse(reply, SERVICE)
            except WebError as error:
                if needed and not items:
                    raise
                cause = f" {error}"
                break
            if not _has_more(reply):
                return items
            page += 1
        rest = f"{API}/repos/{self.name}/{path}?per_page=100&page={page}"
        notes.append(f"Only the first {len(items)} {what} were read.{cause} The rest: {rest}")
        return items


def _has_more(reply: Reply) -> bool:
    return 'rel="next"' in reply.headers.get("link", "")
