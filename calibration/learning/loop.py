"""The training loop. A step depends on the seed and its number alone, so a run resumes exactly."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from torch.nn.functional import binary_cross_entropy_with_logits

from ...judge import JudgeError
from ..model.encoding import Encoded, Encoder
from ..model.network import logits_of, predict
from .checkpoint import Checkpoint, State, trainable
from .options import TrainOptions

_SAVE_SECONDS = 120
_CHECKS_PER_EPOCH = 2
_PATIENCE = 2
_WARM_UP = 0.06
_SORTED_TOGETHER = 50


@dataclass(frozen=True)
class Data:
    """Each example's one or two encoded texts, and its label."""

    rows: Sequence[Sequence[Encoded]]
    labels: Sequence[float]

    def flat(self, indices: Sequence[int]) -> list[Encoded]:
        return [row for index in indices for row in self.rows[index]]

    def loss(self, logits: torch.Tensor, indices: Sequence[int]) -> torch.Tensor:
        """On the difference of a pair's logits this is Bradley and Terry's."""
        margins = logits[::2] - logits[1::2] if len(self.rows[0]) == 2 else logits
        labels = torch.tensor([self.labels[index] for index in indices], device=logits.device)
        return binary_cross_entropy_with_logits(margins, labels)


def learn(
    model: Any,
    encoder: Encoder,
    data: tuple[Data, Data],
    options: TrainOptions,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    on_step: Callable[[int, int], object],
) -> State:
    """Leaves the model with the weights that did best on the second, held-out, part of `data`."""
    train, held_out = data
    world, rank = accelerator.num_processes, accelerator.process_index
    batches = [b for epoch in range(options.epochs) for b in _batches(train, options, epoch, world)]
    check_every = math.ceil(len(batches) / options.epochs / _CHECKS_PER_EPOCH)
    rate = options.learning_rate or (5e-4 if options.lora else 1e-4)
    model.to(accelerator.device)
    optimiser = torch.optim.AdamW(trainable(model).values(), lr=rate)
    state = checkpoint.restore(model, optimiser)
    running, stepper = accelerator.prepare(model, optimiser)
    saved_at = time.monotonic()
    on_step(state.step, len(batches))

    while state.step < len(batches) and state.checks_since_best < _PATIENCE:
        torch.manual_seed(options.seed * 1_000_003 + state.step * world + rank)
        done = (state.step + 1) / (len(batches) + 1)
        for group in optimiser.param_groups:
            group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        own = batches[state.step][rank::world]
        running.train()
        loss = train.loss(
            logits_of(running, encoder.batch(train.flat(own), accelerator.device)), own
        )
        if not loss.isfinite():
            raise JudgeError(
                f"the loss is {loss.item()} at step {state.step}: lower the learning rate"
            )
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(model.parameters(), 1.0)
        stepper.step()
        stepper.zero_grad()
        state.step += 1

        is_check = state.step % check_every == 0 or state.step == len(batches)
        if is_check:
            state.record(_held_out_loss(model, encoder, held_out, accelerator), model)
        if accelerator.is_main_process and (
            is_check or time.monotonic() - saved_at > _SAVE_SECONDS
        ):
            checkpoint.save(state, model, optimiser)
            saved_at = time.monotonic()
        on_step(1, len(batches))
    model.load_state_dict(state.best_weights, strict=False)
    return state


def _batches(data: Data, options: TrainOptions, epoch: int, world: int) -> list[list[int]]:
    """Shuffled, but of like length within a batch, so that little is padding."""
    random, size = Random(f"{options.seed} {epoch}"), options.batch_size * world
    order = random.sample(range(len(data.rows)), len(data.rows))
    batches = []
    for start in range(0, len(order), size * _SORTED_TOGETHER):
        run = order[start : start + size * _SORTED_TOGETHER]
        run.sort(key=lambda index: max(len(row["input_ids"]) for row in data.rows[index]))
        batches += [run[at : at + size] for at in range(0, len(run), size)]
    random.shuffle(batches)
    return [batch for batch in batches if len(batch) >= world]


def _held_out_loss(model: Any, encoder: Encoder, data: Data, accelerator: Accelerator) -> float:
    everything = range(len(data.rows))
    loss = data.loss(predict(model.eval(), encoder, data.flat(everything), 4096), everything)
    # The same figure in every process, so that all stop at the same step.
    return float(accelerator.reduce(loss.to(accelerator.device), "mean"))  # pyright: ignore[reportArgumentType]
