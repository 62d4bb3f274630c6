"""Formulas: their TeX source if the page has it, or else a form on one line.

What KaTeX and MathJax draw without MathML is first read back into MathML's terms.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Document, Element

from webtools.base.patterns import pattern

MAX_DEPTH = 60  # what lies deeper is kept as its text

_FORMULAS = "math, m\\:math, mml\\:math"
_DRAWN_BY_MATHJAX_2 = ".MathJax_Preview, .MathJax, .MathJax_Display, .MathJax_SVG, .MathJax_CHTML"
_FORMS = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "mover": "{}^{}",
    "munderover": "{}_{}^{}",
    "mfrac": "{}/{}",
}
_CALLS = {"msqrt": "sqrt", "menclose": "enclose"}
_GAPS = {"mtable": "; ", "mtr": ", ", "mlabeledtr": ", "}
_ACCENTS = {
    **dict.fromkeys("^ˆ", "hat"),
    **dict.fromkeys("~˜", "tilde"),
    **dict.fromkeys("¯‾―ˉ–", "bar"),
    **dict.fromkeys("→\u20d7", "vec"),
    "˙": "dot",
    "¨": "ddot",
}
_ONE_TERM = pattern(r"[\d.]+|.|\([^()]*\)")
_NO_RULE = pattern(r"0*\.?0+[a-z]*")
_WRAPPED_TEX = pattern(r"\{\\(?:display|text)style (.*)\}|% <!\[CDATA\[(.*)%\]\]>", re.DOTALL)
_CHARACTER = pattern(r"(?:^|mjx-c)([0-9A-F]{1,5})\b")
_KATEX_NOT = "\ue020"  # a stroke that is drawn over the next sign


class Term(NamedTuple):
    text: str
    open_ended: bool = False  # what follows could be taken for more of its last part
    stacked: bool = False  # a fraction without its rule; between round brackets, a binomial


def tex(source: str) -> str:
    """A formula between dollar signs, without the wrapping that MediaWiki and kramdown add."""
    source = source.strip()
    if wrapped := _WRAPPED_TEX.fullmatch(source):
        source = (wrapped[1] or wrapped[2] or "").strip()
    return f"${source}$" if source else ""


def restate(tree: Document) -> None:
    """Put each formula's text in place of all the forms in which the page has it."""
    if scripts := tree.select("script[type^='math/tex']"):
        tree.remove(_DRAWN_BY_MATHJAX_2)
        for script in scripts:
            _replace(script, script.text)
    if tree.select_one(_FORMULAS):
        # A wrapper holds a drawing or a picture of the formula too.
        for wrapper in tree.select(".katex, mjx-container, .mwe-math-element"):
            if formula := wrapper.select_one(_FORMULAS):
                _replace(wrapper, _source(formula))
        for formula in tree.select(_FORMULAS):
            _replace(formula, _source(formula))
    for drawing in tree.select("span.katex-html"):
        _replace(drawing, _katex(drawing, 0).text.replace(f"{_KATEX_NOT}=", "≠"))
    for drawing in tree.select("mjx-container"):
        if source := drawing.select_one(":is(mjx-math, [data-mml-node=math])[data-latex]"):
            _replace(drawing, source.attr("data-latex") or "")
        else:
            _replace(drawing, _row(list(_mathjax(drawing, 0))).text)


def _source(formula: Element) -> str:
    if source := formula.select_one("[encoding*=tex i]"):
        return source.text
    return formula.attr("alttext") or _mathml(formula, 0).text


def _replace(element: Element, formula: str) -> None:
    element.tag = "span"
    element.text = tex(formula)


def _join(tag: str, terms: list[Term]) -> Term:
    """The MathML element `tag` on one line."""
    texts = [term.text.strip() for term in terms]
    if tag == "mover" and len(terms) == 2 and texts[1] in _ACCENTS:
        return Term(f"{_ACCENTS[texts[1]]}({texts[0]})")
    if tag == "mroot":
        return Term(f"root({', '.join(texts)})")
    if tag in _CALLS:
        return Term(f"{_CALLS[tag]}({_row(terms).text.strip()})")
    if tag in _GAPS:
        return Term(_GAPS[tag].join(texts))
    form = _FORMS.get(tag)
    if form is None or form.count("{}") != len(terms):
        return _row(terms)
    parts = [text if _ONE_TERM.fullmatch(text) else f"({text})" for text in texts]
    if tag != "mfrac" and terms[0].text.startswith(" "):  # a name, such as lim
        parts[0] = f" {texts[0]}"
    return Term(form.format(*parts), open_ended=True)


def _row(terms: list[Term]) -> Term:
    terms = [term for term in terms if term.text]
    if len(terms) == 1:
        return terms[0]
    texts = [term.text for term in terms]
    if len(texts) == 3 and texts[0] + texts[2] == "()" and terms[1].stacked:
        return Term(f"binom({texts[1]})")
    for index, term in enumerate(terms[:-1]):
        after = texts[index + 1][0]
        if term.open_ended and (after.isalnum() or after in "( "):
            texts[index] = f"({term.text})" if "/" in term.text else f"{term.text} "
    return Term("".join(texts))


def _stack(terms: list[Term]) -> Term:
    return Term(", ".join(term.text.strip() for term in terms), stacked=True)


def _token(tag: str, text: str) -> Term:
    text = text.replace("\u2061", " ")  # "function application", as between sin and x
    if tag == "mtext" or (tag in ("mi", "mo") and len(text) > 1 and text.isalpha()):
        return Term(f" {text} ")
    return Term(text.strip())


def _elements(parent: Element) -> list[Element]:
    return [child for child in parent if isinstance(child, Element)]


