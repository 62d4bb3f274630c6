"""Links: where a target leads, and how it is written."""

import re
from collections.abc import Sequence

import ada_url

from webtools.base.limits import MAX_URL
from webtools.document.marks import LINK_END, LINK_START

LINK = re.compile(f"{LINK_START}([^{LINK_END}]*){LINK_END}")


class Links:
    """The links of the page at `base`."""

    def __init__(self, base: str) -> None:
        self._base = base if len(base) <= MAX_URL and ada_url.check_url(base) else ""
        self._page = ada_url.normalize_url(base).partition("#")[0] if self._base else ""

    def resolve(self, target: str) -> str | None:
        """The URL of another web page, or None: for this page, a script or a broken target."""
        is_route = is_hash_route(target.partition("#")[2])
        if (target.startswith("#") and not is_route) or len(target) > MAX_URL:
            return None
        try:
            url = ada_url.join_url(self._base or target, target)
        except ValueError:
            # Without a base, a relative target is the best that is known.
            return None if self._base or ":" in target else "%20".join(target.split()) or None
        if not url.startswith(("http://", "https://")):
            return None
        return url if is_route or url.partition("#")[0] != self._page else None

    def write(self, text: str, targets: Sequence[str]) -> str:
        """Turn the bracketed links of `text` into Markdown links with real addresses."""
        if not targets:
            return text
        urls = map(self.resolve, targets)
        return LINK.sub(
            lambda m: f"[{m[1]}]({destination(url)})" if (url := next(urls)) else m[1], text
        )


def is_hash_route(fragment: str) -> bool:
    """Whether scripts may take this fragment for a page's path, as in #/guide or #!/guide."""
    return fragment.startswith(("/", "!")) and bool(fragment.strip("/!"))


def destination(url: str) -> str:
    """`url` in a form that cannot end a Markdown link or a table cell."""
    if url.count("(") != url.count(")") or url.find(")") < url.find("("):
        url = url.replace("(", "%28").replace(")", "%29")
    return url.replace("|", "%7C")
