"""Pages that are sent with status 200 although they are not the page that was asked for."""

import re
from itertools import accumulate
from typing import Literal

from webtools.document import Document

# "password" is a short page that asks for one, without calling itself a login.
Verdict = Literal["", "missing", "login", "password"]

MAX_CHARS = 1000  # of main content; a longer page is about such errors, and not one itself
MAX_VAGUE_CHARS = 200  # the same, where it does not say that a *page* was not found
MAX_NAME = 80

_PARTS_OF_TITLE = r"\s[|·•–—:-]+\s|:\s"
_MISSING = (
    r"(?i)\W*(?:(?:oops|sorry|whoops|error|http|404)\W*)*"
    r"(?:(?:this |the |that )?(?:requested )?(?:page|file|document|url|article|content)? ?"
    r"(?:(?:was |is )?not found|(?:can.?t|cannot|could not|couldn.t) be found"
    r"|does(?: not|n.t) exist)"
    r"|we (?:can.?t|cannot|could not|couldn.t) find (?:this|that|the) page.{0,30}"
    r"|seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada"
    r"|страница не найдена|页面(?:未找到|不存在)|ページが見つかりません|(?<=404))\W*(?:404\W*)?"
)
_OF_A_PAGE = r"(?i)404|page|article|seite|página|страница|页面|ページ|^not found$"
_SIGN_IN = r"(?i)\b(?:(?:sign|log) ?(?:in|on)|anmelden|connexion|iniciar sesión|authenticat)|登录"
_PASSWORD_FIELD = rb"(?i)<input\b[^>]{0,500}\btype=[\"']?password"


def verdict(document: Document, data: bytes) -> Verdict:
    main = [block for block in document.blocks if block.main]
    size = 0
    for size in accumulate(len(block.text) for block in main):
        if size > MAX_CHARS:
            return ""
    opening = [block.plain for block in main if block.kind == "heading"][:1]
    if len(main) == 1:
        opening = [main[0].plain]
    names = [*re.split(_PARTS_OF_TITLE, document.title), *opening]
    # A page with code explains an error or a login form.
    if size > MAX_VAGUE_CHARS and any(block.kind == "code" for block in main):
        return ""
    for name in names:
        says_missing = len(name) < MAX_NAME and re.fullmatch(_MISSING, name)
        if says_missing and (size <= MAX_VAGUE_CHARS or re.search(_OF_A_PAGE, name)):
            return "missing"
    if b"password" in data and re.search(_PASSWORD_FIELD, data):
        return "login" if any(re.search(_SIGN_IN, name) for name in names) else "password"
    return ""
