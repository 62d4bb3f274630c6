"""Take out of the tree what no reader sees, and keep what a click or a script would show."""

import re

from turbohtml import Document, Element

_NEVER_TEXT = (
    "head, title, script:not([type^='math/tex']), style, template:not([shadowrootmode]), svg,"
    "iframe, select, datalist, canvas, audio, video, noembed, noframes, rp"
)
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*hidden|(left|top|text-indent)\s*:\s*-\d{4}"
    r"|(?P<tiny>font-size\s*:\s*0(\.0+)?[a-z%]*\s*(;|!|$)))",
    re.IGNORECASE,
)
_OPENS = re.compile(r"tab(?!le)|panel|pane\b|collaps|accordion|expand|spoiler|faq|answer|more")


def remove_unseen(tree: Document) -> None:
    tree.remove(_NEVER_TEXT)
    for element in tree.select("[hidden], [style]"):
        if _is_hidden(element) and not _can_open(element):
            element.extract()


def _is_hidden(element: Element) -> bool:
    return element.attr("hidden") is not None or bool(
        _HIDING_STYLE.search(element.attr("style") or "")
    )


def _can_open(element: Element) -> bool:
    names = f"{element.attr('class', '')} {element.attr('id', '')} {element.attr('role', '')}"
    return (
        element.tag in ("html", "body")
        or element.attr("hidden") == "until-found"
        or " S:" in names
        or bool(_OPENS.search(names.lower()))
    )
