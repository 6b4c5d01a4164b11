"""A family that the user describes, checked and made into a row like those of the table."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from ...._support.errors import suggest
from ...errors import DataError
from .family import Call, Family, Result

_MOST = 16


def _check(spelling: str) -> str:
    spelling = spelling.strip()
    if len(spelling.replace("{name}", "").replace("{any}", "")) < 2:
        raise ValueError("a marker needs two characters of its own, or it would match any text")
    if spelling.count("{name}") > 1 or spelling.count("{any}") > 1 or spelling.startswith("{any}"):
        raise ValueError("{name} and {any} may each stand once, and {any} not at the start")
    return spelling


Spelling = Annotated[str, Field(max_length=200), AfterValidator(_check)]
Spellings = Annotated[tuple[Spelling, ...], Field(max_length=_MOST)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Pair(_Part):
    """The two markers around a thinking block or a tool's result."""

    opens: Spelling
    """The marker that opens it."""
    closes: Spelling
    """The marker that closes it."""


class _Call(_Part):
    """How a family writes a tool call."""

    opens: Spelling
    """The marker that opens a call. `{name}` in it stands for the tool's name."""
    closes: Spelling | None = None
    """The marker that closes a call. Without it, the call ends where its brackets close."""
    syntax: Literal["json", "xml", "arg_key", "python", "gemma", "text"] = "json"
    """The format of the call's body. docs/families.md#describing-a-family shows each one."""


class _Description(_Part):
    """The markers of a model family that fairturn does not know.

    A marker is literal text of at most 200 characters, in which whitespace is optional. `{name}`
    stands for a tool's name, and `{any}` for a few characters to ignore, such as a call's id.
    """

    like: str = "plain"
    """An existing family to add these markers to."""
    thinking: _Pair | None = None
    """The markers that open and close a thinking block."""
    call: _Call | None = None
    """The markers around a tool call, and the syntax between them."""
    result: _Pair | None = None
    """The markers that open and close a tool's result."""
    headers: dict[Literal["system", "user", "assistant", "tool"], Spelling] = {}
    """The marker that starts a message, for each role."""
    ends: Spellings = ()
    """The tokens that end a turn, at most 16."""
    ignored: Spellings = ()
    """Tokens to skip, such as those around a list of calls, at most 16."""


def described(description: Mapping[str, Any], find: Callable[[str], Family]) -> Family:
    """The family that it is `like`, with what it adds. The added spellings are tried first."""
    own = _read(description)
    base = find(own.like)
    thinking = [(pair.opens, pair.closes) for pair in [own.thinking] if pair]
    calls = [Call(c.opens, c.closes or "", (c.syntax,)) for c in [own.call] if c]
    results = [Result(pair.opens, pair.closes) for pair in [own.result] if pair]
    headers = sorted(own.headers.items(), key=lambda item: -len(item[1]))
    return replace(
        base,
        name=json.dumps(own.model_dump(exclude_defaults=True), ensure_ascii=False),
        thinking=(*thinking, *base.thinking),
        calls=(*calls, *base.calls),
        results=(*results, *base.results),
        headers={spelling: role for role, spelling in headers} | dict(base.headers),
        ends=(*sorted(own.ends, key=len, reverse=True), *base.ends),
        ignored=(*sorted(own.ignored, key=len, reverse=True), *base.ignored),
    )


def _read(description: Mapping[str, Any]) -> _Description:
    try:
        return _Description.model_validate(description)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place, cause = ".".join(map(str, first["loc"])), first["msg"]
        if first["type"] == "extra_forbidden":
            known = _Description.model_fields if len(first["loc"]) == 1 else _Call.model_fields
            cause = f"there is no such key; {suggest(first['loc'][-1], known)}"
        elif first["type"] == "value_error":
            cause = str(first.get("ctx", {}).get("error"))
        elif first["type"] == "model_type":
            cause = "expected a mapping with the keys opens and closes"
        raise DataError(f"the family's description: {place}: {cause}") from None
