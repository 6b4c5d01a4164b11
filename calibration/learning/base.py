"""What a model takes over from a base that was itself trained here."""

from pathlib import Path

from ...benchmarks.gold.reader import question_id
from ...benchmarks.gold.records import Gold
from ..model.provenance import trained_questions
from ..model.reward_model import RewardModel
from ..model.step_inputs import LAYOUTS


def has_our_layout(model: RewardModel) -> bool:
    """Whether its `inputs` are a layout of `train`, of any release."""
    return model.inputs != "plain" and model.inputs not in LAYOUTS


def last_model(base: str) -> RewardModel | None:
    """The base as its folder's spec has it, if `train` wrote that folder."""
    if not Path(base).is_dir():
        return None
    model = RewardModel(model=str(Path(base).absolute()))
    return model if has_our_layout(model) else None


def unlearnt(gold: Gold, base: str) -> Gold:
    """Without the questions that the base learnt, on which the new model would look too good."""
    if not (learnt := trained_questions(Path(base))):
        return gold
    return gold.with_cases(c for c in gold.cases if question_id(c.rollouts[0]) not in learnt)
