"""The inside of a call, in each of the ways that families write it."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

from .family import CallSyntax
from .markers import NAME
from .values import (
    GEMMA_STRING,
    JSON_STRING,
    PYTHON_STRING,
    Literals,
    json_value,
    json_values,
    literal,
)


class Written(NamedTuple):
    """A call as the policy wrote it, before the tool's schema is looked at."""

    name: Any
    arguments: Any = None
    id: Any = None
    error: str | None = None
    untyped: Collection[str] = ()
    """The arguments whose type the schema decides."""
    positional: tuple[Any, ...] = ()


_FENCE = re.compile(r"\A```(?:json)?|```\Z")
_FUNCTION = re.compile(r"\s*<function=([^<>\n]{1,200})>")
_AFTER_FUNCTION = re.compile(r"\s*</function>\s*")
_PARAMETER = r"""<(?:atem:|｜DSML｜ ?)?parameter(?:=| name=")"""
_PARAMETER_END = r"</(?:atem:|｜DSML｜ ?)?parameter>"
_XML_VALUE = rf"(?s:(?!{_PARAMETER}).)*?"
_XML_ARGUMENT = re.compile(
    rf"""\s*{_PARAMETER}(?P<key>[^<>"\n]{{1,200}})"?(?: string="(?P<string>true|false)")?>"""
    rf"(?P<value>{_XML_VALUE}){_PARAMETER_END}(?=\s*(?:{_PARAMETER}|</function>|\Z))"
)
_KEYED_VALUE = r"(?s:(?!<arg_key>).)*?"
_KEYED_ARGUMENT = re.compile(
    rf"\s*<arg_key>([^<>\n]{{1,200}})</arg_key>\s*<arg_value>({_KEYED_VALUE})</arg_value>"
    r"(?=\s*(?:<arg_key>|\Z))"
)
_EDGE_NEWLINES = re.compile(r"\A\r?\n|\r?\n\Z")
_BRACKET_OR_KEY = re.compile(r"[][{}]|(?:\A|,)([\w-]{1,64}):(?!//)")


def _json(name: str | None, body: str) -> list[Written]:
    body = _FENCE.sub("", body)
    if name is not None:
        return [Written(name, json_value(body))]
    values = json_values(body)
    items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if not items or not all(isinstance(item, dict) for item in items):
        raise ValueError("the call is not a JSON object")
    return [
        Written(
            _first(item, "name", "tool_name"),
            _first(item, "arguments", "parameters", "args"),
            _first(item, "id", "tool_call_id"),
        )
        for item in items
    ]


def _first(item: dict[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if key in item), None)


def _xml(name: str | None, body: str) -> list[Written]:
    calls, position = [], 0
    while not calls or position < len(body):
        if name is not None:
            own = name
        elif function := _FUNCTION.match(body, position):
            own, position = function[1], function.end()
        else:
            raise ValueError("expected <function=NAME>")
        arguments, untyped = {}, set()
        while found := _XML_ARGUMENT.match(body, position):
            key, value, position = found["key"], found["value"], found.end()
            if found["string"] is None:
                value = _EDGE_NEWLINES.sub("", value)
                untyped.add(key)
            arguments[key] = json_value(value) if found["string"] == "false" else value
        if name is None and (closer := _AFTER_FUNCTION.match(body, position)):
            position = closer.end()
        elif position < len(body):
            return [*calls, Written(own, error="a <parameter> is never closed")]
        calls.append(Written(own, arguments, untyped=untyped))
    return calls


def _keyed(name: str | None, body: str) -> list[Written]:
    if name is None:
        name = body.partition("<arg_key>")[0]
        body = body[len(name) :]
    arguments, position = {}, 0
    while found := _KEYED_ARGUMENT.match(body, position):
        arguments[found[1].strip()], position = found[2], found.end()
    if position < len(body):
        return [Written(name.strip(), error="an <arg_key> has no whole <arg_value>")]
    return [Written(name.strip(), arguments, untyped=arguments)]


def _python(name: str | None, body: str) -> list[Written]:
    reader = Literals(body if name is None else f"{name}({body})")
    closer = "]" if reader.skip("[") else ""
    calls = []
    while not reader.skip(closer):
        own, arguments, positional = reader.take(), {}, []
        reader.expect("(")
        while not reader.skip(")"):
            token = reader.take()
            if reader.skip("="):
                arguments[token] = reader.value()
            else:
                positional.append(reader.value(token=token))
            reader.after_item(")")
        if not re.fullmatch(NAME, own):
            raise ValueError(f"{own[:20]!r} is not a tool's name")
        calls.append(Written(own, arguments, untyped=arguments, positional=tuple(positional)))
        reader.skip(",")
    reader.expect("")
    return calls or [Written(None)]


def _gemma(name: str | None, body: str) -> list[Written]:
    return [Written(name, literal(body))]


def _gemma_stripped(name: str | None, body: str) -> list[Written]:
    """The quotes were special tokens, so a value runs to the next key outside any brackets."""
    if not body.endswith("}"):
        raise ValueError("the { is never closed")
    inside, keys, depth = body[1:-1], [], 0
    for found in _BRACKET_OR_KEY.finditer(inside):
        if not found[1]:
            depth += 1 if found[0] in "[{" else -1
        elif not depth:
            keys.append(found)
    if inside and (not keys or keys[0].start()):
        raise ValueError("expected KEY:VALUE")
    arguments: dict[str, Any] = {}
    for key, end in zip(keys, [*(key.start() for key in keys[1:]), len(inside)], strict=False):
        arguments[key[1]] = value = inside[key.end() : end]
        if value.startswith(("[", "{")):
            with suppress(ValueError):
                arguments[key[1]] = literal(value, bare_words=True)
    return [Written(name, arguments, untyped=arguments)]


def _query(name: str | None, body: str) -> list[Written]:
    return [
        Written(name or "search", {"query": body}, error=None if body else "the query is empty")
    ]


def _text(name: str | None, body: str) -> list[Written]:
    return [Written(name, {"input": body})]


class Syntax(NamedTuple):
    read: Callable[[str | None, str], list[Written]]
    """Takes the name if the opening marker held it, and the body. May raise `ValueError`."""
    start: re.Pattern[str]
    """How a body in this syntax begins."""
    quoted: str = ""
    """The stretches in which a marker is text."""


def _syntax(read: Any, start: str = "", quoted: str = "") -> Syntax:
    return Syntax(read, re.compile(rf"\s*+(?:{start})"), quoted)


SYNTAXES: dict[CallSyntax, Syntax] = {
    "json": _syntax(_json, r"\{|\[\s*\{|```", rf"\\.|{JSON_STRING}"),
    "xml": _syntax(_xml, "<function=", f"{_PARAMETER}{_XML_VALUE}{_PARAMETER_END}"),
    "arg_key": _syntax(
        _keyed, rf"{NAME}\s*<(?:arg_key>|/)", f"<arg_value>{_KEYED_VALUE}</arg_value>"
    ),
    "python": _syntax(_python, rf"\[?\s*{NAME}\(", rf"\\.|{PYTHON_STRING}"),
    "gemma": _syntax(_gemma, quoted=GEMMA_STRING),
    "gemma_stripped": _syntax(_gemma_stripped),
    "query": _syntax(_query),
    "text": _syntax(_text),
}


def read_calls(syntax: Syntax, name: str | None, body: str) -> list[Written]:
    try:
        return syntax.read(name, body.strip())
    except ValueError as error:
        return [Written(name, error=str(error))]
