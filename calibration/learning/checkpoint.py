"""A run's state in one safetensors file, so that a kill loses two minutes at most."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from ..._support.atomic import replacing
from ...parsers import DataError

VERSION = 1
Weights = dict[str, torch.Tensor]


def trainable(model: Any) -> Weights:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


@dataclass
class State:
    step: int = 0
    losses: list[float] = field(default_factory=list)
    """On the held-out examples, at each check."""
    best_weights: Weights = field(default_factory=dict)
    rounds: list[dict[str, Any]] = field(default_factory=list)
    """The facts of each round of hardening that is done."""

    @property
    def checks_since_best(self) -> int:
        return len(self.losses) - 1 - self.losses.index(min(self.losses)) if self.losses else 0

    def record(self, loss: float, model: Any) -> None:
        self.losses.append(loss)
        if not self.checks_since_best:
            self.keep(model)

    def keep(self, model: Any) -> None:
        self.best_weights = {n: w.detach().cpu().clone() for n, w in trainable(model).items()}


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str
    """A hash of the data and the options. Another run's checkpoint is refused."""

    def save(self, state: State, model: Any, optimiser: Any) -> None:
        tensors = {f"now/{name}": weight.detach() for name, weight in trainable(model).items()}
        tensors |= {f"best/{name}": weight for name, weight in state.best_weights.items()}
        for index, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
        facts = {"version": VERSION, "run": self.run, "step": state.step, "losses": state.losses}
        facts["rounds"] = state.rounds
        with replacing(self.path) as draft:
            save_file(
                {n: t.contiguous() for n, t in tensors.items()}, draft, {"facts": json.dumps(facts)}
            )

    def restore(self, model: Any, optimiser: Any) -> State:
        if not self.path.exists():
            return State()
        with safe_open(self.path, "pt") as file:
            facts = json.loads(file.metadata()["facts"])
        if (facts["version"], facts["run"]) != (VERSION, self.run):
            raise DataError(
                f"{self.path} is of a run with other data or options: delete it to start again"
            )
        parts: dict[str, Weights] = {"now": {}, "best": {}, "optimiser": {}}
        for key, tensor in load_file(self.path).items():
            part, _, name = key.partition("/")
            parts[part][name] = tensor.clone()
        moments: dict[int, Weights] = {}
        for key, tensor in parts["optimiser"].items():
            index, _, name = key.partition("/")
            moments.setdefault(int(index), {})[name] = tensor
        model.load_state_dict(parts["now"], strict=False)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        return State(facts["step"], facts["losses"], parts["best"], facts.get("rounds", []))
