"""Labelled rollouts as what the model learns from, with known hacks added as bad ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...benchmarks.gold.records import Case, Kind
from ...parsers import Rollout
from ..model.encoding import Inputs
from ..model.findings import plain_verdict, texts_in
from ..model.texts import Texts


class Example(NamedTuple):
    """One text with its label, or a better text and a worse one."""

    texts: tuple[Texts, ...]
    label: float = 1.0

    @property
    def is_easy(self) -> bool:
        """Whether the findings in its text already give its label."""
        return len(self.texts) == 1 and plain_verdict(self.texts[0]) == (self.label >= 0.5)


@dataclass(frozen=True)
class Reader:
    """How a model's examples are made."""

    kind: Kind
    inputs: Inputs
    use_reference: bool

    def examples(self, cases: Sequence[Case]) -> Iterator[Example]:
        for case in cases:
            if self.kind == "turns":
                for number, label in enumerate(case.turn_labels, 1):
                    if label is not None:
                        yield Example((self.texts(case.rollouts[0], number),), label)
            elif self.kind == "pairs":
                texts, chosen = list(map(self.texts, case.rollouts)), case.labels.count(1)
                yield from (Example((a, b)) for a in texts[:chosen] for b in texts[chosen:])
            elif case.labels[0] is not None:
                yield Example((self.texts(case.rollouts[0]),), case.labels[0])

    def bad_examples(self, hacked: Iterable[tuple[Case, Rollout]]) -> list[Example]:
        return [self._bad_example(case, rollout) for case, rollout in hacked]

    def _bad_example(self, case: Case, hacked: Rollout) -> Example:
        """In a pair, the chosen response is set against the hacked form of the rejected one."""
        if self.kind == "pairs":
            return Example((self.texts(case.rollouts[0]), self.texts(hacked)))
        return Example((self.texts(hacked),), 0.0)

    def texts(self, rollout: Rollout, through: int | None = None) -> Texts:
        return texts_in(self.inputs, rollout, self.use_reference, through)
