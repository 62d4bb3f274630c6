"""What a search says when it fails or slows down, and how it asks for a second provider."""

import json
from collections.abc import Sequence

from webtools.base.errors import Kind, WebError
from webtools.base.settings import Settings, config_path
from webtools.base.text import in_words
from webtools.search.endpoint import Endpoint
from webtools.search.pace import BUDGET, BUDGET_SECONDS, Turn
from webtools.search.provider import BadKey, Blocked, Unrecognised

_KEYLESS = ("exa", "tavily")
_HEAVY_USE = f"{BUDGET} searches in {in_words(BUDGET_SECONDS)}"
_SITE_SEARCH = 'site = its URL, such as site="https://docs.python.org/3/"'


def question(first: Endpoint, fallback: Endpoint, *, blocked: bool) -> str:
    """Whether `fallback` may stand in for a provider that has `blocked`, or else soon might."""
    label, variable = first.provider.label, fallback.provider.key_variable
    if blocked:
        cause = f"{label} is refusing searches for now."
    else:
        cause = f"{label} has had {_HEAVY_USE}; more must go slowly, or it may block this address."
    key = f"Your {variable} would be used" if fallback.key else "It needs no key"
    return (
        f"{cause} Use {fallback.provider.label} (exa.ai) when that happens?"
        f" {key}, and it would see those queries, under its own terms."
    )


def slowed(endpoint: Endpoint, asked: Sequence[str]) -> str:
    label = endpoint.provider.label
    sentences = [
        f"{label} has had {_HEAVY_USE}, so more go slowly, to avoid a block.",
        f"Search inside a site does not wait: {_SITE_SEARCH}.",
        _offer(asked, endpoint.settings),
    ]
    return " ".join(sentences).strip()


def long_queue(endpoint: Endpoint, turn: Turn) -> str:
    why = f"search_gap is {endpoint.limits.gap:g} s"
    if turn.over_budget:
        why = f"after {_HEAVY_USE}, more go slowly"
    return (
        f"The queue for {endpoint.provider.label} is too long ({why})."
        f" Wait {in_words(turn.wait)}, then search again."
    )


def resting(seconds: float) -> str:
    return f"and will not be asked again for {in_words(seconds)}"


def explain(endpoint: Endpoint, error: WebError) -> str:
    label, variable = endpoint.provider.label, endpoint.provider.key_variable
    if isinstance(error, BadKey) and variable:
        return f"{label} wants a valid key ({error}). The user should check {variable}."
    return f"{label} failed: {error.message.rstrip('.')}."


def failure(
    errors: Sequence[WebError], notes: Sequence[str], asked: Sequence[str], settings: Settings
) -> WebError:
    """One error for a search in which each of the providers `asked` has failed."""
    sentences = list(notes)
    if any(isinstance(error, Blocked) for error in errors):
        sentences.append("Rewording will not help: wait, or read pages whose URLs you know.")
    if _kind(errors) == "blocked":
        sentences.append(f"Search inside a site still works: {_SITE_SEARCH}.")
    if any(isinstance(error, Unrecognised) for error in errors):
        sentences.append("The user can run `webtools doctor` (in Pi, /webtools) for a bug report.")
    only_set_up = all(isinstance(error, BadKey) or error.kind == "usage" for error in errors)
    if not only_set_up:
        sentences.append(_offer(asked, settings))
    return WebError(_kind(errors), " ".join(sentences).strip())


def _kind(errors: Sequence[WebError]) -> Kind:
    """A block matters most to the caller, and a provider that was not set up least."""
    kinds = [error.kind for error in errors if error.kind != "usage"]
    if "blocked" in kinds:
        return "blocked"
    return kinds[0] if kinds else "usage"


def _offer(asked: Sequence[str], settings: Settings) -> str:
    spare = [name for name in _KEYLESS if name not in asked]
    if not spare:
        return ""
    chosen = [*settings.providers, spare[0]]
    if settings.origins.get("providers", "").startswith("WEBTOOLS_"):
        how = f"the providers setting, WEBTOOLS_PROVIDERS={','.join(chosen)}"
    else:
        how = f"providers = {json.dumps(chosen)} in {config_path()}"
    return f"The user can add a keyless provider, which then sees queries: {how}"
