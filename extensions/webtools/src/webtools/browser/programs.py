"""Where Chrome, Edge and Chromium are installed."""

import os
import sys
from pathlib import Path

from webtools.base.errors import WebError
from webtools.base.settings import Settings, config_path

# Chromium comes last: on Ubuntu it is a snap, which is slow to start.
_COMMANDS = (
    "google-chrome-stable",
    "google-chrome",
    "microsoft-edge-stable",
    "microsoft-edge",
    "chromium",
    "chromium-browser",
)
_MAC_APPLICATIONS = ("Google Chrome", "Microsoft Edge", "Chromium")
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
    "Chromium/Application/chrome.exe",
)


def installed() -> Path | None:
    """The browser that `browser = "auto"` means, if there is one."""
    # A relative entry in PATH would name a program in the working folder.
    return next((path for path in _places() if path.is_absolute() and _can_run(path)), None)


def chosen(settings: Settings) -> Path:
    """The browser that the settings name, or else the installed one."""
    remedy = f"The user can set browser to the path of one in {config_path()}."
    if settings.browser in ("auto", "off"):
        if path := installed():
            return path
        raise WebError("unreadable", f"No Chrome, Edge or Chromium was found. {remedy}")
    if not _can_run(path := Path(settings.browser)):
        raise WebError("unreadable", f"There is no browser at {path}. {remedy}")
    return path


def _places() -> list[Path]:
    if sys.platform == "win32":
        folders = [os.environ.get(name, "") for name in _WINDOWS_FOLDERS]
        return [Path(folder, program) for program in _WINDOWS_PROGRAMS for folder in folders]
    if sys.platform == "darwin":
        return [
            Path(root, f"Applications/{name}.app/Contents/MacOS/{name}")
            for name in _MAC_APPLICATIONS
            for root in ("/", Path.home())
        ]
    return [Path(folder, command) for command in _COMMANDS for folder in os.get_exec_path()]


def _can_run(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()
