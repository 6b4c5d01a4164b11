from unittest.mock import patch

import pytest


@pytest.fixture(autouse=True)
def few_slow_resamples():
    """The rank correlations are slow, and no test here reads the ends of these intervals."""
    with patch("fairturn.benchmarks.scoring.figures.SLOW_RESAMPLES", 3):
        yield
