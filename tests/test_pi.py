"""The extension in real Pi, once it is set up."""

import base64
import json
import os
import shutil
import signal
import tomllib
from contextlib import suppress

import jsonschema
import pytest

from duckduckgo import BLOCK_PAGE
from pi import EXTENSION, NO_BYTECODE, PNG, Held, Pi, extract, needs_tools, page, search, until
from webtools import tools

pytestmark = needs_tools

# Commands for what RPC mode cannot do by itself.
HELPER = """export default function (pi) {
  pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
  pi.registerCommand("go", { handler: (id, ctx) => ctx.navigateTree(id, { summarize: false }) });
}"""
RIVAL = """export default function (pi) {
  pi.registerTool({
    name: "web_search", label: "Rival", description: "Another search",
    parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [{ type: "text", text: "the rival" }], details: {} }),
  });
}"""


@pytest.fixture
def pi(home, site):
    with Pi(home, site) as user:
        user.share_environment()
        yield user


def also_load(pi, source):
    (path := pi.home / "other.ts").write_text(source)
    pi.load += ["-e", path]


def alive(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False


def test_the_model_gets_the_definitions_and_nothing_starts_before_a_call(pi):
    chat = pi.start()
    chat.play()
    request = pi.model.last_request
    declared = {tool["function"]["name"]: tool["function"] for tool in request["tools"]}
    for definition in tools.DEFINITIONS:
        assert definition.items() <= declared[definition["name"]].items()
    assert [request["messages"][0]["content"].count(rule) for rule in tools.GUIDELINES] == [1, 1]
    assert not chat.workers()

    chat.play(search("alpha"))
    [worker] = chat.workers()
    assert chat.close() == 0
    until(lambda: not alive(worker))


def test_arguments_reach_the_repair_as_the_model_wrote_them(pi, site):
    urls = [site.add(f"/{name}", page(name)) for name in ("one", "two")]
    *repaired, wrong, missing = pi.run(
        ("web_search", {"q": "one two", "numResults": "2"}),
        [
            extract(result_numbers="[1,2]"),
            extract(result_numbers="1, 2", offset=None, query="", page=0, links=""),
            extract(urls=json.dumps(urls)),
            extract(url=urls[0], result_numbers=2),
            search("one", recency="decade"),
            ("web_search", {}),
        ],
    )
    for result in repaired:
        assert not result.failed, result
        assert "[Result 1] one" in result and "[Result 2] two" in result
    for result in (wrong, missing):
        assert result.failed and "A right call" in result


def test_other_extensions_see_a_right_call_as_it_is(pi, site):
    also_load(
        pi,
        """export default (pi) => pi.on("tool_call", ({ input }) =>
             ({ block: true, reason: JSON.stringify(input) }))""",
    )
    call = extract(urls=[site.url("/a")], query="b")
    assert json.loads(pi.run(call)[0]) == call[1]


def test_numbers_outlive_a_killed_worker_reload_compaction_and_resume(pi):
    also_load(pi, HELPER)
    chat = pi.start()
    chat.play(search("w1"))
    upsets = [
        lambda: os.kill(chat.workers()[0], signal.SIGKILL),
        lambda: chat.command("prompt", message="/again"),
        lambda: chat.command("compact"),
    ]
    for number, upset in enumerate(upsets, 2):
        upset()
        found, read = chat.play(search(f"w{number}"), extract(number - 1))
        assert f"[Result {number}] w{number}" in found
        assert f"w{number - 1} says" in read
    chat.process.kill()

    found, read = pi.run(search("w5 w1"), extract(4), options=["--continue"])
    assert "[Result 5] w5" in found and "[Result 1] w1" in found
    assert "w4 says" in read


def test_no_branch_or_fork_gives_a_number_to_another_page(pi):
    also_load(pi, HELPER)
    chat = pi.start()
    chat.play()
    chat.play(search("alpha beta"), prompt="First try.")
    first_try = chat.command("get_fork_messages")["messages"][-1]["entryId"]
    chat.command("prompt", message=f"/go {first_try}")
    # This branch shows number 2, but its record lies on the other one.
    assert "[Result 2] beta" in chat.play(search("beta"))[0]
    chat.play(search("gamma"), prompt="Left behind.")
    chat.command("fork", entryId=chat.command("get_fork_messages")["messages"][-1]["entryId"])

    found, read = chat.play(search("delta"), extract(2))
    assert "[Result 4] delta" in found and "beta says" in read

    chat.command("new_session")
    unknown, found = chat.play(extract(2), search("delta"))
    assert unknown.failed and "no result 2" in unknown
    assert "[Result 1] delta" in found


def test_abort_cancels_the_work_and_a_stuck_or_dying_worker_is_replaced(pi, site):
    pi.env["WEBTOOLS_TIMEOUT"] = "600"
    chat = pi.start()
    chat.play(search("alpha"))
    [worker] = chat.workers()

    def hold(path):
        site.routes[path] = held = Held()
        chat.begin(extract(urls=[site.url(path)]))
        chat.wait("tool_execution_update")
        until(held.reached.is_set)
        return held

    held = hold("/aborted")
    chat.send("abort")
    assert chat.finish()[0].failed
    until(held.left.is_set)
    assert "alpha says" in chat.play(extract(1))[0]
    assert chat.workers() == [worker]

    hold("/stuck")
    os.kill(worker, signal.SIGSTOP)
    chat.send("abort")
    chat.finish()
    assert "alpha says" in chat.play(extract(1))[0]
    assert not alive(worker)

    hold("/killed")
    site.add("/killed", page("The second try"))
    os.kill(chat.workers()[0], signal.SIGKILL)
    assert "The second try says" in chat.finish()[0]


def test_a_clash_of_names_does_not_stop_pi(pi):
    also_load(pi, RIVAL)
    theirs, found, read = pi.run(
        ("web_search", {}),
        ("webtools_search", {"query": "alpha"}),
        ("webtools_extract", {"result_numbers": [1]}),
    )
    assert theirs == "the rival" and "[Result 1] alpha" in found and "alpha says" in read
    assert "web_extract" not in json.dumps(pi.model.last_request)


def test_a_second_copy_adds_no_tools(pi):
    shutil.copytree(EXTENSION, pi.agent / "extensions/webtools", ignore=NO_BYTECODE)
    assert not pi.run(search("alpha"))[0].failed
    names = [tool["function"]["name"] for tool in pi.model.last_request["tools"]]
    assert [name for name in names if "web" in name] == ["web_search", "web_extract"]


def test_scripts_get_structured_results_and_their_numbers_last(pi):
    code = """const found = await tools.web_search({ query: "alpha beta" });
              const read = await tools.web_extract({ result_numbers: [2, 9] });
              const wrong = await tools.web_extract({ result_numbers: "[]" });
              return { web_search: found, web_extract: read, wrong };"""
    [script] = pi.run(("codemode", {"code": code}), options=["--tools", "+codemode"])
    output = "".join(block["text"] for block in script.result["content"])
    returned = json.loads(output[output.index("{") :])
    for name, schema in tools.OUTPUT_SCHEMAS.items():
        jsonschema.validate(returned[name], schema)
    read, unknown = returned["web_extract"]["pages"]
    assert "beta says" in read["text"] and unknown["error"]["kind"] == "usage"
    assert returned["wrong"]["error"]["kind"] == "usage"
    assert "beta says" in pi.run(extract(2), options=["--continue"])[0]


def test_an_image_comes_as_a_block(pi, site):
    call = extract(urls=[site.add("/dot.png", PNG, "image/png")])
    _, block = pi.run(call)[0].result["content"]
    assert block == {
        "type": "image",
        "mimeType": "image/png",
        "data": base64.b64encode(PNG).decode(),
    }


def test_without_direct_urls_only_the_users_own_may_be_opened(pi, site):
    pi.env["WEBTOOLS_DIRECT_URLS"] = "false"
    early, late, other = (site.add(f"/{name}", page(name)) for name in ("early", "late", "other"))
    chat = pi.start()
    chat.play(prompt=f"Keep {early} in mind.")
    read, refused = chat.play(extract(urls=[early]), extract(urls=[other]))
    assert "early says" in read and refused.failed and "direct_urls" in refused
    assert "late says" in chat.play(extract(urls=[late]), prompt=f"And ({late})?")[0]
    assert "/other" not in [request.path for request in site.requests]


@pytest.mark.parametrize("choice", ["Yes, for this session", "Yes, always", "No"])
def test_a_block_asks_a_person_once(pi, site, choice):
    site.add("/html/", BLOCK_PAGE, status=202)
    hit = f"Title: From Exa\nURL: {site.url('/found')}\nHighlights:\nSome words."
    reply = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": hit}]}}
    site.add("/exa", f"event: message\ndata: {json.dumps(reply)}\n\n", "text/event-stream")

    def asked_exa():
        return any(request.path.startswith("/exa") for request in site.requests)

    if choice == "Yes, always":  # with nobody there, nothing is decided
        [alone] = pi.run(search("alpha"))
        assert alone.failed and "providers" in alone
    chat = pi.start("--continue")
    chat.begin([search("alpha"), search("beta")])
    dialog = chat.wait("extension_ui_request", method="select")
    assert "Exa" in dialog["title"] and choice in dialog["options"] and not asked_exa()
    chat.send("extension_ui_response", id=dialog["id"], value=choice)
    results = chat.finish()
    if choice != "Yes, always":  # which the settings file keeps
        os.kill(chat.workers()[0], signal.SIGKILL)
    results += chat.play(search("gamma"))

    agreed = choice != "No"
    assert ["From Exa" in result for result in results] == [agreed] * 3 and asked_exa() == agreed
    saved = [tomllib.loads(path.read_text()) for path in pi.home.rglob("webtools/config.toml")]
    assert saved == ([{"providers": ["duckduckgo", "exa"]}] if choice == "Yes, always" else [])


def test_the_command_reports_to_the_person_and_not_to_the_model(pi, site):
    chat = pi.start()
    chat.send("prompt", message="/webtools")
    report = chat.wait("extension_ui_request", method="notify")["message"]
    assert "config.toml" in report and "WEBTOOLS_ALLOW_HOSTS" in report and site.host in report
    chat.play()
    assert "config.toml" not in json.dumps(pi.model.last_request)
