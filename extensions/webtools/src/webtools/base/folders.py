"""The user's folders for settings, cache and state."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

# Stands in where the user has no home folder. Nothing can be read or written below it.
_NOWHERE = Path(os.devnull, "no-home-folder")


def config_folder() -> Path:
    return _folder(platformdirs.user_config_path)


def cache_folder() -> Path:
    return _folder(platformdirs.user_cache_path)


def state_folder() -> Path:
    return _folder(platformdirs.user_state_path)


def _folder(locate: Callable[..., Path]) -> Path:
    try:
        folder = locate("webtools", appauthor=False)
    except (RuntimeError, KeyError, OSError):
        return _NOWHERE
    # A relative path, such as an unexpanded "~", would lead into the working folder.
    return folder if folder.is_absolute() else _NOWHERE
