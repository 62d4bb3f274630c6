"""Units as blocks of text: lines joined, hyphens mended, links marked, code indented."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from webtools.base.text import clean
from webtools.document import Block, BlockKind
from webtools.document.marks import link
from webtools.formats.pdf.code import write_code
from webtools.formats.pdf.glyphs import UNKNOWN
from webtools.formats.pdf.lines import (
    BULLETS,
    FIRST_CJK,
    HYPHEN,
    Line,
    LinkedWord,
    Sheet,
    Unit,
    has_leader,
)

MAX_LIST_DEPTH = 5
MIN_INDENT, MAX_INDENT = 0.5, 6  # of a list within another
MAX_URL_WORD = 300  # characters at a line's end that are searched for the start of a URL

# The scripts that are written without spaces. A pattern for them would take 3 ms to compile.
_CJK = ("\u2e80", "\u30ff"), ("\u3400", "\u9fff"), ("\uf900", "\ufaff"), ("\uff00", "\uffef")
_JOINS = re.compile(r"\S[-–—/] \w")  # a dash or a slash between two words
_OPEN = re.compile(r"(https?:|www\.)(\S*[-/_=?&#])?$|\xad$")  # a URL or a word that goes on
_ITEM = re.compile(rf"(?:[{BULLETS}] ?|[-–] |(?P<number>[0-9]{{1,3}}[.)]) )(?=\S)")
_LEADER = re.compile(r"(?: ?\.){5,} ?")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"
# These make compounds far more often than they start or end a single word.
_FIRST_HALVES = {"non", "self", "well"}
_SECOND_HALVES = {"based", "defined", "driven", "free", "level", "related", "specific", "term"}
_ACCENTS = dict(zip("¨´ˆ˜ˇ˘˚¸", "\u0308\u0301\u0302\u0303\u030c\u0306\u030a\u0327", strict=True))
_ACCENTED = re.compile(f"([{''.join(_ACCENTS)}])([aeiouyıcnsrzgAEIOU])")
# Ligatures, radicals in place of kanji, and the shapes that Arabic letters take within a word.
_VARIANTS = "\ufb00-\ufb06\u2f00-\u2fdf\ufb50-\ufdcf\ufe70-\ufefc"
_VARIANT = re.compile(f"[{_VARIANTS}]")
_UNUSUAL = re.compile(f"[{_VARIANTS}\u0338]")
_NEGATED = re.compile("\u0338 ?([=∈⊂⊆≡∼<>≤≥])")  # TeX draws the stroke before the sign

# Cleaning removes the document's own link marks, so these noncharacters stand in until it is done.
_START, _END = "\ufdd0", "\ufdd1"
_LINKED = re.compile(f"{_START}([^{_END}]*){_END}")
_WITHIN_LINK = re.compile(r"[^\w\n]{0,4}")  # what may lie between two words of one link


def write_sheet(sheet: Sheet, units: list[Unit], joiner: "Joiner") -> list[Block]:
    def paragraphs(rows: list[list[Line]]) -> list[Unit]:
        return [Unit("paragraph", row) for row in rows]

    everything = paragraphs(sheet.header) + units + paragraphs(sheet.footer)
    blocks = list(_write_units(everything, joiner, sheet))
    blocks += (Block("paragraph", f"Comment: {tidy(comment)}") for comment in sheet.comments)
    return [Block("page", "", level=sheet.number), *(b for b in blocks if b.text.strip())]


def _write_units(units: list[Unit], joiner: "Joiner", sheet: Sheet) -> Iterator[Block]:
    def block(kind: BlockKind, *cells: list[Line]) -> Block:
        targets: list[str] | None = [] if sheet.has_links else None
        text = "\t".join([joiner.join(lines, targets) for lines in cells])
        return Block(kind, text, links=targets or ())

    indents: list[float] = []  # of the open lists
    for unit in units:
        if unit.kind == "paragraph":
            paragraph = block("paragraph", unit.lines)
            indents = _make_item(paragraph, unit.lines[0], indents)
            yield paragraph
            continue
        indents = []
        if unit.kind == "code":
            yield Block("code", tidy(write_code(unit)))
        elif unit.kind == "heading":
            heading = block("heading", unit.label + unit.lines)
            yield replace(heading, text=heading.text.replace("\n", " "), level=unit.level)
        elif unit.kind == "terms":
            for term, meaning in unit.rows:
                yield replace(block("term", term), level=1)
                yield replace(block("paragraph", meaning), tight=bool(term))
        else:
            for index, cells in enumerate(unit.rows):
                row = block("header" if unit.has_header and not index else "row", *cells)
                row.tight = index > 0
                yield row


def _make_item(paragraph: Block, line: Line, indents: list[float]) -> list[float]:
    """Make a paragraph with a bullet or a number a list's item. Return the open lists' indents."""
    item = _ITEM.match(paragraph.text)
    if not item:
        return []
    furthest, nearest = line.left - MAX_INDENT * line.size, line.left - MIN_INDENT * line.size
    outer = [indent for indent in indents[:MAX_LIST_DEPTH] if furthest < indent < nearest]
    paragraph.text = paragraph.text[item.end() :]
    paragraph.lead = "  " * len(outer) + (item["number"] or "-") + " "
    paragraph.tight = bool(indents)
    return [*outer, line.left]


class Joiner:
    """Joins lines into running text. The words of all `lines` tell which hyphens stay."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines

    @cached_property
    def _words(self) -> set[str]:
        """The file's words, without the second halves of broken ones."""
        words: set[str] = set()
        is_broken = False
        for line in self._lines:
            words.update(line.texts[1:] if is_broken else line.texts)
            is_broken = line.text[-1] == HYPHEN
        return {word.lower().strip(_PUNCTUATION) for word in words}

    @cached_property
    def _hyphenates(self) -> bool:
        """Word processors and browsers break lines only at hyphens that are already there.

        A file that hyphenates has a fair share of its broken words unbroken somewhere else.
        """
        pairs = pairwise(self._lines)
        broken = [a.texts[-1][:-1] + b.texts[0] for a, b in pairs if a.text[-1] == HYPHEN]
        seen_whole = sum(word.lower().strip(_PUNCTUATION) in self._words for word in broken)
        return 5 * seen_whole >= len(broken) - 3

    def join(self, lines: list[Line], targets: list[str] | None = None) -> str:
        """The lines as running text. Given `targets`, it marks links and adds their targets."""
        if not lines:
            return ""
        linked = [] if targets is None else _linked_words(lines)
        texts = list(map(_marked, lines)) if linked else [line.text for line in lines]
        text = self._run_together(lines, texts) if len(lines) > 1 else texts[0]
        if not text.isascii() and lines[0].font.name.startswith(
            "CM"
        ):  # TeX's first fonts draw accents apart
            text = _ACCENTED.sub(_accented, text)
        if has_leader(text):
            text = _LEADER.sub(" … ", text)
        text = tidy(text).strip()
        return _write_links(text, linked, targets) if linked and targets is not None else text

    def _run_together(self, lines: list[Line], texts: list[str]) -> str:
        for index, (above, line) in enumerate(pairwise(lines)):
            end, start = above.texts[-1], line.texts[0]
            splits_word = end[-1] == "-" and end[-2:-1].isalpha() and start[0].islower()
            if splits_word or end[-1] == HYPHEN:
                hyphen = "-" if self._is_compound(end[:-1], start) else ""
                texts[index] = texts[index][:-1] + hyphen
            elif above.short:
                texts[index] += "\n"
            elif _needs_space(end, start):
                texts[index] += " "
        return "".join(texts)

    def _is_compound(self, end: str, start: str) -> bool:
        """Whether the hyphen between the end of a line and the start of the next one stays."""
        head, tail = end.lower().strip(_PUNCTUATION), start.lower().strip(_PUNCTUATION)
        if head + tail in self._words:
            return False
        if f"{head}-{tail}" in self._words or not self._hyphenates or "/" in head:
            return True
        head, tail = head.rpartition("-")[2], tail.partition("-")[0]
        if len(head) < 2 or head in _FIRST_HALVES or tail in _SECOND_HALVES:
            return True
        if not (head[-1] + tail[:1]).isalpha() or start[0].isupper() != end[-1].isupper():
            return True
        return all(len(half) > 3 and half in self._words for half in (head, tail))


