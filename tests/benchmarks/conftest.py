from unittest.mock import patch

import pytest


@pytest.fixture(autouse=True)
def few_slow_resamples():
    """They take over a second for each judge, and no test here reads their intervals."""
    with patch("fairturn.benchmarks.scoring.figures.SLOW_RESAMPLES", 3):
        yield
