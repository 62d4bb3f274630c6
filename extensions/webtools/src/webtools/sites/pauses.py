"""The pauses that APIs have asked for. Both ban a client that ignores one."""

import time
from contextlib import suppress

from webtools.base.store import Cache

MAX_PAUSE = 86_400  # the longest that is believed: a daily quota's


class Pauses:
    """Shared with the user's other processes, as far as the cache works."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._ends: dict[str, float] = {}

    def begin(self, name: str, seconds: float) -> None:
        seconds = min(seconds, MAX_PAUSE)
        self._ends[name] = time.time() + seconds
        self._cache.put(f"pause {name}", repr(self._ends[name]).encode(), seconds)

    def left(self, name: str) -> float:
        end = self._ends.get(name, 0)
        with suppress(ValueError):
            end = max(end, float(self._cache.get(f"pause {name}") or 0))
        return max(0, end - time.time())
