"""What follows training: a curve from the calibration part, and figures from the test part."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...benchmarks.gold.picked import REMEDY, without_hard
from ...benchmarks.gold.records import Gold
from ...benchmarks.gold.split import only
from ...benchmarks.scoring.entries import Progress, run_judge
from ...benchmarks.scoring.result import BenchResult
from ...judge import Judge
from ...parsers import DataError
from ..calibrate import calibrate
from ..model.reward_model import RewardModel
from ..result import as_yaml
from .precision import fastest

_log = logging.getLogger("fairturn")


def calibrated_and_tested(
    model: RewardModel, gold: Gold, on_progress: Progress | None
) -> tuple[str, dict[str, Any]]:
    """The folder's spec as YAML, and the figures."""
    unseen = replace(only(without_hard(gold), "calibration"), hard=0)
    model = fastest(model, unseen)
    judge: Judge = model
    try:
        judge = calibrate(unseen, model, split="all", on_progress=on_progress).judge
    except DataError as error:  # The model is worth keeping all the same.
        _log.warning("The model is not calibrated: %s", error)
    test = tested(judge, gold, on_progress)
    spec = judge.model_dump(mode="json", exclude_defaults=True)
    spec.get("judge", spec)["model"] = "."  # So that the folder can be moved.
    return as_yaml(spec), {"calibrated": judge is not model, "test": test}


def tested(judge: Judge, gold: Gold, on_progress: Progress | None) -> dict[str, Any] | None:
    """The figures of `bench` on the test part, if there is one. They hold no local path."""
    test = replace(without_hard(only(gold, "test")), name=Path(gold.name).name)
    if not test.cases:
        if any(case.is_hard for case in gold.cases):
            _log.warning("The model is not tested: rows picked as hard never measure. %s.", REMEDY)
        return None
    entry = run_judge(judge.name, judge, test, on_progress)
    return BenchResult(test, [entry], 0).as_json()
