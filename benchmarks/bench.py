"""Judges against gold labels."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from .._support.extras import needs_extra
from .._support.warn import warn_once
from ..judge import Judge, load
from ..judge.spec import RECORDED, Spec
from ..parsers import DataError
from ..parsers.data.source import Source
from .gold.picked import measuring
from .gold.records import Gold, Kind
from .gold.scale import with_range
from .gold.split import Part, select
from .names import shown_name
from .scoring.entries import Entry, Progress, run_judge
from .scoring.recorded import recorded
from .suites.reader import read_gold

if TYPE_CHECKING:
    from .scoring.result import BenchResult


def bench(
    gold: Source | Gold,
    judges: Spec | Sequence[Spec] = "answer",
    *,
    kind: Kind | None = None,
    split: Part | None = None,
    sample: int | None = None,
    seed: int = 0,
    label_range: tuple[float, float] | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    steps: bool | str | None = None,
    on_progress: Progress | None = None,
) -> "BenchResult":
    """Measure how well judges agree with gold labels, as `fairturn bench` does.

    Args:
        gold: Labelled data: a file, a folder, a pattern or a list of those, the name of a suite,
            or what `read_gold` returned.
        judges: A judge or a list of them. Each is anything that `load` takes, or `recorded:NAME`
            for verdicts that the rows already hold.
        kind: What the labels are: "answers", "scores", "pairs" or "turns". Without it, the columns
            decide.
        split: Use only the "train", "calibration" or "test" part of the questions. The parts hold
            70%, 15% and 15%, and a question's part depends only on its group, or else its text.
        sample: Use only this many random questions. A larger sample contains a smaller one, so
            cached verdicts are reused.
        seed: The random seed for the sample and for the confidence intervals.
        label_range: The worst and the best possible grade, if the labels do not reach both.
        columns: Column names by role, as in `read_gold`.
        trust_inline: Trust the tool results inside plain-text completions, as in `read_rollouts`.
        encoding: The text encoding of the files. Without it, the encoding is detected.
        steps: Cut each reply into steps, as in `read_rollouts`. A file with `steps` and
            `step_labels` columns is cut even without it, if a judge scores turns or the file has
            no other labels.
        on_progress: Called with a judge's name, the number of rows that it has just scored, and
            the total number of rows.

    >>> bench("examples/rollouts.jsonl", "answer", sample=2).as_json()["gold"]["questions"]
    2
    """
    with needs_extra("bench", "a benchmark"):
        from .scoring.result import BenchResult

    specs = list(judges) if isinstance(judges, list | tuple) else [judges]
    # Every spec is loaded first, so that a typo in the last costs no calls for the first.
    loaded = [spec if _is_recorded(spec) else load(spec) for spec in specs]  # pyright: ignore[reportArgumentType]
    if not isinstance(gold, Gold):
        gold = read_gold(
            gold,
            kind=kind,
            columns=columns,
            trust_inline=trust_inline,
            encoding=encoding,
            on_disk=True,
            steps=steps,
            prefer_outcome=not steps and not any(map(_scores_turns, loaded)),
        )
    elif steps is not None:
        raise DataError(f"{gold.name} has been read already: give steps to read_gold")
    chosen = select(measuring(with_range(gold, label_range)), split, sample, seed)
    stored = {
        one: recorded(one.removeprefix(RECORDED), chosen) for one in loaded if isinstance(one, str)
    }
    entries: list[Entry] = []
    for spec, judge in zip(specs, loaded, strict=True):
        if not isinstance(judge, Judge):
            entries += stored[str(judge)]
            continue
        name = _unused(shown_name(spec, judge), entries)
        if label_range is None:
            _warn_of_wider_scale(name, judge, chosen)
        entries.append(run_judge(name, judge, chosen, on_progress))
    return BenchResult(chosen, entries, seed)


def _warn_of_wider_scale(name: str, judge: Judge, gold: Gold) -> None:
    """If nobody gave the lowest grade, the labels at hand are stretched and the scores are not."""
    scale, own = getattr(judge, "scale", None), gold.score_range
    if (
        own
        and isinstance(scale, tuple)
        and scale != own
        and scale[0] <= own[0] < own[1] <= scale[1]
    ):
        warn_once(
            f"{name} grades from {scale[0]:g} to {scale[1]:g}, and the labels run from {own[0]:g} "
            f"to {own[1]:g}. If that is one scale, give --label-range {scale[0]:g} {scale[1]:g}."
        )


def _scores_turns(judge: object) -> bool:
    return isinstance(judge, Judge) and judge.scores_turns


def _is_recorded(spec: object) -> bool:
    return isinstance(spec, str) and spec.startswith(RECORDED)


def _unused(name: str, entries: Sequence[Entry]) -> str:
    taken = {entry.name for entry in entries}
    return next(
        n for n in (name, *(f"{name} {i + 2}" for i in range(len(taken)))) if n not in taken
    )
