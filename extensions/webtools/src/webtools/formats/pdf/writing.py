"""Units as blocks of text: lines joined, hyphens mended, code indented."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from webtools.base.text import clean
from webtools.document import Block, BlockKind
from webtools.formats.pdf.code import write_code
from webtools.formats.pdf.lines import BULLETS, HYPHEN, Line, Unit, has_leader

_CJK = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"  # written without spaces
_NO_SPACE = re.compile(f"([{_CJK}] [{_CJK}]|\\S[-–—/] \\w)$")
_OPEN = re.compile(r"(https?:|www\.)(\S*[-/_=?&#])?$|\xad$")  # a URL or a word that goes on
_ITEM = re.compile(rf"(?:[{BULLETS}] ?|[-–] |(?P<number>[0-9]{{1,3}}[.)]) )(?=\S)")
_LEADER = re.compile(r"(?: ?\.){5,} ?")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"
# These make compounds far more often than they start or end a single word.
_FIRST_HALVES = {"non", "self", "well"}
_SECOND_HALVES = {"based", "defined", "driven", "free", "level", "related", "specific", "term"}
_ACCENTS = dict(zip("¨´ˆ˜ˇ˘˚¸", "\u0308\u0301\u0302\u0303\u030c\u0306\u030a\u0327", strict=True))
_ACCENTED = re.compile(f"([{''.join(_ACCENTS)}])([aeiouyıcnsrzgAEIOU])")
_ODD = re.compile("[\ufb00-\ufb06\u2f00-\u2fdf]")  # ligatures, and radicals in place of kanji


class Writer:
    def __init__(self, lines: list[Line]) -> None:
        """The words of `lines` tell which hyphens at the end of a line belong to their word."""
        words, breaks, end = set(), [], ""
        for line in lines:
            if broken := end.endswith(HYPHEN):
                breaks.append((end[:-1] + line.texts[0]).lower())
            words.update(line.texts[broken:])
            end = line.texts[-1]
        self._words = {word.lower().strip(_PUNCTUATION) for word in words}
        # Word processors and browsers break lines only at hyphens that are already there.
        mended = sum(word.strip(_PUNCTUATION) in self._words for word in breaks)
        self._hyphenates = 5 * mended >= len(breaks) - 3

    def blocks(self, units: list[Unit]) -> Iterator[Block]:
        indents: list[float] = []  # of the open lists
        for unit in units:
            left, em = unit.lines[0].left, unit.lines[0].size
            if unit.kind == "table":
                for index, row in enumerate(unit.rows):
                    kind: BlockKind = "header" if unit.level and not index else "row"
                    yield Block(kind, "\t".join(map(self.join, row)), tight=index > 0)
            elif unit.kind == "terms":
                for term, meaning in unit.rows:
                    yield Block("term", self.join(term), level=1)
                    yield Block("paragraph", self.join(meaning), tight=bool(term))
            elif unit.kind == "code":
                yield Block("code", tidy(write_code(unit)))
            elif unit.kind == "heading":
                text = self.join(unit.label + unit.lines).replace("\n", " ")
                yield Block("heading", text, level=unit.level)
            elif item := _ITEM.match(text := self.join(unit.lines)):
                outer = [x for x in indents[:5] if left - 6 * em < x < left - em / 2]
                lead = "  " * len(outer) + (item["number"] or "-") + " "
                yield Block("paragraph", text[item.end() :], lead=lead, tight=bool(indents))
                indents = [*outer, left]
                continue
            else:
                yield Block("paragraph", text)
            indents = []

    def join(self, lines: list[Line]) -> str:
        """The lines as running text."""
        parts = [line.text for line in lines[:1]]
        for above, line in pairwise(lines):
            end, start = above.texts[-1], line.texts[0]
            hyphen = end[-1] == "-" and end[-2:-1].isalpha() and start[0].islower()
            if hyphen or end[-1] == HYPHEN:
                parts[-1] = parts[-1][:-1] + "-" * self._is_compound(end[:-1], start)
            elif above.short:
                parts.append("\n")
            elif not (_NO_SPACE.search(f"{end[-2:]} {start[0]}") or _OPEN.search(end[-300:])):
                parts.append(" ")
            parts.append(line.text)
        text = "".join(parts)
        if lines and lines[0].font.name.startswith("CM"):  # TeX's first fonts draw accents apart
            text = _ACCENTED.sub(_accented, text)
        return tidy(_LEADER.sub(" … ", text) if has_leader(text) else text).strip()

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


def _accented(match: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])
    return letter if len(letter) == 1 else match[0]


def tidy(text: str) -> str:
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins pairs
        text = _ODD.sub(lambda m: unicodedata.normalize("NFKC", m[0]), text.replace(HYPHEN, "-"))
    return clean(text)
