"""The definitions in source code and the tables in settings, told by their lines alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_LINES = 200_000  # a longer file is generated, or a log
MAX_LINE = 300  # characters; a longer line is minified code or data

_DEFINITION = r"""(?x)
    (?: (?: export | default | async | pub (?:\(\w+\))? | public | abstract | final | const ) [ ] )*
    (?: class | func | fn | fun | function | impl | struct | enum | trait | interface )
    [ <] .* [{(] $
  | (?: async [ ] )? (?: def | class ) [ ] \w+ [(:\[]
  | (?: public | private | protected | static ) [ ] [^=;]* \) [\w ,]* \{? $
  | (?: def | class | module ) [ ] [\w.:?!]+ (?: \(.*\) | [ ]<[ ][\w:]+ )? $
"""
# Only without indentation: any other line that opens a block, or C's "int main(void)".
_OUTER = r"(?!(if|else|for|while|switch|try|do)\b)[\w.#@](.*\{|[\w *]*[ *]\w+\([^;]*\))$"
_TABLE = r"\[\[?[A-Za-z][\w.:\"' /@*-]*\]\]?$"
_ABOVE = ("#", "//", "/*", "*", "@", ";")  # comments and decorators


class Definition(NamedTuple):
    start: int  # with the comments above it
    line: tuple[int, int]  # the span of the line that names it
    end: int


def definitions(text: str) -> list[Definition]:
    """In the order of the text. One ends where the indentation is back at its own."""
    if text.count("\n") > MAX_LINES:
        return []
    is_definition, is_outer, is_table = (re.compile(p).match for p in (_DEFINITION, _OUTER, _TABLE))
    found: list[Definition] = []
    unclosed: list[tuple[int, int]] = []  # the indentation of each, and its index in `found`
    code_end = 0
    for start, line_start, indent, code in _code_lines(text):
        line = line_start + indent, line_start + indent + len(code)
        is_short = len(code) <= MAX_LINE
        if is_short and not indent and is_table(code):
            indent = -1  # a table goes on until the next one
        elif code[0] in "{})]" or code in ("end", "where"):
            indent += 1  # still part of the definition above
        while unclosed and unclosed[-1][0] >= indent:
            index = unclosed.pop()[1]
            found[index] = found[index]._replace(end=code_end)
        if indent < 0 or (is_short and (is_definition(code) or (not indent and is_outer(code)))):
            unclosed.append((indent, len(found)))
            found.append(Definition(start, line, len(text)))
        code_end = line[1]
    return found


def _code_lines(text: str) -> Iterator[tuple[int, int, int, str]]:
    """For each line of code: where the comments above it start, its start, indentation and text."""
    start = position = 0
    for line in text.split("\n"):
        code = line.strip()
        following = position + len(line) + 1
        if not code.startswith(_ABOVE):
            if code:
                yield start, position, len(line) - len(line.lstrip()), code
            start = following
        position = following
