"""The MCP server, on standard input and output."""

import asyncio
import base64
import signal
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from webtools import Session, __version__, tools
from webtools.base.errors import broken_installation
from webtools.frontends import elicitation
from webtools.net.client import Client
from webtools.numbers import SharedNumbers
from webtools.results import Pages

# No output schema: some clients would show the model the JSON in place of the framed text.
TOOLS = [
    types.Tool(
        name=tool["name"],
        description=tool["description"],
        input_schema=tool["parameters"],
        annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=True),
    )
    for tool in tools.DEFINITIONS
]


async def _list_tools(context: ServerRequestContext[Session], _: Any) -> types.ListToolsResult:
    # Clients list the tools long before their first call. The delay lets this reply leave first.
    asyncio.get_running_loop().call_later(0.05, context.lifespan_context.warm_up)
    return types.ListToolsResult(tools=TOOLS)


async def _call_tool(
    context: ServerRequestContext[Session], call: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    if call.name not in (names := [tool.name for tool in TOOLS]):
        message = f"There is no tool {call.name!r}. The tools are {' and '.join(names)}."
        raise MCPError(types.INVALID_PARAMS, message)
    elicitation.current.set((context, call))
    reports: list[asyncio.Task[None]] = []
    async with asyncio.TaskGroup() as group:

        def progress(text: str) -> None:
            report = context.session.report_progress(len(reports) + 1, message=text)
            reports.append(group.create_task(report))

        try:
            session = context.lifespan_context
            result = await tools.call(session, call.name, call.arguments or {}, progress)
        except elicitation.InputRequired as question:
            return question.result
        except ImportError as error:
            result = Pages(error=broken_installation(error))
    images = [
        types.ImageContent(mime_type=image.media_type, data=base64.b64encode(image.data).decode())
        for image in result.images
    ]
    return types.CallToolResult(
        content=[types.TextContent(text=str(result)), *images], is_error=result.failed
    )


async def _serve() -> None:
    server = Server(
        "webtools",
        version=__version__,
        instructions="\n".join(tools.GUIDELINES),
        lifespan=lambda _: Session(
            numbers=SharedNumbers(own_only=True), ask=elicitation.ask, images=True
        ),
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def serve() -> None:
    """Serve until the client closes standard input."""
    # The SDK reads in a thread that no exception ends, so Ctrl-C would wait for one more line.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Client.owns_process = True
    asyncio.run(_serve())
