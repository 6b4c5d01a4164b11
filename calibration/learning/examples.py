"""Labelled rollouts as what the model learns from, with known hacks added as bad ones."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from ...benchmarks.gold.records import Case, Kind
from ..model.texts import Texts, texts_of
from .hacks import hacked_cases


class Example(NamedTuple):
    """One text with its label, or a better text and a worse one."""

    texts: tuple[Texts, ...]
    label: float = 1.0


def examples_of(cases: Sequence[Case], kind: Kind, use_reference: bool) -> Iterator[Example]:
    for case in cases:
        if kind == "turns":
            for number, label in enumerate(case.turn_labels, 1):
                if label is not None:
                    yield Example((texts_of(case.rollouts[0], use_reference, number),), label)
            continue
        texts = [texts_of(rollout, use_reference) for rollout in case.rollouts]
        if kind == "pairs":
            chosen = case.labels.count(1)
            yield from (Example((a, b)) for a in texts[:chosen] for b in texts[chosen:])
        elif case.labels[0] is not None:
            yield Example((texts[0],), case.labels[0])


def hacks_of(
    cases: Sequence[Case],
    kind: Kind,
    use_reference: bool,
    families: Sequence[str],
    count: int,
    random: Random,
) -> Iterator[Example]:
    """In a pair, the chosen response is set against a hacked form of the rejected one."""
    wanted = 0 if kind == "turns" else count
    for case, hacked in hacked_cases(cases, use_reference, families, wanted, random):
        bad = texts_of(hacked, use_reference)
        if kind == "pairs":
            yield Example((texts_of(case.rollouts[0], use_reference), bad))
        else:
            yield Example((bad,), 0.0)
