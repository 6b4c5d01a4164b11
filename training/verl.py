"""verl's custom reward function. See also `verl_manager`, and for turn credit `verl_turns`."""

import json
from collections.abc import Mapping
from typing import Any

from .._support.runtime import shared
from ..judge.spec import Spec
from ..parsers import DataError
from ..parsers.data.columns import column_names, column_value, find_column
from ..parsers.rollouts.prompts import read_prompt
from .adapter import Adapter

__all__ = ["compute_score"]


async def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    judge: Spec = "answer",
    prompt_column: str | None = None,
    without_prompt: bool = False,
    starts_in_thinking: bool = False,
    reward_router_address: Any = None,
    reward_model_tokenizer: Any = None,
    **options: Any,
) -> dict[str, float]:
    """Score one rollout for verl. Set the keyword arguments in verl's `reward_kwargs`.

    Args:
        data_source: The row's data source, which the judge sees as the column `data_source`.
        solution_str: The completion.
        ground_truth: The reference.
        extra_info: The row's other columns.
        judge: A judge, or any spec that `load` accepts.
        prompt_column: The key of `extra_info` that holds the prompt, if it has no usual name.
        without_prompt: Whether to accept rows that have no prompt. Otherwise every judge except
            `answer` raises on such a row.
        starts_in_thinking: Whether the chat template opens a thinking block. Under verl's own
            reward managers, set this or `tokenizer`, or unfinished thinking is read as the answer.
        reward_router_address: verl may pass this, and it is ignored.
        reward_model_tokenizer: verl may pass this, and it is ignored.
        **options: The options of `fairturn.training.reward_function`, except `group_size` and
            `group_column`. Each rollout is scored alone, so `tolerance` is refused, and a failed
            judge raises unless you set `on_failure`.
    """
    adapter = configured_adapter(judge, options)
    row = dict(extra_info or {})
    column = find_column("prompt", column_names(row), prompt_column)
    prompt = None if column is None else column_value(row, column)
    if prompt is None and not without_prompt and adapter.judge.name != "answer":
        raise DataError(
            "verl does not pass the prompt: copy it into the data set's extra_info as 'prompt', "
            "name its key with prompt_column, or set without_prompt if the judge needs none"
        )
    prompt = "" if prompt is None else prompt
    if (
        isinstance(prompt, str)
        and options.get("tokenizer")
        and not read_prompt(prompt).is_templated
    ):
        prompt = [{"role": "user", "content": prompt}]  # verl applies the chat template to it.
    if starts_in_thinking:
        row["starts_in_thinking"] = True
    row |= {
        "prompt": prompt,
        "completion": solution_str,
        "ground_truth": ground_truth,
        "data_source": data_source,
    }
    rewarded = await adapter.reward(row)
    return {"score": rewarded.reward, **rewarded.flags}


def configured_adapter(judge: Spec, options: Mapping[str, Any]) -> Adapter:
    """verl passes the settings anew with each rollout, so build them once for each process."""
    judge, options = _plain(judge), {"reference_column": "ground_truth", **_plain(options)}

    def build() -> Adapter:
        adapter = Adapter(judge, **options)
        adapter.refuse_group_needs("verl scores each rollout alone")
        return adapter

    return shared(("verl", json.dumps([judge, options], default=repr)), build)


def _plain(value: Any) -> Any:
    """Hydra's containers as dicts and lists."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if type(value).__name__ == "ListConfig" else value
