"""One request's rows to scores. A row's fault stays with that row."""

import asyncio
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._support.addresses import without_secrets
from .._support.runtime import gather
from ..judge import Judge, JudgeError, Score
from ..judge.base import checked_scores
from ..judge.errors import FunctionError
from ..judge.groups import group_indices
from ..judge.remote.protocol import fault_of, read_offsets, row_fault
from ..parsers import DataError, Rollout, read_rollout
from ..parsers.data.cells import cell, label, rollout_arguments
from ..parsers.data.layout import Layouts
from ..parsers.data.record import Record
from ..parsers.rollouts.image_parts import without_local_files
from ..parsers.rollouts.parsed import is_parsed
from ..training import turn_advantages

Read = Rollout | Score
"""A row's rollout, or the score that says why it has none."""

_log = logging.getLogger("fairturn")


def read_records(
    records: Iterable[Record], columns: Mapping[str, str], trust_inline: bool
) -> list[Read]:
    layouts = Layouts(columns, ["completion"])

    def read(record: Record) -> Read:
        try:
            if not isinstance(record.values, dict):
                raise DataError("a row must be a JSON object")
            if is_parsed(completion := record.values.get("completion", {})):
                for turn in turns if isinstance(turns := completion.get("turns"), list) else ():
                    read_offsets(turn)
            layout = layouts.find(record.values)
            own_id = label(cell(record, layout, "id"))
            arguments = rollout_arguments(record, layout)
            rollout = read_rollout(**arguments, id=own_id, trust_inline=trust_inline)
            return without_local_files(rollout)
        except DataError as error:
            return row_fault("bad_row", error)

    return list(map(read, records))


def _checked(judge: Judge, row: Read) -> Read:
    try:
        if isinstance(row, Rollout):
            judge.check(row)
    except DataError as error:
        return row_fault("bad_row", error)
    return row


async def score_rows(judge: Judge, rows: list[Read]) -> list[Score]:
    """The judge sees this request's rollouts alone, so groups of two requests never mix.

    In `rows`, each one that the judge refuses gives way to its fault.
    """
    # A check may run a reference query, and other requests must not wait for that.
    rows[:] = await asyncio.to_thread(lambda: [_checked(judge, row) for row in rows])
    rollouts = [row for row in rows if isinstance(row, Rollout)]
    scores = iter(await _scores(judge, rollouts) if rollouts else ())
    return [next(scores) if isinstance(row, Rollout) else row for row in rows]


async def _scores(judge: Judge, rollouts: Sequence[Rollout]) -> list[Score]:
    """After an error that a row may have caused, each row, or each group, is tried alone."""
    try:
        return await checked_scores(judge, rollouts)
    except BaseException as error:  # A judge may run the policy's code, which may raise anything.
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        if isinstance(error, JudgeError) and not isinstance(error, FunctionError):
            raise  # A dead provider must not hide behind the rows that rules decide.
        alone = [[index] for index in range(len(rollouts))]
        if len(units := group_indices(rollouts) if judge.needs_groups else alone) == 1:
            return [_fault(error)] * len(rollouts)
    found = await gather(_scores(judge, [rollouts[index] for index in unit]) for unit in units)
    scores = {
        i: s for unit, own in zip(units, found, strict=True) for i, s in zip(unit, own, strict=True)
    }
    return [scores[index] for index in range(len(rollouts))]


def _fault(error: BaseException) -> Score:
    if isinstance(error, DataError):
        return row_fault("bad_row", error)
    # Its message could hold anything that the judge's code knows, so it stays on the server.
    _log.error("The judge raised %s: %s", type(error).__name__, without_secrets(str(error)))
    kind = type(error.__cause__ or error).__name__
    return row_fault("judge_error", f"the judge raised {kind}: see the server's log")


def written(score: Score) -> dict[str, Any]:
    """Details that cannot be written cost the row its evidence, and not its score."""
    try:
        return score.model_dump()
    except Exception:
        inner = {"parts": {n: written(part) for n, part in score.parts.items()}}
        inner |= {"turns": list(map(written, score.turns)), "details": {}}
        return score.model_dump(exclude=set(inner)) | inner


def advantages_of(
    rows: Sequence[Read], scores: Sequence[Score], options: Mapping[str, Any]
) -> list[list[float] | None]:
    """A row with a fault is in no group, and gets None: the policy may have caused it."""
    advantages: list[list[float] | None] = [None] * len(rows)
    read = [(index, row) for index, row in enumerate(rows) if isinstance(row, Rollout)]
    read = [(index, row) for index, row in read if not fault_of(scores[index])]
    for group in group_indices([rollout for _, rollout in read]):
        places = [read[member][0] for member in group]
        rollouts = [read[member][1] for member in group]
        found = turn_advantages([scores[place] for place in places], rollouts=rollouts, **options)
        for place, own in zip(places, found, strict=True):
            advantages[place] = own
    return advantages
