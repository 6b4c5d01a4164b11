"""GDPO (arXiv 2601.05242): each part of a `weighted` judge is normalised before the sum."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import stdev

from ..._support.warn import warn_once
from ...judge import Score
from ...judge.combinators.route import ROUTE
from ...judge.combinators.weighted import WEIGHTS, as_reward
from .compare import EPSILON, Group, Terms
from .options import Options

Parts = Mapping[str, tuple[float, Score]]
"""Each part's weight and score, by its name."""
TermsOf = Callable[[Sequence[Score], Group, Options], Terms]

_WHOLE = ""


def parts_of(score: Score) -> Parts:
    """A score that is not a `weighted` judge's is one part.

    No weight is negative: a penalty is given as the reward for avoiding it.
    """
    if score.parts and (weights := score.details.get(WEIGHTS)):
        return {
            name: (abs(weight), as_reward(part) if weight < 0 else part)
            for name, part in score.parts.items()
            if (weight := weights[name])
        }
    if score.parts and (route := score.details.get(ROUTE)):
        return parts_of(score.parts[route])
    return {_WHOLE: (1.0, score)}


def with_parts(score: Score, parts: Parts) -> Score:
    """The score, as a `weighted` judge with these parts would have given it."""
    scores = {name: part for name, (_, part) in parts.items()}
    weights = {name: weight for name, (weight, _) in parts.items()}
    return score.model_copy(update={"parts": scores, "details": {WEIGHTS: weights}})


def by_part(method: TermsOf, groups: Sequence[Group], options: Options) -> list[Terms]:
    """The weighted sum of each part's terms, with the outcomes normalised over all the groups."""
    summed = [_weighted_sum(method, group, replace(options, scale=True)) for group in groups]
    if not options.scale:
        return summed
    # Their mean is 0 already, as it is in each group.
    totals = [own[-1] for terms in summed for own in terms.outcome]
    spread = (stdev(totals) if len(totals) > 1 else 0.0) + EPSILON
    return [t._replace(outcome=[[x / spread for x in own] for own in t.outcome]) for t in summed]


def _weighted_sum(method: TermsOf, group: Group, options: Options) -> Terms:
    each = [parts_of(score) for score in group.scores]
    weights = {name: weight for parts in each for name, (weight, _) in parts.items()}
    if list(weights) == [_WHOLE] and any(score.credit is not None for score in group.scores):
        warn_once("gdpo has no effect on scores that are not those of a weighted judge.")
    heaviest = max(map(abs, weights.values()), default=1.0)
    found = [
        (weight / heaviest, method(_part_scores(name, each, group), group, options))
        for name, weight in weights.items()
    ]

    def total(field: int) -> list[list[float]]:
        return [
            [math.fsum(w * terms[field][i][k] for w, terms in found) for k in range(length)]
            for i, length in enumerate(group.lengths)
        ]

    return Terms(total(0), total(1))


def _part_scores(name: str, each: Sequence[Parts], group: Group) -> list[Score]:
    """Where one part failed, the others' scores for the same outcome or turn are left out too."""

    def part(whole: Score, own: Score | None) -> Score:
        if own is None:
            return Score.failed("the part is missing")
        turns = [w if w.status == "failed" else t for w, t in zip(whole.turns, own.turns)]  # noqa: B905
        outcome = whole if whole.status == "failed" and own.status != "skipped" else own
        return outcome.model_copy(update={"turns": turns})

    pairs = zip(group.scores, each, strict=True)
    return [part(whole, parts[name][1] if name in parts else None) for whole, parts in pairs]
