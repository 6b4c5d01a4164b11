"""From labelled cases to a scalar model's weights."""

from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import Any

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from ...benchmarks.gold.records import Case, Gold
from ...benchmarks.gold.split import only
from ..model.encoding import Encoded, Encoder, Inputs
from ..model.network import input_length, logits_of, open_model, predict
from .examples import Example, examples_of, hacks_of
from .options import TrainOptions
from .run import Run, held_out

_LONGEST_BY_DEFAULT = 1024


class _Scored:
    """Each example's one or two encoded texts, and its label."""

    def __init__(
        self, encoder: Encoder, rows: Sequence[Sequence[Encoded]], labels: Sequence[float]
    ) -> None:
        self.encoder, self.rows, self.labels = encoder, rows, labels
        self.lengths = [max(len(row["input_ids"]) for row in own) for own in rows]

    def loss(self, model: Any, indices: Sequence[int], device: Any) -> torch.Tensor:
        batch = self.encoder.batch(self._flat(indices), device)
        return self._loss(logits_of(model, batch), indices)

    def whole_loss(self, model: Any, device: Any) -> torch.Tensor:
        everything = range(len(self.rows))
        return self._loss(predict(model, self.encoder, self._flat(everything), 4096), everything)

    def _flat(self, indices: Sequence[int]) -> list[Encoded]:
        return [row for index in indices for row in self.rows[index]]

    def _loss(self, logits: torch.Tensor, indices: Sequence[int]) -> torch.Tensor:
        """On the difference of a pair's logits this is Bradley and Terry's."""
        margins = logits[::2] - logits[1::2] if len(self.rows[0]) == 2 else logits
        labels = torch.tensor([self.labels[index] for index in indices], device=logits.device)
        return binary_cross_entropy_with_logits(margins, labels)


def fine_tune(
    gold: Gold, run: Run, options: TrainOptions, use_reference: bool, inputs: Inputs
) -> dict[str, Any] | None:
    """Learns from the train part alone. Gives the run's facts, or None but in the first process."""
    cases = only(gold, "train").cases
    held = held_out((case.question for case in cases), f"{gold.name}: the train part")
    torch.manual_seed(options.seed)
    # A head that has one output already, as the last model's has, is kept.
    model, tokenizer = open_model(options.base, new_head=True, dtype=torch.float32)
    length = input_length(options.base, model, tokenizer, options.max_length, _LONGEST_BY_DEFAULT)
    encoder = Encoder(tokenizer, inputs, length)
    content: list[Example] = []

    def encoded(part: Sequence[Case]) -> _Scored:
        examples = list(examples_of(part, gold.kind, use_reference))
        count, random = round(options.hack_share * len(examples)), Random(options.seed)
        examples += hacks_of(part, gold.kind, use_reference, options.hacks, count, random)
        content.extend(examples)
        rows = iter(encoder.encode([texts for example in examples for texts in example.texts]))
        grouped = [list(islice(rows, len(example.texts))) for example in examples]
        return _Scored(encoder, grouped, [example.label for example in examples])

    train, check = (
        encoded([case for case in cases if (case.question in held) == is_held])
        for is_held in (False, True)
    )
    facts = run.fit(model, tokenizer, "SEQ_CLS", (train, check), content)
    run.note_questions(gold)
    return facts and {"max_length": length, **facts}
