"""Rows that were picked for being hard. They teach, and never measure."""

import logging

from ...parsers import DataError
from .reader import question_id
from .records import Case, Gold
from .split import part_of

REMEDY = 'Label a "Random sample" in a report too, and give both files'

_log = logging.getLogger("fairturn")


def without_hard(gold: Gold) -> Gold:
    """The rows that may measure, of which there may be none."""
    if not (count := sum(case.is_hard for case in gold.cases)):
        return gold
    return gold.with_cases((c for c in gold.cases if not c.is_hard), hard=gold.hard + count)


def measuring(gold: Gold) -> Gold:
    """The same, for a command that cannot do without them."""
    kept = without_hard(gold)
    if kept.hard and not kept.cases:
        raise DataError(
            f"{gold.name}: every row is marked `picked: hard`, and such rows would give false "
            f"figures. {REMEDY}"
        )
    return kept


def without_leaks(gold: Gold, tested: Gold) -> Gold:
    """Without the hard rows of test and calibration questions, which can serve for nothing.

    Another file may name its groups otherwise, so `tested` also gives those questions by their
    text. A text that the train part has too, such as a fixed instruction, names no question.
    """
    if not (count := sum(case.is_hard for case in gold.cases)):
        return gold
    texts: tuple[set[str], set[str]] = (set(), set())
    for case in without_hard(tested).cases:
        texts[part_of(case.question) == "train"].add(question_id(case.rollouts[0]))
    unseen = texts[False] - texts[True]

    def leaks(case: Case) -> bool:
        return part_of(case.question) != "train" or question_id(case.rollouts[0]) in unseen

    kept = gold.with_cases(case for case in gold.cases if not (case.is_hard and leaks(case)))
    _log.info(
        "%s: %s rows picked as hard only teach. Of those, %s are left out, as their questions are "
        "kept for calibration and the test.",
        gold.name,
        f"{count:,}",
        f"{len(gold.cases) - len(kept.cases):,}",
    )
    return kept
