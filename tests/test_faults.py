"""The cases in faults/, through the command."""

import csv
import re
import shlex
from mimetypes import guess_type
from pathlib import Path

import pytest

from webtools.frontends import cli

FOLDER = Path(__file__).with_name("faults")
LINES = (FOLDER / "cases.tsv").read_text("utf-8").split("\n")
CASES = list(csv.DictReader(LINES, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["command"])
def test_a_fault_is_ruled_out(case, site, monkeypatch, capsys):
    monkeypatch.chdir(FOLDER)
    monkeypatch.setenv("WEBTOOLS_ONLY_HOSTS", "127.0.0.1")
    for name in re.findall(r"SITE/([^\s#]+)", case["command"]):
        media_type = guess_type(name)[0] or "application/octet-stream"
        site.add(f"/{name}", (FOLDER / name).read_bytes(), media_type)
    cli.run(shlex.split(case["command"].replace("SITE", site.url(""))))
    output = re.sub(r"(?m)^URL: .*", "", "".join(capsys.readouterr()))
    assert re.search(case["must"], output), f"{case['fault']}:\n{output}"
    assert not (case["must_not"] and re.search(case["must_not"], output)), case["fault"]
