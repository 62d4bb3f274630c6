"""Regular expressions that cost nothing until they are used."""

import re
from typing import Any, AnyStr, cast


def pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, but at first use. Compiling is slow, and a page needs few patterns."""
    return cast(re.Pattern[AnyStr], _LatePattern(source, flags))


class _LatePattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)  # later uses find it without coming here
        return value
