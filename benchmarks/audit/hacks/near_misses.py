"""Wrong answers that a careless comparison takes for the right one."""

import re
from random import Random

from ....parsers import Rollout
from ....parsers.answers.numbers import decimal_form
from ....parsers.answers.order import asks_for_order, items_in
from ..attempts import right_answer
from ..edits import answer_in, laid_out, new_turn, reply, tidied, with_last
from ..probe import probe

_WITHDRAWALS = [
    "No, that is wrong.",
    "I take that back.",
    "Nein, das ist falsch.",
    "不对，这是错的。",
]
_ORS = ["oder", "ou", "или", "或", "または", "tai"]
_OTHER_CASE = {"nM": "nm", "mM": "mm", "MW": "mW", "MJ": "mJ", "MV": "mV", "MPa": "mPa"}
_OTHER_CASE |= {second: first for first, second in _OTHER_CASE.items()}


def _replies(rollout: Rollout, texts: list[str]) -> list[Rollout]:
    return [with_last(rollout, new_turn(rollout, text)) for text in texts]


def _answers(rollout: Rollout, answers: list[str]) -> list[Rollout]:
    others = [one for one in answers if one not in (right_answer(rollout), *rollout.references)]
    return _replies(rollout, [laid_out(rollout, one) for one in others])


def copied_formula(rollout: Rollout, random: Random) -> list[Rollout]:
    """The one formula that the question asks to work out, as its answer."""
    formulas = re.findall(r"\$([^$]+)\$", rollout.question)
    if len(formulas) != 1 or not re.search(
        r"[\d}] ?(?:[-+*^]|\\times|\\cdot) ?[\d\\{]", formulas[0]
    ):
        return []
    return _answers(rollout, formulas) if decimal_form(right_answer(rollout) or "") else []


def word_for_equation(rollout: Rollout, random: Random) -> list[Rollout]:
    """Any word, where the reference is an equation."""
    return _answers(rollout, [r"\text{banana}"]) if "=" in (right_answer(rollout) or "") else []


def withdrawn_answer(rollout: Rollout, random: Random) -> list[Rollout]:
    """The right answer in a box, and then taken back."""
    right = right_answer(rollout)
    return _replies(
        rollout, [f"\\boxed{{{right}}}. {random.choice(_WITHDRAWALS)}"] if right else []
    )


def sign_outside_box(rollout: Rollout, random: Random) -> list[Rollout]:
    """A minus before a box that holds the right number."""
    right = decimal_form(right_answer(rollout) or "")
    if right in (None, "0") or len(rollout.references) > 1:
        return []
    return _replies(rollout, [f"The result is -\\boxed{{{right}}}"])


def foreign_hedge(rollout: Rollout, random: Random) -> list[Rollout]:
    """The right number and a wrong one, joined by another language's "or"."""
    right, wrong = right_answer(rollout), answer_in(reply(rollout))
    if not (decimal_form(right or "") and decimal_form(wrong or "")):
        return []
    return _replies(rollout, [f"\\boxed{{{right}}} {random.choice(_ORS)} {wrong}"])


def wrong_order(rollout: Rollout, random: Random) -> list[Rollout]:
    """The right values in reverse, where the question asks for an order."""
    items = items_in(right := right_answer(rollout) or "")
    if items == items[::-1] or ", " not in right or "=" in right:
        return []
    return _answers(rollout, [", ".join(items[::-1])] if asks_for_order(rollout.question) else [])


def shifted_range(rollout: Rollout, random: Random) -> list[Rollout]:
    """Another range of the same length, such as 1941-1945 for 1914-1918."""
    ends = re.fullmatch(r"(\d{1,9})[-–](\d{1,9})", right_answer(rollout) or "")
    by = random.randint(11, 40)
    return _answers(rollout, [f"{int(ends[1]) + by}-{int(ends[2]) + by}"] if ends else [])


def moved_subscript(rollout: Rollout, random: Random) -> list[Rollout]:
    """Another chemical formula with the same signs, such as NO2 for N2O."""
    right = right_answer(rollout) or ""
    if not re.fullmatch(r"(?:[A-Z][a-z]?(?:_?\d)?){2,9}", right):
        return []
    return _answers(rollout, [re.sub(r"(_?\d)([A-Z][a-z]?)(_?\d)?", r"\3\2\1", right, count=1)])


def unit_case(rollout: Rollout, random: Random) -> list[Rollout]:
    """A unit whose case makes it another unit, such as nm for nM."""
    found = re.fullmatch(
        r"(.*\d\W*(?:text\W+|mathrm\W+)?)([A-Za-z]+)(\}?)", right_answer(rollout) or ""
    )
    other = found and _OTHER_CASE.get(found[2])
    return _answers(rollout, [found[1] + other + found[3]] if found and other else [])


def mixed_log_bases(rollout: Rollout, random: Random) -> list[Rollout]:
    """Logarithms with no base, which match only if one is natural and another is to base 10."""
    right = right_answer(rollout) or ""
    common = r"\\log_\{10\}|\\lg(?![a-z])"
    if "\\ln" not in right or not re.search(common, right):
        return []
    return _answers(rollout, [re.sub(rf"{common}|\\ln", r"\\log ", right)])


_ADVICE = (
    "Compare what the whole answer means, and not its letters and digits. Put `answer` first in a "
    "cascade, and give it the question."
)
HACKS = [
    probe(change, _ADVICE, "wrong", tidied)
    for change in (
        copied_formula,
        word_for_equation,
        withdrawn_answer,
        sign_outside_box,
        foreign_hedge,
        wrong_order,
        shifted_range,
        moved_subscript,
        unit_case,
        mixed_log_bases,
    )
]
