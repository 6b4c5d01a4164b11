"""What to send in another way when a server rejects it.

Names of models expire, so no table of them is kept. The server's own message decides, and a
workaround is kept only once a request has succeeded with it.
"""

import re
from collections.abc import Callable, Collection
from enum import Enum
from typing import Any

from ..base import Request
from ..settings import ModelSettings


class Workaround(Enum):
    """The value is the warning, after the model's name."""

    SCHEMA_IN_PROMPT = "rejects JSON schemas, so they go in the prompt"
    NO_FORCED_TOOL = "cannot be made to call a tool, so must_use_tool has no effect"
    THINK_BETWEEN_TOOLS = "cannot turn thinking off, so it thinks only between tool calls"
    THINK_LITTLE = "cannot turn thinking off, so it thinks at low effort"
    MAX_COMPLETION_TOKENS = "rejects max_tokens, so max_completion_tokens is sent"
    NO_DEFAULT_CAP = ""
    """This one is for a single request, whose prompt may have left no room for the cap."""


def _thinking_is_off(settings: ModelSettings) -> bool:
    budget = settings.thinking_budget
    return budget == 0 or (not budget and settings.reasoning_effort == "none")


# In the order in which they are tried: what the server's message says, and when it can help.
_RULES: dict[Workaround, tuple[str, Callable[[Request, ModelSettings], Any]]] = {
    Workaround.SCHEMA_IN_PROMPT: (
        r"response[_ ](format|mime)|json[_ ]?schema|(output_config|text)\.format"
        r"|output_config: extra|structured[_ ]output|grammar",
        lambda request, settings: request.schema is not None,
    ),
    Workaround.NO_FORCED_TOOL: (
        r"tool[_ ]choice|forced? tool",
        lambda request, settings: request.must_call,
    ),
    Workaround.THINK_BETWEEN_TOOLS: ("thinking", lambda _, settings: _thinking_is_off(settings)),
    Workaround.THINK_LITTLE: ("thinking", lambda _, settings: _thinking_is_off(settings)),
    Workaround.MAX_COMPLETION_TOKENS: (
        r"use .?max_completion_tokens",
        lambda request, settings: settings.provider == "openai",
    ),
    Workaround.NO_DEFAULT_CAP: (
        r"max(_\w+)?_tokens|context (length|window)|maximum (model|allowed) length",
        lambda request, settings: settings.max_tokens is None,
    ),
}


def next_workaround(
    message: str, request: Request, settings: ModelSettings, tried: Collection[Workaround]
) -> Workaround | None:
    for workaround, (pattern, can_help) in _RULES.items():
        if workaround not in tried and can_help(request, settings):
            if re.search(pattern, message, re.IGNORECASE):
                return workaround
    return None


def claude_thinking(
    settings: ModelSettings, using: Collection[Workaround]
) -> dict[str, Any] | None:
    """Anthropic's `thinking` field for a budget, or for as little thinking as the model allows."""
    if budget := settings.thinking_budget:
        return {"type": "enabled", "budget_tokens": budget}
    if not _thinking_is_off(settings) or Workaround.THINK_LITTLE in using:
        return None
    return {"type": "between_tools" if Workaround.THINK_BETWEEN_TOOLS in using else "disabled"}
