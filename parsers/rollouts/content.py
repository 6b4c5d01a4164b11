"""The parts of a chat message, under the names that the providers give them."""

import json
from collections.abc import Mapping
from typing import Any

from ..errors import DataError
from .calls import make_call
from .image import Image
from .image_bytes import is_pillow
from .image_parts import KINDS, source_of
from .inputs import as_list, from_json_text, is_missing, plain
from .records import Message, ToolCall

Item = Mapping[str, Any]

THINKING = ("reasoning_content", "reasoning", "thinking")
_BLOCKS = ("text", "thinking", "redacted_thinking", "tool_use", "server_tool_use", "output_text")
_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "model": "assistant"}
_ROLES |= dict.fromkeys(("function", "ipython", "observation"), "tool")


def read_items(value: Any, name: str) -> list[Item]:
    """Messages or Responses items, from a list, a single one or a provider's whole reply."""
    value = plain(value)
    if isinstance(value, Mapping):
        value = _unwrap(value)
    items = [plain(item) for item in as_list(value, name, "text or a list of messages")]
    for index, item in enumerate(items):
        if not isinstance(item, Mapping) or not (role_of(item) or kind_of(item)):
            raise DataError(
                f"item {index} of {name} must be a message with a role, got {item!r:.80}"
            )
    if items and all(not role_of(item) and kind_of(item) in _BLOCKS for item in items):
        return [{"role": "assistant", "content": items}]
    return items


def _unwrap(reply: Item) -> Any:
    if isinstance(reply.get("choices"), list) and len(reply["choices"]) == 1:
        reply = reply["choices"][0]
    if isinstance(reply.get("message"), Mapping):
        return [{**reply["message"], "finish_reason": reply.get("finish_reason")}]
    return reply["output"] if reply.get("object") == "response" else [reply]


def as_message(item: Item) -> Message:
    """Earlier calls and results in a prompt are kept as text, for judges to read."""
    if not (role := role_of(item)):
        if kind_of(item).endswith("_output"):
            return Message("tool", text_of(item.get("output")), images_of(item.get("output")))
        return Message("assistant", text_of([item]) if kind_of(item).endswith("_call") else "")
    calls = [_describe(call) for call in calls_of(item)]
    content = content_of(item)
    images = images_of(content, trusted=role in ("system", "developer", "user"))
    return Message(role, "\n".join(filter(None, [text_of(content), *calls])), images)


def images_of(content: Any, trusted: bool = False, depth: int = 0) -> tuple[Image, ...]:
    """In order. What is inside a tool's result is never the user's own."""
    if isinstance(content, str):
        return ()
    found: list[Image] = []
    for part in parts_of(content):
        if (kind := kind_of(part)) in KINDS:
            found.append(Image(source_of(part), trusted=trusted))
        elif kind == "image_generation_call" and part.get("result"):
            found.append(Image(source_of(part), trusted=False))
        elif kind == "tool_result" and depth < 4:
            found += images_of(part.get("content"), depth=depth + 1)
    return tuple(found)


def role_of(item: Item) -> str:
    role = item.get("role") or item.get("from")
    return _ROLES.get(role.lower(), role.lower()) if isinstance(role, str) else ""


def kind_of(item: Item) -> str:
    return kind if isinstance(kind := item.get("type"), str) else ""


def content_of(item: Item) -> Any:
    return next((item[key] for key in ("content", "value", "parts", "text") if key in item), None)


def parts_of(content: Any) -> list[Item]:
    content = plain(content)
    if is_missing(content):
        return []
    parts = map(plain, content if isinstance(content, list | tuple) else [content])
    return [_as_part(part) for part in parts if part is not None]


def _as_part(value: Any) -> Item:
    if isinstance(value, Mapping):
        return _from_gemini(value)
    return {"type": "image", "image": value} if is_pillow(value) else {"text": str(value)}


def _from_gemini(part: Item) -> Item:
    """Gemini's parts have no type, but a key that says what they are."""
    if "type" in part:
        return part
    if part.get("thought") is True:
        return {"type": "thinking", "text": part.get("text")}
    if isinstance(call := part.get("functionCall") or part.get("function_call"), Mapping):
        return {"type": "tool_use", **call}
    if isinstance(reply := part.get("functionResponse") or part.get("function_response"), Mapping):
        names = {"name": reply.get("name"), "tool_use_id": reply.get("id")}
        return {"type": "tool_result", "content": _as_json(reply.get("response")), **names}
    if isinstance(part.get("text"), str) and part.keys() & {"thought", "thoughtSignature"}:
        return {"text": part["text"]}
    return part


def text_of(content: Any, depth: int = 0) -> str:
    """Content as text. Media becomes a placeholder, and other data becomes JSON."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (_part_text(part, depth) for part in parts_of(content))))


def _part_text(part: Item, depth: int) -> str:
    kind = kind_of(part)
    if (kind or len(part) == 1) and isinstance(part.get("text"), str):
        return part["text"]
    if kind in (*THINKING, "redacted_thinking"):
        return ""
    if kind == "tool_result" and depth < 4:
        return text_of(part.get("content"), depth + 1)
    if any(medium in kind for medium in ("image", "screenshot", "audio", "video", "input_file")):
        return f"[{kind}]"
    if kind.endswith(("tool_use", "_call")):
        return _describe(call_of(part))
    return _as_json({k: v for k, v in part.items() if not str(k).startswith("encrypted_")})


def _describe(call: ToolCall) -> str:
    return f"{call.name}({call.raw or _as_json(call.arguments)})"


def _as_json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    except (RecursionError, ValueError):
        return "[unreadable data]"


def calls_of(message: Item, padded: bool = False) -> list[ToolCall]:
    """Data sets keep calls as JSON text, the whole list or each one, since Arrow would pad them."""
    parts = []
    for given in (message.get("tool_calls"), message.get("function_call")):
        if given is None:
            continue
        if isinstance(given := from_json_text(plain(given)), list | tuple):
            given = [from_json_text(item) for item in given]
        parts += parts_of(given or None)
    return [call_of(part, padded or is_padded(message)) for part in parts]


def call_of(part: Item, padded: bool = False) -> ToolCall:
    """A call from an OpenAI `tool_calls` entry, a Responses item or an Anthropic block."""
    inner = from_json_text(plain(part.get("function") or part.get("custom")))
    body = inner if isinstance(inner, Mapping) else part
    given = (body.get(key) for key in ("arguments", "input", "args", "action", "code"))
    arguments = next((value for value in given if value is not None), None)
    name = body.get("name")
    if name is None and kind_of(part) not in ("function_call", "tool_call"):
        name = kind_of(part).removesuffix("_call") if kind_of(part).endswith("_call") else None
    if isinstance(arguments, str) and kind_of(part).startswith(("custom", "code_interpreter")):
        arguments = {"input": arguments}
    if isinstance(arguments, Mapping) and (padded or is_padded(part)):
        arguments = {key: value for key, value in arguments.items() if value is not None}
    return make_call(name, arguments, part.get("call_id") or part.get("id"))


def is_padded(item: Item) -> bool:
    """Arrow gives every record all the keys of its column, so a None there was never written."""
    return any(item.get(key, "") is None for key in ("name", "tool_call_id", "tool_calls", "text"))
