"""Tool calls from what the policy wrote. A bad one is a call with an `error`."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .records import ToolCall

MAX_DEPTH = 64
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"
_XML_FUNCTION = re.compile(r"<function=([^<>\n]{1,200})>")
_LAST_ON_LINE = re.compile(r"\][ \t\r]*$", re.M)
_BRACKETED = re.compile(r"([A-Za-z_][\w.-]{0,63}) ?\[")


def make_call(name: Any, arguments: Any, id: Any = None) -> ToolCall:
    """A call whose arguments are a mapping, or JSON text."""
    raw = arguments if isinstance(arguments, str) else ""
    error = None
    if isinstance(arguments, str):
        arguments, error = _load(raw) if raw.strip() else ({}, None)
    elif _too_deep(arguments):
        error = _TOO_DEEP
    if not error and not isinstance(arguments, Mapping | None):
        error = "the arguments are not a JSON object"
    if not isinstance(name, str) or not name.strip():
        name, error = "", error or "the call names no tool"
    return ToolCall(
        name=name,
        arguments={} if error else arguments or {},
        id=str(id) if isinstance(id, str | int) and id != "" else None,
        raw=raw,
        error=error,
    )


def tagged_call(tag: str, body: str) -> ToolCall:
    """The inside of `<search>` or `<tool_call>`."""
    body = body.strip()
    if tag == "search":
        error = None if body else "the query is empty"
        return ToolCall(name="search", arguments={"query": body}, raw=body, error=error)
    if function := _XML_FUNCTION.match(body):
        return _xml_call(function[1], body)
    value, error = _load(body)
    if not isinstance(value, dict):
        return ToolCall(name="", raw=body, error=error or "the call is not a JSON object")
    arguments = value.get("arguments", value.get("parameters"))
    return replace(make_call(value.get("name"), arguments, value.get("id")), raw=body)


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


def _xml_call(name: str, body: str) -> ToolCall:
    """Qwen3-Coder's form. It has no types, so every value stays text."""
    arguments = {}
    for parameter in body.split("<parameter=")[1:]:
        key, _, rest = parameter.partition(">")
        value, closed, _ = rest.partition("</parameter>")
        if not closed:
            return ToolCall(name=name, raw=body, error="a <parameter> is never closed")
        arguments[key] = value.strip("\n")
    return ToolCall(name=name, arguments=arguments, raw=body)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def _load(text: str) -> tuple[Any, str | None]:
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        return None, _TOO_DEEP
    except ValueError as error:
        return None, f"invalid JSON: {error}"
    return (None, _TOO_DEEP) if _too_deep(value) else (value, None)


def _too_deep(value: Any) -> bool:
    """Whoever prints, pickles or validates the arguments will recurse through them."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (nested := [item for item in level if isinstance(item, dict | list)]):
            return False
        level = [v for item in nested for v in (item.values() if isinstance(item, dict) else item)]
    return True
