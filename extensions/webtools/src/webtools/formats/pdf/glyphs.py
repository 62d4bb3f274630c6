"""The names of a font's glyphs, and the symbols that they stand for.

PDFium does not give the names. But a page that it saves as a file of its own has its fonts'
dictionaries in one plain form, decrypted and uncompressed, so a few patterns can read them.
"""

import ctypes
import re
import unicodedata
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2_raw as raw

UNKNOWN = "\ufffd"
MAX_MAP_BYTES = 100_000  # a font with glyph names has at most 256 codes to map

_SYMBOLS = dict(
    pair.split(":")
    for pair in """
    minus:− plus:+ equal:= plusminus:± minusplus:∓ multiply:× divide:÷ less:< greater:> degree:°
    lessequal:≤ greaterequal:≥ notequal:≠ approxequal:≈ equivalence:≡ similar:∼ infinity:∞ micro:µ
    lessorequalslant:≤ greaterorequalslant:≥ lessmuch:≪ greatermuch:≫ similarequal:≃ prime:′
    percent:% perthousand:‰ Ohm:Ω Euro:€ sterling:£ yen:¥ dollar:$ onehalf:½ onequarter:¼
    arrowright:→ arrowleft:← element:∈ owner:∋ summation:∑ product:∏ integral:∫ radical:√ union:∪
    intersection:∩ parenleft:( parenright:) bracketleft:[ bracketright:] braceleft:{ braceright:}
    angbracketleft:⟨ angbracketright:⟩ floorleft:⌊ floorright:⌋ ceilingleft:⌈ ceilingright:⌉
    slash:/ bardbl:‖ vextendsingle:| vextenddouble:‖ hat:ˆ tilde:˜ lscript:ℓ square:□ check:✓
    squaresolid:■ epsilon1:ϵ rho1:ϱ negationslash:\u0338 mapsto:↦ circlecopyrt:○ star:⋆
    subsetnoteql:⊊ notexistential:∄ Rfractur:ℜ Ifractur:ℑ triangle:△ measuredangle:∡ coproduct:∐
    H11001:+ H11002:− H11003:× H11004:÷ H11005:= H11006:± H11007:∓ H11011:∼ H11015:≈ H11021:<
    H11022:> H11032:′ H11033:″ H11034:° H11349:≤ H11350:≥ H9004:Δ H9024:Ω H9251:α H9252:β H9253:γ
    H9254:δ H9255:ε H9257:η H9258:θ H9260:κ H9261:λ H9262:μ H9263:ν H9266:π H9267:ρ H9268:σ H9270:τ
    """.split()  # noqa: SIM905 (a list would take a line for each)
)
_SIZE = re.compile(r"([Bb]igg?|display|text|wide(r|st)?)$")  # TeX has "parenleftBig" and the like
_CODE_POINT = re.compile(r"(?:uni|u1?)(?!D[89A-F])[0-9A-F]{4}")
_NUMBERED = re.compile(r"H\d{4,5}")  # Linotype's names, whose codes say nothing of the symbol

_OBJECT = re.compile(rb"\n(\d+) 0 obj\r\n(?=<<)")
_FONT_NAME = re.compile(rb"/BaseFont/(?:[A-Z]{6}\+)?([^\s/<>\[(]+)")
_ESCAPE = re.compile(rb"#([0-9A-Fa-f]{2})")
_ENCODING = re.compile(rb"/Encoding (\d+) 0 R")
_TO_UNICODE = re.compile(rb"/ToUnicode (\d+) 0 R")
_DIFFERENCES = re.compile(rb"/Differences\[([^\]]{0,20000})")
_CODE_OR_NAME = re.compile(r"/([^\s/]*)|(\d{1,3})")
_MAP_SECTION = re.compile(rb"beginbf(char|range)([^n]*)")  # up to its "endbf"
_MAP_TOKEN = re.compile(rb"<([0-9A-Fa-f]+)>")
_MAP_RANGE = re.compile(rb"<(\w{1,4})>\s*<(\w{1,4})>\s*(<\w+>|\[[<>\w\s]{0,4000}\])")


class Encoding(NamedTuple):
    names: dict[int, str]  # the glyph's name for each code
    claims: dict[int, str]  # the character that the file claims each code is


