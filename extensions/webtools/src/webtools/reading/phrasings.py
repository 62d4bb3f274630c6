"""A query's phrasings: the ways in which it words its question."""

import re

MAX_PHRASINGS = 8

# A semicolon parts phrasings where a space follows it, outside quotes, backticks and brackets.
_TOKEN = re.compile(r'["“„][^"“”„]*["”“]|`[^`]*`|\([^()]*\)|\{[^{}]*\}|(;\s|；)')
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
