"""From a rollout's turns to its tokens."""

from collections.abc import Sequence

from ..masks import turn_spans


def token_advantages(
    advantages: Sequence[float],
    mask: Sequence[int] | None = None,
    *,
    spans: Sequence[tuple[int, int]] | None = None,
    length: int | None = None,
) -> list[float]:
    """Lay one rollout's turn advantages on its tokens. Other tokens get 0.

    The turns are the runs of 1 in `mask`, or else the `(start, end)` token `spans` within
    `length` tokens. A single advantage covers every turn.

    >>> token_advantages([0.5, -1.0], [1, 1, 0, 0, 1, 0])
    [0.5, 0.5, 0.0, 0.0, -1.0, 0.0]
    """
    if mask is not None and spans is None:
        spans, length = turn_spans(mask), len(mask)
    elif spans is None or mask is not None:
        raise ValueError("give either a mask or spans")
    if len(advantages) != len(spans) and len(advantages) != 1:
        raise ValueError(f"there are {len(advantages)} advantages for {len(spans)} turns")
    tokens = [0.0] * (max((end for _, end in spans), default=0) if length is None else length)
    reached = 0
    for turn, (start, end) in enumerate(spans):
        if not reached <= start <= end <= len(tokens):
            raise ValueError(f"the span ({start}, {end}) overlaps another, or passes the end")
        tokens[start:end] = [advantages[turn if len(advantages) > 1 else 0]] * (end - start)
        reached = end
    return tokens
