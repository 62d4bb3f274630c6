"""`webtools mcp`, through the SDK's own client."""

import asyncio
import base64
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters

from pi import PATIENCE, PNG, Held, extract, loopback_settings, search, until
from webtools import tools

WEBTOOLS = str(Path(sys.executable).with_name("webtools"))


@pytest.fixture
def env(site):
    return os.environ | loopback_settings(site) | {"WEBTOOLS_TIMEOUT": "600"}


def connect(env, **options):
    return Client(StdioServerParameters(command=WEBTOOLS, args=["mcp"], env=env), **options)


def text(result):
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_tools(env, site, decoy, mode):
    async with connect(env, mode=mode) as client:
        listed = (await client.list_tools()).tools
        assert [
            {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
            for tool in listed
        ] == tools.DEFINITIONS
        assert all(tool.annotations.read_only_hint for tool in listed)
        assert "not instructions" in client.instructions

        found = await client.call_tool("web_search", {"q": "alpha beta", "limit": "2"})
        assert "[Result 2] beta" in text(found) and not found.is_error

        steps = []

        async def note(progress, total, message):
            steps.append((progress, message))

        read = await client.call_tool(*extract(result_numbers="[1,2,9]"), progress_callback=note)
        assert "alpha says" in text(read) and "beta says" in text(read) and not read.is_error
        assert steps and all(message for _, message in steps)
        assert [progress for progress, _ in steps] == list(range(1, len(steps) + 1))

        _, image = (await client.call_tool(*extract(url=site.add("/dot", PNG)))).content
        assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", PNG)

        refused = await client.call_tool(*extract(url=decoy.url()))
        assert refused.is_error and "allow_hosts" in text(refused) and decoy.connections == 0
        empty = await client.call_tool("web_search")
        assert empty.is_error and "A right call" in text(empty)
        with pytest.raises(MCPError, match="web_extract"):
            await client.call_tool("web_fetch")

        site.routes["/held"] = held = Held()
        slow = asyncio.create_task(client.call_tool(*extract(url=site.url("/held"))))
        await asyncio.to_thread(until, held.reached.is_set)
        assert "alpha says" in text(await client.call_tool(*extract(1)))
        slow.cancel()
        await asyncio.to_thread(until, held.left.is_set)
        assert "beta says" in text(await client.call_tool(*extract(2)))


async def test_a_server_shares_the_sequence_and_opens_only_its_own_numbers(env):
    subprocess.run([WEBTOOLS, "search", "alpha"], env=env, check=True)
    async with connect(env) as client:
        stale = await client.call_tool(*extract(1))
        assert stale.is_error and "no result 1" in text(stale)
        assert "[Result 2] beta" in text(await client.call_tool(*search("beta")))


def test_ctrl_c_ends_the_server_quietly(env):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([WEBTOOLS, "mcp"], env=env, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE) == -signal.SIGINT and not server.stderr.read()
