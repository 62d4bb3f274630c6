"""Documents from the answers of GitHub's API. These functions run in a reader."""

import re
from base64 import b64decode
from typing import Any
from urllib.parse import quote, urljoin

from webtools.base.text import clean
from webtools.document import Block, Document, link
from webtools.formats import markdown, plain
from webtools.sites.posts import add_posts, line, post, start

MAX_ENTRIES = 1000  # the API lists no more of a folder
HUNK_LINES = 4  # of the diff above a review comment, as on the site


def folder(
    title: str, url: str, entries: list[Any] | None, readme: Any, notes: list[str], *, is_top: bool
) -> Document:
    """A folder's files and its README, which comes first at the top of a repository."""
    if entries and len(entries) >= MAX_ENTRIES:
        notes.append(f"GitHub lists only a folder's first {MAX_ENTRIES:,} entries.")
    if readme and readme.get("encoding") == "none":
        notes.append("The README is over 1 MB. Open it from the list of files.")
    files = [] if entries is None else _files(entries)
    text = _readme(readme) if readme else []
    return Document(line(title), text + files if is_top else files + text, url, notes)


def thread(
    name: str, number: str, url: str, issue: Any, posts: list[Any], notes: list[str], is_pull: bool
) -> Document:
    merged = issue.get("merged_at") or (issue.get("pull_request") or {}).get("merged_at")
    state = "merged" if merged or issue.get("merged") else issue["state"]
    ended = (merged or issue.get("closed_at") or "")[:10]
    labels = ", ".join(label["name"] for label in issue.get("labels", ()))
    document = start(
        issue["title"],
        url,
        f"{'Pull request' if is_pull else 'Issue'} {name}#{number}",
        f"{state} {ended}".strip(),
        issue.get("state_reason"),
        issue.get("draft") and "draft",
        "base" in issue and f"{issue['head']['ref']} into {issue['base']['ref']}",
        labels and f"Labels: {labels}",
    )
    if is_pull:
        diff = f"https://github.com/{name}/pull/{number}/files"
        document.blocks.append(Block("paragraph", link("Files changed"), links=[diff]))
    document.notes = notes
    document.blocks += _post("Opened", f"issue-{issue.get('id')}", issue)
    add_posts(document, sorted(posts, key=_time), _reply)
    return document


def releases(name: str, url: str, items: list[Any], older: str) -> Document:
    document = start(f"Releases of {name}", url, not items and "None.")
    add_posts(document, items, _listed_release)
    if older:
        document.notes.append("Older releases were not read.")
        document.blocks.append(Block("paragraph", link("Older releases"), links=[older]))
    return document


def release(name: str, url: str, item: Any) -> Document:
    document = start(f"{name} {item['tag_name']}", url)
    document.blocks += _release(item)
    if assets := item.get("assets"):
        document.blocks.append(Block("heading", "Downloads", 2, anchors=["assets"]))
        for count, asset in enumerate(assets):
            address = asset["browser_download_url"]
            document.blocks.append(_item(line(asset["name"]), address, tight=count > 0))
    return document


def _readme(about: Any) -> list[Block]:
    text = plain.decode(b64decode(about["content"]), "")
    if not text.strip():
        return []
    if about["name"].lower().endswith((".md", ".markdown", ".mdx")):
        blocks = markdown.parse(text)
    else:  # as a block among others, a README in any other markup has to be fenced
        blocks = [Block("code", text.strip("\n"))]
    base = about["html_url"]
    root = base.removesuffix(quote(about["path"]))
    for block in blocks:
        block.links = [_in_repository(target, base, root) for target in block.links]
    if blocks:
        blocks[0].anchors = [*blocks[0].anchors, "readme"]
    return blocks


def _files(entries: list[Any]) -> list[Block]:
    blocks = [Block("heading", "Files", 1, anchors=["files"])]
    for entry in sorted(entries, key=lambda entry: entry["type"] != "dir"):
        name = line(entry["name"]) + ("/" if entry["type"] == "dir" else "")
        blocks.append(_item(name, entry.get("html_url"), tight=len(blocks) > 1))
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
