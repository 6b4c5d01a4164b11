"""The page of a training run: its figures by step, and examples with their whole groups."""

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
    reward: float | None
    advantage: float | None
    scores: Mapping[str, Score]


class Example(NamedTuple):
    """A group, and the id of the rollout in it that shows the finding."""

    finding: str
    id: str
    step: int
    members: Sequence[Member]


def write_watch_page(
    path: Place, title: str, summary: Mapping[str, Any], examples: Iterable[Example]
) -> None:
    rows = Rows()
    for example in examples:
        rows.add(0, _row(example))
    rows.write(path, "watch", title, summary)


def _row(example: Example) -> dict[str, Any]:
    members = sorted(example.members, key=lambda member: member.id != example.id)[:MOST_MEMBERS]
    scores = [score for member in members for score in member.scores.values()]
    return {
        "id": f"step {example.step}: {example.id}",
        "subset": example.finding,
        "flags": flags([member.rollout for member in members], scores),
        "sides": [side(m.rollout, m.scores, title=_title(m)) for m in members],
    }


def _title(member: Member) -> str:
    advantage = "" if member.advantage is None else f", advantage {member.advantage:+.2f}"
    return member.id + advantage
