"""The one LLM judge in a spec, and which of its words are rewritten."""

from typing import Any

from ...benchmarks.gold.records import Gold
from ...judge import Judge
from ...judge.combinators.base import all_in
from ...judge.errors import SpecError
from ...judge.files.estimate import _with_open_gate
from ...judge.files.rewrite import rewrite
from ...judge.llm.base import LLMJudge
from ...judge.llm.columns import PARTS
from ...judge.llm.general import LLM
from ...judge.llm.markers import markers_of
from ...judge.llm.own_format import OwnFormatJudge
from ...judge.llm.prompts import placeholders
from ...judge.llm.turns import Turns
from ...parsers import DataError
from ...parsers.rollouts.image_parts import COLUMNS as IMAGE_COLUMNS
from ..calibrated import Calibrated


class Target:
    def __init__(self, judge: Judge) -> None:
        found = _llm_judges(judge)
        if not found:
            raise SpecError(f"{judge.name} holds no LLM judge, so it has no prompt to tune")
        if any(other != found[0] for other in found):
            raise SpecError(f"{judge.name} holds several LLM judges: tune each in its own spec")
        if any(isinstance(one, Calibrated) and _llm_judges(one) for one in all_in(judge)):
            raise SpecError(
                "a curve holds only for the prompt that it was fitted on: tune the judge inside "
                "the calibrated one, and then calibrate again"
            )
        if isinstance(llm := found[0], OwnFormatJudge) and llm._sent_as != "prompt":
            raise SpecError(f"{llm.preset} has one fixed prompt, which cannot be tuned")
        self.judge, self.llm = judge, found[0]

    def check(self, gold: Gold) -> None:
        if gold.kind == "turns" and not self.llm.scores_turns:
            raise DataError(f"{gold.name} has turn labels, and {self.llm.name} scores no turns")
        if gold.kind != "turns" and not self.llm.scores_outcome:
            raise DataError(
                f"{gold.name} has no turn labels, and {self.llm.name} scores only turns"
            )

    def using(self, llm: LLMJudge) -> Judge:
        """The whole judge, with this in the place of its LLM judge."""
        return rewrite(self.judge, lambda one: llm if isinstance(one, LLMJudge) else one)

    def counting(self, llm: LLMJudge) -> Judge:
        """The same for a dry run."""
        return rewrite(self.using(llm), _with_open_gate)


def _llm_judges(judge: Judge) -> list[LLMJudge]:
    return [one for one in all_in(judge) if isinstance(one, LLMJudge)]


def _is_in_template(llm: LLMJudge) -> bool:
    """Whether the template says how to judge, as no instructions do."""
    is_own = isinstance(llm, LLM) or (isinstance(llm, OwnFormatJudge) and llm._is_free_text)
    return is_own and llm.instructions is None


def wording(llm: LLMJudge) -> str:
    """The words that are rewritten."""
    return llm._template if _is_in_template(llm) else llm._instructions


def fixed_wording(llm: LLMJudge) -> str:
    """What else the judge is told of its task."""
    if isinstance(llm, Turns):
        return llm._wording.question
    texts = [f"{name}: {text}" for name, text in getattr(llm, "texts", {}).items()]
    return "\n".join(texts if _is_in_template(llm) else [llm.template or "", *texts]).strip()


def markers_in(llm: LLMJudge, text: str) -> set[str]:
    """Those of this wording that part the rollout from the rest, where no fence does."""
    is_unfenced = isinstance(llm, OwnFormatJudge) and llm._markers is not None
    return set(markers_of(text)) if is_unfenced and _is_in_template(llm) else set()


def columns_of(llm: LLMJudge) -> list[str]:
    """The row's columns that its template shows."""
    if not isinstance(llm, LLM):
        return []
    return sorted(placeholders(llm._template) - {*PARTS, *IMAGE_COLUMNS, *llm.texts})


def reworded(llm: LLMJudge, text: str) -> LLMJudge:
    changes = {"template" if _is_in_template(llm) else "instructions": text}
    if isinstance(llm, Turns):  # Instructions of one's own would change the default question.
        changes["question"] = llm._wording.question
    return changed(llm, **changes)


def changed(llm: LLMJudge, **changes: Any) -> LLMJudge:
    """Checked as a spec is. Raises `SpecError`."""
    fields = {name: getattr(llm, name) for name in llm.model_fields_set}
    return llm.checked(fields | changes)
