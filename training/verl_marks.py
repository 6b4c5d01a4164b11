"""A whole `Score` in one row of verl's `rm_scores`, the only thing that reaches its estimators.

verl reports the row's sum as the reward, so that must stay the outcome, which is on the last token.
Each turn opens with a mark: a whole number that holds the turn's score and the outcome's status,
times a power of two so small that no sum notices it. float32 keeps such a number exactly.

The marks also say where the turns are. The mask cannot: verl's rejection sampling cuts holes in it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..judge import Score
from .masks import turn_spans

_STATUSES = ("skipped", "failed", "undecided", "scored")
_SCORED = _STATUSES.index("scored")
_STEPS = 1_000_000
_UNIT = 2.0**-80
_LIMIT = 2**24 * _UNIT


class Marked(NamedTuple):
    score: Score
    starts: list[int]
    """Where each turn's stretch of the row begins."""


def write_marks(score: Score, mask: Sequence[int]) -> list[float]:
    spans = turn_spans(mask) or [(0, 0)]
    turns = score.turns or [Score.skipped()] * len(spans)
    if len(turns) != len(spans):
        raise ValueError(f"there are {len(turns)} turn scores for {len(spans)} turns in the mask")
    row = [0.0] * len(mask)
    if not row:
        return row
    for number, (turn, (start, _)) in enumerate(zip(turns, spans, strict=True)):
        code = _STATUSES.index(turn.status) + round((turn.value or 0) * _STEPS)
        mark = 1 + code * len(_STATUSES) + _STATUSES.index(score.status)
        # Just before its turn, so that a last turn of one token does not share the outcome's place.
        row[start - 1 if number else 0] = mark * _UNIT
    if (credit := score.credit or 0.0) >= _LIMIT:
        row[-1] = credit
    return row


def read_marks(row: Sequence[float]) -> Marked | None:
    """None if the row has no marks."""
    marks = {i: round(value / _UNIT) - 1 for i, value in enumerate(row) if 0 < value < _LIMIT}
    if not marks:
        return None
    turns = []
    for mark in marks.values():
        code = mark // len(_STATUSES)
        turns.append(_score(min(code, _SCORED), (code - _SCORED) / _STEPS, []))
    outcome = sum(value for value in row if value >= _LIMIT)
    return Marked(_score(marks[min(marks)] % len(_STATUSES), outcome, turns), list(marks))


def _score(status: int, value: float, turns: list[Score]) -> Score:
    return Score(status=_STATUSES[status], value=value if status == _SCORED else None, turns=turns)
