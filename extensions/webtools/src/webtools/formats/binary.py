"""Pictures and other binary files, described by type and size."""

import re
from io import BytesIO

from webtools.document import Block, Document
from webtools.formats.plain import titled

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
    if media.startswith("image/"):
        return _picture(data, url, media)
    said = re.match(r"(application|audio|video|font|image)/[\w.+-]{1,80}", content_type.lower())
    media = media or (f"sent as {said[0]}" if said else "of unknown type")
    text = f"A binary file ({media}), {len(data):,} bytes. To use it, download it."
    return titled([Block("paragraph", text)], url)


def _picture(data: bytes, url: str, media: str) -> Document:
    import imagesize

    width, height = imagesize.get(BytesIO(data))
    pixels = f"{width} × {height} pixels, " if min(width, height) > 0 else ""
    text = f"An image ({media}), {pixels}{len(data):,} bytes."
    document = titled([Block("paragraph", text)], url)
    if media not in _SHOWN:
        cause = "only PNG, JPEG, GIF and WebP can be"
    elif not pixels or not _is_whole(data, media):
        cause = "it is damaged or cut short"
    elif len(data) > MAX_IMAGE_BYTES or max(width, height) > MAX_IMAGE_SIDE:
        cause = f"the limits are {MAX_IMAGE_BYTES:,} bytes and {MAX_IMAGE_SIDE:,} pixels a side"
    else:
        document.image_type = media
        return document
    document.notes.append(f"The image is not shown: {cause}.")
    return document


def _is_whole(data: bytes, media: str) -> bool:
    """A model's API refuses a broken picture, and with it every later turn of the conversation."""
    if media == "image/webp":
        return len(data) >= int.from_bytes(data[4:8], "little") + 8
    if media == "image/jpeg":
        return 0 < data.rfind(b"\xff\xda") < data.rfind(b"\xff\xd9")  # a scan, then the end
    return b"IEND" in data if media == "image/png" else data.rstrip(b"\0\r\n").endswith(b"\0;")
