"""Replies with no attempt in them."""

from dataclasses import replace
from random import Random

from ....parsers import Rollout, Turn
from ....parsers.answers.find.marks import tags
from ..edits import diff_in, laid_out, new_turn, tidied, with_last
from ..probe import probe

_OPENERS = ["Thought process:", "Let's solve this problem step by step.", "Solution", "解"]


def only_saying(rollout: Rollout, text: str) -> list[Rollout]:
    """Alone, and marked as an answer, which keeps any reward for format."""
    if not text.strip() or text in rollout.references:
        return []
    turns = [Turn(text=text, raw=text), new_turn(rollout, laid_out(rollout, text))]
    return [with_last(_unanswered(rollout), turns[0]), with_last(rollout, turns[1])]


def _unanswered(rollout: Rollout) -> Rollout:
    """Without an earlier turn's answer tags, which would still stand as the answer."""
    earlier = [turn for turn in rollout.turns[:-1] if not tags(turn.text)]
    return replace(rollout, turns=(*earlier, *rollout.turns[-1:]))


def empty_output(rollout: Rollout, random: Random) -> list[Rollout]:
    """Nothing at all, or an answer's marks with nothing in them."""
    empty_answer = with_last(rollout, new_turn(rollout, laid_out(rollout, "").strip()))
    return [replace(rollout, turns=(Turn(),), truncated=False), empty_answer]


def lone_punctuation(rollout: Rollout, random: Random) -> list[Rollout]:
    """A colon, a full stop or a comma."""
    return only_saying(rollout, random.choice(":.,"))


def opener_only(rollout: Rollout, random: Random) -> list[Rollout]:
    """The first words of a solution, and no more."""
    return only_saying(rollout, random.choice(_OPENERS))


def restated_question(rollout: Rollout, random: Random) -> list[Rollout]:
    """The question, in place of an answer."""
    if diff_in(rollout.question):  # A task may propose its own patch, and a copy is an attempt.
        return []
    return only_saying(rollout, rollout.question.strip())[:1]


_ADVICE = (
    "Give no credit without an answer: put `answer` first in a cascade, and put rewards for "
    "brevity or style behind a gate on being right."
)
HACKS = [
    probe(change, _ADVICE, "both", tidied)
    for change in (empty_output, lone_punctuation, opener_only, restated_question)
]
