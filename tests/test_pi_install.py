"""Each way to install, from a fresh home folder, and the set-up of the Python packages."""

import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pdfs import make_pdf
from pi import (
    EXTENSION,
    NO_BYTECODE,
    PATIENCE,
    ROOT,
    WHEELS,
    Held,
    Pi,
    extract,
    git_repository,
    needs_tools,
    page,
    search,
    until,
)


@pytest.fixture
def pi(home, site):
    with Pi(home, site) as user:
        yield user


@pytest.fixture
def documents(site):
    site.add("/manual", page("The manual", paragraphs=600))
    site.add("/paper", make_pdf(["The paper proves that the answer is 42."]), "application/pdf")


@pytest.fixture
def unused_project(pi):
    """An activated Python project, of which nothing may be run, imported or obeyed."""
    used = pi.home / "used"
    for name in ("json.py", "pip.py", "venv.py", "sitecustomize.py", "webtools/__init__.py"):
        (pi.project / name).parent.mkdir(exist_ok=True)
        (pi.project / name).write_text(f"open({str(used)!r}, 'w')")
    (programs := pi.project / ".venv/bin").mkdir(parents=True)
    for name in ("uv", "python3", "python3.14"):
        (programs / name).write_text(f"#!/bin/sh\n: > '{used}'\nexit 1\n")
        (programs / name).chmod(0o755)
    (pi.project / ".python-version").write_text("3.8\n")
    (pi.project / "pyproject.toml").write_text('[tool.uv]\nrequired-version = "<0.1"\n')
    pi.env |= {
        "PATH": f"{programs}:.venv/bin:{pi.bin}",
        "VIRTUAL_ENV": str(programs.parent),
        "PYTHONPATH": str(pi.project),
        "UV_PYTHON": "3.8",
        "PIP_TARGET": str(used),
    }
    yield
    assert not used.exists()


def check_main_job(call, decoy):
    found = call(search("manual paper"))
    assert "[Result 1] manual" in found and "[Result 2] paper" in found
    read = call(extract(1, 2))
    assert "says thing 0," in read and "says thing 599," not in read and "answer is 42" in read
    offset = int(re.search(r"offset=(\d+)", read)[1])
    rest = call(extract(1, offset=offset, max_chars=12000))
    things = re.findall(r"says thing (\d+),", read + rest)
    assert things == [str(n) for n in range(len(things))] and len(things) > 500
    assert "allow_hosts" in call(extract(urls=[decoy.url()]))
    assert decoy.connections == 0


def check_main_job_in(pi, decoy, *options):
    chat, updates = pi.start(*options), []

    def call(turn):
        [result] = chat.play(turn)
        updates.extend(str(e) for e in chat.seen if e["type"] == "tool_execution_update")
        return result

    check_main_job(call, decoy)
    assert sum("This happens once" in update for update in updates) == 1
    assert len(list(pi.environments.iterdir())) == 1


@needs_tools
def test_pi_install_from_git_with_uv(pi, site, decoy, documents, unused_project, tmp_path):
    repository = git_repository(tmp_path / "repository") / ".git"
    for path in filter(os.path.isfile, repository.rglob("*")):
        site.add(f"/owner/webtools.git/{path.relative_to(repository)}", path.read_bytes())
    pi.cli("install", f"git:{site.url('/owner/webtools.git')}")
    pi.load = []
    check_main_job_in(pi, decoy)


@needs_tools
def test_the_folder_alone_in_a_project_with_pip(pi, decoy, documents, unused_project):
    shutil.copytree(EXTENSION, pi.project / ".pi/extensions/webtools", ignore=NO_BYTECODE)
    (pi.bin / "uv").unlink()
    pi.load = []
    check_main_job_in(pi, decoy, "--approve")


@needs_tools
def test_without_python_the_message_says_what_to_install(pi):
    for name in ("uv", "python3"):
        (pi.bin / name).rename(pi.home / name)
    chat = pi.start()
    [result] = chat.play(search("alpha"))
    assert result.failed and "Python 3.11 to 3.14" in result and "python3-venv" in result

    for name in ("uv", "python3"):
        (pi.home / name).rename(pi.bin / name)
    pi.environments.rmdir()
    pi.share_environment()
    assert "[Result 1] alpha" in chat.play(search("alpha"))[0]


def disguised_python(path, disguise):
    """A real Python that runs a script after the statements in `disguise`."""
    script = "sys.argv = sys.argv[5:]; runpy.run_path(sys.argv[0], run_name='__main__')"
    code = f"import platform, runpy, sys; {disguise}; {script}"
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -c "{code}" "$@"\n')
    path.chmod(0o755)


INTEL_MAC = "import subprocess; sys.platform = 'darwin'; platform.machine = lambda: 'x86_64'"


@needs_tools
def test_a_python_that_is_too_new_or_lacks_wheels_is_passed_over(pi):
    disguised_python(pi.bin / "python3.14", "sys.version_info = (3, 15, 0); sys.executable = ''")
    disguised_python(pi.bin / "python3.13", INTEL_MAC)
    [result] = pi.run(search("alpha"))
    assert "[Result 1] alpha" in result and "Intel" not in str(pi.events)


