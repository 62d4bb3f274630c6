"""How many of a forum page's posts the main view keeps, and how much else comes with them.

The posts are found by each forum program's own markup, which the reader does not use. The
selectors are model-written. A page that none of them fits is not counted.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable

import turbohtml

from score_html import Page
from webtools.document import Document
from webtools.formats import html

KEPT = 0.9  # the share of a post's own text, without what it quotes, that must be there
BODIES = (
    ".crawler-post .post[itemprop=text]",  # Discourse
    ".message-body .bbWrapper",  # XenForo 2
    "blockquote.messageText",  # XenForo 1
    "[data-role=commentContent]",  # Invision
    ".js-post-body",  # Stack Exchange
    ".postbody .content",  # phpBB
    "[id^=post_message_]",  # vBulletin
    ".postmsg:not(.postsignature)",  # FluxBB
    ".post_body",  # MyBB
    ".post > .inner",  # Simple Machines
    "[component='post/content']",  # NodeBB
    ".Post-body",  # Flarum
    ".Message.userContent",  # Vanilla
    ".comment_text",  # Lobsters
    ".commentarea .usertext-body, shreddit-comment [slot=comment]",  # Reddit
    ".comment-node .md-div",  # Lemmy
    ".commentBody",  # Slashdot
    ".postBody",  # Tripadvisor
    "[id^=reply-body-]",  # Mumsnet
    ".msg_text",  # GameFAQs
    "td.pd > .narrow",  # Nairaland
    ".bbp-reply-content, .bbp-topic-content, .forum-post-content",  # bbPress
    "[itemtype$=Comment] [itemprop=text]",
)
_WORD = re.compile(r"\w+")


def was_held_out(page: Page) -> bool:
    """A third of the pages were first scored after the rules were written.

    That first score was 84.5% of posts. The faults that it showed were then mended, so these
    pages are no longer unseen.
    """
    return zlib.crc32(page.id.encode()) % 3 == 0


def count(page: Page, document: Document) -> Counter:
    tree = turbohtml.parse(page.html, encoding="utf-8")
    bodies = next(filter(None, map(tree.select, BODIES)), [])
    shown = _WORD.findall(document.text)
    letters = "".join(shown)
    result, in_posts = Counter(), Counter()
    for body in bodies:
        in_posts.update(word for line in _lines(body) for word in line)
        for quote in body.select("blockquote, aside, .quote, .quotebox"):
            quote.replace_with(turbohtml.Element("hr"))
        lines = ["".join(line) for line in _lines(body)]
        if size := sum(map(len, lines)):
            result["posts"] += 1
            result["kept"] += sum(len(line) for line in lines if line in letters) >= KEPT * size
    if result:
        result["pages"] = 1
        result["pages_half_lost"] = 2 * result["kept"] <= result["posts"]
        result["words"] = len(shown)
        result["other_words"] = (Counter(shown) - in_posts).total()
    return result


def _lines(body: turbohtml.Element) -> list[list[str]]:
    return [_WORD.findall(block.plain) for block in html.read_fragment(body.inner_html)]


def report(results: Iterable[tuple[Page, Document]]) -> dict[str, dict]:
    totals = {"tuned": Counter(), "first_held_out": Counter()}
    for page, document in results:
        totals["first_held_out" if was_held_out(page) else "tuned"].update(count(page, document))
    return {
        name: {
            "pages": total["pages"],
            "posts": total["posts"],
            "posts_kept": round(total["kept"] / total["posts"], 4),
            "pages_half_lost": total["pages_half_lost"],
            "words_outside_posts": round(total["other_words"] / total["words"], 4),  # and bylines
        }
        for name, total in totals.items()
        if total["posts"]
    }
