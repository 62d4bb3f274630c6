# ruff: noqa: F811

import sys

import pytest

from duckduckgo import results_page
from searching import HITS, web, write_settings  # noqa: F401
from webtools.base.settings import config_path
from webtools.frontends.doctor import report
from webtools.net import environment


async def test_it_shows_each_setting_with_its_origin_and_asks_only_chosen_providers(web):
    write_settings(b'region = "de-DE"')
    web.set("TAVILY_API_KEY", "tvly-0123456789")
    text, well = await report()
    assert well
    assert f"region = de-DE ({config_path()})" in text
    assert "search_gap = 0 (WEBTOOLS_SEARCH_GAP)" in text and "timeout = 20 (default)" in text
    assert "duckduckgo: ok" in text and "hits: 10" in text and "tavily: not in providers" in text
    await report()  # never from the cache
    assert web.asked == ["duckduckgo"] * 2


async def test_changed_markup_is_described_without_its_text(web):
    page = results_page(HITS).replace("result", "entry") + "Your address is 203.0.113.9"
    web.site.add("/duckduckgo", page)
    text, well = await report()
    assert not well and "does not recognise" in text
    assert "HTTP 200" in text and "entry__a (10)" in text and "203.0.113.9" not in text


async def test_a_rest_is_shown_and_obeyed(web):
    web.block()
    await web.failure()
    text, well = await report()
    assert not well and "Rests under way: duckduckgo, 15 minutes left" in text
    assert len(web.asked) == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"provider = 'exa'", "Did you mean providers"), (b"timeout = [", "cannot be read")],
)
async def test_broken_settings_are_reported_and_nothing_is_sent(web, content, words):
    write_settings(content)
    text, well = await report()
    assert not well and f"FAILED: {config_path()}" in text and words in text
    assert not web.asked


async def test_a_missing_ca_file_and_an_unusable_state_file_are_reported(web, home):
    web.set("WEBTOOLS_CA_FILE", str(home / "absent.pem"))
    web.searcher.pace.database.path.mkdir(parents=True)
    text, well = await report()
    assert not well and "FAILED: The ca_file" in text and "cannot share a pace" in text
    assert "duckduckgo: ok" in text


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system's store decides")
async def test_it_fails_when_no_authority_is_loaded(web, home, request):
    (home / "empty.pem").touch()
    web.set("SSL_CERT_FILE", str(home / "empty.pem"))
    web.set("SSL_CERT_DIR", str(home))
    environment._context.cache_clear()
    request.addfinalizer(environment._context.cache_clear)
    text, well = await report()
    assert not well and "FAILED: No certificate authority" in text


async def test_no_secret_is_shown(web):
    web.set("WEBTOOLS_PROVIDERS", "exa,brave,searxng")
    web.set("WEBTOOLS_GITHUB_TOKEN", "SECRET-token")
    web.set("BRAVE_API_KEY", "SECRET-brave")
    web.set("HTTPS_PROXY", f"http://me:SECRET?@SECRET@{web.site.host}")
    web.set("WEBTOOLS_EXA_URL", web.site.url("/exa?exaApiKey=SECRET@SECRET"))
    web.set("WEBTOOLS_SEARXNG_URL", f"http://me:SECRET-word@{web.site.host}/")
    web.site.add("/exa", '{"error": "no SECRET@SECRET"}', status=401)
    web.site.add("/brave", '{"SECRET-brave": 1}')
    text, _ = await report()
    assert "SECRET" not in text
    assert f"HTTPS_PROXY: http://[hidden]@{web.site.host}" in text
    assert "BRAVE_API_KEY is set" in text and len(web.asked) == 3
