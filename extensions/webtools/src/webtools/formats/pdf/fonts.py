"""Typefaces, as far as the layout depends on them."""

import re

MIN_SAMPLES, MAX_SAMPLES = 6, 12  # words that are measured to tell whether a font is monospaced
SAME_PITCH = 0.004  # ems by which the letters of a monospaced font may differ in width

_BOLD = re.compile(r"bold|black|heavy|demi|medi(?!um)|[-.]bd?i?$|^(cm|ec|sf)\w*bx", re.I)
_MONO = re.compile(r"mono(?!type)|courier|consol|menlo|typewriter|^(cm|ec|sf|tx|t1x)\w*tt", re.I)
_LARGE_SIGNS = re.compile(r"(?i)^(cm|mt|tx|px)ex|MathExtension")
_SUBSET_TAG = re.compile(r"^\w{6}\+|\+\w\w$")


class Font:
    """A typeface. Its name may say nothing, so whether it is monospaced is also measured."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.bold = bool(_BOLD.search(name))
        self.mono = bool(_MONO.search(name))
        self.large_signs = bool(_LARGE_SIGNS.search(name))  # which hang from their baseline
        self.needs_samples = not self.mono
        self._pitches: dict[str, float] = {}  # the mean width of a letter in each sample word

    def measure(self, word: str, ems: float) -> None:
        """Learn from a word that is `ems` wide."""
        if not (self.needs_samples and len(word) > 2 and word.isascii() and word.isalpha()):
            return
        self._pitches[word] = ems / len(word)
        if len(self._pitches) >= MIN_SAMPLES:
            pitches = sorted(self._pitches.values())[1:-1]  # without the two outliers
            self.mono = pitches[-1] - pitches[0] < SAME_PITCH
            self.needs_samples = len(self._pitches) < MAX_SAMPLES


class Fonts:
    """The fonts of the pages that are laid out together. Subsets of one typeface are one font."""

    def __init__(self) -> None:
        self._known: dict[str | int, Font] = {}

    def get(self, name: str, address: int) -> Font:
        face = _SUBSET_TAG.sub("", name)
        key = face or address  # a bitmap font has no name
        if key not in self._known:
            self._known[key] = Font(face)
        return self._known[key]
