"""The one question about a second provider or the browser, put through MCP's elicitation."""

import os
import sys
import tomllib

import pytest
from mcp import Client, StdioServerParameters, types

from duckduckgo import BLOCK_PAGE
from pi import SHELL, dummy_browser, extract, loopback_settings, search
from searching import EXA, JSON

pytestmark = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture
def env(site):
    variables = os.environ | loopback_settings(site)
    site.add("/html/", BLOCK_PAGE, status=202)
    site.add("/exa", EXA, JSON)
    return variables


def connect(env, mode, person=None):
    command = StdioServerParameters(command=sys.executable, args=["-m", "webtools", "mcp"], env=env)
    return Client(command, mode=mode, elicitation_callback=person)


class Person:
    def __init__(self, choice):
        self.choice, self.questions = choice, []

    async def __call__(self, context, form):
        self.questions.append(form.message)
        assert self.choice in form.requested_schema["properties"]["choice"]["enum"]
        return types.ElicitResult(action="accept", content={"choice": self.choice})


def asked_exa(site):
    return any(request.path.startswith("/exa") for request in site.requests)


def saved_settings(home):
    return [tomllib.loads(path.read_text()) for path in home.rglob("config.toml")]


@pytest.mark.parametrize("choice", ["Yes, for this session", "Yes, always"])
async def test_a_yes_sends_queries_to_the_second_provider(env, home, mode, choice):
    person = Person(choice)
    async with connect(env, mode, person) as client:
        for word in ("alpha", "beta"):
            assert "From Exa" in (await client.call_tool(*search(word))).content[0].text
    [question] = person.questions
    assert "Exa" in question
    saved = [{"providers": ["duckduckgo", "exa"]}] if choice == "Yes, always" else []
    assert saved_settings(home) == saved


async def test_a_no_is_kept_for_each_question(env, site, home, mode):
    person, started = Person("No"), dummy_browser(home / "bin")
    async with connect(env | {"PATH": str(home / "bin")}, mode, person) as client:
        for word in ("alpha", "beta"):
            assert (await client.call_tool(*search(word))).is_error
            assert (await client.call_tool(*extract(url=site.add(f"/{word}", SHELL)))).is_error
    provider, browser = person.questions
    assert "Exa" in provider and "scripts" in browser
    assert not asked_exa(site) and not started.exists() and not saved_settings(home)


async def test_a_client_that_cannot_ask_is_told_of_the_setting(env, site, mode):
    async with connect(env, mode) as client:
        result = await client.call_tool(*search("alpha"))
    assert result.is_error and "providers" in result.content[0].text and not asked_exa(site)
