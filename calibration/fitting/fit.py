"""From a judge's scores on labelled rows to a curve and thresholds, each on its own questions."""

import logging
from dataclasses import dataclass

import numpy as np

from ...benchmarks.gold.split import place
from ...benchmarks.scoring.entries import Entry
from ...benchmarks.scoring.items import Flags, Items, Verdicts
from ...parsers import DataError
from ..curves import Curve, Method
from .curves import FOLDS, brier_by_method, fit_curve
from .thresholds import Bounds, NotShownError, Sample, fit_thresholds

_FEWEST_QUESTIONS = 2 * FOLDS
_CURVE_SHARE = 0.4

_log = logging.getLogger("fairturn")


@dataclass(frozen=True)
class Fit:
    curve: Curve
    brier: dict[Method, float]
    thresholds: tuple[float, float]
    questions: dict[str, int]


def fit(
    items: Items,
    entry: Entry,
    usable: Flags,
    method: Method | None,
    bounds: Bounds | None,
    whole: Items,
) -> Fit:
    """`whole` is the file before any row was left out. If labels are too few, it is counted."""
    verdicts = Verdicts(items, entry)
    # What the judge does not score stays so, whatever the curve and the thresholds.
    usable = usable & verdicts.scored
    places = np.array([place("curve", case.question) for case in items.gold.cases])[items.case]
    for_curve = usable & (places < (_CURVE_SHARE if bounds else 1))
    for_test = usable & ~for_curve
    counts = {"curve": _questions(items, for_curve), "thresholds": _questions(items, for_test)}
    if counts["curve"] < _FEWEST_QUESTIONS or (bounds and not counts["thresholds"]):
        share = _CURVE_SHARE if bounds else 1
        raise DataError(
            f"too few labels: the judge scored {_questions(items, usable)} questions that can be "
            f"fitted on, and a curve alone takes about {round(_FEWEST_QUESTIONS / share)}"
        )
    scores, labels = verdicts.credit[for_curve], items.label[for_curve]
    if len(np.unique(labels)) < 2:
        raise DataError("every label that the curve would be fitted on is the same")
    brier = brier_by_method(scores, labels, items.question[for_curve])
    curve = fit_curve(method or min(brier, key=brier.__getitem__), scores, labels)
    if curve(float(scores.min())) == curve(float(scores.max())):
        _log.warning("The judge's scores tell nothing of these labels, so the curve is flat.")
    if bounds is None:
        return Fit(curve, brier, (0.5, 0.5), counts)

    def sample(among: Flags) -> Sample:
        probability = np.array([curve(score) for score in verdicts.credit[among]])
        # In the order of their hashes, so that the order of the file cannot affect the test.
        order = np.unique(places[among], return_inverse=True)[1]
        return Sample(probability, items.label[among] >= 0.5, order)

    try:
        return Fit(
            curve, brier, fit_thresholds(sample(for_curve), sample(for_test), bounds), counts
        )
    except NotShownError as error:
        raise DataError(_shortfall(whole, counts["thresholds"], error.questions_needed)) from None


def _questions(items: Items, among: Flags) -> int:
    return len(np.unique(items.question[among]))


def _shortfall(items: Items, tested: int, needed: int | None) -> str:
    if needed is None:
        return "the judge meets the bound at no threshold: loosen it, or use a better judge"
    # At the bare figure it would succeed only half the time.
    factor = 1.5 * max(needed / tested, 1)
    questions, labels = int(items.question.max()) + 1, len(items.label)
    return (
        f"too few labels to show the bound at this confidence: there are {labels:,} on "
        f"{questions:,} questions, and about {round(factor * labels):,} on "
        f"{round(factor * questions):,} are needed"
    )
