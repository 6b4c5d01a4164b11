"""A rollout's prompt and completion as a trainer has them, written anew from its turns."""

import json
from itertools import zip_longest
from typing import Any

from ...parsers import Rollout, ToolCall, Turn

Messages = list[dict[str, Any]]

_HEADER = "\nassistant\n"


def form_of(rollout: Rollout) -> str | None:
    """`messages` or `text`, or None if all its turns were written after it was read."""
    if any(turn.message is not None for turn in rollout.turns):
        return "messages"
    # For a prompt of messages, TRL gives the completion as messages too.
    if [message.role for message in rollout.prompt] not in ([], ["user"]) and not rollout.family:
        return "messages"
    return "text" if rollout.provenance_unknown or any(t.span for t in rollout.turns) else None


def prompt_as(form: str, rollout: Rollout) -> str | Messages:
    if form == "text":
        return "\n\n".join(message.text for message in rollout.prompt)
    return [{"role": message.role, "content": message.text} for message in rollout.prompt]


def completion_as(form: str, rollout: Rollout) -> str | Messages:
    if form == "text":
        return as_text(rollout)
    if form_of(rollout) == "text" or any(turn.span for turn in rollout.turns) or not rollout.turns:
        return [{"role": "assistant", "content": as_text(rollout)}]
    return [message for turn in rollout.turns for message in _messages(turn)]


def as_text(rollout: Rollout) -> str:
    pairs = zip_longest(rollout.turns, rollout.turns[1:])
    return "".join(_written(turn) + _between(turn, following) for turn, following in pairs)


def _written(turn: Turn) -> str:
    """All that the policy wrote, with what came in fields of its own put back in the usual tags."""
    thought = f"<think>{turn.thinking}</think>\n" if turn.thinking_apart else ""
    calls = (json.dumps(_function(call), ensure_ascii=False, default=str) for call in _apart(turn))
    return thought + turn.raw + "".join(f"<tool_call>\n{call}\n</tool_call>" for call in calls)


def _between(turn: Turn, following: Turn | None) -> str:
    """Reading keeps what the environment said, but not its layout, so this is the usual one."""
    results = [result.text for result in turn.results if result.trusted]
    if results and "<search>" in turn.raw:
        return "".join(f"<information>{text}</information>\n" for text in results)
    said = [f"<tool_response>\n{text}\n</tool_response>" for text in results]
    if said := said + ([] if turn.reply is None else [turn.reply]):
        opening = "" if turn.raw.endswith("\nuser\n") else "\nuser\n"
        return opening + "\n".join(said) + (_HEADER if following else "")
    if following is None or (turn.span and following.span and turn.span[1] >= following.span[0]):
        return ""
    return _HEADER


def _messages(turn: Turn) -> Messages:
    said: dict[str, Any] = {"role": "assistant", "content": turn.raw}
    if turn.thinking_apart:
        said["reasoning_content"] = turn.thinking
    if calls := _apart(turn):
        said["tool_calls"] = [{"type": "function", "function": _function(call)} for call in calls]
    messages = [said]
    for result in turn.results:
        if result.trusted:
            name = "" if result.call is None else turn.calls[result.call].name
            messages.append({"role": "tool", "name": name, "content": result.text})
    return messages + ([] if turn.reply is None else [{"role": "user", "content": turn.reply}])


def _apart(turn: Turn) -> list[ToolCall]:
    """The calls that are not in the turn's text."""
    return [c for c in turn.calls if turn.span is None and not (c.raw and c.raw in turn.raw)]


def _function(call: ToolCall) -> dict[str, Any]:
    return {"name": call.name, "arguments": dict(call.arguments)}
