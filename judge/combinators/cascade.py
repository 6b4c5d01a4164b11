"""Cheap judges go first, and costlier ones see only the undecided rollouts."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from ..._support.runtime import shared
from ...parsers import Rollout
from ..base import Judge, require_declared_turns
from ..groups import group_key
from ..llm.base import LLMJudge
from ..score import Score
from ..spec import Child
from .base import Combinator, all_in, combine, score_some, unique_names, verdict_of
from .drift import Drift

CASCADE, SPOT_CHECK = "cascade", "spot_check"
"""The keys in `details` of what `train` needs to know of the cascade, and of a check's verdict."""

Role = Literal["rule", "model", "llm"]


class Cascade(Combinator):
    """Asks its judges in order, and gives the score of the first that decides.

    If none decides, the score is `failed` if any judge failed, `skipped` if all skipped, and
    otherwise `undecided`.

    >>> from fairturn.parsers import read_rollout
    >>> judge = Cascade(judges=["answer", lambda rollout: 0.5])
    >>> rollouts = [read_rollout("Why?", text, reference="It rains.") for text in ("Wet air.", "")]
    >>> [score.value for score in judge.run(rollouts)]
    [0.5, 0.0]
    """

    judges: list[Child] = Field(min_length=1)
    """The judges, cheapest first. Each sees only the rollouts that are still undecided."""
    spot_check: float = Field(default=0.0, ge=0, le=1)
    """The share of decided outcomes that are also sent to the last judge, as a check. The check
    changes no score.

    The same random draw also picks undecided rows. Together they are the sample on which `train`
    and `calibrate` measure a new model from the log.
    """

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
        notes = self._notes(rollouts)
        scores = [
            combine(own, _first_decision, details=note)
            for own, note in zip(parts, notes, strict=True)
        ]
        return await self._spot_checked(rollouts, scores) if self.spot_check else scores

    def _notes(self, rollouts: Sequence[Rollout]) -> list[dict[str, Any]]:
        """A score names only the judges that ran, and a log's reader must know them all."""
        roles = dict(zip(unique_names(self.judges), map(_role, self.judges), strict=True))
        if not self.spot_check and set(roles.values()) == {"rule"}:
            return [{} for _ in rollouts]
        note = {"judges": list(map(list, roles.items())), SPOT_CHECK: self.spot_check}
        return [
            {CASCADE: note | ({"draw": draw_of(rollout)} if self.spot_check else {})}
            for rollout in rollouts
        ]

    async def _spot_checked(self, rollouts: Sequence[Rollout], scores: list[Score]) -> list[Score]:
        names = unique_names(self.judges)
        picked = {
            index: next(name for name, part in score.parts.items() if part.status == "scored")
            for index, score in enumerate(scores)
            if score.value is not None
            and names[-1] not in score.parts
            and draw_of(rollouts[index]) < self.spot_check
        }
        checks = await score_some(self.judges[-1], rollouts, picked)
        found: dict[str, dict[Hashable, bool]] = {}
        for index, check in checks.items():
            score, noted = scores[index], {}
            if index in picked and check.value is not None:
                differs = (check.value >= 0.5) != ((score.value or 0) >= 0.5)
                # A question's rollouts err together, so it counts once.
                found.setdefault(picked[index], {}).setdefault(group_key(rollouts[index]), differs)
                noted = {
                    SPOT_CHECK: {"value": check.value, "reason": check.reason, "differs": differs}
                }
            scores[index] = score.model_copy(
                update={"usage": score.usage + check.usage, "details": score.details | noted}
            )
        for name, disagreements in found.items():
            judge = self.judges[names.index(name)]
            drift = shared(("drift", name, repr(self)), Drift)
            drift.record(name, list(disagreements.values()), getattr(judge, "max_error", None))
        return scores


def _role(judge: Judge) -> Role:
    inside = list(all_in(judge))
    # By name, as the class is in a package that imports this one.
    if any(kind.__name__ == "RewardModel" for one in inside for kind in type(one).__mro__):
        return "model"
    # What a server runs is unknown, so it is not trusted as a rule is.
    is_llm = any(isinstance(one, LLMJudge) or one.name == "remote" for one in inside)
    return "llm" if is_llm else "rule"


def draw_of(rollout: Rollout) -> float:
    """A number from 0 to 1 that depends on the text alone, so a rerun checks the same rows."""
    text = ascii((rollout.question, rollout.final_text))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) / 2**64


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
            # Of those that could not tell, the last is the most thorough.
            name = names[0] if status == "scored" else names[-1]
            return verdict_of(name, parts[name])
    return Score.skipped()
