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
