"""Filling in a JSON object with a local model.

We write the braces and keys. The model writes the strings, and picks among an enum's labels by
their logits, so that even the smallest gives a readable verdict.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer

from ..errors import JudgeError
from .base import RejectedError, Reply, Request

_STRING_TOKENS = 80
_KEY_TOKENS = 16
_END_OF_STRING = re.compile(r'(?<!\\)"|\n')


class LocalModel:
    def __init__(self, name: str, revision: str | None, device: str | None) -> None:
        if device is None:
            rank = int(os.environ.get("LOCAL_RANK", 0))
            gpus = torch.cuda.device_count()
            device = f"cuda:{rank % gpus}" if gpus else "cpu"
        source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        try:
            self._tokenizer: Any = AutoTokenizer.from_pretrained(name, **source)
            dtype = torch.float32 if device == "cpu" else "auto"
            model: Any = AutoModelForCausalLM.from_pretrained(
                name, dtype=dtype, use_safetensors=True, **source
            )
            self._model = model.to(device).eval()
        except Exception as error:
            raise JudgeError(f"the model cannot be loaded: {error}") from error
        if not self._tokenizer.chat_template:
            raise JudgeError("the model has no chat template; use an instruction-tuned one")
        self._tokenizer.padding_side = "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        limit = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        self._context = limit or self._tokenizer.model_max_length
        added = self._tokenizer.added_tokens_decoder.values()
        special = [re.escape(token.content) for token in added if token.special]
        self._special = re.compile("|".join(special) or "(?!)")

    def answer(self, requests: Sequence[Request], max_tokens: int | None) -> list[Reply]:
        """Answer requests that share a schema. `max_tokens` bounds each string."""
        if requests[0].schema is None:
            raise JudgeError("an hf/ model needs a schema for its reply")
        fields, budget = requests[0].schema["properties"], max_tokens or _STRING_TOKENS
        room = sum(_KEY_TOKENS + (0 if "enum" in field else budget) for field in fields.values())
        prompts = [self._render(request.messages) for request in requests]
        lengths = [len(self._encode(prompt)) for prompt in prompts]
        fitting = [i for i, length in enumerate(lengths) if length + room <= self._context]
        replies = [Reply(stop="overflow", input_tokens=0, output_tokens=0)] * len(requests)
        if not fitting:
            return replies
        try:
            texts = self._fill([prompts[i] for i in fitting], fields, budget)
        except torch.OutOfMemoryError:
            raise RejectedError("the model ran out of memory") from None
        for i, text in zip(fitting, texts, strict=True):
            written = len(self._encode(text))
            replies[i] = Reply(text=text, input_tokens=lengths[i], output_tokens=written)
        return replies

    def _render(self, messages: Sequence[Mapping[str, Any]]) -> str:
        plain = [{**m, "content": self._special.sub(_spaced, m["content"])} for m in messages]
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        try:
            return self._tokenizer.apply_chat_template(plain, **options)
        except TemplateError:  # Some templates have no system role.
            joined = [{"role": "user", "content": "\n\n".join(m["content"] for m in plain)}]
            return self._tokenizer.apply_chat_template(joined, **options)

    def _fill(self, prompts: list[str], fields: Mapping[str, Any], budget: int) -> list[str]:
        objects: list[dict[str, str]] = [{} for _ in prompts]
        for name, field in fields.items():
            starts = [
                prompt + json.dumps({**so_far, name: ""}, ensure_ascii=False).removesuffix('"}')
                for prompt, so_far in zip(prompts, objects, strict=True)
            ]
            labels = field.get("enum")
            values = self._choose(starts, labels) if labels else self._write(starts, budget)
            for so_far, value in zip(objects, values, strict=True):
                so_far[name] = value
        return [json.dumps(filled, ensure_ascii=False) for filled in objects]

    def _write(self, starts: list[str], budget: int) -> list[str]:
        rows = [self._encode(start) for start in starts]
        width = max(map(len, rows))

        def decode(tokens: torch.Tensor) -> list[str]:
            return self._tokenizer.batch_decode(tokens[:, width:], skip_special_tokens=True)

        def closed(tokens: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            ended = [bool(_END_OF_STRING.search(text)) for text in decode(tokens)]
            return torch.tensor(ended, device=tokens.device)

        tokens = self._generate(rows, max_new_tokens=budget, stopping_criteria=[closed])
        return [_END_OF_STRING.split(text)[0].replace('\\"', '"') for text in decode(tokens)]

    def _choose(self, starts: list[str], labels: list[str]) -> list[str]:
        """Compare the labels at the first token in which they differ."""
        rows, rivals = [], []
        for start in starts:
            spellings = [self._encode(f'{start}{label}"') for label in labels]
            fork = next(
                i for i, tokens in enumerate(zip(*spellings, strict=False)) if len(set(tokens)) > 1
            )
            rows.append(spellings[0][:fork])
            rivals.append([spelling[fork] for spelling in spellings])
            if len(set(rivals[-1])) < len(labels):
                raise JudgeError(f"the labels {labels} start too much alike for this tokenizer")
        output = self._generate(
            rows, max_new_tokens=1, output_logits=True, return_dict_in_generate=True
        )
        logits = output.logits[0].cpu().gather(1, torch.tensor(rivals))
        if logits.isnan().any():  # argmax would pick the first label.
            raise RejectedError("the model's logits are NaN")
        return [labels[best] for best in map(int, logits.argmax(dim=1))]

    def _generate(self, rows: list[list[int]], **options: Any) -> Any:
        batch = self._tokenizer.pad({"input_ids": rows}, return_tensors="pt")
        return self._model.generate(
            **batch.to(self._model.device),
            do_sample=False,
            pad_token_id=self._tokenizer.pad_token_id,
            **options,
        )

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False, verbose=False)


def _spaced(token: re.Match[str]) -> str:
    """A special token as plain text."""
    return f"{token[0][0]} {token[0][1:]}" if len(token[0]) > 1 else "\ufffd"
