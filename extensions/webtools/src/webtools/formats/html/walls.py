"""Pages that are not the content asked for: checks for bots, and shells that scripts would fill."""

import re
from collections.abc import Sequence

from webtools.document import Block
from webtools.errors import WebError

# A wall says little. Anything longer is content, even an article that quotes every phrase below.
MAX_WALL_CHARS = 1500
# With this little text, a vendor's mark or a plea for scripts is all that the page has to say.
MAX_BARE_CHARS = 300

# Markup of the challenge itself, not the sensors that the same vendors add to ordinary pages.
_MARKS = (
    b"_cf_chl_opt",  # Cloudflare
    b"cf-browser-verification",
    b"captcha-delivery.com",  # DataDome
    b"px-captcha",  # PerimeterX
    b"gokuProps",  # AWS WAF
    b"AwsWafIntegration.checkForceRefresh",
    b"anubis_challenge",
    b"sec-if-cpt-container",  # Akamai
    b"/_sec/cp_challenge/",
    b"bm-verify",
    b"Incapsula incident ID",  # Imperva
    b"/_Incapsula_Resource?CWUDNSAI",
    b"/_Incapsula_Resource?SWUDNSAI",
    b"/.well-known/ddos-guard/js-challenge",
    b"/.well-known/sgcaptcha/",  # SiteGround
    b"sucuri_cloudproxy_js",
    b"/errors/validateCaptcha",  # Amazon
)
_TITLE = re.compile(
    r"(just a moment|one moment, please|attention required! \| cloudflare|client challenge"
    r"|access to this page has been denied|pardon our interruption|(human|bot) verification"
    r"|making sure you.re not a bot|(are you a )?(robot|human)( check| or human)?|ddos-guard"
    r"|vercel security checkpoint|checking your browser|security check(point| required)?"
    r"|verif(y|ying) (that )?you are (a )?human|captcha( challenge)?|access denied)\W*"
)
_DEMAND = re.compile(
    r"(verify|verifying|confirm|prove|make sure|making sure|show us) (that )?you(.re| are) "
    r"(a |not a )?(human|robot|bot)|checking (your browser|if the site connection is secure)"
    r"|enable javascript and cookies to continue|press (&|and) hold|you have been blocked"
    r"|unusual traffic from your|(complete|solve) the (security check|captcha|challenge)"
    r"|think you (were|are) a bot|errors\.edgesuite\.net|reference #\d+\.[0-9a-f]+\."
    r"|your request is being verified|the requested url was rejected"
)
_PLEA = re.compile(
    r"(enable|turn on|activate|requires?|needs?|without|support|allow)\b.{0,30}\bjavascript"
    r"|javascript\b.{0,30}\b(enable|disable|require|turned|aktivier|activ|not available)"
    r"|^\W*(loading|please wait)\b.{0,30}(\.\.\.|…)$|^\W*loading\W*$"
)


def check(data: bytes, title: str, blocks: Sequence[Block], *, scripted: bool) -> None:
    """Raise if the page is a wall."""
    if is_challenge(data, title, blocks):
        raise WebError(
            "blocked",
            "The site answered with a check for bots, not with the page. "
            "Trying again will not help: look for the same content on another site.",
        )
    lines = _few_lines(blocks)
    if lines is None:
        return
    rest = [line for line in lines if not _PLEA.search(line)]
    pleads = len(rest) < len(lines)
    if scripted and (not lines or (pleads and sum(map(len, rest)) < MAX_BARE_CHARS // 3)):
        raise WebError(
            "unreadable",
            "The page is empty until its scripts run, and webtools runs none. Try the site's "
            "API, a raw or Markdown version of the page, or a search for another source.",
        )
    if not lines:
        raise WebError("unreadable", "The page has no text. Check the URL, or try another source.")


def is_challenge(data: bytes, title: str, blocks: Sequence[Block]) -> bool:
    lines = _few_lines(blocks)
    if lines is None:
        return False
    text = " ".join(lines)
    # A mark in the visible text is being talked about.
    marked = any(mark in data and mark.decode().lower() not in text for mark in _MARKS)
    titled = bool(_TITLE.fullmatch(title.strip().lower()))
    demands = bool(_DEMAND.search(text))
    return marked + titled + demands + (len(text) < MAX_BARE_CHARS and marked) >= 2


def _few_lines(blocks: Sequence[Block]) -> list[str] | None:
    """The page's text in lower case, or None if there is too much of it for a wall."""
    lines, size = [], 0
    for block in blocks:
        lines.append(block.plain.lower())
        size += len(block.text)
        if size > MAX_WALL_CHARS:
            return None
    return lines
