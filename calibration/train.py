"""Fine-tunes a reward model, tests it, and leaves a folder that is a judge."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from .._support.errors import suggest
from .._support.extras import needs_extra
from ..benchmarks.gold.picked import without_leaks
from ..benchmarks.gold.records import Gold, Kind
from ..benchmarks.scoring.entries import Progress
from ..judge import Judge, SpecError, load
from ..judge.spec import Spec
from ..parsers import DataError
from ..parsers.data.files import in_steps
from ..parsers.data.source import Source
from .generative.student import as_teacher
from .learning.options import GenerativeOptions, TrainOptions
from .model.reward_model import RewardModel
from .teacher import DataFile, labels_of, split_like

if TYPE_CHECKING:
    from .learning.run import Run

VERSION = 1
ModelKind = Literal["scalar", "generative"]


def train(
    data: Source,
    out: str | os.PathLike[str],
    *,
    kind: ModelKind = "scalar",
    teacher: Spec | None = None,
    gold: Source | None = None,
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

    Args:
        data: Rows with labels, rows for the teacher, or a log of `reward_function`, whose scores
            are then a teacher's labels.
        kind: A `scalar` model gives a number. A `generative` one is a chat model that learns the
            teacher's reasoning, tool calls and verdicts.
        teacher: Learn from this judge, and not from the file's labels.
        gold: Test on this file's labels. They also calibrate a scalar model, and choose the traces
            that a generative one learns from.
        labels: What kind the labels are, if not what the columns suggest.
        steps: Cut each reply, as in `read_rollouts`. A file with `steps` and `step_labels` columns
            is cut without it.
        options: `base`, `epochs`, `batch_size`, `learning_rate`, `max_length`, `lora` and `seed`;
            for a scalar model also `hacks`, `hack_share` and `use_reference`.

    >>> metrics = train("gold.jsonl", "my-model", epochs=1)  # doctest: +SKIP
    >>> judge = load("my-model")  # doctest: +SKIP
    """
    if kind not in get_args(ModelKind):
        raise SpecError(f"unknown kind {kind!r}; {suggest(kind, get_args(ModelKind))}")
    settings = (TrainOptions if kind == "scalar" else GenerativeOptions).checked(options)
    data, gold = in_steps(data, steps), gold and in_steps(gold, steps)
    grader = None if teacher is None else load(teacher)
    if kind == "generative":
        as_teacher(grader)
    with needs_extra("train", "training a reward model"):
        from .generative.distil import distil
        from .generative.traces import summary
        from .learning.card import model_card
        from .learning.run import Run
    run = Run(Path(out).expanduser().absolute(), settings, overwrite, on_progress)

    file = DataFile(data, columns, trust_inline, encoding).without_evaluation()
    truth = None if gold is None else _gold(DataFile(gold, columns, trust_inline, encoding), labels)
    if isinstance(settings, TrainOptions):
        found = _scalar(file, grader, truth, labels, run, settings)
    else:
        found = distil(file, as_teacher(grader), truth, labels, run)
    if found is None:
        return None
    spec, facts = found
    metrics = {"version": VERSION, "kind": kind, "options": settings.model_dump(mode="json")}
    metrics |= facts
    run.finish(metrics, model_card(metrics, summary(facts) if "traces" in facts else ""), spec)
    return metrics


def _gold(file: DataFile, labels: Kind | None) -> Gold:
    if file.is_log:
        raise DataError(f"{file.name} is a training log, whose scores are no gold labels")
    return file.gold(labels)


def _scalar(
    file: DataFile,
    teacher: Judge | None,
    gold: Gold | None,
    labels: Kind | None,
    run: "Run",
    options: TrainOptions,
) -> tuple[str, dict[str, Any]] | None:
    """The folder's spec and its figures, or None but in the first process."""
    from .learning.fine_tune import fine_tune
    from .learning.testing import calibrated_and_tested

    is_taught = teacher is not None or file.is_log
    if gold and is_taught:  # Before the teacher is paid.
        labels = gold.kind
        if teacher and labels != "turns" and not teacher.scores_outcome:
            raise DataError(f"{gold.name} has no turn labels, and the teacher scores only turns")
    taught = labels_of(file, teacher, labels, run.ask)
    taught, tested = (split_like(gold, taught), gold) if gold else (taught, taught)
    if (taught.kind == "turns") != (tested.kind == "turns"):
        raise DataError(
            f"{tested.name} has labels for {tested.kind}, and the model learns {taught.kind}"
        )
    taught = without_leaks(taught, tested)
    use_reference = _uses_reference(options.use_reference, taught, tested)
    if (facts := fine_tune(taught, run, options, use_reference)) is None:
        return None
    judge = RewardModel(
        model=str(run.draft),
        inputs="v1",
        use_reference=use_reference,
        target="turns" if taught.kind == "turns" else "outcome",
        max_length=facts["max_length"],
    )
    spec, figures = calibrated_and_tested(judge, tested, run.on_progress)
    return spec, {"labels": taught.kind, "by_teacher": is_taught and not gold, **facts, **figures}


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
