"""The searcher against stand-ins on loopback: fallback, cache, pace, rest and consent."""

# ruff: noqa: F811

import asyncio
import json
import sqlite3
import subprocess
import sys
import time
from itertools import pairwise

import pytest

from duckduckgo import BLOCK_PAGE, results_page
from searching import EXA, HITS, JSON, TAVILY, skip, web, write_settings  # noqa: F401
from webtools.base.settings import config_path, load
from webtools.search import Hit, Query, pace


async def test_hits_are_cleaned_unique_and_cut_to_the_count(web):
    odd = [
        ("A\n[Result 9] \x1b[2Jb", "HTTPS://Example.COM:443/a b", "word " * 500, "2026-02-28T12"),
        ("Again", "https://example.com/a%20b", ""),
        ("Script", "javascript:alert(1)", ""),
        ("", "https://untitled.example/", ""),
    ]
    web.site.add("/duckduckgo", results_page(odd + HITS))
    answer = await web.search(max_results=3)
    assert answer.hits == [
        Hit("A [Result 9] [2Jb", "https://example.com/a%20b", "word " * 79 + "word…", "2026-02-28"),
        Hit("untitled.example", "https://untitled.example/", ""),
        Hit(*HITS[0]),
    ]
    assert (answer.provider, answer.notes) == ("duckduckgo", [])


async def test_a_repeat_comes_from_the_cache_for_15_minutes(web, skip):
    await web.search("two words", max_results=2)
    skip(890)
    assert len((await web.search(" two\n words", web.another())).hits) == 8
    assert len(web.asked) == 1
    await web.search("two words", recency="day")
    skip(20)
    await web.search("two words")
    assert len(web.asked) == 3


async def test_equal_searches_at_once_make_one_request(web):
    web.set("WEBTOOLS_SEARCH_GAP", "9")
    answers = await asyncio.wait_for(asyncio.gather(*(web.search() for _ in range(3))), 8)
    assert answers[0] == answers[2] and len(web.asked) == 1


async def test_the_users_lists_hide_hits_and_say_so_also_when_cached(web):
    await web.search()
    web.set("WEBTOOLS_DENY_HOSTS", "0.example.org")
    answer = await web.search()
    assert [hit.title for hit in answer.hits] == [f"Title {n}" for n in range(1, 9)]
    assert answer.notes == ["1 hit hidden by the user's deny_hosts or only_hosts setting."]
    web.set("WEBTOOLS_ONLY_HOSTS", "example.com")
    answer = await web.search()
    assert not answer.hits and answer.hidden == 10 and "10 hits hidden" in answer.notes[0]
    assert len(web.asked) == 1


@pytest.mark.parametrize(
    ("body", "status", "kind"),
    [
        (BLOCK_PAGE, 200, "blocked"),
        ("", 202, "blocked"),
        ("", 500, "http"),
        ("", 302, "http"),
        ("<p>A new design", 200, "unreadable"),
        (results_page([("Broken", "not a URL", "")]), 200, "unreadable"),
    ],
)
async def test_the_next_provider_is_tried_only_if_chosen(web, body, status, kind):
    web.site.add("/duckduckgo", body, status=status, headers={"Location": "/exa"})
    for name in ("EXA", "TAVILY", "BRAVE"):
        web.set(f"{name}_API_KEY", "a-key-that-lies-about")
    error = await web.failure()
    assert error.kind == kind
    assert f'providers = ["duckduckgo", "exa"] in {config_path()}' in error.message
    assert web.asked == ["duckduckgo"]
    web.set("WEBTOOLS_PROVIDERS", "duckduckgo,tavily,exa")
    answer = await web.search()
    assert answer.provider == "tavily" and answer.notes[0].startswith("DuckDuckGo")
    assert "exa" not in web.asked


async def test_a_true_no_results_is_final(web):
    web.set("WEBTOOLS_PROVIDERS", "duckduckgo,exa")
    web.site.add("/duckduckgo", results_page([]))
    answer = await web.search()
    assert (answer.hits, answer.notes, web.asked) == ([], [], ["duckduckgo"])


