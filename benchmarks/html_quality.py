"""Accuracy, speed and fidelity of the HTML reader, beside its rivals in the same run.

    python benchmarks/html_quality.py DATA ROOT [PART ...]

DATA is the folder with the three labelled archives, and ROOT is where the Debian manuals are
installed or unpacked. Each PART (accuracy, rivals, manuals, large; all by default)
replaces its figures in results/html.json, and the chart is drawn again. The manuals are named in
html_manuals.py. Needs rs-trafilatura==0.1.1 (so Python 3.12), trafilatura==2.4.0,
resiliparse==2.1.0, and what html_train.py needs.
"""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from importlib.metadata import version
from pathlib import Path
from statistics import fmean

import rs_trafilatura
import trafilatura
import turbohtml
from resiliparse.extract.html2text import extract_plain_text

import html_manuals
import html_threads
import html_train
import score_html
import webtools
from webtools.base.errors import WebError
from webtools.formats import html

RESULTS = Path(__file__).parent / "results" / "html.json"
CHART = Path(__file__).parents[1] / "docs" / "accuracy-speed.svg"
LARGE_BYTES = 10_000_000

# Rivals are handed decoded text and write plain text, which spares them work that ours does.
AS_TEXT = {
    "rs-trafilatura": lambda page, url: rs_trafilatura.extract(page, url=url).main_content,
    "trafilatura": lambda page, url: trafilatura.extract(page, url=url, include_comments=False),
    "resiliparse": lambda page, _: extract_plain_text(page, main_content=True, alt_texts=False),
}
AS_MARKDOWN = {
    "webtools": lambda page: ours(page.encode(), "", "utf-8"),
    "rs-trafilatura": lambda page: (
        rs_trafilatura.extract(page, output_markdown=True).content_markdown
    ),
    "trafilatura": lambda page: trafilatura.extract(page, output_format="markdown"),
}


def ours(data: bytes, url: str, charset: str | None) -> str:
    """As users call it, so the way to a reader process and back counts."""
    try:
        label = f"text/html; charset={charset}" if charset else "text/html"
        return webtools.convert(data, url, label).markdown
    except WebError:
        return ""


def decoded(data: bytes, charset: str | None = None) -> str:
    encoding = charset or turbohtml.parse(data, detect_encoding=True).encoding
    return data.decode(encoding, "replace")


def scores(archive: Path, texts: dict[str, str]) -> dict[str, float]:
    pages = score_html.load(archive)
    if archive.name.startswith("trafilatura"):
        found = {"all": score_html.snippet_f1(pages, texts)}
    else:
        found = score_html.report(pages, texts, score_html.metric_for(archive))
    return {name: round(value, 4) for name, value in found.items()}


def accuracy(data: Path, _: Path) -> dict:
    """Our F1, and the posts kept on forum pages, cross-validated by site."""
    texts, forums = defaultdict(dict), []
    trainer = html_train.Trainer(list(html_train.examples(data)))
    for example, document in html_train.cross_validate(trainer):
        texts[example.source][example.page.id] = document.text
        if example.page.page_type == "forum":
            forums.append((example.page, document))
    result = {source: scores(data / f"{source}.tar.xz", texts[source]) for source in texts}
    return {**result, "threads": html_threads.report(forums)}


def rivals(data: Path, _: Path) -> dict:
    """The rivals' F1, and everyone's elapsed time, taken in turns on each page."""
    result = {"versions": {name: version(name) for name in AS_TEXT}}
    ours(b"<p>Warm.", "", None)
    for source, charset in html_train.SETS.items():
        archive = data / f"{source}.tar.xz"
        texts, seconds = defaultdict(dict), defaultdict(list)
        for page in score_html.load(archive):
            text = decoded(page.html, charset)
            for name in "webtools", *AS_TEXT:
                start = time.perf_counter()
                if name in AS_TEXT:
                    texts[name][page.id] = AS_TEXT[name](text, page.url) or ""
                else:
                    ours(page.html, page.url, charset)
                seconds[name].append(time.perf_counter() - start)
        result[source] = {
            "ms": {name: round(1000 * fmean(each), 1) for name, each in seconds.items()},
            "f1": {name: scores(archive, each) for name, each in texts.items()},
        }
    return result


