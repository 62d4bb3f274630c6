"""How the pages of one call share its room."""

from collections.abc import Sequence

from webtools.base.limits import MAX_SHOWN_URL
from webtools.base.settings import MIN_CHARS, Settings
from webtools.pages.opened import Opened

# Codex cuts the middle out of a reply of over 40,000 bytes, and Claude Code replaces one of over
# 50,000 characters by a preview.
REPLY_BYTES = 40_000
READ_CHARS = 8000  # what the hits that a search reads have in all
SITE_HIT_CHARS = 5000  # the most for one hit inside a site, where the first is right so often
_FRAME_BYTES = 120  # a page's number, marks and labels, and offsets that get longer
_SHRINK = 0.98  # a smaller view has a little less than its share, since notes do not shrink
_FAVOUR = 2  # a hit's room goes by this power of its score...
_NEXT_HIT = 0.3  # ...and by this factor for each hit before it, as the first is most often right
_LEAST_HIT_CHARS = 600  # a passage or two


def reply_bytes(settings: Settings) -> int:
    """A user who raises `max_chars` raises the size of a reply in proportion."""
    return max(REPLY_BYTES, REPLY_BYTES * settings.max_chars // Settings.max_chars)


def fair_shares(needs: Sequence[int], room: int) -> list[int]:
    """Equal shares of `room`, where what a small need leaves goes to the larger ones."""
    shares = [0] * len(needs)
    smallest_first = sorted(range(len(needs)), key=needs.__getitem__)
    for served, index in enumerate(smallest_first):
        shares[index] = min(needs[index], room // (len(needs) - served))
        room -= shares[index]
    return shares


def shares_by_score(scores: Sequence[float], cap: int) -> list[int]:
    """The characters for the hits that match, in order. The best get the most, none over `cap`."""
    weights = [max(score, 0.01) ** _FAVOUR * _NEXT_HIT**rank for rank, score in enumerate(scores)]
    shares = [0] * len(scores)
    spare = READ_CHARS - _LEAST_HIT_CHARS * len(scores)
    best_first = sorted(range(len(scores)), key=weights.__getitem__, reverse=True)
    for served, index in enumerate(best_first):
        part = weights[index] / sum(weights[later] for later in best_first[served:])
        shares[index] = min(cap, _LEAST_HIT_CHARS + int(spare * part))
        spare -= max(shares[index] - _LEAST_HIT_CHARS, 0)
    return shares


def size_of(page: Opened) -> int:
    """The most bytes that a page takes in a reply."""
    content = page.snapshot.content
    url = content.url[:MAX_SHOWN_URL]
    around = " ".join([page.snapshot.about.title, url, *content.notes, *page.visit.notes])
    return page.shown.size + len(around.encode(errors="replace")) + _FRAME_BYTES


async def shrink(page: Opened, most: int) -> None:
    """Show less of a page until it takes at most `most` bytes."""
    while (size := size_of(page)) > most and page.selection.budget > MIN_CHARS:
        used = min(page.selection.budget, page.shown.size)
        room = page.shown.size - (size - most)
        await page.show_again(max(MIN_CHARS, int(used * room / max(page.shown.size, 1) * _SHRINK)))
