"""Rich Text files."""

import re
from dataclasses import dataclass, field, replace

from webtools.formats.office import marks
from webtools.formats.office.marks import Look, Mended
from webtools.formats.office.package import MAX_UNPACKED, too_large

MAX_DEPTH = 1000  # of groups

_CHARACTER = (
    r"\\'[0-9a-fA-F]{2}|(?:\\uc\d ?)?\\u-?\d{1,6} ?|\\[\\{}~_-]"
    r"|\\(?:[lr](?:dbl)?quote|e[mn]dash)\b ?"
)
_CODE = re.compile(r"(?:\\uc\d ?)?\\u(-?\d+) ?(?:\\'..|[^\\])?|\\'(..)|\\([\\{}])|([^\r\n])")
_SYMBOL_FIELD = re.compile(r'SYMBOL (\d{1,5}) \\\\f "([^"]*)"')
_ASIDES = {end + page: end.title() for end in ("header", "footer") for page in ("", "l", "r", "f")}
# Groups whose text is no part of the document's own.
_NOT_TEXT = {"fonttbl", "colortbl", "stylesheet", "info", "pict", "object", "listtext", "pntext"}
_NOT_TEXT |= {"fldinst", "atnauthor"}
_TEXT = {"shptxt", "result", "footnote"}
_BREAKS = {"par", "line", "cell", "row", "nestcell", "nestrow", "sect", "page"}
_SHIFTS = {"super": 1, "sub": -1, "nosupersub": 0}
_IN_ROW = {"intbl", "trowd", "itap", "ls"}
_OTHERS = {"annotation", "bin", "field", "fldrslt", "tab", "plain", "f", "up", "dn", "v", "deleted"}
_KNOWN = "|".join({*_ASIDES, *_NOT_TEXT, *_TEXT, *_BREAKS, *_SHIFTS, *_IN_ROW, *_OTHERS})
# Text; or a word that matters here; or a run of other words; or a sign.
_TOKEN = re.compile(
    rf"(?P<text>(?:[^\\{{}}]++|{_CHARACTER})++)"
    rf"|\\(?P<word>{_KNOWN})(?![a-zA-Z])(?P<digits>-?\d{{1,10}})? ?"
    rf"|(?:(?!{_CHARACTER}|\\(?:{_KNOWN})(?![a-zA-Z]))\\[a-zA-Z]++(?:-?\d+)? ?)++"
    r"|\\.?|[{}]",
    re.DOTALL,
)


@dataclass
class _Group:
    out: list[str]  # the body, or the header, footer or comment that is being gathered
    look: Look = field(default_factory=Look)
    purpose: str = ""  # the word that opened a group which is not text; "*" for an unknown one
    in_aside: bool = False


def mend(data: bytes) -> Mended:
    return Mended(_Mender().run(data.decode("latin-1")).encode("latin-1"))


