"""Pages that are not the content asked for: checks for bots, and shells that scripts would fill."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

from turbohtml import Document

from webtools.base.errors import WebError
from webtools.base.patterns import pattern
from webtools.document import Block

# A wall says little. Anything longer is content, even an article that quotes every phrase below.
MAX_WALL_CHARS = 1500
MAX_BARE_CHARS = 300  # with this little text, a demand is all that the page has to say
MAX_SHELL_CHARS = 60  # beside its plea for scripts: the site's name, a link or two
MIN_COMPLETE_CHARS = 500  # of main content; under 2 in 100 complete pages have less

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
_TITLE = pattern(
    r"(just a moment|one moment, please|attention required! \| cloudflare|client challenge"
    r"|access to this page has been denied|pardon our interruption|(human|bot) verification"
    r"|making sure you.re not a bot|are you (a )?(robot|human)|robot (check|or human)|ddos-guard"
    r"|vercel security checkpoint|checking your browser|security check(point| required)?"
    r"|verif(y|ying) (that )?you are (a )?human|captcha challenge|access denied)\W*"
)
_DEMAND = pattern(
    r"(verify|verifying|confirm|prove|make sure|making sure|show us) (that )?you(.re| are) "
    r"(a |not a )?(human|robot|bot)|checking (your browser|if the site connection is secure)"
    r"|enable javascript and cookies to continue|press (&|and) hold|you have been blocked"
    r"|unusual traffic from your|(complete|solve) the (security check|captcha|challenge)"
    r"|think you (were|are) a bot|errors\.edgesuite\.net|reference #\d+\.[0-9a-f]+\."
    r"|your request is being verified|the requested url was rejected"
)
_MACHINERY = pattern(rb"captcha|turnstile|challenge-platform|challenge-form", re.IGNORECASE)
# What a browser runs or loads. Data, such as JSON-LD, adds nothing to a page.
_ACTIVE = (
    "script:is(:not([type]), [type=''], [type=module], [type*=javascript i], [type*=babel]),"
    "iframe[src], frame[src]"
)
MOUNTS = (  # where scripts draw
    "#root, #app, #__next, #__nuxt, #___gatsby, #swagger-ui, app-root, redoc, rapi-doc"
)
_SPLASH = "[aria-busy=true], [class*=splash], [class*=spinner], [class*=skeleton]"
AROUND_CONTENT = "header:not(:has(p)), nav, footer, [role=navigation], [role=contentinfo], noscript"
_TEMPLATE = pattern(r"\{\{[^{}]{1,100}\}\}")
_PLEA = pattern(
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


def is_active(tree: Document) -> bool:
    """Whether a browser could show more than the page's own text. Ask before `remove_unseen`."""
    return tree.select_one(_ACTIVE) is not None


def need_for_scripts(tree: Document, blocks: Sequence[Block]) -> Literal["", "thin", "shell"]:
    """What an active page lacks without a browser. Its main content is marked already.

    The tree is of no use afterwards.
    """
    main_chars = accumulate(len(block.plain) for block in blocks if block.main)
    has_little = all(chars < MIN_COMPLETE_CHARS for chars in main_chars)
    if not has_little and not is_short(blocks):
        return ""
    lines = [line for block in blocks if (line := block.plain.strip().lower())]
    rest = [line for line in lines if not _PLEA.search(line)]
    waits = len(rest) < len(lines) or has_empty(tree, MOUNTS)
    if not has_little:
        return "thin" if waits else ""
    is_bare = sum(map(len, rest)) < MAX_SHELL_CHARS
    if not lines or (is_bare and (waits or tree.select_one(_SPLASH))):
        return "shell"
    return "shell" if _is_hollow(tree) else "thin"


def has_empty(tree: Document, selector: str) -> bool:
    return any(not element.text.strip() for element in tree.select(selector))


def _is_hollow(tree: Document) -> bool:
    """Whether menus, a footer and perhaps a title stand around a place that is empty."""
    tree.remove(AROUND_CONTENT)
    if len(tree.select("iframe[src]")) > 1:  # the links to them are worth having
        return False
    # A title may be all that a page has to say, unless it heads a <main> with an empty part.
    if has_empty(tree, "main > :is(div, section)") or _TEMPLATE.search(tree.text):
        tree.remove("h1")
    text = _TEMPLATE.sub("", tree.text).strip().lower()
    if text:
        return len(text) < MAX_SHELL_CHARS and bool(_PLEA.search(text))
    return tree.select_one("body *") is not None and tree.select_one("img") is None
