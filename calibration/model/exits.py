"""Scores from an encoder's earlier layers, which are enough for the rows that are easy."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch

SURE = 3.5
"""A row leaves at the first exit whose logit is this high. None leaves with a low one: exits are
less sure of a list of guesses than the whole model, and its matching words would outvote them."""
_FAMILIES = ("bert", "camembert", "roberta", "xlm-roberta")
_DEPTHS = (1 / 3, 1 / 2, 2 / 3)
_CONFIG_KEY = "fairturn_exit_layers"


def add_exits(model: Any) -> None:
    """Notes in its config after which layers the head will be trained too, if it can be."""
    config = model.config
    if config.model_type in _FAMILIES and config.num_hidden_layers >= 4:
        layers = {max(2, round(depth * config.num_hidden_layers)) for depth in _DEPTHS}
        setattr(config, _CONFIG_KEY, sorted(layers))


def exits_of(model: Any) -> list[int]:
    return getattr(model.config, _CONFIG_KEY, [])


def all_logits(model: Any, batch: dict[str, Any]) -> torch.Tensor:
    """A row for each exit, and a last one for the whole model. The model may be wrapped."""
    inner = getattr(model, "module", model)
    inner = inner.get_base_model() if hasattr(inner, "get_base_model") else inner
    layers = exits_of(inner)
    output = model(**batch, output_hidden_states=bool(layers))
    early = [_head(inner, output.hidden_states[layer][:, :1].float()) for layer in layers]
    return torch.stack([*early, output.logits[:, 0].float()])


def highest_logits(model: Any, batch: dict[str, Any]) -> torch.Tensor:
    """The whole model's, unless an exit would pay the row more."""
    logits = all_logits(model, batch)
    is_paid = logits >= SURE
    is_paid[-1] = True
    return logits.where(is_paid, -math.inf).amax(0)


def stages(model: Any, names: Sequence[str]) -> list[torch.nn.Module]:
    """The model in parts, for one row. Each gives a logit, and the input of the next."""
    ends = [1, *exits_of(model), model.config.num_hidden_layers]
    return [_Stage(model, names, start - 1, end - 1) for start, end in pairwise(ends)]


class _Stage(torch.nn.Module):
    def __init__(self, model: Any, names: Sequence[str], start: int, end: int) -> None:
        super().__init__()
        self.model, self.names, self.start, self.end = model, names, start, end

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        base, hidden = self.model.base_model, inputs[0]
        if self.start == 0:
            hidden = base.embeddings(**dict(zip(self.names, inputs, strict=True)))
        for layer in base.encoder.layer[self.start : self.end]:
            hidden = layer(hidden)
        return _head(self.model, _first_token(base.encoder.layer[self.end], hidden)), hidden


def _head(model: Any, first: torch.Tensor) -> torch.Tensor:
    pooled = model.base_model.pooler(first) if model.config.model_type == "bert" else first
    return model.classifier(pooled)[:, 0].float()


def _first_token(layer: Any, hidden: torch.Tensor) -> torch.Tensor:
    """The layer's output for the one token that the head reads, at almost no cost.

    The key weights are applied to its query, and the value weights to the mixed tokens, so no
    token needs a key or a value of its own. The keys' bias is the same for all, and cancels.
    """
    attention, first, tokens = layer.attention.self, hidden[:, :1], hidden[0]
    shape = (attention.num_attention_heads, attention.attention_head_size, -1)
    queries = (attention.query(first).view(shape) * attention.key.weight.view(shape)).sum(1)
    weights = (queries @ tokens.T / math.sqrt(shape[1])).softmax(-1)
    mixed = ((weights @ tokens)[:, None] * attention.value.weight.view(shape)).sum(2)
    attended = layer.attention.output(mixed.view(1, 1, -1) + attention.value.bias, first)
    return layer.feed_forward_chunk(attended)
