"""Which of a rollout's tokens belong to each of its turns, when some turns are steps."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise

from .._support.warn import warn_once
from ..parsers import Rollout, read_rollout
from .batch import Row
from .masks import turn_spans
from .policy import Policy
from .token_rows import Sampled

Span = tuple[int, int]

_BROKEN = "\ufffd"
# Decoders differ on the spaces at a token's edge, and on half a character. Neither is counted.
_UNCOUNTED = re.compile(rf"[\s{_BROKEN}]+")
_MOST_PENDING = 64
_MOST_LOST = 8


def token_spans(policy: Policy, sampled: Sampled, rollout: Rollout) -> list[Span]:
    """A span for each turn.

    A token that holds the ends of two steps goes to the first, as do the spaces between them.
    """
    spans = turn_spans(sampled.mask) or [(0, 0)]
    steps = [turn for turn in rollout.turns if turn.step is not None]
    if len(steps) < 2:
        return spans
    first, last = spans[-1]
    ids = list(map(int, sampled.ids[first:last]))
    text = _counted(policy.decode(ids))
    pieces = [_counted(step.raw) for step in steps]
    # A message of the user's own may lack the thought that came before it.
    offset = 0 if text.startswith(whole := "".join(pieces)) else max(text.rfind(whole), 0)
    starts = [offset + size for size in accumulate(map(len, pieces[:-1]))]
    reached, are_blank = zip(*_progress(policy, ids, text), strict=True) if ids else ((), ())
    edges = [0]
    for start in starts:
        edge = max(edges[-1], min(bisect_left(reached, start) + 1, len(ids)) if start else 0)
        while edge < len(ids) and are_blank[edge]:
            edge += 1
        edges.append(edge)
    return spans[:-1] + [(first + a, first + b) for a, b in pairwise([*edges, len(ids)])]


def with_token_counts(rollout: Rollout, spans: Sequence[Span]) -> Rollout:
    pairs = zip(rollout.turns, spans, strict=True)
    return replace(rollout, turns=tuple(replace(turn, tokens=b - a) for turn, (a, b) in pairs))


def holds_reply(policy: Policy, sampled: Sampled, row: Row) -> bool:
    """Whether the tokens hold the row's last message as it stands, so that its steps are found."""
    if isinstance(row["completion"], str):
        return True
    reply = read_rollout("", row["completion"], starts_in_thinking=False).turns[-1].raw
    first, last = (turn_spans(sampled.mask) or [(0, 0)])[-1]
    if not (holds := _counted(reply) in _counted(policy.decode(sampled.ids[first:last]))):
        warn_once(
            "A rollout's last message is not the text of its tokens, so its steps cannot be "
            "placed on them. Such rollouts are judged from their decoded tokens."
        )
    return holds


def _counted(text: str) -> str:
    return _UNCOUNTED.sub("", text)


def _progress(policy: Policy, ids: list[int], text: str) -> Iterator[tuple[int, bool]]:
    """For each token, how much of `text` is complete with it, and whether it is only spaces."""
    decode = cache(policy.decode)
    position = reached = start = 0
    for end in range(1, len(ids) + 1):
        decoded = decode(tuple(ids[start:end]))
        piece = _counted(decoded)
        # After bytes that form no character, the whole and its pieces can decode differently.
        found = text.find(piece, position, position + len(piece) + _MOST_LOST)
        reached = max(reached, found + len(piece) if found >= 0 else 0)
        yield reached, not decoded.strip()
        if not decoded.endswith(_BROKEN) or end - start >= _MOST_PENDING:
            position, start = reached, end
