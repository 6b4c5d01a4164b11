# pyright: reportMissingImports=false, reportPossiblyUnboundVariable=false
"""Turn credit in verl. Importing this registers an agent loop and an advantage estimator.

The loop judges each rollout as it ends and writes the scores into `rm_scores`. The estimator,
which sees whole groups, reads them back.
"""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from .._support.errors import suggest
from ..judge import Score, SpecError
from ..parsers import DataError
from .adapter import Adapter, Rewarded
from .advantages.options import Options
from .policy import Policy
from .token_rows import Sampled, as_text, is_cut_off
from .turn_credit import METHOD_KEYS, marked_advantages
from .verl import configured_adapter
from .verl_marks import Marked, extras_for, read_marks, room_for, write_marks

__all__ = ["TurnScoring"]

_JUDGE_KEYS = ("judge", "reference_column", "log", "family")


def _settings(algorithm: Any, keys: Sequence[str]) -> dict[str, Any]:
    """Some of `algorithm.fairturn`, once all is known to be in order."""
    if algorithm.get("use_kl_in_reward"):
        raise SpecError(
            "algorithm.use_kl_in_reward would overwrite the turn scores: "
            "use actor_rollout_ref.actor.use_kl_loss instead"
        )
    given, known = algorithm.get("fairturn") or {}, (*_JUDGE_KEYS, *METHOD_KEYS)
    if "steps" in given:
        raise SpecError(
            "verl's turn credit cannot mark the steps of one reply: use TurnGRPOTrainer, or "
            "fairturn's reward function with steps and turns='merged'"
        )
    for key in given:
        if key not in known:
            raise SpecError(f"algorithm.fairturn has no setting {key!r}; {suggest(key, known)}")
    return {key: given[key] for key in keys if key in given}


def _options(algorithm: Any) -> Options:
    scale = algorithm.get("norm_adv_by_std_in_grpo", True)
    return Options(scale=scale, **_settings(algorithm, METHOD_KEYS))


def _adapter(config: Any) -> Adapter:
    if config.algorithm.adv_estimator != "fairturn" or not config.trainer.get("use_v1", True):
        raise SpecError(
            "the turn scores would be lost: set algorithm.adv_estimator=fairturn "
            "and trainer.use_v1=true"
        )
    options = _settings(config.algorithm, _JUDGE_KEYS)
    if "judge" not in options:
        raise SpecError("name the judge with +algorithm.fairturn.judge=SPEC")
    # `merged` admits every judge. Only the scores are used, and nothing is merged.
    return configured_adapter(options.pop("judge"), options | {"turns": "merged"})


