"""The `webtools` command."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import json
import os
import re
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO, TypeVar

from webtools import __version__
from webtools.base.errors import WebError, broken_installation
from webtools.base.text import clean, ranges

if TYPE_CHECKING:
    from webtools.document import Document
    from webtools.session import Session

T = TypeVar("T")

_EXAMPLES = """examples:
  webtools search "asyncio timeout" --read 2
  webtools extract 1 3 --query "cancel a task"
  webtools extract https://docs.python.org/3/library/re.html#re.sub
  webtools convert report.pdf > report.md

Result numbers last from one command to the next.
Exit status: 0 success, 1 the call failed, 2 wrong usage."""
_COLOURS = {
    r"^\[Result \d+\].*": "1",
    r"^(URL: .*|</?page_text>$|Shown: .*)": "2",
    r"^Error: .*": "31",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized"):
            message += ". Put -- before a query's words that start with a dash"
        raise WebError("usage", f"{message}. See `{self.prog} --help`.")


def _parser() -> _Parser:
    parser = _Parser(
        prog="webtools",
        description="Search the web, and read pages as text.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"webtools {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        examples = re.findall(f"  webtools {name} .*", _EXAMPLES)
        return commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog="\n".join(["examples:", *examples]) if examples else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    search = command("search", "search the web; the hits are numbered")
    search.add_argument("query", nargs="+", metavar="QUERY")
    search.add_argument("--max-results", metavar="N", help="1 to 20 (default 8)")
    search.add_argument("--site", metavar="DOMAIN|URL", help="a domain, or a site to search inside")
    search.add_argument("--recency", metavar="R", help="day, week, month or year")
    search.add_argument("--read", metavar="N", help="also show passages of the first N hits")

    extract = command("extract", "read 1 to 5 pages, by result number or URL")
    extract.add_argument("urls", nargs="+", metavar="NUMBER_OR_URL")
    extract.add_argument(
        "--query", metavar="Q", help='show what answers this; "quoted" is verbatim'
    )
    extract.add_argument("--offset", metavar="N", help="read on from here, as a reply tells you")
    extract.add_argument("--page", metavar="N", help="start at this page of a PDF")
    extract.add_argument("--max-chars", metavar="N", help="for each page: 12000, 4000 with a query")
    extract.add_argument("--links", metavar="numbers|urls", help="how to show links (numbers)")
    extract.add_argument("--render", action="store_true", help="read it in the browser, if allowed")

    convert = command("convert", "print a whole file or page, uncut and with real links")
    convert.add_argument("source", metavar="FILE|-|URL")
    convert.add_argument("--url", default="", metavar="BASE", help="the base of a file's links")
    convert.add_argument("--format", choices=("markdown", "text"), default="markdown")

    for reader in (extract, convert):
        reader.add_argument("--full", action="store_true", help="also menus, sidebars and comments")
    for tool in (search, extract):
        tool.add_argument("--json", action="store_true", help="print one JSON object")
    command("mcp", "run an MCP server on standard input and output")
    command("doctor", "show the settings in force, and whether each provider answers")
    return parser


def main() -> None:
    if sys.stdin is None:  # it was closed before the start, and a pipe must not take its place
        sys.stdin = Path(os.devnull).open()  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    if sys.stdout is None:
        sys.exit(
            _fail(WebError("usage", "Standard output is closed. Send it to a file or a pipe."))
        )
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if "mcp" not in sys.argv[1:2]:  # a short life is not worth the garbage collector's time
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    if _reads_pages(sys.argv[1:]):
        from webtools.conversion.pool import readers

        readers.warm_at_start()
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        _progress("")
        status = 130
    except OSError as error:  # from writing the output: all else is a WebError by now
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0 if isinstance(error, BrokenPipeError) else _fail(WebError("network", str(error)))
    sys.exit(status)


def _reads_pages(words: list[str]) -> bool:
    if words[:1] == ["search"]:
        return any(word.startswith(("--read", "--site")) for word in words)
    return words[:1] in (["extract"], ["convert"])


def run(words: list[str]) -> int:
    # A query may be an option of some other program: --query --first-parent.
    if "--query" in words[:-1]:
        at = words.index("--query")
        words = [*words[:at], f"--query={words[at + 1]}", *words[at + 2 :]]
    try:
        options = vars(_parser().parse_args(words))
        command = options.pop("command")
        if command in ("search", "extract"):
            return _tool(command, options.pop("json"), options)
        if command == "convert":
            return _convert(**options)
        return _mcp() if command == "mcp" else _doctor()
    except WebError as error:
        return _report(error, words)
    except ImportError as error:
        return _report(broken_installation(error), words)


def _report(error: WebError, words: list[str]) -> int:
    if "--json" not in words:
        return _fail(error)
    from webtools.results import Found, Pages

    failure = Found(error=error) if words[0] == "search" else Pages(error=error)
    print(json.dumps(failure.to_dict()))
    return _status([error])


def _in_session(work: Callable[[Session], Awaitable[T]]) -> T:
    import asyncio

    from webtools.net.client import Client
    from webtools.numbers import SharedNumbers
    from webtools.session import Session

    async def call() -> T:
        async with Session(numbers=SharedNumbers()) as session:
            return await work(session)

    Client.owns_process = True
    try:
        return asyncio.run(call())
    finally:
        _progress("")


def _tool(command: str, as_json: bool, options: dict[str, Any]) -> int:
    from webtools.results import Found, Pages

    given = {name: value for name, value in options.items() if value is not None}
    result: Found | Pages
    if command == "search":
        query = " ".join(given.pop("query"))
        result = _in_session(lambda web: web.search(query, **given, progress=_progress))
    else:
        result = _in_session(lambda web: web.extract(**given, progress=_progress))
    print(json.dumps(result.to_dict(), ensure_ascii=False) if as_json else _coloured(str(result)))
    if isinstance(result, Pages) and result.failed:
        return _status([page.error for page in result if page.error])
    return 0


def _convert(source: str, url: str, format: str, full: bool) -> int:
    if re.match(r"https?://", source, re.IGNORECASE):
        document = _in_session(lambda web: web.document(source))
    else:
        document = _read_file(source, url)
    text = document.as_text(full=full) if format == "text" else document.as_markdown(full=full)
    print(text, end="" if text.endswith("\n") else "\n")
    scans = [f"Scanned, with no text: {ranges(document.scans, 'page')}."] if document.scans else []
    for note in (*document.notes, *scans):
        print(f"Note: {note}", file=sys.stderr)
    return 0


def _read_file(source: str, base: str) -> Document:
    from webtools.base import settings
    from webtools.base.limits import MAX_FILE
    from webtools.conversion.library import convert

    try:
        with sys.stdin.buffer if source == "-" else Path(source).open("rb") as file:
            data = file.read(MAX_FILE + 1)
    except OSError as error:
        message = f"{source}: {error.strerror}. Give a file, - for standard input, or a URL."
        raise WebError("usage", message) from error
    named = "" if source == "-" else Path(source).absolute().as_uri()  # it hints at the type
    label = "text/markdown" if Path(source).suffix.lower() in (".md", ".markdown") else ""
    document = convert(data, base or named, label, timeout=settings.load().timeout)
    if document.url == named:
        document.url = ""
    return document


def _mcp() -> int:
    from importlib.util import find_spec

    if not find_spec("mcp"):
        raise WebError("usage", 'The MCP server needs its extra: pip install ".[mcp]" in a clone.')
    from webtools.frontends.mcp import serve

    serve()
    return 0


def _doctor() -> int:
    import asyncio

    from webtools.frontends.doctor import report

    text, well = asyncio.run(report())
    print(clean(text))
    return 0 if well else 1


def _status(errors: list[WebError]) -> int:
    return 2 if all(error.kind == "usage" for error in errors) else 1


def _fail(error: WebError) -> int:
    print(f"Error: {clean(error.message)}", file=sys.stderr)
    return _status([error])


def _is_terminal(stream: TextIO) -> bool:
    """Whether escape codes may be written. Windows's old console would show them as text."""
    modern = os.name != "nt" or "WT_SESSION" in os.environ
    return stream.isatty() and modern and os.environ.get("TERM") != "dumb"


def _progress(message: str) -> None:
    if _is_terminal(sys.stderr):
        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        print(f"\r\x1b[K{message[: width - 1]}", end="", file=sys.stderr, flush=True)


def _coloured(text: str) -> str:
    if _is_terminal(sys.stdout) and not os.environ.get("NO_COLOR"):
        for pattern, code in _COLOURS.items():
            text = re.sub(pattern, f"\x1b[{code}m\\g<0>\x1b[0m", text, flags=re.MULTILINE)
    return text
