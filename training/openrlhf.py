"""The `reward_func` of a Python file given to OpenRLHF as `--reward.remote_url`."""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from .._support.runtime import gather, run_sync
from ..judge.spec import Spec
from ..parsers import DataError
from .adapter import Adapter, Rewarded

__all__ = ["reward_function"]

_LEAST_OVERLAP = 16


def reward_function(judge: Spec = "answer", **options: Any) -> Callable[..., dict[str, Any]]:
    """Make OpenRLHF's `reward_func(queries, prompts, labels)`. The label is the reference.

    The prompt is removed from the front of the query, even if the tokenizer changed its spacing or
    cut it on the left.

    >>> reward_function("answer")(["6 * 7? 42"], ["6 * 7?"], ["42"])["rewards"]
    [1.0]

    Args:
        judge: A judge, or any spec that `load` accepts.
        **options: The options of `fairturn.training.reward_function`, except `group_size` and
            `group_column`. Each rollout is scored alone, so `tolerance` is refused, and a failed
            judge raises unless you set `on_failure`.
    """
    adapter = Adapter(judge, **{"reference_column": "label", **options})
    adapter.refuse_group_needs("OpenRLHF scores each rollout alone")

    def reward_func(
        queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any]
    ) -> dict[str, Any]:
        try:
            rows = [
                {"prompt": prompt, "completion": reply_in(query, prompt), "label": label}
                for query, prompt, label in zip(queries, prompts, labels, strict=True)
            ]
            results = run_sync(gather(map(adapter.reward, rows)))
        except Exception:
            # OpenRLHF notes this at info level, and fails later on a reward that is None.
            logging.getLogger("fairturn").exception("No reward for a rollout.")
            raise
        return reply_for(adapter.name, results)

    return reward_func


def reply_for(name: str, results: Sequence[Rewarded]) -> dict[str, Any]:
    logs: dict[str, list[float]] = {}
    for result in results:
        for flag, value in result.flags.items():
            logs.setdefault(f"{name}/{flag}", []).append(value)
    rewards = [result.reward for result in results]
    return {"rewards": rewards, "scores": rewards, "extra_logs": logs}


def reply_in(query: str, prompt: str) -> str:
    """What follows the prompt, which the tokenizer may have respaced, or cut on the left."""
    if query.startswith(prompt):
        return query[len(prompt) :]
    query = unicodedata.normalize("NFC", query).lstrip("\ufffd")  # The cut may split a character.
    asked = "".join(unicodedata.normalize("NFC", prompt).split())
    seen = "".join(query.split())
    opening = seen[: min(_LEAST_OVERLAP, len(asked))]
    start = asked.find(opening)
    while start >= 0 and not seen.startswith(asked[start:]):
        start = asked.find(opening, start + 1)
    if start < 0 or not opening:
        raise DataError("the query does not begin with its prompt, so the reply cannot be found")
    last = next(islice(re.finditer(r"\S", query), len(asked) - start - 1, None))
    return query[last.end() :]
