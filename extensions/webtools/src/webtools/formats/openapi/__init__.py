"""OpenAPI 2 and 3, in JSON or YAML, as a manual."""

import json

from webtools.base.text import clean
from webtools.document import Document
from webtools.formats import plain, verbatim
from webtools.formats.openapi.manual import Manual
from webtools.formats.openapi.spec import Spec, TooLong, is_spec


def read(data: bytes, url: str, content_type: str) -> Document:
    try:
        root = _load(plain.to_text(data, content_type))
    except (ValueError, RecursionError):
        root = None
    if not is_spec(root):  # some other file that names an OpenAPI version, or one cut short
        return verbatim.read(data, url, content_type)

    spec = Spec(root)
    try:
        blocks = Manual(spec).blocks
    except TooLong:
        document = verbatim.read(data, url, content_type)
        document.notes.append("As a manual, this OpenAPI file would be too long; it is as written.")
        return document
    document = plain.titled(blocks, url)
    document.notes.append(
        "This OpenAPI file is shown as a manual, without x- extensions and XML names."
        f" To open a schema, end the URL with #{spec.pointer('schemas')}/NAME."
    )
    return document


def _load(text: str) -> object:
    if plain.JSON_START.match(text):
        return json.loads(text, strict=False)
    from webtools.formats import yaml_data

    return yaml_data.load(clean(text))  # the parser refuses a file for one control character
