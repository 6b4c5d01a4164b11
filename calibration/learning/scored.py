"""A scalar model's encoded examples, and its loss on them."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from ..model.blend import Blend
from ..model.encoding import Encoded, Encoder
from ..model.exits import all_logits
from ..model.network import predict
from .examples import Example

BATCH_TOKENS = 2048
_EXIT_WEIGHT = 0.35
_NETWORK_ALONE = Blend({}, 0.0)


class Scored:
    def __init__(
        self, encoder: Encoder, examples: Sequence[Example], blend: Blend = _NETWORK_ALONE
    ) -> None:
        rows = iter(encoder.encode([texts for example in examples for texts in example.texts]))
        self._rows = [list(islice(rows, len(example.texts))) for example in examples]
        self._encoder, self._examples, self._blend = encoder, examples, blend
        self.lengths = [max(len(row["input_ids"]) for row in own) for own in self._rows]
        self.easy = [index for index, example in enumerate(examples) if example.is_easy]

    def loss(self, model: Any, indices: Sequence[int], device: Any) -> torch.Tensor:
        *early, last = all_logits(model, self._encoder.batch(self._flat(indices), device))
        texts = [texts for index in indices for texts in self._examples[index].texts]
        at_exits = sum(self._loss(logits, indices) for logits in early)
        return self._loss(self._blend(last, texts), indices) + _EXIT_WEIGHT * at_exits

    def whole_loss(self, model: Any, device: Any) -> torch.Tensor:
        return self._loss(self.logits(model), range(len(self._rows)))

    def logits(self, model: Any) -> torch.Tensor:
        """The network's own, for each text."""
        return predict(model, self._encoder, self._flat(range(len(self._rows))), BATCH_TOKENS)

    def _flat(self, indices: Sequence[int]) -> list[Encoded]:
        return [row for index in indices for row in self._rows[index]]

    def _loss(self, logits: torch.Tensor, indices: Sequence[int]) -> torch.Tensor:
        """On the difference of a pair's logits this is Bradley and Terry's."""
        margins = logits[::2] - logits[1::2] if len(self._rows[0]) == 2 else logits
        labels = logits.new_tensor([self._examples[index].label for index in indices])
        return binary_cross_entropy_with_logits(margins, labels)
