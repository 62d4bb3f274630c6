"""What the simple rules in a page's own <style> elements say about its classes and ids."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from turbohtml import Document

from webtools.base.patterns import pattern

MAX_SHEET = 20_000  # characters; a longer one is a theme, and what it hides are menus
MAX_NAMES = 40  # for each question; each costs a pass over the sheets and the page

# Apart, since a search for one fixed start is several times as fast.
_HIDING = [
    pattern(rule)
    for rule in (r"display: ?none", r"visibility: ?hidden", r"font-size: ?0(px)?[ ;}]", "-9999px")
]
_STRIKING = [pattern("line-through")]
_KEEPING_LINES = [pattern(r"white-space: ?pre\s*[;}]")]
_ONE_NAME = pattern(r"\s*(?:div|span|p)?([.#][A-Za-z_][\w-]*)\s*", re.ASCII)
_COMMENT = pattern(r"/\*[^*]*(?:\*(?!/)[^*]*)*+(?:\*/)?")


class Sheets:
    """Each answer is a list of selectors, ".class" or "#id"."""

    def __init__(self, tree: Document) -> None:
        self._all = [style.text for style in tree.select("style") if style.attr("media") != "print"]
        self._css = _COMMENT.sub("", "".join(css for css in self._all if len(css) < MAX_SHEET))

    def hidden(self) -> list[str]:
        """What a rule hides, and no other rule could show again."""
        names = self._named_by(_HIDING)
        every = "".join(self._all) if names else ""
        return [name for name in islice(names, MAX_NAMES) if every.count(name) == names[name]]

    def struck(self) -> list[str]:
        return list(self._named_by(_STRIKING))[:MAX_NAMES]

    def preformatted(self) -> list[str]:
        return list(self._named_by(_KEEPING_LINES))[:MAX_NAMES]

    def _named_by(self, declarations: Iterable[re.Pattern[str]]) -> Counter[str]:
        """How often each name heads a rule, outside any @media, with one of the declarations."""
        css = self._css
        places = sorted(found.start() for sign in declarations for found in sign.finditer(css))
        names: Counter[str] = Counter()
        depth = done = seen = 0
        for at in places:
            start, seen = css.rfind("{", max(done, seen), at), at
            if start < 0:
                continue
            selectors = css[max(done, css.rfind("}", done, start) + 1) : start]
            depth += css.count("{", done, start) - css.count("}", done, start)
            done = css.find("}", at) + 1 or len(css)
            if not depth and len(names) < MAX_NAMES:
                names.update(m[1] for m in map(_ONE_NAME.fullmatch, selectors.split(",")) if m)
        return names