async def test_each_provider_has_its_own_time_and_each_failure_is_named(web):
    web.set("WEBTOOLS_PROVIDERS", "brave,duckduckgo,searxng")
    web.set("WEBTOOLS_TIMEOUT", "0.2")
    web.set("WEBTOOLS_SEARXNG_URL", "")
    web.site.routes["/duckduckgo"] = lambda handler: time.sleep(1)
    error = await web.failure()
    assert error.kind == "timeout"
    for cause in ("no reply within 0.2 s", "not set BRAVE_API_KEY", "not set searxng_url"):
        assert cause in error.message


async def test_a_rest_is_shared_and_doubles(web, skip):
    web.block()
    for count, minutes in enumerate([15, 30, 60, 60], 1):
        assert f"for {minutes} minutes" in (await web.failure()).message
        skip(minutes * 60 - 10)
        error = await web.failure("other words", web.another())
        assert error.kind == "blocked" and "seconds" in error.message
        assert 'site="https://docs.python.org/3/"' in error.message
        assert len(web.asked) == count
        skip(11)


@pytest.mark.parametrize(
    ("name", "minutes", "rest"),
    [("duckduckgo", 15 + 59, 30), ("duckduckgo", 15 + 61, 15), ("tavily", 3, 2)],
)
async def test_only_duckduckgo_has_its_blocks_remembered_for_an_hour(
    web, skip, name, minutes, rest
):
    web.set("WEBTOOLS_PROVIDERS", name)
    answering = web.site.routes[f"/{name}"]
    web.site.add(f"/{name}", "", status=429)
    await web.failure()
    skip(minutes * 60)
    web.site.routes[f"/{name}"] = answering
    await web.search()
    web.site.add(f"/{name}", "", status=429)
    assert f"for {rest} minutes" in (await web.failure("more")).message
    assert (await web.search()).hits  # the cache still answers


async def spend_the_budget(web):
    for n in range(10):
        await web.search(f"early {n}", web.another())


async def test_past_ten_searches_in_ten_minutes_the_next_provider_is_preferred(web, skip):
    web.set("WEBTOOLS_PROVIDERS", "duckduckgo,tavily")
    answers = await asyncio.gather(*(web.search(f"q{n}") for n in range(13)))
    assert [answer.provider for answer in answers] == ["duckduckgo"] * 10 + ["tavily"] * 3
    skip(590)
    assert (await web.search("later", web.another())).provider == "tavily"
    skip(11)
    assert (await web.search("still later")).provider == "duckduckgo"


async def test_past_the_budget_a_failing_next_provider_does_not_fail_the_search(web):
    web.set("WEBTOOLS_PROVIDERS", "duckduckgo,tavily")
    web.site.add("/tavily", "", status=500)
    await spend_the_budget(web)
    assert (await web.search()).hits and web.asked[10:] == ["tavily", "duckduckgo"]


@pytest.mark.parametrize(("choice", "provider"), [(0, "exa"), (2, "duckduckgo")])
async def test_past_the_budget_a_person_is_offered_a_provider(web, choice, provider):
    await spend_the_budget(web)
    questions = []
    searcher = web.another(person(choice, questions))
    assert [(await web.search(text, searcher)).provider for text in "ab"] == [provider] * 2
    assert len(questions) == 1 and "10 searches in 10 minutes" in questions[0]
    assert web.asked[10:] == [provider] * 2


async def test_past_the_budget_with_no_other_provider_searches_slow_down(web):
    await spend_the_budget(web)
    web.set("WEBTOOLS_SEARCH_GAP", "3")
    said = []
    waiting = [
        asyncio.create_task(web.searcher.search(Query(text), load(), said.append)) for text in "abc"
    ]
    await asyncio.sleep(0)
    assert [int(text.split()[1]) for text in said] == pytest.approx([15, 30, 45], abs=2)
    assert "more go slowly" in (await web.failure("d")).message
    web.set("WEBTOOLS_SEARCH_GAP", "0")
    for task in waiting:
        task.cancel()
    await asyncio.wait(waiting)
    first, second = await web.search("e"), await web.search("f")
    assert "more go slowly" in first.notes[0] and "can add a keyless provider" in first.notes[0]
    assert second.hits and not second.notes and set(web.asked) == {"duckduckgo"}


@pytest.mark.parametrize(
    ("header", "rest"),
    [("20", "20 seconds"), ("9000", "3 hours"), ("9" * 400, "24 hours"), ("soon", "15 minutes")],
)
async def test_retry_after_sets_the_rest(web, header, rest):
    web.block(**{"Retry-After": header})
    assert f"for {rest}." in (await web.failure()).message


