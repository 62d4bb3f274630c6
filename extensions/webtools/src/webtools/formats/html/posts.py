"""Find a thread's posts: elements that are marked up alike, each with a byline and some text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import sqrt

from turbohtml import Node

from webtools.base.patterns import pattern
from webtools.document import Block
from webtools.document.links import LINK
from webtools.formats.html import bylines
from webtools.formats.html.boxes import (
    DECLARED_BODY,
    DECLARED_POST,
    DIGITS,
    Totals,
    are_columns,
    classes_of,
    innermost,
    is_comment,
    names_of,
)
from webtools.formats.html.bylines import Post
from webtools.formats.html.walk import Box

MOST = 0.7  # the share of posts that must have a thing for it to be a part of their design
LEAST_CHANCE = 0.05  # the classifier gives replies next to none where it takes them for comments
MAX_BYLINE = 100  # characters outside links
MAX_STOPPED_BYLINE = 40  # the same, if it ends like a sentence
HALF_BYLINE = 0.5  # what a post counts for if it has only an author or only a date
DECLARED_BONUS = 3  # for questions and answers, against the comments on them
NAMED_BONUS = 1.2  # for elements called posts, against wrappers that other things have too
UNWRAPPED_PENALTY = 0.7
UNNAMED_PENALTY = 0.5  # for an element without a like, which nothing calls a post
BODY_SHARE = 0.9  # how much of the posts' text the element that holds it must have
MAX_AROUND_OPENING = 30  # blocks; an element with more beside the text holds other things too
MAX_DATES = 2  # in a usual post
MIN_TITLE = 4  # words; a shorter link may be a name
MAX_LABEL = 25  # characters
MAX_SIGNATURE = 8  # blocks

_AUTHOR_CLASS = pattern("([aA]uthor|[uU]ser|[pP]oster)(?![-_]?([cC]ontent|[tT]ext|[hH]tml))")
_POST_NAME = pattern(r"article|\w*[.#](.*[-_])?(comment|reply|answer|post|message)[-_]?0?")
_PLAIN_TEXT = frozenset(("p", "pre", "blockquote", "ul", "ol"))
_WITHIN_TEXT = frozenset(("p", "span", "a", "li", "ul", "ol", "b", "strong", "em", "i", "code"))


class Finder:
    def __init__(
        self,
        blocks: Sequence[Block],
        boxes: Sequence[Box],
        chances: Sequence[float],
        dated: Collection[int],  # the blocks that may say when something was posted
    ) -> None:
        # A <span> with several paragraphs has more than one box.
        ends = {element: end for element, _, end in boxes}
        starts = {element: start for element, start, _ in reversed(boxes)}
        outer_first = [(element, start, ends[element]) for element, start in starts.items()]
        self._spans: dict[Node, tuple[int, int]] = {box[0]: box[1:] for box in outer_first}
        self._boxes = sorted(outer_first, key=lambda box: box[1])  # in the page's order
        self._blocks = blocks
        sizes: list[float] = [len(LINK.sub("", b.text) if b.links else b.text) for b in blocks]
        signed = {i for i, block in enumerate(blocks) if bylines.names_someone(block)}
        signed.update(index for index in dated if bylines.leading_name(blocks[index]))
        self._signatures: set[int] = set()
        for element, start, end in boxes:
            classes = element.attr("class") or ""
            if end - start == 1 and _AUTHOR_CLASS.search(classes):
                signed.add(start)
            if "signature" in classes and end - start <= MAX_SIGNATURE:
                self._signatures.update(range(start, end))
                sizes[start:end] = [0] * (end - start)
        short = [
            size <= (MAX_STOPPED_BYLINE if block.text.endswith((".", "?", "!")) else MAX_BYLINE)
            for size, block in zip(sizes, blocks, strict=True)
        ]
        self._dated = Totals(fits and i in dated for i, fits in enumerate(short))
        self._signed = Totals(fits and i in signed for i, fits in enumerate(short))
        bylined = [
            fits and (i in dated or i in signed or bylines.is_mail_field(blocks[i]))
            for i, fits in enumerate(short)
        ]
        # What every post says, such as "Reply to author", can be longer than a reply.
        repeats = Counter(block.text for block in blocks)
        sizes = [
            size / repeats[block.text] ** 2 if fits else size
            for size, block, fits in zip(sizes, blocks, short, strict=True)
        ]
        # A block's worth is how much it is likely to add to the text of a post.
        self._worths = [
            0 if in_byline else size * (chance + LEAST_CHANCE)
            for size, chance, in_byline in zip(sizes, chances, bylined, strict=True)
        ]
        self._worth = Totals(self._worths)
        self._titles = Totals(map(_is_title, blocks))

    def posts(self) -> list[Post]:
        """The likeliest set of posts, in the page's order."""
        boxes = self._likeliest()
        if not boxes:
            return []
        bylined = {element for element, _, _ in boxes}
        boxes = sorted(boxes + self._siblings(boxes), key=lambda box: box[1])
        owners: dict[int, int] = {}  # for a block, the number of the innermost post around it
        for number, (_, start, end) in enumerate(boxes):
            owners.update(dict.fromkeys(range(start, end), number))
        posts = [Post(element, []) for element, _, _ in boxes]
        for index, number in owners.items():
            posts[number].blocks.append(index)
        bodies = self._bodies(posts, owners, self._dated.own(boxes))
        paragraphs = self._plain_paragraphs(owners)  # those beside a post's text belong to it
        # Without such an element, the text is what is not the same in most posts, as "Reply" is.
        counts = Counter(text for post in posts for text in set(map(self._shape, post.blocks)))
        often = max(2, MOST * len(posts))
        for number, post in enumerate(posts):
            if number in bodies:
                post.body_element, start, end = bodies[number]
                text = {*range(start, end), *paragraphs[number, post.body_element.parent]}
                post.body = sorted(text - self._signatures)
            elif post.element in bylined:
                worthy = (index for index in post.blocks if self._worths[index])
                post.body = [index for index in worthy if counts[self._shape(index)] < often]
                if self._is_mail(post):  # what lies between two mails is the archive's own
                    post.body = [i for i in post.body if self._blocks[i].kind == "code"]
        self._add_comments(posts, owners)
        return [post for post in posts if post.body]

    def _is_mail(self, post: Post) -> bool:
        """Whether it is the head of a mail, and then a listing."""
        if not post.body or self._blocks[post.body[0]].kind != "code":
            return False
        return bylines.is_mail_field(self._blocks[post.blocks[0]])

    def _likeliest(self) -> list[Box]:
        ranked = sorted(self._candidates(), key=lambda pair: pair[0], reverse=True)
        if not ranked:
            return []
        best = ranked[0][1]
        if len(best) == 1:  # it may be a long opening post, and its replies of another design
            later = (boxes for score, boxes in ranked if score and boxes[0][1] >= best[0][2])
            best = next((boxes for boxes in later if self._are_replies(boxes)), best)
        # A row of buttons may be marked up like a post, and link to its author.
        return [box for box in best if self._worth.of(box) or self._dated.of(box)] or best

    def _are_replies(self, boxes: list[Box]) -> bool:
        """Whether each has a byline, and they do not list other threads by their titles."""
        return all(map(self._has_byline, boxes)) and not all(map(self._titles.of, boxes))

    def _has_byline(self, box: Box) -> bool:
        return bool(self._dated.of(box) and self._signed.of(box))

    def _siblings(self, posts: list[Box]) -> list[Box]:
        """The posts beside these that have another class, or a byline that is not understood."""
        taken = {element for element, _, _ in posts}
        kinds = {(element.parent, element.tag) for element in taken}
        classes = {classes_of(element) for element in taken} - {""}
        in_post = {index for _, start, end in posts for index in range(start, end)}
        found = []
        for box in self._boxes:
            element, start, _ = box
            if start in in_post or (element.parent, element.tag) not in kinds:
                continue
            if classes_of(element) in classes or (self._has_byline(box) and self._worth.of(box)):
                found.append(box)
        return found

    def _add_comments(self, posts: list[Post], owners: dict[int, int]) -> None:
        """Give each post the comments under its text. They often hold the correction."""
        done = 0
        for element, start, end in self._boxes:
            number = owners.get(start)
            if start < done or number is None or not posts[number].body:
                continue
            if start > posts[number].body[-1] and is_comment(element):
                done = end
                own = [index for index in range(start, end) if owners.get(index) == number]
                if self._dated.of((element, start, end)) or self._signed.of((element, start, end)):
                    posts[number].comments.append(own)

    def openings(self, first_reply: Post) -> Iterator[Post]:
        """What may be an opening post that is marked up unlike its replies, smallest first."""
        stop = first_reply.blocks[0]
        above = [index for index in range(stop) if self._blocks[index].main and self._worths[index]]
        if not above:
            return
        longest = max(above, key=self._worths.__getitem__)
        for box in reversed(self._boxes):
            element, start, end = box
            if start <= longest < end <= stop and self._dated.of(box):
                body = [index for index in above if start <= index < end]
                if end - start - len(body) > MAX_AROUND_OPENING:
                    return
                yield Post(element, list(range(start, end)), body)

    def _plain_paragraphs(self, owners: dict[int, int]) -> dict[object, list[int]]:
        """By post and parent, the blocks of text that no theme has given a class."""
        found: dict[object, list[int]] = defaultdict(list)
        for element, start, end in self._boxes:
            if element.tag in _PLAIN_TEXT and not element.attr("class"):
                worthy = [index for index in range(start, end) if self._worths[index]]
                found[owners.get(start), element.parent] += worthy
        return found

    def _shape(self, index: int) -> str | int:
        """The same for "Posts: 12" and "Posts: 7". A sentence is like no other block."""
        text = self._blocks[index].text
        return DIGITS.sub("0", text) if len(text) < MAX_LABEL else index

    def _candidates(self) -> Iterator[tuple[float, list[Box]]]:
        """Each set of elements that share a name and hold bylines, with its score."""
        alike: dict[str, list[Box]] = defaultdict(list)
        for box in self._boxes:
            if self._dated.of(box) or self._signed.of(box):
                for name in names_of(box[0]):
                    if not alike[name] or alike[name][-1][1:] != box[1:]:
                        alike[name].append(box)
        for name, boxes in alike.items():
            if len(boxes) == 1 and self._is_wrapper(boxes[0]):
                continue
            if name == DECLARED_POST:
                yield DECLARED_BONUS * self._score(boxes), boxes
            elif _POST_NAME.fullmatch(name):
                yield NAMED_BONUS * self._score(boxes), boxes
            elif len(boxes) == 1 and self._is_lone_post(boxes[0]):
                yield UNNAMED_PENALTY * self._score(boxes), boxes
            boxes = innermost(boxes)
            if len(boxes) < 2 or are_columns(boxes):
                continue
            if sum(not self._worth.of(box) for box in boxes) < MOST * len(boxes):
                yield self._score(boxes), boxes
            elif runs := self._with_text_after(boxes):
                yield UNWRAPPED_PENALTY * self._score(runs), runs

    def _is_lone_post(self, box: Box) -> bool:
        small = box[2] - box[1] <= MAX_AROUND_OPENING and box[0].tag not in ("html", "body")
        return small and self._dated.of(box) == 1 and self._has_byline(box)

    def _is_wrapper(self, box: Box) -> bool:
        """Whether an element without a like holds the whole thread, and not just one post."""
        return self._dated.of(box) > MAX_DATES or box[0].select_one("h1") is not None

    def _with_text_after(self, boxes: list[Box]) -> list[Box]:
        """Stretch bare bylines over what follows them, on a page with no element around a post."""
        arounds = [self._around(box) for box in boxes]
        if max(Counter(arounds).values()) < MOST * len(boxes):
            return []  # each has an element around it after all
        stops = [*(start for _, start, _ in boxes[1:]), arounds[-1][1]]
        return [(box[0], box[1], stop) for box, stop in zip(boxes, stops, strict=True)]

    def _around(self, box: Box) -> tuple[int, int]:
        """The run of blocks in the smallest element that holds more than this one."""
        own = box[1:]
        spans = (self._spans.get(outer, own) for outer in box[0].ancestors)
        return next((span for span in spans if span != own), own)

    def _score(self, boxes: Sequence[Box]) -> float:
        """The square root favours many posts over one wrapper that holds the same text."""
        score = 0.0
        each = self._worth.own(boxes), self._dated.own(boxes), self._signed.own(boxes)
        for worth, dated, signed in zip(*each, strict=True):
            if dated or signed:
                crowding = max(dated / MAX_DATES, 1)  # many dates suggest a wrapper of posts
                score += sqrt(worth / crowding) * (1 if dated and signed else HALF_BYLINE)
        return score

    def _bodies(
        self, posts: list[Post], owners: dict[int, int], dated: list[float]
    ) -> dict[int, Box]:
        """By post, the smallest element that each has one of and that holds nearly all its text."""
        alike: dict[str, dict[int, Box]] = defaultdict(dict)
        counts: Counter[str] = Counter()
        for box in self._boxes:
            element, start, end = box
            number = owners.get(start)
            if number is None or number != owners.get(end - 1):
                continue
            whole = end - start >= len(posts[number].blocks)
            if whole or (element.tag in _WITHIN_TEXT and not element.attr("class")):
                continue
            for name in names_of(element):
                counts[name] += 1
                if self._worth.of(box) > self._worth.of(alike[name].setdefault(number, box)):
                    alike[name][number] = box
        if len(alike[DECLARED_BODY]) >= MOST * len(posts):
            return alike[DECLARED_BODY]
        # The text may quote a date, but it leaves the post's own outside.
        held = {}
        for name, boxes in alike.items():
            too_wide = sum(
                0 < dated[number] <= self._dated.of(box) for number, box in boxes.items()
            )
            if len(boxes) >= MOST * len(posts) > too_wide:
                held[name] = sum(sqrt(self._worth.of(box)) for box in boxes.values())
        in_all = sum(sqrt(sum(self._worths[index] for index in post.blocks)) for post in posts)
        enough = max(BODY_SHARE * max(held.values(), default=0), in_all / 2)

        def looseness(name: str) -> tuple[bool, float]:
            boxes = alike[name].values()
            repeats = counts[name] * MOST > len(boxes)  # so it may be one part of the text
            return repeats, sum(end - start for _, start, end in boxes) / len(boxes) ** 2

        best = min((name for name in held if held[name] >= enough), key=looseness, default=None)
        return alike[best] if best else {}


def _is_title(block: Block) -> bool:
    """Whether it is a link of several words to another page."""
    if not block.links or "#" in block.links[0] or not LINK.fullmatch(block.text):
        return False
    return len(block.text.split()) >= MIN_TITLE
