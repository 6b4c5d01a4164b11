"""A reward for a task of `verifiers.v1`."""

from collections.abc import Awaitable, Callable
from typing import Any

from ..judge.spec import Spec
from .adapter import Adapter

__all__ = ["reward_function"]


def reward_function(judge: Spec = "answer", **options: Any) -> Callable[..., Awaitable[float]]:
    """Make `reward(task, trace)` for a task of the verifiers library.

    The fields of the task's data are the row's columns.

    Args:
        judge: A judge, or any spec that `load` accepts.
        **options: The options of `fairturn.training.reward_function`, except `group_size` and
            `group_column`. Each rollout is scored alone, so `tolerance` is refused, and a failed
            judge raises unless you set `on_failure`.
    """
    adapter = Adapter(judge, **options)
    adapter.refuse_group_needs("verifiers scores each rollout alone")

    async def reward(task: Any, trace: Any) -> float:
        nodes = trace.branches[-1].nodes if trace.branches else []
        messages = [node.message.model_dump(exclude_none=True) for node in nodes]
        # Worked examples in the prompt are assistant messages too, but were not sampled.
        start = next((i for i, node in enumerate(nodes) if node.sampled), len(nodes))
        row = task.model_dump() | {
            "prompt": messages[:start],
            "completion": messages[start:] or "",
            "truncated": trace.is_truncated,
        }
        if trace.tools:
            row["tools"] = [tool.model_dump(exclude_none=True) for tool in trace.tools]
        result = await adapter.reward(row)
        for flag, value in result.flags.items():
            trace.record_metric(f"{adapter.name}/{flag}", value)
        return result.reward

    reward.__name__ = adapter.name
    return reward
