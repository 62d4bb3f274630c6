"""Finding a phrase whatever its spacing and Markdown's marks, in time linear in the text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from webtools.reading.sections import Span

MAX_FOUND = 500
CHUNK = 256  # characters; a place in the bare text is traced back within one such piece

_SPACING = " \n\t\xa0\u202f\u3000`\\"
_MARKS = "*>|"  # of emphasis, quotes and tables; they count in a phrase that has them


class PhraseFinder:
    """Searches a bare copy of the text, which lacks what makes no difference to a phrase."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._copies: dict[str, tuple[str, list[int]]] = {}

    def find(self, phrase: str, start: int, end: int) -> Iterator[Span]:
        """Where the phrase stands between two positions."""
        ignored = _SPACING + "".join(mark for mark in _MARKS if mark not in phrase)
        sought, words = _without(ignored, phrase), re.findall(r"\w+", phrase)
        if not sought:
            ignored, sought = "", phrase
        bare, chunk_starts = self._copy(ignored)
        at = chunk_starts[start // CHUNK]
        stop = chunk_starts[min(end // CHUNK + 1, len(chunk_starts) - 1)]
        for _ in range(MAX_FOUND):
            at = bare.find(sought, at, stop)
            if at < 0:
                return
            left = self._trace(at, ignored)
            at += len(sought)
            right = self._trace(at - 1, ignored) + 1
            same_words = re.findall(r"\w+", self._text[left:right]) == words
            if same_words and start <= left and right <= end:
                yield left, right

    def _copy(self, ignored: str) -> tuple[str, list[int]]:
        """The bare text, and where in it each chunk of the text starts."""
        if ignored not in self._copies:
            text = self._text
            chunks = [_without(ignored, text[at : at + CHUNK]) for at in range(0, len(text), CHUNK)]
            self._copies[ignored] = "".join(chunks), [0, *accumulate(map(len, chunks))]
        return self._copies[ignored]

    def _trace(self, at: int, ignored: str) -> int:
        """The position in the text of a character of the bare text."""
        chunk_starts = self._copies[ignored][1]
        chunk = bisect_right(chunk_starts, at) - 1
        characters = enumerate(self._text[chunk * CHUNK : (chunk + 1) * CHUNK], chunk * CHUNK)
        kept = [position for position, character in characters if character not in ignored]
        return kept[at - chunk_starts[chunk]]


def _without(ignored: str, text: str) -> str:
    for character in ignored:
        text = text.replace(character, "")
    return text
