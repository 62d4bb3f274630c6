"""What must be done to Markdown's source before a CommonMark parser can read it rightly."""

import re
from collections.abc import Iterator

FORMULA = "\ufdd1"  # the language of a fence put around a formula; a non-character
SPARE_CELLS = 10_000

_FENCE = re.compile(r"(?:[-*+] +|\d+[.)] +)?(`{3,}+(?=[^`]*$)|~{3,})")
# MDX components and MkDocs boxes, whose indented content is Markdown and not code.
_BOX = r"""(</?[A-Z][\w.]*(\s[^<\n]*)?>|(!!!|\?\?\?\+?|===) ["\w].*) *$"""
_HAS_BOXES = re.compile(rf"^ {{0,3}}{_BOX}", re.MULTILINE)
_FORMULA_START = re.compile(r"^ {0,3}(\$\$(?!.*\$\$)|\\\[ *$|\\begin\{[\w*]+\})", re.MULTILINE)
_TABLE_RULE = re.compile(r"^[>\s|:-]*+$")


def prepare(text: str) -> str:
    if _HAS_BOXES.search(text):
        text = "\n".join(_unboxed(text))
    if _FORMULA_START.search(text):
        text = "\n".join(_with_fenced_formulas(text))
    return text


def unfenced(html: str) -> str:
    """Within a block of HTML, a formula's fence is none."""
    return re.sub(f"~~~{FORMULA}\n(.*?)\n *~~~", r"\1", html, flags=re.DOTALL)


def has_ragged_tables(text: str) -> bool:
    """Whether the parser, which fills up short rows, would make more cells than there is text."""
    cells = 0
    for paragraph in text.split("\n\n"):
        if "|" in paragraph:
            lines = paragraph.split("\n")
            rules = filter(_TABLE_RULE.match, lines)
            cells += len(lines) * max((rule.count("|") for rule in rules), default=0)
    return cells > len(text) + SPARE_CELLS


def _fence_after(line: str, fence: str) -> str:
    """The code fence that is open after `line`, given the one that was open before it."""
    bare = line.strip(" ")
    if fence:
        return "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
    return opening[1] if (opening := _FENCE.match(bare)) else ""


def _unboxed(text: str) -> Iterator[str]:
    """The lines, with each box's tag set apart and its content moved to the margin."""
    box, fence = re.compile(_BOX), ""
    margin: int | None = 0
    for line in text.split("\n"):
        bare = line.lstrip(" ")
        indent = len(line) - len(bare)
        if bare and not fence:
            if box.match(bare) and (margin is None or indent < margin + 4):
                yield f"\n{bare}\n"
                margin = None
                continue
            margin = indent if margin is None else min(margin, indent)
        fence = _fence_after(line, fence)
        yield line[min(indent, margin or 0) :]


def _with_fenced_formulas(text: str) -> Iterator[str]:
    """The lines, with a fence around each formula: in one, "+ b" is no item and "=" no rule."""
    formula: list[str] = []  # the lines of one that is still open
    fence = closing = ""
    for line in text.split("\n"):
        fence = _fence_after(line, fence)
        if formula and (fence or not line.strip()):  # it never closed, so it was none
            yield from formula
            formula = []
        if formula:
            formula.append(line)
        elif not fence and (start := _FORMULA_START.match(line)):
            closing = start[1].strip().replace("[", "]").replace("\\begin", "\\end")
            formula.append(line)
            if start.end() == len(line.rstrip()):
                continue
        else:
            yield line
        if formula and line.rstrip().endswith(closing):
            margin = formula[0].removesuffix(formula[0].lstrip(" "))
            yield from (f"{margin}~~~{FORMULA}", *formula, f"{margin}~~~")
            formula = []
    yield from formula
