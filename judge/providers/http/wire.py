"""Small pieces that the wire formats share.

Only llama.cpp is sent a bound on a reason's length: under vLLM and SGLang, a bounded string can
hold no quotation mark or LaTeX. In a tool loop each turn goes back as it came, with its signed or
encrypted thinking. To end a loop, the tools stay in the request and calls are forbidden.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..base import Call, Request

Message = Mapping[str, Any]


def without_lengths(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Length bounds stop small models from rambling, but most servers reject or mishandle them."""
    kept = {key: value for key, value in schema.items() if key not in ("minLength", "maxLength")}
    if "properties" in kept:
        kept["properties"] = {name: without_lengths(f) for name, f in kept["properties"].items()}
    return kept


def stating_schema(request: Request) -> Sequence[Message]:
    """The messages, with the schema at the end of the system message."""
    if request.schema is None:
        return request.messages
    note = f"Give your answer as one JSON object of this schema: {json.dumps(request.schema)}"
    system, rest = split_system(request.messages)
    return [{"role": "system", "content": f"{system}\n\n{note}".lstrip()}, *rest]


def split_system(messages: Sequence[Message]) -> tuple[str, Sequence[Message]]:
    if messages and messages[0]["role"] == "system":
        return messages[0]["content"], messages[1:]
    return "", messages


def raw_turn(message: Message, api: str) -> Any:
    """A turn as this API gave it. None if it came from another, as after a fallback."""
    raw = message.get("raw")
    return raw.get(api) if isinstance(raw, Mapping) else None


def read_call(call_id: object, name: object, arguments: object) -> Call:
    if not (isinstance(call_id, str) and isinstance(name, str)):
        raise TypeError("a tool call needs an id and a name")
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return Call(id=call_id, name=name, arguments=text)


def count(tokens: object) -> int | None:
    return tokens if isinstance(tokens, int) and tokens >= 0 else None


def openai_usage(usage: Mapping[str, Any] | None, read: str, written: str) -> dict[str, Any]:
    """The counts of a `Reply`. Chat and Responses differ only in their names for them."""
    usage = usage or {}
    details = usage.get(f"{read}_details") or {}
    writes = details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens")
    return {
        "input_tokens": count(usage.get(read)),
        "output_tokens": count(usage.get(written)),
        "cached_tokens": count(details.get("cached_tokens")) or 0,
        "cache_write_tokens": count(writes) or 0,
    }