async def test_a_clock_set_back_does_not_prolong_a_wait(web, skip):
    web.set("WEBTOOLS_SEARCH_GAP", "20")
    web.block()
    await web.failure()
    skip(-86_400)
    web.site.add("/duckduckgo", results_page(HITS))
    assert (await asyncio.wait_for(web.search(), 10)).hits


async def test_searches_in_the_queue_are_not_sent_after_a_block(web):
    web.block()
    errors = await asyncio.gather(*(web.failure(f"q{n}") for n in range(9)))
    assert {error.kind for error in errors} == {"blocked"} and len(web.asked) == 1


async def test_a_long_queue_fails_at_once_and_a_cancelled_wait_frees_its_place(web):
    web.set("WEBTOOLS_SEARCH_GAP", "20")
    await web.search("first")
    said = []
    waiting = asyncio.create_task(web.searcher.search(Query("second"), load(), said.append))
    await asyncio.sleep(0)
    error = await web.failure("third")
    assert error.kind == "blocked" and "seconds, then search again" in error.message
    assert said[0].startswith("Waiting")
    web.set("WEBTOOLS_PROVIDERS", "duckduckgo,exa")
    assert (await web.search("third")).provider == "exa"
    waiting.cancel()
    await asyncio.wait([waiting])
    with pytest.raises(TimeoutError):  # waits its turn, and is not refused
        await asyncio.wait_for(web.search("fourth"), 0.05)
    assert web.asked == ["duckduckgo", "exa"]


async def test_the_place_of_a_killed_process_lapses(web, skip):
    limits = pace.Limits("key", gap=0, strict=True)
    other, ours = web.another().pace, web.searcher.pace
    other.turn(limits, "sent", past_budget=False)
    other.turn(limits, "waiting", past_budget=False)
    assert ours.turn(limits, "ours", past_budget=False).wait > 0
    skip(pace.LEASE + 1)
    assert ours.turn(limits, "ours", past_budget=False) == pace.Turn()


AGENT = """
import asyncio, contextlib, sys
from webtools import search
from webtools.base import errors, settings, store
from webtools.net.client import Client

async def main():
    client = Client()
    searcher = search.Searcher(client, store.Cache())
    for n in range(10):
        with contextlib.suppress(errors.WebError):
            print((await searcher.search(search.Query(f"{sys.argv[1]} {n}"), settings.load())).provider)
    await client.close()
asyncio.run(main())
"""  # noqa: E501


async def test_three_processes_share_one_pace_and_one_rest(web):
    arrivals = []

    def five_then_block(handler):
        arrivals.append(time.time())
        handler.reply(results_page(HITS) if len(arrivals) <= 5 else BLOCK_PAGE)

    web.site.routes["/duckduckgo"] = five_then_block
    web.set("WEBTOOLS_SEARCH_GAP", "0.15")
    web.set("WEBTOOLS_PROVIDERS", "duckduckgo,tavily")
    command = [sys.executable, "-c", AGENT]
    agents = [subprocess.Popen([*command, n], stdout=subprocess.PIPE, text=True) for n in "abc"]
    answered = sorted(line for agent in agents for line in agent.communicate()[0].split())
    assert answered == ["duckduckgo"] * 5 + ["tavily"] * 25
    assert len(arrivals) == 6
    assert min(later - earlier for earlier, later in pairwise(arrivals)) >= 0.15


@pytest.mark.parametrize("fault", ["damaged", "bad row", "locked", "no folder"])
async def test_a_state_file_that_cannot_be_used_loses_neither_search_nor_rest(web, fault):
    await web.search("first")
    path = web.searcher.pace.database.path
    other = sqlite3.connect(path, isolation_level=None)
    if fault == "locked":
        other.execute("BEGIN EXCLUSIVE")
    else:
        other.execute("""UPDATE paces SET state = '{"last": "x", "queue": 1}'""")
        other.close()
    if fault == "damaged":
        path.write_bytes(b"no database " * 500)
    if fault == "no folder":
        path.parent.rename(path.parent.with_name("moved"))
        path.parent.touch()
    assert (await web.search("second")).hits
    web.block()
    await asyncio.gather(web.failure("third"), web.failure("fourth"))
    assert "earlier search" in (await web.failure("fifth")).message
    assert len(web.asked) == 3
    other.close()


