"""Labels from a teacher: a judge that is asked now, or the scores in a training log."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from pydantic import ValidationError

from ..benchmarks.gold.reader import ANY_LABEL, NoLabelsError, from_records, question_id
from ..benchmarks.gold.records import Case, Gold, Kind
from ..benchmarks.scoring.entries import Progress, run_judge
from ..judge import Judge, Score
from ..judge.settings import describe
from ..parsers import ColumnError, DataError
from ..parsers.data.cells import is_logged
from ..parsers.data.columns import as_spelt
from ..parsers.data.files import data_files
from ..parsers.data.formats import read_records
from ..parsers.data.record import Record
from ..parsers.data.source import Source
from ..training.log import LOG_VERSION, READABLE_VERSIONS, as_written, is_evaluation

Ask = Callable[[Judge, Gold], list[Score]]
"""Gives a teacher's score for each row."""

_LABEL_COLUMNS = ("label", "chosen", "rejected", "turn_labels")

_log = logging.getLogger("fairturn")


class LogEntry(NamedTuple):
    place: str
    time: float
    """Its step, or else its position."""
    is_evaluation: bool
    judge: str | None
    """Its name, if a server wrote the row."""


class DataFile:
    """Read once, as it may be standard input."""

    def __init__(
        self,
        source: Source,
        columns: Mapping[str, str] | None,
        trust_inline: bool,
        encoding: str | None,
    ) -> None:
        files = data_files(source)
        self.name, self._columns, self._trust = files.name, columns or {}, trust_inline
        expected = [*self._columns.values(), *_LABEL_COLUMNS]
        self._records = list(
            map(as_written, read_records(files, encoding=encoding, expected=expected))
        )
        whole = [record for record in self._records if not record.error]
        label = self._columns.get("label", "score")
        self.is_log = any(is_logged(record.values) for record in whole) and (
            label == "score" or not any(label.partition(".")[0] in r.values for r in whole)
        )
        """Whether `reward_function` wrote it, and no other column was named for the labels."""
        if self.is_log and (torn := [record for record in self._records if record.error]):
            message = "%s: left out %s unreadable line(s), as a killed run leaves: %s: %s"
            _log.warning(message, self.name, f"{len(torn):,}", self._place(torn[0]), torn[0].error)
            self._records = whole

    def without_evaluation(self) -> Self:
        """For learning: without a run's evaluation rows, in its log or exported from a report."""
        kept = [record for record in self._records if not _is_evaluation(record)]
        if count := len(self._records) - len(kept):
            if not kept:
                raise DataError(
                    f"{self.name}: every row has `evaluation: true`, and those are never trained "
                    "on. Give rows from the run's training steps"
                )
            message = "%s: left out %s rows with `evaluation: true`, which are never trained on."
            _log.warning(message, self.name, f"{count:,}")
        self._records = kept
        return self

    def _place(self, record: Record) -> str:
        return record.place if record.file == self.name else f"{record.file}: {record.place}"

    def gold(self, kind: Kind | None) -> Gold:
        """Its own labels."""
        return without_bad_rows(
            from_records(self.name, self._records, kind, self._columns, self._trust)
        )

    def gold_if_any(self, kind: Kind | None) -> Gold | None:
        """None if it has no labels, unless the user said that it has."""
        if self.is_log:
            return None
        try:
            return self.gold(kind)
        except (ColumnError, NoLabelsError) as error:
            is_stated = kind or any(role in self._columns for role in _LABEL_COLUMNS)
            if is_stated or (isinstance(error, ColumnError) and error.role != "label"):
                raise
            return None

    def rows(self) -> Gold:
        """A case with no label for each rollout, and so two for a pair."""
        if self._records and not self.is_log and self._holds_pairs():
            found = self.gold("pairs")
        else:
            marked = (replace(r, values=r.values | {ANY_LABEL: 1}) for r in self._records)
            columns = {r: name for r, name in self._columns.items() if r not in _LABEL_COLUMNS}
            columns["label"] = ANY_LABEL
            found = without_bad_rows(
                from_records(self.name, marked, "answers", columns, self._trust)
            )
        cases = []
        groups: dict[str, str] = {}
        for case in found.cases:
            # A trainer may name a question's group anew at each step.
            text = question_id(case.rollouts[0])
            question = groups.setdefault(text, case.question) if self.is_log else case.question
            cases += [
                replace(case, question=question, rollouts=(rollout,), labels=(None,))
                for rollout in case.rollouts
            ]
        return Gold(name=self.name, kind="scores", cases=tuple(cases))

    def _holds_pairs(self) -> bool:
        sides = {self._columns.get(role, role) for role in ("chosen", "rejected")}
        return sides <= self._records[0].values.keys()

    def has_steps(self) -> bool:
        """Whether steps order the log. They do not if a later run has counted from 0 again."""
        steps: dict[str | None, list[float]] = {}
        for record in self._records:
            if not isinstance(step := record.values.get("step"), int | float):
                return False
            steps.setdefault(record.file, []).append(step)
        return all(own[-1] >= max(own) - 1 for own in steps.values())

    def log_entries(self) -> list[LogEntry]:
        has_steps = self.has_steps()
        return [
            LogEntry(
                f"{r.file}: {r.place}",
                r.values["step"] if has_steps else at,
                _is_evaluation(r),
                _served(r),
            )
            for at, r in enumerate(self._records)
        ]

    def logged_scores(self) -> list[Score]:
        scores = []
        for record in self._records:
            where, version = f"{record.file}: {record.place}", record.values.get("version")
            if not is_logged(record.values):
                raise DataError(f"{where}: it has no score, unlike the log's other rows")
            if version not in READABLE_VERSIONS:
                raise DataError(
                    f"{where}: this fairturn reads log version {LOG_VERSION}, got {version!r:.20}"
                )
            try:
                scores.append(Score.model_validate(record.values["score"]))
            except ValidationError as error:
                raise DataError(f"{where}: score: {describe(error)}") from None
        return scores


