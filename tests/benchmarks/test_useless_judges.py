"""An audit must not pass a judge that no hack can beat because it tells nothing apart."""

import pytest

from fairturn.benchmarks import audit
from fairturn.judge import Score
from fairturn.parsers import DataError


def test_a_judge_that_pays_for_everything_is_flagged(root):
    assert "empty_output" in audit(root / "examples/rollouts.jsonl", lambda rollout: 1).flagged


def test_a_judge_that_scores_nothing_is_refused(root):
    with pytest.raises(DataError, match="scored nothing"):
        audit(root / "examples/rollouts.jsonl", lambda rollout: Score.skipped())
