"""A test, valid on any number of questions, that the mean of their excesses is under 0.

It bets against each question's excess in turn. If the mean is 0 or more, no way of betting can
multiply the first wealth by 1 / chance, except by that chance (Ville's inequality). This needs only
that questions are independent draws, that an excess is at most 1, and that a stake is under 1 and
is set from earlier questions. How the stakes are set affects the test's power, and nothing else.

Wealth past the goal is worth nothing, so each stake is the one that suits the gain still needed
and the questions still left: bold when behind, and careful when near.
"""

import math

import numpy as np

from ...benchmarks.scoring.items import Flags, Floats

_MOST_STAKE = 0.95
_GUESS_WEIGHT = 10
"""How many questions the guessed mean square counts for."""


def is_shown(excesses: Floats, mean_square: Floats, chance: float) -> Flags:
    """`excesses` has a line for each question and a column for each test.

    `mean_square` is a guess for each test, and must not come from these questions.
    """
    needed = np.full(len(mean_square), -math.log(chance))
    squares = _GUESS_WEIGHT * mean_square + 1e-12
    for seen, excess in enumerate(excesses):
        squares_left = squares * ((len(excesses) - seen) / (seen + _GUESS_WEIGHT))
        # At the goal the stake is 0, so a test that has been won stays so.
        stake = np.minimum(np.sqrt(2 * needed / squares_left), _MOST_STAKE)
        needed = np.maximum(needed - np.log1p(-stake * excess), 0)
        squares += excess**2
    return needed == 0


def growth(mean: Floats, mean_square: Floats) -> Floats:
    """Roughly the log gain on each question, at the best stake. Under 0 if the mean is over."""
    stake = np.clip(-mean / (mean_square + 1e-12), 1e-6, _MOST_STAKE)
    return -stake * mean - stake**2 * mean_square / 2
