"""The user's rows, their labels if they have any, and a sample of their questions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from ..._support.plural import counted
from ..._support.warn import warn_once
from ...judge import Judge
from ...parsers import ColumnError, DataError, Rollout
from ...parsers.data.columns import column_value
from ...parsers.data.files import data_files, is_source
from ...parsers.data.labels import read_label
from ...parsers.data.reader import read_rows
from ...parsers.data.source import Source
from ..gold.reader import question_id
from ..gold.records import Case, Gold
from ..gold.split import select
from ..suites.reader import read_gold
from .steps import as_judged, whole

_LABELS = ("label", "is_correct", "correct")
_MANY_ROWS, _MANY_OF_A_QUESTION = 200, 16


@dataclass(frozen=True, slots=True)
class Row:
    rollout: Rollout
    question: str
    label: bool | None


def read(
    data: Source | Iterable[Rollout],
    columns: Mapping[str, str],
    trust_inline: bool,
    encoding: str | None,
) -> Gold:
    """Rows with or without labels. A file of pairs gives both sides."""
    label = columns.get("label")
    if is_source(data):
        files, roles = data_files(data), {r: n for r, n in columns.items() if r != "label"}
        try:
            rows = list(
                read_rows(files, columns=roles, trust_inline=trust_inline, encoding=encoding)
            )
        except ColumnError as error:
            if "chosen" not in error.columns:
                raise
            return read_gold(files, columns=columns, trust_inline=trust_inline, encoding=encoding)
        name, bad = files.name, [row.error for row in rows if row.error]
        rollouts = [row.rollout for row in rows if row.rollout]
        places = [row.file and row.place for row in rows if row.rollout]
    else:
        name, bad, rollouts = "rollouts", [], list(cast(Iterable[Rollout], data))
        places = [None] * len(rollouts)
    if not all(isinstance(rollout, Rollout) for rollout in rollouts):
        raise TypeError("audit takes a file, or rollouts made with read_rollout")
    if not rollouts:
        raise DataError(bad[0] if bad else f"{name}: there are no rows")
    if label and all(column_value(rollout.meta, label) is None for rollout in rollouts):
        raise DataError(f"{name}: no row has a label in the column {label!r}")
    cases = [
        Case(
            id=rollout.id or str(number),
            question=rollout.group or question_id(rollout),
            rollouts=(replace(rollout, id=rollout.id or str(number)),),
            labels=(_label(rollout, [label] if label else _LABELS),),
            place=place,
        )
        for number, (rollout, place) in enumerate(zip(rollouts, places, strict=True), 1)
    ]
    return Gold(name=name, kind="answers", cases=tuple(cases), bad_rows=tuple(bad))


def usable(
    gold: Gold, judge: Judge, sample: int | None, seed: int, steps: bool | str | None
) -> tuple[list[Row], list[str]]:
    """The sampled rows that the judge can take, and why each of the others was left out."""
    rows, bad = [], []
    for case in select(gold, None, sample, seed).cases:
        for given, label in zip(case.rollouts, case.labels, strict=True):
            rollout = whole(given, steps)
            try:
                judge.check(as_judged(rollout))
            except DataError as error:
                bad.append(f"{gold.where(case)}: {error}")
            else:
                rows.append(Row(rollout, case.question, bool(label) if label in (0, 1) else None))
    if not rows:
        raise DataError(bad[0])
    return rows, [*gold.bad_rows, *bad]


def warn_if_long(rows: Sequence[Row]) -> None:
    """A training log repeats its questions, so even a small sample of them has many rows."""
    questions = len({row.question for row in rows})
    if len(rows) > max(_MANY_ROWS, _MANY_OF_A_QUESTION * questions):
        warn_once(
            f"Auditing {counted(len(rows), 'row')} of {counted(questions, 'question')} may take "
            "long, at up to about 70 scores a row. --sample counts questions and keeps all their "
            "rows. For a quicker audit, give it fewer rows, such as one step of a log."
        )


def _label(rollout: Rollout, names: Iterable[str]) -> float | None:
    values = (column_value(rollout.meta, name) for name in names)
    try:
        return read_label(next((value for value in values if value is not None), None))
    except DataError:  # Labels are optional, and the column may mean something else.
        return None
