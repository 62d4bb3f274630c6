"""Limits on size that several folders keep."""

from webtools.base.errors import WebError

MAX_URL = 8192  # what common servers accept in a request line
# A URL may have 8,192 characters, and a few of those would fill a reply. Its number opens it whole.
MAX_SHOWN_URL = 1000
MAX_TEXT = 32 * 2**20
MAX_FILE = 64 * 2**20  # PDF and Office files
MAX_BROWSER_MEMORY = 2 * 2**30  # for all of its processes together
MAX_READER_MEMORY = 2**30  # an HTML page of the largest size takes about half of this
MAX_READER_ANSWER = 96 * 2**20  # what one job may send back
HEAD = 1024  # the bytes that tell a file's kind; a PDF's mark may come this late
_OFFICE = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def check_size(size: int, start: bytes | None) -> None:
    """Refuse a body that is over the limit of its kind, which its `start` tells, if known."""
    is_file = start is None or b"%PDF-" in start[:HEAD] or start.startswith(_OFFICE)
    if size > (MAX_FILE if is_file else MAX_TEXT):
        limits = f"{MAX_TEXT >> 20} MB of text, {MAX_FILE >> 20} MB of PDF or Office file"
        raise WebError("too_large", f"The page is over the limit ({limits}). Download it instead.")
