"""Jupyter notebooks: their cells and text outputs, without encoded data."""

import json
import re
from collections.abc import Iterator
from typing import Any

from webtools.base.text import clean
from webtools.document import Block, Document
from webtools.formats import markdown, plain, verbatim

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_BLOB = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{100,}")


def read(data: bytes, url: str, content_type: str) -> Document:
    try:
        notebook = json.loads(plain.decode(data, content_type))
        about = notebook.get("metadata", {})
        name = about.get("language_info", {}).get("name")
        name = name or about.get("kernelspec", {}).get("language") or ""
        language = re.sub(r"[^\w+#-]", "", name)
        blocks = [block for cell in notebook["cells"] for block in _cell(cell, language)]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return verbatim.read(data, url, content_type)  # some other JSON, or cut short
    return plain.titled(blocks, url)


def _cell(cell: Any, language: str) -> Iterator[Block]:
    kind, source = cell["cell_type"], _text(cell["source"])
    if kind == "markdown":
        yield from markdown.parse(source)
    elif source:
        yield Block("code", source, language=language if kind == "code" else "")
    for output in cell.get("outputs", ()):
        forms = output.get("data", {})
        text = _text(output.get("text") or "\n".join(output.get("traceback", ())))
        if not text and "ename" in output:
            text = _text(f"{output['ename']}: {output['evalue']}")
        text = text or _text(forms.get("text/markdown") or forms.get("text/plain", ""))
        # An object that draws itself has only a stand-in, such as <Figure>, for its plain text.
        hidden = [form for form in forms if form.startswith("image/") or not text]
        if hidden:
            text = f"{text}\n[{clean(hidden[0])} output, not shown]".lstrip("\n")
        elif "text/html" in forms and re.fullmatch(r"<[^\n]*>", text):
            from webtools.formats.html import read_fragment

            text = "\n".join(b.plain for b in read_fragment(_text(forms["text/html"]))) or text
        if text:
            yield Block("code", text, language="output")


def _text(lines: str | list[str]) -> str:
    text = lines if isinstance(lines, str) else "".join(lines)
    return clean(_BLOB.sub("…", _COLOUR.sub("", text))).strip("\n").rstrip()