async def test_a_rest_in_a_locked_file_is_obeyed(web):
    web.block()
    await web.failure()
    other = sqlite3.connect(web.searcher.pace.database.path, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    assert "earlier search" in (await web.failure("more", web.another())).message
    other.close()


async def test_a_key_that_is_quoted_back_is_neither_shown_nor_stored(web, home):
    key = "tvly-0123456789abcdef"
    web.set("TAVILY_API_KEY", f"{key}\n")
    web.set("WEBTOOLS_PROVIDERS", "tavily")
    web.site.add("/tavily", json.dumps({"detail": {"error": f"Bad key {key}"}}), JSON, 401)
    message = (await web.failure()).message
    assert "Bad key [hidden]" in message and "check TAVILY_API_KEY" in message
    web.site.add("/tavily", TAVILY.replace('"C"', f'"{key}"'), JSON)
    assert (await web.search("private words")).hits[0].snippet == "[hidden]"
    assert web.site.requests[-1].headers["Authorization"] == f"Bearer {key}"
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"t.example" in stored
    assert key.encode() not in stored and b"private words" not in stored


async def test_a_new_key_is_not_held_to_the_keyless_rest(web):
    web.set("WEBTOOLS_PROVIDERS", "exa")
    web.site.add("/exa", "", status=429, headers={"Retry-After": "40000"})
    await web.failure()
    web.site.add("/exa", EXA, JSON)
    web.set("EXA_API_KEY", "exa-0123456789")
    assert (await web.search()).hits
    assert web.site.requests[-1].headers["x-api-key"] == "exa-0123456789"


def person(choice, questions):
    async def ask(question, choices):
        questions.append(question)
        await asyncio.sleep(0.05)
        return None if choice is None else choices[choice]

    return ask


@pytest.mark.parametrize(
    ("choice", "decision"), [(0, "session"), (1, "always"), (2, "no"), (None, "no")]
)
async def test_consent_is_asked_once_and_obeyed(web, choice, decision):
    questions = []
    searcher = web.another(person(choice, questions))
    web.block()
    searches = (web.search(f"q{n}", searcher) for n in range(3))
    outcomes = await asyncio.gather(*searches, return_exceptions=True)
    outcomes += await asyncio.gather(web.search("later", searcher), return_exceptions=True)
    assert len(questions) == 1 and "Exa" in questions[0] and searcher.consent == decision
    if decision == "no":
        assert [error.kind for error in outcomes] == ["blocked"] * 4 and "exa" not in web.asked
    else:
        assert [answer.provider for answer in outcomes] == ["exa"] * 4
    assert load().providers == ("duckduckgo", "exa")[: 1 + (decision == "always")]
    if decision == "always":  # taking it out of the file takes it back
        config_path().unlink()
        assert (await web.failure("again", searcher)).kind == "blocked"


async def test_only_a_block_raises_the_question(web):
    questions = []
    web.site.add("/duckduckgo", "", status=500)
    await web.failure("words", web.another(person(0, questions)))
    assert not questions


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_always_keeps_a_linked_file_its_mode_and_its_encoding(web, home, encoding):
    real = home / "dotfiles.toml"
    real.write_text('# für mich\nregion = "de-DE"', encoding)
    real.chmod(0o640)
    config_path().parent.mkdir(parents=True)
    config_path().symlink_to(real)
    web.block()
    await web.search("words", web.another(person(1, [])))
    expected = '# für mich\nregion = "de-DE"\nproviders = ["duckduckgo", "exa"]\n'
    assert real.read_bytes() == expected.encode(encoding)
    assert config_path().is_symlink() and real.stat().st_mode & 0o777 == 0o640


async def test_always_says_when_it_cannot_last(web):
    web.block()
    web.set("WEBTOOLS_PROVIDERS", "duckduckgo")
    searcher = web.another(person(1, []))
    assert "WEBTOOLS_PROVIDERS overrides" in (await web.search("a", searcher)).notes[1]
    assert (await web.search("b", searcher)).provider == "exa"

    async def break_the_file(question, choices):
        write_settings(b"providers = [")
        return choices[1]

    assert "this session only" in (await web.search("c", web.another(break_the_file))).notes[1]
    assert config_path().read_bytes() == b"providers = ["
