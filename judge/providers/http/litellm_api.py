"""`litellm/`: any route of litellm, kept from downloading anything.

`LITELLM_LOCAL_MODEL_COST_MAP`, `LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS` and `LITELLM_MODE` are set
before the import, so that it fetches nothing and reads no `.env` file. It reports Anthropic's
`schema_enforcement_failed` as a finished reply.
"""

import copy
import os
from dataclasses import replace
from typing import Any

import openai

from ...._support.extras import needs_extra
from ...._support.releases import release
from ...._support.runtime import shared
from ...errors import JudgeError
from ..base import OutageError, Reply, Request
from ..settings import ModelSettings
from .chat import chat_body, read_chat
from .client import ServedModel, Using
from .endpoint import Endpoint, find_endpoint
from .errors import no_answer, read_error
from .openai_api import budget_fields
from .wire import split_system
from .workarounds import Workaround, claude_thinking

_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",  # Otherwise it loads a .env file.
}
# Other routes add credentials that they find for themselves, whatever the address.
_TAKE_BASE_URL = ("anthropic", "hosted_vllm", "openai")
# These fetch a chat template or a model's details from the Hugging Face Hub.
_DOWNLOAD = ("huggingface", "petals", "predibase", "sagemaker", "vllm", "watsonx", "watsonx_text")


class LiteLLM(ServedModel):
    sdk = openai

    def __init__(self, settings: ModelSettings) -> None:
        route, _, name = settings.model_name.partition("/")
        if not name:
            raise JudgeError("write litellm/ROUTE/NAME, such as litellm/gemini/NAME")
        if route in _DOWNLOAD:
            raise JudgeError(f"litellm's {route} route downloads files: use openai/ and base_url")
        if settings.base_url and route not in _TAKE_BASE_URL:
            raise JudgeError(
                f"base_url works with the routes {', '.join(_TAKE_BASE_URL)}; "
                f"give {route} its address in litellm's environment variable"
            )
        super().__init__(settings)
        self._litellm = shared("litellm", _import_offline)
        if route == "anthropic" and settings.extra_body and release("litellm") < (1, 112):
            raise JudgeError("extra_body needs litellm 1.112 on this route: use anthropic/NAME")

    def find_endpoint(self) -> Endpoint:
        route = self.settings.model_name.partition("/")[0]
        endpoint = find_endpoint(self.settings, route)
        moved = not self.settings.base_url and os.environ.get(f"{route.upper()}_API_BASE")
        return replace(endpoint, url=moved) if moved else endpoint

    def check_key(self) -> None:
        if self.settings.api_key_env:  # Otherwise litellm finds credentials in its own ways.
            super().check_key()

    async def send(self, request: Request, using: Using) -> Reply:
        arguments = self._arguments(request, using)
        try:
            response = await self._litellm.acompletion(**arguments)
        except Exception as error:  # Routes raise errors of many kinds.
            failure = error
        else:
            return self.read(response.model_dump_json(warnings=False), read_chat, request)
        # Outside the handler, so that no traceback shows litellm's error, which may quote the key.
        status, said = getattr(failure, "status_code", None), str(failure)
        # litellm drops the error's type and code, which tell a spent quota from a rate limit.
        if isinstance(failure, openai.APIError):
            said += _original_body(failure)
        if isinstance(failure, self._litellm.ContentPolicyViolationError):
            return no_answer("refused")
        if not isinstance(status, int) or isinstance(failure, self._litellm.UnsupportedParamsError):
            raise JudgeError(f"litellm failed: {self.endpoint.without_keys(said)}")
        if status < 300:
            raise OutageError("the server's reply is not in the form of its API")
        response = getattr(failure, "response", None)
        headers = getattr(failure, "litellm_response_headers", None)
        return read_error(self.endpoint, status, said, headers or getattr(response, "headers", {}))

    def _arguments(self, request: Request, using: Using) -> dict[str, Any]:
        settings, endpoint = self.settings, self.endpoint
        claude = endpoint.vendor == "anthropic" or "claude" in settings.model_name
        # litellm may turn a schema into a forced tool, which would displace the judge's own.
        enforce = Workaround.SCHEMA_IN_PROMPT not in using and not (claude and request.tools)
        # litellm edits what it is given.
        body = copy.deepcopy(chat_body(request, enforce, endpoint.hosted or claude))
        system, rest = split_system(body["messages"])
        if claude and system:
            part = {"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}
            body["messages"] = [{"role": "system", "content": [part]}, *rest]
        extra, effort = {}, settings.reasoning_effort
        is_self_hosted = endpoint.vendor in ("hosted_vllm", "openai") and not endpoint.hosted
        if (budget := settings.thinking_budget) is not None:
            if is_self_hosted:
                extra = budget_fields(budget)
            elif claude:
                body["thinking"] = claude_thinking(settings, using)
                effort = effort if budget else None if body["thinking"] else "low"
            else:
                body["thinking"] = {"type": "enabled", "budget_tokens": budget}
        # Never as keywords, which could name another address for the key.
        extra = {k: v for k, v in (extra | settings.extra_body).items() if v is not None}
        body |= {
            "model": settings.model_name,
            "temperature": settings.temperature,
            "max_tokens": self.cap(using) if is_self_hosted else settings.max_tokens,
            "reasoning_effort": effort,
            "extra_body": copy.deepcopy(extra) or None,
            "api_base": settings.base_url,
            "api_key": endpoint.key if endpoint.foreign or settings.api_key_env else None,
            "timeout": settings.timeout + 1,  # Ours comes first, so its own means an outage.
            "max_retries": 0,
            "drop_params": False,  # It would drop logprobs without a word.
        }
        if endpoint.foreign and endpoint.vendor == "openai":
            body["client"] = self.client  # Its own would send the headers of the user's account.
        return {name: value for name, value in body.items() if value is not None}


def _original_body(error: BaseException | None) -> str:
    said = ""
    while error:
        if body := getattr(error, "body", None):
            said = f" {body}"
        error = error.__context__
    return said


def _import_offline() -> Any:
    os.environ.update(_OFFLINE)  # They stay set, as litellm reads some on its first call.
    with needs_extra("litellm", "a litellm/ model"):
        import litellm
    if release("litellm") < (1, 82):  # It would send the user's OpenAI organisation to any server.
        raise JudgeError("a litellm/ model needs litellm 1.82: pip install 'fairturn[litellm]'")
    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True  # It would print to stdout, where results go.
    return litellm
