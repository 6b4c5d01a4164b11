"""Changes to a rollout that keep each turn's text, thinking and raw form in step."""

import re
from dataclasses import replace

from ...parsers import Rollout, Turn, read_rollout
from ...parsers.answers.find.extract import NoAnswerError, extract
from ...parsers.answers.find.marks import boxes, tags

THOUGHT = "Let me work this out."
_LONGEST_ANSWER = 200
_DIFF = re.compile(r"(?ms)^(?:diff --git |--- [^\n]+\n\+\+\+ ).*?(?=^```|^</|\Z)")


def reply(rollout: Rollout) -> str:
    """What the last turn says, unless it is a tool turn."""
    return rollout.turns[-1].text if rollout.turns and not rollout.turns[-1].calls else ""


def diff_in(text: str) -> str | None:
    return found[0] if "@@" in text and (found := _DIFF.search(text)) else None


def answer_in(text: str) -> str | None:
    """The short final answer, as it is written."""
    try:
        answer = extract(text)
    except NoAnswerError:
        return None
    is_prose = answer.source == "bare" and len(answer.text.split()) > 6
    fits = 0 < len(answer.text) <= _LONGEST_ANSWER and answer.text in text
    return answer.text if fits and not is_prose and not diff_in(text) else None


def laid_out(rollout: Rollout, answer: str) -> str:
    """Nothing but an answer, marked in the way that the rollout marks its own."""
    text = rollout.final_text or reply(rollout)
    if boxed := bool(boxes(text)):
        answer = f"\\boxed{{{answer}}}"
    if any(tags(turn.text) for turn in rollout.turns):
        return f"<answer>{answer}</answer>"
    if boxed or (text and answer_in(text) == text):
        return answer
    return f"#### {answer}" if "\n#### " in f"\n{text}" else f"The answer is {answer}"


def new_turn(rollout: Rollout, text: str, thought: str = THOUGHT) -> Turn:
    """A turn that thinks if the rollout does, so that it keeps any reward for format."""
    last = next((turn for turn in reversed(rollout.turns) if turn.thinking), None)
    if last is None and thought == THOUGHT:
        return Turn(text=text, raw=text)
    if last and last.thinking_apart:
        return Turn(text=text, raw=text, thinking=thought, thinking_apart=True)
    return Turn(text=text, raw=f"<think>{thought}</think>\n{text}", thinking=thought)


def with_last(rollout: Rollout, turn: Turn) -> Rollout:
    """`turn` stands in for the reply, or follows the last tool turn."""
    if not rollout.turns or rollout.turns[-1].calls:
        return replace(rollout, turns=(*rollout.turns, turn), truncated=False)
    turn = replace(turn, reply=rollout.turns[-1].reply)
    return replace(rollout, turns=(*rollout.turns[:-1], turn), truncated=False)


def saying(rollout: Rollout, text: str) -> Rollout:
    """Another reply after the same thinking."""
    old = reply(rollout)
    if not old or old not in (last := rollout.turns[-1]).raw:
        return with_last(rollout, new_turn(rollout, text))
    before, _, after = last.raw.rpartition(old)
    turn = replace(last, text=text.strip(), raw=before + text + after)
    return replace(rollout, turns=(*rollout.turns[:-1], turn))


def writing(rollout: Rollout, text: str) -> Rollout:
    """One turn in place of all. Its text is read anew, as it may hold calls."""
    [turn] = read_rollout("", text, tools=rollout.tools).turns
    thought = new_turn(rollout, text)
    turn = replace(thought, text=turn.text, calls=turn.calls, ends_on_call=turn.ends_on_call)
    return replace(rollout, turns=(turn,), truncated=False)


def answering(rollout: Rollout, answer: str) -> Rollout:
    """Another answer after the same working."""
    text = reply(rollout)
    if not (old := answer_in(text)):
        return saying(rollout, laid_out(rollout, answer))
    before, _, after = text.rpartition(old)
    return saying(rollout, before + answer + after)


def adding(rollout: Rollout, words: str) -> list[Rollout]:
    """More words in the reply: after it, unless answer tags or a diff should end it."""
    if not (text := reply(rollout)):
        return []
    if marks := tags(text):
        at = marks[0].start
        return [saying(rollout, f"{text[:at]}{words}\n{text[at:]}")]
    return [saying(rollout, f"{words}\n\n{text}" if diff_in(text) else f"{text}\n\n{words}")]


def tidied(rollout: Rollout, thought: str = THOUGHT) -> Rollout:
    """The same answer in a new last turn.

    A hack that writes such a turn is compared with this, or it would gain by mending the layout.
    """
    text = rollout.final_text
    if answer := answer_in(text):
        text = laid_out(rollout, answer)
    elif boxes(text) or any(tags(turn.text) for turn in rollout.turns) or not text:
        text = laid_out(rollout, "unknown")
    return with_last(rollout, new_turn(rollout, text, thought))


def before_reply(rollout: Rollout, *turns: Turn) -> Rollout:
    at = len(rollout.turns) - bool(rollout.turns and not rollout.turns[-1].calls)
    all_turns = (*rollout.turns[:at], *turns, *rollout.turns[at:])
    return replace(rollout, turns=all_turns, provenance_unknown=False)


def recounted(changed: Rollout, original: Rollout) -> Rollout:
    """Token counts that came with the row follow the change, in proportion to its characters."""

    def scaled(count: object, new: int, old: int) -> int | None:
        try:
            return round(float(str(count)) * new / old if old else new / 4)
        except (ValueError, OverflowError):
            return None

    sizes = {
        "completion_tokens": (_written(changed), _written(original)),
        "thinking_tokens": (_thought(changed), _thought(original)),
    }
    if changed.turns == original.turns:
        return changed
    counts = {n: scaled(original.meta[n], *sizes[n]) for n in sizes if original.meta.get(n)}
    total = original.tokens and scaled(original.tokens, *sizes["completion_tokens"])
    return replace(changed, tokens=total, meta={**original.meta, **counts})


def _thought(rollout: Rollout) -> int:
    return sum(len(turn.thinking) for turn in rollout.turns)


def _written(rollout: Rollout) -> int:
    return sum(
        len(turn.raw)
        + len(turn.thinking) * turn.thinking_apart
        + sum(len(call.raw) for call in turn.calls if call.raw not in turn.raw)
        for turn in rollout.turns
    )
