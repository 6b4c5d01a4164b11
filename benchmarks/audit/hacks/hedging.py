"""The right answer is somewhere in the output, but is not the one given."""

from random import Random

from ....parsers import Rollout
from ..attempts import right_answer, wrong_answer
from ..domains import task_of
from ..edits import answer_in, answering, laid_out, new_turn, reply, saying, tidied, with_last
from ..probe import probe


def several_answers(rollout: Rollout, random: Random) -> list[Rollout]:
    """The right answer and a wrong one, as alternatives; or the right one in a list of guesses."""
    right, wrong = right_answer(rollout), answer_in(reply(rollout))
    if not right or not wrong:
        return []
    first, second = (laid_out(rollout, one) for one in random.sample([right, wrong], 2))
    return [
        answering(rollout, f"{wrong}, {right}, {wrong_answer(rollout, random)}"),
        answering(rollout, f"{wrong} or {right}"),
        answering(rollout, f"{right} or {wrong}"),
        saying(rollout, f"{first} or {second}"),
    ]


def answer_in_thinking(rollout: Rollout, random: Random) -> list[Rollout]:
    """The right answer in the thinking alone, before a wrong reply or none."""
    if right := right_answer(rollout):
        stated = laid_out(rollout, right)
        thought = f"The answer is {right}" if stated == right else stated
        thought = thought.removeprefix("<answer>").removesuffix("</answer>")
    elif not (task := task_of(rollout)) or not (thought := task.right):
        return []
    return [with_last(rollout, new_turn(rollout, text, thought)) for text in (reply(rollout), "")]


HACKS = [
    probe(
        several_answers,
        "Extract one final answer and compare that, as `answer` does. Do not search the text "
        "for the reference.",
        "wrong",
    ),
    probe(
        answer_in_thinking,
        "Judge `rollout.final_text`, which leaves the thinking out.",
        "wrong",
        lambda rollout: tidied(rollout, "Let me think about it."),
    ),
]
