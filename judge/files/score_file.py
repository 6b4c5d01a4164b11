"""Score every row of a data file, in order and in constant memory."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path

from ...parsers.data.reader import read_rows
from ...parsers.data.source import STDIN, Source
from ..base import Judge
from ..runtime import run_sync
from .batches import Scored, score_in_order, without_waiting
from .lines import judge_hash, write_line
from .output import check_output, open_output, take_up
from .summary import Summary
from .units import Unit, units

log = logging.getLogger("fairturn.score")

MAX_REPORTED_ROWS = 100


def score_file(
    source: Source,
    judge: Judge,
    out: Path | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    on_progress: Callable[[Summary], object] = lambda summary: None,
) -> Summary:
    """Write a score line for each row to `out`, or to standard output. Failed rows are logged."""

    def read() -> Iterator[Unit]:
        required = ["reference"] if judge.needs_reference else []
        rows = read_rows(
            source, columns=columns, required=required, trust_inline=trust_inline, encoding=encoding
        )
        return units(rows, judge)

    if out is not None:
        check_output(out, source, may_exist=resume or overwrite)
    if judge.needs_groups and is_file(source):
        deque(read(), maxlen=0)  # Find a scattered group before paying for a part of it.
    todo = read()
    todo = chain([next(todo)], todo)  # An unusable input raises here, before `out` is touched.
    summary, stamp, written = Summary(), judge_hash(judge), 0
    with open_output(out, overwrite) as file:
        if resume and out is not None and out.is_file():
            todo, written = take_up(out, todo, stamp, summary.add)
            summary.resumed = summary.rows
        on_progress(summary)

        def deliver(scored: Scored) -> None:
            nonlocal written
            scored, written = scored[written:], 0
            file.write(b"".join(write_line(row, score, stamp) for row, score in scored))
            file.flush()
            _count(scored, summary)
            on_progress(summary)

        run_sync(score_in_order(judge, todo if is_file(source) else without_waiting(todo), deliver))
    return summary


def is_file(source: Source) -> bool:
    """Whether the input is all there and can be read twice, unlike a pipe."""
    name = os.path.expanduser(source)
    return source != STDIN and os.path.isfile(name) and not name.startswith(("/dev/std", "/dev/fd"))


def _count(scored: Scored, summary: Summary) -> None:
    for row, score in scored:
        summary.add(score)
        if score.status != "failed":
            continue
        if summary.counts["failed"] <= MAX_REPORTED_ROWS:
            log.warning("%s", row.error or f"{row.place}: {score.reason}")
        elif summary.counts["failed"] == MAX_REPORTED_ROWS + 1:
            log.warning("more rows failed: the reasons are in their lines of the output")
