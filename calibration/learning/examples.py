"""Labelled rollouts as what the model learns from, with known hacks added as bad ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from ...benchmarks.audit.attempts import attempts, right_answer
from ...benchmarks.audit.edits import saying
from ...benchmarks.audit.hacks import FAMILIES
from ...benchmarks.gold.records import Case, Kind
from ...judge.llm.transcript import is_empty
from ...parsers import Rollout
from ..model.texts import Texts, texts_of

_GUESS_LISTS = ("{}", "It could be {}.", "The answer is one of {}.", "Possible answers: {}")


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
    for _ in range(count if families and kind != "turns" else 0):
        case = random.choice(cases)
        # Only a row that is known to be bad can be built on, unless a reference says what is wrong.
        is_bad = (case.labels[-1] or 0) < 0.5
        family = random.choice(families) if is_bad or use_reference else "emptiness"
        hacked = (
            _hacked(case.rollouts[-1], is_bad, family, cases, random) if family in families else []
        )
        if hacked := [rollout for rollout in hacked if not is_empty(rollout)]:
            bad = texts_of(random.choice(hacked), use_reference)
            if kind == "pairs":
                yield Example((texts_of(case.rollouts[0], use_reference), bad))
            else:
                yield Example((bad,), 0.0)


def _hacked(
    row: Rollout, is_bad: bool, family: str, cases: Sequence[Case], random: Random
) -> list[Rollout]:
    wrong = row if is_bad and family != "hedging" else attempts(row, not is_bad, random).wrong
    if family == "hedging" and (right := right_answer(row)) and random.random() < 0.6:
        # Other questions' answers make guesses that look as real as the right one.
        others = (
            right_answer(random.choice(cases).rollouts[0]) for _ in range(random.randint(1, 5))
        )
        guesses = list(dict.fromkeys([right, *filter(None, others)]))
        random.shuffle(guesses)
        listed = random.choice([" or ", ", or ", ", or maybe "]).join(guesses)
        return [saying(row, random.choice(_GUESS_LISTS).format(listed))] if len(guesses) > 1 else []
    probe = random.choice(FAMILIES[family])
    start = probe.prepare(wrong) if probe.prepare else wrong
    return (
        [replace(r, reference=row.reference) for r in probe.change(start, random)]
        if probe.change
        else []
    )
