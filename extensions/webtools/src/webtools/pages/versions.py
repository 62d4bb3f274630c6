"""Which version of a page a caller has seen, as the text that is stored with its numbers.

One line stands for each version, the latest first: its digest, the address of its snapshot and,
where several callers share the record, when it was shown and the offsets that it handed out.
"""

import re
import time
from dataclasses import dataclass, replace

MAX_VERSIONS = 4
MAX_OFFSETS = 400  # of one version; the latest are kept
RIVAL_SECONDS = 4 * 3600  # for so long, another caller may still be reading an earlier version

_OFFSET = re.compile(r"\boffset=(\d{1,15})")


@dataclass(frozen=True)
class Version:
    digest: str
    address: str
    shown: int = 0  # when, in seconds since 1970
    offsets: tuple[str, ...] = ()

    def is_same_as(self, digest: str) -> bool:
        """A stored digest may be the first half alone, which covers the text."""
        return digest.startswith(self.digest)


def choose(record: str, offset: int) -> tuple[Version | None, bool]:
    """The version in which `offset` continues, and whether that is in doubt."""
    versions = _parse(record)
    givers = [version for version in versions if str(offset) in version.offsets]
    candidates = givers or versions
    return (candidates[0] if candidates else None), len(candidates) > 1


def only(version: Version) -> str:
    """The record of a caller who is alone with it: the latest version is the one last seen."""
    return f"{version.digest} {version.address}"


def added(record: str, version: Version, reply: str) -> str:
    """The record that all commands share, once one of them was shown `reply`."""
    now = int(time.time())
    offsets = _OFFSET.findall(reply)
    others = []
    for earlier in _parse(record):
        if earlier.digest == version.digest:
            offsets += earlier.offsets
        elif now - earlier.shown < RIVAL_SECONDS:
            others.append(earlier)
    latest = replace(version, shown=now, offsets=tuple(dict.fromkeys(offsets))[:MAX_OFFSETS])
    kept = [latest, *others][:MAX_VERSIONS]
    return "\n".join(" ".join([only(each), str(each.shown), *each.offsets]) for each in kept)


def _parse(record: str) -> list[Version]:
    versions = []
    for line in record.splitlines():
        digest, address, shown, *offsets = [*line.split(" "), "", ""]
        when = int(shown) if shown.isdecimal() else 0
        versions.append(Version(digest, address, when, tuple(filter(None, offsets))))
    return versions
