"""Runs the main job on Windows Python under Wine, through the command and the Pi worker.

    .venv/bin/python scripts/try_windows.py [FOLDER]

It needs Linux, Debian's wine and wine64, and micromamba, and is no part of CI. It first installs
conda-forge's Python 3.11 and the locked wheels in FOLDER (.tools/windows). Wine itself runs only in
a network namespace with nothing but loopback. Wheels built with Rust do not load in Wine 8, so
Markdown and Office files are left out. So are Pi itself, its set-up and the browser.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

import namespace  # noqa: E402
from pdfs import make_pdf  # noqa: E402
from pi import EXTENSION, PATIENCE, extract, loopback_settings, page, search  # noqa: E402
from servers import Site  # noqa: E402
from worker import Worker  # noqa: E402

FOLDER = Path(sys.argv[1] if sys.argv[1:] else ROOT / ".tools/windows").absolute()
BASE, VENV = FOLDER / "python", FOLDER / "venv"
PYTHON = ["wine", VENV / "Scripts/python.exe"]


def install():
    if not BASE.exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--platform", "win-64"]
        subprocess.run([*create, "-p", BASE, "-c", "conda-forge", "python=3.11"], check=True)
    shutil.rmtree(BASE / "lib", ignore_errors=True)  # made for Linux; to Wine it would hide Lib
    packages = VENV / "Lib/site-packages"
    command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--target", packages]
    command += ["--python-platform", "windows", "--python-version", "3.11", "--no-deps"]
    command += ["--only-binary", ":all:", "-r", EXTENSION / "requirements.lock"]
    subprocess.run(command, check=True)
    (packages / "webtools.pth").write_text(in_wine(EXTENSION / "src"))


def in_wine(path):
    return "Z:" + str(path).replace("/", "\\")


def run(*command):
    """Wine's Python needs a pipe for each of its standard streams."""
    done = subprocess.run(command, input=b"", capture_output=True, timeout=PATIENCE * 3)
    assert done.returncode == 0, (command, done.stdout, done.stderr)
    return done.stdout.decode()


def by_command(call):
    name, arguments = call
    words = [arguments.pop("query")] if name == "web_search" else []
    words += map(str, arguments.pop("result_numbers", []))
    words += [f"--{key}={value}" for key, value in arguments.items()]
    return run(*PYTHON, "-I", "-m", "webtools", name.removeprefix("web_"), *words)


def expect(step, text, *wanted):
    assert all(words in text for words in wanted), f"{step}: {text}"
    print(f"  ok: {step}", flush=True)
    return text


def numbers(text):
    return [int(number) for number in re.findall(r"\[Result (\d+)\]", text)]


def main_job(call, site):
    found = expect("search", call(search("manual paper")), "] manual", "] paper")
    manual, paper = numbers(found)
    first = expect("HTML, by number", call(extract(manual)), "Naïve 日本語 says thing 0,")
    offset = int(re.search(r"offset=(\d+)", first)[1])
    expect("reading on", call(extract(manual, offset=offset)), "says thing 400,")
    expect("a question", call(extract(manual, query="thing 777")), "says thing 777,")
    expect("PDF", call(extract(paper)), "the answer is 42")
    inside = call(search("kettle", site=site.url("/docs/"), read=1))
    expect("search inside a site", inside, "/docs/kettle.html", "kettle says thing 0")


def check(site):
    site.add("/manual", page("Naïve 日本語", paragraphs=900))
    site.add("/paper", make_pdf(["The paper proves that the answer is 42."]), "application/pdf")
    links = ""
    for name in ("kettle", "toaster"):
        links += f'<li><a href="{site.add(f"/docs/{name}.html", page(name, 5))}">{name}</a>'
    site.add("/docs/", f"{page('Appliances', 5)}<ul>{links}</ul>")

    print("The command")
    main_job(by_command, site)
    with ThreadPoolExecutor() as threads:  # they contend for the lock on the numbers
        replies = "".join(threads.map(by_command, [search(f"a{n} b{n}") for n in range(4)]))
    assert len(set(numbers(replies))) == 8, replies
    expect("four at once", by_command(extract(max(numbers(replies)))), "says thing 0")

    print("The Pi worker")
    with closing(Worker(os.environ, python=PYTHON, stderr=subprocess.PIPE)) as worker:
        worker.send("warm_up")
        main_job(lambda call: worker.call(call)["text"], site)
        assert worker.close() == 0


def confined():
    with Site() as site:
        for name in list(os.environ):
            if name.startswith("WEBTOOLS_") or name.upper().endswith("_PROXY"):
                del os.environ[name]
        os.environ.update(loopback_settings(site), WEBTOOLS_TIMEOUT=str(PATIENCE))
        os.environ.update(WINEPREFIX=str(FOLDER / "wine"), WINEDEBUG="-all")
        os.environ["WINEPATH"] = f"{in_wine(BASE)};{in_wine(BASE / 'Library/bin')}"
        for state in FOLDER.glob("wine/drive_c/users/*/AppData/Local/webtools"):
            shutil.rmtree(state)
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        try:
            # Otherwise Wine's services would start with each command, and hold its pipes open.
            (FOLDER / "wine").mkdir(exist_ok=True)
            subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
            subprocess.run(["wine", "wineboot"], check=True, **quiet)
            run("wine", BASE / "python.exe", "-m", "venv", "--without-pip", in_wine(VENV))
            check(site)
        finally:
            subprocess.run(["wineserver", "--kill"])  # of this WINEPREFIX alone


if __name__ == "__main__":
    if "--confined" in sys.argv:
        assert namespace.is_inside()
        confined()
    else:
        install()
        again = namespace.confined(sys.executable, __file__, FOLDER, "--confined")
        sys.exit(subprocess.run(again).returncode)
