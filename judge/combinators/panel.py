"""Several opinions on one question."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean, median_low
from typing import Literal, Self

from pydantic import Field, model_validator

from ..._support.runtime import gather
from ...parsers import Rollout
from ..base import Judge
from ..calls.context import calling, current_mode
from ..score import Score
from ..spec import Child
from .base import Combinator, combine, score_some, unique_names, verdict_of

_MOST_VOTES = 1000


class Panel(Combinator):
    """Gives the mean or the majority vote of several judges, or of several samples of each.

    An undecided vote counts as 0, and the panel is `undecided` if every vote is. A failed vote
    fails the panel, unless it could not change the result. The score's `details` has the `votes`,
    and their mean difference as `disagreement`.

    >>> from fairturn.parsers import read_rollout
    >>> judge = Panel(judges=["answer", "format", lambda rollout: 1], by="vote")
    >>> judge.run([read_rollout("2+2?", "4", reference="4")])[0].reason
    'vote of 1, 0, 1'
    """

    judges: list[Child] = Field(min_length=1)
    """The judges, of any type. Judges times `samples` must come to between 2 and 1,000 votes."""
    samples: int = Field(default=1, ge=1)
    """How many times each judge is asked. Samples are cached separately. They do not differ at
    temperature 0, which is the default for `hf/` models.
    """
    by: Literal["mean", "vote"] = "mean"
    """How the votes are combined. `vote` gives the highest value that more than half of the votes
    reach, so an even split of 0 and 1 gives 0.
    """

    @model_validator(mode="after")
    def _several_votes(self) -> Self:
        if not 2 <= len(self.judges) * self.samples <= _MOST_VOTES:
            raise ValueError(f"a panel takes 2 to {_MOST_VOTES:,} votes: judges times samples")
        return self

    @property
    def children(self) -> Sequence[Judge]:
        return self.judges

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        voters = [judge for judge in self.judges for _ in range(self.samples)]
        everyone = range(len(rollouts))

        async def vote(judge: Judge, repeat: int) -> Mapping[int, Score]:
            with calling(sample=current_mode().sample * _MOST_VOTES + repeat):
                return await score_some(judge, rollouts, everyone)

        columns = await gather(vote(j, voters[:i].count(j)) for i, j in enumerate(voters))
        named = list(zip(unique_names(voters), columns, strict=True))
        return [combine({n: column[i] for n, column in named}, self._decide) for i in everyone]

    def _decide(self, parts: Mapping[str, Score]) -> Score:
        cast = {name: part for name, part in parts.items() if part.status != "skipped"}
        if not cast:
            return Score.skipped()
        votes = [part.credit for part in cast.values() if part.credit is not None]
        failed = [name for name, part in cast.items() if part.status == "failed"]
        lowest, highest = (self._pool([*votes, *[end] * len(failed)]) for end in (0.0, 1.0))
        if lowest != highest:  # A failed vote is passed over only if it could change nothing.
            return verdict_of(failed[0], cast[failed[0]])

        shown = {name: p.status if p.value is None else p.value for name, p in cast.items()}
        gaps = [abs(a - b) for a, b in combinations(votes, 2)]
        details = {"votes": shown, "disagreement": fmean(gaps) if gaps else 0.0}
        listed = ", ".join(v if isinstance(v, str) else f"{v:.3g}" for v in shown.values())
        if not any(part.status == "scored" for part in cast.values()):
            first = next(part for part in cast.values() if part.status == "undecided")
            return Score.undecided(f"no judge decided: {first.reason}", details=details)
        return Score(value=lowest, reason=f"{self.by} of {listed}", details=details)

    def _pool(self, votes: Sequence[float]) -> float:
        return median_low(votes) if self.by == "vote" else math.fsum(votes) / len(votes)
