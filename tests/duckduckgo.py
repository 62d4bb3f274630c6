"""Small pages of our own in DuckDuckGo's layout."""

from html import escape
from urllib.parse import quote

_FRAME = '<!DOCTYPE html><meta charset="utf-8"><title>Search</title><body>{}</body>'
BLOCK_PAGE = _FRAME.format('<form id="challenge-form">Show that you are a person.</form>')


def result(title, url, snippet, date="", classes="web-result"):
    link = f"//duckduckgo.com/l/?uddg={quote(url, safe='')}&amp;rut=0"
    return (
        f'<div class="result {classes}"><h2><a class="result__a" href="{link}">{escape(title)}</a>'
        f'</h2><div class="result__extras__url"><span>{date}</span></div>'
        f'<a class="result__snippet" href="{link}">{escape(snippet)}</a></div>'
    )


def results_page(hits):
    """A page of (title, url, snippet) or (title, url, snippet, date); without any, "no results"."""
    blocks = "".join(result(*hit) for hit in hits)
    nothing = '<div class="result web-result result--no-result">Nothing was found.</div>'
    return _FRAME.format(f'<div id="links">{blocks or nothing}</div>')
