"""`openai/`: Chat Completions, on OpenAI or any compatible server."""

import json
from collections.abc import Mapping
from typing import Any

import httpx2
import openai

from .base import OutageError, Provider, Reply, Request, Stop
from .http_errors import read_error
from .openai_client import Endpoint
from .settings import ModelSettings

_STOPS: dict[str, Stop] = {"length": "truncated", "content_filter": "refused"}


class OpenAIChat(Provider):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._endpoint = Endpoint(settings)

    @property
    def identity(self) -> str:
        return self._endpoint.url

    async def complete(self, request: Request) -> Reply:
        try:
            # `chat.completions.create` would walk the request and the reply through its types,
            # which costs more CPU than the call.
            response = await self._endpoint.client.post(
                "/chat/completions",
                cast_to=httpx2.Response,
                body=self._body(request),
                options={"security": {"bearer_auth": True}},
            )
        except openai.APIStatusError as error:
            said = self._endpoint.without_key(error.response.text)
            failure = error.response
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            # Over aiohttp the SDK calls a refused connection a time-out: its type says nothing.
            cause = self._endpoint.without_key(str(error.__cause__ or error))
            raise OutageError(f"the connection failed: {cause}") from None
        else:
            return _read_reply(response.content)
        # Outside the handler, so that no traceback shows the SDK's error, which may quote the key.
        return read_error(failure.status_code, said, failure.headers, self._endpoint.key_hint)

    def _body(self, request: Request) -> dict[str, Any]:
        settings, hosted = self.settings, self._endpoint.hosted
        body: dict[str, Any] = {"model": settings.model_name, "messages": request.messages}
        if request.schema is not None:
            schema = _without_lengths(request.schema) if hosted else request.schema
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "schema": schema, "strict": True},
            }
        # Reasoning models reject most sampling parameters, so none is sent unasked.
        if settings.temperature is not None:
            body["temperature"] = settings.temperature
        if settings.max_tokens is not None:
            body["max_completion_tokens" if hosted else "max_tokens"] = settings.max_tokens
        return {k: v for k, v in (body | settings.extra_body).items() if v is not None}


def _without_lengths(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Length bounds stop small models from rambling, but are not portable to strict mode."""
    properties = {
        name: {key: value for key, value in field.items() if key != "maxLength"}
        for name, field in schema["properties"].items()
    }
    return {**schema, "properties": properties}


def _read_reply(content: bytes) -> Reply:
    try:
        body = json.loads(content)
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, finish = choice["message"], choice.get("finish_reason")
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        if finish in ("error", "abort"):
            raise OutageError("the server gave up part-way through its reply")
        return Reply(
            text=text.strip(),
            stop="refused" if message.get("refusal") else _STOPS.get(finish, "done"),
            input_tokens=_count(usage.get("prompt_tokens")),
            output_tokens=_count(usage.get("completion_tokens")),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise OutageError("the server's reply is not a chat completion") from None


def _count(tokens: object) -> int | None:
    return tokens if isinstance(tokens, int) else None