def symbol_named(name: str) -> str | None:
    """The symbol with this glyph name, `UNKNOWN` if it surely is one, or else None."""
    if symbol := _SYMBOLS.get(name) or _SYMBOLS.get(_SIZE.sub("", name)):
        return symbol
    if name.startswith("bracehtip"):  # TeX draws the ends of a level brace, which say nothing
        return " "
    if _CODE_POINT.fullmatch(name):
        return chr(int(name.lstrip("uni"), 16))
    if len(name) < 2:
        return None
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('MBD', 'MD')}")
    except KeyError:
        return UNKNOWN if _NUMBERED.fullmatch(name) else None


def save_page(document: Any, number: int) -> bytes:
    """One page of `document` as a file of its own."""
    chunks: list[bytes] = []

    def write(_: Any, data: Any, size: int) -> bool:
        chunks.append(ctypes.string_at(data, size))
        return True

    output = raw.FPDF_FILEWRITE(version=1)
    output.WriteBlock = type(output.WriteBlock)(write)
    copy = raw.FPDF_CreateNewDocument()
    if raw.FPDF_ImportPagesByIndex(copy, document, ctypes.c_int(number - 1), 1, 0):
        raw.FPDF_SaveAsCopy(copy, output, 0)
    raw.FPDF_CloseDocument(copy)
    return b"".join(chunks)


def read_encodings(saved: bytes, wanted: set[str]) -> Iterator[tuple[str, Encoding]]:
    """Those of a saved page's fonts that are `wanted` by name, and that name their glyphs."""
    _, *parts = _OBJECT.split(saved)
    objects = dict(zip(parts[::2], parts[1::2], strict=True))
    for body in objects.values():
        # A font's dictionary may stand within another one. Its name is the first of its keys.
        _, *fonts = _FONT_NAME.split(body.partition(b"stream\r\n")[0])
        for escaped, entries in zip(fonts[::2], fonts[1::2], strict=True):
            name = _ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), escaped).decode("latin-1")
            encoding = _follow(_ENCODING, entries, objects) or entries
            if name in wanted and (names := _read_names(encoding)):
                claims = _read_claims(_follow(_TO_UNICODE, entries, objects))
                yield name, Encoding(names, claims)


def _follow(reference: re.Pattern[bytes], entries: bytes, objects: dict[bytes, bytes]) -> bytes:
    match = reference.search(entries)
    return objects.get(match[1], b"") if match else b""


def _read_names(encoding: bytes) -> dict[int, str]:
    """A list of differences gives a code, then the names for it and for the codes that follow."""
    match = _DIFFERENCES.search(encoding)
    names, code = {}, 0
    for name, number in _CODE_OR_NAME.findall(match[1].decode("latin-1") if match else ""):
        if number:
            code = int(number)
        else:
            names[code] = name
            code += 1
    return names


def _read_claims(stream: bytes) -> dict[int, str]:
    """The codes that a font's map to Unicode turns into one character each."""
    dictionary, _, data = stream.partition(b"stream\r\n")
    try:
        if b"/FlateDecode" in dictionary:
            data = zlib.decompressobj().decompress(data, MAX_MAP_BYTES)
        pairs = [
            pair
            for kind, section in _MAP_SECTION.findall(data[:MAX_MAP_BYTES])
            for pair in (_single_codes if kind == b"char" else _code_ranges)(section)
        ]
    except (zlib.error, ValueError):
        return {}  # a damaged map claims nothing
    return {code: chr(value) for code, value in pairs if value <= 0xFFFF}


def _numbers(section: bytes) -> list[int]:
    return [int(digits, 16) for digits in _MAP_TOKEN.findall(section)]


def _single_codes(section: bytes) -> Iterator[tuple[int, int]]:
    numbers = _numbers(section)
    return zip(numbers[::2], numbers[1::2], strict=False)


def _code_ranges(section: bytes) -> Iterator[tuple[int, int]]:
    for first, last, target in _MAP_RANGE.findall(section)[:256]:
        codes = range(int(first, 16), min(int(last, 16), 255) + 1)
        values = _numbers(target)
        if values and not target.startswith(b"["):  # the first of a run
            values = list(range(values[0], values[0] + len(codes)))
        yield from zip(codes, values, strict=False)
