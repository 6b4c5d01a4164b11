"""The function that slime's `--custom-rm-path` names. For turn credit, see `slime_turns`."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from .._support.runtime import gather
from ..judge import SpecError
from ..judge.spec import Spec
from ..parsers import DataError
from .adapter import Adapter, Rewarded
from .batch import Row
from .policy import Policy
from .token_rows import Sampled, as_text

__all__ = ["reward_function"]


def reward_function(
    judge: Spec = "answer", *, tokenizer: Any = None, **options: Any
) -> Callable[..., Awaitable[Any]]:
    """Make slime's `reward(args, sample)`, which also takes a list of samples.

    The sample's label is the reference, and its metadata holds the other columns.

    Args:
        judge: A judge, or any spec that `load` accepts.
        tokenizer: The policy's tokenizer, or its name. Rollouts are then read from their tokens,
            and the zeros of `loss_mask` are trusted as the environment's text. Without it, a mask
            that has zeros raises unless you set `trust_inline`.
        **options: The options of `fairturn.training.reward_function`, except `group_size` and
            `group_column`.
    """
    adapter = Adapter(judge, **{"reference_column": "label", **options})
    policy = None if tokenizer is None else adapter.policy(tokenizer)

    async def reward(args: Any, sample: Any, **_: Any) -> Any:
        hides_old_tokens = getattr(args, "mask_offpolicy_in_partial_rollout", False)
        if tokenizer is not None and hides_old_tokens:
            raise SpecError("loss_mask also hides the policy's older tokens: give no tokenizer")
        is_list = isinstance(sample, list)
        samples = sample if is_list else [sample]
        is_masked = any(0 in (one.loss_mask or ()) for one in samples)
        is_vouched = options.get("trust_inline") or hides_old_tokens
        if is_masked and tokenizer is None and not is_vouched:
            raise DataError(
                "loss_mask hides some tokens, which would pass for the policy's own words: "
                "give the policy's tokenizer, or vouch for tagged results with trust_inline"
            )
        rows = [sample_row(one, policy, one.loss_mask) for one in samples]
        if is_list and getattr(args, "group_rm", False):
            results = await adapter.rewards(rows)
        else:
            adapter.refuse_group_needs("slime passes them only with --group-rm")
            results = await gather(map(adapter.reward, rows))
        rewards = [as_reward(args, result) for result in results]
        return rewards if is_list else rewards[0]

    return reward


def as_reward(args: Any, result: Rewarded) -> float | dict[str, float]:
    key = getattr(args, "reward_key", None)
    return {**result.flags, key: result.reward} if key else result.reward


def sample_row(sample: Any, policy: Policy | None, mask: Sequence[int] | None) -> Row:
    length = sample.response_length
    row = dict(sample.metadata or {}) | {
        "prompt": sample.prompt,
        "completion": sample.response,
        "label": sample.label,
        "truncated": sample.status.name == "TRUNCATED",
        "completion_tokens": length if mask is None else sum(mask),
    }
    if policy is not None and sample.tokens:
        start = len(sample.tokens) - length
        opened = policy.opens_thinking(policy.decode(sample.tokens[:start]))
        row |= as_text(policy, Sampled(sample.tokens[start:], mask or [1] * length, opened))
        if mask is None:  # Nothing then says who wrote what.
            del row["environment_spans"], row["turn_tokens"]
    return row
