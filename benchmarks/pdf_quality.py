"""Quality and speed of the PDF reader, beside bare PDFium and unpdf in the same run.

Usage: pdf_quality.py DATA [--unpdf DIR] [--long FILE] [--save]

DATA holds <id>.pdf with <id>.md or <id>.txt. DIR is where `npm install node@22 unpdf` was run.
FILE is a PDF of over 1,200 pages. Needs rapidfuzz.

Both baselines have their line-end hyphens joined, outside the time that is measured. Times are CPU
times without imports; each round gives every reader all the files, so a busy machine slows all.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median

import pypdfium2

from score_pdf import METRICS, score_folder, split
from webtools.document import PART_PAGES
from webtools.formats.pdf import plain_text, read

ROUNDS = 9
WARM_UP = 4  # rounds that do not count, since Node compiles unpdf as it runs
RESULTS = Path(__file__).parent / "results" / "pdf.json"

# One process for all rounds, so that Node's compiler is warm. It answers each line with a round.
UNPDF = """
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { extractText, getDocumentProxy } from "unpdf";
const [out, ...files] = process.argv.slice(1);
for await (const _ of createInterface({ input: process.stdin })) {
  let micros = 0;
  for (const file of files) {
    const data = new Uint8Array(readFileSync(file));
    const start = process.cpuUsage();
    const pdf = await getDocumentProxy(data, { verbosity: 0 });
    const { text } = await extractText(pdf);
    await pdf.loadingTask.destroy();
    const { user, system } = process.cpuUsage(start);
    micros += user + system;
    writeFileSync(join(out, basename(file, ".pdf") + ".md"), text.join("\\n\\n"));
  }
  console.log(micros / 1e6);
}
"""


def by_webtools(data):
    return read(data, "").markdown


def by_pdfium(data):
    with pypdfium2.PdfDocument(data) as pdf:
        return "\n\n".join(page.get_textpage().get_text_range() for page in pdf)


def convert(reader, files, out):
    """Write each file's text into `out`, and return the CPU seconds that reading took."""
    seconds = 0
    for file in files:
        data = file.read_bytes()
        start = time.process_time()
        text = reader(data)
        seconds += time.process_time() - start
        (out / f"{file.stem}.md").write_text(text, "utf-8", "replace")
    return seconds


@contextmanager
def unpdf(folder, files, out):
    """A function that has unpdf do what `convert` does."""
    node = folder.resolve() / "node_modules/node/bin/node"
    command = [node, "--input-type=module", "-e", UNPDF, out, *files]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:

        def run():
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield run


def join_hyphens(out):
    """Mend the words that a line's end breaks. PDFium marks them; unpdf leaves the hyphen."""
    for path in out.iterdir():
        text = path.read_text("utf-8").replace("\ufffe", "")
        path.write_text(re.sub(r"(?<=\w)[-\xad]\n(?=[a-z])", "", text), "utf-8")


def indented_code(text):
    """The lines of code that are indented more than the first line of their block."""
    lines = set()
    for block in re.findall(r"(?ms)^ *```[^\n]*\n(.*?)^ *```", text):
        rows = [(len(row) - len(row.lstrip()), "".join(row.split())) for row in block.splitlines()]
        lines.update(words for indent, words in rows if words and indent > rows[0][0])
    return lines


def quality(data, out):
    scores = score_folder(data, out)
    result = {m: round(mean(s[m] for s in scores.values() if m in s), 3) for m in METRICS}
    false_rows = kept = indented = 0
    for name in scores:
        if (path := data / f"{name}.md").exists():
            reference, text = path.read_text("utf-8"), (out / path.name).read_text("utf-8")
            false_rows += 0 if split(reference).rows else len(split(text).rows)
            found = {"".join(row.split()) for row in text.splitlines() if row.startswith(" ")}
            indented += len(indented_code(reference))
            kept += len(indented_code(reference) & found)
    return result | {"false_rows": false_rows, "indented_code_lines": [kept, indented]}


def long_file(data):
    """CPU seconds for a file that was not read before: a part in its middle, the next, and all."""
    seconds = {}

    def timed(name, work):
        start = time.process_time()
        result = work()
        seconds[name] = round(time.process_time() - start, 2)
        return result

    count = timed("first_part_read_s", lambda: read(data, "", 1201)).page_count
    timed("next_part_s", lambda: read(data, "", 1201 + PART_PAGES))
    timed("all_plain_text_s", lambda: plain_text(data, 1, count))
    timed("all_parts_s", lambda: [read(data, "", n).title for n in range(1, count + 1, PART_PAGES)])
    return {"pages": count, "pages_a_part": PART_PAGES} | seconds


def compare(data, unpdf_folder):
    files = sorted(data.resolve().glob("*.pdf"))
    pages = sum(read(file.read_bytes(), "").page_count for file in files)
    results = {"documents": len(files), "pages": pages}
    with ExitStack() as stack:
        names = "webtools", "pdfium", "unpdf"
        out = {name: Path(stack.enter_context(tempfile.TemporaryDirectory())) for name in names}
        readers = {
            "webtools": partial(convert, by_webtools, files, out["webtools"]),
            "pdfium": partial(convert, by_pdfium, files, out["pdfium"]),
        }
        if unpdf_folder:
            readers["unpdf"] = stack.enter_context(unpdf(unpdf_folder, files, out["unpdf"]))
        rounds = [{name: run() for name, run in readers.items()} for _ in range(ROUNDS)]
        warm = rounds[WARM_UP:]
        for name in readers:
            if name != "webtools":
                join_hyphens(out[name])
            milliseconds = 1000 * median(seconds[name] for seconds in warm) / pages
            results[name] = quality(data, out[name]) | {"warm_ms_a_page": round(milliseconds, 2)}
    if unpdf_folder:
        ratio = median(seconds["unpdf"] / seconds["webtools"] for seconds in warm)
        results["times_as_fast_as_unpdf"] = round(ratio, 2)
    return results


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--unpdf", type=Path)
    parser.add_argument("--long", type=Path)
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    results = {"machine": f"{platform.machine()}, {os.cpu_count()} cores"}
    results["python"] = platform.python_version()
    results |= compare(options.data, options.unpdf)
    if options.long:
        results["long_file"] = long_file(options.long.read_bytes())
    print(report := json.dumps(results, indent=2))
    if options.save:
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(report + "\n")


if __name__ == "__main__":
    main()
