"""A call's rollouts as requests that the server takes, with groups kept whole.

Text that repeats a turn's raw text travels as offsets into it, if the server's `/v1/judges` says
`takes_offsets`.
"""

import json
from collections.abc import Callable, Iterator, Sequence

from ...parsers import Rollout
from ...parsers.json_values import as_json
from ...parsers.rollouts.parsed import as_completion
from ..errors import JudgeError
from ..groups import group_indices
from .protocol import RequestLimits, write_offsets

_ENVELOPE_BYTES = 1024


def encode(rollout: Rollout, offsets: bool = False) -> bytes:
    completion = as_completion(rollout)
    for turn in completion.get("turns", ()) if offsets else ():
        write_offsets(turn)
    return json.dumps({"completion": completion}, default=as_json).encode()


def body(judge: str, rows: Sequence[bytes]) -> bytes:
    return b'{"judge": %b, "rollouts": [%b]}' % (json.dumps(judge).encode(), b",".join(rows))


def batches(
    rollouts: Sequence[Rollout],
    row: Callable[[int], bytes],
    size: int,
    limits: RequestLimits,
    needs_groups: bool,
) -> Iterator[list[int]]:
    """The positions for each request. A rollout that is too large for any is in none.

    `row` gives the encoded rollout at a position, and is not called before that is needed.
    """
    room = limits.max_body_bytes - _ENVELOPE_BYTES

    def weight(indices: Sequence[int]) -> int:
        return sum(len(row(index)) + 1 for index in indices)

    def units(group: list[int]) -> list[list[int]]:
        if not needs_groups and (len(group) > limits.max_rows or weight(group) > room):
            return [[index] for index in group if weight([index]) <= room]
        if len(group) > limits.max_rows:
            raise JudgeError(
                f"a group has {len(group):,} rollouts, and the server takes {limits.max_rows:,} "
                "in a request: raise its --max-rows"
            )
        while weight(group) > room:
            group.remove(max(group, key=lambda index: len(row(index))))
        return [group]

    batch: list[int] = []
    used = 0
    for unit in (unit for group in group_indices(rollouts) for unit in units(group)):
        is_full = len(batch) + len(unit) > min(size, limits.max_rows)
        if batch and (is_full or used + weight(unit) > room):
            yield batch
            batch, used = [], 0
        batch += unit
        used += weight(unit)
    if batch:
        yield batch


def halves(rollouts: Sequence[Rollout], batch: list[int], needs_groups: bool) -> list[list[int]]:
    """Two smaller requests, or none if it cannot be split."""
    units = [[place] for place in range(len(batch))]
    if needs_groups:
        units = group_indices([rollouts[index] for index in batch])
    parts = (units[::2], units[1::2]) if len(units) > 1 else ()
    return [[batch[place] for unit in part for place in unit] for part in parts]
