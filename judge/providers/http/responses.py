"""OpenAI's Responses format."""

from collections.abc import Iterator
from typing import Any

from ..base import OutageError, Reply, Request, Stop
from ..image_parts import written
from .chat import response_format
from .logprobs import TOP_LOGPROBS, probabilities_for
from .wire import Message, openai_usage, raw_turn, read_call, stating_schema


def responses_body(request: Request, enforce: bool, hosted: bool, lengths: bool) -> dict[str, Any]:
    messages = request.messages if enforce and hosted else stating_schema(request)
    body: dict[str, Any] = {
        "input": [item for message in messages for item in _items(message)],
        "store": False,  # By default OpenAI keeps every rollout for a month or more.
    }
    may_call = request.tools and not request.must_answer
    if request.schema is not None and enforce and (hosted or not may_call):
        chat_form = response_format(request.schema, lengths)
        body["text"] = {"format": {"type": "json_schema", **chat_form["json_schema"]}}
        if not hosted:  # llama.cpp reads only this one.
            body["response_format"] = chat_form
    if request.tools:
        # Strict mode, the default here, would reject a tool with an optional argument.
        body["tools"] = [{"type": "function", **tool, "strict": False} for tool in request.tools]
        if request.must_answer or request.must_call:
            body["tool_choice"] = "none" if request.must_answer else "required"
    if request.probabilities:
        body |= {"top_logprobs": TOP_LOGPROBS, "include": ["message.output_text.logprobs"]}
    return body


def _items(message: Message) -> Iterator[Message]:
    if raw := raw_turn(message, "responses"):
        yield from raw
    elif message["role"] == "tool":
        call_id = message["tool_call_id"]
        yield {"type": "function_call_output", "call_id": call_id, "output": message["content"]}
    else:
        if message.get("content"):
            content = written(message["content"], lambda image: _image(image.url), "input_text")
            yield {"type": "message", "role": message["role"], "content": content}
        for call in message.get("tool_calls") or ():
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _image(url: str) -> Message:
    return {"type": "input_image", "image_url": url, "detail": "auto"}


def read_response(body: Any, request: Request) -> Reply:
    items = body["output"]
    said = [i for i in items if i["type"] == "message" and i.get("phase") != "commentary"]
    parts = [part for item in said for part in item["content"]]
    calls = tuple(
        read_call(item["call_id"], item["name"], item.get("arguments"))
        for item in items
        if item["type"] == "function_call"
    )
    thoughts = [
        part["text"]
        for item in items
        if item["type"] == "reasoning"
        for part in item.get("summary") or item.get("content") or ()
    ]
    stop = _stop(body, parts, bool(calls))
    probabilities = None
    if stop == "done" and request.probabilities:
        tokens = [token for part in parts for token in part.get("logprobs") or ()]
        probabilities = probabilities_for(request, tokens)
    return Reply(
        text="".join(part["text"] for part in parts if part["type"] == "output_text").strip(),
        stop=stop,
        thinking="\n\n".join(thoughts).strip(),
        calls=calls if stop == "tools" else (),
        raw={"responses": items} if stop == "tools" else None,
        probabilities=probabilities,
        **openai_usage(body.get("usage"), "input_tokens", "output_tokens"),
    )


def _stop(body: Any, parts: list[Any], has_calls: bool) -> Stop:
    reason = (body.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
        return "refused"
    if body["status"] == "incomplete":
        return "truncated"
    if body["status"] != "completed":
        raise OutageError("the server gave up part-way through its reply")
    return "tools" if has_calls else "done"
