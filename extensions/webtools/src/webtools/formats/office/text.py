"""Marked text as the text of a block: a line of prose, or code."""

import re

import anydoc

from webtools.document import link, syntax
from webtools.formats.html.inline import MARKS
from webtools.formats.office import marks
from webtools.formats.office.marks import ANY_MARK, CODE, CODE_END

_WITHIN = "[^\ufdd0-\ufdd8]*"  # no look or link starts or ends here
_LOOKS = [
    (marks.RAISED, marks.RAISED_END, MARKS["sup"]),
    (marks.LOWERED, marks.LOWERED_END, MARKS["sub"]),
    (CODE, CODE_END, MARKS["code"]),
]
_LINK = re.compile(f"{marks.TARGET}({_WITHIN}){marks.WORDS}([^\ufdd6-\ufdd8]*){marks.WORDS_END}")
_COMMENT = re.compile(rf"{marks.COMMENT}(\d+){marks.COMMENT_END}")
_CODE_SPAN = re.compile(f"{CODE}{_WITHIN}{CODE_END}")
_CODE_GAP = re.compile(f"{CODE_END}( *){CODE}")
_NOT_IN_CODE = re.compile(f"{_COMMENT.pattern}|\x0e[^\x0f]*\x0f")
_STATEMENT = re.compile(r"^[ \t]+\S|[:;{}]$", re.MULTILINE)
_WORD = re.compile(r"[^\W\d]{4}")
_SPACES = str.maketrans({marks.TAB: "\t", marks.SPACE: " ", marks.BLANK: "", "\xa0": " "})


def is_code(text: str) -> bool:
    """Whether all the words of a marked text are monospaced."""
    return (
        CODE in text and not as_code(_CODE_SPAN.sub("", text)).strip() and marks.WORDS not in text
    )


def is_listing(lines: list[str]) -> bool:
    """Whether the items of a list are really lines of code, and not just a name each."""
    lines = [line for line in lines if not is_blank(line)]
    return all(map(is_code, lines)) and any(_STATEMENT.search(as_code(line)) for line in lines)


def holds_code(cells: list[str]) -> bool:
    """Whether a row has a cell with several lines of code."""
    for cell in cells:
        if "\n" in cell and is_code(cell):
            is_alone = len(set(cells) - {""}) == 1
            if is_alone or _STATEMENT.search(as_code(cell)):
                return True
    return False


def as_code(text: str) -> str:
    text = _LINK.sub(r"\2", _NOT_IN_CODE.sub("", text)).replace(marks.RAISED, "^")
    return ANY_MARK.sub("", text.translate(_SPACES))


def unmarked(text: str) -> tuple[str, list[str]]:
    """A block's text and the targets of its links."""
    links: list[str] = []
    if text.isascii() or not ANY_MARK.search(text):
        return text, links

    def add_link(match: re.Match[str]) -> str:
        links.append(match[1])
        return link(match[2])

    text = _CODE_GAP.sub(r"\1", text.translate(_SPACES))
    for start, end, write in _LOOKS:
        first, *spans = text.replace(end + start, "").split(start)
        parts = [first]
        for span in spans:
            inside, _, after = span.partition(end)
            words = inside.strip()
            # Words that are moved, but follow nothing, are no exponent or index.
            is_loose = start != CODE and not parts[-1][-1:].strip() and _WORD.search(words)
            if words and not is_loose:
                inside = inside.replace(words, write(words), 1)
            parts += inside, after
        text = "".join(parts)
    text = _COMMENT.sub(lambda match: syntax(f"[comment {match[1]}]"), _LINK.sub(add_link, text))
    return ANY_MARK.sub("", text), links


def emphasis_of(inline: anydoc.Inline) -> str:
    style = inline.style
    if not style:
        return ""
    return "~~" * style.strike + ("`" if style.code else "**" * style.bold + "*" * style.italic)


def emphasised(text: str, emphasis: str) -> str:
    if emphasis.endswith("`"):
        emphasis = emphasis[:-1]
        if not ANY_MARK.search(text):
            text = CODE + text + CODE_END
    if ANY_MARK.search(text):  # bold and italic would part one exponent or one name in two
        emphasis = emphasis.rstrip("*")
    words = text.strip()
    if not words or not emphasis:
        return text
    return text.replace(words, syntax(emphasis) + words + syntax(emphasis[::-1]), 1)


def is_blank(text: str) -> bool:
    return not text.translate(_SPACES).strip()
