"""The brackets within a block's text."""

# A block's text holds two kinds of bracket. They are control characters, which `text.clean` has
# removed from the page's own words, so a page cannot forge them.
LINK_START, LINK_END = "\x02", "\x03"  # around a link's words; links do not nest
SYNTAX_START, SYNTAX_END = "\x0e", "\x0f"  # around what Markdown shows and plain text leaves out


def link(words: str) -> str:
    """Bracket a link's words. Its target goes into the block's `links`."""
    return f"{LINK_START}{words}{LINK_END}"


def syntax(marks: str) -> str:
    """Bracket Markdown marks, such as the backtick on either side of inline code."""
    return f"{SYNTAX_START}{marks}{SYNTAX_END}"
