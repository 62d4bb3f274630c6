"""What each provider is sent, and how its replies are read."""

import json
import random
from urllib.parse import parse_qsl, urlsplit

import pytest

from duckduckgo import result, results_page
from searching import EXA, HITS, JSON, TAVILY, web  # noqa: F401
from webtools.base import settings
from webtools.base.errors import WebError
from webtools.base.settings import PROVIDERS
from webtools.base.text import one_line
from webtools.net.policy import parse
from webtools.search import Hit, Query
from webtools.search.endpoint import MAX_SNIPPET, Endpoint

# ruff: noqa: F811

FAILURES = {
    "blocked": ("blocked", "not be asked again"),
    "rate_limited": ("blocked", "not be asked again"),
    "quota": ("blocked", "usage limit"),
    "bad_key": ("http", "_API_KEY"),
    "bad_request": ("http", "HTTP 400"),
    "unrecognised": ("unreadable", "doctor"),
}


def fields(name, query, region=""):
    """What a request says, whether as a form, as parameters or as JSON; and the request."""
    request = Endpoint(name, settings.Settings(region=region)).request(query)
    if "json" in request.headers.get("Content-Type", ""):
        return json.loads(request.data), request
    form = parse_qsl((request.data or b"").decode(), keep_blank_values=True)
    return dict(form or request.parameters), request


@pytest.mark.parametrize("name", PROVIDERS)
async def test_each_capture_gives_its_labelled_outcome(web, shared, name):
    web.set("WEBTOOLS_PROVIDERS", name)
    web.set("BRAVE_API_KEY", "brave-0123456789")
    labels = json.loads((shared / "search/expected.json").read_bytes())["files"]
    files = [f for f in labels if f.startswith(f"{name}/") and not f.startswith("exa/rest_")]
    assert len(files) >= 3
    for file in files:
        label, body = labels[file], (shared / "search/captures" / file).read_bytes()
        headers = {key.title(): value for key, value in label.get("headers", {}).items()}
        url = web.site.add(f"/{file}", body, status=label.get("status", 200), headers=headers)
        web.set(f"WEBTOOLS_{name.upper()}_URL", url)
        outcome = label["outcome"]
        if outcome == "hits" and label.get("layout") == "lite":  # an endpoint that is not called
            outcome = "unrecognised"
        if outcome in FAILURES:
            error = await web.failure()
            kind, words = FAILURES[outcome]
            assert error.kind == kind and words in error.message, file
            continue
        hits = (await web.search(max_results=20)).hits
        assert [(hit.title, hit.url, hit.snippet) for hit in hits] == [
            (hit["title"], parse(hit["url"]).href, one_line(hit["snippet"], MAX_SNIPPET))
            for hit in label.get("hits", [])
        ], file


def test_the_options_are_mapped_for_each_provider():
    query = Query("a&b", 5, "python.org", "week")
    sent = {name: fields(name, query, "de-AT") for name in PROVIDERS}
    words = "a&b site:python.org"
    assert sent["duckduckgo"][0] == {"q": words, "kl": "at-de", "df": "w"}
    assert sent["searxng"][0] == {
        "q": words,
        "format": "json",
        "time_range": "week",
        "language": "de-AT",
    }
    brave = {"q": words, "count": "5", "freshness": "pw", "country": "AT", "search_lang": "de"}
    assert sent["brave"][0].items() >= brave.items()
    tavily = {"query": "a&b", "max_results": 5, "time_range": "week", "country": "austria"}
    assert sent["tavily"][0].items() >= (tavily | {"include_domains": ["python.org"]}).items()
    assert sent["tavily"][1].headers["X-Tavily-Access-Mode"] == "keyless"
    assert sent["exa"][0]["params"]["arguments"]["query"] == words
    assert [name for name, (_, request) in sent.items() if request.unapplied] == ["exa"]


