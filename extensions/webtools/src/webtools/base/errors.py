"""Failures, written for the agent that reads them: what happened, and what to do next."""

from typing import Literal

Kind = Literal[
    "usage",  # the call or the settings are wrong
    "refused",  # by the address guard or the user's lists
    "blocked",  # by the other side
    "http",
    "network",
    "timeout",
    "too_large",
    "unreadable",
]


class WebError(Exception):
    """Any failure that webtools can explain."""

    def __init__(self, kind: Kind, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message

    def __reduce__(self) -> tuple[object, ...]:
        """Readers send errors back, and subclasses take other arguments."""
        return _restore, (type(self), self.kind, self.message)

    def bare(self) -> "WebError":
        """The same error without its traceback, whose frames may hold a whole page."""
        return _restore(type(self), self.kind, self.message)


class Missing(WebError):
    """No page is at the address, so pages that it may have meant are worth looking for."""

    def __init__(self, message: str) -> None:
        super().__init__("http", message)


class NeedsLogin(WebError):
    def __init__(self, message: str) -> None:
        super().__init__("blocked", message)


class NeedsBrowser(WebError):
    """A page is empty until its scripts run, and the browser is off."""

    def __init__(self, message: str) -> None:
        super().__init__("unreadable", message)


def broken_installation(error: ImportError) -> WebError:
    message = f"A library that webtools needs could not be loaded ({error})."
    return WebError("unreadable", f"{message} The user should install webtools again.")


def _restore(cls: type[WebError], kind: Kind, message: str) -> WebError:
    error = cls.__new__(cls)
    WebError.__init__(error, kind, message)
    return error
