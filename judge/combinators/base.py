"""What the combinators share: one rule, applied to the outcome and to each turn."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...parsers import Rollout
from ..base import Judge, checked_scores
from ..groups import group_key
from ..score import Score, spread_fault, total_usage
from ..spec import Child

Rule = Callable[[Mapping[str, Score]], Score]

_SKIPPED = Score.skipped()


class Combinator(Judge):
    """A judge whose needs are those of the judges inside it."""

    @property
    def children(self) -> Sequence[Judge]:
        raise NotImplementedError

    def check(self, rollout: Rollout) -> None:
        for child in self.children:
            child.check(rollout)

    @property
    def needs_reference(self) -> bool:
        return any(child.needs_reference for child in self.children)

    @property
    def needs_groups(self) -> bool:
        return any(child.needs_groups for child in self.children)

    @property
    def scores_outcome(self) -> bool:
        return any(child.scores_outcome for child in self.children)

    @property
    def scores_turns(self) -> bool:
        return any(child.scores_turns for child in self.children)


class Wrapper(Combinator):
    """Stands in for one judge, under that judge's name."""

    judge: Child

    @property
    def children(self) -> Sequence[Judge]:
        return [self.judge]

    @property
    def name(self) -> str:
        return self.judge.name


def all_in(judge: Judge) -> Iterator[Judge]:
    """The judge, and those inside it at every depth."""
    yield judge
    for child in judge.children if isinstance(judge, Combinator) else ():
        yield from all_in(child)


async def score_some(
    judge: Judge, rollouts: Sequence[Rollout], wanted: Iterable[int]
) -> dict[int, Score]:
    """Score the rollouts at the wanted positions, and their group-mates if the judge needs them."""
    indices = list(wanted)
    if judge.needs_groups:
        groups = {group_key(rollouts[index]) for index in indices}
        indices = [i for i, rollout in enumerate(rollouts) if group_key(rollout) in groups]
    if not indices:
        return {}
    scores = await checked_scores(judge, [rollouts[index] for index in indices])
    if judge.scores_turns and not isinstance(judge, Combinator):
        scores = [spread_fault(s, rollouts[i]) for i, s in zip(indices, scores, strict=True)]
    return dict(zip(indices, scores, strict=True))


def combine(
    parts: Mapping[str, Score], rule: Rule, turn_rule: Rule | None = None, **fields: Any
) -> Score:
    """Merge the inner judges' scores for one rollout. A part with no turn scores skips each."""
    turns = [
        (turn_rule or rule)({n: p.turns[k] if p.turns else _SKIPPED for n, p in parts.items()})
        for k in range(max(len(part.turns) for part in parts.values()))
    ]
    return rule(parts).model_copy(
        update={"turns": turns, "parts": dict(parts), "usage": total_usage(parts.values())} | fields
    )


def verdict_of(name: str, score: Score) -> Score:
    """An inner judge's decision alone, with its name on the reason."""
    reason = f"{name}: {score.reason}" if score.reason else name
    return Score(value=score.value, status=score.status, reason=reason)


def unique_names(judges: Sequence[Judge]) -> list[str]:
    """Each judge's name; a repeated one is numbered from its second use."""
    names: list[str] = []
    for judge in judges:
        name, count = judge.name, 1
        while name in names:
            count += 1
            name = f"{judge.name}_{count}"
        names.append(name)
    return names
