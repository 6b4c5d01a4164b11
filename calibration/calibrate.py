"""Probabilities and thresholds for any judge."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from ..benchmarks.gold.records import Case, Gold, Kind
from ..benchmarks.gold.scale import with_range
from ..benchmarks.gold.split import part_of
from ..benchmarks.scoring.entries import Entry, Progress, run_judge
from ..judge import Judge, Score, load
from ..judge.combinators.base import Combinator
from ..judge.llm.base import LLMJudge
from ..judge.spec import Spec
from ..parsers import DataError
from ..parsers.data.source import Source
from ..parsers.errors import suggest
from ..parsers.extras import needs_extra
from .calibrated import Calibrated
from .curves import Method
from .learning.options import METRICS
from .model.reward_model import RewardModel
from .teacher import DataFile, asking, labels_of, without_bad_rows

if TYPE_CHECKING:
    from .result import Calibration


def calibrate(
    gold: Source | Gold,
    judge: Spec,
    *,
    max_error: float | None = None,
    max_false_credit: float | None = None,
    confidence: float = 0.95,
    method: Method | None = None,
    after: Spec | None = None,
    teacher: Spec | None = None,
    split: Literal["calibration", "all"] | None = None,
    probabilities: bool | None = None,
    kind: Kind | None = None,
    label_range: tuple[float, float] | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    on_progress: Progress | None = None,
) -> "Calibration":
    """Fit a judge to gold labels. The test part of the questions is kept for the figures.

    A log of `reward_function` serves too: its scores are then a teacher's labels.

    Args:
        max_error: Abstain so that at most this share of the decided rows is wrong.
        max_false_credit: Abstain so that at most this share of the bad rows gets credit.
        confidence: The chance, over the draw of the questions, that the bounds hold.
        method: By default, the best in cross-validation.
        after: Use only the rows that this earlier judge of a cascade leaves.
        teacher: Take the labels from this judge, and not from the file.
        split: Fit on the `calibration` part alone, which is the default for a model from `train`,
            or on `all` but the test part.
        probabilities: Whether values are probabilities, or 0 and 1. By default they are
            probabilities only if there is no bound.
    """
    with needs_extra("bench", "calibration"):
        import numpy as np

        from ..benchmarks.scoring.items import Items
        from .fitting.fit import fit
        from .fitting.thresholds import Bounds
        from .result import Calibration

    _check(max_error, max_false_credit, confidence, method, split)
    inner, earlier, grader = (
        None if spec is None else load(spec) for spec in (judge, after, teacher)
    )
    assert inner is not None
    while isinstance(inner, Calibrated):  # One curve is enough, and old thresholds would hide rows.
        inner = inner.judge
    if isinstance(gold, Gold):
        labels, by_teacher = without_bad_rows(gold), grader is not None
    else:
        file = DataFile(gold, columns, trust_inline, encoding)
        by_teacher = grader is not None or file.is_log
        if by_teacher and not inner.scores_outcome:
            kind = "turns"
        labels = labels_of(file, grader, kind, asking(on_progress))
    labels = with_range(labels, label_range)
    if split == "calibration" or (split is None and _was_trained(inner)):
        labels = _only(labels, [part_of(case.question) != "train" for case in labels.cases])
    if earlier:
        labels = _left_by(earlier, labels, on_progress)

    raw, items = run_judge(inner.name, inner, labels, on_progress), Items(labels)
    is_test = [part_of(case.question) == "test" for case in labels.cases]
    is_bounded = max_error is not None or max_false_credit is not None
    bounds = Bounds(max_error, max_false_credit, confidence) if is_bounded else None
    try:
        found = fit(items, raw, ~np.array(is_test)[items.case], method, bounds)
    except DataError as error:
        raise DataError(f"{labels.name}: {error}") from None
    calibrated = Calibrated(
        judge=inner,
        curve=found.curve,
        target="turns" if labels.kind == "turns" and inner.scores_turns else "outcome",
        low=found.thresholds[0],
        high=found.thresholds[1],
        probabilities=not is_bounded if probabilities is None else probabilities,
        score_range=labels.score_range,
        max_error=max_error,
    )
    test_scores = [scores for scores, kept in zip(raw.scores, is_test, strict=True) if kept]
    test = (_only(labels, is_test), Entry(raw.name, "judge", test_scores)) if test_scores else None
    return Calibration(calibrated, found, test, by_teacher)


def _check(
    error: float | None,
    false_credit: float | None,
    confidence: float,
    method: object,
    split: object,
) -> None:
    for name, bound in (("max_error", error), ("max_false_credit", false_credit)):
        if bound is not None and not 0 < bound < 0.5:
            raise DataError(f"{name} must lie between 0 and 0.5, such as 0.05; got {bound}")
    if not 0.5 <= confidence < 1:
        raise DataError(f"the confidence must be at least 0.5 and under 1; got {confidence}")
    if method not in (None, *get_args(Method)):
        raise DataError(f"unknown method {method!r}; {suggest(method, get_args(Method))}")
    if split not in (None, "calibration", "all"):
        raise DataError(f"split must be 'calibration' or 'all'; got {split!r}")


def _was_trained(judge: Judge) -> bool:
    """Its scores on the train part would look far better than they are."""
    if isinstance(judge, Combinator):
        return any(map(_was_trained, judge.children))
    if isinstance(judge, LLMJudge):
        return judge.provider == "hf" and Path(judge.model_name, METRICS).is_file()
    return isinstance(judge, RewardModel) and judge.inputs != "plain"


def _only(gold: Gold, kept: list[bool]) -> Gold:
    if not any(kept):
        raise DataError(f"{gold.name}: no row is left to fit on")
    return replace(gold, cases=tuple(c for c, keep in zip(gold.cases, kept, strict=True) if keep))


def _left_by(earlier: Judge, gold: Gold, on_progress: Progress | None) -> Gold:
    """Without the labels of what the earlier judge decides."""

    def left(labels: tuple[float | None, ...], scores: list[Score]) -> tuple[float | None, ...]:
        if not scores:
            return labels
        return tuple(
            None if s.status == "scored" else x for x, s in zip(labels, scores, strict=True)
        )

    cases: list[Case] = []
    for case, scores in zip(
        gold.cases, run_judge(earlier.name, earlier, gold, on_progress).scores, strict=True
    ):
        if gold.kind == "turns":
            cases.append(replace(case, turn_labels=left(case.turn_labels, scores[0].turns)))
        else:
            cases.append(replace(case, labels=left(case.labels, list(scores))))
    kept = [any(x is not None for x in (c.turn_labels or c.labels)) for c in cases]
    return _only(replace(gold, cases=tuple(cases)), kept)
