"""What a page displays from elsewhere. Apart from `html.viewers`, so that it is light to import."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from webtools.formats.docsify import Route


@dataclass(frozen=True)
class Source:
    kind: Literal["openapi", "openapi settings", "docsify", "frame", "markdown"]
    url: str = ""
    text: str = ""  # in place of `url`: an OpenAPI description that the page holds itself
    others: tuple[str, ...] = ()  # URLs of what the page also offers: more APIs, more frames
    route: Route | None = None  # of a docsify site


@dataclass(frozen=True)
class Unread:
    """The page is a viewer whose settings may be in one of these scripts."""

    urls: tuple[str, ...]
