"""What the titles of a text's sections say about a question, beyond the words that they share."""

import re
from collections import Counter, defaultdict

from webtools.reading.layout import Layout
from webtools.reading.sections import Section
from webtools.reading.terms import Question, Term
from webtools.reading.words import STOP_WORDS, fold, split_words, stem_of

# Factors for a passage that is...
RULED_OUT = 0.3  # ...about another class or platform than the one that the question names,
OTHER_CODE = 0.6  # ...or has nothing to do with the function or option that it names.
COVER = 0.5  # the least part of a question that counts as asking for a title
CLOSE = 0.6  # a passage with this share of the best score may decide which name is meant
MAX_TITLES = 60  # that are compared with the question
MAX_DEFINITIONS = 20  # code in more titles than this is no one thing

# Capitalised within a sentence, in camel case, before a member's name, or a number.
_NAME = re.compile(r"(?<=\s)[A-Z]\w+|\b\w+[A-Z]\w*|\b[A-Z]\w+(?=[.:#]+\w)|\b\d+\b")
_PLATFORMS = {"android", "debian", "fedora", "ios", "linux", "macos", "ubuntu", "unix", "windows"}


class Titles:
    """The sections that have one of a question's terms in their title."""

    def __init__(self, layout: Layout, phrasing: str, question: Question) -> None:
        self._sections = layout.sections
        self._passages = layout.passages
        self._question = question
        self._stems = _telling_stems(phrasing)
        self._terms: defaultdict[Section, set[str]] = defaultdict(set)
        self.asked_for: set[Section] = set()  # those whose title is the question
        # Names tell sections apart, which the page's own subject does not.
        self.names = {fold(name) for name in _NAME.findall(phrasing)} | _PLATFORMS
        self.names -= set(split_words(layout.document.title))
        self.names.update(question.code)

    def add(self, term: Term) -> list[Section]:
        """Note the sections that have the term in their title, and return them."""
        titled = dict.fromkeys(filter(None, map(self._sections.titled_at, term.places)))
        if term.likeness == 1:
            for section in titled:
                self._terms[section].add(term.name)
                if section.key and section.name:  # a member of a list of data
                    self.names.add(term.name)
        return list(titled)

    def single_out(self, passage: int) -> bool:
        """Whether the passage's title has a word of the question that no other title has."""
        section = self._sections.at(self._passages.ends[passage] - 1)
        if not section or section not in self._terms:
            return False
        counts = Counter(name for names in self._terms.values() for name in names)
        return any(counts[name] == 1 for name in self._terms[section])

    def favour_asked_for(self, scores: dict[int, float]) -> None:
        """A section called just what was asked comes before those that only have the words."""
        wanted = len(self._stems) or 1
        fitting = [
            section for section, names in self._terms.items() if len(names) >= COVER * wanted
        ]
        fitting.sort(key=lambda section: (-len(self._terms[section]), section.body - section.start))
        top = max(scores.values(), default=0)
        for section in fitting[:MAX_TITLES]:
            index = self._passages.at(section.start)
            words = self._words_naming(section)
            if index in scores and words >= COVER * wanted:
                # One word of several may be a title by chance, and has to score by itself too.
                base = top if words >= min(wanted, 2) else scores[index]
                scores[index] = base + scores[index] * words / wanted
                self.asked_for.add(section)

    def favour_defined_code(self, scores: dict[int, float]) -> None:
        """Where a title defines the code asked about, passages that ignore it count for less."""
        code = set(self._question.code)
        defining = [section for section, names in self._terms.items() if names & code]
        if not defining or len(defining) > MAX_DEFINITIONS:
            return
        about = self._holders([term for term in self._question.terms if term.name in code])
        for section in defining:
            about.update(self._passages.between(section.start, section.end))
        for index in scores.keys() - about:
            scores[index] *= OTHER_CODE

    def rule_out_siblings(self, scores: dict[int, float], best: list[int]) -> None:
        """If the question names a section around one of the `best`, mark down those beside it."""
        named = self._named_section([i for i in best if scores[i] >= CLOSE * scores[best[0]]])
        if not named:
            return
        # A passage stays if it has the name, or a word of the question that the section lacks.
        names, span = self._names_in(named), (named.start, named.end)
        words = [t for t in self._question.terms if t.likeness == 1 and " " not in t.name]
        staying = self._holders([t for t in words if t.name in names or not t.stands_in([span])])
        for index in scores.keys() - staying:
            for section in self._sections.around(self._passages.ends[index] - 1):
                if self._names_in(section):
                    break
                if section.parent is named.parent:
                    scores[index] *= RULED_OUT

    def _named_section(self, passages: list[int]) -> Section | None:
        """The first outermost section around one of the passages whose title has a name asked."""
        for index in passages:
            for section in reversed(self._sections.around(self._passages.ends[index] - 1)):
                if self._names_in(section) and not self._sections.is_page(section):
                    return section
        return None

    def _names_in(self, section: Section) -> set[str]:
        return self._terms.get(section, set()) & self.names

    def _holders(self, terms: list[Term]) -> set[int]:
        return {self._passages.at(place) for term in terms for place in term.places}

    def _words_naming(self, section: Section) -> int:
        """How many telling words the section's title has, if all of them are in the question.

        In a title such as "POST /orders: Create an order", each side of the colon counts alone.
        """
        sides = map(_telling_stems, self._sections.title(section, 200).split(": "))
        return max((len(stems) for stems in sides if stems <= self._stems), default=0)


def _telling_stems(text: str) -> set[str]:
    words = split_words(text)
    return {stem_of(word) for word in words if word not in STOP_WORDS and not word.isdigit()}
