"""A site's robots.txt, by RFC 9309. The standard library's parser knows no wildcards."""

from dataclasses import dataclass, field
from urllib.parse import unquote

AGENT = "webtools"
MAX_BYTES = 512_000  # the least that a crawler has to read
MAX_RULES = 5000


@dataclass(frozen=True)
class Robots:
    rules: list[tuple[str, bool]] = field(default_factory=list)  # pattern, and whether it allows
    sitemaps: list[str] = field(default_factory=list)

    def allows(self, url: str) -> bool:
        """The longest pattern that matches decides; at equal length, the one that allows."""
        path = unquote("/" + url.split("/", 3)[3])
        matching = ((len(rule), allow) for rule, allow in self.rules if _matches(rule, path))
        return max(matching, default=(0, True))[1]


def parse(data: bytes) -> Robots:
    groups: dict[str, list[tuple[str, bool]]] = {}
    sitemaps = []
    agents: set[str] = set()
    in_rules = False
    for line in data[:MAX_BYTES].decode("utf-8-sig", "replace").splitlines():
        name, _, value = line.partition("#")[0].partition(":")
        name, value = name.strip().lower(), value.strip()
        if name == "sitemap":
            sitemaps.append(value)
        elif name == "user-agent":
            if in_rules:
                agents, in_rules = set(), False
            agent = value.lower().partition("/")[0]
            if agent in (AGENT, "*"):
                agents.add(agent)
                groups.setdefault(agent, [])
        elif name in ("allow", "disallow"):
            in_rules = True
            for agent in agents if value else ():
                groups[agent].append((unquote(value), name == "allow"))
    return Robots(groups.get(AGENT, groups.get("*", []))[:MAX_RULES], sitemaps)


def _matches(pattern: str, path: str) -> bool:
    """Without a regular expression, which a pattern of many stars would keep busy."""
    first, *pieces = pattern.removesuffix("$").split("*")
    if not path.startswith(first):
        return False
    start, end = len(first), len(path)
    if pattern.endswith("$"):
        if not pieces:
            return path == first
        end -= len(pieces[-1])
        if end < start or not path.endswith(pieces.pop()):
            return False
    for piece in pieces:
        start = path.find(piece, start, end)
        if start < 0:
            return False
        start += len(piece)
    return True
