"""TRL's tokens and mask as rows that have one turn for each run of the policy's tokens."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ..parsers import DataError, Rollout, read_rollout
from ..parsers.rollouts.thinking import opens_thinking
from .batch import Row, with_open_thinking
from .masks import decode_runs, turn_spans


@dataclass(frozen=True)
class Sampled:
    """One rollout as the loss will see it."""

    prompt_ids: Sequence[int]
    ids: Sequence[int]
    mask: Sequence[int]
    """1 where the policy wrote the token."""

    def __post_init__(self) -> None:
        if len(self.mask) != len(self.ids):
            raise DataError(f"env_mask has {len(self.mask)} flags for {len(self.ids)} tokens")
        if not set(map(float, self.mask)) <= {0, 1}:
            raise DataError("env_mask must hold 1 where the policy wrote and 0 elsewhere")

    @property
    def turn_tokens(self) -> list[int]:
        # A rollout with none of the policy's tokens is read as one empty turn.
        return [end - start for start, end in turn_spans(self.mask)] or [0]


@dataclass(frozen=True)
class RowReader:
    decode: Callable[[Sequence[int]], str]
    """Keeps special tokens, since a template's headers and some call tags are among them."""
    end_ids: Collection[int]

    def align(self, row: Row, sampled: Sampled, completion: Any) -> Row:
        """The row with `completion` if that has the mask's turns, else with the decoded tokens."""
        counts = sampled.turn_tokens
        row = row | {"completion_tokens": sum(counts), "turn_tokens": counts}
        row.pop("environment_spans", None)
        if isinstance(completion, str):
            # Empty spans say that the policy wrote it all, forged results included.
            return row | {"completion": completion, "environment_spans": []}
        if completion is not None:
            if len(read_rollout("", completion).turns) == len(counts):
                return row | {"completion": completion}
            _warn_of_mismatch()
        decoded = decode_runs(self.decode, sampled.ids, sampled.mask, self.end_ids)
        return row | decoded | {"prompt": self._prompt(row["prompt"], sampled)}

    def is_cut_off(self, sampled: Sampled) -> bool:
        return not sampled.mask[-1] or int(sampled.ids[-1]) not in self.end_ids

    def _prompt(self, prompt: Any, sampled: Sampled) -> Any:
        """Messages do not show that the template opened the thinking; the tokens do."""
        if isinstance(prompt, list) and opens_thinking(self.decode(sampled.prompt_ids)):
            return with_open_thinking(prompt)
        return prompt


def with_turn_tokens(rollout: Rollout, sampled: Sampled) -> Rollout:
    pairs = zip(rollout.turns, sampled.turn_tokens, strict=True)
    return replace(rollout, turns=tuple(replace(turn, tokens=count) for turn, count in pairs))


@cache  # Once, and not at every step.
def _warn_of_mismatch() -> None:
    logging.getLogger("fairturn").warning(
        "A rollout's messages do not have one assistant message for each run of 1 in its mask. "
        "Such rollouts are judged from their decoded tokens."
    )
