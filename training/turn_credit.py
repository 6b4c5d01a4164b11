"""What turn credit shares among the trainers that judge in one place and compare in another."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from .._support.errors import suggest
from ..judge import JudgeError, Score, SpecError
from ..judge.groups import positions_by_group
from ..judge.spec import Spec
from ..parsers.rollouts.step_starts import BLANK_LINE
from .adapter import Adapter
from .advantages import token_advantages
from .advantages.methods import batch_advantages, group_of
from .advantages.options import Options
from .group_rewards import failed_throughout
from .verl_marks import Marked

_JUDGE_KEYS = ("reference_column", "log", "family", "steps")
METHOD_KEYS = tuple(field.name for field in fields(Options) if field.name != "scale")
"""`scale` is left to the trainer's own setting."""


def read_settings(judge: Spec, given: Mapping[str, Any]) -> tuple[Adapter, Options]:
    known = [*_JUDGE_KEYS, *METHOD_KEYS]
    for key in given:
        if key not in known:
            raise SpecError(f"turn credit has no setting {key!r}; {suggest(key, known)}")
    options = Options(**{key: given[key] for key in METHOD_KEYS if key in given})
    judging = {key: given[key] for key in _JUDGE_KEYS if key in given}
    if judging.get("steps") is True:  # A `steps` column is about another reply than the policy's.
        judging["steps"] = BLANK_LINE
    # `merged` admits every judge. Only the scores are used, and nothing is merged.
    return Adapter(judge, turns="merged", **judging), options


def advantages_in_batch(
    scores: Sequence[Score],
    observations: Sequence[Sequence[Hashable]],
    groups: Sequence[Hashable],
    options: Options,
) -> list[list[float]]:
    """For each rollout, in order, a number per turn. `groups` names each one's group."""
    if failed_throughout(scores):
        raise JudgeError("the judge failed on the whole batch: the `log` setting records why")
    places = positions_by_group(groups)
    compared = [
        group_of([scores[i] for i in own], options, None, [observations[i] for i in own])
        for own in places
    ]
    advantages: list[list[float]] = [[] for _ in scores]
    for own, found in zip(places, batch_advantages(compared, options), strict=True):
        for position, by_turn in zip(own, found, strict=True):
            advantages[position] = by_turn
    return advantages


def marked_advantages(
    rows: Mapping[int, Marked], groups: Sequence[Hashable], options: Options, rewards: Any
) -> Any:
    """A tensor in the shape of `rewards`, whose rows were read as `rows`. The others get 0."""
    found = advantages_in_batch(
        [row.score for row in rows.values()],
        [row.observations for row in rows.values()],
        [groups[place] for place in rows],
        options,
    )
    advantages = rewards.new_zeros(rewards.shape)
    width = advantages.shape[1]
    for (place, row), by_turn in zip(rows.items(), found, strict=True):
        spans = list(zip(row.starts, [*row.starts[1:], width], strict=True))
        by_token = token_advantages(by_turn, spans=spans, length=width)
        advantages[place] = advantages.new_tensor(by_token)
    return advantages
