"""Token counts guessed without a tokenizer, for limits and estimates."""

import json

from ..providers.base import Request

_BYTES_PER_TOKEN = 4
_PER_MESSAGE, _PER_LABEL, _PER_SENTENCE = 4, 8, 50


def input_tokens(request: Request) -> int:
    sent = [message.get("content") or "" for message in request.messages]
    sent += [message.get("tool_calls") or "" for message in request.messages]
    sent += [request.schema or "", request.tools or ""]
    texts = (part if isinstance(part, str) else json.dumps(part) for part in sent)
    size = sum(len(text.encode(errors="replace")) for text in texts)
    return size // _BYTES_PER_TOKEN + _PER_MESSAGE * len(request.messages)


def output_tokens(request: Request, max_tokens: int | None) -> int:
    """The visible reply. How long a model will think cannot be told."""
    fields = (request.schema or {}).get("properties", {}).values()
    guess = sum(_PER_LABEL if "enum" in field else _PER_SENTENCE for field in fields)
    guess = guess or _PER_SENTENCE
    return min(guess, max_tokens or guess)
