"""A chat model, and its loss on the tokens that a judge writes."""

import os
from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoModelForCausalLM, AutoTokenizer

from ...judge import JudgeError
from ...judge.loading import whole_weights
from .lessons import Passage

_CHECKED_TOGETHER = 4096


@whole_weights()
def open_chat_model(name: str) -> tuple[Any, Any]:
    """The model and its tokenizer. Only safetensors are read, and none of its code is run."""
    if os.path.isfile(os.path.join(name, "adapter_config.json")):
        raise JudgeError(f"{name} is an adapter: merge it into its base model first")
    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise ValueError("it has no chat template; use an instruction-tuned one")
        model = AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
        )
    except Exception as error:
        raise JudgeError(f"{name}: the model cannot be loaded: {error}") from error
    return model, tokenizer


class Passages:
    def __init__(self, passages: Sequence[Passage], head: Any) -> None:
        """`head` is the model's layer that makes logits."""
        self._passages, self._head = passages, head
        self.lengths = [len(passage.tokens) for passage in passages]
        self.easy: list[int] = []

    def loss(self, model: Any, indices: Sequence[int], device: Any) -> torch.Tensor:
        return self._losses(model, indices, device).mean()

    @torch.no_grad()
    def whole_loss(self, model: Any, device: Any) -> torch.Tensor:
        order = sorted(range(len(self.lengths)), key=self.lengths.__getitem__)
        size = max(_CHECKED_TOGETHER // max(self.lengths), 1)
        batches = (order[at : at + size] for at in range(0, len(order), size))
        return torch.cat([self._losses(model, batch, device) for batch in batches]).mean()

    def _losses(self, model: Any, indices: Sequence[int], device: Any) -> torch.Tensor:
        """One for each written token."""
        batch = [self._passages[index] for index in indices]
        width = max(len(passage.tokens) for passage in batch)
        # No token sees the padding on its right, so that needs no mask.
        padded = [passage.tokens + [0] * (width - len(passage.tokens)) for passage in batch]
        tokens = torch.tensor(padded, device=device)
        places = [(row, at) for row, passage in enumerate(batch) for at in passage.written]
        rows, columns = torch.tensor(places, device=device).T

        # Logits for the whole prompt would take most of the memory. The hook leaves the model's
        # own scaling or capping of them in place.
        def written_only(_: Any, given: tuple[torch.Tensor, ...]) -> torch.Tensor:
            return given[0][rows, columns - 1].unsqueeze(0)

        with self._head.register_forward_pre_hook(written_only):
            logits = model(input_ids=tokens, use_cache=False).logits
        if logits.shape[:2] == tokens.shape:  # The model uses its head's weights, not the layer.
            logits = written_only(None, (logits,))
        return cross_entropy(logits[0].float(), tokens[rows, columns], reduction="none")