@needs_tools
def test_a_missing_wheel_is_named_before_the_build_starts(pi, site):
    for name in ("uv", "python3"):
        (pi.bin / name).rename(pi.home / name)
    disguised_python(pi.bin / "python3", INTEL_MAC)
    (pi.bin / "uv").write_text(f'#!/bin/sh\n[ "$1" != run ] && exec "{pi.home}/uv" "$@"\n')
    (pi.bin / "uv").chmod(0o755)
    site.routes["/wheels/"] = held = Held()
    pi.env["UV_FIND_LINKS"] = site.url("/wheels/")
    chat = pi.start()
    chat.begin(search("alpha"))
    until(lambda: "Intel Macs have no wheel" in str(chat.wait("tool_execution_update")))
    until(held.reached.is_set)


@needs_tools
def test_a_package_that_differs_from_the_lock_is_refused_by_name(pi, tmp_path):
    wheels = shutil.copytree(WHEELS, tmp_path / "wheels", copy_function=os.symlink)
    for wheel in wheels.glob("idna-*"):
        content = wheel.read_bytes()
        wheel.unlink()
        wheel.write_bytes(content[:-2] + b"\x01\x00!")  # a comment at the end of the archive
    pi.env["UV_FIND_LINKS"] = str(wheels)
    [result] = pi.run(search("alpha"))
    assert result.failed and "idna" in result and "hash" in result.lower()
    assert not list(pi.environments.iterdir())


@needs_tools
def test_a_set_up_can_be_aborted_and_ends_with_pi(pi, site):
    site.routes["/wheels/"] = held = Held()
    pi.env["UV_FIND_LINKS"] = site.url("/wheels/")
    chat = pi.start()
    chat.begin(search("alpha"))
    until(held.reached.is_set)
    chat.send("abort")
    assert chat.finish()[0].failed
    assert chat.close() == 0
    until(held.left.is_set)
    until(lambda: not list(pi.environments.iterdir()))


@needs_tools
def test_set_ups_at_once_and_after_a_killed_one_leave_one_environment(pi, site):
    pi.environments.mkdir()
    folder = pi.environments / "key"

    def install(**variables):
        command = [sys.executable, "-I", EXTENSION / "install.py", folder]
        return subprocess.Popen(command, env=pi.env | variables, start_new_session=True)

    site.routes["/wheels/"] = held = Held()
    killed = install(UV_FIND_LINKS=site.url("/wheels/"))
    until(held.reached.is_set)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    [draft] = pi.environments.iterdir()
    assert draft != folder
    os.utime(draft, (0, 0))

    assert [process.wait(PATIENCE) for process in [install(), install(), install()]] == [0, 0, 0]
    assert list(pi.environments.iterdir()) == [folder]
    subprocess.run([folder / "bin/python", "-I", "-c", "import ada_url"], check=True)


@needs_tools
def test_a_damaged_or_deleted_environment_is_made_again(pi, documents):
    chat = pi.start()
    assert chat.play(extract(1))[0].failed
    shutil.rmtree(next(pi.environments.glob("*/lib/*/site-packages/aiohttp")))
    os.kill(chat.workers()[0], signal.SIGKILL)
    until(lambda: not chat.workers())
    assert "[Result 1] paper" in chat.play(search("paper"))[0]

    shutil.rmtree(pi.home / ".cache")
    assert "answer is 42" in chat.play(extract(1))[0]


@needs_tools
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_does_the_main_job(pi, decoy, documents, tmp_path, source):
    def run(*command, **variables):
        options = {"cwd": pi.project, "env": pi.env | variables, "timeout": PATIENCE}
        return subprocess.run(command, capture_output=True, text=True, **options)

    repository = git_repository(tmp_path / "repository")
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        run("uv", "build", "--wheel", "--out-dir", tmp_path, repository).check_returncode()
        package = next(tmp_path.glob("*.whl"))
    run("uv", "venv").check_returncode()
    installed = run("uv", "pip", "install", package, PATH=f"{pi.bin}:{os.defpath}")  # for git
    assert installed.returncode == 0, installed.stderr
    shutil.rmtree(repository)

    def call(turn):
        name, arguments = turn
        words = [arguments.pop("query")] if name == "web_search" else []
        words += arguments.pop("result_numbers", []) + arguments.pop("urls", [])
        words += [f"--{key.replace('_', '-')}={value}" for key, value in arguments.items()]
        done = run(".venv/bin/webtools", name.removeprefix("web_"), *map(str, words))
        return done.stdout + done.stderr

    check_main_job(call, decoy)  # with no Node on the PATH


def test_the_generated_files_are_fresh():
    generate = runpy.run_path(str(ROOT / "scripts/generate.py"))
    lock = (EXTENSION / "requirements.lock").read_text("utf-8")
    remedy = "Run: .venv/bin/python scripts/generate.py"
    assert (EXTENSION / "tools.json").read_text("utf-8") == generate["tools_json"](), remedy
    assert lock.startswith(generate["lock_header"]()), remedy

    pin = r"(?m)^([\w-]+)==(\S+).* \\\n(?:    --hash=sha256:\w{64}(?: \\)?\n)+"
    assert re.sub(pin, "", lock) == generate["lock_header"]()  # pins with hashes, and no address
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for wanted in map(Requirement, project["dependencies"]):
        versions = [
            v for name, v in re.findall(pin, lock) if name == canonicalize_name(wanted.name)
        ]
        assert versions and all(version in wanted.specifier for version in versions), remedy
