"""Which addresses are pages of a site, and which stand for the same page. No I/O."""

import re
from urllib.parse import unquote

# Files that are not pages, and pages that only repeat or list the others.
_NOT_A_PAGE = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|ico|css|m?js|json|xml|rss|atom|woff2?|ttf|mp[34]|webm|zip|tar|gz"
    r"|tgz|bz2|xz|whl|exe|dmg|epub|pdf|inv|rs\.html)$"
    r"|/(all|print|search|404|toc|genindex[^/]*|py-modindex|index-all|allclasses[^/]*|bookindex|sitemap"
    r"|(overview|package)-tree|package-use"
    r"|llms(-\w+)?)(\.html|\.txt|/)?$"
    r"|/(_modules|_sources|_static|_downloads|class-use|index-files)/",
    re.IGNORECASE,
)
_PAGE_SUFFIX = re.compile(r"(/index)?(\.html?)?(\.md)?/?$")
_FILE_NAME = re.compile(r"\.[a-z][a-z0-9]{1,4}$", re.IGNORECASE)  # not a version, such as 3.11


def is_page(url: str) -> bool:
    return not _NOT_A_PAGE.search(url.partition("?")[0])


def page_key(url: str) -> str:
    """The same for guide/, guide/index.html, guide.html and guide.md."""
    address, mark, query = url.partition("#")[0].partition("?")
    start = max(address.rfind("/", 0, -1), 0)  # only the end is searched
    return address[:start] + _PAGE_SUFFIX.sub("", address[start:], count=1) + mark + query


def origin_of(url: str) -> str:
    """The address of the host's top folder."""
    return "/".join(url.split("/", 3)[:3]) + "/"


def moved_to(origin: str, url: str) -> str:
    """The same path on another host."""
    return origin + re.sub(r"^(https?://[^/]*)?/?", "", url)


def names_file(url: str) -> bool:
    """As opposed to a folder, or a folder's own page."""
    name = url.partition("?")[0].rpartition("/")[2]
    return bool(_FILE_NAME.search(name)) and not name.startswith("index.")


def folder_of(url: str) -> str:
    """The folder that a URL names or, if it names a file, lies in. It ends in a slash."""
    address = re.split("[?#]", url, maxsplit=1)[0]
    folder, _, name = address.rpartition("/")
    return f"{folder}/" if not name or _FILE_NAME.search(name) else f"{address}/"


def parent_of(url: str) -> str:
    """The folder above a page or a folder; for the top one, itself."""
    address = re.split("[?#]", url, maxsplit=1)[0].removesuffix("/index.html").rstrip("/")
    return max(address.rpartition("/")[0] + "/", origin_of(url), key=len)


def parents_of(url: str, count: int) -> list[str]:
    """At most `count` folders above a URL: the nearest ones, and last the host's top folder."""
    parents = [parent_of(url)]
    while len(parents) < count - 1:
        parents.append(parent_of(parents[-1]))
    return list(dict.fromkeys([*parents, origin_of(url)]))


def lies_in(url: str, folder: str) -> bool:
    return url.startswith(folder) or page_key(url) == page_key(folder)


def path_below(url: str, folder: str) -> str:
    """What tells a page from the others in `folder`, without its suffix."""
    key = page_key(url)
    start = len(folder) if key.startswith(folder.rstrip("/")) else len(origin_of(url))
    return unquote(key[start:])
