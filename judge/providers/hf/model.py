"""A loaded local model, which answers a batch of requests in step.

A prefix shared with a recent prompt is not computed again, nor is the prompt for each field, and it
counts as cached tokens. Labels are compared by their logits at each token where they part, so they
may start alike. Those are the probabilities, always at temperature 1.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
)
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING

from ...errors import JudgeError
from ...loading import whole_weights
from ..base import Call, RejectedError, Reply, Request
from ..image_parts import TextOnlyError, images_in
from ..settings import ModelSettings
from .json_grammar import Filler, to_json
from .prompt import AFTER_THINKING, Prompter, call_id
from .steps import steps_for
from .vision import ImageSteps, Vision, with_marks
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
        self._weights, self._model = weights, model
        self._vocabulary = Vocabulary(tokenizer)
        self._prompter = Prompter(tokenizer, self._vocabulary.special.values())
        self._steps = steps_for(model)
        self.batch_size = self._steps.batch_size
        limit = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        self._context = limit or tokenizer.model_max_length

    @torch.inference_mode()
    def answer(self, questions: Sequence[tuple[Request, ModelSettings]]) -> list[Reply]:
        try:
            texts = [self._reply(*q) for q in questions if not images_in(q[0].messages)]
            answers = iter(self._in_step(texts, self._steps, self._context))
            replies = [
                self._about_images(*q) if images_in(q[0].messages) else next(answers)
                for q in questions
            ]
            self._steps.rest()
        except Exception as error:
            self._steps.forget()
            if not isinstance(error, torch.OutOfMemoryError):
                raise
        else:
            return replies
        raise RejectedError("the model ran out of memory")  # Out here, it holds no tensors.

    @cached_property
    def _vision(self) -> Vision | str:
        """Or why it has none."""
        if not hasattr(_config(self._weights), "vision_config"):
            return "it is a text model"
        try:
            with torch.inference_mode(False), whole_weights():
                return Vision(self._weights, self._model)
        except Exception as error:
            return f"its vision cannot be loaded: {' '.join(str(error).split()):.300}"

    def _about_images(self, request: Request, settings: ModelSettings) -> Reply:
        if isinstance(vision := self._vision, str):
            raise TextOnlyError(vision)
        prompt = vision.with_placeholders(self._prompt(with_marks(request), settings))
        tokens = self._vocabulary.encode(prompt)
        steps = ImageSteps(vision, prompt, tokens, images_in(request.messages))
        writing = self._reply(request, settings, prompt)
        [reply] = self._in_step([writing], steps, self._context - steps.added)
        return replace(reply, input_tokens=reply.input_tokens and reply.input_tokens + steps.added)

    def _in_step(self, writings: Sequence[Writing[Reply]], steps: Any, room: int) -> list[Reply]:
        replies = [_OVERFLOW] * len(writings)
        given: dict[int, Any] = dict.fromkeys(range(len(writings)))
        cached: dict[int, int] = {}
        while True:
            asked = {}
            for i, logits in given.items():
                try:
                    if len(tokens := writings[i].send(logits)) <= room:
                        asked[i] = tokens
                except StopIteration as done:
                    reused = min(cached.get(i, 0), done.value.input_tokens)
                    replies[i] = replace(done.value, cached_tokens=reused)
            if not asked:
                return replies
            given = {}
            results = steps.logits(list(asked.values()))
            for i, (logits, reused) in zip(asked, results, strict=True):
                if not logits.max().isfinite():  # argmax would pick the first label.
                    raise RejectedError("the model's logits are NaN or infinite")
                given[i] = logits
                cached.setdefault(i, reused)

    def _prompt(self, request: Request, settings: ModelSettings) -> str:
        if settings.thinking_budget and not self._prompter.thinks:
            raise JudgeError("thinking_budget needs a model whose chat template uses <think>")
        return self._prompter.render(request, thinking=bool(settings.thinking_budget))

    def _reply(self, request: Request, settings: ModelSettings, prompt: str = "") -> Writing[Reply]:
        prompt, budget = prompt or self._prompt(request, settings), settings.thinking_budget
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


def _config(weights: Weights) -> Any:
    return AutoConfig.from_pretrained(weights.name, **weights.source)


@whole_weights()
def _load(weights: Weights, device: str) -> tuple[Any, Any]:
    source, adapter, config = weights.source, weights.adapter, _config(weights)
    if adapter and (adapter / "tokenizer_config.json").is_file():
        tokenizer = AutoTokenizer.from_pretrained(adapter, trust_remote_code=False)
    else:
        tokenizer = AutoTokenizer.from_pretrained(weights.name, **source)
    dtype = torch.float32 if device == "cpu" else "auto"
    needs_vision = (
        hasattr(config, "vision_config") and type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING
    )
    kind = AutoModelForImageTextToText if needs_vision else AutoModelForCausalLM
    model: Any = kind.from_pretrained(weights.name, dtype=dtype, use_safetensors=True, **source)
    if adapter:
        from peft import PeftModel

        # Not merged: in 16 bits that would round away much of a small update.
        model = PeftModel.from_pretrained(model, adapter, torch_device="cpu").get_base_model()
    return tokenizer, model.to(device).eval()
