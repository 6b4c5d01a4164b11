"""Which rollouts of a call belong to one question."""

from collections.abc import Hashable, Iterable, Sequence

from ..parsers import Rollout


def group_key(rollout: Rollout) -> Hashable:
    return rollout.prompt if rollout.group is None else rollout.group


def group_indices(rollouts: Sequence[Rollout]) -> list[list[int]]:
    """The positions of each group's rollouts, in the order in which the groups first appear."""
    return positions_by_group(map(group_key, rollouts))


def positions_by_group(groups: Iterable[Hashable]) -> list[list[int]]:
    """The same, from each rollout's key."""
    positions: dict[Hashable, list[int]] = {}
    for position, group in enumerate(groups):
        positions.setdefault(group, []).append(position)
    return list(positions.values())