class _Mender:
    def __init__(self) -> None:
        self._group = _Group([])
        self._outer: list[_Group] = []
        self._asides: list[list[str]] = []
        self._fonts: dict[int, str] = {}
        self._font_number = 0  # of the font table's entry that is being read
        self._author = ""
        self._comments = 0
        self._field = ""  # what stands for the result of the open field
        self._after_code = False

    def run(self, text: str) -> str:
        body, position = self._group.out, 0
        while token := _TOKEN.match(text, position):
            position = token.end()
            if token["text"]:
                self._text(token["text"])
            elif token["word"] == "bin":  # raw bytes follow
                position += max(int(token["digits"] or 0), 0)
                self._group.out.append(text[token.start() : position])
            elif token["word"]:
                self._word(token["word"], token["digits"], token[0])
            elif token[0] == "}" and len(self._outer) <= 1:
                break
            else:
                self._sign(token[0])
        asides = (rf"\par\pard\plain {''.join(aside)}" for aside in self._asides)
        mended = "".join([*body, "}" * (len(self._outer) - 1), *asides, r"\par}"])
        if len(mended) > len(text) + MAX_UNPACKED:
            raise too_large()
        return mended

    def _sign(self, sign: str) -> None:
        group = self._group
        group.out.append(sign)
        if sign == "{":
            self._outer.append(group)
            self._group = replace(group)
            if len(self._outer) > MAX_DEPTH:
                raise too_large()
        elif sign == "}":
            self._group = self._outer.pop()
            if self._group.out is not group.out:  # an aside has ended
                self._group.out.append("}")
        elif sign == "\\*" and group.purpose != "fldinst":
            group.purpose = "*"

    def _word(self, word: str, digits: str | None, token: str) -> None:
        group, value = self._group, int(digits or 1)
        if (word in _ASIDES and not group.purpose) or word == "annotation":
            self._start_aside(word)
            return
        if word in _NOT_TEXT:
            group.purpose = word
        elif word in _TEXT:
            group.purpose = ""
        elif word == "field":
            self._field = ""
        elif word == "fldrslt" and self._field:
            token += _escaped(self._field)
            group.look = group.look | {"hidden": True}
        elif word == "f" and group.purpose == "fonttbl":
            self._font_number = value
            self._fonts[value] = ""
        elif not group.purpose:
            self._set_look(word, value if digits or word not in ("up", "dn") else 6)
            if word == "tab":
                token = _escaped(marks.TAB)
            elif group.in_aside and (word in _BREAKS or word in _IN_ROW):
                token = "{ }" * (word in _BREAKS)  # an aside is one paragraph
            elif word == "par" and self._after_code:
                token = _escaped(marks.BLANK) + token
        group.out.append(token)

    def _set_look(self, word: str, value: int) -> None:
        group = self._group
        if word == "plain":
            group.look = Look()
        elif word == "f":
            group.look = group.look | {"font": self._fonts.get(value, "")}
        elif word in _SHIFTS:
            group.look = group.look | {"shift": _SHIFTS[word] * value}
        elif word in ("up", "dn"):  # in half points
            group.look = group.look | {"shift": marks.shift_of(value / (2 if word == "up" else -2))}
        elif word in ("v", "deleted"):
            group.look = group.look | {"hidden": bool(value)}

    def _start_aside(self, word: str) -> None:
        """Move a header, a footer or a comment to the end, where anydoc reads it as a paragraph."""
        group = self._group
        if word == "annotation":
            self._comments += 1
            # The author's name is still RTF.
            label = marks.comment_label(self._author, str(self._comments))
            group.out.append("\\annotation}{" + _escaped(marks.comment_mark(self._comments)))
        else:
            label = _ASIDES[word]
        start = _escaped(marks.ASIDE)
        self._group = _Group(["{", start, label, start], in_aside=True)
        self._asides.append(self._group.out)

    def _text(self, text: str) -> None:
        group = self._group
        if group.purpose == "fonttbl":
            name = self._fonts.get(self._font_number, "") + text
            self._fonts[self._font_number] = name.strip(";\r\n ")[:100]
        elif group.purpose == "atnauthor":
            self._author = text[:200].rstrip("\\")
        elif group.purpose == "fldinst":
            if symbol := _SYMBOL_FIELD.search(text):
                self._field = chr(int(symbol[1])).translate(marks.symbols(symbol[2]))
            elif group.in_aside and marks.PAGE_FIELD.match(text):
                self._field = "#"
        elif not group.purpose and text.strip("\r\n"):
            text = self._dressed(text, group.look)
        group.out.append(text)

    def _dressed(self, text: str, look: Look) -> str:
        font = look.get("font", "")
        if text.strip():
            self._after_code = marks.is_monospaced(font)
        if marks.is_plain(look):
            return text
        if look.get("hidden"):
            return "{}"
        if marks.symbols(font):
            return _escaped(marks.dress("".join(map(_character, _CODE.finditer(text))), look))
        start, end = marks.dress("?", look).split("?")
        return _escaped(start) + text.replace("\t", _escaped(marks.TAB)) + _escaped(end)


def _character(code: re.Match[str]) -> str:
    if code[1]:
        return chr(int(code[1]) % 0x10000)
    return chr(int(code[2], 16)) if code[2] else code[3] or code[4]


def _escaped(text: str) -> str:
    units = memoryview(text.encode("utf-16", "replace")[2:]).cast("h")
    return "{\\uc0" + "".join(f"\\u{unit} " for unit in units) + "}"
