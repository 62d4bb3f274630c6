"""The content of a manual that a well-known generator made. Its markup spares the classifier."""

from collections.abc import Sequence

from turbohtml import Document

from webtools.formats.html.walk import Box

_CONTENT = ", ".join(
    (
        "div[role=main].body, div[role=main] > div[itemprop=articleBody]",  # Sphinx
        "article#furo-main-content, article.bd-article",  # its themes Furo and PyData
        "article.md-content__inner",  # Material for MkDocs
        "article > div.theme-doc-markdown",  # Docusaurus
        "div.page > #content > main",  # mdBook
        "body.rustdoc section#main-content",
        "div#apicontent",  # Node.js
        "body:has(> .navheader)",  # DocBook
        "body:is(.manpage, .article, .book):has(> #header + #content)",  # AsciiDoc
    )
)
_NAVIGATION = "nav, footer, div:is([role=navigation], #footer, .navheader, .navfooter)"


def content(tree: Document, boxes: Sequence[Box], count: int) -> list[bool]:
    """Whether each of the page's `count` blocks is content; empty if no generator is known."""
    holders = tree.select(_CONTENT)
    if len(holders) != 1:
        return []
    kept = [False] * count
    verdicts = {holders[0]: True, **dict.fromkeys(holders[0].select(_NAVIGATION), False)}
    for element, start, end in reversed(boxes):  # outer ones first
        if element in verdicts:
            kept[start:end] = [verdicts[element]] * (end - start)
    return kept if any(kept) else []
