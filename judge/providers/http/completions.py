"""The Completions format, for a model that was trained on a prompt with no chat template."""

from typing import Any

from ..base import Reply, Request
from .chat import read_chat


def read_completion(body: Any, request: Request) -> Reply:
    choice = body["choices"][0]
    as_chat = {"message": {"content": choice["text"]}, "finish_reason": choice.get("finish_reason")}
    return read_chat({"choices": [as_chat], "usage": body.get("usage")}, request)
