"""Putting a question to the person behind an MCP client, where the client can."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext

_KEY = "choice"  # a call asks one question at most

# The call that is being served.
current: ContextVar[tuple[ServerRequestContext[Any], types.CallToolRequestParams]]
current = ContextVar("current")


class InputRequired(Exception):
    """From protocol 2026-07-28 on, a call ends with its question, and returns with the answer."""

    def __init__(self, form: types.ElicitRequestFormParams) -> None:
        request = types.ElicitRequest(params=form)
        self.result = types.InputRequiredResult(input_requests={_KEY: request})


async def ask(question: str, choices: Sequence[str]) -> str | None:
    context, call = current.get()
    forms = types.ElicitationCapability(form=types.FormElicitationCapability())
    if not context.session.check_client_capability(types.ClientCapabilities(elicitation=forms)):
        return None
    field = {"type": "string", "title": "Your choice", "enum": list(choices)}
    schema = {"type": "object", "properties": {_KEY: field}, "required": [_KEY]}
    answer = (call.input_responses or {}).get(_KEY)
    if answer is None and not context.session.can_send_request:
        raise InputRequired(
            types.ElicitRequestFormParams(message=question, requested_schema=schema)
        )
    if answer is None:
        try:
            answer = await context.session.elicit_form(question, schema, context.request_id)
        except MCPError:
            return None
    if isinstance(answer, types.ElicitResult) and answer.action == "accept":
        return str((answer.content or {}).get(_KEY))
    return None