@pytest.mark.parametrize(
    ("region", "duckduckgo", "brave", "tavily"),
    [
        ("", "wt-wt", (None, None), None),
        ("en-GB", "uk-en", ("GB", "en"), "united kingdom"),
        ("ja-JP", "jp-jp", ("JP", "jp"), "japan"),
        ("fr-CH", "ch-fr", ("CH", "fr"), "switzerland"),
        ("it-CH", "ch-de", ("CH", "it"), "switzerland"),
        ("zh-TW", "tw-tzh", ("TW", "zh-hant"), "taiwan"),
        ("pt-BR", "br-pt", ("BR", "pt-br"), "brazil"),
        ("sl-SI", "sl-sl", ("ALL", "sl"), "slovenia"),
        ("ar-EG", "xa-ar", ("ALL", "ar"), "egypt"),
        ("en-SL", "wt-wt", ("ALL", "en"), None),
    ],
)
def test_regions(region, duckduckgo, brave, tavily):
    form, request = fields("duckduckgo", Query("q"), region)
    assert (form["kl"], bool(request.unapplied)) == (duckduckgo, region == "en-SL")
    form, request = fields("brave", Query("q"), region)
    assert (form.get("country"), form.get("search_lang")) == brave
    assert bool(request.unapplied) == (brave[0] == "ALL")
    form, request = fields("tavily", Query("q"), region)
    assert (form.get("country"), bool(request.unapplied)) == (tavily, region == "en-SL")


def test_commands_in_a_query_stay_words():
    assert fields("duckduckgo", Query("\\d !g a! \\w"))[0]["q"] == "'\\d' '!g' a! \\w"
    assert fields("searxng", Query(":fr !! <3 a < b"))[0]["q"] == "':fr' '!!' '<3' a < b"


def test_any_query_keeps_its_site_and_its_limit_and_has_no_bang():
    chance = random.Random(2)
    pieces = ["!", "!g", " ", "\n", "\u200b", "\u3000", "\ud800", "é", "word", "x" * 90, "&", "'"]
    for _ in range(300):
        query = Query("a" + "".join(chance.choices(pieces, k=chance.randrange(300))), site="b.org")
        for name, limit in (("duckduckgo", 499), ("searxng", 499), ("brave", 400)):
            text = fields(name, query)[0]["q"]
            assert len(text) <= limit and text.endswith(" site:b.org")
            if name == "brave":
                assert len(text.split()) <= 50
            else:
                assert not any(word.startswith("!") for word in text.split())


async def test_what_was_not_applied_is_named(web):
    assert "too long for DuckDuckGo" in (await web.search("word " * 200)).notes[0]
    web.set("WEBTOOLS_PROVIDERS", "exa")
    answer = await web.search(site="python.org", recency="day")
    assert not answer.hits
    assert answer.notes == [
        "Exa could not apply: site, recency.",
        "1 hit from outside python.org left out.",
    ]
    assert (await web.search(site="exa.example")).hits


async def test_ads_are_dropped_and_targets_unwrapped_once(web):
    target = "https://example.org/C%2B%2B/a+b?x=1%262"
    ads = result("Ad", "https://shop.example/", "", classes="result--ad")
    ads += result("Ad", "https://duckduckgo.com/y.js?ad=1", "")
    web.site.add("/duckduckgo", f'<div id="links">{ads}{result("Hit", target, "S")}</div>')
    assert (await web.search()).hits == [Hit("Hit", target, "S")]
    web.site.add("/duckduckgo", f'<div id="links">{ads}</div>')
    assert (await web.failure("only ads")).kind == "unreadable"


@pytest.mark.parametrize(
    ("encoding", "label"),
    [("cp1252", "; Charset=ISO-8859-1"), ("utf-16", ""), ("utf-8", "; charset=x"), ("utf-8", "")],
)
async def test_a_page_in_another_encoding(web, encoding, label):
    page = results_page([("Café", "https://example.org/", "Crème")])
    web.site.add("/duckduckgo", page.encode(encoding), f"text/html{label}")
    assert (await web.search()).hits == [Hit("Café", "https://example.org/", "Crème")]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
