"""Fits the linear model of the verifier's findings, and chooses its share of the logit."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from scipy import optimize, special
from sklearn.feature_extraction import DictVectorizer
from torch.nn.functional import binary_cross_entropy_with_logits

from ..model.blend import Blend
from .examples import Example

_SHARES = (0.0, 0.2, 0.4, 0.6)
_PULL = 0.3


def findings_weights(examples: Sequence[Example], old: Mapping[str, float]) -> dict[str, float]:
    """A logistic regression, pulled towards the last model's weights, or else towards 0."""
    found = [one for one in examples if len(one.texts) == 1 and one.texts[0].findings]
    if not found:
        return {}
    vectoriser = DictVectorizer()
    rows = vectoriser.fit_transform([dict(one.texts[0].findings) for one in found])
    labels, names = np.array([one.label for one in found]), vectoriser.feature_names_
    start = np.array([old.get(name, 0.0) for name in names])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, moved = rows @ weights, weights - start
        total = np.sum(np.logaddexp(0, logits) - labels * logits) + _PULL * moved @ moved / 2
        return total, rows.T @ (special.expit(logits) - labels) + _PULL * moved

    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x.round(4).tolist()
    return dict(old) | dict(zip(names, fitted, strict=True))


def best_share(
    weights: Mapping[str, float], logits: torch.Tensor, held_out: Sequence[Example]
) -> float:
    """By the loss on questions that neither learnt. A strong network may need no help."""
    rows = [one.texts[0] for one in held_out]
    labels = torch.tensor([float(one.label) for one in held_out])

    def loss(share: float) -> float:
        return float(binary_cross_entropy_with_logits(Blend(weights, share)(logits, rows), labels))

    return min(_SHARES, key=loss)
