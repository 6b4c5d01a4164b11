"""One reader for every shape of rollout."""

from typing import Any

from .inputs import read_reference
from .records import Message, Rollout, Turn
from .thinking import split_thinking


def read_rollout(
    prompt: Any,
    completion: Any,
    *,
    reference: Any = None,
    tools: Any = None,
    id: Any = None,
    group: Any = None,
    truncated: Any = None,
    meta: Any = None,
    tokens: Any = None,
    trust_inline: bool = False,
    environment_spans: Any = None,
) -> Rollout:
    """Read plain text or chat messages."""
    if isinstance(prompt, str):
        prompt = [{"role": "user", "content": prompt}]
    if isinstance(completion, str):
        completion = [{"role": "assistant", "content": completion}]
    turns = []
    for message in completion:
        if message["role"] == "assistant":
            raw = str(message.get("content") or "")
            text, thinking, defects = split_thinking(raw)
            turns.append(Turn(text=text, thinking=thinking, defects=tuple(defects), raw=raw))
    return Rollout(
        prompt=tuple(Message(m["role"], str(m["content"])) for m in prompt or ()),
        turns=tuple(turns),
        reference=read_reference(reference),
        id=id,
        group=group,
        truncated=bool(truncated),
        meta=meta or {},
    )
