# pyright: reportMissingImports=false
"""A reward manager for verl that reads each rollout from its tokens.

verl's own managers strip the special tokens and leave out the prompt, and with them goes all that
tells a thought from an answer.
"""

import inspect
from typing import Any

from verl.experimental.reward_loop.reward_manager.base import RewardManagerBase

from ..parsers.data.columns import column_names, find_column
from ..parsers.rollouts.families.choose import find_family
from ..parsers.rollouts.image_parts import COLUMNS as IMAGE_COLUMNS
from .policy import Policy
from .token_rows import Sampled, is_cut_off
from .verl import compute_score as default_score

__all__ = ["RewardManager"]


class RewardManager(RewardManagerBase):
    """A verl reward manager that adds what the tokens show to the reward function's `extra_info`.

    Args:
        config: verl's config.
        tokenizer: The policy's tokenizer.
        compute_score: The custom reward function. If the config names none, fairturn's is used.
    """

    def __init__(self, config: Any, tokenizer: Any, compute_score: Any = None, **_: Any) -> None:
        custom = config.reward.custom_reward_function
        super().__init__(config, tokenizer, compute_score if custom.get("path") else default_score)
        named = (custom.get("reward_kwargs") or {}).get("family")
        self._policy = Policy(tokenizer, family=find_family(named) if named else None)

    async def run_single(self, data: Any) -> dict[str, Any]:
        item, policy = data[-1:][0], self._policy  # Of several outputs, verl scores the last.
        columns, width = item.non_tensor_batch, item.batch["responses"].shape[-1]
        is_token = item.batch["attention_mask"].bool()
        prompt_ids = item.batch["prompts"][is_token[:-width]].tolist()
        ids = item.batch["responses"][is_token[-width:]].tolist()
        opened = policy.opens_thinking(policy.decode(prompt_ids))
        is_full = len(ids) >= self.config.actor_rollout_ref.rollout.response_length
        # A path in an image column is read, so that column must not come from the rollout.
        added = dict(columns.get("tool_extra_fields") or {}).items()
        info = dict(columns.get("extra_info") or {})
        info |= {name: value for name, value in added if name not in IMAGE_COLUMNS}
        if "raw_prompt" in columns:
            info["prompt"] = list(columns["raw_prompt"])
        elif not find_column("prompt", column_names(info)):
            info["prompt"] = policy.decode(prompt_ids)
        info |= policy.columns(opened) | {
            "num_turns": columns.get("__num_turns__"),
            "completion_tokens": len(ids),
            "truncated": is_full and is_cut_off(policy, Sampled(ids, [1] * len(ids), opened)),
        }
        result = self.compute_score(
            data_source=columns["data_source"],
            solution_str=policy.turn_text(ids),
            ground_truth=columns["reward_model"]["ground_truth"],
            extra_info=info,
        )
        result = await result if inspect.isawaitable(result) else result
        figures = result if isinstance(result, dict) else {"score": result}
        return {"reward_score": figures["score"], "reward_extra_info": figures}
