"""Inline code, as every reader marks it."""

import re

from webtools.document import syntax

_TICK = syntax("`")
_TICKS = re.compile("`+")


def inline_code(code: str) -> str:
    """`code` between more backticks than it holds in a row, so that it cannot close them."""
    if "`" not in code:
        return f"{_TICK}{code}{_TICK}"
    ticks = "`" * (max(map(len, _TICKS.findall(code))) + 1)
    return f"{syntax(ticks + ' ')}{code}{syntax(' ' + ticks)}"
