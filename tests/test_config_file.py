"""Changing one setting in the user's file, and the question that leads to it."""

import asyncio
import codecs
import random
import tomllib

import pytest

from searching import write_settings
from webtools.base import config_file
from webtools.base.consent import Consent
from webtools.base.settings import config_path, load

OTHER_LINES = [
    '# providers = ["brave"], browser = "off',
    'deny_hosts = ["a.b"]',
    "region = 'de-DE' # 'x' = '",
    'ca_file = "browser = off"',
    "",
]


def files_with(forms):
    chance = random.Random(1)
    for _ in range(150):
        lines = [*chance.sample(OTHER_LINES, chance.randrange(6)), chance.choice(forms)]
        chance.shuffle(lines)
        yield "\n".join(lines).replace("\n", chance.choice(["\n", "\r\n"]))


def values(text):
    return {name.lower(): value for name, value in tomllib.loads(text).items()}


def test_adding_to_a_list_only_ever_inserts():
    forms = [
        "",
        'providers = ""',
        "Providers='duckduckgo' # \"mine\"",
        'PROVIDERS = ["duckduckgo"]',
        '"providers" = ["duckduckgo"]',
        'providers = [\n  "duckduckgo", # ["first"]\n  # "brave",\n]',
        'providers = """duckduckgo"""',
    ]
    for text in files_with(forms):
        edited = config_file.with_item(text, "providers", "exa", ["duckduckgo"])
        remaining = iter(edited)
        assert all(character in remaining for character in text)
        providers = values(edited)["providers"]
        assert providers in (["duckduckgo", "exa"], "duckduckgo,exa")
        assert values(edited) == values(text) | {"providers": providers}
        assert config_file.with_item(edited, "providers", "exa", ["duckduckgo"]) == edited


@pytest.mark.parametrize("old", ['"no"', "'no'", '"""no"""', "'''no'''", "false", r'"a\" #b"'])
def test_setting_a_value_changes_nothing_else(old):
    for text in files_with([f"browser = {old}", f"  'BROWSER'={old}# mine"]):
        assert config_file.with_value(text, "browser", "auto") == text.replace(old, '"auto"')


def answering(choice, questions):
    async def ask(question, choices):
        questions.append(question)
        await asyncio.sleep(0)
        return choice

    return ask


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
async def test_always_is_asked_once_and_saved_whatever_the_letter_case(mark, encoding):
    write_settings(mark + 'PROVIDERS = ["duckduckgo"] # für mich'.encode(encoding))
    questions = []
    for setting, value in ("providers", "exa"), ("browser", "auto"):
        consent = Consent(answering("Yes, always", questions), setting, value)
        assert await asyncio.gather(*(consent.seek("May I?", load()) for _ in "ab")) == [[], []]
        assert consent.given and consent.decision == "always"
    assert len(questions) == 2 and str(config_path()) in questions[0]
    expected = 'PROVIDERS = ["duckduckgo", "exa"] # für mich\nbrowser = "auto"\n'
    assert config_path().read_bytes() == mark + expected.encode(encoding)
    assert (load().providers, load().browser) == (("duckduckgo", "exa"), "auto")


async def test_with_nobody_to_ask_nothing_is_decided():
    consent = Consent(None, "browser", "auto")
    assert await consent.seek("May I?", load()) == []
    assert not consent.given and not consent.decision
