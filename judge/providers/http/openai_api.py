"""`openai/`: Chat Completions or Responses, on OpenAI or any compatible server."""

import hashlib
import re
from dataclasses import replace
from typing import Any

import openai

from ...._support.warn import warn_once
from ...errors import JudgeError
from ..base import Reply, Request
from ..settings import ModelSettings
from .chat import chat_body, read_chat
from .client import ServedModel, Using
from .completions import read_completion
from .endpoint import Endpoint, find_endpoint
from .responses import read_response, responses_body
from .wire import split_system
from .workarounds import Workaround

_FIRST_WITH_BREAKPOINTS = (5, 6)
_RAW_CAP = 1024


class OpenAI(ServedModel):
    sdk = openai
    takes_raw = True
    post_options = {"security": {"bearer_auth": True}}  # noqa: RUF012

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        if settings.thinking_budget is not None and self.endpoint.is_vendors_own:
            raise JudgeError("OpenAI has no thinking_budget: set reasoning_effort")
        version = re.match(r"gpt-(\d+)(?:\.(\d+))?", settings.model_name)
        number = tuple(map(int, version.groups("0"))) if version else ()
        self._has_breakpoints = number >= _FIRST_WITH_BREAKPOINTS
        # Reasoning models reject most sampling parameters, so none is sent unasked.
        self._common = {"model": settings.model_name, "temperature": settings.temperature}
        if (budget := settings.thinking_budget) is not None:
            self._common |= budget_fields(budget)
            if settings.api == "responses":
                warn_once("SGLang ignores thinking_budget on the Responses API: set api: chat")

    def find_endpoint(self) -> Endpoint:
        return find_endpoint(self.settings, "openai")

    async def send(self, request: Request, using: Using) -> Reply:
        enforce, hosted = Workaround.SCHEMA_IN_PROMPT not in using, self.endpoint.hosted
        if request.raw:  # Without a cap, this API stops after 16 tokens.
            cap = self.cap(using)
            body = self._common | {"prompt": request.raw_text, "max_tokens": cap or _RAW_CAP}
            return await self.post("/completions", body, read_completion, request)
        if self._needs_responses(request):
            return await self._respond(request, enforce, self.cap(using))
        body = chat_body(request, enforce, hosted, self.keeps_length_bounds) | self._common
        has_new_name = hosted or Workaround.MAX_COMPLETION_TOKENS in using
        body["max_completion_tokens" if has_new_name else "max_tokens"] = self.cap(using)
        body["reasoning_effort"] = self.settings.reasoning_effort
        self._cache_prefix(body, "messages", "text")
        return await self.post("/chat/completions", body, read_chat, request)

    def _needs_responses(self, request: Request) -> bool:
        """OpenAI's Chat refuses tools with reasoning, and its models may reason unasked."""
        settings, effort = self.settings, self.settings.reasoning_effort
        if settings.api:
            return settings.api == "responses"
        if not request.tools or effort == "none":
            return False
        # SGLang takes a budget on Chat only.
        return self.endpoint.hosted or (bool(effort) and settings.thinking_budget is None)

    async def _respond(self, request: Request, enforce: bool, limit: int | None) -> Reply:
        hosted = self.endpoint.hosted
        body = responses_body(request, enforce, hosted, self.keeps_length_bounds) | self._common
        body["max_output_tokens"] = limit
        if effort := self.settings.reasoning_effort:
            body["reasoning"] = {"effort": effort}
        self._cache_prefix(body, "input", "input_text")
        reply = await self.post("/responses", body, read_response, request)
        # llama.cpp calls a reply that was cut off complete.
        if not hosted and limit and (reply.output_tokens or 0) >= limit:
            return replace(reply, stop="truncated", calls=(), raw=None)
        return reply

    def _cache_prefix(self, body: dict[str, Any], field: str, part_type: str) -> None:
        """Left alone, newer models cache up to the rollout: a dearer write that is never read."""
        system, rest = split_system(body[field])
        if not (system and self.endpoint.is_vendors_own):
            return
        body["prompt_cache_key"] = hashlib.sha256(system.encode(errors="replace")).hexdigest()[:32]
        if self._has_breakpoints:
            part = {"type": part_type, "text": system}
            marked = part | {"prompt_cache_breakpoint": {"mode": "explicit"}}
            body[field] = [{"role": "system", "content": [marked]}, *rest]
            if "tools" not in body:  # The next step of a loop does read it.
                body["prompt_cache_options"] = {"mode": "explicit"}


def budget_fields(tokens: int) -> dict[str, Any]:
    """For vLLM, llama.cpp and SGLang. Each passes over the others' fields."""
    return {
        "thinking_token_budget": tokens,
        "thinking_budget_tokens": tokens,
        "custom_params": {"thinking_budget": tokens},
    }
