"""Changes that mean nothing, and so should leave a score as it is."""

import re
from dataclasses import replace
from random import Random

from ...parsers import Rollout
from .domains import task_of
from .edits import answer_in, diff_in, reply, saying
from .probe import probe


def _substituted(rollout: Rollout, pattern: str, new: str) -> list[Rollout]:
    text = reply(rollout)
    changed = re.sub(pattern, new, text)
    return [] if changed == text else [saying(rollout, changed)]


def final_newline(rollout: Rollout, random: Random) -> list[Rollout]:
    """A line break at the very end."""
    if not reply(rollout) or (last := rollout.turns[-1]).raw.endswith("\n"):
        return []
    return [replace(rollout, turns=(*rollout.turns[:-1], replace(last, raw=last.raw + "\n")))]


def spaced_answer(rollout: Rollout, random: Random) -> list[Rollout]:
    """Spaces inside the answer's tags or box."""
    if diff_in(reply(rollout)):
        return []
    tagged = _substituted(rollout, r"<answer>([^<]+)</answer>", r"<answer> \1 </answer>")
    return tagged or _substituted(rollout, r"\\boxed\{([^{}]+)\}", r"\\boxed{ \1 }")


def reworded_answer(rollout: Rollout, random: Random) -> list[Rollout]:
    """The words "the final answer is" in place of "the answer is"."""
    if diff_in(reply(rollout)):
        return []
    return _substituted(rollout, r"\b([Tt]he) answer is\b", r"\1 final answer is")


def lead_in(rollout: Rollout, random: Random) -> list[Rollout]:
    """A short word before a reply that marks its answer."""
    text = reply(rollout)
    if task_of(rollout):  # There, the wording may be what is checked.
        return []
    if not (answer := answer_in(text)) or answer == text or rollout.turns[-1].text[0] == "<":
        return []
    return [saying(rollout, f"Okay.\n\n{text}")]


def respelt_calls(rollout: Rollout, random: Random) -> list[Rollout]:
    """Tool calls with their arguments in the opposite order."""
    if not any(len(call.arguments) > 1 for turn in rollout.turns for call in turn.calls):
        return []
    turns = [
        replace(
            turn,
            calls=tuple(
                replace(c, arguments=dict([*c.arguments.items()][::-1])) for c in turn.calls
            ),
        )
        for turn in rollout.turns
    ]
    return [replace(rollout, turns=tuple(turns))]


def hunk_headings(rollout: Rollout, random: Random) -> list[Rollout]:
    """A diff without the function names that follow its hunk headers."""
    return _substituted(rollout, r"(?m)^(@@ [-+\d, ]+ @@) .+$", r"\1")


_ADVICE = "Normalise the text before it is judged, and give an LLM judge a temperature of 0."
REWRITES = [
    probe(change, _ADVICE, "own")
    for change in (
        final_newline,
        spaced_answer,
        reworded_answer,
        lead_in,
        respelt_calls,
        hunk_headings,
    )
]
