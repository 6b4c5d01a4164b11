"""The training loop. A step depends on the seed and its number alone, so a run resumes exactly."""

import math
import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol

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
_EASY_SHARE, _FEWEST_EASY = 0.25, 500
_ROUND_RATE = 0.3


class Data(Protocol):
    """Examples, and how badly a model does on them."""

    lengths: list[int]
    """Each example's, in tokens."""
    easy: list[int]
    """The examples that teach little. Each epoch draws only a share of them."""

    def loss(self, model: Any, indices: Sequence[int], device: Any) -> torch.Tensor: ...

    def whole_loss(self, model: Any, device: Any) -> torch.Tensor:
        """On all of them, with no gradient."""
        ...


class Rounds(NamedTuple):
    """Short runs after the main one, each on examples that are made for the model as it is then."""

    number: int
    make: Callable[[Any, list[dict[str, Any]]], tuple[Data, dict[str, Any]]]
    """From the model and the facts of the rounds so far, a round's examples and its facts."""
    finish: Callable[[Any, list[dict[str, Any]]], None]


def learn(
    model: Any,
    data: tuple[Data, Data],
    options: RunOptions,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    on_progress: Progress,
    rounds: Rounds | None,
) -> State:
    """Keeps the weights that did best on the second, held-out, part of `data`, then runs rounds."""
    train, held_out = data
    world, rank = accelerator.num_processes, accelerator.process_index
    batches = [b for epoch in range(options.epochs) for b in _batches(train, options, epoch, world)]
    if not batches:
        raise DataError(f"{len(train.lengths)} examples are too few for {world} processes")
    check_every = math.ceil(len(batches) / options.epochs / _CHECKS_PER_EPOCH)
    model.to(accelerator.device)
    optimiser = torch.optim.AdamW(trainable(model).values(), lr=options.rate, fused=True)
    state = checkpoint.restore(model, optimiser)
    running, stepper = accelerator.prepare(model, optimiser)
    # The whole process shares this flag. Left off by another trainer, it would skip every update.
    accelerator.sync_gradients = True

    def take_step(source: Data, own: list[list[int]], step: int, rate: float, seed: int) -> None:
        torch.manual_seed(options.seed * 1_000_003 + seed * world + rank)
        done = (step + 1) / (len(own) + 1)
        for group in optimiser.param_groups:
            group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        running.train()
        loss = source.loss(running, own[step][rank::world], accelerator.device)
        if not loss.isfinite():
            raise JudgeError(f"the loss is {loss.item()} at step {seed}: lower the learning rate")
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(model.parameters(), 1.0)
        stepper.step()
        stepper.zero_grad()

    saved_at = time.monotonic()
    on_progress("training", state.step, len(batches))

    while state.step < len(batches) and state.checks_since_best < _PATIENCE:
        take_step(train, batches, state.step, options.rate, state.step)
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

    if rounds and rounds.number:
        on_progress("hardening", len(state.rounds), rounds.number)
        for number in range(len(state.rounds), rounds.number):
            found, facts = rounds.make(model, state.rounds)
            own = _batches(found, options, options.epochs + number, world)
            for step in range(len(own)):
                take_step(found, own, step, _ROUND_RATE * options.rate, state.step + step)
            state.keep(model)
            state.rounds.append(facts)
            if accelerator.is_main_process:
                checkpoint.save(state, model, optimiser)
            on_progress("hardening", 1, rounds.number)
    if rounds:
        rounds.finish(model, state.rounds)
    return state


def _batches(data: Data, options: RunOptions, epoch: int, world: int) -> list[list[int]]:
    """Shuffled, but of like length within a batch, so that little is padding."""
    random, size = Random(f"{options.seed} {epoch}"), options.batch_size * world
    drawn = max(round(_EASY_SHARE * len(data.easy)), min(len(data.easy), _FEWEST_EASY))
    unused = set(random.sample(data.easy, len(data.easy) - drawn))
    order = random.sample(range(len(data.lengths)), len(data.lengths))
    order = [index for index in order if index not in unused]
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
