"""Fine-tunes a reward model, calibrates it, and leaves a folder that is a judge."""

import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..benchmarks.gold.reader import read_gold
from ..benchmarks.gold.records import Gold, Kind
from ..benchmarks.scoring.entries import Progress
from ..judge import load
from ..judge.spec import FOLDER_SPEC, Spec
from ..parsers import DataError
from ..parsers.data.atomic import write_atomically
from ..parsers.data.source import Source
from ..parsers.extras import needs_extra
from .learning.options import TrainOptions
from .model.reward_model import RewardModel
from .teacher import labelled_by

VERSION = 1

_log = logging.getLogger("fairturn")


def train(
    data: Source,
    out: str | os.PathLike[str],
    *,
    teacher: Spec | None = None,
    gold: Source | None = None,
    overwrite: bool = False,
    labels: Kind | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    on_progress: Progress | None = None,
    **options: Any,
) -> dict[str, Any] | None:
    """Train a reward model into `out`, which `load` then takes. The same call resumes after a kill.

    Returns what `out/fairturn-metrics.json` holds; with several processes, None but in the first.

    Args:
        teacher: Learn this judge's scores, and not the file's labels.
        gold: Calibrate and test on this file's labels.
        labels: What kind the labels are, if not what the columns suggest.
        options: `base`, `epochs`, `batch_size`, `learning_rate`, `max_length`, `lora`, `hacks`,
            `hack_share`, `use_reference` and `seed`.
    """
    settings, folder = TrainOptions.checked(options), Path(out).expanduser().absolute()
    with needs_extra("train", "training a reward model"):
        from .learning.card import model_card
        from .learning.fine_tune import CHECKPOINT, fine_tune
        from .learning.testing import calibrated_and_tested
    _prepare(folder, overwrite, CHECKPOINT)

    reading: dict[str, Any] = {
        "columns": columns,
        "trust_inline": trust_inline,
        "encoding": encoding,
    }
    if teacher is None:
        taught = read_gold(data, kind=labels, **reading)
    else:
        taught = labelled_by(load(teacher), data, reading, on_progress)
    tested = taught if gold is None else read_gold(gold, kind=labels, **reading)
    for one in (taught, tested):
        if one.bad_rows:
            raise DataError(f"{one.bad_rows[0]} ({len(one.bad_rows):,} bad rows in all)")
    if (taught.kind == "turns") != (tested.kind == "turns"):
        raise DataError(
            f"{tested.name} has labels for {tested.kind}, and the model learns {taught.kind}"
        )
    use_reference = _uses_reference(settings.use_reference, taught, tested)

    def on_step(done: int, total: int) -> None:
        if on_progress:
            on_progress("training", done, total)

    if (facts := fine_tune(taught, folder, settings, use_reference, on_step)) is None:
        return None
    judge = RewardModel(
        model=str(folder),
        inputs="v1",
        use_reference=use_reference,
        target="turns" if taught.kind == "turns" else "outcome",
        max_length=facts["max_length"],
    )
    by_teacher = teacher is not None and gold is None
    spec, figures = calibrated_and_tested(judge, tested, on_progress)
    metrics = {
        "version": VERSION,
        "options": settings.model_dump(mode="json"),
        "labels": taught.kind,
    }
    metrics |= {"by_teacher": by_teacher, **facts, **figures}
    write_atomically(folder / "fairturn-metrics.json", json.dumps(metrics, indent=1))
    write_atomically(folder / "README.md", model_card(metrics))
    write_atomically(folder / FOLDER_SPEC, spec)  # Last, as it marks the folder as finished.
    (folder / CHECKPOINT).unlink(missing_ok=True)
    return metrics


def _prepare(folder: Path, overwrite: bool, checkpoint: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files = [file for file in folder.iterdir() if not file.name.startswith(".")]
    if (folder / checkpoint).exists() and not overwrite:
        _log.info("Resuming from %s.", folder / checkpoint)
    elif files and not overwrite:
        raise DataError(
            f"{folder} is not empty: replace its model with --overwrite (overwrite=True in Python)"
        )
    else:
        for name in (FOLDER_SPEC, checkpoint):
            (folder / name).unlink(missing_ok=True)


def _uses_reference(wanted: bool | None, *files: Gold) -> bool:
    cases = [(one.name, case) for one in files for case in one.cases]
    lacking = [
        (name, c.id) for name, c in cases if not any(map(str.strip, c.rollouts[0].references))
    ]
    if lacking and (wanted or (wanted is None and len(lacking) < len(cases))):
        name, row = lacking[0]
        raise DataError(
            f"{name}: row {row} has no reference: give it one, or train with --no-use-reference"
        )
    return not lacking and wanted is not False
