"""The groups that a page shows: examples of findings, where judges differ, or else recent ones."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from ...judge import Score
from ...parsers import read_rollout
from ...parsers.data.record import Record
from ..disk_list import DiskList
from ..report.of_watch import Example, Member
from .entries import Entry, read_entry
from .health import gives_no_gradient
from .reader import Group
from .rising.finder import Finding, Sample
from .second_judge import SecondJudge

_RECENT_GROUPS = 3


class Examples:
    """Which groups are wanted is known only at the end, so all of them wait on disk."""

    def __init__(self, keep_groups: bool, reward_column: str | None, trust_inline: bool) -> None:
        self._kept: DiskList[list[Any]] | None = DiskList() if keep_groups else None
        self._reading = reward_column, trust_inline
        self._count = 0
        self._recent: list[tuple[bool, int, int]] = []
        """Whether each group gave a gradient, its step and its place. The greatest are kept."""

    def keep(self, group: Group) -> str:
        """The name by which the group is found again."""
        if self._kept is not None:
            self._kept.append(
                [(e.record.place, e.record.values, e.record.all_text, e.layout) for e in group]
            )
            newest = not gives_no_gradient(group), group[0].step, self._count
            self._recent = sorted([*self._recent, newest], reverse=True)[:_RECENT_GROUPS]
        self._count += 1
        return str(self._count - 1)

    def rows(
        self, findings: Sequence[Finding], second: SecondJudge | None
    ) -> Callable[[], Iterator[Example]]:
        apart = sorted(second.disagreements, reverse=True) if second else []
        recent = [] if findings or apart else self._recent

        def examples() -> Iterator[Example]:
            for finding in findings:
                for sample in finding.examples:
                    yield Example(finding.phrase, sample.id, sample.step, self._members(sample))
            for one in apart:
                members = [_member(*pair) for pair in zip(one.group, one.scores, strict=True)]
                yield Example("The judges differ", one.entry.id, one.step, members)
            for _, step, place in recent:
                yield Example("Recent", None, step, self._group(place))

        return examples

    def _members(self, sample: Sample) -> list[Member]:
        if self._kept is None or sample.group is None:
            return [Member(sample.id, read_rollout(sample.prompt, sample.text), {}, sample.reward)]
        return self._group(int(sample.group))

    def _group(self, index: int) -> list[Member]:
        assert self._kept is not None
        return [
            _member(read_entry(Record(place, values, all_text=text), layout, 0, *self._reading))
            for place, values, text, layout in self._kept[index]
        ]


def _member(entry: Entry, second: Score | None = None) -> Member:
    try:
        scores = {"reward": Score.model_validate(entry.score)} if entry.score else {}
    except ValidationError:  # Another program's score.
        scores = {}
    if not scores and entry.reward is not None and 0 <= entry.reward <= 1:
        scores = {"reward": Score(value=entry.reward)}
    if second is not None:
        scores["second judge"] = second
    return Member(
        entry.id, entry.rollout, scores, entry.reward, entry.advantage, entry.turn_advantages
    )