def _needs_space(end: str, start: str) -> bool:
    """Whether a space goes between the last word of a line and the first of the next."""
    if end.isascii() and end.isalnum():
        return True
    if _is_cjk(end[-1]) and _is_cjk(start[0]):
        return False
    return not (_JOINS.match(f"{end[-2:]} {start[0]}") or _OPEN.search(end[-MAX_URL_WORD:]))


def _is_cjk(character: str) -> bool:
    return character >= FIRST_CJK and any(first <= character <= last for first, last in _CJK)


def _linked_words(lines: list[Line]) -> list[LinkedWord]:
    return [word for line in lines for word in line.texts if isinstance(word, LinkedWord)]


def _marked(line: Line) -> str:
    """A line's text, with marks around each of its linked words and nowhere else."""
    texts = []
    for word in line.texts:
        text = word if word.isascii() else word.replace(_START, UNKNOWN).replace(_END, UNKNOWN)
        if isinstance(word, LinkedWord):
            end = min(word.end, len(text.removesuffix("-").removesuffix(HYPHEN)))
            text = f"{text[: word.start]}{_START}{text[word.start : end]}{_END}{text[end:]}"
        texts.append(text)
    return line.spell(texts)


def _write_links(text: str, linked: list[LinkedWord], targets: list[str]) -> str:
    """Make one link of neighbouring words with the same target."""
    before, *rest = _LINKED.split(text)
    parts = [before]  # plain text and the words of links, in turn
    for word, words, after in zip(linked, rest[::2], rest[1::2], strict=True):
        if len(parts) > 1 and targets[-1] == word.target and _WITHIN_LINK.fullmatch(parts[-1]):
            between = parts.pop()
            parts[-1] += between + words
        else:
            parts.append(words)
            targets.append(word.target)
        parts.append(after)
    parts[1::2] = map(link, parts[1::2])
    return "".join(parts)


def _accented(match: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])
    return letter if len(letter) == 1 else match[0]


def tidy(text: str) -> str:
    """Clean `text`, and write each of its characters in the usual way."""
    if text.isascii():
        return clean(text)
    text = text.replace(HYPHEN, "-")
    text = text.replace("↦→", "↦").replace("○c ", "© ").replace("/∈", "∉")  # TeX draws two parts
    if text.isprintable() and not _UNUSUAL.search(text):
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins pairs
    text = _VARIANT.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _NEGATED.sub(lambda match: unicodedata.normalize("NFC", match[1] + "\u0338"), text)
    return clean(text)
