"""Turn credit in slime, through three of its hooks.

The reward function judges a rollout, and leaves the score in its metadata. The post-process hook
sees the whole batch, so it compares the turns. The advantage hook sees one data-parallel shard,
which cuts groups apart, so it only lays on the tokens what was worked out before.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .._support.runtime import gather
from ..judge import Score, SpecError
from ..judge.spec import Spec
from ..parsers import DataError
from .adapter import Rewarded
from .advantages import token_advantages
from .advantages.gigpo import observations_of
from .log_rows import places_in
from .slime import as_reward, sample_row
from .step_tokens import token_spans, with_token_counts
from .token_rows import Sampled
from .turn_credit import advantages_in_batch, read_settings

__all__ = ["advantages", "turn_credit"]

_KEY = "fairturn"


class Hooks(NamedTuple):
    reward: Callable[..., Awaitable[Any]]
    post_process: Callable[[Any, Sequence[Any]], tuple[list[float], list[float]]]


class _Credit(float):
    """A rollout's advantages by turn. Only `rewards` reaches a shard, and slime logs its mean."""

    by_turn: list[float]
    spans: list[tuple[int, int]]


def turn_credit(judge: Spec, *, tokenizer: Any = None, **settings: Any) -> Hooks:
    """Make slime's reward function and post-process hook for turn credit, as a pair.

    Use them together with the hook `advantages`. slime's raw reward is the outcome, and the whole
    score is in `Sample.metadata["fairturn"]`. Turn credit refuses a missing hook, `--kl-coef`, the
    `ppo` estimator, `--mask-offpolicy-in-partial-rollout` and context parallelism before any judge
    is called. A judge that needs whole groups needs `--group-rm`.

    Args:
        judge: A judge, or any spec that `load` accepts.
        tokenizer: The policy's tokenizer, if it is not the tokenizer of `--hf-checkpoint`.
        **settings: `reference_column`, `family`, `steps` and `log` as for `reward_function`, and
            `method`, `turn_weight`, `discount`, `tolerance`, `require_tool` and `gdpo` as for
            `turn_advantages`. `--disable-grpo-std-normalization` turns `scale` off.
    """
    adapter, options = read_settings(judge, {"reference_column": "label", **settings})

    async def judge_group(args: Any, samples: Sequence[Any]) -> list[Any]:
        policy = adapter.policy(args.hf_checkpoint if tokenizer is None else tokenizer)
        sampled = list(map(_sampled, samples))
        rows = [sample_row(s, policy, own.mask) for s, own in zip(samples, sampled, strict=True)]
        for row in rows:
            row.pop(_KEY, None)
        read = adapter.rollouts(rows)
        spans = [token_spans(policy, *pair) for pair in zip(sampled, read, strict=True)]
        rollouts = list(map(with_token_counts, read, spans))
        scores = await adapter.scores_of(rollouts)
        places = places_in([range(len(rows))], len(rows))
        adapter.function.report(rows, scores, [score.credit for score in scores], {}, places)
        for sample, own, rollout, score in zip(samples, spans, rollouts, scores, strict=True):
            judged = {
                "score": score.model_dump(),
                "observations": [key.hex() for key in observations_of(rollout)],
                "spans": own,  # `remove_sample` clears the mask later.
            }
            sample.metadata = {**(sample.metadata or {}), _KEY: judged}
        return [as_reward(args, Rewarded(score.credit or 0.0, score)) for score in scores]

    async def reward(args: Any, sample: Any, **_: Any) -> Any:
        _check(args)
        samples = sample if isinstance(sample, list) else [sample]
        _require_one_sample_each(samples)
        if samples is sample and getattr(args, "group_rm", False):
            return await judge_group(args, samples)
        if adapter.judge.needs_groups:
            raise SpecError(f"the {adapter.judge.name} judge needs whole groups: pass --group-rm")
        rewards = [own for [own] in await gather(judge_group(args, [one]) for one in samples)]
        return rewards if samples is sample else rewards[0]

    def post_process(args: Any, samples: Sequence[Any]) -> tuple[list[float], list[float]]:
        judged = list(map(_judged, samples))
        scores = [Score.model_validate(one["score"]) for one in judged]
        found = advantages_in_batch(
            scores,
            [one["observations"] for one in judged],
            [sample.group_index for sample in samples],
            replace(options, scale=getattr(args, "grpo_std_normalization", True)),
        )
        credits = [_credit(own, one["spans"]) for own, one in zip(found, judged, strict=True)]
        return [score.credit or 0.0 for score in scores], credits

    return Hooks(reward, post_process)


def advantages(args: Any, rollout_data: dict[str, Any]) -> None:
    """Give each token its turn's advantage. Name this in `--custom-advantage-function-path`.

    Args:
        args: slime's parsed arguments.
        rollout_data: One data-parallel shard. The hook sets its `advantages` and `returns`.
    """
    laid = []
    for credit, mask in zip(rollout_data["rewards"], rollout_data["loss_masks"], strict=True):
        if not isinstance(credit, _Credit):
            raise SpecError(
                "the turn scores did not arrive: --custom-reward-post-process-path must name the "
                "post_process of turn_credit, and its rewards must be passed on as they are"
            )
        by_token = token_advantages(credit.by_turn, spans=credit.spans, length=len(mask))
        laid.append(mask.float().new_tensor(by_token) * mask)
    rollout_data["advantages"], rollout_data["returns"] = laid, list(laid)


def _sampled(sample: Any) -> Sampled:
    length = sample.response_length
    ids = sample.tokens[len(sample.tokens) - length :]
    return Sampled(ids, sample.loss_mask or [1] * length, opened=False)


def _credit(by_turn: list[float], spans: list[tuple[int, int]]) -> float:
    credit = _Credit(sum(by_turn) / len(by_turn))
    credit.by_turn, credit.spans = by_turn, spans
    return credit


def _judged(sample: Any) -> dict[str, Any]:
    if sample.group_index is None:
        raise DataError("a sample has no group_index, so there is nothing to compare it with")
    if judged := (sample.metadata or {}).get(_KEY):
        return judged
    if sample.status.name != "ABORTED":
        raise DataError(
            "a sample has no turn scores: --custom-rm-path must name the reward of turn_credit, "
            "and a custom generate function must leave sample.reward as None"
        )
    aborted = Score.failed("slime aborted the rollout")
    return {"score": aborted.model_dump(), "observations": [None], "spans": [(0, 0)]}


def _require_one_sample_each(samples: Sequence[Any]) -> None:
    nested = any(isinstance(sample, list) for sample in samples)
    if nested or len({sample.index for sample in samples}) < len(samples):
        raise DataError("turn credit needs a generate function that gives one sample per rollout")


def _check(args: Any) -> None:
    """Before any judge is paid."""
    for hook in ("custom_reward_post_process_path", "custom_advantage_function_path"):
        if not getattr(args, hook, None):
            raise SpecError(f"the turn scores would be lost: set --{hook.replace('_', '-')} too")
    if getattr(args, "mask_offpolicy_in_partial_rollout", False):
        raise SpecError("--mask-offpolicy-in-partial-rollout hides turns from the judge")
    if getattr(args, "kl_coef", 0):
        raise SpecError("turn credit would ignore --kl-coef: pass --use-kl-loss instead")
    if getattr(args, "advantage_estimator", None) == "ppo":
        raise SpecError("turn credit uses no critic: pass --advantage-estimator grpo")
    if getattr(args, "context_parallel_size", 1) > 1:
        raise SpecError("turn credit needs whole responses: pass --context-parallel-size 1")
