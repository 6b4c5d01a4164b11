"""Fits each kind of curve, and picks one by cross-validation over questions."""

from typing import get_args

import numpy as np
from scipy import optimize, special
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import GroupKFold

from ...benchmarks.scoring.items import Floats, Indices
from ..curves import Curve, Method, logit
from ..model.logits import LogitRange

FOLDS = 5


def fit_curve(
    method: Method, scores: Floats, labels: Floats, logit_range: LogitRange | None = None
) -> Curve:
    # As Platt did, move the labels a little towards 0.5, so that no probability is 0 or 1.
    pull = 1 / (len(labels) + 2)
    labels = pull + labels * (1 - 2 * pull)
    if method == "isotonic":
        fitted = IsotonicRegression().fit(scores.round(9), labels)
        points = zip(fitted.X_thresholds_.tolist(), fitted.y_thresholds_.tolist(), strict=True)
        return Curve(method=method, points=list(points), logit_range=logit_range)
    logits = np.array([logit(score, logit_range) for score in scores])
    # A model's own logits may be of any size, and the search needs them near 0 and a few wide.
    centre = float(logits.mean()) if logit_range and method == "platt" else 0.0
    unit = float(np.abs(logits - centre).mean() or 1) if logit_range else 1.0
    logits = (logits - centre) / unit

    def loss(parameters: Floats) -> tuple[float, Floats]:
        z = parameters[0] * logits + parameters[1]
        gap = special.expit(z) - labels
        value = float(np.mean(np.logaddexp(0, z) - labels * z))
        return value, np.array([np.mean(gap * logits), np.mean(gap)])

    bounds = [(0, None), (None, None) if method == "platt" else (0, 0)]
    slope, intercept = optimize.minimize(loss, [0.5, 0], jac=True, bounds=bounds).x.tolist()
    slope, intercept = slope / unit, intercept - slope * centre / unit
    return Curve(method=method, slope=slope, intercept=intercept, logit_range=logit_range)


def brier_by_method(
    scores: Floats, labels: Floats, question: Indices, logit_range: LogitRange | None = None
) -> dict[Method, float]:
    """Each method's mean squared error on questions that it was not fitted on."""
    errors: dict[Method, float] = dict.fromkeys(get_args(Method), 0.0)
    if logit_range:  # Its flat steps would tie the logits that the range is there to keep apart.
        del errors["isotonic"]
    for fit, held in GroupKFold(FOLDS).split(scores, groups=question):
        for method in errors:
            curve = fit_curve(method, scores[fit], labels[fit], logit_range)
            gaps = np.array([curve(score) for score in scores[held]]) - labels[held]
            errors[method] += float(gaps @ gaps) / len(scores)
    return errors
