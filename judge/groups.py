"""Which rollouts of a call belong to one question."""

from collections.abc import Hashable, Sequence

from ..parsers import Rollout


def group_key(rollout: Rollout) -> Hashable:
    return rollout.prompt if rollout.group is None else rollout.group


def group_indices(rollouts: Sequence[Rollout]) -> list[list[int]]:
    """The positions of each group's rollouts, in order of first appearance."""
    groups: dict[Hashable, list[int]] = {}
    for index, rollout in enumerate(rollouts):
        groups.setdefault(group_key(rollout), []).append(index)
    return list(groups.values())
