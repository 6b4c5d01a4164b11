"""`anthropic/`: the Messages API."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import anthropic

from ....parsers.rollouts.image import Image
from ...errors import JudgeError
from ..base import Reply, Request, Stop
from ..image_parts import written
from .client import ServedModel, Using
from .endpoint import Endpoint, find_endpoint
from .wire import Message, count, raw_turn, read_call, split_system, stating_schema, without_lengths
from .workarounds import Workaround, claude_thinking

_MAX_TOKENS = 16_000  # The API needs a limit, and thinking counts toward it.
_MOST_PAUSES = 3
_CACHED = {"type": "ephemeral"}
_COUNTS = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")
_STOPS: dict[str, Stop] = {
    "end_turn": "done",
    "stop_sequence": "done",
    "tool_use": "done",
    "schema_enforcement_failed": "done",
    "refusal": "refused",
}


class Anthropic(ServedModel):
    sdk = anthropic

    def find_endpoint(self) -> Endpoint:
        return find_endpoint(self.settings, "anthropic")

    async def send(self, request: Request, using: Using) -> Reply:
        if request.probabilities:
            raise JudgeError("probabilities need logprobs, which Anthropic's API does not give")
        body = self._body(request, using)
        reply = await self.post("/v1/messages", body, _read_message, request)
        for _ in range(_MOST_PAUSES):
            if reply.stop != "truncated" or not reply.raw:
                break
            paused = {"role": "assistant", "content": reply.raw["anthropic"]}
            more = body | {"messages": [*body["messages"], paused]}
            reply = _joined(reply, await self.post("/v1/messages", more, _read_message, request))
        return reply if reply.stop == "tools" else replace(reply, raw=None)

    def _body(self, request: Request, using: Using) -> dict[str, Any]:
        settings, enforce = self.settings, Workaround.SCHEMA_IN_PROMPT not in using
        effort, budget = settings.reasoning_effort, settings.thinking_budget
        # Other servers may ignore the schema without a word, as llama.cpp does.
        enforced = enforce and self.endpoint.hosted
        system, rest = split_system(request.messages if enforced else stating_schema(request))
        body: dict[str, Any] = {
            "model": settings.model_name,
            "max_tokens": settings.max_tokens or _MAX_TOKENS + (budget or 0),
            "temperature": settings.temperature,
            "messages": _messages(rest),
        }
        if system:
            body["system"] = [{"type": "text", "text": system, "cache_control": _CACHED}]
        if thinking := claude_thinking(settings, using):
            body["thinking"] = thinking
        elif effort == "none" or budget == 0:  # This model cannot do without thinking.
            effort = "low"
        elif effort:
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
        output: dict[str, Any] = {"effort": effort} if effort not in (None, "none") else {}
        if enforce and request.schema is not None:
            output["format"] = {"type": "json_schema", "schema": without_lengths(request.schema)}
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
            if request.must_answer:  # Dropping the tools would void the thinking's signatures.
                body["tool_choice"] = {"type": "none"}
            elif request.must_call:
                body["tool_choice"] = {"type": "any"}
        return body | {"output_config": output or None}


def _tool(tool: Message) -> dict[str, Any]:
    return {"input_schema" if key == "parameters" else key: value for key, value in tool.items()}


def _messages(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Neighbours of one role are joined: all the results of a turn must share one message."""
    joined: list[dict[str, Any]] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if not joined or joined[-1]["role"] != role:
            joined.append({"role": role, "content": []})
        joined[-1]["content"] += raw_turn(message, "anthropic") or _blocks(message)
    return joined


def _blocks(message: Message) -> list[dict[str, Any]]:
    text = message.get("content")
    if message["role"] == "tool":
        result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text}
        return [result | {"is_error": bool(message.get("is_error"))}]
    if isinstance(text, list):
        return written(text, _image)
    blocks: list[dict[str, Any]] = [{"type": "text", "text": text}] if text else []
    for call in message.get("tool_calls") or ():
        use = {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": {}}
        with suppress(ValueError, TypeError):
            use["input"] = {**json.loads(call["function"]["arguments"])}
        blocks.append(use)
    return blocks


def _image(image: Image) -> Message:
    if url := image.encoded.url:
        return {"type": "image", "source": {"type": "url", "url": url}}
    source = {"type": "base64", "media_type": image.encoded.media_type, "data": image.base64}
    return {"type": "image", "source": source}


def _read_message(body: Any, _: Request) -> Reply:
    """A paused turn is `truncated`, with `raw` to go on from."""
    reason, usage = body["stop_reason"], body.get("usage") or {}
    blocks = [] if reason == "schema_enforcement_failed" else body["content"]
    stop = _STOPS.get(reason, "truncated")
    calls = tuple(
        read_call(block["id"], block["name"], block.get("input"))
        for block in blocks
        if block["type"] == "tool_use" and stop == "done"
    )
    fresh = count(usage.get("input_tokens"))  # Unlike OpenAI's, it leaves out the cache's share.
    cached = count(usage.get("cache_read_input_tokens")) or 0
    written = count(usage.get("cache_creation_input_tokens")) or 0
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text").strip(),
        stop="tools" if calls else stop,
        thinking="\n\n".join(b["thinking"] for b in blocks if b["type"] == "thinking").strip(),
        calls=calls,
        raw={"anthropic": blocks} if calls or reason == "pause_turn" else None,
        input_tokens=None if fresh is None else fresh + cached + written,
        output_tokens=count(usage.get("output_tokens")),
        cached_tokens=cached,
        cache_write_tokens=written,
    )


def _joined(paused: Reply, rest: Reply) -> Reply:
    pairs = {name: (getattr(paused, name), getattr(rest, name)) for name in _COUNTS}
    return replace(
        rest,
        thinking=f"{paused.thinking}\n\n{rest.thinking}".strip(),
        raw=rest.raw and {"anthropic": paused.raw["anthropic"] + rest.raw["anthropic"]},
        **{name: None if None in pair else sum(pair) for name, pair in pairs.items()},
    )
