"""Jupyter notebooks: their cells and text outputs, without encoded data."""

import json
import re
from collections.abc import Iterator
from typing import Any

from webtools.base.text import clean
from webtools.document import Block, Document
from webtools.formats import markdown, plain, verbatim

_KEYS = {"cells", "metadata", "nbformat", "nbformat_minor"}
_CELL_KEYS = {"cell_type", "source", "metadata", "id", "outputs", "execution_count", "attachments"}
_CELL_TYPES = ("markdown", "code", "raw")
_BLOB = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{100,}")
_STAND_IN = re.compile(r"<[^\n]*>")  # the plain text of an object that draws itself: <Figure>


def read(data: bytes, url: str, content_type: str) -> Document:
    try:
        notebook = json.loads(plain.to_text(data, content_type))
        if _is_notebook(notebook):
            language = _language(notebook.get("metadata", {}))
            blocks = [block for cell in notebook["cells"] for block in _cell(cell, language)]
            return plain.titled(blocks, url)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass  # some other JSON, or cut short
    return verbatim.read(data, url, content_type)


def _is_notebook(notebook: Any) -> bool:
    """It must say so, or else hold nothing that a notebook does not."""
    cells = notebook["cells"]
    if any(cell["cell_type"] not in _CELL_TYPES for cell in cells):
        return False
    if "nbformat" in notebook:
        return True
    return notebook.keys() <= _KEYS and all(cell.keys() <= _CELL_KEYS for cell in cells)


def _language(about: Any) -> str:
    name = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language")
    return re.sub(r"[^\w+#-]", "", name or "")[: markdown.MAX_INFO]


def _cell(cell: Any, language: str) -> Iterator[Block]:
    kind, source = cell["cell_type"], _text(cell["source"])
    if kind == "markdown":
        yield from markdown.parse(source)
    elif source:
        code, _ = verbatim.escape_unseen(source)
        yield Block("code", code, language=language if kind == "code" else "")
    for output in cell.get("outputs", ()):
        if text := clean(verbatim.without_terminal_codes(_output(output))).strip("\n").rstrip():
            yield Block("code", text, language="output")


def _output(output: Any) -> str:
    if printed := _text(output.get("text") or "\n".join(output.get("traceback", ()))):
        return printed
    if "ename" in output:
        return f"{output['ename']}: {output['evalue']}"

    forms = output.get("data", {})
    text = _text(forms.get("text/markdown") or forms.get("text/plain", ""))
    if pictures := [form for form in forms if form.startswith("image/")]:
        return f"{text}\n[{pictures[0]} output, not shown]"
    if not forms or (text and not _STAND_IN.fullmatch(text)):
        return text
    if richer := _richer_text(forms):
        return richer
    return text or f"[{next(iter(forms))} output, not shown]"


def _richer_text(forms: Any) -> str:
    if "text/latex" in forms:
        return _text(forms["text/latex"])
    if "application/json" in forms:
        return json.dumps(forms["application/json"], ensure_ascii=False)
    if "text/html" in forms:
        from webtools.formats.html import read_fragment

        return "\n".join(block.plain for block in read_fragment(_text(forms["text/html"])))
    return ""


def _text(lines: str | list[str]) -> str:
    text = lines if isinstance(lines, str) else "".join(lines)
    return _BLOB.sub("…", text).replace("\r\n", "\n").strip("\n").rstrip()
