"""Who wrote a post, and when."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from turbohtml import Element

from webtools.base.patterns import pattern
from webtools.base.text import one_line
from webtools.document import LINK_START, Block
from webtools.document.links import LINK
from webtools.formats.html import dates, members

MAX_NAME = 50  # characters
MAX_NAME_WORDS = 3
MIN_SHARED = 5  # characters of a date that an element must hold to be that date's
MAX_LINES = 60  # around the text of a post, and as many elements, that are looked at
MAX_LINE = 80  # of a byline that is taken as it stands

_WROTE = pattern(
    r"^(\S+(?: \S+){0,2}?) (?:wrote|said|says|added|commented|replied|schrieb|a écrit|escribió)\b",
    re.IGNORECASE,
)
_BY = pattern(r"\b(?:by|von) ([^\s,]+(?: (?-i:[A-Z][a-z]+)\b(?! \d))?)", re.IGNORECASE)
_FROM = pattern(
    r"(?m)^(?:from|author):[ \t]+\"?((?:(?! @ )[^\"<(\n])+)", re.IGNORECASE
)  # as in the head of a mail
_MAIL_FIELD = pattern(
    r"(?:from|to|cc|subject|date|message-id|in-reply-to|references|reply-to):\s", re.IGNORECASE
)
_OTHER_PERSON = pattern(
    r"(?:(?:edit|modif|last|latest|liked).*\bby|repl\w+ to|reactions):? @?$", re.IGNORECASE
)
_DECLARED_AUTHOR = "[itemprop~=author], [rel~=author]"
_USER_NAME = "[class*=username i], [class*=user-name], [class*=user_name], [class*=nick], .fn"
_USER = (
    ":is([class*=author i], [class*=poster], [class*=creator], [class*=user i], .name,"
    "[class$=_name],"
    ".from):not([class*=title i], [class*=avatar i], [class*=content i], [class*=rank i])"
)
_DECLARED_DATE = "[itemprop~=datePublished], [itemprop~=dateCreated]"
_ACCEPTED = (
    "[itemprop~=acceptedAnswer], .accepted-answer, .is-accepted, .best-answer, .is-solution,"
    "[class*=--solution], [class*=accepted-solution], .ipsComment_solved"
)


def names_someone(block: Block) -> bool:
    return block.text.startswith(("From: ", "Author: ")) or any(
        map(members.is_profile, block.links)
    )


def leading_name(line: Block) -> str:
    """The words of a link that opens a dated line, if they could be a name."""
    found = LINK.match(line.text)
    if not found or "#" in line.links[0] or len(found[1].split()) > MAX_NAME_WORDS:
        return ""
    name = Block("paragraph", found[1]).plain
    return name if name[:1].isalpha() and not dates.find(name) else ""


def is_mail_field(block: Block) -> bool:
    return block.kind != "code" and bool(_MAIL_FIELD.match(block.plain))


def sender(head: str) -> str:
    """The name in the "From:" line of a mail's head."""
    found = _FROM.search(head)
    return one_line(found[1], MAX_NAME) if found else ""


def before_link(line: str) -> str:
    """The words before the line's first link, if they are few enough for a name."""
    words = Block("paragraph", line.partition(LINK_START)[0]).plain.strip()
    return words if len(words) <= MAX_NAME else ""


@dataclass
class Post:
    element: Element
    blocks: list[int]  # their indexes, without those of the replies within it
    body: list[int] = field(default_factory=list)  # those of them that its author wrote
    body_element: Element | None = None
    comments: list[list[int]] = field(default_factory=list)  # the blocks of each comment on it
    author: str = ""
    date: str = ""
    label: str = ""  # stands for both, where the markup does not say which words are a name
    accepted: bool = False


def read(blocks: Sequence[Block], posts: Sequence[Post]) -> None:
    """Fill in each post's author and date, and whether it is the accepted answer."""
    edges = {edge for post in posts for edge in (post.element, post.body_element)}
    guesses = []
    for post in posts:
        body = set(post.body).union(*post.comments)
        lines = [blocks[index] for index in post.blocks if index not in body]
        byline = _Byline(post.element, lines[:MAX_LINES], edges)
        post.author = byline.author()
        post.date = byline.date()
        post.accepted = byline.is_accepted()
        if not post.author:
            guesses.append((post, byline.stressed(), byline.as_written()))
    # Words that stand out are names if they differ from post to post, as a subject does not.
    are_names = len({name for _, name, _ in guesses if name}) > 1
    for post, name, line in guesses:
        post.label = f"{name} · {post.date}" if are_names and name and post.date else line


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
        return all(_OTHER_PERSON.search(t[-MAX_NAME:]) for t in lead_ins)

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
        date = max(shown, key=lambda date: ":" in date, default="")
        return date if dates.is_exact(date) else self._in_tooltip(date) or date

    def _in_tooltip(self, date: str) -> str:
        """The exact day, which pages tend to show when the pointer rests on "2 years ago"."""
        for element in self._select("[title]") if date else ():
            words = one_line(element.text, MAX_LINE)
            exact = dates.find(one_line(element.attr("title") or "", MAX_LINE))
            if exact and dates.is_exact(exact[0]) and words and words[-MIN_SHARED:] in date:
                return dates.iso_day(exact[0]) or exact[0]
        return ""

    def stressed(self) -> str:
        """The first words that stand out, if they could be a name."""
        for element in self._select("b, strong, h2, h3, h4, h5"):
            words = one_line(element.text, MAX_LINE)
            if words[:1].isalpha() and len(words.split()) <= MAX_NAME_WORDS:
                return "" if dates.find(words) or ":" in words or "#" in words else words
        return ""

    def as_written(self) -> str:
        """The line that holds the date, for a page that does not mark the author's name in it."""
        lines = (self.lines[index].plain for index, _ in dates.of_posting(self.lines))
        return next((one_line(line, MAX_LINE) for line in lines if len(line) <= MAX_LINE), "")

    def _names(self) -> Iterator[str | None]:
        """What may be the author's name, the surest first."""
        yield from map(self.post.attr, ("data-author", "author", "data-username"))
        for element in self._select(_DECLARED_AUTHOR):
            inner = element.select_one("[itemprop~=name]") or element
            inner = next((a for a in inner.select("a") if a.text.strip()), inner)
            yield inner.attr("content") or inner.text
        yield from self._innermost(_USER_NAME)
        for element in self._select("a[href]"):
            if members.is_profile(element.attr("href") or ""):
                name = one_line(element.text, MAX_NAME)
                if any(name in line.plain for line in self.lines):  # and not in a mention
                    yield name
        first = next((line for line in self.lines if line.kind != "heading"), None)
        if first and first.kind == "term" and ":" not in first.text:  # heads a profile
            yield first.plain
        yield from self._innermost(_USER)
        for index, _ in dates.of_posting(self.lines):
            text = self.lines[index].plain
            if found := _WROTE.search(text) or _BY.search(text):
                yield found[1]
        yield from (sender(line.plain) for line in self.lines)
        yield from (leading_name(self.lines[index]) for index, _ in dates.of_posting(self.lines))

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
