"""Score every row of the data files, in order and in constant memory."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from ...parsers.data.files import are_files, data_files
from ...parsers.data.reader import read_rows
from ...parsers.data.source import Source
from ..base import Judge
from ..spec import Spec, load
from .batches import Scored, Scorer, score_here, without_waiting
from .lines import judge_hash, wording_hash, write_line
from .output import check_finished_lines, check_output, open_scores, replace_lines
from .summary import Summary
from .units import Unit, units

log = logging.getLogger("fairturn.score")

MAX_REPORTED_ROWS = 100


def score_file(
    source: Source,
    judge: Spec,
    out: str | Path | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    on_progress: Callable[[Summary], object] = lambda summary: None,
    scorer: Scorer = score_here,
) -> Summary:
    """Score data files and write one JSON line for each rollout, as `fairturn score` does.

    A row that fails gets a `failed` line, and its reason is logged.

    Args:
        source: A file, a folder, a pattern, `-` for standard input, or a list of those.
        judge: The judge: anything that `load` takes.
        out: The file to write. Without it, the lines go to standard output. A file that has
            content is refused unless `resume` or `overwrite` is set.
        resume: Keep the scores that `out` already has, and score the rows that are missing or that
            the judge failed on.
        overwrite: Replace `out`. It keeps its old scores until the run has finished.
        columns: Column names by role, as in `read_rollouts`.
        trust_inline: Trust the tool results inside plain-text completions, as in `read_rollouts`.
        encoding: The text encoding of the files. Without it, the encoding is detected.
        on_progress: Called with the `Summary` so far, whenever scores have been written.
        scorer: The function that runs the judge. By default it runs in this process, and
            `fairturn score --ray` passes one that uses Ray's workers.

    >>> score_file("rollouts.jsonl", "answer", "scores.jsonl").mean  # doctest: +SKIP
    0.75
    """
    judge, out = load(judge), None if out is None else Path(out)
    options = {"columns": columns, "trust_inline": trust_inline, "encoding": encoding}
    source = data_files(source)
    if out is not None:
        check_output(out, source, may_exist=resume or overwrite)
    if judge.needs_groups and are_files(source):
        # Find a scattered group before paying for a part of it.
        deque(read_units(source, judge, **options), maxlen=0)
    todo = read_units(source, judge, **options)
    todo = chain([next(todo)], todo)  # An unusable input raises here, before `out` is touched.
    summary, stamp, wording = Summary(), judge_hash(judge), wording_hash(judge)

    def score(units: Iterator[Unit], write: Callable[[list[bytes]], object]) -> None:
        def deliver(scored: Scored) -> None:
            write([write_line(row, score, stamp, wording) for row, score in scored])
            _count(scored, summary)
            on_progress(summary)

        on_progress(summary)
        scorer(judge, units, deliver)

    def any_succeeded() -> bool:
        return summary.counts["failed"] < summary.rows

    with ExitStack() as files:
        out, file = files.enter_context(open_scores(out, resume, overwrite, any_succeeded))
        if resume and out is not None and out.is_file():
            todo, failed = check_finished_lines(out, todo, stamp, summary.add, wording)
            summary.resumed = summary.rows
            lines: list[bytes] = []
            try:
                score(iter(failed.values()), lines.extend)
            finally:  # The rows that were scored again are kept, even if the run stops again.
                places = (first + k for first, unit in failed.items() for k in range(len(unit)))
                if rescored := dict(zip(places, lines, strict=False)):
                    file = files.enter_context(replace_lines(out, rescored))

        def append(lines: list[bytes]) -> None:
            file.write(b"".join(lines))
            file.flush()

        score(todo if are_files(source) else without_waiting(todo), append)
    return summary


def read_units(source: Source, judge: Judge, **options: Any) -> Iterator[Unit]:
    required = ["reference"] if judge.needs_reference else []
    return units(read_rows(source, required=required, **options), judge)


def _count(scored: Scored, summary: Summary) -> None:
    for row, score in scored:
        summary.add(score)
        if score.status != "failed":
            continue
        if summary.counts["failed"] <= MAX_REPORTED_ROWS:
            log.warning("%s", row.error or f"{row.place}: {score.reason}")
        elif summary.counts["failed"] == MAX_REPORTED_ROWS + 1:
            log.warning("more rows failed: the reasons are in their lines of the output")
