"""When a page has finished drawing itself. No I/O."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

QUIET_SECONDS = 0.1
QUIET_LOOKS = 3  # on a busy machine, the page may not have had its turn in that time
SLOW_REQUEST_SECONDS = 2  # an older request may be one that the server holds open on purpose
GROWTH_CHARS = 200  # with less new text than this, the content is probably still to come
# How long a page that looks unfinished may be quiet: with a timer running, and with none.
PATIENT_SECONDS, HOPELESS_SECONDS = 3, 1


class Look(NamedTuple):
    """What `watch.js` sees in one frame."""

    chars: int = 0
    busy: bool = False  # it is being parsed or scrolled, or a short timer is about to fire
    loading: bool = False  # it says that it is
    ticking: bool = False  # any timer is set


@dataclass
class Settling:
    static_chars: int  # the page's text without its scripts
    _changed: float = math.inf
    _quiet_looks: int = 0
    _lengths: set[int] = field(default_factory=set)

    def is_done(
        self, now: float, frames: list[Look], open_since: list[float], last_reply: float
    ) -> bool:
        """Take in one look at each frame, and the times of the requests that are open."""
        chars = sum(frame.chars for frame in frames)
        awaited = any(now - start < SLOW_REQUEST_SECONDS for start in open_since)
        # A clock or an animation changes the text for ever, but soon repeats its lengths.
        if awaited or chars not in self._lengths or any(frame.busy for frame in frames):
            self._changed, self._quiet_looks = now, 0
        else:
            self._quiet_looks += 1
        self._lengths.add(chars)
        quiet = now - max(self._changed, last_reply)

        has_grown = chars >= self.static_chars + GROWTH_CHARS
        if has_grown and not any(frame.loading for frame in frames):
            return quiet >= QUIET_SECONDS and self._quiet_looks >= QUIET_LOOKS
        if open_since:
            return has_grown and quiet >= PATIENT_SECONDS
        ticking = any(frame.ticking for frame in frames)
        return quiet >= (PATIENT_SECONDS if ticking else HOPELESS_SECONDS)
