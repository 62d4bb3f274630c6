"""Web search and page reading for coding agents."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from webtools.base.errors import WebError
    from webtools.conversion.library import convert
    from webtools.document import Document
    from webtools.results import Found, Page, Pages, Result
    from webtools.session import Session

__version__ = "0.2.0"
__all__ = ["Document", "Found", "Page", "Pages", "Result", "Session", "WebError", "convert"]

_MODULES = {
    "convert": "conversion.library",
    "Document": "document",
    "WebError": "base.errors",
    "Session": "session",
    **dict.fromkeys(("Found", "Page", "Pages", "Result"), "results"),
}


def __getattr__(name: str) -> object:
    """Import at first use, so that a command pays only for what it runs."""
    if name not in _MODULES:
        raise AttributeError(f"module 'webtools' has no attribute {name!r}")
    return getattr(import_module(f"webtools.{_MODULES[name]}"), name)
