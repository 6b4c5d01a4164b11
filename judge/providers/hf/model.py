"""A loaded local model, which answers a batch of requests in step."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from ...errors import JudgeError
from ...loading import whole_weights
from ..base import Call, RejectedError, Reply, Request
from ..settings import ModelSettings
from .json_grammar import Filler, to_json
from .prompt import AFTER_THINKING, Prompter, call_id
from .steps import steps_for
from .weights import Weights
from .writer import Vocabulary, Writer, Writing

REASON_TOKENS, TEXT_TOKENS = 80, 512
_END_OF_THOUGHT = re.compile("(?P<end></think>)")
_NO_END = re.compile("(?!)")
_OVERFLOW = Reply(stop="overflow", input_tokens=0, output_tokens=0)


class LocalModel:
    def __init__(self, weights: Weights, device: str | None) -> None:
        try:
            tokenizer, model = _load(weights, device or _default_device())
        except Exception as error:
            raise JudgeError(f"the model cannot be loaded: {error}") from error
        self._vocabulary = Vocabulary(tokenizer)
        self._prompter = Prompter(tokenizer, self._vocabulary.special.values())
        self._steps = steps_for(model)
        self.batch_size = self._steps.batch_size
        limit = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        self._context = limit or tokenizer.model_max_length

    @torch.inference_mode()
    def answer(self, questions: Sequence[tuple[Request, ModelSettings]]) -> list[Reply]:
        try:
            replies = self._in_step([self._reply(*question) for question in questions])
            self._steps.rest()
        except Exception as error:
            self._steps.forget()
            if not isinstance(error, torch.OutOfMemoryError):
                raise
        else:
            return replies
        raise RejectedError("the model ran out of memory")  # Out here, it holds no tensors.

    def _in_step(self, writings: Sequence[Writing[Reply]]) -> list[Reply]:
        replies = [_OVERFLOW] * len(writings)
        given: dict[int, Any] = dict.fromkeys(range(len(writings)))
        cached: dict[int, int] = {}
        while True:
            asked = {}
            for i, logits in given.items():
                try:
                    if len(tokens := writings[i].send(logits)) <= self._context:
                        asked[i] = tokens
                except StopIteration as done:
                    reused = min(cached.get(i, 0), done.value.input_tokens)
                    replies[i] = replace(done.value, cached_tokens=reused)
            if not asked:
                return replies
            given = {}
            results = self._steps.logits(list(asked.values()))
            for i, (logits, reused) in zip(asked, results, strict=True):
                if not logits.max().isfinite():  # argmax would pick the first label.
                    raise RejectedError("the model's logits are NaN or infinite")
                given[i] = logits
                cached.setdefault(i, reused)

    def _reply(self, request: Request, settings: ModelSettings) -> Writing[Reply]:
        budget = settings.thinking_budget
        if budget and not self._prompter.thinks:
            raise JudgeError("thinking_budget needs a model whose chat template uses <think>")
        prompt = self._prompter.render(request, thinking=bool(budget))
        seed = int.from_bytes(hashlib.sha256(f"{request.sample}{prompt}".encode()).digest()[:7])
        writer = Writer(self._vocabulary, prompt, settings.temperature or 0, seed)
        thinking = ""
        if budget:
            thinking = (yield from writer.write(_END_OF_THOUGHT, budget))[0].strip()
            writer.text += thinking + AFTER_THINKING
        reply = yield from self._call_or_answer(writer, request, settings.max_tokens)
        read, written = (len(self._vocabulary.encode(t)) for t in (prompt, writer.text))
        return replace(reply, thinking=thinking, input_tokens=read, output_tokens=written - read)

    def _call_or_answer(
        self, writer: Writer, request: Request, max_tokens: int | None
    ) -> Writing[Reply]:
        schema, long = request.schema, max_tokens or TEXT_TOKENS
        if request.tools and not request.must_answer:
            calls = [self._prompter.call_opening(tool["name"]) for tool in request.tools]
            if schema:
                answer = "{" + to_json(next(iter(schema["properties"])))
            else:
                answer = yield from writer.rival(calls[0])
            chosen, _ = yield from writer.choose(calls if request.must_call else [*calls, answer])
            if chosen < len(calls):
                writer.text += calls[chosen]
                tool = request.tools[chosen]
                filler = Filler(writer, tool["parameters"], long, one_line=False)
                arguments = to_json((yield from filler.fill()))
                if filler.cut:  # Half a program must not be run as if it were whole.
                    return Reply(stop="truncated")
                call = Call(id=call_id(request), name=tool["name"], arguments=arguments)
                return Reply(stop="tools", calls=(call,))
        if schema:
            filler = Filler(writer, schema, max_tokens or REASON_TOKENS, one_line=True)
            text = to_json((yield from filler.fill()))
            shares = filler.probabilities if request.probabilities else None
            return Reply(text=text, probabilities=shares)
        text, ended = yield from writer.write(_NO_END, long)
        writer.text += text
        return Reply(text=text, stop="done" if ended else "truncated")


def _default_device() -> str:
    rank, gpus = int(os.environ.get("LOCAL_RANK", 0)), torch.cuda.device_count()
    return f"cuda:{rank % gpus}" if gpus else "cpu"


@whole_weights()
def _load(weights: Weights, device: str) -> tuple[Any, Any]:
    source: dict[str, Any] = {"revision": weights.revision, "trust_remote_code": False}
    adapter = weights.adapter
    if adapter and (adapter / "tokenizer_config.json").is_file():
        tokenizer = AutoTokenizer.from_pretrained(adapter, trust_remote_code=False)
    else:
        tokenizer = AutoTokenizer.from_pretrained(weights.name, **source)
    dtype = torch.float32 if device == "cpu" else "auto"
    model: Any = AutoModelForCausalLM.from_pretrained(
        weights.name, dtype=dtype, use_safetensors=True, **source
    )
    if adapter:
        from peft import PeftModel

        # Not merged: in 16 bits that would round away much of a small update.
        model = PeftModel.from_pretrained(model, adapter, torch_device="cpu").get_base_model()
    return tokenizer, model.to(device).eval()
