"""The training loop. A step depends on the seed and its number alone, so a run resumes exactly."""

import math
import time
from collections.abc import Sequence
from random import Random
from typing import Any, Protocol

import torch
from accelerate import Accelerator

from ...benchmarks.scoring.entries import Progress
from ...judge import JudgeError
from ...parsers import DataError
from .checkpoint import Checkpoint, State, trainable
from .options import RunOptions

_SAVE_SECONDS = 120
_CHECKS_PER_EPOCH = 2
_PATIENCE = 2
_WARM_UP = 0.06
_SORTED_TOGETHER = 50


class Data(Protocol):
    """Examples, and how badly a model does on them."""

    lengths: list[int]
    """Each example's, in tokens."""

    def loss(self, model: Any, indices: Sequence[int], device: Any) -> torch.Tensor: ...

    def whole_loss(self, model: Any, device: Any) -> torch.Tensor:
        """On all of them, with no gradient."""
        ...


def learn(
    model: Any,
    data: tuple[Data, Data],
    options: RunOptions,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    on_progress: Progress,
) -> State:
    """Leaves the model with the weights that did best on the second, held-out, part of `data`."""
    train, held_out = data
    world, rank = accelerator.num_processes, accelerator.process_index
    batches = [b for epoch in range(options.epochs) for b in _batches(train, options, epoch, world)]
    if not batches:
        raise DataError(f"{len(train.lengths)} examples are too few for {world} processes")
    check_every = math.ceil(len(batches) / options.epochs / _CHECKS_PER_EPOCH)
    rate = options.rate
    model.to(accelerator.device)
    optimiser = torch.optim.AdamW(trainable(model).values(), lr=rate)
    state = checkpoint.restore(model, optimiser)
    running, stepper = accelerator.prepare(model, optimiser)
    # The whole process shares this flag. Left off by another trainer, it would skip every update.
    accelerator.sync_gradients = True
    saved_at = time.monotonic()
    on_progress("training", state.step, len(batches))

    while state.step < len(batches) and state.checks_since_best < _PATIENCE:
        torch.manual_seed(options.seed * 1_000_003 + state.step * world + rank)
        done = (state.step + 1) / (len(batches) + 1)
        for group in optimiser.param_groups:
            group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        own = batches[state.step][rank::world]
        running.train()
        loss = train.loss(running, own, accelerator.device)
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
            state.record(_held_out_loss(model, held_out, accelerator), model)
        if accelerator.is_main_process and (
            is_check or time.monotonic() - saved_at > _SAVE_SECONDS
        ):
            checkpoint.save(state, model, optimiser)
            saved_at = time.monotonic()
        on_progress("training", 1, len(batches))
    model.load_state_dict(state.best_weights, strict=False)
    return state


def _batches(data: Data, options: RunOptions, epoch: int, world: int) -> list[list[int]]:
    """Shuffled, but of like length within a batch, so that little is padding."""
    random, size = Random(f"{options.seed} {epoch}"), options.batch_size * world
    order = random.sample(range(len(data.lengths)), len(data.lengths))
    batches = []
    for start in range(0, len(order), size * _SORTED_TOGETHER):
        run = order[start : start + size * _SORTED_TOGETHER]
        run.sort(key=data.lengths.__getitem__)
        batches += [run[at : at + size] for at in range(0, len(run), size)]
    random.shuffle(batches)
    return [batch for batch in batches if len(batch) >= world]


def _held_out_loss(model: Any, data: Data, accelerator: Accelerator) -> float:
    loss = data.whole_loss(model.eval(), accelerator.device)
    # The same figure in every process, so that all stop at the same step.
    return float(accelerator.reduce(loss.to(accelerator.device), "mean"))  # pyright: ignore[reportArgumentType]
