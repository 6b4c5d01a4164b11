"""A trainer's mask, with 1 on the policy's tokens, as turns."""

from collections.abc import Sequence
from itertools import groupby


def turn_spans(mask: Sequence[int]) -> list[tuple[int, int]]:
    """The start and end of each run of the policy's tokens."""
    flags = mask.tolist() if hasattr(mask, "tolist") else mask  # pyright: ignore[reportAttributeAccessIssue]
    spans, position = [], 0
    for by_policy, run in groupby(flags, bool):
        end = position + len(list(run))
        if by_policy:
            spans.append((position, end))
        position = end
    return spans
