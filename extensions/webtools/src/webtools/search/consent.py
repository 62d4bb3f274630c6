"""Asking a person whether queries may go to a second company, and keeping the answer."""

import json
import os
import re
import shutil
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

from webtools.base.settings import Settings, config_path
from webtools.search import exa

# Shows a question with choices; returns the one chosen, or None when nobody answers.
Ask = Callable[[str, Sequence[str]], Awaitable[str | None]]

FALLBACK = exa.PROVIDER
CHOICES = {"Yes, for this session": "session", "Yes, always": "always", "No": "no"}


async def obtain(ask: Ask, blocked: str, settings: Settings) -> tuple[str, list[str]]:
    """The decision (session, always or no), and notes on what could not be done as chosen."""
    path, name, variable = config_path(), FALLBACK.name, FALLBACK.key_variable
    key = f"Your {variable} would be used" if os.environ.get(variable) else "It needs no key"
    question = (
        f"{blocked} is refusing searches for now. Use {FALLBACK.label} (exa.ai) when that happens?"
        f' {key}, and it would see those queries, under its own terms. "Always" is saved in {path}.'
    )
    decision = CHOICES.get(await ask(question, list(CHOICES)) or "", "no")
    if decision != "always":
        return decision, []
    try:
        add_provider(path, name)
    except (OSError, ValueError):
        return "session", [f"{path} could not be changed, so {name} is on for this session only."]
    if (origin := settings.origins.get("providers", str(path))) != str(path):
        return "session", [
            f"{origin} overrides the saved choice; the user should add {name} to it."
        ]
    return "always", []


def add_provider(path: Path, name: str) -> None:
    """Add to the providers in a settings file, and leave each other byte as it is."""
    path = path.resolve()  # a link stays a link
    exists = path.exists()
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(path)
    data = path.read_bytes() if exists else b""
    encoding = json.detect_encoding(data)  # as the settings are read
    data = with_provider(data.decode(encoding), name).encode(encoding)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    try:
        draft.touch(mode=0o600)  # the file may hold a token
        draft.write_bytes(data)
        if exists:
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def with_provider(text: str, name: str) -> str:
    import tomllib

    before = tomllib.loads(text)
    old, default = before.get("providers"), Settings.providers[0]
    if name in re.findall(r"\w+", str(old).lower()):
        return text
    new: object
    if old is None:
        end = "\r\n" if "\r\n" in text else "\n"
        start = end if text and not text.endswith("\n") else ""
        new, addition = [default, name], f'{start}providers = ["{default}", "{name}"]{end}'
        places = [len(text)]
    elif isinstance(old, list):
        new, addition = [*old, name], f', "{name}"'
        places = [quote.end() for quote in re.finditer("[\"']", text)]
    else:
        addition = f",{name}" if old else f"{default},{name}"
        new = f"{old}{addition}"
        places = [quote.start() for quote in re.finditer("[\"']", text)]
    # The TOML parser, and not a pattern, says which place is the end of the value.
    for place in places:
        edited = text[:place] + addition + text[place:]
        with suppress(ValueError):
            if tomllib.loads(edited) == before | {"providers": new}:
                return edited
    raise ValueError("the providers setting was not found")
