"""Cheap judges first; dearer ones see only what is left."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from ...parsers import Rollout
from ..base import Judge, require_declared_turns
from ..score import Score
from ..spec import Child
from .base import Combinator, combine, score_some, unique_names, verdict_of


class Cascade(Combinator):
    """The first judge that decides. If none does and one failed, `failed`; else `undecided`."""

    judges: list[Child] = Field(min_length=1)

    @property
    def children(self) -> Sequence[Judge]:
        return self.judges

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        parts: list[dict[str, Score]] = [{} for _ in rollouts]
        for name, judge in zip(unique_names(self.judges), self.judges, strict=True):
            wanted = [i for i, so_far in enumerate(parts) if _can_add(judge, so_far)]
            found = await score_some(judge, rollouts, wanted)
            require_declared_turns(judge, found.values())
            for index, score in found.items():
                parts[index][name] = score
        return [combine(scores, _first_decision) for scores in parts]


def _can_add(judge: Judge, so_far: Mapping[str, Score]) -> bool:
    if judge.scores_outcome and _is_open(list(so_far.values())):
        return True
    if not judge.scores_turns:
        return False
    turns = list(zip(*(score.turns for score in so_far.values() if score.turns), strict=False))
    return not turns or any(_is_open(turn) for turn in turns)


def _is_open(scores: Sequence[Score]) -> bool:
    return all(score.status != "scored" for score in scores)


def _first_decision(parts: Mapping[str, Score]) -> Score:
    for status in ("scored", "failed", "undecided"):
        if names := [name for name, part in parts.items() if part.status == status]:
            # Of those that could not tell, the last looked hardest.
            name = names[0] if status == "scored" else names[-1]
            return verdict_of(name, parts[name])
    return Score.skipped()
