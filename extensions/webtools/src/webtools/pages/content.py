"""What a source gives."""

from dataclasses import dataclass, field

from webtools.conversion.jobs import Converted


@dataclass(frozen=True)
class Content:
    url: str  # where the text came from
    converted: Converted
    data: bytes = field(default=b"", repr=False)  # the bytes that were converted, if any
    fragment: str = ""  # where to open it, if a redirect or a hash route said so
    scripted: bool = False  # scripts make the page, so each hash route is a page of its own
    rendered: bool = False  # the browser has had its turn
    notes: tuple[str, ...] = ()  # on how it was obtained