def manuals(_: Path, root: Path) -> dict:
    """How many code blocks, cells and paragraphs of real manuals come through."""
    result = defaultdict(dict)
    for group, chosen in ("tuned", html_manuals.TUNED), ("held_out", html_manuals.HELD_OUT):
        pages = [(m, data) for m in chosen for _, data in html_manuals.pages(m, root)]
        for name, convert in AS_MARKDOWN.items():
            right, total = Counter(), Counter()
            for manual, data in pages:
                for kind, found, _ in html_manuals.check(
                    manual, data, convert(decoded(data)) or ""
                ):
                    right[kind] += found
                    total[kind] += 1
            result[group][name] = {kind: round(right[kind] / total[kind], 4) for kind in total}
        result[group]["counts"] = {"pages": len(pages), **total}
    return result


_READ_LARGE = """
import re, sys, time
from webtools.formats import html
markdown = html.read(open(sys.argv[1], "rb").read(), "", None).markdown
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.process_time(), int(peak) / 1024)
"""


def large(_: Path, root: Path) -> dict:
    """A new process reads Python's library reference, joined into one page."""
    page = b"<!doctype html><meta charset=utf-8>"
    for path in sorted((root / "usr/share/doc/python3.11/html/library").glob("*.html")):
        if len(page) < LARGE_BYTES:
            page += turbohtml.parse(path.read_text("utf-8")).select_one("[role=main]").encode()
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(page)
        printed = subprocess.check_output([sys.executable, "-c", _READ_LARGE, file.name])
    seconds, megabytes = map(float, printed.split())
    blocks = html.read(page, "", None).blocks
    return {
        "bytes": len(page),
        "cpu_seconds": round(seconds, 1),
        "peak_mb": round(megabytes),
        "blocks": len(blocks),
        "blocks_left_out": sum(not block.main for block in blocks),
    }


def chart(results: dict) -> str:
    """F1 against time on WCXB, with time on a log scale."""
    measured = results["rivals"]["wcxb-dev"]
    f1 = {**measured["f1"], "webtools": results["accuracy"]["wcxb-dev"]}
    ticks = [t for t in (1, 2, 5, 10, 20, 50, 100, 200) if t < 3 * max(measured["ms"].values())]

    def x(ms: float) -> int:
        return round(70 + 540 * math.log(ms) / math.log(ticks[-1]))

    def y(score: float) -> int:
        return round(290 - 230 * (score - 0.75) / 0.15)

    def text(left: int, top: int, words: object, style: str = "") -> str:
        return f'<text x="{left}" y="{top}" {style}>{words}</text>'

    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 350" width="640" role="img" '
        'font-family="sans-serif" font-size="13" text-anchor="middle" fill="#444">',
        '<rect width="640" height="350" rx="6" fill="#fff"/>',
        text(340, 30, "Finding the main content of 1,358 web pages (WCXB)", 'font-size="16"'),
        text(340, 334, "Milliseconds a page, log scale (less is better)"),
        text(-175, 20, "F1 (more is better)", 'transform="rotate(-90)"'),
    ]
    for score in 0.75, 0.80, 0.85, 0.90:
        parts.append(f'<path d="M70 {y(score)}H610" stroke="#ddd"/>')
        parts.append(text(48, y(score) + 4, f"{score:.2f}"))
    parts += (text(x(ms), 310, ms) for ms in ticks)
    for name, ms in measured["ms"].items():
        style = 'fill="#0b62c4" font-weight="bold"' if name == "webtools" else 'fill="#666"'
        score = f1[name]["all"]
        parts.append(f'<circle cx="{x(ms)}" cy="{y(score)}" r="6" {style}/>')
        top = y(score) + (-12 if score >= sorted(each["all"] for each in f1.values())[-2] else 22)
        parts.append(text(x(ms), top, f"{name}: {score:.3f}, {ms:.0f} ms", style))
    return "\n".join([*parts, "</svg>\n"])


def save(part: str, figures: dict) -> None:
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    results[part] = figures
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    if "accuracy" in results and "rivals" in results:
        CHART.write_text(chart(results))
    print(part, json.dumps(figures))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    # Accuracy comes last, since the pages that it keeps in memory would slow the timed parts.
    parts = {part.__name__: part for part in (rivals, large, manuals, accuracy)}
    for name in sys.argv[3:] or parts:
        save(name, parts[name](Path(sys.argv[1]), Path(sys.argv[2])))
