"""The difficulty of every question of a data set."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from ...judge.files.summary import Summary
from .dataset import check_target, write_rows
from .questions import Question, Verdict


@dataclass(frozen=True, kw_only=True)
class Difficulty:
    """What `measure_difficulty` found.

    >>> from fairturn.training import measure_difficulty
    >>> rows = [{"prompt": "2+2?", "completion": text, "reference": "4"} for text in "45"]
    >>> [(one.verdict, one.pass_rate) for one in measure_difficulty(rows).questions]
    [('useful', 0.5)]
    """

    questions: list[Question] = field(repr=False)
    """One record for each question, in order of first appearance.

    `question` is the last user message, `group` is the group's name, and `row` is the number of its
    first row, counted through all the files. `verdict` and `keep` give the decision. `rollouts`,
    `judged`, `passed`, `undecided` and `failed` are counts, where `judged` covers the scored and
    the undecided. `pass_rate` is `passed` over `judged`, or None, and `interval` is its Wilson
    interval. `groups` counts the groups with two or more judged rollouts, and `tied_groups` those
    with no gradient. `used_tools` counts the rollouts with a valid call, and `passed_without_tools`
    those that passed with none.
    """
    rows: list[dict[str, Any]] = field(repr=False)
    """The data set that is worth training on: the first row of each kept question.

    The rows lack the completion, a log's own columns, `completion_ids`, `completion_tokens`,
    `thinking_tokens`, `finish_reason`, `truncated`, `environment_spans` and `turn_labels`. Where
    files name the prompt or the reference differently, the first file's names are used, unless the
    column is nested.
    """
    dropped_columns: list[str]
    """The other columns that were left out of `rows`.

    Each of them differs between rollouts in at least half of the kept questions.
    """
    _scores: Summary = field(repr=False)

    @property
    def failed(self) -> int:
        """The rows that could not be read, or on which the judge failed."""
        return self._scores.counts["failed"]

    def write(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Save `rows` as a data set.

        Args:
            path: The file to write, whose name ends in `.jsonl` or `.parquet`.
            overwrite: Whether to replace an existing file.
        """
        target = Path(path).expanduser()
        check_target(target, overwrite)
        write_rows(target, self.rows)

    def __str__(self) -> str:
        questions = self.questions
        verdicts = Counter(question.verdict for question in questions)
        kinds = ", ".join(f"{verdicts[v]:,} {v}" for v in get_args(Verdict) if verdicts[v])
        tied, groups = sum(q.tied_groups for q in questions), sum(q.groups for q in questions)
        lines = [
            str(self._scores),
            f"questions: {len(questions):,} ({kinds or 'none'}), kept: {len(self.rows):,}",
            f"groups with no gradient: {tied:,} of {groups:,}",
        ]
        if any(question.used_tools for question in questions):
            unaided = [question for question in questions if question.passed_without_tools]
            kept = sum(question.keep for question in unaided)
            lines.append(f"questions answered without tools: {len(unaided):,}, kept: {kept:,}")
        if verdicts["unknown"]:
            lines.append("An unknown question has fewer than two judged rollouts, and is kept.")
        return "\n".join(lines)