async def test_exa_reads_an_event_stream(web, end):
    web.set("WEBTOOLS_PROVIDERS", "exa")
    data = EXA.replace("Title: E", "Title: Two\\nlines").replace("{", "{\ndata: ", 1)
    stream = f': ping\n\ndata: {{"method": "progress"}}\n\nevent: message\ndata:{data}\n\n'
    web.site.add("/exa", stream.replace("\n", end), "text/event-stream")
    assert (await web.search()).hits == [Hit("Two lines", "https://exa.example/", "From Exa")]


async def test_duckduckgo_is_asked_by_get(web):
    await web.search("a&b")
    [request] = web.site.requests
    assert (request.method, request.path) == ("GET", "/duckduckgo?q=a%26b&kl=wt-wt")


async def test_a_challenge_without_its_form_is_a_block_but_a_hit_about_one_is_not(web):
    about = ("anomaly-modal", "https://example.org/", '<div class="anomaly-modal">')
    web.site.add("/duckduckgo", results_page([about]))
    assert (await web.search("anomaly-modal")).hits
    web.site.add("/duckduckgo", '<div class="anomaly-modal__mask"><p>Pick the ducks.</div>')
    assert "a bot check" in (await web.failure()).message


async def test_a_303_from_duckduckgo_is_neither_a_block_nor_no_results(web):
    web.site.add("/duckduckgo", "", status=303, headers={"Location": "/exa"})
    assert "took the query for a command" in (await web.failure()).message
    web.site.add("/duckduckgo", results_page(HITS))
    assert (await web.search()).hits and web.asked == ["duckduckgo"] * 2


async def test_the_limiter_of_searxng_is_named(web):
    web.set("WEBTOOLS_PROVIDERS", "searxng")
    web.site.add("/searxng", "Too Many Requests", status=429)
    assert "pass_ip in its limiter.toml" in (await web.failure()).message


async def test_brave_rests_until_the_window_that_is_used_up_ends(web):
    web.set("WEBTOOLS_PROVIDERS", "brave")
    for code, rest in (("RATE_LIMITED", "1 second."), ("QUOTA_LIMITED", "24 hours.")):
        web.set("BRAVE_API_KEY", f"key-for-{code}")
        body = json.dumps({"error": {"code": code}})
        web.site.add("/brave", body, JSON, 429, {"X-RateLimit-Reset": "1, 1419704"})
        assert rest in (await web.failure()).message


@pytest.mark.parametrize(
    ("given", "path"),
    [("", "/search"), ("/sub/", "/sub/search"), ("/search?engines=a", "/search"), ("/s", "/s")],
)
async def test_searxng_takes_its_front_page_or_its_search_address(web, given, path):
    web.set("WEBTOOLS_PROVIDERS", "searxng")
    web.set("WEBTOOLS_SEARXNG_URL", web.site.url(given))
    web.site.add(path, TAVILY, JSON)
    assert (await web.search("a&b #c")).hits
    sent = dict(parse_qsl(urlsplit(web.site.requests[0].path).query))
    assert sent["q"] == "a&b #c" and ("engines" in sent) == ("engines" in given)


@pytest.mark.parametrize("name", ["exa", "tavily", "brave", "searxng"])
async def test_json_of_any_other_shape_is_an_error_and_never_no_results(web, name):
    chance = random.Random(3)
    keys = ["results", "result", "content", "text", "web", "error", "detail", "url", "code"]
    keys += ["message", "retry_after_seconds", "unresponsive_engines"]

    def value(depth):
        if depth and chance.random() < 0.8:
            parts = {key: value(depth - 1) for key in chance.sample(keys, 4)}
            return list(parts.values()) if chance.random() < 0.3 else parts
        return chance.choice([None, 1, True, "text", float("nan"), -1, 10**400])

    web.set("WEBTOOLS_PROVIDERS", name)
    web.set("BRAVE_API_KEY", "brave-0123456789")
    bodies = ["", "<html>", "[" * 100_000, results_page(HITS)]
    for n, body in enumerate(bodies + [json.dumps(value(4)) for _ in range(60)]):
        url = web.site.add(f"/{n}", body, JSON, chance.choice([200, 200, 429, 500]))
        web.set(f"WEBTOOLS_{name.upper()}_URL", url)
        with pytest.raises(WebError):
            await web.search()
