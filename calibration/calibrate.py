"""Probabilities and thresholds for any judge."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from .._support.extras import needs_extra
from ..benchmarks.gold.picked import measuring
from ..benchmarks.gold.reader import question_id
from ..benchmarks.gold.records import Case, Gold, Kind, Labels
from ..benchmarks.gold.scale import with_range
from ..benchmarks.gold.split import only, part_of
from ..benchmarks.scoring.entries import Entry, Progress, run_judge
from ..judge import Judge, Score, load
from ..judge.combinators.base import all_in
from ..judge.files.rewrite import rewrite
from ..judge.llm.base import LLMJudge
from ..judge.llm.prompt_changes import prompt_hash
from ..judge.settings import Settings
from ..judge.spec import Spec
from ..parsers import DataError
from ..parsers.data.source import Source
from ..parsers.errors import require_known
from .calibrated import Calibrated, fitted_llm_judges, fitted_logit_range
from .curves import Method
from .learning.base import has_our_layout
from .learning.options import METRICS
from .logs.labels import LARGER_SAMPLE, NO_SAMPLE, VERIFIER_ROWS, cascade_log
from .model.provenance import trained_questions, weights_digest
from .model.reward_model import RewardModel
from .teacher import DataFile, ask_teacher, labels_of, without_bad_rows

if TYPE_CHECKING:
    from .result import Calibration

_log = logging.getLogger("fairturn")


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
    latest: float | None = None,
    part: str | None = None,
    kind: Kind | None = None,
    label_range: tuple[float, float] | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    on_progress: Progress | None = None,
) -> "Calibration":
    """Fit a judge to gold labels. The test part of the questions is kept for the figures.

    A log of `reward_function` serves too: its scores are then a teacher's labels. Of a
    cascade's log only a random sample is used, of the latest rows that got past its verifier. The
    labels are its last judge's, and the result also says what `judge` would save there.

    Args:
        gold: A file of labelled rows, or a log.
        judge: The judge to calibrate, as anything that `load` takes.
        max_error: Abstain so that at most this share of the decided rows is wrong.
        max_false_credit: Abstain so that at most this share of the bad rows gets credit.
        confidence: The chance, over the draw of the questions, that the bounds hold.
        method: The kind of curve. By default it is the best in cross-validation.
        after: Use only the rows that this earlier judge of a cascade leaves.
        teacher: Take the labels from this judge, and not from the file.
        split: Fit on the `calibration` part alone, which is the default for a model from `train`,
            or on `all` but the test part.
        probabilities: Whether values are probabilities, or 0 and 1. By default they are
            probabilities only if there is no bound.
        latest: The share of a cascade's log, from its end, that is sampled. By default it is half,
            or more if half gives under 300 questions.
        part: The part, route or served judge that holds the cascade, if a log has several.
        kind: What kind the labels are, if not what the columns suggest.
        label_range: The lowest and highest grade, if the labels are on a scale of your own.
        columns: The file's column for each role, as in `read_rollouts`.
        trust_inline: Whether tool results inside a completion's text are real.
        encoding: The file's text encoding, if it is not found by itself.
        on_progress: Called with a stage's name, the work just done, and the stage's total.

    >>> calibrate("gold.jsonl", "judge.yaml", max_error=0.05).save("sure.yaml")  # doctest: +SKIP
    """
    with needs_extra("bench", "calibration"):
        import numpy as np

        from ..benchmarks.scoring.items import Items
        from .fitting.fit import fit
        from .fitting.thresholds import Bounds
        from .logs.result import LogCalibration
        from .result import Calibration

    check_bounds(max_error, max_false_credit, confidence, method, split)
    inner, earlier, grader = (
        None if spec is None else load(spec) for spec in (judge, after, teacher)
    )
    assert inner is not None
    while isinstance(inner, Calibrated):  # One curve is enough, and old thresholds would hide rows.
        inner = inner.judge
    inner = rewrite(inner, _with_weights)
    is_usable = _unseen_by([inner, *([earlier] if earlier else [])], split)

    def ask(teacher: Judge, rows: Gold) -> list[Score]:
        wanted = _only(rows, filter(is_usable, measuring(rows).cases))
        scores = iter(ask_teacher(teacher, wanted, on_progress))
        return [
            next(scores) if is_usable(case) and not case.is_hard else Score.skipped()
            for case in rows.cases
        ]

    log = None
    if isinstance(gold, Gold):
        labels, by_teacher = without_bad_rows(gold), grader is not None
    else:
        file = DataFile(gold, columns, trust_inline, encoding)
        by_teacher = grader is not None or file.is_log
        if by_teacher and not inner.scores_outcome:
            kind = "turns"
        log = None if grader else cascade_log(file, kind, latest, part)
        if log and not log.is_random:
            _log.warning("%s", NO_SAMPLE)
        elif log and log.counts_verifier_rows and not earlier:
            _log.warning("%s", VERIFIER_ROWS)
        labels = log.measured if log else labels_of(file, grader, kind, ask)
    labels = measuring(with_range(labels, label_range))
    if labels.hard:
        message = "%s: %s rows picked as hard are left out of the curve, the bounds and the test."
        _log.warning(message, labels.name, f"{labels.hard:,}")
    whole, labels = Items(labels), _only(labels, filter(is_usable, labels.cases))
    if earlier:
        labels = replace(
            _only(labels, left_by(earlier, labels, on_progress).cases), is_selected=True
        )

    raw, items = run_judge(inner.name, inner, labels, on_progress), Items(labels)
    is_test = [part_of(case.question) == "test" for case in labels.cases]
    is_bounded = max_error is not None or max_false_credit is not None
    bounds = Bounds(max_error, max_false_credit, confidence) if is_bounded else None
    target = "turns" if labels.kind == "turns" and inner.scores_turns else "outcome"
    usable = ~np.array(is_test)[items.case]
    try:
        found = fit(items, raw, usable, method, bounds, whole, fitted_logit_range(inner, target))
    except DataError as error:
        error.args = (f"{labels.name}: {error}" + f". {LARGER_SAMPLE}" * bool(log),)
        raise
    calibrated = Calibrated(
        judge=inner,
        curve=found.curve,
        target=target,
        low=found.thresholds[0],
        high=found.thresholds[1],
        probabilities=not is_bounded if probabilities is None else probabilities,
        score_range=labels.score_range,
        max_error=max_error,
        prompt_hash=prompt_hash(fitted_llm_judges(inner, target)),
    )
    test_scores = list(compress(raw.scores, is_test))
    test = (only(labels, "test"), Entry(raw.name, "judge", test_scores)) if test_scores else None
    result = (calibrated, found, test, by_teacher)
    return LogCalibration(*result, log=log) if log else Calibration(*result)


def check_bounds(
    error: float | None,
    false_credit: float | None,
    confidence: float,
    method: object = None,
    split: object = None,
) -> None:
    for name, bound in (("max_error", error), ("max_false_credit", false_credit)):
        if bound is not None and not 0 < bound < 0.5:
            raise DataError(f"{name} must lie between 0 and 0.5, such as 0.05; got {bound}")
    if not 0.5 <= confidence < 1:
        raise DataError(f"the confidence must be at least 0.5 and under 1; got {confidence}")
    if method is not None:
        require_known("method", method, get_args(Method))
    if split not in (None, "calibration", "all"):
        raise DataError(f"split must be 'calibration' or 'all'; got {split!r}")


def _unseen_by(judges: list[Judge], split: str | None) -> Callable[[Case], bool]:
    """A model's scores on the questions that it learnt would look far better than they are."""
    inner = (one for judge in judges for one in all_in(judge))
    folders = [] if split == "all" else list(filter(None, map(_trained_folder, inner)))
    if not folders and split != "calibration":
        return lambda case: True
    # By their text too, since another file may name its groups otherwise.
    seen = {question for folder in folders for question in trained_questions(folder)}
    return lambda c: part_of(c.question) != "train" and question_id(c.rollouts[0]) not in seen


