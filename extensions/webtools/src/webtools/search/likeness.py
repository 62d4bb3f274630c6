"""How much one path resembles others. No I/O."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from webtools.reading.words import split_words

NAME_WEIGHT, PATH_WEIGHT = 2, 1.5
SAME_TITLE, TITLE_WEIGHT = 0.6, 0.9  # a title counts if it is this like the name, and a little less
PART_LETTERS = 5  # of each word, so that "streams" is "stream"
GRAM = 3

_SUFFIX = re.compile(r"(?<=[^/])\.\w{1,5}$")
_FOLDERS_OWN = re.compile(
    r"/(_?index|mod|__init__|README)$"
)  # such a file goes by its folder's name


class Likeness(NamedTuple):
    """Each from 0 to 1."""

    score: float  # of the whole path, in which the name counts most
    by_name: float


def likeness(
    wanted: str, paths: Sequence[str], titles: Sequence[str] = (), *, suffixes: bool = False
) -> list[Likeness]:
    """How like the wanted path each of `paths` is. A page's title may stand in for its name.

    With `suffixes`, names end in a kind of file, which counts for the path but not for the name.
    """
    parts = [_parts(path) for path in paths]
    holders = Counter(part for each in parts for part in each)
    rarity = {part: math.log(1 + len(paths) / count) for part, count in holders.items()}
    unknown = math.log(1 + len(paths))

    def shared(one: set[str], other: set[str]) -> float:
        both = sum(rarity[part] for part in one & other)
        if not both:
            return 0
        return 2 * both / sum(rarity.get(part, unknown) for each in (one, other) for part in each)

    def name_of(path: str) -> str:
        if suffixes:
            path = _FOLDERS_OWN.sub("", _SUFFIX.sub("", path))
        return path.rpartition("/")[2]

    name = name_of(wanted)
    name_parts, name_grams, path_parts = _parts(name), _grams(name), _parts(wanted)

    def by_letters(other: str) -> float:
        """Runs of letters also match words that are joined in one name and apart in the other."""
        grams = _grams(other)
        return 2 * len(name_grams & grams) / max(len(name_grams) + len(grams), 1)

    scores = []
    for path, its_parts, title in zip_longest(paths, parts, titles, fillvalue=""):
        its_name = name_of(path)
        by_name = max(shared(name_parts, _parts(its_name)), by_letters(its_name))
        if title and (by_title := by_letters(title)) >= SAME_TITLE:
            by_name = max(by_name, TITLE_WEIGHT * by_title)
        by_path = shared(path_parts, set(its_parts))
        score = (NAME_WEIGHT * by_name + PATH_WEIGHT * by_path) / (NAME_WEIGHT + PATH_WEIGHT)
        scores.append(Likeness(score, by_name))
    return scores


def _parts(text: str) -> set[str]:
    return {word[:PART_LETTERS] for word in split_words(text)}


def _grams(name: str) -> set[str]:
    letters = "".join(split_words(name))
    return {letters[at : at + GRAM] for at in range(len(letters) - GRAM + 1)}
