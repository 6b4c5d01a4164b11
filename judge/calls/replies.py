"""Which replies a judge can use, and their form in the cache."""

import json

from pydantic import TypeAdapter

from ..providers.base import Reply, Request

_REPLY = TypeAdapter(Reply)
_STOPS = {
    "overflow": "overflowed the context",
    "truncated": "was cut off",
    "refused": "was refused",
}


def defect(request: Request, reply: Reply) -> str | None:
    """Why the judge cannot use this reply, or None if it can."""
    if reply.stop in _STOPS:
        return _STOPS[reply.stop]
    if reply.calls:
        return "called a tool when it had to answer" if request.must_answer else None
    if not reply.text.strip():
        return "came back empty"
    if request.read and not request.read(reply.text):
        return "came back without a verdict that can be read"
    return None


def is_final(reply: Reply) -> bool:
    """Whether the model has said that it will not answer, so that asking again is useless."""
    return reply.stop in ("overflow", "refused")


def may_go_on(request: Request, reply: Reply) -> bool:
    """Whether a tool loop can go on from this reply, which then need hold no verdict."""
    return bool(request.tools) and not request.must_answer and not is_final(reply)


def to_entry(model: str, reply: Reply) -> str:
    return json.dumps({"model": model, **_REPLY.dump_python(reply, exclude_defaults=True)})


def from_entry(request: Request, entry: str) -> Reply | None:
    """None if the entry is damaged or useless. It is then asked for again, and replaced."""
    try:
        reply = _REPLY.validate_python(json.loads(entry))
    except (ValueError, RecursionError):
        return None
    return None if defect(request, reply) else reply
