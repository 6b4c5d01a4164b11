"""A teacher's conversations, and which of them agree with gold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...benchmarks.gold.records import Case, Gold
from ...judge import Judge, Score
from ...judge.calls.context import calling
from ...judge.combinators.base import Wrapper
from ...judge.llm.base import RECORD
from ...judge.llm.rubric import Rubric
from ...parsers import Rollout

DROPPED = {
    "disagreed": "disagreed with gold",
    "undecided": "undecided",
    "failed": "failed",
    "too_long": "too long",
    "unwritable": "with tool use that the student could not repeat",
    "repeated": "repeated",
    "empty": "empty rollouts",
}
_NEAR = 0.25
"""How far a graded score may lie from its label."""


class Recorded(Wrapper):
    """An LLM judge whose scores keep what it was asked, and what it ruled."""

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        with calling(recording=True):
            return await self.judge.score_many(rollouts)


@dataclass(frozen=True, slots=True)
class Trace:
    """One request to the teacher, from its prompt to its verdict."""

    question: str
    details: dict[str, Any]
    """As a score holds them: the record, and any thinking and tool steps."""
    is_checked: bool
    """Whether there was gold to agree with."""


def sift(
    rows: Gold, scores: Sequence[Score], gold: Gold | None, teacher: Judge
) -> tuple[list[Trace], Counter[str]]:
    """The traces to learn from, and how many were dropped for each cause."""
    agreed = _agreement(rows, scores, gold, isinstance(teacher, Rubric)) if gold else {}
    kept: list[Trace] = []
    dropped: Counter[str] = Counter()
    for row, (case, score) in enumerate(zip(rows.cases, scores, strict=True)):
        requests = list(_requests(score))
        if not requests:  # The teacher needed no model to score it, or could ask none.
            is_long = any(one.status == "undecided" for one in (score, *score.turns))
            dropped["too_long" if is_long else "empty"] += 1
        for status, details in requests:
            places = [(row, turn) for turn in details[RECORD]["turns"] or [0]]
            checks = [agreed[place] for place in places if place in agreed]
            if details.get("tool_limit") == "context":  # It never saw its last results.
                dropped["too_long"] += 1
            elif status != "scored":
                dropped[status] += 1
            elif not all(checks):
                dropped["disagreed"] += 1
            else:
                kept.append(Trace(case.question, details, bool(checks)))
    return kept, dropped


def _requests(score: Score) -> Iterator[tuple[str, dict[str, Any]]]:
    for one in score.turns or [score]:
        for details in one.details.get("requests", [one.details]):
            if RECORD in details:
                yield one.status, details


def _agreement(
    rows: Gold, scores: Sequence[Score], gold: Gold, is_graded: bool
) -> dict[tuple[int, int], bool]:
    """By row and turn, where there is gold. Turn 0 stands for the outcome."""
    by_content: defaultdict[str, list[int]] = defaultdict(list)
    for row, case in enumerate(rows.cases):
        by_content[_content(case.rollouts[0])].append(row)

    def rows_of(case: Case, rollout: Rollout) -> list[int]:
        # Equal rollouts can differ in their other columns, such as a rubric's criteria.
        alike = by_content.get(_content(rollout), [])
        return [row for row in alike if rows.cases[row].id == case.id] or alike

    agreed: dict[tuple[int, int], bool] = {}
    for case in gold.cases:
        sides = [rows_of(case, rollout) for rollout in case.rollouts]
        for place, agrees in _checks(case, sides, scores, gold.kind, is_graded):
            agreed[place] = agreed.get(place, True) and agrees
    return agreed


def _checks(
    case: Case, sides: list[list[int]], scores: Sequence[Score], kind: str, is_graded: bool
) -> Iterator[tuple[tuple[int, int], bool]]:
    if kind == "turns":
        for row in sides[0]:
            for number, label in enumerate(case.turn_labels, 1):
                if label is not None and (value := scores[row].turns[number - 1].value) is not None:
                    yield (row, number), abs(value - label) <= _NEAR
        return
    values = [
        (row, value, label)
        for side, label in zip(sides, case.labels, strict=True)
        for row in side
        if label is not None and (value := scores[row].value) is not None
    ]
    for row, value, label in values:
        if kind == "pairs":
            if rivals := [other for _, other, side in values if side != label]:
                yield (row, 0), value > max(rivals) if label else value < min(rivals)
        elif kind == "scores" and is_graded:
            yield (row, 0), abs(value - label) <= _NEAR
        else:
            yield (row, 0), (value >= 0.5) == (label >= 0.5)


def _content(rollout: Rollout) -> str:
    """The same for one rollout in two files, whatever their ids."""
    turns = [
        (turn.text.strip(), [(call.name, call.arguments) for call in turn.calls])
        for turn in rollout.turns
    ]
    return ascii((rollout.question.split(), rollout.references, turns))


def summary(facts: dict[str, Any]) -> str:
    """What became of the traces, in words."""
    traces = facts["traces"]
    dropped = [f"{n:,} {words}" for why, words in DROPPED.items() if (n := traces["dropped"][why])]
    return (
        f"Kept {traces['kept']:,} of the teacher's traces: {traces['agreed']:,} agree with gold, "
        f"{traces['kept'] - traces['agreed']:,} have no gold, and {traces['with_calls']:,} call "
        f"tools. Dropped: {', '.join(dropped) or 'none'}."
    )
