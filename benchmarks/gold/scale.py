"""Puts labels on the scale of scores, from 0 to 1."""

from collections.abc import Iterable
from dataclasses import replace

from ...parsers import DataError
from .labels import NEUTRAL
from .records import Gold, Labels

Range = tuple[float, float]


def on_unit_scale(gold: Gold, is_stated: bool) -> Gold:
    """`is_stated` says that the user gave the kind."""
    if gold.kind == "turns":
        three_way = has_three_ways(x for case in gold.cases for x in case.turn_labels)
        gold = gold.with_cases(
            replace(c, turn_labels=turn_values(c.turn_labels, three_way)) for c in gold.cases
        )
    values = {label for case in gold.cases for label in case.labels if label is not None}
    if values <= {0, 1} or values <= {-1, 1}:
        return _mapped(gold, (-1, 1) if -1 in values else (0, 1), (0, 1))
    low, high = min(values), max(values)
    if gold.kind == "answers" and (is_stated or values == {-1, 0, 1}):
        raise DataError(
            f"{gold.name}: the labels run from {low:g} to {high:g}, so they are not just right and "
            "wrong. If they are grades, say so with the kind `scores`"
        )
    kind = "scores" if gold.kind == "answers" else gold.kind
    if low >= 0 and high <= 1:
        return replace(gold, kind=kind)
    own = (min(low, high - 1), high)
    return replace(_mapped(gold, own, (0, 1)), kind=kind, score_range=own)


def with_range(gold: Gold, stated: Range | None) -> Gold:
    """By the scale that the user states, which the labels at hand may not fill."""
    if stated is None:
        return gold
    if gold.kind != "scores" or not stated[0] < stated[1]:
        raise DataError(f"{gold.name}: a label range must rise, and is for graded scores alone")
    gold = _mapped(_mapped(gold, (0, 1), gold.score_range or (0, 1)), stated, (0, 1))
    for case in gold.cases:
        if not -1e-9 <= (case.labels[0] or 0) <= 1 + 1e-9:
            raise DataError(f"{gold.where(case)}: its label lies outside the label range")
    return replace(gold, score_range=(stated[0], stated[1]))


def has_three_ways(labels: Iterable[float | None]) -> bool:
    """Without a -1 or a "neutral", 0 and 1 mean bad and good."""
    return not {-1, NEUTRAL}.isdisjoint(labels)


def turn_values(labels: Iterable[float | None], three_way: bool) -> Labels:
    values = {1: 1.0, NEUTRAL: 0.5, 0: 0.5 if three_way else 0.0, -1: 0.0}
    return tuple(None if label is None else values[label] for label in labels)


def _mapped(gold: Gold, old: Range, new: Range) -> Gold:
    def moved(label: float | None) -> float | None:
        if label is None:
            return None
        return new[0] + (label - old[0]) * (new[1] - new[0]) / (old[1] - old[0])

    if old == new:
        return gold
    return gold.with_cases(replace(c, labels=tuple(map(moved, c.labels))) for c in gold.cases)
