"""What follows training: a curve from the calibration part, and figures from the test part."""

import logging
from pathlib import Path
from typing import Any

import yaml

from ...benchmarks.bench import bench
from ...benchmarks.gold.records import Gold
from ...benchmarks.gold.split import part_of
from ...benchmarks.scoring.entries import Progress
from ...judge import Judge
from ...judge.spec import SPEC_VERSION
from ...parsers import DataError
from ..calibrate import calibrate
from ..model.reward_model import RewardModel

_log = logging.getLogger("fairturn")


def calibrated_and_tested(
    model: RewardModel, gold: Gold, on_progress: Progress | None
) -> tuple[str, dict[str, Any]]:
    """The folder's spec as YAML, and the figures."""
    judge: Judge = model
    try:
        judge = calibrate(gold, model, on_progress=on_progress).judge
    except DataError as error:  # The model is worth keeping all the same.
        _log.warning("The model is not calibrated: %s", error)
    has_test = any(part_of(case.question) == "test" for case in gold.cases)
    test = bench(gold, judge, split="test", on_progress=on_progress).as_json() if has_test else None
    spec: dict[str, Any] = {"version": SPEC_VERSION} | judge.model_dump(
        mode="json", exclude_defaults=True
    )
    spec.get("judge", spec)["model"] = "."  # So that the folder can be moved.
    if test:
        test["gold"]["name"] = Path(gold.name).name  # A shared model tells no local path.
    text = yaml.safe_dump(spec, sort_keys=False, default_flow_style=None)
    return text, {"calibrated": judge is not model, "test": test}
