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
    opens: Spelling
    closes: Spelling


class _Call(_Part):
    opens: Spelling
    closes: Spelling | None = None
    syntax: Literal["json", "xml", "arg_key", "python", "gemma", "text"] = "json"


class _Description(_Part):
    like: str = "plain"
    thinking: _Pair | None = None
    call: _Call | None = None
    result: _Pair | None = None
    headers: dict[Literal["system", "user", "assistant", "tool"], Spelling] = {}
    ends: Spellings = ()
    ignored: Spellings = ()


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
