"""A new tab, and the commands that put it under our control before any script runs."""

from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import NamedTuple

from webtools.browser.protocol import ANSWER_SECONDS, Connection, Message

# So tall a window shows most pages whole, which sets off their lazy content at once.
WINDOW = {
    "width": 1280,
    "height": 12_000,
    "deviceScaleFactor": 1,
    "mobile": False,
    "dontSetVisibleSize": True,  # lay it out, but do not paint all of it: that delays every frame
}


class Blank(NamedTuple):
    """An empty tab, in a context of its own: its cookies and storage are in memory alone."""

    connection: Connection
    context: str
    frame: str
    session: str


@cache
def script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.js").read_text("utf-8")


def open_tab(connection: Connection) -> Blank:
    """Blocks until the tab is ready. Sent to a page any earlier, it may miss our script."""

    def ask(method: str, **params: object) -> Message:
        return connection.send(method, **params).result(ANSWER_SECONDS)

    context = ask("Target.createBrowserContext")["browserContextId"]
    ask("Browser.setDownloadBehavior", behavior="deny", browserContextId=context)
    frame = ask("Target.createTarget", url="about:blank", browserContextId=context)["targetId"]
    session = ask("Target.attachToTarget", targetId=frame, flatten=True)["sessionId"]
    answers = take_over(connection, session, has_window=True)
    answers.append(connection.send("Emulation.setDeviceMetricsOverride", session, **WINDOW))
    for answer in answers:
        answer.result(ANSWER_SECONDS)
    return Blank(connection, context, frame, session)


def take_over(connection: Connection, session: str, *, has_window: bool) -> list[Future[Message]]:
    """Pause every request of a tab, a frame of another site or a worker, and every child of it."""
    commands: dict[str, Message] = {
        "Fetch.enable": {"patterns": [{"urlPattern": "*"}]},
        "Target.setAutoAttach": {
            "autoAttach": True,
            "waitForDebuggerOnStart": True,
            "flatten": True,
        },
    }
    if has_window:
        commands["Page.enable"] = commands["Runtime.enable"] = {}
        commands["Network.enable"] = {"maxTotalBufferSize": 1, "maxPostDataSize": 1}
        commands["Page.addScriptToEvaluateOnNewDocument"] = {"source": script("watch")}
    commands["Runtime.runIfWaitingForDebugger"] = {}
    return [connection.send(method, session, **params) for method, params in commands.items()]
