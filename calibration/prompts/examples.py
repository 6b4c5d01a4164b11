"""Labelled rows as a judge's examples, where a label says what the judge should have replied.

Mistakes come first, and the labels take turns. With `explain`, the writer supplies the reason,
unless the pattern matches only a bare verdict.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

from ...benchmarks.gold.records import Case, Kind
from ...judge.errors import SpecError
from ...judge.llm import transcript
from ...judge.llm.base import LLMJudge
from ...judge.llm.columns import column_cell, column_text
from ...judge.llm.general import LLM
from ...judge.llm.ranking import Ranking
from ...judge.llm.reference import Reference
from ...judge.llm.rubric import Rubric
from ...judge.llm.shorten import size
from ...judge.llm.turns import Turns
from ...parsers import Rollout, read_rollout
from .marks import Judged
from .target import changed, columns_of
from .writer import RejectedError, Writer, by_turns

_LONGEST = 2500
_TURN_VERDICTS = {1.0: "yes", 0.5: "partly", 0.0: "no"}

Fields = dict[str, Any]


def with_examples(
    llm: LLMJudge, original: LLMJudge, kind: Kind, seen: Sequence[Judged], most: int, writer: Writer
) -> LLMJudge | None:
    """With the original's examples and some new ones. None if no row can be one."""
    mistakes_first = sorted(seen, key=lambda judged: not judged.is_mistake(kind))
    made = [(judged, _example(llm, kind, judged.case, 0)) for judged in mistakes_first]
    # Some patterns match only a bare verdict, and so leave no room for a reason.
    explains = llm.explain and any(_is_valid(llm, fields, True) for _, fields in made)
    usable = [judged for judged, fields in made if _is_valid(llm, fields, explains)]
    own, added = tuple(getattr(original, "examples", ())), []
    for number, judged in enumerate(by_turns(usable)[:most]):
        reason = {"reason": writer.reason(llm, judged)} if explains else {}
        added.append((_example(llm, kind, judged.case, number) or {}) | reason)
    if not added:
        return None
    try:
        return changed(llm, examples=(*own, *added))
    except SpecError:
        raise RejectedError("they make no valid prompt") from None


def _is_valid(llm: LLMJudge, fields: Fields | None, explains: bool) -> bool:
    if fields is None:
        return False
    try:
        changed(llm, examples=[fields | {"reason": "A reason." * explains}])
    except SpecError:
        return False
    return True


def _example(llm: LLMJudge, kind: Kind, case: Case, number: int) -> Fields | None:
    first = case.rollouts[0]
    task = transcript.task(first.prompt, first.tools)
    if isinstance(llm, Reference):
        task = [transcript.question(first)]
    sections = [*task, *(s for rollout in case.rollouts for s in transcript.response(rollout))]
    references = transcript.references(first) if llm.needs_reference else []
    if len(task) != 1 or size(sections + references) > _LONGEST or any(s.images for s in sections):
        return None
    maker = next((make for type_, make in _MAKERS.items() if isinstance(llm, type_)), None)
    if not (fields := maker and maker(llm, kind, case, number)):
        return None
    reference = {"reference": references[0].text} if references else {}
    return {"prompt": task[0].text, **reference, **fields}


def _for_reference(llm: Reference, kind: Kind, case: Case, number: int) -> Fields | None:
    if kind == "pairs" or case.labels[0] not in (0, 1):  # The better of two need not be right.
        return None
    verdict = "correct" if case.labels[0] else "incorrect"
    return {"completion": case.rollouts[0].final_text.strip(), "verdict": verdict}


def _for_llm(llm: LLM, kind: Kind, case: Case, number: int) -> Fields | None:
    """A label is one grade, so it is no example of several."""
    rollout, label, (scale, *others) = case.rollouts[0], case.labels[0] or 0, llm.scales.values()
    columns = {name: column_text(column_cell(rollout, name)) for name in columns_of(llm)}
    if kind == "pairs" or others or not scale.labels or (text := _plain_reply(rollout)) is None:
        return None
    if sum(map(len, columns.values())) > _LONGEST:
        return None
    verdict = min(scale.labels, key=lambda grade: abs((scale.value(grade) or 0) - label))
    return {"completion": text, "columns": columns, "verdict": verdict}


def _for_rubric(llm: Rubric, kind: Kind, case: Case, number: int) -> Fields | None:
    """A label for the whole does not say which of several criteria were met."""
    criteria, text = llm._criteria(case.rollouts[0]), _plain_reply(case.rollouts[0])
    if kind == "pairs" or case.labels[0] not in (0, 1) or len(criteria) != 1 or text is None:
        return None
    own = {"criteria": criteria} if llm.column else {}
    return {"completion": text, "verdict": (criteria[0].weight > 0) == case.labels[0], **own}


def _for_ranking(llm: Ranking, kind: Kind, case: Case, number: int) -> Fields | None:
    better, worse = (_plain_reply(case.rollouts[case.labels.index(label)]) for label in (1, 0))
    if better is None or worse is None:
        return None
    if number % 2:  # Or the examples would teach that the first is best.
        return {"completions": [worse, better], "verdict": "B"}
    return {"completions": [better, worse], "verdict": "A"}


def _for_turns(llm: Turns, kind: Kind, case: Case, number: int) -> Fields | None:
    rollout = case.rollouts[0]
    labels = [case.turn_labels[n - 1] for n in llm._judged(rollout)]
    verdict = [_TURN_VERDICTS[label] for label in labels if label in _TURN_VERDICTS]
    fields: Fields = {"completion": _messages(rollout)}
    if rollout.has_steps:
        steps = [turn.text for turn in rollout.turns]
        fields = {"completion": "\n\n".join(steps), "steps": steps}
    again = read_rollout(rollout.question, **fields, trust_inline=True)
    if len(verdict) < len(labels) or transcript.response(again) != transcript.response(rollout):
        return None
    return fields | {"verdict": verdict}


def _messages(rollout: Rollout) -> list[Fields]:
    messages: list[Fields] = []
    for turn in rollout.turns:
        calls = [
            {"name": c.name, "arguments": json.dumps(dict(c.arguments), default=str)}
            for c in turn.calls
        ]
        made = {"tool_calls": [{"type": "function", "function": c} for c in calls]} if calls else {}
        messages.append({"role": "assistant", "content": turn.text, **made})
        messages += [{"role": "tool", "content": result.text} for result in turn.results]
        if turn.reply is not None:
            messages.append({"role": "user", "content": turn.reply})
    return messages


def _plain_reply(rollout: Rollout) -> str | None:
    """Its text, if that is all there is to it."""
    sections = transcript.response(rollout)
    return sections[0].text if [section.title for section in sections] == [""] else None


_MAKERS: dict[type[LLMJudge], Callable[[Any, Kind, Case, int], Fields | None]] = {
    LLM: _for_llm,
    Reference: _for_reference,
    Rubric: _for_rubric,
    Ranking: _for_ranking,
    Turns: _for_turns,
}
