"""A page reduced to what tells content from furniture: sizes, words, names and nesting."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, compress, repeat

from webtools.base.patterns import pattern
from webtools.document import LINK_END, LINK_START, Block
from webtools.document.links import LINK
from webtools.formats.html.walk import Box

OPENING = 100  # bytes of a block whose words count
HEADING_WORDS = 4
STYLE_WORDS = 3  # of a label; elements that share these are marked up alike
FULL = 255  # a share of 100%, as a byte
MAX_MENU_ITEM = 60  # characters
MENU_SHARE = 0.85  # of its blocks that must be short links
MIN_HEADLINE = 8  # bytes
# A block's claim to be the headline is its share of the title, plus these.
H1_RANK, HEADING_RANK, EARLIER_RANK = 0.8, 0.2, 0.05
MAX_NAMES = 200  # characters of an element's class, id and role

_CAMEL = pattern(rb"([A-Z])(?<=[a-z].)")
_LETTERS = bytes(c if c > 127 or c == 10 or chr(c).isalpha() else 32 for c in range(256)).lower()


class Layout:
    """Lists without a comment have one item for each block.

    A menu counts as one block, since most of a page's blocks are in menus and share their fate.
    What only the classifier needs is worked out at first use.
    """

    def __init__(self, blocks: Sequence[Block], boxes: Sequence[Box], title: str) -> None:
        self.originals, self.boxes = blocks, boxes
        self.places, blocks, boxes = _fold_menus(blocks, boxes)  # where each original went
        self.blocks = blocks
        # In UTF-8, a script without spaces takes about as many bytes as English for the same sense.
        self.texts = [block.plain.encode().strip() for block in blocks]
        self.sizes = list(map(len, self.texts))
        self.before = [0, *accumulate(self.sizes)]  # and the page's size at the end
        self.linked = [_linked(b.text) if b.links else 0 for b in blocks]  # share, of FULL
        self.headline = self._headline(title.encode().lower())
        self.titled = not blocks or self.texts[self.headline].lower() in title.encode().lower()
        # A label is how an element is marked up, and whether it holds one block alone.
        labels: dict[tuple[bool, str, str | None, str | None, str | None], int] = {}
        self.elements = []  # outer ones first: the label's number, and the run of blocks
        for element, start, end in boxes:
            attr = element.attr
            label = end - start == 1, element.tag, attr("class"), attr("id"), attr("role")
            self.elements.append((labels.setdefault(label, len(labels)), start, end))
        self.lone = [label[0] for label in labels]  # for each label
        # The labels with which the page says where its content is.
        self.main_labels = {
            number for (_, tag, _, _, role), number in labels.items() if "main" in (tag, role)
        }
        names = [
            f"tag{tag} {classes or ''} {name or ''} {role or ''}"[:MAX_NAMES].replace("\n", " ")
            for _, tag, classes, name, role in labels
        ]
        self.labels = _words([_CAMEL.sub(rb" \1", "\n".join(names).encode())]) if names else []
        self.names: set[bytes] = set().union(*self.labels)  # the words of all the labels

    @cached_property
    def words(self) -> list[list[bytes]]:
        """Those that open the block."""
        return _words([text[:OPENING].replace(b"\n", b" ") for text in self.texts])

    @cached_property
    def section_words(self) -> list[list[bytes]]:
        """Those that open each heading, after none for the blocks above the first."""
        headings = [block.kind == "heading" for block in self.blocks]
        return [[], *(words[:HEADING_WORDS] for words in compress(self.words, headings))]

    @cached_property
    def sections(self) -> list[int]:
        """Which of the `section_words` head the block."""
        return list(accumulate([block.kind == "heading" for block in self.blocks]))

    @cached_property
    def nesting(self) -> Nesting:
        return Nesting(self)

    def _headline(self, title: bytes) -> int:
        best, headline = 0.0, 0
        for index, (block, text) in enumerate(zip(self.blocks, self.texts, strict=True)):
            rank = 0.0
            if block.kind == "heading":
                rank = H1_RANK if block.level == 1 else HEADING_RANK
            if MIN_HEADLINE < len(text) <= len(title) and text.lower() in title:
                rank += len(text) / len(title)
            if rank > best + EARLIER_RANK and text:
                best, headline = rank, index
        return headline


class Nesting:
    """A container is a run of two or more blocks that some element holds. The first is the page."""

    def __init__(self, page: Layout) -> None:
        count = len(page.blocks)
        self.spans = spans = [(0, count)]  # for each container
        self.parents = parents = [0]  # for each container
        self.homes = homes = [0] * count  # for each block, the smallest container
        self.owners: list[tuple[int, int]] = []  # a label, and a container that has it
        styles = [hash(tuple(words[:STYLE_WORDS])) for words in page.labels]
        paths = [0]  # for each container; equal for those that are marked up alike
        own = [0] * count
        top = 0
        for label, start, end in page.elements:
            if end - start == 1:
                own[start] = own[start] or styles[label]
                continue
            while start < spans[top][0] or end > spans[top][1]:
                top = parents[top]
            if spans[top] != (start, end):
                parents.append(top)
                paths.append(hash((paths[top], styles[label])))
                top = len(spans)
                spans.append((start, end))
                homes[start:end] = repeat(top, end - start)
            self.owners.append((label, top))
        numbers: dict[tuple[int, int], int] = {}
        # Blocks that are marked up alike, from the root down, form a group.
        self.groups = [
            numbers.setdefault((paths[home], style), len(numbers))
            for home, style in zip(homes, own, strict=True)
        ]


def _fold_menus(
    blocks: Sequence[Block], boxes: Sequence[Box]
) -> tuple[list[int], list[Block], list[Box]]:
    """Join each list of short links into one block. The boxes come back with outer ones first."""
    items = [0, *accumulate([bool(b.links) and len(b.text) < MAX_MENU_ITEM for b in blocks])]
    folded: list[Block | None] = list(blocks)
    outer: list[Box] = []
    menu_start = menu_end = 0
    for box in reversed(boxes):
        element, start, end = box
        if start >= menu_start and end <= menu_end and end - start < menu_end - menu_start:
            continue
        outer.append(box)
        if (
            end - start > 2
            and items[end] - items[start] >= MENU_SHARE * (end - start)
            and element.tag in ("ul", "nav")
            and (start, end) != (menu_start, menu_end)
        ):
            menu_start, menu_end = start, end
            text = "\n".join([block.text for block in blocks[start:end]])
            menu = Block("paragraph", text, lead=blocks[start].lead, links=("",) * (end - start))
            folded[start:end] = [menu, *repeat(None, end - start - 1)]
    ends = list(accumulate([block is not None for block in folded]))
    places = [end - 1 for end in ends]
    outer = [(element, places[start], ends[end - 1]) for element, start, end in outer]
    return places, [block for block in folded if block], outer


def _linked(text: str) -> int:
    if text[0] == LINK_START and text.find(LINK_END) == len(text) - 1:
        return FULL
    return FULL * sum(map(len, LINK.findall(text))) // len(text)


def _words(lines: Iterable[bytes]) -> list[list[bytes]]:
    return list(map(bytes.split, b"\n".join([*lines, b""]).translate(_LETTERS).splitlines()))
