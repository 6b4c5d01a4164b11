"""Rows read again from their tokens, which show what a trainer's text and messages leave out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from .._support.warn import warn_once
from ..parsers import DataError, read_rollout
from .batch import Row
from .masks import turn_spans
from .policy import Policy


@dataclass(frozen=True)
class Sampled:
    """One rollout as the loss will see it."""

    ids: Sequence[int]
    mask: Sequence[int]
    """1 where the policy wrote the token."""
    opened: bool
    """Whether the prompt left the policy inside a thought."""

    def __post_init__(self) -> None:
        if len(self.mask) != len(self.ids):
            raise DataError(f"the mask has {len(self.mask)} flags for {len(self.ids)} tokens")
        if not set(map(float, self.mask)) <= {0, 1}:
            raise DataError("the mask must hold 1 where the policy wrote and 0 elsewhere")

    @property
    def turn_tokens(self) -> list[int]:
        # A rollout with none of the policy's tokens is read as one empty turn.
        return [end - start for start, end in turn_spans(self.mask)] or [0]


def count_columns(sampled: Sampled) -> Row:
    return {"completion_tokens": sum(sampled.turn_tokens), "turn_tokens": sampled.turn_tokens}


def is_cut_off(policy: Policy, sampled: Sampled) -> bool:
    return not (len(sampled.ids) and sampled.mask[-1] and policy.is_end(int(sampled.ids[-1])))


def as_text(policy: Policy, sampled: Sampled) -> Row:
    """The completion as text, with the parts of it that the environment wrote."""
    text, spans = "", []
    pairs = zip(map(bool, sampled.mask), sampled.ids, strict=True)
    for by_policy, run in groupby(pairs, lambda pair: pair[0]):
        ids = [token for _, token in run]
        # Whole runs, as one token may hold half a character. An empty one would vanish, and
        # move every later turn's credit to its neighbour.
        piece = (policy.turn_text(ids) if by_policy else policy.decode(ids)) or " "
        if not by_policy:
            spans.append([len(text), len(text) + len(piece)])
        text += piece
    columns = {"completion": text, "environment_spans": spans}
    return columns | policy.columns(sampled.opened) | count_columns(sampled)


def as_messages(policy: Policy, sampled: Sampled, messages: Sequence[Any]) -> Row | None:
    """The messages with the policy's own text in them, or None if they do not fit the mask.

    A trainer's parser may give a thought as the content, or drop a part of it. Its calls are kept,
    as they are the ones that ran.
    """
    spans = turn_spans(sampled.mask)
    places = [index for index, message in enumerate(messages) if is_policys(message)]
    if len(places) != len(spans):
        return None
    written, heard_from = list(messages), 0
    for place, (start, end) in zip(places, spans, strict=True):
        message: Row = {"role": "assistant", "content": policy.turn_text(sampled.ids[start:end])}
        if calls := messages[place].get("tool_calls"):
            message["tool_calls"] = calls
        if start:
            heard = policy.decode(sampled.ids[heard_from:start])
            message["starts_in_thinking"] = policy.leaves_thinking(heard)
        written[place], heard_from = message, end
    return {"completion": written} | policy.columns(sampled.opened)


def as_given(policy: Policy, sampled: Sampled, completion: Any) -> Row:
    """For text or messages of the user's own, from which the thinking may be gone already."""
    closers = policy.markers.of("end_think", "break")
    first = completion if isinstance(completion, str) else _first_text(completion)
    opened = sampled.opened and (
        closers.search(first) is not None or not closers.search(policy.decode(sampled.ids))
    )
    return {"completion": completion} | policy.columns(opened)


def users_messages(policy: Policy, sampled: Sampled, messages: Any) -> Row:
    """The messages if they have a turn for each run of the mask, and else the decoded tokens."""
    if len(read_rollout("", messages, starts_in_thinking=False).turns) == len(sampled.turn_tokens):
        return as_given(policy, sampled, messages)
    warn_once(
        "A rollout's messages do not have one assistant message for each run of 1 in its mask. "
        "Such rollouts are judged from their decoded tokens."
    )
    return as_text(policy, sampled)


def is_policys(message: Any) -> bool:
    return isinstance(message, Mapping) and message.get("role") == "assistant"


def _first_text(messages: Any) -> str:
    is_list = isinstance(messages, Sequence)
    return str(next((m.get("content") for m in messages if is_policys(m)), "")) if is_list else ""