def _served(record: Record) -> str | None:
    name = record.values.get("judge")
    return name if isinstance(name, str) and "reward" not in record.values else None


def _is_evaluation(record: Record) -> bool:
    row = record.values
    return (is_logged(row) or as_spelt(row, "picked") in row) and is_evaluation(row)


def without_bad_rows(gold: Gold) -> Gold:
    if gold.bad_rows:
        raise DataError(f"{gold.bad_rows[0]} ({len(gold.bad_rows):,} bad rows in all)")
    return gold


def labels_of(file: DataFile, teacher: Judge | None, kind: Kind | None, ask: Ask) -> Gold:
    """The teacher's scores, or else a log's, or else the file's own labels."""
    if teacher is None and not file.is_log:
        return file.gold(kind)
    if teacher and kind == "turns" and not teacher.scores_turns:
        raise DataError(f"the labels are for turns, and the teacher ({teacher.name}) scores none")
    rows = file.rows()
    if teacher:
        scores, only_turns = ask(teacher, rows), not teacher.scores_outcome
    else:
        if len(scores := file.logged_scores()) != len(rows.cases):
            raise DataError(f"{file.name}: a row of the log has one score for several responses")
        only_turns = all(s.value is None for s in scores) and any(s.turns for s in scores)
    return labelled(rows, scores, kind == "turns" or only_turns)


def ask_teacher(teacher: Judge, rows: Gold, on_progress: Progress | None) -> list[Score]:
    rows = rows if teacher.scores_outcome else replace(rows, kind="turns")
    entry = run_judge(f"teacher {teacher.name}", teacher, rows, on_progress)
    return [score for [score] in entry.scores]


def labelled(rows: Gold, scores: Sequence[Score], of_turns: bool, quietly: bool = False) -> Gold:
    """The rows with their scores as labels. What was not scored is left out."""
    kept: list[Case] = []
    left_out: Counter[str] = Counter()
    for case, score in zip(rows.cases, scores, strict=True):
        turns = tuple(turn.value for turn in score.turns) if of_turns else ()
        if turns and len(turns) != (count := len(case.rollouts[0].turns)):
            raise DataError(
                f"{rows.where(case)} has {len(turns)} turn scores for {count} turns. If "
                "the run had trust_inline, give that here too"
            )
        if any(value is not None for value in (turns if of_turns else [score.value])):
            kept.append(replace(case, labels=(score.value,), turn_labels=turns))
        else:
            left_out["with no scored turn" if of_turns else score.status] += 1
    why = ", ".join(f"{count:,} {status}" for status, count in left_out.items())
    if not kept:
        raise DataError(f"{rows.name}: the teacher scored no row ({why})")
    message = f"{rows.name}: the labels are a teacher's scores for {len(kept):,} rows."
    if not quietly:
        _log.info("%s", message + f" Left out: {why}." * bool(why))
    kind = "turns" if of_turns else "scores"
    return replace(rows, kind=kind, cases=tuple(kept), unlabelled=left_out.total())


def split_like(gold: Gold, rows: Gold) -> Gold:
    """The rows, each in the part where `gold` has its question, so that none leaks into a test."""
    named = {case.question for case in gold.cases}
    by_text = {question_id(case.rollouts[0]): case.question for case in gold.cases}
    cases = (
        case
        if case.question in named
        else replace(case, question=by_text.get(question_id(case.rollouts[0]), case.question))
        for case in rows.cases
    )
    return replace(rows, cases=tuple(cases))
