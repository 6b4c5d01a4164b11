"""A published process reward model, loaded and run without any code of its own."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import safe_open
from torch.nn.functional import linear
from transformers.utils.hub import cached_file

from ...judge import JudgeError
from ...judge.loading import whole_weights
from .encoding import by_length
from .step_inputs import Marked, StepInputs

Head = Callable[[torch.Tensor], torch.Tensor]
"""From the last hidden states to one logit, or to two of which the second means good."""

_LAYERS = {"qwen_prm": ("score.0", "score.2"), "skywork_prm": ("v_head.summary",)}
"""The linear layers of the heads that only a model's own code defines. ReLU lies between them."""
_CLASSES = {"math_shepherd": "AutoModelForCausalLM", "trl_prm": "AutoModelForTokenClassification"}


class StepNetwork:
    def __init__(self, name: str, inputs: StepInputs, dtype: str, device: str) -> None:
        try:
            self.model, self.tokenizer = _open(name, inputs, dtype)
            self.model.eval().to(device)
            self._head = self._head_of(name, inputs, device)
        except Exception as error:
            raise JudgeError(f"{name}: it cannot be loaded as {inputs}: {error}") from error
        self._device = device

    def _head_of(self, name: str, inputs: StepInputs, device: str) -> Head:
        if inputs == "trl_prm":
            if (count := self.model.config.num_labels) != 2:
                raise ValueError(f"it has {count} classes, not 2")
            return self.model.score if hasattr(self.model, "score") else self.model.classifier
        if inputs == "math_shepherd":
            signs = [self.tokenizer.encode(sign, add_special_tokens=False)[-1] for sign in "-+"]
            return lambda states: self.model.get_output_embeddings()(states)[:, signs]
        layers = [
            [_weight(name, f"{layer}.{part}").to(device).float() for part in ("weight", "bias")]
            for layer in _LAYERS[inputs]
        ]

        def head(states: torch.Tensor) -> torch.Tensor:
            for weight, bias in layers[:-1]:
                states = linear(states.float(), weight, bias).relu()
            return linear(states.float(), *layers[-1])

        return head

    @torch.inference_mode()
    def logits(self, rows: Sequence[Marked], batch_tokens: int) -> list[list[float]]:
        """One for each place. Rows are padded on the right, which moves no place."""
        found: list[list[float]] = [[] for _ in rows]
        wanted = [index for index, row in enumerate(rows) if row.places]
        for batch in by_length([{"input_ids": rows[i].ids} for i in wanted], batch_tokens):
            own = [rows[wanted[at]] for at in batch]
            ids = torch.zeros(len(own), max(len(row.ids) for row in own), dtype=torch.long)
            mask = torch.zeros_like(ids)
            for at, row in enumerate(own):
                ids[at, : len(row.ids)], mask[at, : len(row.ids)] = torch.tensor(row.ids), 1
            states = self.model.base_model(
                input_ids=ids.to(self._device), attention_mask=mask.to(self._device)
            ).last_hidden_state
            for at, row, hidden in zip(batch, own, states, strict=True):
                out = self._head(hidden[row.places]).float()
                margins = out[:, 0] if out.shape[1] == 1 else out[:, 1] - out[:, 0]
                found[wanted[at]] = margins.tolist()
        return found


@whole_weights()
def _open(name: str, inputs: StepInputs, dtype: str) -> tuple[Any, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    model, loading = getattr(transformers, _CLASSES.get(inputs, "AutoModel")).from_pretrained(
        name, use_safetensors=True, trust_remote_code=False, output_loading_info=True, dtype=dtype
    )
    if missing := sorted(loading["missing_keys"]):
        raise ValueError(f"it has no weight {missing[0]}")
    model.config.use_cache = False
    return model, tokenizer


def _weight(name: str, key: str) -> torch.Tensor:
    index = cached_file(
        name, "model.safetensors.index.json", _raise_exceptions_for_missing_entries=False
    )
    shards = json.loads(Path(index).read_bytes())["weight_map"] if index else {}
    if file := shards.get(key) if index else "model.safetensors":
        with safe_open(cached_file(name, file), "pt") as weights:
            if key in weights.keys():  # noqa: SIM118
                return weights.get_tensor(key)
    raise ValueError(f"it has no weight {key}")
