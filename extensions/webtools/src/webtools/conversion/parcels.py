"""Bytes that a reader unpacks once and then holds, so that later jobs need only their key."""

import gc
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")

# Besides what the latest job used. Unpacked, a document takes about ten times as much.
MAX_HELD_BYTES = 800_000
MAX_DROPPED_BYTES = 4_000_000  # of items that were let go, but may not be freed yet


@dataclass(frozen=True)
class Parcel:
    key: str  # the same key always stands for the same bytes
    data: bytes = field(repr=False)  # left out on the way to a reader that holds the key

    @classmethod
    def of(cls, data: bytes) -> "Parcel":
        return cls(digest(data), data)

    def unpack(self, load: Callable[[bytes], T]) -> T:
        """What the bytes stand for. Only for a job, inside a reader."""
        return held.remember(self.key, len(self.data), lambda: load(self.data))


def digest(data: bytes) -> str:
    import hashlib  # loads OpenSSL, which `convert` has no other use for

    return hashlib.sha256(data).hexdigest()[:32]


class Held:
    """What this reader holds, the least recently used first."""

    def __init__(self) -> None:
        self._items: dict[str, tuple[Any, int]] = {}
        self._in_use: set[str] = set()
        self._dropped = 0
        self.pinned = ""  # the key of one item that stays, whatever its size and age

    def remember(self, key: str, size: int, make: Callable[[], T]) -> T:
        item = self._items.pop(key, None) or (make(), size)
        self._items[key] = item
        self._in_use.add(key)
        value: T = item[0]
        return value

    def tidy(self) -> frozenset[str]:
        """Let go of the oldest items after a job, and return the keys that remain."""
        unused = [key for key in self._items if key not in self._in_use and key != self.pinned]
        size = sum(self._items[key][1] for key in unused)
        for key in unused:
            if size <= MAX_HELD_BYTES:
                break
            _, dropped = self._items.pop(key)
            size -= dropped
            self._dropped += dropped
        self._in_use.clear()
        return frozenset(self._items)

    def free(self) -> None:
        """A document and its indexes refer to each other, so only a full collection frees them."""
        if self._dropped > MAX_DROPPED_BYTES:
            self._dropped = 0
            gc.collect()


held = Held()
