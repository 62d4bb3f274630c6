"""Who wrote a post, and when."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from turbohtml import Element

from webtools.base.text import one_line
from webtools.document import Block
from webtools.formats.html import dates
from webtools.formats.html.dates import pattern

MAX_NAME = 50  # characters
MAX_LINES = 60  # around the text of a post, and as many elements, that are looked at
MAX_LINE = 80  # of a byline that is taken as it stands

_PROFILE = (
    r"(?:^|[/?&;=_])(?:u|(?:show)?users?|members?|memberlist|(?:view)?profiles?|people)[/.?=;_-]"
    r"|/[~@]\w"
)
_WROTE = r"^(\S+(?: \S+){0,2}?) (?:wrote|said|says|commented|replied|schrieb|a écrit|escribió)\b"
_BY = r"\b(?:by|von) ([^\s,]+(?: (?-i:[A-Z][a-z]+)\b(?! \d))?)"
_FROM = r"(?m)^(?:from|author): \"?([^\"<(\n]+)"  # as in the head of a mail
_OTHER_PERSON = r"(?:(?:edit|modif|last|latest|liked).*\bby|repl\w+ to|reactions):? @?$"
_DECLARED_AUTHOR = "[itemprop~=author], [rel~=author]"
_USER_NAME = "[class*=username i], [class*=user-name], [class*=user_name], [class*=nick], .fn"
_USER = (
    ":is([class*=author i], [class*=poster], [class*=creator], [class*=user i], .name,"
    ".from):not([class*=title i], [class*=avatar i], [class*=content i], [class*=rank i])"
)
_DECLARED_DATE = "[itemprop~=datePublished], [itemprop~=dateCreated]"
_ACCEPTED = (
    "[itemprop~=acceptedAnswer], .accepted-answer, .is-accepted, .best-answer, .is-solution,"
    "[class*=--solution], [class*=accepted-solution], .ipsComment_solved"
)


def is_profile(target: str) -> bool:
    """Whether a link leads to a member's page."""
    return bool(pattern(_PROFILE).search(target))


def names_someone(block: Block) -> bool:
    return block.text.startswith(("From: ", "Author: ")) or any(map(is_profile, block.links))


@dataclass
class Post:
    element: Element
    blocks: list[int]  # their indexes, without those of the replies within it
    body: list[int] = field(default_factory=list)  # those of them that its author wrote
    body_element: Element | None = None
    author: str = ""
    date: str = ""
    accepted: bool = False


def read(blocks: Sequence[Block], posts: Sequence[Post]) -> None:
    """Fill in each post's author and date, and whether it is the accepted answer."""
    edges = {edge for post in posts for edge in (post.element, post.body_element)}
    for post in posts:
        body = set(post.body)
        lines = [blocks[index] for index in post.blocks if index not in body]
        byline = _Byline(post.element, lines[:MAX_LINES], edges)
        post.author = byline.author()
        post.date = byline.date() if post.author else byline.as_written() or byline.date()
        post.accepted = byline.is_accepted()


@dataclass
class _Byline:
    """What stands around the text of a post."""

    post: Element
    lines: Sequence[Block]  # its blocks, without its text
    edges: Collection[Element | None]  # every post, and every post's text

    def is_accepted(self) -> bool:
        return self.post.matches(_ACCEPTED) or any(True for _ in self._select(_ACCEPTED))

    def author(self) -> str:
        for name in self._names():
            name = one_line(name or "", MAX_NAME + 1)
            if 1 < len(name) <= MAX_NAME and not dates.find(name) and not self._is_other(name):
                return name
        return ""

    def _is_other(self, name: str) -> bool:
        """Whether the name only ever follows words such as "edited by" or "in reply to"."""
        lead_ins = [
            before
            for before, found, _ in (line.plain.partition(name) for line in self.lines)
            if found
        ]
        if not lead_ins:  # only an attribute names this author
            return False
        return all(pattern(_OTHER_PERSON).search(t[-MAX_NAME:]) for t in lead_ins)

    def date(self) -> str:
        """When the post was written, and not when it was edited or its author joined."""
        for element in self._select(_DECLARED_DATE):
            if found := dates.of_element(element):
                return found
        shown = [date for _, date in dates.of_posting(self.lines)]
        for element in self._select("time, [datetime]"):
            text = one_line(element.text, MAX_LINE)
            unknown_wording = not shown and not dates.find(text)
            if unknown_wording or any(date in text for date in shown):
                return dates.of_element(element)
        # A post's date tends to have a time of day, which other dates lack.
        return max(shown, key=lambda date: ":" in date, default="")

    def as_written(self) -> str:
        """The line that holds the date, for a page that does not mark the author's name in it."""
        lines = (self.lines[index].plain for index, _ in dates.of_posting(self.lines))
        return next((one_line(line, MAX_LINE) for line in lines if len(line) <= MAX_LINE), "")

    def _names(self) -> Iterator[str | None]:
        """What may be the author's name, the surest first."""
        yield from map(self.post.attr, ("data-author", "author", "data-username"))
        for element in self._select(_DECLARED_AUTHOR):
            inner = element.select_one("[itemprop~=name]") or element
            yield inner.attr("content") or inner.text
        yield from self._innermost(_USER_NAME)
        for element in self._select("a[href]"):
            if is_profile(element.attr("href") or ""):
                name = one_line(element.text, MAX_NAME)
                if any(name in line.plain for line in self.lines):  # and not in a mention
                    yield name
        first = next((line for line in self.lines if line.kind != "heading"), None)
        if first and first.kind == "term" and ":" not in first.text:  # heads a profile
            yield first.plain
        yield from self._innermost(_USER)
        for index, _ in dates.of_posting(self.lines):
            text = self.lines[index].plain
            if found := pattern(_WROTE).search(text) or pattern(_BY).search(text):
                yield found[1]
        for line in self.lines:
            if found := pattern(_FROM).search(line.plain):
                yield found[1]

    def _innermost(self, selector: str) -> Iterator[str]:
        for element in self._select(selector):
            if not any(inner.text.strip() for inner in element.select(selector)):
                yield next(iter(element.stripped_strings), "")

    def _select(self, selector: str) -> Iterator[Element]:
        """The matches that are neither in the post's text nor in a reply to it."""
        return islice(filter(self._is_own, self.post.select(selector)), MAX_LINES)

    def _is_own(self, element: Element) -> bool:
        edge = next(outer for outer in element.ancestors if outer in self.edges)
        return edge == self.post and element not in self.edges
