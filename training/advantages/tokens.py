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
    """Give each token of one rollout the advantage of its turn. Other tokens get 0.

    >>> token_advantages([0.5, -1.0], [1, 1, 0, 0, 1, 0])
    [0.5, 0.5, 0.0, 0.0, -1.0, 0.0]

    Args:
        advantages: One number for each turn, or a single number for all turns.
        mask: A 1 for each of the policy's tokens, and a 0 for the others. Each run of 1s is a turn.
        spans: The `(start, end)` token range of each turn. Give either this or `mask`.
        length: The number of tokens, with `spans`. By default it is the end of the last span.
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
