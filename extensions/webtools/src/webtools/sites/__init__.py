"""Site rules: a known site's URL leads to a better source than its page.

To add one, put a Rule into RULES, and test it with the `hosts` fixture. It fetches only through its
Caller, and raises WebError when the source fails. It returns a Reply to convert, a `draft`, or None
to read the page. Results are cached without the fragment, so it gives blocks anchors instead.
"""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from webtools.document import Block, Document, link
from webtools.net.policy import Target
from webtools.sites import github, stackexchange
from webtools.sites.sources import Caller, Source, known_form, raw_file

_GITLAB_FILE = re.compile(r"([^?]+)/-/blob/([^?]+)")  # on any host, since many run their own
_ARXIV = re.compile(r"https?://(?:www\.|export\.)?arxiv\.org/abs/([\w./-]*\w)")


@dataclass(frozen=True)
class Rule:
    pattern: re.Pattern[str]  # matches the start of a URL
    # The better source, or None where the page itself is best. Raises WebError.
    read: Callable[[Target, Caller], Awaitable[Source | None]] | None = None
    # Adds to a page that was read as it is, given its URL. It runs in a reader.
    amend: Callable[[str, Document], None] | None = None
    advice: Mapping[int, str] = field(default_factory=dict)  # what else to try, by HTTP status


async def _gitlab_file(target: Target, caller: Caller) -> Source:
    url = target.url.partition("?")[0].replace("/-/blob/", "/-/raw/", 1)
    return raw_file(await caller.get(url), target)


def _offer_paper(url: str, abstract: Document) -> None:
    if match := _ARXIV.match(url):
        paper = f"https://arxiv.org/pdf/{match[1]}"
        abstract.blocks.insert(0, Block("paragraph", link("Full paper (PDF)"), links=[paper]))


RULES = (
    Rule(github.URL, github.read, advice=github.ADVICE),
    Rule(stackexchange.URL, stackexchange.read),
    Rule(_GITLAB_FILE, _gitlab_file),
    Rule(_ARXIV, amend=_offer_paper),
)
_NO_RULE = Rule(re.compile(""))


async def read(target: Target, caller: Caller) -> Source | None:
    rule = _rule_for(target)
    with known_form():
        return await rule.read(target, caller) if rule.read else None


def amendment(target: Target) -> Callable[[Document], None] | None:
    rule = _rule_for(target)
    return partial(rule.amend, target.url) if rule.amend else None


def advice(target: Target, status: int) -> str:
    return _rule_for(target).advice.get(status, "")


def _rule_for(target: Target) -> Rule:
    return next((rule for rule in RULES if rule.pattern.match(target.url)), _NO_RULE)
