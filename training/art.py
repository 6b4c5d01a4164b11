"""An `after_each` hook for ART's `gather_trajectory_groups`."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from ..judge.spec import Spec
from .adapter import Adapter
from .batch import Row

__all__ = ["reward_function"]


def reward_function(judge: Spec = "answer", **options: Any) -> Callable[[Any], Awaitable[Any]]:
    """Make a hook for ART that sets the reward of each trajectory in a group.

    The hook returns the group. It reads the metadata of the group and of each trajectory as the
    row's columns.

    Args:
        judge: A judge, or any spec that `load` accepts.
        **options: The options of `fairturn.training.reward_function`, except `group_size` and
            `group_column`.
    """
    adapter = Adapter(judge, **options)

    async def reward(group: Any) -> Any:
        rows = [group.metadata | _row(trajectory) for trajectory in group.trajectories]
        for trajectory, result in zip(group.trajectories, await adapter.rewards(rows), strict=True):
            trajectory.reward = result.reward
            trajectory.metrics.update({f"{adapter.name}/{k}": v for k, v in result.flags.items()})
        return group

    return reward


def _row(trajectory: Any) -> Row:
    history = trajectory.history().as_chat_completions_history()
    messages = list(history.messages)
    # Worked examples in the prompt are assistant messages too, but only the policy's are choices.
    items = trajectory.messages_and_choices
    sampled = [i for i, item in enumerate(items) if not isinstance(item, Mapping)]
    if sampled:
        start, last = sampled[0], items[sampled[-1]]
    elif exchanges := trajectory.exchanges.chat_completions:
        start, last = len(exchanges[0].request["messages"]), exchanges[-1].response.choices[0]
    else:
        roles = [message["role"] for message in messages]
        start, last = [*roles, "assistant"].index("assistant"), None
    row = trajectory.metadata | {"prompt": messages[:start], "completion": messages[start:] or ""}
    if last is not None:
        row["truncated"] = last.finish_reason == "length"
    return row | ({"tools": list(history.tools)} if history.tools else {})
