"""GitHub: files from its raw host, diffs from the site, and the rest from its API."""

import re
from urllib.parse import parse_qs, urlsplit

from webtools.net.policy import Target
from webtools.sites.github import api
from webtools.sites.sources import Caller, Source, succeeded

URL = re.compile(r"https?://((www\.|api\.)?github\.com|raw\.githubusercontent\.com)\.?/")
ADVICE = {
    404: "GitHub also says this of a private repository: try the gh command.",
    **dict.fromkeys((401, 403, 429), "Try the gh command, or ask the user to set github_token."),
}

# First path segments that are GitHub's own pages, not owners.
_NOT_OWNERS = re.compile(
    "about|account|advisories|apps|codespaces|collections|contact|copilot|customer-stories"
    "|enterprises?|events|features|issues|login|marketplace|mcp|notifications|organizations|orgs"
    "|pricing|pulls|readme|resources|search|security|settings|site|solutions|sponsors|stars|topics"
    "|trending|user-attachments|users"
)


def locate(target: Target) -> tuple[str, list[str]] | None:
    """The repository (owner/name) that a URL lies in, and the rest of its path."""
    parts = urlsplit(target.url).path.strip("/").split("/")
    if not URL.match(target.url) or target.host == "api.github.com":
        return None
    if len(parts) < 2 or _NOT_OWNERS.fullmatch(parts[0].lower()):
        return None
    return f"{parts[0]}/{parts[1].removesuffix('.git')}", parts[2:]


async def read(target: Target, caller: Caller) -> Source | None:
    url = urlsplit(target.url)
    if target.host == "api.github.com":
        address = url._replace(scheme="https", netloc=target.host).geturl()
        return succeeded(await api.call(caller, address), api.SERVICE)
    if not (place := locate(target)):
        return None
    from webtools.sites.github.repository import Repository

    name, rest = place
    repository = Repository(caller, name, target)
    query = parse_qs(url.query)
    if target.host == "raw.githubusercontent.com":
        return await repository.file(rest) if len(rest) > 1 and not query else None
    match rest:
        case [] if query.get("tab", ["readme-ov-file"]) == ["readme-ov-file"]:
            return await repository.home()
        case ["blob", *path] if len(path) > 1:
            return await repository.file(path)
        case ["tree", *path] if path:
            return await repository.contents(path)
        case ["issues" | "pull" as kind, number] if number.isdecimal():
            return await repository.thread(number, is_pull=kind == "pull")
        case ["pull", number, "files" | "changes"] if number.isdecimal():
            return await repository.diff_from_api(f"pulls/{number}")
        case ["commit", sha] | ["pull", _, "commits" | "changes", sha] if sha.isalnum():
            # A patch is the diff with the commit's author, date and message.
            return await repository.diff(f"commit/{sha}.patch", f"commits/{sha}")
        case ["compare", *refs] if refs and not refs[-1].endswith((".diff", ".patch")):
            comparison = f"compare/{'/'.join(refs)}"
            return await repository.diff(f"{comparison}.diff", comparison)
        case ["releases"] if "q" not in query:
            return await repository.releases(int(query.get("page", ["1"])[0]))
        case ["releases", "latest"]:
            return await repository.release("latest")
        case ["releases", "tag", *tag] if tag:
            return await repository.release(f"tags/{'/'.join(tag)}")
    return None
