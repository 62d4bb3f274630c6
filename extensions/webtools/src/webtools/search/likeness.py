"""How much one path resembles others. No I/O."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from webtools.reading.words import split_words

NAME_WEIGHT, PATH_WEIGHT = 2, 1.5
PART_LETTERS = 5  # of each word, so that "streams" is "stream"
GRAM = 3

_SUFFIX = re.compile(r"\.\w{1,5}$")


def likeness(
    wanted: str, paths: Sequence[str], *, suffixes: bool = False
) -> list[tuple[float, float]]:
    """For each path, from 0 to 1: how like the wanted one it is, and how like its name alone is.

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
        name = path.rpartition("/")[2]
        return _SUFFIX.sub("", name) or name if suffixes else name

    name = name_of(wanted)
    name_parts, name_grams, path_parts = _parts(name), _grams(name), _parts(wanted)
    scores = []
    for path, its_parts in zip(paths, parts, strict=True):
        its_name = name_of(path)
        # Runs of letters also match words that are joined in one name and apart in the other.
        its_grams = _grams(its_name)
        by_letters = 2 * len(name_grams & its_grams) / max(len(name_grams) + len(its_grams), 1)
        by_name = max(shared(name_parts, _parts(its_name)), by_letters)
        by_path = shared(path_parts, its_parts)
        score = (NAME_WEIGHT * by_name + PATH_WEIGHT * by_path) / (NAME_WEIGHT + PATH_WEIGHT)
        scores.append((score, by_name))
    return scores


def _parts(text: str) -> set[str]:
    return {word[:PART_LETTERS] for word in split_words(text)}


def _grams(name: str) -> set[str]:
    letters = "".join(split_words(name))
    return {letters[at : at + GRAM] for at in range(len(letters) - GRAM + 1)}
