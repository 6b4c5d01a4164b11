"""The JSON object that a judge replies with: its schema, and reading it back."""

import json
import re
from collections.abc import Sequence
from typing import Any

_REASON_LENGTH = 300
_CODE_BLOCK = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_MOST_STARTS = 20


def verdict_schema(labels: Sequence[str], explain: bool) -> dict[str, Any]:
    """The reason comes first, so that the verdict can follow from it."""
    reason = {"reason": {"type": "string", "maxLength": _REASON_LENGTH}} if explain else {}
    properties = {**reason, "verdict": {"type": "string", "enum": list(labels)}}
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def read_object(reply: str, untrusted: str) -> dict[str, Any] | None:
    """The judge's own object, or None if there is none that cannot have come from `untrusted`.

    Where a server ignores the schema, an object may follow some prose. That could be a
    quotation, so it counts only if the untrusted text holds nothing like a verdict.
    """
    if not reply.startswith(("{", "```")) and reply.count("</think>") == 1:
        reply = reply.partition("</think>")[2].strip()
    elif reply.startswith("<think>"):
        return None
    block = _CODE_BLOCK.fullmatch(reply)
    found = _parse(block[1] if block else reply)
    quotable = _letters(untrusted)
    if "verdict" not in quotable:
        return found or _last_object(reply)
    if found and _letters(json.dumps(found, ensure_ascii=False)) not in quotable:
        return found
    return None


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def _last_object(reply: str) -> dict[str, Any] | None:
    reply = reply.rstrip("` \n")
    start = len(reply)
    for _ in range(_MOST_STARTS):
        if (start := reply.rfind("{", 0, start)) < 0:
            break
        if found := _parse(reply[start:]):
            return found
    return None


def _parse(text: str) -> dict[str, Any] | None:
    try:
        found = json.loads(text, object_pairs_hook=_no_repeats, strict=False)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A quotation that breaks out of the reason's string would give a second verdict."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found
