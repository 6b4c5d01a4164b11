"""Which replies are worth keeping, and their form in the cache."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter

from ..providers.base import Reply, Request

_REPLY = TypeAdapter(Reply)
_DECODER = json.JSONDecoder(strict=False)
_MOST_STARTS = 200
_FINAL = ("overflow", "refused")
_STOPS = {
    "overflow": "overflowed the context",
    "truncated": "was cut off",
    "refused": "was refused",
}


def defect(request: Request, reply: Reply) -> str | None:
    """Why no judge could use this reply."""
    if reply.stop in _STOPS:
        return _STOPS[reply.stop]
    if reply.calls:
        return "called a tool when it had to answer" if request.must_answer else None
    if not reply.text.strip():
        return "came back empty"
    if request.schema is not None and not _holds_object(reply.text, request.schema):
        return "came back without the JSON object that was asked for"
    return None


def is_passing_step(request: Request, reply: Reply) -> bool:
    """Whether a tool loop goes on from this reply, so that it need hold no verdict."""
    if not request.tools or request.must_answer or reply.stop in _FINAL:
        return False
    return bool(reply.calls or defect(request, reply))


def worth_asking_again(request: Request, reply: Reply) -> bool:
    """Whether the reply is useless in a way that may be chance."""
    if reply.stop in _FINAL or is_passing_step(request, reply):
        return False
    return defect(request, reply) is not None


def _has_labels(found: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    """As lenient about case and spaces as the judges are."""
    return all(
        str(found.get(name)).strip().lower() in map(str.lower, field["enum"])
        for name, field in wanted.items()
        if "enum" in field
    )


def _holds_object(text: str, schema: Mapping[str, Any]) -> bool:
    wanted, start = schema.get("properties"), len(text)
    for _ in range(_MOST_STARTS):
        if (start := text.rfind("{", 0, start)) < 0:
            break
        try:
            found = _DECODER.raw_decode(text, start)[0]
        except (ValueError, RecursionError):
            continue
        if not wanted or (found.keys() & wanted.keys() and _has_labels(found, wanted)):
            return True
    return False


def to_entry(model: str, reply: Reply) -> str:
    return json.dumps({"model": model, **_REPLY.dump_python(reply, exclude_defaults=True)})


def from_entry(request: Request, entry: str) -> Reply | None:
    """None if the entry is damaged or useless: it is then asked again and replaced."""
    try:
        reply = _REPLY.validate_python(json.loads(entry))
    except (ValueError, RecursionError):
        return None
    return None if defect(request, reply) else reply
