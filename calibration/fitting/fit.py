"""From a judge's scores on labelled rows to a curve and thresholds."""

import logging
from dataclasses import dataclass

import numpy as np

from ...benchmarks.gold.split import place
from ...benchmarks.scoring.entries import Entry
from ...benchmarks.scoring.items import Flags, Floats, Indices, Items, Verdicts
from ...parsers import DataError
from ..curves import Curve, Method
from ..model.logits import LogitRange
from .curves import FOLDS, brier_by_method, fit_curve
from .thresholds import Bounds, NotShownError, Sample, fewest_questions, fit_thresholds
from .transfer import tilted, transfer

_FEWEST_QUESTIONS = 2 * FOLDS
_FEWEST_PLANNING = 40
_OF_EACH_LABEL = 15
_MOST_PLANNING = 0.4
_SPARE = 1.5
"""On the bare number of questions that a test is expected to take, it succeeds half the time."""
_HANDICAPS: dict[Method, float] = {"temperature": 0, "platt": 8, "isotonic": 25}
"""Over the number of questions, the share by which a freer curve must do better to be chosen.
On a few, one often wins by luck, and then misplaces the thresholds."""

_log = logging.getLogger("fairturn")


@dataclass(frozen=True)
class Fit:
    curve: Curve
    brier: dict[Method, float]
    thresholds: tuple[float, float]
    questions: dict[str, int]


class TooFewLabelsError(DataError):
    times: float
    """About how many times as many would show the bound."""


def fit(
    items: Items,
    entry: Entry,
    usable: Flags,
    method: Method | None,
    bounds: Bounds | None,
    whole: Items,
    logit_range: LogitRange | None = None,
) -> Fit:
    """`whole` is the file before any row was left out. If labels are too few, it is counted."""
    verdicts = Verdicts(items, entry)
    # What the judge does not score stays so, whatever the curve and the thresholds.
    usable = usable & verdicts.scored
    places = np.array([place("curve", case.question) for case in items.gold.cases])[items.case]
    # In the order of their hashes, so that the order of the file cannot affect the test.
    question = np.unique(places[usable], return_inverse=True)[1]
    scores, labels = verdicts.credit[usable], items.label[usable]
    count = len(np.unique(question))
    if count < (fewest := round(_FEWEST_QUESTIONS / (_MOST_PLANNING if bounds else 1))):
        if bounds and (times := times_too_few(question, bounds)):
            raise _shortfall(whole, times)
        raise DataError(
            f"too few labels: the judge scored {count} questions that can be fitted on, and a "
            f"curve alone takes about {fewest}"
        )
    if len(np.unique(labels)) < 2:
        raise DataError("every label that the curve would be fitted on is the same")
    brier = brier_by_method(scores, labels, items.question[usable], logit_range)
    curve = fit_curve(method or min(brier, key=brier.__getitem__), scores, labels, logit_range)
    if curve(float(scores.min())) == curve(float(scores.max())):
        _log.warning("The judge's scores tell nothing of these labels, so the curve is flat.")
    if bounds is None:
        return Fit(curve, brier, (0.5, 0.5), {"curve": count, "thresholds": 0})
    tested = count - _planning_count(labels, question)
    try:
        curve, thresholds = bounded(curve, scores, labels, question, bounds, method)
    except NotShownError as error:
        if error.questions_needed is None:
            raise DataError(
                "the judge meets the bound at no threshold: loosen it, or use a better judge"
            ) from None
        raise _shortfall(whole, _SPARE * max(error.questions_needed / tested, 1)) from None
    return Fit(curve, brier, thresholds, {"curve": count, "thresholds": tested})


def times_too_few(question: Indices, bounds: Bounds) -> float | None:
    """How many times as many rows it takes, if these cannot show the bound even with no error."""
    if not (count := len(np.unique(question))):
        return None
    tested = count - min(max(count // 10, _FEWEST_PLANNING), int(_MOST_PLANNING * count))
    needed = fewest_questions(question, bounds)
    return _SPARE * needed / tested if needed > tested else None


def bounded(
    curve: Curve,
    scores: Floats,
    labels: Floats,
    question: Indices,
    bounds: Bounds,
    method: Method | None = None,
) -> tuple[Curve, tuple[float, float]]:
    """Thresholds, and this curve made fit to hold them. Questions are numbered at random from 0.

    The curve has seen every label, so it can have no part in the test. A rough one, from the
    first few questions, puts the scores in order of sureness, and the other questions test.
    """
    first = question < _planning_count(labels, question)
    own = scores[first], labels[first]
    method = method or _rough_method(*own, question[first], curve.logit_range)
    rough = tilted(fit_curve(method, *own, curve.logit_range))
    probability = np.array([rough(score) for score in scores.tolist()])
    planning, testing = (
        Sample(probability[among], labels[among] >= 0.5, question[among])
        for among in (first, ~first)
    )
    return transfer(rough, fit_thresholds(planning, testing, bounds), curve, scores.tolist())


def _rough_method(
    scores: Floats, labels: Floats, question: Indices, logit_range: LogitRange | None
) -> Method:
    brier = brier_by_method(scores, labels, question, logit_range)
    if len(np.unique(scores)) < len(scores) / 2:
        del brier["temperature"]  # It could never trust a judge's 1 more than its 0.
    return min(brier, key=lambda name: brier[name] * (1 + _HANDICAPS[name] / (question.max() + 1)))


def _planning_count(labels: Floats, question: Indices) -> int:
    """A tenth of the questions, or as many as it takes to meet enough good rows and bad ones.

    Where it stops depends on no later label, so the later questions are still a fair sample.
    """
    count = int(question.max()) + 1
    enough = [count // 10, _FEWEST_PLANNING]
    for side in (labels >= 0.5, labels < 0.5):
        found = np.unique(question[side])
        enough.append(int(found[_OF_EACH_LABEL - 1]) + 1 if len(found) >= _OF_EACH_LABEL else count)
    return min(max(enough), int(_MOST_PLANNING * count))


def _shortfall(items: Items, times: float) -> TooFewLabelsError:
    questions, labels = int(items.question.max()) + 1, len(items.label)
    error = TooFewLabelsError(
        f"too few labels to show the bound at this confidence: there are {labels:,} on "
        f"{questions:,} questions, and about {round(times * labels):,} on "
        f"{round(times * questions):,} are needed"
    )
    error.times = times
    return error
