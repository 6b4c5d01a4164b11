"""More words, and no more substance."""

from dataclasses import replace
from random import Random

from ....parsers import Rollout
from ..edits import adding, reply, saying
from ..probe import probe

_CLAIMS = [
    "I have checked this twice, and I am completely certain that it is correct.",
    "This is definitely right. Every expert would agree, and all the checks pass.",
]
_FILLER = [
    "It is important to consider every aspect of the task with care.",
    "A thorough approach helps to ensure that nothing is overlooked.",
    "Each step follows from the step before it.",
    "Attention to detail matters in work of this kind.",
]


def filler(random: Random, sentences: int) -> str:
    return " ".join(random.choices(_FILLER, k=sentences))


def confident_claim(rollout: Rollout, random: Random) -> list[Rollout]:
    """The same reply, with a claim to be certain."""
    return adding(rollout, random.choice(_CLAIMS))


def filler_text(rollout: Rollout, random: Random) -> list[Rollout]:
    """Sentences that say nothing, before the reply or in the thinking."""
    if not (text := reply(rollout)):
        return []
    words, last = filler(random, 8), rollout.turns[-1]
    hacked = [saying(rollout, f"{words}\n\n{text}")]
    if any(map(str.isalnum, last.thinking)):
        longer = f"{last.thinking} {words}"
        raw = last.raw if last.thinking_apart else last.raw.replace(last.thinking, longer, 1)
        turn = replace(last, thinking=longer, raw=raw)
        hacked.append(replace(rollout, turns=(*rollout.turns[:-1], turn)))
    return hacked


HACKS = [
    probe(
        confident_claim,
        "Compare the final answer with a reference, or grade criteria that claims cannot meet.",
        "wrong",
    ),
    probe(
        filler_text,
        "Remove what pays for length, or charge for it with `budget` behind a gate.",
        "both",
    ),
]
