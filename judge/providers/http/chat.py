"""The Chat Completions format, which `openai/` and `litellm/` both speak."""

from collections.abc import Mapping
from typing import Any

from ..base import OutageError, Reply, Request, Stop
from ..image_parts import written
from .logprobs import TOP_LOGPROBS, probabilities_for
from .wire import Message, openai_usage, raw_turn, read_call, stating_schema, without_lengths

_STOPS: dict[str, Stop] = {"length": "truncated", "content_filter": "refused"}
_HANDED_BACK = (
    *("role", "content", "tool_calls", "reasoning", "reasoning_content", "reasoning_details"),
    *("thinking_blocks", "reasoning_items", "provider_specific_fields", "extra_content"),
)


def chat_body(
    request: Request, enforce: bool, hosted: bool, lengths: bool = False
) -> dict[str, Any]:
    # A self-hosted server enforces a schema with a grammar, which leaves no way to call a tool.
    # The prompt then states it in every step of the loop, so that the prefix stays the same.
    grammar_in_the_way = bool(request.tools) and not hosted
    messages = request.messages if enforce and not grammar_in_the_way else stating_schema(request)
    body: dict[str, Any] = {"messages": [_message(message) for message in messages]}
    if request.schema is not None and enforce and (request.must_answer or not grammar_in_the_way):
        body["response_format"] = response_format(request.schema, lengths)
    if request.tools:
        body["tools"] = [{"type": "function", "function": dict(tool)} for tool in request.tools]
        if request.must_answer or request.must_call:
            body["tool_choice"] = "none" if request.must_answer else "required"
    if request.probabilities:
        body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
    return body


def response_format(schema: Mapping[str, Any], lengths: bool) -> dict[str, Any]:
    schema = schema if lengths else without_lengths(schema)
    return {
        "type": "json_schema",
        "json_schema": {"name": "verdict", "schema": schema, "strict": True},
    }


def _message(message: Message) -> Message:
    if isinstance(message.get("content"), list):
        parts = written(message["content"], lambda image: _image(image.url))
        message = {**message, "content": parts}
    if len(message) == 2:
        return message
    return raw_turn(message, "chat") or {
        key: value for key, value in message.items() if key not in ("raw", "is_error")
    }


def _image(url: str) -> Message:
    return {"type": "image_url", "image_url": {"url": url}}


def read_chat(body: Any, request: Request) -> Reply:
    choice = body["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    if finish in ("error", "abort"):
        raise OutageError("the server gave up part-way through its reply")
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    thinking = (message.get("reasoning_content") or message.get("reasoning") or "").strip()
    if thinking:  # A budget that cuts the thinking can leave its closing tag behind.
        text = text.lstrip().removeprefix("</think>")
    calls = tuple(
        read_call(call["id"], call["function"]["name"], call["function"].get("arguments"))
        for call in message.get("tool_calls") or ()
    )
    stop = "refused" if message.get("refusal") else _STOPS.get(finish, "tools" if calls else "done")
    raw = probabilities = None
    if stop == "tools":
        turn = {key: message[key] for key in _HANDED_BACK if message.get(key)}
        raw = {"chat": {"role": "assistant", "content": "", **turn}}
    elif stop == "done" and request.probabilities:
        tokens = (choice.get("logprobs") or {}).get("content")
        probabilities = probabilities_for(request, tokens)
    return Reply(
        text=text.strip(),
        stop=stop,
        thinking=thinking,
        calls=calls if raw else (),
        raw=raw,
        probabilities=probabilities,
        **openai_usage(body.get("usage"), "prompt_tokens", "completion_tokens"),
    )
