"""The command, as a real process."""

import json
import os
import pty
import signal
import subprocess
import sys
import threading

import pytest

from duckduckgo import results_page
from pdfs import make_pdf

COMMAND = [sys.executable, "-I", "-m", "webtools"]
LONG = "<title>Long</title>" + "".join(f"<p>Sentence {n} is one of many." for n in range(2000))


def run(*words, **options):
    return subprocess.run([*COMMAND, *words], capture_output=True, encoding="utf-8", **options)


def test_the_main_job(site, decoy, monkeypatch):
    urls = site.add("/a", LONG), site.add("/b.pdf", make_pdf(["Hello PDF."])), decoy.url()
    page = results_page([("Title", url, "Snippet.") for url in urls])
    monkeypatch.setenv("WEBTOOLS_DUCKDUCKGO_URL", site.add("/ddg", page))
    assert f"[Result 2] Title\nURL: {urls[1]}\n" in run("search", "two", "words").stdout
    pdf, html = json.loads(run("extract", "2", "1", "--json").stdout)["pages"]
    assert "Hello PDF." in pdf["text"] and pdf["next_offset"] is None
    more = run("extract", "1", "--offset", str(html["next_offset"]))
    following = int(html["text"].split()[-5]) + 1
    assert f"<page_text>\nSentence {following} is" in more.stdout
    assert [request.path for request in site.requests].count("/a") == 1
    refused = run("extract", "3")
    assert refused.returncode == 1 and "allow_hosts" in refused.stdout and decoy.connections == 0


@pytest.mark.parametrize("words", [["search"], ["extract", "1", "--page", "x"], ["extract", "9"]])
def test_wrong_usage_is_status_2_and_one_json_object(words):
    done = run(*words, "--json")
    reply = json.loads(done.stdout)
    assert (
        done.returncode == 2 and (reply["error"] or reply["pages"][0]["error"])["kind"] == "usage"
    )


def test_a_query_may_look_like_an_option(site):
    url = site.add("/", "<p>Use --first-parent here.")
    assert "Use --first-parent" in run("extract", url, "--query", "--first-parent").stdout


def test_convert_reads_files_input_and_urls_uncut(site, tmp_path):
    page = tmp_path / "page.html"
    page.write_text(f'<h1>Café</h1><p>See <a href="b">this</a>.{LONG}', "utf-8")
    ascii_only = os.environ | {"LC_ALL": "C"}
    assert run("convert", page, env=ascii_only).stdout.startswith("# Café\n\nSee [this](b).")
    piped = run("convert", "-", "--url", "https://example.com/a", input=page.read_text("utf-8"))
    assert "[this](https://example.com/b)" in piped.stdout
    text = run("convert", site.add("/", page.read_bytes()), "--format", "text").stdout
    assert text.startswith("Café\n\nSee this.") and "Sentence 1999" in text
    missing = run("convert", tmp_path / "none.html")
    assert missing.returncode == 2 and "No such file" in missing.stderr


def test_the_child_imports_nothing_from_the_working_folder(tmp_path):
    for name in ("pickle", "pypdfium2", "webtools"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(9)")
    (tmp_path / "a.pdf").write_bytes(make_pdf(["Hello PDF."]))
    assert "Hello PDF." in run("convert", "a.pdf", cwd=tmp_path).stdout


def test_colour_and_progress_appear_on_a_terminal_only(site):
    url = site.add("/", "Text \x1b]0;title\x07 here.", "text/plain")
    piped = run("extract", url)
    assert "\x1b" not in piped.stdout and piped.stderr == ""
    ours, theirs = pty.openpty()
    terminal = {
        "stdout": theirs,
        "stderr": theirs,
        "env": os.environ | {"TERM": "xterm", "NO_COLOR": ""},
    }
    subprocess.run([*COMMAND, "extract", url], **terminal)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert "Reading http" in shown and "\x1b[1m[Result 1]" in shown and "\x1b]" not in shown


def test_closed_streams_give_no_traceback(site):
    url = site.add("/", "<p>Words.")
    for closing, status in ((">&-", 2), ("2>&-", 0), ("<&-", 0)):
        script = ["sh", "-c", f'"$@" {closing}', "sh", *COMMAND, "extract", url]
        done = subprocess.run(script, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr


def test_a_library_that_fails_to_load_is_named(site, tmp_path):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    (folder / "turbohtml.py").write_text("raise ImportError('libturbo.so is missing')")
    command = [sys.executable, "-m", "webtools", "extract", site.add("/", "<p>Words.")]
    env = os.environ | {"PYTHONPATH": str(folder)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith("Error:") and "libturbo" in done.stderr


def test_convert_says_where_a_stub_leads():
    done = run("convert", "-", input='<meta http-equiv="refresh" content="0; url=/new">')
    assert "sends its reader on to /new" in done.stderr


def test_another_commands_read_does_not_switch_the_version_that_an_offset_continues(site):
    url = site.add("/", LONG)
    [first] = json.loads(run("extract", url, "--json").stdout)["pages"]
    site.add("/", LONG.replace("Sentence", "Paragraph number"))
    [second] = json.loads(run("extract", url, "--json").stdout)["pages"]
    for page, word in ((first, "Sentence"), (second, "Paragraph")):
        more = run("extract", url, "--offset", str(page["next_offset"])).stdout
        assert f"<page_text>\n{word}" in more and "changed" not in more
    assert "has changed" in run("extract", url, "--offset", "77").stdout


def test_ctrl_c_and_a_closed_pipe_end_it_cleanly(site):
    asked, done = threading.Event(), threading.Event()
    site.routes["/slow"] = lambda handler: (asked.set(), done.wait(20))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "extract", site.url("/slow")], **pipes) as process:
        assert asked.wait(20)
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"") and process.returncode == 130
    done.set()
    with subprocess.Popen([*COMMAND, "extract", site.add("/", LONG)], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
