"""Which of a rollout's turns holds its answer, and whether later turns leave that standing."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..quoted import without_quoted
from .records import ToolCall, Turn
from .sign_offs import is_sign_off

_TAGGED = re.compile(r"(?s)(?:<answer>(?!\s*</answer>))((?:(?!<answer>).)*?)</answer>")
_ANNOUNCED = re.compile(
    r"(?:\\boxed\b|\banswer\b[*_ ]{0,3}(?:is\b|[:=])|^####)\s*+(?!submitted|recorded|saved|sent\b)"
    r"(.{1,200}?)(?=\.\s|\.?$)"
    r"|\A\W{0,4}(-?\d[\d.,/]*)\W{0,4}\Z",
    re.I | re.M,
)
_MOST_HANDED_IN = 4


class Ending(NamedTuple):
    answering: str = ""
    """The text of the turn that gives the answer."""
    later: tuple[str, ...] = ()
    """What the policy said in the turns after it."""
    stands: bool = True
    """Whether all that is only a sign-off, with no other candidate and no doubt."""
    handed_in: tuple[str, ...] = ()
    """The answers that calls were given in another spelling. They must be right too."""

    @property
    def text(self) -> str:
        return "\n".join([self.answering, *self.later])


def ending_of(turns: Sequence[Turn], question: str = "") -> Ending:
    """A sentence that restates the answer may use the words of the `question`."""
    if len(turns) == 1 and not turns[0].calls:
        return Ending(turns[0].text)
    first = max((i + 1 for i, turn in enumerate(turns[:-1]) if turn.reply is not None), default=0)
    backwards = range(len(turns) - 1, first - 1, -1)
    for index in backwards:
        if "</answer>" in (text := turns[index].text) and (tag := _last_tag(text)) is not None:
            return _from(turns, index, tag, question)
    unfinished = {"cut_off", "unclosed_thinking"}
    if turns and not turns[-1].ends_on_call and unfinished.isdisjoint(turns[-1].defects):
        for index in backwards:
            if found := list(_ANNOUNCED.finditer(turns[index].text)):
                ending = _from(turns, index, found[-1][1] or found[-1][2], "")
                if ending.stands:
                    return ending
                break
    for back, turn in enumerate(reversed(turns)):
        if not turn.ends_on_call:
            return Ending(turn.text if not back or turn.reply is not None else "")
    return Ending()


def _last_tag(text: str) -> str | None:
    found = list(_TAGGED.finditer(without_quoted(text)))
    return text[slice(*found[-1].span(1))] if found else None


def _from(turns: Sequence[Turn], index: int, answer: str, question: str) -> Ending:
    later = tuple(turn.text for turn in turns[index + 1 :] if turn.text)
    calls = [call for turn in turns[index:] for call in turn.calls]
    if not calls and not later:
        return Ending(turns[index].text)
    tools = " ".join({call.name for call in calls})
    handed_in = dict.fromkeys(text for call in calls for text in _answers_in(call))
    others = tuple(text for text in handed_in if text.strip() != answer.strip())
    stands = len(others) <= _MOST_HANDED_IN and is_sign_off(
        "\n".join(later), answer, question, tools
    )
    return Ending(turns[index].text, later, stands, others)


def _answers_in(call: ToolCall) -> list[str]:
    """The arguments that are named as answers, or the only one of a tool that is."""
    takes_one = len(call.arguments) == 1 and "answer" in call.name.lower()
    return [
        str(value)
        for key, value in call.arguments.items()
        if (takes_one or key.lower().endswith("answer")) and type(value) in (str, int, float)
    ]
