"""What follows training: a curve from the calibration part, and figures from the test part."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...benchmarks.gold.picked import REMEDY, without_hard
from ...benchmarks.gold.records import Gold
from ...benchmarks.gold.split import only, part_of
from ...benchmarks.scoring.entries import Entry, Progress, run_judge
from ...benchmarks.scoring.items import Items, Verdicts
from ...benchmarks.scoring.resample import Bootstrap
from ...benchmarks.scoring.result import BenchResult
from ...judge import Judge, Score
from ...parsers import DataError
from ..calibrate import calibrate, left_by
from ..calibrated import Calibrated
from ..fitting.fit import TooFewLabelsError, times_too_few
from ..fitting.thresholds import Bounds
from ..logs.labels import LARGER_SAMPLE, CascadeLog
from ..logs.savings import savings
from ..model.reward_model import RewardModel
from ..result import as_yaml
from .precision import fastest

_LEVELS = (0.8, 0.9, 0.95, 0.99)
_CALIBRATING = 0.15

_log = logging.getLogger("fairturn")


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What a scalar model is calibrated and tested on."""

    gold: Gold
    questions: int
    """How many it had, with those that were left out because the base learnt them."""
    by_teacher: bool
    is_random: bool
    bounds: dict[str, float]
    """The arguments of `calibrate` that make it abstain, or none."""
    after: Judge | None
    log: CascadeLog | None


def warn_if_too_few(trial: Trial) -> None:
    """Before the training, so that it can be stopped."""
    if not (given := trial.bounds) or not trial.is_random:
        return
    bounds = Bounds(given.get("max_error"), given.get("max_false_credit"), given["confidence"])
    question = Items(only(without_hard(trial.gold), "calibration")).question
    if times := times_too_few(question, bounds):
        _log.warning("Even a model that never errs will have no bound: %s", _too_few(trial, times))


def _too_few(trial: Trial, times: float) -> str:
    """Counted in all of the user's questions, and not in the calibration part alone."""
    questions = {case.question for case in trial.gold.cases if not case.is_hard}
    needed = times * sum(part_of(one) == "calibration" for one in questions) / _CALIBRATING
    is_sample = trial.log is not None and trial.by_teacher
    name = "the random sample of the log" if is_sample else trial.gold.name
    return (
        f"{name} has {trial.questions:,} questions, and about {round(needed, -1):,.0f} are needed, "
        f"as {_CALIBRATING:.0%} of them calibrate." + f" {LARGER_SAMPLE}." * is_sample
    )


def calibrated_and_tested(
    model: RewardModel, trial: Trial, on_progress: Progress | None
) -> tuple[str, dict[str, Any]]:
    """The folder's spec as YAML, and the figures."""
    unseen = _left(replace(only(without_hard(trial.gold), "calibration"), hard=0), trial)
    model = fastest(model, unseen)
    fitted, is_bounded = _fitted(model, unseen, trial, on_progress)
    # Abstaining counts as wrong in these figures, so they are those of the model that never does.
    plain = _between(fitted, 0.5) if fitted else model
    test = _left(_test_part(trial.gold), trial)
    entry = run_judge(plain.name, plain, test, on_progress) if test.cases else None
    figures = {
        "calibrated": fitted is not None,
        "random_sample": trial.is_random,
        "test": entry and BenchResult(test, [entry], 0).as_json(),
    }
    if trial.bounds:
        figures["bound"] = trial.bounds | {"shown": is_bounded}
        if fitted and is_bounded and entry:
            figures["bound"] |= _decisions(fitted, test, entry, trial.by_teacher)
    if log := trial.log:
        figures |= {"log": log.facts, "savings": None}
        sample = test if trial.by_teacher else _left(only(log.measured, "test"), trial)
        if log.latest and sample.cases:
            own = entry if trial.by_teacher else None
            own = own or run_judge(plain.name, plain, sample, on_progress)
            figures["savings"] = savings(log.latest, sample, _forms(fitted, is_bounded, own))
    spec = (fitted or model).model_dump(mode="json", exclude_defaults=True)
    spec.get("judge", spec)["model"] = "."  # So that the folder can be moved.
    return as_yaml(spec), figures


