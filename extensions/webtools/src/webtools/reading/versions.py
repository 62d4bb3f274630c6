"""In a changelog, the sections of the versions that a question names."""

import re
from dataclasses import dataclass

from webtools.reading.sections import Section, Sections, Span
from webtools.reading.words import VERSION, split_words, stem_of

MAX_SECTIONS = 100

# They ask for a version's section as a whole, and need not stand in it.
_GENERAL_WORDS = ("change", "changelog", "new", "note", "release", "version")
# "Since 3.9" and the like are about other versions than the one named.
_RANGE = re.compile(r"(?i)\b(since|after|before|between|until)\s+(\w+\s+)?v?\d+\.\d")
_SECTION_NUMBER = re.compile(r"(\w+ )?\d+(\.\d+)+\.\s|\d+(\.\d+)+\s+[^\W\d]\D*$")


@dataclass
class Release:
    name: str
    spans: list[Span]
    settled: set[str]  # the versions and stems that did their work in choosing it


def find_release(sections: Sections, phrasing: str, within: Span) -> Release | None:
    """None if the phrasing names no version, or the text is not arranged by versions."""
    asked = VERSION.findall(phrasing)
    if not asked or _RANGE.search(phrasing):
        return None
    releases = _releases(sections, within)
    chosen = sorted({index for version in asked for index in _matching(releases, version)})
    if not chosen:
        return None
    chosen = chosen[:MAX_SECTIONS]
    titles = [set(map(stem_of, split_words(releases[index][1]))) for index in chosen]
    settled = set.intersection(*titles) | set(asked) | set(map(stem_of, _GENERAL_WORDS))
    spans: list[Span] = []
    for index in chosen:
        if not spans or spans[-1][1] <= releases[index][0].start:
            spans.append(_span(releases, index))
    return Release(", ".join(dict.fromkeys(asked)), spans, settled)


def lacks_release(sections: Sections, missing: list[str], within: Span) -> bool:
    """Whether a changelog lacks a version that was asked for. No other can stand in for it."""
    return any(map(VERSION.fullmatch, missing)) and bool(_releases(sections, within))


def _releases(sections: Sections, within: Span) -> list[tuple[Section, str]]:
    """The sections with a version in their title, if they make up much of the text."""
    start, end = within
    releases = [
        (section, title)
        for section, title in sections.with_versions
        if start <= section.start < end
        and not (sections.is_page(section) or _SECTION_NUMBER.match(title))
    ]
    covered = reached = 0
    for section, _ in releases:
        covered += max(section.end - max(section.start, reached), 0)
        reached = max(reached, section.end)
    return releases if len(releases) > 1 and 2 * covered > end - start else []


def _matching(releases: list[tuple[Section, str]], version: str) -> list[int]:
    """Those of the version itself; failing that, of 3.1.0 for 3.1; failing that, of any 3.1.x."""
    literal = re.escape(version)
    for ending in ("", r"\.0", r"(\.\d+)+"):
        pattern = re.compile(rf"(?<![\d.]){literal}{ending}(?!\.?\d)")
        if found := [index for index, (_, title) in enumerate(releases) if pattern.search(title)]:
            return found
    return []


def _span(releases: list[tuple[Section, str]], index: int) -> Span:
    """Some changelogs give small releases a lower heading, which puts them inside a later one."""
    section, title = releases[index]
    for inner, inner_title in releases[index + 1 : index + MAX_SECTIONS]:
        if inner.start < section.end and _shape(inner_title) == _shape(title):
            return section.start, inner.start
    return section.start, section.end


def _shape(title: str) -> str:
    return re.sub(r"\d+", "0", title)
