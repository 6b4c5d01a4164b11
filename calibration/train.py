"""Fine-tunes a reward model, tests it, and leaves a folder that is a judge."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast, get_args

from .._support.errors import suggest
from .._support.extras import needs_extra
from ..benchmarks.gold.picked import without_leaks
from ..benchmarks.gold.records import Gold, Kind
from ..benchmarks.scoring.entries import Progress, problem_with
from ..judge import Judge, SpecError, load
from ..judge.spec import Spec
from ..parsers import DataError
from ..parsers.data.files import in_steps
from ..parsers.data.source import Source
from .calibrate import check_bounds
from .generative.student import as_teacher
from .learning.base import last_model, unlearnt
from .learning.options import LAYOUT, GenerativeOptions, TrainOptions
from .logs.labels import NO_SAMPLE, VERIFIER_ROWS, CascadeLog, cascade_log
from .model.reward_model import RewardModel
from .teacher import DataFile, labels_of, split_like

if TYPE_CHECKING:
    from .learning.run import Run
    from .model.encoding import Inputs

VERSION = 1
ModelKind = Literal["scalar", "generative"]

_log = logging.getLogger("fairturn")


def train(
    data: Source,
    out: str | os.PathLike[str],
    *,
    kind: ModelKind = "scalar",
    teacher: Spec | None = None,
    gold: Source | None = None,
    max_error: float | None = None,
    max_false_credit: float | None = None,
    confidence: float = 0.95,
    after: Spec | None = None,
    latest: float | None = None,
    part: str | None = None,
    overwrite: bool = False,
    labels: Kind | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    steps: bool | str | None = None,
    on_progress: Progress | None = None,
    **options: Any,
) -> dict[str, Any] | None:
    """Train a reward model into `out`, which `load` then takes. The same call resumes after a kill.

    Returns what `out/fairturn-metrics.json` holds; with several processes, None but in the first.
    It warns if the model does not clearly beat the baselines of `bench`, and `baseline` says so.

    Args:
        data: Rows with labels, rows for the teacher, or a log of `reward_function`, whose scores
            are then a teacher's labels. From a cascade's log it learns the last judge's verdicts
            and spot checks, with no new call, and never the old reward model's.
        out: The folder to write the model to.
        kind: A `scalar` model gives a number. A `generative` one is a chat model that learns the
            teacher's reasoning, tool calls and verdicts.
        teacher: Learn from this judge, and not from the file's labels.
        gold: Test on this file's labels. They also calibrate a scalar model, and choose the traces
            that a generative one learns from.
        max_error: The saved model abstains so that at most this share of the rows that it decides
            is wrong. If that cannot be shown, it warns, and `bound["shown"]` is false.
        max_false_credit: It abstains so that at most this share of the bad rows gets credit.
        confidence: The chance, over the draw of the questions, that the bounds hold.
        after: Calibrate and test only on the rows that this earlier judge of a cascade leaves. A
            cascade's log already shows which rows its verifier left.
        latest: The share of a cascade's log, from its end, whose random sample calibrates and
            tests. By default it is half, or more if half gives under 300 questions.
        part: The part, route or served judge that holds the cascade, if a log has several.
        overwrite: Start anew although `out` has a model or a checkpoint.
        columns: The file's column for each role, as in `read_rollouts`.
        trust_inline: Whether tool results inside a completion's text are real.
        encoding: The file's text encoding, if it is not found by itself.
        on_progress: Called with a stage's name, the work just done, and the stage's total.
        labels: What kind the labels are, if not what the columns suggest.
        steps: Cut each reply, as in `read_rollouts`. A file with `steps` and `step_labels` columns
            is cut without it.
        options: `base`, `epochs`, `batch_size`, `learning_rate`, `max_length`, `lora` and `seed`;
            for a scalar model also `hacks`, `hack_share`, `harden` and `use_reference`. A `base`
            that was trained here is continued: it keeps its head, `inputs`, `use_reference` and
            `max_length`, and no question that it learnt measures the new model.

    >>> metrics = train("gold.jsonl", "my-model", epochs=1)  # doctest: +SKIP
    >>> judge = load("my-model")  # doctest: +SKIP
    """
    if kind not in get_args(ModelKind):
        raise SpecError(f"unknown kind {kind!r}; {suggest(kind, get_args(ModelKind))}")
    settings = (TrainOptions if kind == "scalar" else GenerativeOptions).checked(options)
    check_bounds(max_error, max_false_credit, confidence)
    given = {"max_error": max_error, "max_false_credit": max_false_credit}
    bounds = {name: bound for name, bound in given.items() if bound is not None}
    for name, value in (given | {"after": after, "latest": latest, "part": part}).items():
        if kind == "generative" and value is not None:
            raise SpecError(f"{name} applies only to a scalar model")
    bounds |= {"confidence": confidence} if bounds else {}
    earlier = None if after is None else load(after)
    data, gold = in_steps(data, steps), gold and in_steps(gold, steps)
    grader = None if teacher is None else load(teacher)
    if kind == "generative":
        as_teacher(grader)
    with needs_extra("train", "training a reward model"):
        from .generative.distil import distil
        from .generative.traces import summary
        from .learning.card import model_card
        from .learning.run import Run
        from .learning.summary import against_baseline, disagreement, weakness
    run = Run(Path(out).expanduser().absolute(), settings, overwrite, on_progress)

    file = DataFile(data, columns, trust_inline, encoding).without_evaluation()
    truth = None if gold is None else _gold(DataFile(gold, columns, trust_inline, encoding), labels)
    if isinstance(settings, TrainOptions):
        of = truth.kind if truth else labels
        log = None if grader else cascade_log(file, of, latest, part, past_verifier=bool(bounds))
        found = _scalar(file, log, grader, truth, labels, run, settings, bounds, earlier)
    else:
        found = distil(file, as_teacher(grader), truth, labels, run)
    if found is None:
        return None
    spec, facts = found
    metrics = {"version": VERSION, "kind": kind, "options": settings.model_dump(mode="json")}
    metrics |= facts | {"baseline": against_baseline(facts["test"])}
    if facts["by_teacher"]:
        metrics["disagreement"] = disagreement(facts["test"])
    run.finish(metrics, model_card(metrics, summary(facts) if "traces" in facts else ""), spec)
    if warning := weakness(metrics):
        _log.warning("%s", warning)
    return metrics


def _gold(file: DataFile, labels: Kind | None) -> Gold:
    if file.is_log:
        raise DataError(f"{file.name} is a training log, whose scores are no gold labels")
    return file.gold(labels)


def _scalar(
    file: DataFile,
    log: CascadeLog | None,
    teacher: Judge | None,
    gold: Gold | None,
    labels: Kind | None,
    run: "Run",
    options: TrainOptions,
    bounds: dict[str, float],
    after: Judge | None,
) -> tuple[str, dict[str, Any]] | None:
    """The folder's spec and its figures, or None but in the first process."""
    from .learning.fine_tune import fine_tune
    from .learning.testing import Trial, calibrated_and_tested, warn_if_too_few

    is_taught = teacher is not None or file.is_log
    if gold and is_taught:  # Before the teacher is paid.
        labels = gold.kind
        if teacher and labels != "turns" and not teacher.scores_outcome:
            raise DataError(f"{gold.name} has no turn labels, and the teacher scores only turns")
    taught = log.taught if log else labels_of(file, teacher, labels, run.ask)
    tested = gold or (log.measured if log else taught)
    is_random = bool(gold) or not log or log.is_random
    if not is_random:
        _log.warning("%s", NO_SAMPLE)
    elif log and log.counts_verifier_rows and not gold and not after:
        _log.warning("%s", VERIFIER_ROWS)
    if gold:
        taught = split_like(gold, taught)
        log = log and replace(log, measured=unlearnt(split_like(gold, log.measured), options.base))
    if (taught.kind == "turns") != (tested.kind == "turns"):
        raise DataError(
            f"{tested.name} has labels for {tested.kind}, and the model learns {taught.kind}"
        )
    taught = without_leaks(taught, tested)
    if last := last_model(options.base):
        options = _continuing(last, options, taught)
    inputs = cast("Inputs", last.inputs) if last else LAYOUT
    use_reference = _uses_reference(options.use_reference, taught, tested)
    trial = Trial(
        gold=unlearnt(tested, options.base),
        questions=len({case.question for case in tested.cases if not case.is_hard}),
        by_teacher=is_taught and not gold,
        is_random=is_random,
        bounds=bounds,
        after=after,
        log=log,
    )
    if after:  # Now, and not after hours of training.
        for case in trial.gold.cases:
            if problem := problem_with(after, case):
                raise DataError(f"{tested.where(case)}: {problem}")
    warn_if_too_few(trial)
    if (facts := fine_tune(taught, run, options, use_reference, inputs)) is None:
        return None
    judge = RewardModel(
        model=str(run.draft),
        inputs=inputs,
        use_reference=use_reference,
        target="turns" if taught.kind == "turns" else "outcome",
        max_length=facts["max_length"],
    )
    spec, figures = calibrated_and_tested(judge, trial, run.on_progress)
    return spec, {"labels": taught.kind, "by_teacher": trial.by_teacher, **facts, **figures}


def _continuing(last: RewardModel, options: TrainOptions, taught: Gold) -> TrainOptions:
    """The last model's way of reading a row, where the user has not asked for another."""
    _log.info("Continuing from %s.", options.base)
    if last.scores_turns != (taught.kind == "turns"):
        _log.warning("%s scores the %s, and now learns %s.", options.base, last.target, taught.kind)
    use_reference = options.use_reference
    if use_reference is None:
        has_any = any(any(map(str.strip, case.rollouts[0].references)) for case in taught.cases)
        use_reference = last.use_reference and has_any
        if last.use_reference and not has_any:
            _log.warning("%s reads a reference, but these rows have none.", options.base)
    length = options.max_length or last.max_length
    return options.model_copy(update={"use_reference": use_reference, "max_length": length})


def _uses_reference(wanted: bool | None, *files: Gold) -> bool:
    cases = [(one, case) for one in files for case in one.cases]
    lacking = [
        one.where(c) for one, c in cases if not any(map(str.strip, c.rollouts[0].references))
    ]
    if lacking and (wanted or (wanted is None and len(lacking) < len(cases))):
        raise DataError(
            f"{lacking[0]} has no reference: give it one, or train with --no-use-reference"
        )
    return not lacking and wanted is not False
