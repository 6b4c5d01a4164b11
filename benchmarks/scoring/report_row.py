"""One case of a benchmark as a row of its report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from ...judge import Score
from ...parsers import Rollout
from ..gold.records import Case
from ..report.views import View, flags, side
from .entries import with_labels


def report_row(
    case: Case, scores: Mapping[str, Sequence[Score]], wrong: list[str], is_pair: bool
) -> tuple[float, View]:
    """Its rank and its content. `scores` is by judge, and `wrong` names the judges that erred."""
    rollouts = tuple(_as_exported(rollout, case, is_pair) for rollout in case.rollouts)
    marks = ["wrong"] * bool(wrong) + ["split"] * _is_split(case, scores, wrong)
    marks += flags(rollouts, (score for own in scores.values() for score in own))
    sides = [
        side(
            rollout,
            {name: own[index] for name, own in scores.items()},
            title=("Chosen" if label else "Rejected") if is_pair else "",
            label=label,
            turn_labels=case.turn_labels,
        )
        for index, (rollout, label) in enumerate(zip(rollouts, case.labels, strict=True))
    ]
    # Among rows that as many judges got wrong, confident mistakes come first.
    mistakes = (pair for name in wrong for pair in with_labels(case, scores[name]))
    gaps = [abs(score.value - label) for score, label in mistakes if score.value is not None]
    row = {"id": case.id, "subset": case.subset, "flags": marks, "wrong": wrong, "sides": sides}
    return len(wrong) + fmean(gaps or [0]) / 2, row | {"group": None if is_pair else case.question}


def _is_split(case: Case, scores: Mapping[str, Sequence[Score]], wrong: list[str]) -> bool:
    """A judge that skipped a row, or scored other turns of it, does not disagree."""
    judged = [[s.status != "skipped" for s, _ in with_labels(case, own)] for own in scores.values()]
    is_shared = any(sum(item) > 1 for item in zip(*judged, strict=False))
    return is_shared and 0 < len(wrong) < sum(map(any, judged))


def _as_exported(rollout: Rollout, case: Case, is_pair: bool) -> Rollout:
    """A pair's recorded verdicts name its sides, which a new label may swap."""
    meta = {k: v for k, v in rollout.meta.items() if not (is_pair and k == "recorded")}
    return replace(rollout, group=case.question, meta=meta)
