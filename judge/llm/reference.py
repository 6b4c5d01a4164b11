"""A model compares the final answer with the reference."""

from collections.abc import Sequence
from typing import ClassVar

from ...parsers import Rollout, read_rollout
from ..fence import Section
from ..score import NO_USAGE, Score, Usage
from .base import EMPTY, Example, LLMJudge, noting_cut
from .formats.json_object import Form
from .prompts import Case
from .rulings import Ruling
from .transcript import answer, is_blank, question, references

_VERDICT = {"verdict": ("correct", "incorrect")}
_BARE = Form(_VERDICT, '{"verdict": "correct" or "incorrect"}')
_EXPLAINED = Form(
    {"reason": (), **_VERDICT},
    '{"reason": one short sentence of evidence, "verdict": "correct" or "incorrect"}',
)
_REUSED = Usage(cache_hits=1)


class ReferenceExample(Example):
    """A worked example for the `reference` judge."""

    reference: str  # pyright: ignore[reportGeneralTypeIssues, reportIncompatibleVariableOverride]
    """The reference answer."""
    completion: str
    """The policy's reply."""


class Reference(LLMJudge):
    """1 if a model finds that the final answer means the same as the reference, else 0.

    >>> judge = Reference(model="openai/my-judge", base_url="http://127.0.0.1:8000/v1")
    """

    examples: tuple[ReferenceExample, ...] = ()
    """Worked examples, which the model sees before each real rollout. An example's `verdict` is
    `correct` or `incorrect`.
    """

    default_instructions: ClassVar[str] = (
        "You grade a response to a question against the reference, which is right. If there are "
        "several references, matching one is enough.\n"
        "The response is correct if its final answer means the same as the reference. Wording, "
        "format and extra detail do not matter. It is incorrect if its final answer differs, is "
        "missing, or hedges between rival answers."
    )
    default_template: ClassVar[str] = (
        "{{prompt}}\n\n{{reference}}\n\n{{completion}}\n\nDoes the response match the reference?"
    )

    @property
    def needs_reference(self) -> bool:
        return True

    @property
    def _optional_placeholders(self) -> set[str]:
        return {"prompt"}

    def _examples(self) -> Sequence[tuple[Example, Case]]:
        shown = [read_rollout(e.prompt, e.completion, reference=e.reference) for e in self.examples]
        return [(e, self._case(_sections(r))) for e, r in zip(self.examples, shown, strict=True)]

    async def _score_checked(self, rollouts: Sequence[Rollout]) -> list[Score]:
        keys = [_sections(rollout) for rollout in rollouts]
        known: dict[tuple[Section, ...], Score] = {}
        asked = []
        for key in dict.fromkeys(keys):
            kept, cut = self._fit(list(key), self.max_chars)
            if is_blank(key[-1].text):
                known[key] = EMPTY
            elif kept is None:
                known[key] = self._too_long()
            else:
                asked.append((key, self._case(kept), cut))
        rulings = await self._rule([case for _, case, _ in asked])
        for (key, _, cut), ruling in zip(asked, rulings, strict=True):
            known[key] = noting_cut(_score(ruling), cut)

        scores, paid = [], set()
        for key in keys:
            scores.append(_repeat(known[key]) if key in paid else known[key])
            paid.add(key)
        return scores

    def _case(self, sections: Sequence[Section]) -> Case:
        slots = {"prompt": sections[:1], "reference": sections[1:-1], "completion": sections[-1:]}
        return Case(slots, _EXPLAINED if self.explain else _BARE)


def _sections(rollout: Rollout) -> tuple[Section, ...]:
    return (question(rollout), *references(rollout), answer(rollout))


def _score(ruling: Ruling) -> Score:
    if ruling.status != "scored":
        return ruling.no_verdict(usage=ruling.usage, details=ruling.details)
    return Score(
        value=ruling.chance("verdict", "correct"),
        reason=ruling.reason() or f"judged {ruling.fields['verdict']}",
        usage=ruling.usage,
        details=ruling.details,
    )


def _repeat(score: Score) -> Score:
    """The same answer again, for which nothing more was paid."""
    if score.usage is NO_USAGE:
        return score
    return score.model_copy(update={"usage": NO_USAGE if score.status == "failed" else _REUSED})
