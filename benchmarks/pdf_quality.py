"""Quality and speed of the PDF reader, beside unpdf in the same run.

Usage: pdf_quality.py DATA [--unpdf DIR] [--long FILE] [--save]

DATA holds <id>.pdf with <id>.md or <id>.txt. DIR is where `npm install --prefix DIR node@22 unpdf`
was run. FILE is a PDF long enough to be read in parts. Needs rapidfuzz.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import mean, median

from score_pdf import METRICS, score_folder, split
from webtools.document import PART_PAGES
from webtools.formats.pdf import read

ROUNDS = 5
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


def convert(files, out):
    """Write each file's Markdown into `out`; return the CPU seconds and the number of pages."""
    seconds = pages = 0
    for file in files:
        data = file.read_bytes()
        start = time.process_time()
        document = read(data, "")
        text = document.markdown
        seconds += time.process_time() - start
        pages += document.page_count
        (out / f"{file.stem}.md").write_text(text, "utf-8")
    return seconds, pages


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
    """CPU seconds for a part in the middle of a file that was not read before, and for all."""
    start = time.process_time()
    count = read(data, "", 1201).page_count
    middle = time.process_time()
    for first in range(1, count + 1, PART_PAGES):
        read(data, "", first)
    seconds = {"part_at_1201_s": middle - start, "all_parts_s": time.process_time() - middle}
    return {"pages": count} | {name: round(value, 2) for name, value in seconds.items()}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--unpdf", type=Path)
    parser.add_argument("--long", type=Path)
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    files = sorted(options.data.resolve().glob("*.pdf"))
    results = {"machine": f"{platform.machine()}, {os.cpu_count()} cores"}
    results["python"] = platform.python_version()
    times = {"webtools": [], "unpdf": []} if options.unpdf else {"webtools": []}
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        if options.unpdf:
            node = options.unpdf.resolve() / "node_modules/node/bin/node"
            command = [node, "--input-type=module", "-e", UNPDF, theirs, *files]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            peer = subprocess.Popen(command, cwd=options.unpdf, text=True, **pipes)
        for _ in range(ROUNDS):
            seconds, pages = convert(files, Path(ours))
            times["webtools"].append(seconds)
            if options.unpdf:
                print(file=peer.stdin, flush=True)
                times["unpdf"].append(float(peer.stdout.readline()))
        if options.unpdf:
            peer.communicate()
        for (name, rounds), out in zip(times.items(), (ours, theirs), strict=False):
            each = [round(1000 * seconds / pages, 2) for seconds in rounds]
            speed = {"first_round_ms_a_page": each[0], "median_ms_a_page": median(each)}
            results[name] = quality(options.data, Path(out)) | speed
    results |= {"documents": len(files), "pages": pages}
    if options.long:
        results["long_file"] = long_file(options.long.read_bytes())
    print(report := json.dumps(results, indent=2))
    if options.save:
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(report + "\n")


if __name__ == "__main__":
    main()
