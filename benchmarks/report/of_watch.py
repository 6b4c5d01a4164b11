"""The page of a training run: its figures by step, and examples with their whole groups."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...judge import Score
from ...parsers import Rollout
from .page import Place
from .rows import Rows
from .views import flags, side

MOST_MEMBERS = 64


class Member(NamedTuple):
    id: str
    rollout: Rollout
    scores: Mapping[str, Score]
    reward: float | None
    advantage: float | None = None
    turn_advantages: Sequence[float | None] = ()


class Example(NamedTuple):
    """A group, and the id of the rollout in it that shows the finding, if one does."""

    finding: str
    id: str | None
    step: int
    members: Sequence[Member]


def write_watch_page(
    path: Place, title: str, summary: Mapping[str, Any], examples: Iterable[Example]
) -> None:
    by_group: dict[object, list[Example]] = {}
    for example in examples:
        ids = tuple(member.id for member in example.members)
        by_group.setdefault((example.step, ids), []).append(example)
    rows, seen = Rows(), Counter[str]()
    for number, same in enumerate(by_group.values()):
        # The last has the second judge's scores, if any has.
        members = sorted(same[-1].members, key=lambda m: all(m.id != one.id for one in same))
        for member in members[:MOST_MEMBERS]:
            seen[member.id] += 1
            name = member.id if seen[member.id] == 1 else f"{member.id} ({seen[member.id]})"
            rows.add(0, {"id": name, "group": str(number), **_row(member, same)})
    rows.write(path, "watch", title, summary)


def _row(member: Member, examples: Sequence[Example]) -> dict[str, Any]:
    shows = [example.finding for example in examples if example.id == member.id]
    view = side(
        member.rollout,
        member.scores,
        advantage=member.advantage,
        turn_advantages=member.turn_advantages,
    )
    return {
        "step": examples[0].step,
        "subset": examples[0].finding,
        "shows": shows,
        "reward": member.reward,
        "flags": ["example"] * bool(shows) + flags([member.rollout], member.scores.values()),
        "sides": [view],
    }
