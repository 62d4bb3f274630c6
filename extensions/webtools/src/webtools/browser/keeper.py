"""The one browser of this process: started at first need, and closed when idle or at exit."""

import atexit
import os
import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.base.threads import in_thread
from webtools.browser import programs
from webtools.browser.launch import launch
from webtools.browser.opening import Blank, open_tab

IDLE_SECONDS = 60  # longer than most of a model's turns; an idle browser holds about 300 MB
WATCH_SECONDS = 0.1  # in which a script can fill some 200 MB


class Browser:
    def __init__(self, program: Path, sandbox: bool) -> None:
        self.choice = (program, sandbox)
        self.process, self.connection = launch(program, sandbox=sandbox)
        self.in_use: set[Blank] = set()
        self._last_used = time.monotonic()
        self._spare: Blank | None = None  # opened between two pages, which saves the next one time
        self._lock = threading.Lock()
        self._closing = threading.Lock()
        self._stopped = False
        threading.Thread(target=self._watch, daemon=True).start()

    def take_tab(self) -> Blank:
        self._last_used = time.monotonic()
        with self._lock:
            tab, self._spare = self._spare, None
            return tab or open_tab(self.connection)

    def close_tab(self, tab: Blank) -> None:
        self.connection.tell("Target.disposeBrowserContext", browserContextId=tab.context)
        self._last_used = time.monotonic()
        self.in_use.discard(tab)

    def close(self) -> None:
        with self._closing:
            if not self._stopped:
                self._stopped = True
                self.process.stop()

    @property
    def is_open(self) -> bool:
        return not self._stopped and not self.connection.closed.is_set()

    def _watch(self) -> None:
        try:
            while not self.connection.closed.wait(WATCH_SECONDS):
                idle = time.monotonic() - self._last_used
                if self.in_use:
                    self.process.limit_memory()
                elif idle > IDLE_SECONDS:
                    break
                elif idle > WATCH_SECONDS and not self._spare:
                    self._keep_spare()
        finally:
            self.close()

    def _keep_spare(self) -> None:
        with suppress(WebError), self._lock:
            self._spare = open_tab(self.connection)


_browser: Browser | None = None
_starting = threading.Lock()


def running(settings: Settings) -> Browser:
    """The browser that the settings ask for. It blocks while that starts."""
    global _browser
    choice = (programs.chosen(settings), settings.browser_sandbox)
    with _starting:
        if not (_browser and _browser.is_open and _browser.choice == choice):
            close()
            _browser = Browser(*choice)
        return _browser


@asynccontextmanager
async def blank_tab(settings: Settings) -> AsyncIterator[Blank]:
    """A tab for one page. Whatever runs in it ends with the block."""
    browser = await in_thread(lambda: running(settings))
    tab = await in_thread(browser.take_tab)
    browser.in_use.add(tab)
    try:
        yield tab
    finally:
        browser.close_tab(tab)


@atexit.register
def close() -> None:
    if _browser:
        _browser.close()


if sys.platform != "win32":

    def _forget() -> None:
        global _browser, _starting
        if _browser:
            _browser.process.disown()
        _browser, _starting = None, threading.Lock()

    os.register_at_fork(after_in_child=_forget)
