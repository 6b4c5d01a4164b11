"""A reward model that vLLM or SGLang serves. Texts are templated and cut here, without torch."""

import asyncio
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ..._support.addresses import Address, KeyName
from ..._support.runtime import shared
from ...judge import JudgeError, Score, Usage
from ...judge.calls.ask import ask
from ...judge.calls.batch import Outcome
from ...judge.loading import one_at_a_time
from ...judge.providers.base import Request
from ...judge.providers.settings import ModelSettings
from ...judge.settings import Settings
from .encoding import Encoder
from .texts import Texts

# The first message is a request's kind, by which a harmless one like it is found.
_KIND = {"role": "system", "content": "classify"}


class ServedSettings(Settings):
    """Where a reward model is served, and how to call it."""

    base_url: Address | None = None
    """The server, such as `http://127.0.0.1:8000`. Without it the model runs in this process."""
    server: Literal["vllm", "sglang"] = "vllm"
    """Which kind of server is at `base_url`."""
    tokenizer: str | None = None
    """The folder or Hub name with the served model's chat template. By default `model`."""
    api_key_env: KeyName | None = None
    """The name of the environment variable that holds the key. No other key is sent."""
    batch_size: int = Field(default=16, ge=1, le=1000)
    """The most texts in a request."""
    concurrency: int = Field(default=128, ge=1, le=1000)
    """The most texts in flight."""
    timeout: float = Field(default=120, gt=0, allow_inf_nan=False)
    """The seconds that one try may take."""
    retries: int = Field(default=4, ge=0)
    """How often a request is tried again after a fault that may pass."""

    @model_validator(mode="after")
    def _only_with_a_server(self) -> Self:
        for name, field in ServedSettings.model_fields.items():
            if self.base_url is None and getattr(self, name) != field.default:
                raise ValueError(f"{name} applies only to a model with a base_url")
        return self


class _ClassifierSettings(ModelSettings):
    """`model` is `SERVER/NAME`, and `extra_body` holds the size of a batch."""

    @property
    def provider_path(self) -> str:
        return f"{__package__}.classifier:Classifier"

    @field_validator("model")
    @classmethod
    def _known_provider(cls, model: str, info: Any) -> str:
        return model


async def served_logits(
    served: ServedSettings, model: str, texts: Sequence[Texts], wanted: int | None, usual: int
) -> list[tuple[float | Score, Usage]]:
    """Each text's logit, or the score that says why it has none."""
    settings = _ClassifierSettings(
        model=f"{served.server}/{model}",
        base_url=(served.base_url or "").removesuffix("/classify").removesuffix("/v1"),
        extra_body={"batch_size": served.batch_size},
        cache=False,  # Other weights may be served under the same name.
        api_key_env=served.api_key_env,
        concurrency=served.concurrency,
        timeout=served.timeout,
        retries=served.retries,
    )
    chats = await asyncio.to_thread(_chats, served, served.tokenizer or model, texts, wanted, usual)
    requests = (Request(messages=[_KIND, {"role": "user", "content": chat}]) for chat in chats)
    return [(_logit(model, outcome), outcome.usage) for outcome in await ask(settings, requests)]


def _logit(model: str, outcome: Outcome) -> float | Score:
    if outcome.reply is None and outcome.ours:
        return Score.failed(f"{model}: {outcome.cause}")
    if outcome.reply is None:
        return Score.undecided(f"{outcome.cause}, while other calls succeed")
    if outcome.reply.stop == "overflow":
        return Score.undecided("it does not fit in the server's context (lower max_length)")
    if outcome.reply.stop != "done":
        return Score.undecided("the server refused to score it")
    return float(outcome.reply.text)


def _chats(
    served: ServedSettings, name: str, texts: Sequence[Texts], wanted: int | None, usual: int
) -> list[str]:
    tokenizer = shared(("chat tokenizer", name), lambda: _open_tokenizer(name))
    length = wanted or min(tokenizer.model_max_length, usual)
    chats = Encoder(tokenizer, "plain", length).chats(texts)
    # SGLang cannot be told to add no special tokens, so the template's own would be doubled.
    if served.server == "sglang" and (added := tokenizer("")["input_ids"]):
        first, last = tokenizer.convert_ids_to_tokens([added[0], added[-1]])
        chats = [chat.removeprefix(first) for chat in chats]
        if len(added) > 1:
            chats = [chat.removesuffix(last) for chat in chats]
    return chats


def _open_tokenizer(name: str) -> Any:
    try:
        with one_at_a_time():
            import jinja2  # noqa: F401
            from transformers import AutoTokenizer
    except ImportError:
        raise JudgeError("a served reward model needs: pip install transformers jinja2") from None
    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:
        remedy = "name its folder or Hub name in tokenizer"
        raise JudgeError(f"{name}: the tokenizer cannot be loaded ({remedy}): {error}") from error
    if not tokenizer.chat_template:
        raise JudgeError(f"{name} has no chat template, so run it without base_url")
    return tokenizer
