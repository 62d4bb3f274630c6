"""Starting the browser, as shut in as this system allows."""

import sys
import tempfile
from pathlib import Path

from webtools.base.errors import WebError
from webtools.base.settings import config_path
from webtools.base.text import one_line
from webtools.browser.protocol import ANSWER_SECONDS, Connection

if sys.platform == "win32":
    from webtools.browser.windows import Process
else:
    from webtools.browser.posix import Process

__all__ = ["Process", "launch"]

# What the guarded client does not carry must go nowhere. Either the resolver rule or the dead
# proxy is enough, but a company's policy can override the proxy.
NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://none.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # the "--force-" spelling does nothing
    "--disable-quic",
)
_UNUSED_FEATURES = (
    "MediaRouter",
    "Translate",
    "OptimizationHints",
    "WebRtcHideLocalIpsWithMdns",
    # Without these four, a page takes half the processor time.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "SpareRendererForSitePerProcess",
    "BackForwardCache",
)
FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--disable-default-apps",
    "--disable-component-extensions-with-background-pages",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--disable-gpu",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    "--deny-permission-prompts",
    "--block-new-web-contents",
    "--js-flags=--max-old-space-size=512",
    f"--disable-features={','.join(_UNUSED_FEATURES)}",
)


def launch(program: Path, *, sandbox: bool) -> tuple[Process, Connection]:
    """Start the browser, and wait until it answers."""
    flags = [*FLAGS, *NO_NETWORK]
    if not sandbox:
        flags.append("--no-sandbox")
    # Many systems forbid a network namespace, or the browser's sandbox inside one.
    for isolated in (True, False) if sys.platform == "linux" else (False,):
        with tempfile.TemporaryFile() as log:
            try:
                process = Process(program, flags, log, isolated=isolated)
            except OSError as error:
                complaint = str(error)
                continue
            connection = Connection(process.output, process.input)
            try:
                connection.send("Browser.getVersion").result(ANSWER_SECONDS)
                return process, connection
            except (WebError, TimeoutError):
                process.stop()
            log.seek(0)
            complaint = log.read(100_000).decode(errors="replace")
    raise _failure(program, complaint, sandbox)


def _failure(program: Path, complaint: str, sandbox: bool) -> WebError:
    if sandbox and any(word in complaint.lower() for word in ("sandbox", "namespace")):
        return WebError(
            "refused",
            "The browser's sandbox cannot start here, as in many containers. To run pages' scripts"
            f" without it, the user can set browser_sandbox = false in {config_path()}.",
        )
    last_line = one_line(complaint.strip().rpartition("\n")[2], 200) or "it gave no answer"
    message = f"The browser {program} did not start ({last_line})."
    return WebError("unreadable", f"{message} The user can run `webtools doctor`.")
