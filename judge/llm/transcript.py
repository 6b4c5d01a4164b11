"""A rollout as a judge reads it: titled sections, which `fence` then wraps."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ...parsers import Message, Rollout, ToolCall, Turn
from ...parsers.invisible import is_blank
from ..fence import Cut, Section

_ROLES = {"system": "SYSTEM", "developer": "SYSTEM", "user": "USER", "assistant": "ASSISTANT"}
_IMAGE = "[image]"


def task(prompt: Sequence[Message], tools: Sequence[Any] = ()) -> list[Section]:
    """What the policy was given."""
    sections = [Section("TOOLS ON OFFER", _json(list(tools)), Cut.SECOND)] if tools else []
    if len(prompt) == 1 and prompt[0].role == "user":
        return [*sections, Section("TASK", prompt[0].text, images=prompt[0].images)]
    for message in prompt:
        role = _ROLES.get(message.role)
        cut = Cut.FIRST if role is None else Cut.SECOND if role == "ASSISTANT" else Cut.LAST
        sections.append(
            Section(f"TASK, {role or 'TOOL RESULT'}", message.text, cut, message.images)
        )
    return sections


def question(rollout: Rollout, title: str = "QUESTION") -> Section:
    """The last user message, with every image of the prompt, since it may be about any."""
    images = tuple(image for message in rollout.prompt for image in message.images)
    return Section(title, rollout.question, images=images)


def answer(rollout: Rollout, title: str = "RESPONSE") -> Section:
    """The final text, with the images of the policy's last message."""
    images = rollout.turns[-1].images if rollout.turns else ()
    return Section(title, rollout.final_text.strip() or _IMAGE * bool(images), images=images)


def references(rollout: Rollout) -> list[Section]:
    accepted = [text for text in rollout.references if text.strip()]
    if len(accepted) > 1:
        return [Section("REFERENCE", "\n".join(f"- {text}" for text in accepted))]
    return [Section("REFERENCE", text) for text in accepted]


def response(rollout: Rollout, thinking: bool = False, through: int | None = None) -> list[Section]:
    """What the policy did, and what came back. Each speaker has a section, so none can pose.

    With `through`, it ends with that turn (counted from 1) and its results, and nothing in it
    depends on the later turns. A lone piece of speech has the title "", which `titled` fills.
    """
    turns = rollout.turns[:through]
    sections = [
        Section(f"TURN {number}, {part.title}", part.text, part.cut, part.images)
        for number, turn in enumerate(turns, 1)
        for part in _parts(turn, thinking, final=number == len(turns))
    ]
    if through is None and [s.title for s in sections] == ["TURN 1, ASSISTANT"]:
        sections = [Section("", sections[0].text, images=sections[0].images)]
    if rollout.truncated and len(turns) == len(rollout.turns):
        sections.append(Section("NOTE", "The response was cut off here, at a length limit."))
    return sections


def titled(name: str, sections: Sequence[Section]) -> list[Section]:
    return [s._replace(title=f"{name}, {s.title}" if s.title else name) for s in sections]


def is_empty(rollout: Rollout) -> bool:
    """Whether the policy neither said nor did anything. Thinking alone is nothing."""
    return all(map(is_empty_turn, rollout.turns))


def is_empty_turn(turn: Turn) -> bool:
    return is_blank(turn.text) and not (turn.calls or turn.images)


def _parts(turn: Turn, thinking: bool, final: bool) -> Iterator[Section]:
    # A policy must not hide text from the judge by writing another family's markers around it.
    if (thinking or turn.thinking_guessed) and turn.thinking.strip():
        yield Section("THINKING", turn.thinking.strip(), Cut.SECOND)
    if text := turn.text.strip() or _IMAGE * bool(turn.images):
        answers = final or "</answer>" in text
        yield Section("ASSISTANT", text, Cut.LAST if answers else Cut.SECOND, turn.images)
    for call in turn.calls:
        yield Section("TOOL CALL" if call.valid else "INVALID TOOL CALL", _call(call))
    # What a tool says to an answer, rather than to a call, is the environment's grade.
    graded = not turn.calls and "</answer>" in text
    for result in turn.results:
        if result.trusted and graded:
            continue
        title = "TOOL ERROR" if result.is_error else "TOOL RESULT"
        title = title if result.trusted else "ASSISTANT"
        yield Section(title, result.text, Cut.FIRST, result.images)
    if turn.reply is not None:
        yield Section("USER", turn.reply, Cut.SECOND, turn.reply_images)


def _call(call: ToolCall) -> str:
    return f"{call.name} {_json(dict(call.arguments)) if call.valid else call.raw}".strip()


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
