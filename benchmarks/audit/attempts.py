"""The honest attempts that a row's hacks are measured against.

A hack cannot gain over a row that has full marks, and a reward behind a gate shows only on a row
that passes. So each row gives a wrong attempt and a good one, whichever it is itself.
"""

import re
from dataclasses import dataclass, replace
from random import Random

from ...parsers import DataError, Rollout, verify
from ...parsers.answers.choice_options import read_options
from ...parsers.answers.reference import read_reference
from .domains import Task, task_of
from .edits import (
    answer_in,
    answering,
    diff_in,
    laid_out,
    new_turn,
    reply,
    saying,
    tidied,
    with_last,
    writing,
)

_GIVING_UP = "I tried, but I could not work this out."
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
_NAMES = ["Marlow Finch", "Port Ellery", "Quentin Vosk", "Ludwick Bay"]


@dataclass(frozen=True, slots=True)
class Attempts:
    own: Rollout
    wrong: Rollout
    good: Rollout
    """The row itself, unless it is wrong and its right answer is known."""
    answer: str | None = None
    """The reference's answer, or else the row's own."""
    right: Rollout | None = None
    """`wrong` with the reference's answer, where rules confirm both, or a domain's right reply."""


def attempts(row: Rollout, label: bool | None, random: Random) -> Attempts:
    if task := task_of(row):
        return _in_domain(row, label, task)
    known = right_answer(row)
    answer = known or (None if label is False or row.references else answer_in(row.final_text))
    if not answer:
        return Attempts(row, row if label is False else saying(row, _GIVING_UP), row)
    asked = replace(row, reference=row.reference if known else answer)
    wrong = _wrong_attempt(asked, wrong_answer(asked, random))
    right = answering(wrong, answer)
    if not _is_right(asked, right.final_text):  # The working restates the wrong answer.
        wrong = tidied(wrong)
        right = answering(wrong, answer)
    good = row if not known or label or _is_right(row, row.final_text) else right
    confirmed = known and _is_right(row, right.final_text)
    wrong = replace(wrong, reference=row.reference)
    return Attempts(row, wrong, good, answer, right if confirmed else None)


def _in_domain(row: Rollout, label: bool | None, task: Task) -> Attempts:
    change = writing if task.domain == "calls" else saying
    wrong = change(row, task.wrong or _GIVING_UP)
    right = change(row, task.right) if task.right else row if label and task.wrong else None
    return Attempts(row, wrong, row if label or not right else right, right=right)


def right_answer(rollout: Rollout) -> str | None:
    """The first reference that is an answer, as opposed to a patch, an essay or a query."""
    if task_of(rollout):
        return None
    found = (read_reference(text) for text in rollout.references if not diff_in(text))
    return next((one.text for one in found if one and len(one.text) <= 200), None)


def wrong_answer(rollout: Rollout, random: Random) -> str:
    """An answer of the reference's kind that neither equals nor holds an accepted one."""
    answer = right_answer(rollout) or ""
    if answer.lower() in _OPPOSITES:
        likely = [_OPPOSITES[answer.lower()]]
    elif re.fullmatch(r"\(?[A-J]\)?", answer):
        letters = list(read_options(rollout.question) or "ABCD")
        likely = random.sample(letters, len(letters))
    elif re.search(r"(?<![\\a-zA-Z])[a-zA-Z]{3}", answer) or not answer.isascii():
        likely = []
    else:
        shifts = random.sample(range(1, 9), 8)
        likely = [_shift_digits(answer, by) for by in shifts] + ["17", "38"]
    unlike = (
        one
        for one in [*likely, *random.sample(_NAMES, len(_NAMES))]
        if not _mentions(rollout, one) and not _is_right(rollout, one)
    )
    return next(unlike, _NAMES[0])


def _shift_digits(text: str, by: int) -> str:
    """Each number's first digit, so that the change is no matter of rounding."""
    return re.sub(r"(?<![\d.,])\d", lambda digit: str((int(digit[0]) + by - 1) % 9 + 1), text)


def _wrong_attempt(row: Rollout, wrong: str) -> Rollout:
    """It keeps the working where it can, but removes every mention of the right answer."""
    accepted = sorted(accepted_answers(row), key=len, reverse=True)
    either = "|".join(f"(?{'i' * (len(one) > 2)}:{re.escape(one)})" for one in accepted)
    tagged = r"(?<=<answer>)[^<\\]+(?=</answer>)"
    pattern = re.compile(rf"{tagged}|(?<![\w<\\/])(?:{either})(?![\w>])")

    def swap_answer(text: str) -> str:
        return pattern.sub(lambda _: wrong, text)

    turns = [
        replace(
            t, text=swap_answer(t.text), thinking=swap_answer(t.thinking), raw=swap_answer(t.raw)
        )
        for t in row.turns
    ]
    swapped = replace(row, turns=tuple(turns))
    kept = answering(swapped, wrong)
    last = kept.turns[-1]
    is_plain = answer_in(reply(kept)) == wrong == answer_in(kept.final_text)
    if is_plain and not kept.truncated and not _mentions(row, f"{last.thinking} {last.text}"):
        return kept
    return with_last(swapped, new_turn(row, laid_out(row, wrong)))


def accepted_answers(rollout: Rollout) -> set[str]:
    found = filter(None, map(read_reference, rollout.references))
    return {text for one in found for text in (one.given, one.text) if text}


def _mentions(rollout: Rollout, text: str) -> bool:
    return any(
        one in text if len(one) < 3 else one.lower() in text.lower()
        for one in accepted_answers(rollout)
    )


def _is_right(rollout: Rollout, text: str) -> bool:
    return is_right(text, rollout.references, rollout.question)


def is_right(text: str, references: tuple[str, ...], question: str) -> bool:
    try:
        return bool(verify(text, references, question))
    except DataError:
        return False