def _trained_folder(judge: Judge) -> Path | None:
    if isinstance(judge, LLMJudge) and judge.provider == "hf":
        return Path(judge.model_name) if Path(judge.model_name, METRICS).is_file() else None
    return Path(judge.model) if isinstance(judge, RewardModel) and has_our_layout(judge) else None


def _with_weights(settings: Settings) -> Settings:
    if not isinstance(settings, RewardModel):
        return settings
    return settings.model_copy(update={"weights": weights_digest(Path(settings.model))})


def _only(gold: Gold, cases: Iterable[Case]) -> Gold:
    if not (kept := gold.with_cases(cases)).cases:
        raise DataError(f"{gold.name}: no row is left to fit on")
    return kept


def left_by(earlier: Judge, gold: Gold, on_progress: Progress | None) -> Gold:
    """Without the labels of what the earlier judge decides."""

    def undecided(labels: Labels, scores: Sequence[Score]) -> Labels:
        both = zip_longest(labels, scores)
        return tuple(None if s and s.status == "scored" else x for x, s in both)

    def left(case: Case, scores: Sequence[Score]) -> Case:
        if not case.turn_labels:
            return replace(case, labels=undecided(case.labels, scores))
        return replace(case, turn_labels=undecided(case.turn_labels, scores[0].turns))

    cases = map(left, gold.cases, run_judge(earlier.name, earlier, gold, on_progress).scores)
    return gold.with_cases(
        c for c in cases if any(x is not None for x in c.turn_labels or c.labels)
    )
