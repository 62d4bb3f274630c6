"""A ZIP file of XML parts, unpacked within limits."""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterable
from io import BytesIO
from typing import NamedTuple
from urllib.parse import unquote

import anydoc
import turbohtml
from turbohtml import Element

from webtools.base.errors import WebError
from webtools.base.text import one_line
from webtools.formats.office.marks import CODE

MAX_UNPACKED = 48 * 2**20  # of a file's text parts, and of the text that comes out
MAX_SHEET = 10 * 2**20  # about 250,000 cells; anydoc needs 50 times as much memory
MAX_PARTS = 20_000
MAX_NAMED = 5  # damaged parts that get a note

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_ROW_END = re.compile(rb"</(\w+:)?row>")
_MEDIA = re.compile(
    r"\.(png|jpe?g|gif|webp|tiff?|bmp|[ew]mf|wdp|mp[34]|m4[av]|mov|wav|wmv|avi|[ot]tf|woff2?)$",
    re.IGNORECASE,
)
# The readers name elements by their usual prefixes, which a file is free to choose otherwise.
_PREFIXES = {
    "wordprocessingml": "w",
    "presentationml": "p",
    "drawingml": "a",
    "spreadsheetml": "",
    "officeDocument": "r",
    "package": "",
}
_NAMESPACE = re.compile(
    r"""xmlns:([\w.-]+)=["']http://(?:schemas\.openxmlformats\.org|purl\.oclc\.org/ooxml)/"""
    r"""(\w+)/(?:2006/)?(?:main|relationships)["']"""
)
_ROOT_TAG = re.compile(r"<\w[^<>]*>")
_TAG = re.compile(r"<[^<>]*>")


class Relation(NamedTuple):
    kind: str  # such as "header" or "hyperlink"
    target: str  # a part's name, or a URL


class Package:
    """The parts without their media, unpacked within the limit whatever the directory claims."""

    def __init__(self, data: bytes) -> None:
        self.parts: dict[str, bytes] = {}
        self.notes: list[str] = []
        self.cut: set[str] = set()  # the sheets that are too large to be read whole
        with zipfile.ZipFile(BytesIO(data)) as source:
            entries = {entry.filename: entry for entry in source.infolist()}
            if len(entries) > MAX_PARTS or sum(map(_wanted, entries.values())) > MAX_UNPACKED:
                raise too_large()
            for entry in entries.values():
                self._unpack(source, entry)

    def _unpack(self, source: zipfile.ZipFile, entry: zipfile.ZipInfo) -> None:
        if entry.flag_bits & 1:
            raise anydoc.EncryptedError
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile  # other methods unpack without a bound
        size = _wanted(entry)
        with source.open(entry) as part:
            content = part.read(size)
        if 0 < size < entry.file_size:
            content = _close_sheet(content)
            self.cut.add(entry.filename)
        self.parts[entry.filename] = content

    def text(self, name: str) -> str:
        content = self.parts.get(name, b"")
        codec = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        return _with_usual_prefixes(content.decode(codec, "replace"))

    def tree(self, name: str, xml: str = "") -> Element:
        """The root of a part, or of `xml` made from it. That of a damaged part is empty."""
        if name in self.parts:
            try:
                return turbohtml.parse_xml(xml or self.text(name)).root or Element("missing")
            except turbohtml.HTMLParseError:
                self.note_damage(name)
        return Element("missing")

    def take(self, name: str) -> Element:
        """The root of a part that is read only once, so that references cannot multiply it."""
        root = self.tree(name)
        self.parts.pop(name, None)
        return root

    def save(self, name: str, root: Element) -> None:
        if root.tag != "missing":
            self.parts[name] = root.serialize(turbohtml.Html(xml=True)).encode()

    def note_damage(self, name: str) -> None:
        note = f"The part {one_line(name, 80)} is damaged; its text may be missing or wrong."
        if len(self.notes) < MAX_NAMED and note not in self.notes:
            self.notes.append(note)

    def relations(self, name: str) -> dict[str, Relation]:
        """What the part `name` refers to, by id."""
        folder, base = posixpath.split(name)
        found = {}
        for item in self.tree(posixpath.join(folder, "_rels", f"{base}.rels")).select("*"):
            target = attr(item, "Target")
            if item.attr("TargetMode") != "External":
                target = resolve(name, target)
            found[attr(item, "Id")] = Relation(attr(item, "Type").rpartition("/")[2], target)
        return found

    def related(self, name: str, *kinds: str) -> list[str]:
        """The parts of these kinds that the part `name` refers to."""
        targets = (target for kind, target in self.relations(name).values() if kind in kinds)
        return list(dict.fromkeys(targets))

    def main_part(self, usual: str) -> str:
        return next(iter(self.related("", "officeDocument")), usual)

    def to_bytes(self) -> bytes:
        packed = BytesIO()
        with zipfile.ZipFile(packed, "w") as target:
            for name, content in self.parts.items():
                target.writestr(name, content)
        return packed.getvalue()