def tested(judge: Judge, gold: Gold, on_progress: Progress | None) -> dict[str, Any] | None:
    """The figures of `bench` on the test part, if there is one."""
    if not (test := _test_part(gold)).cases:
        return None
    return BenchResult(test, [run_judge(judge.name, judge, test, on_progress)], 0).as_json()


def _test_part(gold: Gold) -> Gold:
    """Under a name that holds no local path."""
    test = replace(without_hard(only(gold, "test")), name=Path(gold.name).name)
    # A teacher's labels are read as grades, but figures of grades say nothing of yes and no.
    if test.kind == "scores" and not test.score_range:
        is_binary = all(case.labels[0] in (0, 1) for case in test.cases)
        test = replace(test, kind="answers") if is_binary else test
    if not test.cases and any(case.is_hard for case in gold.cases):
        _log.warning("The model is not tested: rows picked as hard never measure. %s.", REMEDY)
    return test


def _left(gold: Gold, trial: Trial) -> Gold:
    return left_by(trial.after, gold, None) if trial.after and gold.cases else gold


def _fitted(
    model: RewardModel, gold: Gold, trial: Trial, on_progress: Progress | None
) -> tuple[Calibrated | None, bool]:
    """And whether it keeps the bounds. A model that cannot be fitted is worth keeping too."""
    if not trial.is_random:
        _log.warning("The model is not calibrated, for want of a random sample.")
        return None, False
    attempts: list[dict[str, Any]] = [trial.bounds, {}] if trial.bounds else [{}]
    for bounds in attempts:
        try:
            found = calibrate(gold, model, split="all", on_progress=on_progress, **bounds)
            return found.judge, bool(bounds)
        except DataError as error:
            state = "has no bound, and will not abstain" if bounds else "is not calibrated"
            why = _too_few(trial, error.times) if isinstance(error, TooFewLabelsError) else error
            _log.warning("The model %s: %s", state, why)
    return None, False


def _between(judge: Calibrated, high: float) -> Calibrated:
    return judge.model_copy(update={"low": 1 - high, "high": high, "probabilities": True})


def _again(judge: Calibrated, score: Score) -> Score:
    """A score that went through the same curve, under this judge's thresholds."""

    def raw(one: Score) -> Score:
        return one.model_copy(update={"value": one.details.get("raw", one.value)})

    if judge.target == "outcome" and "raw" not in score.details:
        return score
    return judge.adjusted(raw(score).model_copy(update={"turns": list(map(raw, score.turns))}))


def _forms(judge: Calibrated | None, is_bounded: bool, entry: Entry) -> dict[str, list[Score]]:
    """The model as it is saved, and if that never abstains, as it would be at some thresholds."""
    scores = [score for [score] in entry.scores]
    if judge is None:
        return {"this model": scores}
    levels = () if is_bounded else _LEVELS
    forms = {"this model": judge} | {f"if {x:.0%} sure": _between(judge, x) for x in levels}
    return {name: [_again(form, score) for score in scores] for name, form in forms.items()}


def _decisions(judge: Calibrated, test: Gold, entry: Entry, by_teacher: bool) -> dict[str, Any]:
    items = Items(test)
    scores = [[_again(judge, score) for score in own] for own in entry.scores]
    verdicts, bootstrap = (
        Verdicts(items, replace(entry, scores=scores)),
        Bootstrap(items.question, 0),
    )
    wrong = np.not_equal(verdicts.credit >= 0.5, items.label >= 0.5)
    return {
        "decided": bootstrap.share(verdicts.scored, ~verdicts.skipped),
        "disagreement" if by_teacher else "error": bootstrap.share(wrong, verdicts.scored),
    }
