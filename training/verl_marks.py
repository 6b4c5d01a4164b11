"""A whole `Score` in one row of verl's `rm_scores`, the only thing that reaches its estimators.

verl reports the row's sum as the reward, so that must stay the outcome, which is on the last token.
Each turn opens with a mark: a whole number that holds the turn's score and the outcome's status,
times a power of two so small that no sum notices it. float32 keeps such a number exactly.

The marks also say where the turns are. The mask cannot: verl's rejection sampling cuts holes in it.

What `gigpo` and GDPO need besides goes in the same way, as negative numbers in the free places.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..judge import Score
from ..parsers import Rollout
from .advantages.gdpo import parts_of, with_parts
from .advantages.gigpo import observations_of
from .advantages.options import Options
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
    observations: Sequence[int] = (0,)
    """A key for each turn, if they were written."""


def extras_for(options: Options, score: Score, rollout: Rollout) -> list[int]:
    """What the method needs besides the score, as numbers of 24 bits."""
    if options.method != "gigpo" and not options.by_part:
        return []
    extras = [int.from_bytes(key[:3]) for key in observations_of(rollout)]
    if options.by_part and (parts := parts_of(score).values()):
        heaviest = max(weight for weight, _ in parts)
        for weight, part in parts:
            turns = part.turns or [Score.skipped()] * len(rollout.turns)
            extras += [max(1, round(weight / heaviest * _STEPS)), *map(_code, (part, *turns))]
    return extras


def room_for(extras: Sequence[int], mask: Sequence[int]) -> int:
    """How long a row must be to hold these, a mark for each turn, and the outcome."""
    return len(extras) + max(len(turn_spans(mask)), 1) + 1 if extras else 0


def write_marks(score: Score, mask: Sequence[int], extras: Sequence[int] = ()) -> list[float]:
    spans = turn_spans(mask) or [(0, 0)]
    turns = score.turns or [Score.skipped()] * len(spans)
    if len(turns) != len(spans):
        raise ValueError(f"there are {len(turns)} turn scores for {len(spans)} turns in the mask")
    row = [0.0] * len(mask)
    if not row:
        return row
    for number, (turn, (start, _)) in enumerate(zip(turns, spans, strict=True)):
        mark = 1 + _code(turn) * len(_STATUSES) + _STATUSES.index(score.status)
        # Just before its turn, so that a last turn of one token does not share the outcome's place.
        row[start - 1 if number else 0] = mark * _UNIT
    free = [place for place, value in enumerate(row[:-1]) if not value]
    for place, extra in zip(free[: len(extras)], extras, strict=True):
        row[place] = -(1 + extra) * _UNIT
    if (credit := score.credit or 0.0) >= _LIMIT:
        row[-1] = credit
    return row


def read_marks(row: Sequence[float]) -> Marked | None:
    """None if the row has no marks."""
    marks = {i: round(value / _UNIT) - 1 for i, value in enumerate(row) if 0 < value < _LIMIT}
    if not marks:
        return None
    turns = [_score(mark // len(_STATUSES)) for mark in marks.values()]
    status = _STATUSES[marks[min(marks)] % len(_STATUSES)]
    outcome = sum(value for value in row if value >= _LIMIT) if status == "scored" else None
    score = Score(status=status, value=outcome, turns=turns)
    extras = [round(-value / _UNIT) - 1 for value in row if -_LIMIT <= value < 0]
    if parts := dict(_parts(extras[len(turns) :], len(turns))):
        score = with_parts(score, parts)
    return Marked(score, list(marks), extras[: len(turns)])


def _parts(extras: Sequence[int], turns: int) -> Iterator[tuple[str, tuple[float, Score]]]:
    for at in range(0, len(extras), turns + 2):
        weight, outcome, *codes = extras[at : at + turns + 2]
        part = _score(outcome).model_copy(update={"turns": list(map(_score, codes))})
        yield str(at // (turns + 2)), (weight / _STEPS, part)


def _code(score: Score) -> int:
    return _STATUSES.index(score.status) + round((score.value or 0) * _STEPS)


def _score(code: int) -> Score:
    if code < _SCORED:
        return Score(status=_STATUSES[code])
    return Score(value=(code - _SCORED) / _STEPS)