def _mathml(element: Element, depth: int) -> Term:
    tag = element.tag.rpartition(":")[2]
    if tag.startswith("annotation") or tag == "mphantom":
        return Term("")
    children = _elements(element)
    if not children or depth > MAX_DEPTH:
        return _token(tag, element.text)
    terms = [_mathml(child, depth + 1) for child in children]
    if tag == "mfrac" and _NO_RULE.fullmatch(element.attr("linethickness") or ""):
        return _stack(terms)
    if tag == "mfenced":
        inside = (element.attr("separators", ",") or "")[:1].join(term.text for term in terms)
        opening, closing = element.attr("open", "(") or "", element.attr("close", ")") or ""
        return _row([Term(opening), Term(inside) if terms[1:] else terms[0], Term(closing)])
    if tag == "mmultiscripts":
        return _multiscripts(children, terms)
    return _join(tag, terms)


def _multiscripts(children: list[Element], terms: list[Term]) -> Term:
    """A base, then pairs of a lower and an upper index; after <mprescripts>, those before it."""
    before: list[str] = []
    after: list[str] = []
    side, place = after, 0
    for child, term in zip(children[1:], terms[1:], strict=True):
        if child.tag.endswith("mprescripts"):
            side, place = before, 0
            continue
        if term.text:
            side.append(f"{'_^'[place % 2]}({term.text})")
        place += 1
    return Term("".join([*before, terms[0].text, *after]))


def _mathjax(parent: Element, depth: int) -> Iterator[Term]:
    """The terms in `parent`. MathJax names the MathML element behind each thing that it draws."""
    for element in _elements(parent) if depth < MAX_DEPTH else ():
        tag = (element.attr("data-mml-node") or element.tag.removeprefix("mjx-")).lower()
        if tag in ("mi", "mn", "mo", "mtext"):
            if (text := _mathjax_text(element)) != "√":
                yield _token(tag, text)
        elif tag == "texatom" or tag.startswith("m"):
            if tag == "munder" and parent.tag == "mjx-box":  # the lower half of an munderover
                yield from _mathjax(element, depth + 1)
            elif tag != "mphantom":
                yield _mathjax_group(element, tag, list(_mathjax(element, depth + 1)))
        else:
            yield from _mathjax(element, depth + 1)


def _mathjax_group(element: Element, tag: str, terms: list[Term]) -> Term:
    if tag == "mfrac":
        ruled = element.select_one(":scope > rect, :scope > mjx-frac:not([atop])")
        return _join(tag, terms) if ruled else _stack(terms)
    if element.tag != "g" and len(terms) > 1:  # as HTML, the parts come from the top down
        if element.select_one(":scope > :is(mjx-over, mjx-root)"):
            terms = [*terms[1:], terms[0]]
        elif tag in ("msubsup", "munderover"):
            terms = [terms[0], *reversed(terms[1:])]
    elif tag == "msubsup":
        terms = [*terms[:1], *reversed(terms[1:])]
    return _join(tag, terms)


def _mathjax_text(token: Element) -> str:
    characters = []
    for glyph in token.select("[data-c], [class*=mjx-c]"):
        if found := _CHARACTER.search(glyph.attr("data-c") or glyph.attr("class") or ""):
            character = chr(int(found[1], 16))
            if "ITALIC" in unicodedata.name(character, ""):
                character = unicodedata.normalize("NFKC", character)
            characters.append(character)
    return token.text or "".join(characters)


def _katex(element: Element, depth: int) -> Term:
    names = {name.removeprefix("katex-") for name in (element.attr("class") or "").split()}
    children = _elements(element)
    if "op-symbol" not in names and "mop" in names and element.select_one(".vlist") is None:
        return _token("mo", element.text)
    if not children or depth > MAX_DEPTH:
        return Term(element.text)
    if "mtable" in names:
        columns = [_katex_levels(child, depth) for child in children if len(child)]
        return _join("mtable", [_join("mtr", list(row)) for row in zip(*columns, strict=False)])
    if "mfrac" in names:
        levels = _katex_levels(element, depth)[::-1]
        return _join("mfrac", [levels[0], levels[2]]) if len(levels) == 3 else _stack(levels)
    if "sqrt" in names:
        parts = [_row(_katex_levels(child, depth)) for child in children[::-1]]
        return _join("mroot" if len(parts) > 1 else "msqrt", parts)
    if names & {"accent", "overline"} and len(levels := _katex_levels(element, depth)) == 2:
        drawn = "¯" if "overline" in names else "→"
        return _join("mover", [levels[0], levels[1] if levels[1].text else Term(drawn)])
    if "op-limits" in names:
        return _katex_limits(element, _katex_levels(element, depth))
    if children[-1].has_class("msupsub"):
        base = _row([_katex(child, depth + 1) for child in children[:-1]])
        levels = _katex_levels(children[-1], depth)
        lowered = children[-1].select_one(":scope > .vlist-t2") is not None
        return _join("msubsup" if levels[1:] else "msub" if lowered else "msup", [base, *levels])
    return _row([_katex(child, depth + 1) for child in children])


def _katex_levels(element: Element, depth: int) -> list[Term]:
    """What KaTeX stacks in an element, from the bottom up; in a table, from the top down."""
    stack = element.select_one(".vlist")
    return [_katex(level, depth + 1) for level in _elements(stack)] if stack else []


def _katex_limits(element: Element, levels: list[Term]) -> Term:
    if len(levels) == 3:
        return _join("munderover", [levels[1], levels[0], levels[2]])
    first = element.select_one(".vlist > span")
    if first and first.select_one(":scope > .mtight"):  # in small type, so a limit
        return _join("munder", levels[::-1])
    return _join("mover", levels)
