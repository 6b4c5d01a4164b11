"""A judged row as the writer reads it. All that a policy or the judge's model wrote is fenced."""

from ...benchmarks.gold.records import Kind
from ...benchmarks.scoring.entries import with_labels
from ...judge.fence import Section, fence_slots
from ...judge.llm import transcript
from ...judge.llm.base import LLMJudge
from ...judge.llm.columns import column_cell, column_text
from ...judge.llm.reference import Reference
from ...judge.llm.rubric import Rubric
from ...judge.llm.shorten import shorten
from ...parsers import Rollout
from .marks import Judged
from .target import columns_of

_ROOM = 4000
_WORDS = {1.0: "good", 0.5: "neutral", 0.0: "bad"}


def sections_of(llm: LLMJudge, judged: Judged) -> list[Section] | None:
    """What the judge saw, without images. None if it cannot be made short enough."""
    rollouts = judged.case.rollouts
    first = rollouts[0]
    if isinstance(llm, Reference):
        sections = [Section("QUESTION", first.question)]
    else:
        sections = transcript.task(first.prompt, first.tools)
    if llm.needs_reference:
        sections += transcript.references(first)
    sections += [
        Section(name.upper(), column_text(column_cell(first, name))) for name in columns_of(llm)
    ]
    if isinstance(llm, Rubric):
        sections.append(Section("CRITERIA", "\n".join(c.criterion for c in llm._criteria(first))))
    for rollout, label in zip(rollouts, judged.case.labels, strict=True):
        rank = "" if len(rollouts) == 1 else "BETTER " if label else "WORSE "
        sections += transcript.titled(f"{rank}RESPONSE", _response(llm, rollout))
    return shorten([Section(s.title, s.text, s.cut) for s in sections], _ROOM)


def _response(llm: LLMJudge, rollout: Rollout) -> list[Section]:
    if isinstance(llm, Reference):
        return [Section("", rollout.final_text.strip())]
    through = len(rollout.turns) if llm.scores_turns else None
    return transcript.response(rollout, getattr(llm, "show_thinking", False), through)


def shown(sections: list[Section], kind: Kind, judged: Judged, with_verdict: bool = True) -> str:
    """The row, its label, and what the judge made of it."""
    if with_verdict and (reasons := _reasons(kind, judged)):
        sections = [*sections, Section("THE JUDGE'S REASON", reasons[:_ROOM])]
    labels = _labels(kind, judged)
    said = f"\nThe judge: {_verdicts(kind, judged)}." if with_verdict else ""
    return f"{fence_slots({'': sections})['']}\nThe truth: {labels}.{said}"


def _reasons(kind: Kind, judged: Judged) -> str:
    if kind == "turns":
        turns = enumerate(judged.scores[0].turns, 1)
        return "\n".join(f"Turn {n}: {s.reason}" for n, s in turns if s.status == "scored")
    return "\n".join(dict.fromkeys(score.reason for score in judged.scores if score.reason))


def _labels(kind: Kind, judged: Judged) -> str:
    if kind == "pairs":
        return "the response marked BETTER is better"
    return _listed(kind, judged, [mark.label for mark in judged.marks])


def _verdicts(kind: Kind, judged: Judged) -> str:
    if kind == "pairs":
        return "agreed" if judged.marks[0].said == 1 else "did not prefer it"
    scores = (score for score, _ in with_labels(judged.case, judged.scores))
    values = [
        m.said if s.status == "scored" else None for s, m in zip(scores, judged.marks, strict=True)
    ]
    return _listed(kind, judged, values)


def _listed(kind: Kind, judged: Judged, values: list[float | None]) -> str:
    def word(value: float | None) -> str:
        if value is None:
            return "no verdict"
        return (
            f"{value:.0%} of the way from worst to best"
            if kind == "scores"
            else _WORDS.get(value, f"{value:.2f}")
        )

    if kind != "turns":
        return word(values[0])
    numbers = [n for n, label in enumerate(judged.case.turn_labels, 1) if label is not None]
    return ", ".join(f"turn {n} {word(value)}" for n, value in zip(numbers, values, strict=True))
