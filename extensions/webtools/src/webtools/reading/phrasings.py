"""A query's phrasings: the ways in which it words its question."""

import re

from webtools.reading.words import STOP_WORDS

MAX_PHRASINGS = 8

# A semicolon parts phrasings where a space follows it, outside quotes, backticks and brackets.
_TOKEN = re.compile(r'["“„][^"“”„]*["”“]|`[^`]*`|\([^()]*\)|\{[^{}]*\}|(;\s|；)')
# A title that starts with one name, as those of reference pages do.
_SUBJECT = re.compile(r"([A-Z]\w+)(?:$|<| [(|–—-]| in \w+::| (?:Class|Struct|Interface)\b)")
_NEXT_QUESTION = re.compile(r"(?i)(?:(?<=\w)\?|,? and) (?=(?:how|what|where|why) \w+ \w)")


def split_phrasings(query: str) -> list[str]:
    """The different phrasings of `query`, in their order."""
    phrasings, start = [], 0
    for token in _TOKEN.finditer(query):
        if token[1]:
            phrasings.append(query[start : token.start()].strip())
            start = token.end()
    phrasings.append(query[start:].strip())
    return list(dict.fromkeys(filter(None, phrasings)))[:MAX_PHRASINGS]


def split_parts(query: str) -> list[str]:
    """The texts to rank apart: the phrasings, or the questions within a single one."""
    phrasings = split_phrasings(query)
    if len(phrasings) == 1 and '"' not in query:
        return _NEXT_QUESTION.split(phrasings[0], maxsplit=MAX_PHRASINGS - 1)
    return phrasings


def without_subject(query: str, title: str) -> str:
    """On the page titled "Vec in std::vec", the "Vec" of "Vec retain" tells no passage apart."""
    subject = _SUBJECT.match(title)
    if not subject or '"' in query or subject[1] not in query:
        return query
    phrasings = []
    for phrasing in split_phrasings(query):
        rest = [word for word in phrasing.split() if word != subject[1]]
        asks_more = any(word.lower() not in STOP_WORDS for word in rest)
        phrasings.append(" ".join(rest) if asks_more else phrasing)
    return "; ".join(phrasings)
