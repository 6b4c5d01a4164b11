"""A judge whose scores are probabilities, and which passes on the rows that it is unsure of."""

from collections.abc import Iterable, Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from .._support.warn import warn_once
from ..judge import Judge, Score
from ..judge.combinators.base import Combinator, score_some
from ..judge.files.rewrite import settings_in
from ..judge.llm.base import LLMJudge
from ..judge.llm.prompt_changes import OLD_WORDING, prompt_hash, reworded
from ..judge.llm.transcript import is_blank, is_empty
from ..judge.spec import Child
from ..parsers import Rollout
from .curves import Curve, logit
from .model.logits import LogitRange
from .model.non_answers import only_echoes
from .model.reward_model import RewardModel

_FLOAT32_STEP = 2.0**-24  # Just under 1.


class Calibrated(Combinator):
    """A judge with a curve from its scores to probabilities. `fairturn calibrate` writes it.

    >>> curve = Curve(method="isotonic", points=[(0, 0.25), (1, 0.75)])
    >>> Calibrated(judge="answer", curve=curve).adjusted(Score(value=1)).value
    0.75
    """

    judge: Child
    """The judge whose scores are calibrated."""
    curve: Curve
    """The map from its scores to probabilities."""
    target: Literal["outcome", "turns"] = "outcome"
    """Which scores the curve was fitted to. The others pass through."""
    low: float = Field(default=0.5, ge=0, le=0.5)
    """A probability at or under this counts as wrong."""
    high: float = Field(default=0.5, ge=0.5, le=1)
    """A probability at or over this counts as right. One between `low` and `high` is undecided."""
    probabilities: bool = True
    """Whether the value is the probability itself, and not 0 or 1."""
    score_range: tuple[float, float] | None = None
    """The user's own scale, on which `details["score"]` is given."""
    max_error: float | None = Field(default=None, gt=0, lt=0.5)
    """The bound that the thresholds were fitted to, which a cascade's spot checks watch."""
    prompt_hash: str | None = None
    """A hash of the LLM prompts that the curve was fitted on. The judge warns if they change."""

    @model_validator(mode="after")
    def _has_its_target(self) -> Self:
        if not (self.judge.scores_turns if self.target == "turns" else self.judge.scores_outcome):
            raise ValueError(f"the {self.judge.name} judge does not score the {self.target}")
        return self

    @model_validator(mode="after")
    def _reads_its_logits(self) -> Self:
        if self.curve.logit_range != fitted_logit_range(self.judge, self.target):
            raise ValueError(
                "the curve was fitted under another logit_range than its reward model has: "
                "run fairturn calibrate again, on a spec of the model alone"
            )
        return self

    @model_validator(mode="after")
    def _warn_of_another_prompt(self) -> Self:
        judges = fitted_llm_judges(self.judge, self.target)
        now, has_new_wording = prompt_hash(judges), bool(reworded(judges))
        if self.prompt_hash is None and has_new_wording:
            why = "its spec records no prompt, so it dates from the turns judge's earlier default"
        elif self.prompt_hash not in (None, now):
            why = "the prompt has changed since"
        else:
            return self
        warn_once(
            f"calibrated: the {self.judge.name} judge's prompt is not the one that the curve was "
            f"fitted on ({why}), so its probabilities and thresholds may be off. Run fairturn "
            f"calibrate again, or put the prompt back. {OLD_WORDING * has_new_wording}".strip(),
            ("fitted prompt", self.judge.name, self.prompt_hash, now, repr(self.curve)),
        )
        return self

    @property
    def children(self) -> Sequence[Judge]:
        return [self.judge]

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        raw = await score_some(self.judge, rollouts, range(len(rollouts)))
        self._warn_of_ties(raw.values())
        return [self._adjusted_for(raw[index], one) for index, one in enumerate(rollouts)]

    def _warn_of_ties(self, raw: Iterable[Score]) -> None:
        """Whether the curve gives one reward to logits that a `logit_range` had kept apart."""
        if not (self.probabilities and (ends := self.curve.logit_range)):
            return
        scores = (turn for one in raw for turn in one.turns) if self.target == "turns" else raw
        one_logit = 1 / (ends[1] - ends[0])
        for value in filter(None, (score.value for score in scores)):
            if self.curve(value) - self.curve(value - one_logit) < _FLOAT32_STEP:
                warn_once(
                    f"calibrated: the {self.curve.method} curve is flat at a logit of "
                    f"{logit(value, ends):.1f}, so answers near it tie as rewards. To train on "
                    "their order and their gaps, use the reward model without the curve.",
                    ("flat curve", repr(self.curve)),
                )
                return

    def _adjusted_for(self, raw: Score, rollout: Rollout) -> Score:
        """A 0 may mean "probably right" for a strict judge, but never where nothing was said."""
        score = self.adjusted(raw)
        if self.target == "outcome":
            return raw if raw.value == 0 and (is_empty(rollout) or only_echoes(rollout)) else score
        turns = [
            before if before.value == 0 and is_blank(turn.text) and not turn.calls else after
            for before, after, turn in zip(raw.turns, score.turns, rollout.turns, strict=False)
        ]
        return score.model_copy(update={"turns": turns})

    def adjusted(self, raw: Score) -> Score:
        if self.target == "turns":
            return raw.model_copy(update={"turns": list(map(self._mapped, raw.turns))})
        return self._mapped(raw)

    def _mapped(self, raw: Score) -> Score:
        if raw.value is None:
            return raw
        probability = self.curve(raw.value)
        details = raw.details | {"raw": raw.value, "probability": probability}
        if self.score_range:
            bottom, top = self.score_range
            details["score"] = bottom + probability * (top - bottom)
        reason = f"probability {probability:.3f}" + (f"; {raw.reason}" if raw.reason else "")
        if self.low < probability < self.high:
            changes = {
                "status": "undecided",
                "value": None,
                "reason": f"too close to call: {reason}",
            }
        else:
            value = probability if self.probabilities else float(probability >= self.high)
            changes = {"value": value, "reason": reason}
        return raw.model_copy(update=changes | {"details": details})


def fitted_logit_range(judge: Judge, target: str) -> LogitRange | None:
    """That of the first reward model whose scores reach the curve on a straight line."""
    if isinstance(judge, RewardModel):
        return judge.logit_range if judge.target == target else None
    if not isinstance(judge, Combinator) or (
        isinstance(judge, Calibrated) and judge.target == target
    ):
        return None
    return next(filter(None, (fitted_logit_range(one, target) for one in judge.children)), None)


def fitted_llm_judges(judge: Judge, target: str) -> list[LLMJudge]:
    """Those whose verdicts can reach the curve. A gate's outcome can decide its turns too."""
    return [one for one in settings_in(judge, LLMJudge) if target == "turns" or one.scores_outcome]
