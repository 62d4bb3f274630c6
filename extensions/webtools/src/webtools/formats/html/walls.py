"""Pages that are not the content asked for: checks for bots, and shells that scripts would fill."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

from turbohtml import Document

from webtools.base.errors import WebError
from webtools.document import Block

# A wall says little. Anything longer is content, even an article that quotes every phrase below.
MAX_WALL_CHARS = 1500
MAX_BARE_CHARS = 300  # with this little text, a demand is all that the page has to say
MAX_SHELL_CHARS = 60  # beside its plea for scripts: the site's name, a link or two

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
    r"|making sure you.re not a bot|are you (a )?(robot|human)|robot (check|or human)|ddos-guard"
    r"|vercel security checkpoint|checking your browser|security check(point| required)?"
    r"|verif(y|ying) (that )?you are (a )?human|captcha challenge|access denied)\W*"
)
_DEMAND = re.compile(
    r"(verify|verifying|confirm|prove|make sure|making sure|show us) (that )?you(.re| are) "
    r"(a |not a )?(human|robot|bot)|checking (your browser|if the site connection is secure)"
    r"|enable javascript and cookies to continue|press (&|and) hold|you have been blocked"
    r"|unusual traffic from your|(complete|solve) the (security check|captcha|challenge)"
    r"|think you (were|are) a bot|errors\.edgesuite\.net|reference #\d+\.[0-9a-f]+\."
    r"|your request is being verified|the requested url was rejected"
)
_MACHINERY = re.compile(rb"captcha|turnstile|challenge-platform|challenge-form", re.IGNORECASE)
_MOUNTS = "#root, #app, #__next, #__nuxt, #swagger-ui, app-root, redoc"  # where scripts draw
_PLEA = re.compile(
    r"(enable|turn on|activate|allow)\b.{0,30}\bjavascript"
    r"|(requires?|needs?|without|not support) javascript(\W*$|[.!]| to | and | in | for )"
    r"|javascript\b.{0,30}\b(enable|disable|required|turned|aktivier|activ[eé]|not available)"
    r"|^\W*(loading|please wait)\b.{0,30}(\.\.\.|…)$|^\W*loading\W*$"
)


def is_short(blocks: Sequence[Block]) -> bool:
    """Whether the page says little enough to be a wall. The other functions assume that it does."""
    return all(size <= MAX_WALL_CHARS for size in accumulate(len(b.text) for b in blocks))


def is_challenge(data: bytes, title: str, blocks: Sequence[Block]) -> bool:
    """It takes two signs, since any one of them can be found on an ordinary page."""
    text = " ".join(block.plain for block in blocks).lower()
    # A mark in the visible text is being talked about.
    marked = any(mark in data and mark.decode().lower() not in text for mark in _MARKS)
    titled = bool(_TITLE.fullmatch(title.lower()))
    demands = bool(_DEMAND.search(text))
    bare = len(text) < MAX_BARE_CHARS and (marked or bool(_MACHINERY.search(data)))
    return marked + titled + demands + bare >= 2


def refuse_challenge(data: bytes, title: str, blocks: Sequence[Block]) -> None:
    if is_challenge(data, title, blocks):
        raise WebError(
            "blocked",
            "The site answered with a check for bots, not with the page. "
            "Trying again will not help: look for the same content on another site.",
        )


def need_for_scripts(tree: Document, blocks: Sequence[Block]) -> Literal["", "thin", "shell"]:
    """What a page that has scripts lacks without them. Its main content is marked already."""
    if not is_short(blocks):
        return ""
    lines = [line for block in blocks if (line := block.plain.strip().lower())]
    rest = [line for line in lines if not _PLEA.search(line)]
    waits = len(rest) < len(lines) or any(not e.text.strip() for e in tree.select(_MOUNTS))
    if not lines or (waits and sum(map(len, rest)) < MAX_SHELL_CHARS):
        return "shell"
    return "thin" if waits else ""
