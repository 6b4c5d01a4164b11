"""Tool calls from what the policy wrote. A bad one is a call with an `error`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .argument_types import properties, typed
from .families.call_syntaxes import Written
from .families.values import TOO_DEEP, json_value, too_deep
from .records import ToolCall

Tools = Mapping[str, Any]
"""The schema of each tool's arguments, by its name."""

_LAST_ON_LINE = re.compile(r"\][ \t\r]*$", re.M)
_BRACKETED = re.compile(r"([A-Za-z_][\w.-]{0,63}) ?\[")


def make_call(name: Any, arguments: Any, id: Any = None) -> ToolCall:
    """A call whose arguments are a mapping, or JSON text."""
    raw = arguments if isinstance(arguments, str) else ""
    error = None
    if isinstance(arguments, str):
        try:
            arguments = json_value(raw) if raw.strip() else {}
        except ValueError as fault:
            error = str(fault)
    elif too_deep(arguments):
        error = TOO_DEEP
    if not error and not isinstance(arguments, Mapping | None):
        error = "the arguments are not a JSON object"
    if not isinstance(name, str) or not name.strip():
        name, error = "", error or "the call names no tool"
    return ToolCall(
        name=name,
        arguments=arguments if isinstance(arguments, Mapping) and not error else {},
        id=str(id) if isinstance(id, str | int) and id != "" else None,
        raw=raw,
        error=error,
    )


def written_call(written: Written, raw: str, tools: Tools) -> ToolCall:
    """A call from the text, with its arguments named and typed by the tool's schema."""
    name, arguments, error = written.name, written.arguments, written.error
    if not error and (written.untyped or written.positional):
        schema = tools.get(name)
        names = list(properties(schema))[: len(written.positional)]
        if len(names) < len(written.positional) or not arguments.keys().isdisjoint(names):
            error = "an argument has no name"
        named = dict(zip(names, written.positional, strict=False))
        arguments = {
            key: typed(value, schema, key) if key in written.untyped or key in named else value
            for key, value in (named | arguments).items()
        }
    if error:
        return ToolCall(name=name if isinstance(name, str) else "", raw=raw, error=error)
    return replace(make_call(name, arguments, written.id), raw=raw)


def react_call(body: str) -> tuple[ToolCall, str]:
    """`Name[input]`, or a name and an `Action Input:` line; and any text after it."""
    body = body.strip()
    if named := _BRACKETED.match(body):
        # The input may hold brackets, or span lines: it ends at the first ] that ends a line.
        closer = _LAST_ON_LINE.search(body, named.end())
        end = closer.start() if closer else body.rfind("]")
        argument, rest = body[named.end() : end], body[end + 1 :]
        if end < 0:
            return ToolCall(name=named[1], raw=body, error="the [ is never closed"), ""
        return ToolCall(name=named[1], arguments={"input": argument.strip()}, raw=body), rest
    name, labelled, argument = (part.strip() for part in body.partition("Action Input:"))
    if not labelled or not name:
        return ToolCall(name="", raw=body, error="expected Name[input] or Action Input:"), ""
    call = make_call(name, argument if argument.startswith("{") else {"input": argument})
    return replace(call, raw=body), ""


def command_call(body: str) -> ToolCall:
    """A shell command, named after its first word."""
    if not (command := body.strip()):
        return ToolCall(name="", error="the command is empty")
    return ToolCall(name=command.split(None, 1)[0], arguments={"command": command}, raw=command)


def last_command(text: str) -> tuple[str, str] | None:
    """The text without its last `<command>` or top-level fenced block, and that block's inside."""
    before, opened, rest = text.rpartition("<command>")
    command, closed, after = rest.partition("</command>")
    if opened and closed:
        return before + after, command
    found = None
    openers: list[re.Match[str]] = []
    for fence in re.finditer(r"^```(\S*)[ \t\r]*$", text, re.M):
        if fence[1] or not openers:
            openers.append(fence)
        elif (opener := openers.pop()) and not openers:
            found = opener, fence
    if found is None:
        return None
    opener, closer = found
    return text[: opener.start()] + text[closer.end() :], text[opener.end() : closer.start()]
