"""Quick calls into PDFium, for the questions that are asked of every word.

ctypes' checks of the arguments cost three times such a call, so these functions have none: pass
them only PDFium's own pointers and small integers. They also keep the interpreter's lock.
"""

import ctypes
from array import array
from collections import deque
from collections.abc import Sequence
from itertools import repeat
from typing import Any

import pypdfium2_raw as raw

_BATCH = 512
_NameBuffer = ctypes.c_char * 128


def _unchecked(function: Any, result: Any = ctypes.c_int, takes: Any = None) -> Any:
    address = ctypes.cast(function, ctypes.c_void_p).value or 0
    bare: Any = ctypes.PYFUNCTYPE(result)(address)
    bare.argtypes = takes
    return bare


class _Batched:
    """A function that writes `width` numbers through `pointers` pointers, run for many items."""

    def __init__(self, function: Any, code: str, width: int, pointers: int) -> None:
        self._function, self._width = _unchecked(function, None), width
        self._values = array(code, [0] * width * _BATCH)
        memory, size = ctypes.c_char.from_buffer(self._values), self._values.itemsize
        self._slots = [  # for each pointer argument, where each item of a batch writes to
            [ctypes.byref(memory, (n * width + k) * size) for n in range(_BATCH)]
            for k in range(pointers)
        ]

    def __call__(self, items: Sequence[Any], *before: Any) -> list[Any]:
        """An array for each of the numbers. `before` are the arguments that precede the item."""
        found = self._values[:0]
        for start in range(0, len(items), _BATCH):
            batch = items[start : start + _BATCH]
            results = map(self._function, *map(repeat, before), batch, *self._slots)
            deque(results, maxlen=0)  # makes the calls, without a loop in Python
            found += self._values[: len(batch) * self._width]
        return [found[k :: self._width] for k in range(self._width)]


characters = _unchecked(raw.FPDFText_GetText)
code_point = _unchecked(raw.FPDFText_GetUnicode)
generated = _unchecked(raw.FPDFText_IsGenerated)
is_hyphen = _unchecked(raw.FPDFText_IsHyphen)
unmapped = _unchecked(raw.FPDFText_HasUnicodeMapError)
font_size = _unchecked(raw.FPDFText_GetFontSize, ctypes.c_double)
text_object = _unchecked(raw.FPDFText_GetTextObject, ctypes.c_void_p)
font = _unchecked(raw.FPDFTextObj_GetFont, ctypes.c_void_p, [ctypes.c_void_p])
_font_name = _unchecked(raw.FPDFFont_GetBaseFontName)
page_object = _unchecked(raw.FPDFPage_GetObject, ctypes.c_void_p)
group_size = _unchecked(raw.FPDFFormObj_CountObjects)
group_object = _unchecked(
    raw.FPDFFormObj_GetObject, ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_ulong]
)
object_type = _unchecked(raw.FPDFPageObj_GetType, takes=[ctypes.c_void_p])

origins = _Batched(raw.FPDFText_GetCharOrigin, "d", 2, 2)  # x, y
char_boxes = _Batched(raw.FPDFText_GetLooseCharBox, "f", 4, 1)  # left, top, right, bottom
matrices = _Batched(raw.FPDFText_GetMatrix, "f", 6, 1)
bounds = _Batched(raw.FPDFPageObj_GetBounds, "f", 4, 4)  # left, bottom, right, top


def font_name(address: int | None) -> str:
    name = _NameBuffer()
    _font_name(ctypes.c_void_p(address), name, ctypes.c_size_t(len(name)))
    return name.value.decode("latin-1")


def string(function: Any, *arguments: Any) -> str:
    """The result of a function that writes UTF-16 into a buffer, after telling its length."""
    length = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (length // 2 + 1))()
    function(*arguments, buffer, length)
    return bytes(buffer).decode("utf-16-le", "ignore").rstrip("\0")
