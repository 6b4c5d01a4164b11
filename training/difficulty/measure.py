"""Scores sampled rollouts, and tallies them by question."""

import logging
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, cast

from pydantic import ValidationError

from ..._support.runtime import run_sync
from ...judge import Score, SpecError, load
from ...judge.files.batches import Scored, score_in_order
from ...judge.files.score_file import MAX_REPORTED_ROWS
from ...judge.files.summary import Summary
from ...judge.files.units import units
from ...judge.score import NO_USAGE
from ...judge.spec import Spec
from ...parsers import DataError, Rollout
from ...parsers.data.files import are_files, data_files, is_source
from ...parsers.data.reader import checked_records
from ...parsers.data.source import Source
from .dataset import question_rows
from .questions import Criteria, Tally
from .report import Difficulty
from .samples import Sample, as_records, read_samples

log = logging.getLogger("fairturn.difficulty")


def measure_difficulty(
    source: Source | Iterable[Mapping[str, Any]],
    judge: Spec = "answer",
    *,
    logged: bool = False,
    threshold: float = 0.5,
    tolerance: float = 0.0,
    confidence: float = 0.95,
    min_rate: float = 0.0,
    max_rate: float = 1.0,
    require_tools: bool = False,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    on_progress: Callable[[int], object] = lambda rows: None,
) -> Difficulty:
    """Find the questions that are worth training on, from several rollouts of each.

    Memory holds one row for each question and one number for each rollout.

    >>> rows = [{"prompt": "2+2?", "completion": "4", "reference": "4"}] * 2
    >>> measure_difficulty(rows).questions[0].verdict
    'easy'

    Args:
        source: Data files, or any iterable of rows, such as a `datasets.Dataset`.
        judge: A judge, or any spec that `load` accepts. It must score the outcome.
        logged: Whether to take the scores from a reward function's log, and run no judge.
        threshold: The lowest score that passes.
        tolerance: Scores that differ by at most this much count as tied, and so give no gradient.
        confidence: The confidence level of each pass rate's Wilson interval.
        min_rate: A question with a lower pass rate is `hard`.
        max_rate: A question with a higher pass rate is `easy`.
        require_tools: Whether to leave out a question that any rollout passed without a valid tool
            call.
        columns: The column for each role that has no usual name, as in `{"reference": "gold"}`.
        trust_inline: Whether to assume that the environment wrote the tool results inside the text.
        encoding: The text encoding of the files.
        on_progress: A function that is called with the number of rows done.
    """
    criteria = Criteria.checked(
        {
            "threshold": threshold,
            "tolerance": tolerance,
            "confidence": confidence,
            "min_rate": min_rate,
            "max_rate": max_rate,
            "require_tools": require_tools,
        }
    )
    given, results = columns or {}, _Results(criteria, on_progress)
    files = data_files(source) if is_source(source) else None

    def samples(needs_reference: bool) -> Iterator[Sample]:
        required = ["completion", *(["reference"] if needs_reference else [])]
        if files is None:
            name, records = "the data", as_records(cast(Any, source))
        else:
            name, records = files.name, checked_records(files, given, required, encoding)
        return read_samples(records, name, given, required, trust_inline)

    if logged:
        for sample in samples(False):
            results.add([(sample, _logged_score(sample))])
        return results.report()
    scorer = load(judge)
    if not scorer.scores_outcome:
        raise SpecError(f"the {scorer.name} judge scores only turns; a pass rate needs outcomes")
    if scorer.needs_groups and files is not None and are_files(files):
        # Find a scattered group before paying for a part of it.
        deque(units(samples(scorer.needs_reference), scorer), maxlen=0)
    todo = units(samples(scorer.needs_reference), scorer)
    run_sync(score_in_order(scorer, todo, results.add))
    return results.report()


def _logged_score(sample: Sample) -> Score:
    if sample.error:
        return Score.failed(sample.error)
    try:
        return Score.model_validate(sample.logged).model_copy(update={"usage": NO_USAGE})
    except ValidationError:
        raise DataError(f"{sample.place}: it has no score from a reward function's log") from None


class _Results:
    def __init__(self, criteria: Criteria, on_progress: Callable[[int], object]) -> None:
        self.criteria, self.on_progress = criteria, on_progress
        self.tallies: dict[Hashable, Tally] = {}
        self.summary = Summary()
        self.faults: list[str] = []

    def add(self, scored: Scored) -> None:
        for row, score in scored:
            self.summary.add(score)
            if score.status == "failed" and len(self.faults) < MAX_REPORTED_ROWS:
                self.faults.append(row.error or f"{row.place}: {score.reason}")
            if row.rollout is not None:
                self._count(cast(Sample, row), row.rollout, score)
        self.on_progress(self.summary.rows)

    def _count(self, sample: Sample, rollout: Rollout, score: Score) -> None:
        # In a log, a group's name may be new at each step, or come again for another question.
        group = rollout.group if sample.logged is None else None
        key = (rollout.prompt, rollout.references) if group is None else group
        if group is None and not any(message.text for message in rollout.prompt):
            raise DataError(f"{sample.place}: no prompt and no group tells which question it is")
        if key not in self.tallies:
            self.tallies[key] = Tally(replace(sample, rollout=None), rollout.question, group)
        self.tallies[key].add(sample, rollout, score, self.criteria.threshold)

    def report(self) -> Difficulty:
        for fault in self.faults:  # Logged last, so that a missing column gives just one error.
            log.warning("%s", fault)
        tallies = list(self.tallies.values())
        questions = [tally.result(self.criteria) for tally in tallies]
        rows, dropped = question_rows(
            [t for t, q in zip(tallies, questions, strict=True) if q.keep]
        )
        return Difficulty(
            questions=questions, rows=rows, dropped_columns=dropped, _scores=self.summary
        )
