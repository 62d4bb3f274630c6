"""Pictures and other binary files, described by type and size."""

import re

from webtools.document import Block, Document
from webtools.formats.plain import file_name

# Model APIs refuse a picture of over 5 MB in base64, or over 8,000 pixels on a side.
MAX_IMAGE_BYTES = 3_750_000
MAX_IMAGE_SIDE = 8000
_SHOWN = ("image/png", "image/jpeg", "image/gif", "image/webp")

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a.[\0-\x1f]",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"\0...ftypavi[fs]",
    "image/heic": rb"\0...ftyp(hei[cx]|mif1)",
    "image/tiff": rb"II\*\0|MM\0\*",
    "image/bmp": rb"BM....\0\0\0\0",
    "application/zip": rb"PK(\x03\x04|\x05\x06)",
    "application/gzip": rb"\x1f\x8b\x08",
    "application/x-xz": rb"\xfd7zXZ\0",
    "application/x-bzip2": rb"BZh\d1AY&SY",
    "application/zstd": rb"\x28\xb5\x2f\xfd",
    "application/x-tar": rb".{257}ustar(\0|  \0)",
    "application/x-executable": rb"\x7fELF|MZ.\0|\xcf\xfa\xed\xfe",
    "application/wasm": rb"\0asm",
    "application/vnd.sqlite3": rb"SQLite format 3\0",
    "video/mp4": rb"\0...ftyp",
}


def media_type(data: bytes) -> str:
    """The type that the first bytes show, if it is a common binary one."""
    return next((t for t, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL)), "")


def read(data: bytes, url: str, content_type: str) -> Document:
    media = media_type(data)
    text = f"A binary file ({media or 'unknown type'}) of {len(data):,} bytes. It has no text."
    document = Document(file_name(url), [Block("paragraph", text)], url)
    if media in _SHOWN and len(data) <= MAX_IMAGE_BYTES:
        document.image_type = media
    return document
