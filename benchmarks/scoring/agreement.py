"""F1, kappa and AUROC as scikit-learn defines them, and NaN where it has none.

Its own functions take seconds to import and to call on every resample, however few the rows.
"""

import numpy as np

from .items import Floats


def f1(truth: Floats, said: Floats, sample_weight: Floats) -> float:
    """Of zeros and ones."""
    return _ratio(2 * np.sum(sample_weight * truth * said), np.sum(sample_weight * (truth + said)))


def kappa(truth: Floats, said: Floats, sample_weight: Floats) -> float:
    total = sample_weight.sum()
    by_chance = sum(
        sample_weight[truth == one].sum() * sample_weight[said != one].sum()
        for one in np.unique(truth)
    )
    return 1 - _ratio(total * sample_weight[truth != said].sum(), by_chance)


def auroc(truth: Floats, credit: Floats, sample_weight: Floats) -> float:
    """How often a good row outscores a bad one, with a tie as a half."""
    level = np.unique(credit, return_inverse=True)[1]
    good, bad = (np.bincount(level, sample_weight * (truth == one)) for one in (1, 0))
    return _ratio(np.sum(good * (np.cumsum(bad) - bad / 2)), good.sum() * bad.sum())


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else np.nan
