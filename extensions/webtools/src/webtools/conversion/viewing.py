"""What readers do for a page that only displays another file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from webtools import formats
from webtools.base.errors import WebError
from webtools.conversion import jobs
from webtools.formats.source import Source, Unread

if TYPE_CHECKING:
    from webtools.formats.docsify import Route


class File(NamedTuple):
    data: bytes
    url: str
    content_type: str

    @property
    def text(self) -> str:
        from webtools.formats.plain import to_text

        return to_text(self.data, self.content_type)

    @property
    def is_page(self) -> bool:
        """Many servers answer for a missing file with the site's own shell."""
        return self.data[:1000].lstrip().lower().startswith((b"<!doctype html", b"<html"))


def find(page: File, fragment: str, scripts: list[File] | None = None) -> Source | Unread | None:
    from webtools.formats.html import viewers

    fetched = None if scripts is None else "\n".join(script.text for script in scripts)
    return viewers.find(page.text, page.url, fragment, fetched)


def find_in_settings(settings: File, page_url: str) -> Source | None:
    from webtools.formats.html import viewers

    return viewers.in_settings(settings.text, page_url)


def convert_openapi(file: File) -> jobs.Converted:
    from webtools.formats.html import viewers

    if not viewers.is_spec(file.text):
        raise WebError("unreadable", "The file that the viewer names is no OpenAPI description.")
    return jobs.build(lambda: formats.read("openapi", *file))


def docsify_includes(route: Route, page: File) -> list[str]:
    return route.includes(page.text)


def convert_docsify(route: Route, page: File, files: Mapping[str, File]) -> jobs.Converted:
    texts = {url: file.text for url, file in files.items()}
    return jobs.build(lambda: route.document(page.text, texts))