def too_large() -> WebError:
    message = f"This file is too large once unpacked (the limit is {MAX_UNPACKED >> 20} MB of text"
    return WebError("too_large", f"{message}, less if its markup is dense). Download it instead.")


def resolve(name: str, target: str) -> str:
    """The part that `target` means within the part `name`."""
    path = posixpath.join("/", posixpath.dirname(name), unquote(target))
    return posixpath.normpath(path).lstrip("/")


def attr(element: Element | None, name: str) -> str:
    return "" if element is None else element.attr(name) or ""


def number(text: str | None) -> float:
    """The number that an attribute starts with, such as that of "33% 58%"; else zero."""
    match = re.match(r"[-+]?\d{0,15}\.?\d{1,15}", text or "")
    return float(match[0]) if match else 0


def children(element: Element | None) -> list[Element]:
    nodes = () if element is None else element.children
    return [node for node in nodes if isinstance(node, Element)]


def child(element: Element | None, tag: str) -> Element | None:
    return None if element is None else element.find(tag, axis=turbohtml.Axis.CHILDREN)


def keep_blank_lines(paragraphs: Iterable[Element], fill: Callable[[Element], object]) -> None:
    """Call `fill` for the empty paragraphs that follow code, which anydoc would drop."""
    after_code = False
    for paragraph in paragraphs:
        if text := paragraph.text.strip():
            after_code = CODE in text
        elif after_code:
            fill(paragraph)


def _wanted(entry: zipfile.ZipInfo) -> int:
    """How many bytes of a part are read."""
    if _MEDIA.search(entry.filename):
        return 0
    return min(entry.file_size, MAX_SHEET) if _SHEET.fullmatch(entry.filename) else entry.file_size


def _close_sheet(start: bytes) -> bytes:
    """The start of a sheet, ended after its last whole row."""
    first = _ROW_END.search(start)
    if not first:
        raise too_large()
    ends = (first[0].replace(b"row>", tag) for tag in (b"row>", b"sheetData>", b"worksheet>"))
    return start.rpartition(first[0])[0] + b"".join(ends)


def _with_usual_prefixes(xml: str) -> str:
    root = _ROOT_TAG.search(xml)
    declared = {space: prefix for prefix, space in _NAMESPACE.findall(root[0] if root else "")}
    for space, prefix in declared.items():
        usual = _PREFIXES.get(space, prefix)
        declaration = f"xmlns:{usual}=" if usual else "xmlns="
        if usual != prefix and declaration not in xml:
            xml = _renamed(xml.replace(f"xmlns:{prefix}=", declaration), prefix, usual)
    return xml


def _renamed(xml: str, prefix: str, usual: str) -> str:
    used = re.compile(rf"(?<=[<\s/]){re.escape(prefix)}:")
    return _TAG.sub(lambda tag: used.sub(f"{usual}:" if usual else "", tag[0]), xml)
