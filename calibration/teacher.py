"""Labels from a teacher judge, for rows that have none."""

from dataclasses import replace
from typing import Any

from ..benchmarks.gold.reader import question_id
from ..benchmarks.gold.records import Case, Gold
from ..benchmarks.scoring.entries import Progress, run_judge
from ..judge import Judge
from ..parsers import DataError, read_rollouts
from ..parsers.data.source import Source, source_name


def labelled_by(
    teacher: Judge, source: Source, reading: dict[str, Any], on_progress: Progress | None
) -> Gold:
    """Its value on each row that it scores. The others are left out."""
    cases = []
    for rollout in read_rollouts(source, **reading):
        question = rollout.group or question_id(rollout)
        grouped = (replace(rollout, group=question),)
        cases.append(
            Case(
                id=str(rollout.id), question=question, subset=None, rollouts=grouped, labels=(None,)
            )
        )
    gold = Gold(name=source_name(source), kind="scores", cases=tuple(cases))
    scores = run_judge(f"teacher {teacher.name}", teacher, gold, on_progress).scores
    kept = [
        replace(c, labels=(s.value,))
        for c, [s] in zip(cases, scores, strict=True)
        if s.value is not None
    ]
    if not kept:
        raise DataError(f"{gold.name}: the teacher scored no row")
    return replace(gold, cases=tuple(kept), unlabelled=len(cases) - len(kept))