class TurnScoring:
    """A mixin that gives turn scores to the rollouts of a verl agent loop.

    Put it first among the bases of a loop that returns one output. It reads its settings from
    `algorithm.fairturn`: `judge`, `reference_column`, `family` and `log` as for `reward_function`,
    and `method`, `turn_weight`, `discount`, `tolerance`, `require_tool` and `gdpo` as for
    `turn_advantages`. `algorithm.norm_adv_by_std_in_grpo` sets `scale`.

    The scores travel in `rm_scores`. The outcome is on the last token, and each turn adds a mark
    below 1e-16 that holds its status and its score to six decimals. A response of one token that
    earns a reward has no room for a turn score. `gigpo` also needs a token for each turn, and
    `gdpo` needs, for each part, two tokens and one more for each turn. A response that is too short
    for those is padded with masked tokens.
    """

    config: Any
    rollout_config: Any
    tokenizer: Any

    async def run(self, sampling_params: dict[str, Any], **columns: Any) -> Any:
        adapter, options = _adapter(self.config), _options(self.config.algorithm)
        output = await super().run(sampling_params, **columns)  # pyright: ignore[reportAttributeAccessIssue]
        if isinstance(output, list):
            raise DataError("turn credit needs an agent loop that gives one output per rollout")
        row = self._judged_row(output, columns, adapter.policy(self.tokenizer))
        [rollout] = adapter.rollouts([row])
        [score] = await adapter.scores_of([rollout])
        adapter.function.report([row], [score], [score.credit], {})
        reward = score.credit or 0.0
        info = {"score": reward, **Rewarded(reward, score).flags}
        extras = extras_for(options, score, rollout)
        self._pad(output, room_for(extras, output.response_mask))
        fields = {name: getattr(output, name) for name in output.model_fields_set} | {
            "reward_score": reward,  # With this set, verl calls no reward function of its own.
            "extra_fields": output.extra_fields | {"reward_extra_info": info},
            "marks": write_marks(score, output.response_mask, extras),
        }
        return _ScoredOutput(**fields)

    def _pad(self, output: Any, length: int) -> None:
        """A reply of a few tokens gets masked ones, to carry what the method needs."""
        if (missing := length - len(output.response_ids)) <= 0:
            return
        if length > self.rollout_config.response_length:
            raise SpecError(f"this method needs a response_length of at least {length}")
        output.response_ids = [*output.response_ids, *[self.tokenizer.eos_token_id] * missing]
        output.response_mask = [*output.response_mask, *[0] * missing]
        if output.response_logprobs is not None:
            output.response_logprobs = [*output.response_logprobs, *[0.0] * missing]

    def _judged_row(self, output: Any, columns: dict[str, Any], policy: Policy) -> dict[str, Any]:
        row = dict(columns.get("extra_info") or {})
        if tools := getattr(self, "tool_schemas", None):
            chosen = row.get("tool_selection")
            row["tools"] = [t for t in tools if not chosen or t["function"]["name"] in chosen]
        opened = policy.opens_thinking(policy.decode(output.prompt_ids))
        sampled = Sampled(output.response_ids, output.response_mask, opened)
        is_full = len(sampled.ids) >= self.rollout_config.response_length
        return row | {
            "prompt": list(columns["raw_prompt"]),
            "ground_truth": (columns.get("reward_model") or {}).get("ground_truth"),
            "data_source": columns.get("data_source"),
            "group": columns.get("uid"),
            "truncated": is_full and is_cut_off(policy, sampled),
            **as_text(policy, sampled),
        }


def estimate_advantages(
    token_level_rewards: Any,
    response_mask: Any,
    config: Any,
    index: Sequence[Any],
    **_: Any,
) -> tuple[Any, Any]:
    """`turn_advantages` for each group, laid on the policy's tokens."""
    options = _options(config)
    rows = {
        place: _read(rewards, mask)
        for place, (rewards, mask) in enumerate(
            zip(token_level_rewards, response_mask, strict=True)
        )
        if mask.any() or rewards.any()  # Other rows were added by verl, to fill the batch.
    }
    advantages = marked_advantages(rows, index, options, token_level_rewards)
    advantages *= response_mask
    return advantages, advantages


def _read(rewards: Any, mask: Any) -> Marked:
    row = rewards.tolist()
    if marked := read_marks(row):
        return marked
    if 0 < row[0] <= 1 and not mask[1:].any():  # One token has room for the outcome alone.
        return Marked(Score(value=row[0]), [0])
    raise DataError(
        "a rollout has no turn scores: set actor_rollout_ref.rollout.agent.default_agent_loop, and "
        "the data set's agent_name column if it has one, to fairturn_tool_agent"
    )


if find_spec("verl"):
    from verl.experimental.agent_loop.agent_loop import AgentLoopOutput, register
    from verl.experimental.agent_loop.tool_agent_loop import ToolAgentLoop
    from verl.trainer.ppo.core_algos import register_adv_est

    class _ScoredOutput(AgentLoopOutput):
        marks: list[float]

        def as_dict(self) -> dict[str, Any]:
            fields = super().as_dict()
            fields["rm_scores"] = fields["rm_scores"].new_tensor(fields.pop("marks"))
            return fields

    @register("fairturn_tool_agent")
    class ScoredToolAgentLoop(TurnScoring, ToolAgentLoop):
        """verl's `tool_agent`, with turn scores."""

    register_adv_est("fairturn")(estimate_advantages)
