"""Where the header of a CSV or TSV file ends."""

import re
from collections import Counter
from itertools import islice

# The header is looked for within so many characters and rows.
MAX_CHARS, MAX_ROWS = 100_000, 50

_SEPARATORS = "\t;|,"  # the comma comes last, since it also stands in numbers and sentences
_ROW = re.compile(r'(?:"[^"]*+"|[^\n])++')  # a quoted cell may hold line ends
_QUOTED = re.compile(r'"[^"]*+"')


def header_end(text: str) -> int:
    """The header is the first row as wide as most. Comments and titles may stand above it."""
    rows = list(islice(_ROW.finditer(text, 0, MAX_CHARS), MAX_ROWS))
    lines = [_QUOTED.sub("x", row[0]) for row in rows]
    if not lines:
        return 0
    separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in lines))
    table = [[cell.strip() for cell in line.split(separator)] for line in lines]
    widths = Counter(map(len, table))
    width = max(widths, key=lambda count: (widths[count] * min(count, 2), count))

    for index, cells in enumerate(table[:-1]):
        is_title = width > 2 and sum(map(bool, cells)) < 2
        if len(cells) >= width and not is_title:
            # A row that names groups of columns has gaps, and the columns' own names below it.
            has_second_row = "" in cells[1:-1] and not re.search(r"\d", rows[index + 1][0])
            return rows[index + 1 if has_second_row else index].end()
    return rows[0].end()
