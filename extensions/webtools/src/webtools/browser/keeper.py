"""The one browser of this process: started at first need, and closed when idle or at exit."""

import atexit
import os
import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from webtools.base.errors import WebError
from webtools.base.settings import Settings
from webtools.base.threads import in_thread
from webtools.browser import programs
from webtools.browser.launch import launch
from webtools.browser.opening import Blank, open_tab
from webtools.browser.protocol import stopped

IDLE_SECONDS = 60  # longer than most of a model's turns; an idle browser holds about 300 MB
WATCH_SECONDS = 0.1  # in which a script can fill some 200 MB


class Browser:
    def __init__(self, program: Path, sandbox: bool) -> None:
        self.choice = (program, sandbox)
        self.process, self.connection = launch(program, sandbox=sandbox)
        self._pages: set[object] = set()  # a token for each one under way
        self._last_used = time.monotonic()
        self._spare: list[Blank] = []  # at most one; opened between two pages, it saves time
        self._opening = threading.Lock()
        self._closing = threading.Lock()
        self._stopped = False
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def is_open(self) -> bool:
        return not self._stopped and not self.connection.closed.is_set()

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[Blank]:
        """A tab for one page. Whatever runs in it ends with the block."""
        self._pages.add(page := object())
        tab = None
        try:
            while not (tab := self._take_spare()):
                await in_thread(self._open_spare)
            yield tab
        finally:
            if tab:
                self.connection.tell("Target.disposeBrowserContext", browserContextId=tab.context)
            self._last_used = time.monotonic()
            self._pages.remove(page)

    def close(self) -> None:
        with self._closing:
            if not self._stopped:
                self._stopped = True
                self.process.stop()

    def _take_spare(self) -> Blank | None:
        with suppress(IndexError):
            return self._spare.pop()
        return None

    def _open_spare(self) -> None:
        with self._opening:
            try:
                if not self._spare:
                    self._spare.append(open_tab(self.connection))
            except TimeoutError as error:  # it hangs; the next page gets a new one
                self.close()
                raise stopped() from error

    def _watch(self) -> None:
        with closing(self), suppress(WebError):
            while not self.connection.closed.wait(WATCH_SECONDS):
                idle = time.monotonic() - self._last_used
                if self._pages:
                    self.process.limit_memory()
                elif idle > IDLE_SECONDS:
                    break
                elif idle > WATCH_SECONDS:
                    self._open_spare()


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
