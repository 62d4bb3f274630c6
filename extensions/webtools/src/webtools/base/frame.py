"""Keeps outside text from posing as one of the three marks that a reply is made of."""

import re

# Characters that may take no room: joiners, selectors and other marks, and Hangul's fillers.
_UNSEEN = r"(?:[^\x00-\x7f\w]|[\u115f\u1160\u3164\uffa0])"
_BLANK = rf"(?:\s|{_UNSEEN})"
_FRAME_WORD = f"{_UNSEEN}*+".join("page_text")
_RESULT_WORD = f"{_UNSEEN}*+".join("result")

# An opening mark has to end as a tag does, so that `n < page_text.find(x)` stays as it is.
_CLOSING = rf"/{_BLANK}*+{_FRAME_WORD}(?![a-z0-9_])"
_OPENING = rf"{_FRAME_WORD}{_BLANK}*+(?:/?{_BLANK}*+>|(?<=\s)[\w-]{{1,40}}=[\"'])"
_FRAME = rf"(?i)<(?={_BLANK}*+(?:{_CLOSING}|{_OPENING}))"
_RESULT = rf"(?i)\[({_BLANK}*+{_RESULT_WORD}{_BLANK}++(?:\d{_BLANK}*+){{1,18}})\]"
_LINK = rf"(\]{_BLANK}*+\((?:<|{_BLANK})*+)@(?={_BLANK}*+\d)"


def disarm(text: str) -> str:
    """`</page_text>`, `[Result 3]` and `](@3)` become `‹/page_text>`, `(Result 3)` and `](＠3)`.

    The length stays the same. The patterns are compiled only when a text needs them.
    """
    if "<" in text:
        text = re.sub(_FRAME, "‹", text)
    if "[" in text:
        text = re.sub(_RESULT, r"(\1)", text)
    if "@" in text:
        text = re.sub(_LINK, r"\1＠", text)
    return text
