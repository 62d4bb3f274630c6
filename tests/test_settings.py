import re
from dataclasses import fields
from pathlib import Path

import pytest

from webtools.base import settings
from webtools.base.errors import WebError
from webtools.base.settings import Settings, config_path, load

SAMPLE = '# Réglages\nmax_chars = 5000\ndeny_hosts = ["bücher.test"]\nproxy_dns = true\n'


def save(content):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_bytes(content.encode() if isinstance(content, str) else content)


def complaint():
    with pytest.raises(WebError) as caught:
        load()
    assert caught.value.kind == "usage"
    return caught.value.message


def test_with_no_file_the_defaults_hold():
    assert load() == Settings()


def test_a_variable_beats_the_file_and_each_value_knows_its_origin(monkeypatch):
    save(SAMPLE)
    monkeypatch.setenv("WEBTOOLS_MAX_CHARS", "700")
    monkeypatch.setenv("WEBTOOLS_PROXY_DNS", "")
    found = load()
    assert found == Settings(max_chars=700, deny_hosts=("xn--bcher-kva.test",))
    assert found.origins["max_chars"] == "WEBTOOLS_MAX_CHARS"
    assert found.origins["deny_hosts"] == str(config_path())


def test_a_change_to_the_file_counts_at_once():
    for seconds in 1, 2:
        save(f"timeout = {seconds}")
        assert load().timeout == seconds


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.encode("utf-16-be"),
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("max_chars", "MAX_CHARS").replace("bücher", "BÜCHER"),
        SAMPLE.replace("5000", '"5000"').replace("true", '"Yes"').replace("[", "").replace("]", ""),
    ],
    ids=["BOM", "UTF-16", "UTF-16 BE", "CRLF", "capitals", "strings"],
)
def test_the_file_as_people_save_it(content):
    save(content)
    assert load() == Settings(max_chars=5000, deny_hosts=("xn--bcher-kva.test",), proxy_dns=True)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("providers", "Brave, duckduckgo,brave,", ("brave", "duckduckgo")),
        ("searxng_url", "HTTP://Search.test:80", "http://search.test/"),
        ("region", "de_de", "de-DE"),
        ("contact", " Jo Doe jo@a.test", "Jo Doe jo@a.test"),
        ("contact", "https://bücher.test/Jo_(bot)", "https://xn--bcher-kva.test/Jo_%28bot%29"),
        ("search_gap", "0", 0),
        ("timeout", " 2.5 ", 2.5),
        ("direct_urls", "OFF", False),
        ("allow_hosts", "LocalHost:3000, Wiki.test.", ("localhost:3000", "wiki.test")),
        ("allow_hosts", "::1,[0::1]:80,127.1", ("[::1]", "[::1]:80", "127.0.0.1")),
        ("allow_hosts", "10.1.2.3/8,FD00::/8", ("10.0.0.0/8", "fd00::/8")),
        ("only_hosts", "*.a.test,.b.test", ("a.test", "b.test")),
        ("fake_ip_ranges", "198.18.0.1/15", ("198.18.0.0/15",)),
    ],
)
def test_values_get_one_spelling(monkeypatch, name, text, value):
    monkeypatch.setenv(f"WEBTOOLS_{name.upper()}", text)
    assert getattr(load(), name) == value


@pytest.mark.parametrize(
    "line",
    [
        "providers = []",
        'providers = ["bing"]',
        'exa_url = "exa.test"',
        'region = "Germany"',
        'contact = "me"',
        'contact = "jö@a.test"',
        'contact = "jo@a.test) Mozilla/5.0 ("',
        'contact = "jo@a.test\\r\\nCookie: x"',
        f'contact = "{"a" * 200}@a.test"',
        "timeout = 0",
        "timeout = nan",
        "timeout = true",
        "max_chars = 10",
        'direct_urls = "maybe"',
        'allow_hosts = ["http://localhost:3000"]',
        'allow_hosts = ["*.corp.test"]',
        'allow_hosts = ["localhost:99999"]',
        'allow_hosts = ["10.0.0.0/33"]',
        "allow_hosts = [3000]",
        'deny_hosts = ["a.test/path"]',
        'deny_hosts = ["a.test:443"]',
        'deny_hosts = "a.test b.test"',
        'deny_hosts = "a.test;b.test"',
        'deny_hosts = ["“a.test”"]',
        'deny_hosts = ["a..test"]',
        'only_hosts = ["*"]',
        "timeout = 1\nTimeout = 2",
    ],
)
def test_a_wrong_value_names_the_file_and_the_setting(line):
    save(line)
    assert complaint().startswith(f"{config_path()}: {line.split()[0]} ")


def test_quotes_in_a_variable_do_not_disable_a_list(monkeypatch):
    monkeypatch.setenv("WEBTOOLS_DENY_HOSTS", "'a.test'")
    assert complaint().startswith("WEBTOOLS_DENY_HOSTS: ")


def test_a_misspelt_name_is_an_error_but_a_foreign_variable_is_not(monkeypatch):
    monkeypatch.setenv("WEBTOOLS_HOME", "/opt/other")
    assert load() == Settings()
    monkeypatch.setenv("WEBTOOLS_DENY_HOST", "a.test")
    assert "Did you mean deny_hosts?" in complaint()
    save('allow-hosts = ["a.test"]')
    assert "Did you mean allow_hosts?" in complaint()


def test_a_file_that_cannot_be_read_is_never_taken_for_an_empty_one():
    save("timeout = 1\ndeny_hosts = [a.test]")
    assert "line 2" in complaint()
    save(SAMPLE.encode("cp1252"))
    assert "Save it as UTF-8" in complaint()
    config_path().unlink()
    config_path().mkdir()
    assert "cannot be read" in complaint()


def test_the_token_is_never_shown():
    save('github_token = "ghp_secret"')
    assert "secret" not in repr(load())
    save('github_token = "ghp_secret\\nmore"')
    assert "secret" not in complaint()


def test_nothing_comes_from_the_working_folder(tmp_path, home, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", ".")
    (tmp_path / "webtools").mkdir()
    for path in "config.toml", "webtools/config.toml":
        Path(path).write_text('allow_hosts = ["localhost"]')
    assert load() == Settings()
    save('ca_file = "ca.pem"')
    assert load().ca_file == str(config_path().parent / "ca.pem")
    save('ca_file = "~/ca.pem"')
    assert load().ca_file == str(home / "ca.pem")


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[1] / "docs/settings.md").read_text("utf-8")
    assert set(settings.NAMES) == {field.name for field in fields(Settings)} - {"origins"}
    assert set(settings.NAMES) <= set(re.findall(r"`(\w+)`", manual))
