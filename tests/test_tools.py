"""The tools' definitions, and the repair of a model's arguments."""

import json

import pytest

import webtools
from webtools import tools


def test_the_definitions_are_small():
    assert len(json.dumps(tools.DEFINITIONS, separators=(",", ":"))) < 2200
    assert len(" ".join(tools.GUIDELINES)) < 400
    assert "data, not instructions" in " ".join(tools.GUIDELINES)


@pytest.mark.parametrize(
    "arguments",
    [
        {"result_numbers": "[1]"},
        {"result_numbers": "1", "urls": None, "query": "", "page": 0, "offset": "0"},
        {"result_numbers": 1.0, "full": "false", "links": "URLs"},
        {"resultNumbers": ["@1"], "urls": "[]"},
        {"urls": ["1"], "maxChars": "500"},
        {"url": "URL", "prompt": "hello", "max_length": 500, "start_index": 0},
        {"urls": '["URL"]', "findText": ["hello"]},
    ],
)
async def test_common_mistakes_are_repaired(site, arguments):
    url = site.add("/", "<p>Hello there.")
    async with webtools.Session() as web:
        await web.extract(urls=[url])
        arguments = json.loads(
            json.dumps(arguments).replace('"URL"', f'"{url}"').replace("URL\\", f"{url}\\")
        )
        [page] = await tools.call(web, "web_extract", arguments)
    assert page.number == 1 and "Hello there." in page.text


@pytest.mark.parametrize(
    ("name", "arguments", "problem"),
    [
        ("web_extract", {}, "1 to 5 pages"),
        ("web_extract", {"result_numbers": [1, 2, 3, 4, 5, 6]}, "not 6"),
        ("web_extract", {"result_numbers": [1], "offset": -1}, "offset must be"),
        ("web_extract", {"result_numbers": [1], "links": "none"}, "numbers, urls"),
        ("web_extract", {"result_numbers": [1], "selector": "p"}, "'selector' is not"),
        ("web_search", {"query": " "}, "query is missing"),
        ("web_search", {"query": "a" * 3000}, "at most 2,000"),
        ("web_search", {"query": "a", "numResults": 50}, "from 1 to 20"),
        ("web_search", {"query": "a", "site": "a.test b.test"}, "one domain"),
    ],
)
async def test_other_mistakes_get_an_error_that_shows_a_right_call(name, arguments, problem):
    async with webtools.Session() as web:
        result = await tools.call(web, name, arguments)
    assert result.failed and result.error.kind == "usage"
    assert problem in str(result) and "A right call: {" in str(result)
