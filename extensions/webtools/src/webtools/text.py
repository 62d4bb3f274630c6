"""Cleaning of text that comes from outside."""

import re

# Control characters could drive a terminal; tag characters and direction overrides hide text from
# a person while a model still reads it. Joiners (U+200C, U+200D) carry meaning, and stay.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\ufffe\uffff\U000e0000-\U000e007f]"
)


def clean(text: str) -> str:
    """Return `text` with `\\n` for every line end, and without characters that no reader sees."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _UNSEEN.sub("", text)


def one_line(text: str, limit: int) -> str:
    """Return `text` as one clean line of at most `limit` characters; a cut ends in an ellipsis."""
    line = " ".join(clean(" ".join(text.split())).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"
