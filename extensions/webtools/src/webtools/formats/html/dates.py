"""Dates as pages write them, for readers and for programs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from turbohtml import Element

from webtools.base.patterns import pattern
from webtools.base.text import one_line
from webtools.document import Block

MAX_LINE = 200  # characters; a longer block that holds a date is a sentence
MAX_DATE = 40

# Years before 1990 are what programs write when they have no date.
_ISO_DAY = pattern(r"\s*(199\d|20\d\d)[-/]?(0[1-9]|1[0-2])[-/]?(0[1-9]|[12]\d|3[01])(?!\d)")
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]m\b)?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? "
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\b\.?"
_ENGLISH_DAY = pattern(  # "8 July 2016" or "July 8, 2016"
    rf"(?a)(?:(?P<before>\d\d?) )?(?P<month>{_MONTH})"
    r"(?(before)| (?P<after>\d\d?)),? (?P<year>20\d\d)",
    re.IGNORECASE,
)
_FORMS = (
    rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?",
    rf"{_YEAR} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일]?",
    rf"\d\d?[-/.]\d\d?[-/.]{_YEAR}",
    r"\d\d?[-/]\d\d?[-/]\d\d(?:\b|(?=\d\d?:))",
    rf"\d\d\.\d\d\.\d\d(?=,? {_CLOCK})",  # without the time it may be a version
    rf"{_MONTH} {_DAY}(?!\d)(?:,? (?:{_YEAR}|'\d\d))?",
    rf"{_DAY}[ /-]{_MONTH}(?:,?[ /-](?:{_YEAR}|'?\d\d\b(?!:)))?",
    rf"{_MONTH} {_YEAR}",
    rf"{_DAY} (?:de )?[^\W\d]{{3,10}}\.? (?:de )?{_YEAR}",  # a month in any language
    r"(?:\d+ ?|an? |one )(?:sec|m|h|d|w|y)[a-z]{0,6}\.?(?:,? \d+ [a-z]+)? ago",
    r"\d\d?(?:mo|yr|[hdwy])$",
    r"(?:vor|il y a|hace|há|před) \d+ \w+",
    r"\d+ \w+ (?:назад|тому|geleden|fa|temu|sedan|siden|sitten|önce|trước|yang lalu)\b",
    r"(?:\d+ ?[^\W\d]{1,2} ?){1,2}[前전]",
    rf"(?:today|yesterday|heute|gestern)(?=(?:,| at)? {_CLOCK})",
)
_DATE = pattern(
    r"(?<![a-z\d])(?<![\dv]\.)"  # not within a word or a version
    rf"(?:{_WEEKDAY})?(?:{'|'.join(_FORMS)})(?:(?:,| at| -| \|)? {_CLOCK})?",
    re.IGNORECASE,
)
_FULL_YEAR = pattern(_YEAR)
_EXACT = pattern(rf"{_YEAR}|\d[-/.]\d\d?[-/.]\d\d")
_HINT = pattern(r"\d| ago", re.IGNORECASE)  # far cheaper to look for
# The words before a date that is not that of a post.
_OTHER_EVENT = pattern(
    r"(?:join|regist|since|\bedit|modif|updated(?! by)|\blast |latest"
    r"|dabei|seit|inscri|регистр|注册)\D{0,30}$",
    re.IGNORECASE,
)


def iso_day(value: str | None) -> str:
    """The day of a machine-readable date, as 2014-03-02; empty if it is none."""
    found = _ISO_DAY.match(value or "")
    if found:
        return "-".join(found.groups())
    if found := _ENGLISH_DAY.search((value or "")[:MAX_DATE]):
        month = _MONTHS.index(found["month"][:3].lower()) + 1
        return f"{found['year']}-{month:02}-{int(found['before'] or found['after']):02}"
    return ""


def find(text: str) -> re.Match[str] | None:
    return _DATE.search(text)


def of_posting(blocks: Sequence[Block]) -> Iterator[tuple[int, str]]:
    """The short lines that may say when something was posted: each one's index, and its date."""
    hint = _HINT.search
    for index, block in enumerate(blocks):
        if len(block.text) > MAX_LINE or block.kind == "code" or not hint(block.text):
            continue
        line = block.plain
        if found := find(line):
            lead_in = line[: found.start()]
            if not lead_in and index and len(blocks[index - 1].text) < MAX_DATE:
                lead_in = blocks[index - 1].plain  # "Joined" may stand on a line of its own
            if not _OTHER_EVENT.search(lead_in):
                yield index, found[0]


def is_exact(date: str) -> bool:
    """Whether it names the year, so that it will still be true later."""
    return bool(_EXACT.search(date))


def of_element(element: Element) -> str:
    """The date as the element words it, unless that lacks the year, as "2 days ago" does."""
    found = find(one_line(" ".join(element.stripped_strings), MAX_LINE))
    shown = found[0] if found else ""
    if _FULL_YEAR.search(shown):
        return shown
    return iso_day(element.attr("datetime") or element.attr("content")) or shown
