"""A reward function's rows, completed from the tokenizer and the token ids of a call."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from .._support.warn import warn_once
from ..parsers.rollouts.families.family import Family
from .batch import Row
from .policy import Policy
from .token_rows import (
    Sampled,
    as_given,
    as_messages,
    count_columns,
    is_cut_off,
    is_policys,
)

_ENOUGH_TO_TELL = 4
_policies: WeakKeyDictionary[Any, dict[Family | None, Policy]] = WeakKeyDictionary()


def trl_trainer(columns: Mapping[str, Any]) -> Any:
    """TRL does not pass its trainer, but the hooks that it does pass are the trainer's methods."""
    trainer = getattr(columns.get("log_metric"), "__self__", None)
    return trainer if hasattr(getattr(trainer, "processing_class", None), "decode") else None


def trainer_policy(trainer: Any, family: Family | None) -> Policy:
    known = _policies.setdefault(trainer, {})
    if family not in known:
        template = dict(getattr(trainer, "chat_template_kwargs", None) or {})
        if own := getattr(trainer, "chat_template", None):
            template["chat_template"] = own
        end_ids = getattr(trainer, "eos_token_ids", ())
        known[family] = Policy(
            trainer.processing_class, family=family, template=template, end_ids=end_ids
        )
    return known[family]


def offered_tools(trainer: Any, count: int) -> list[list[Any]]:
    """The schemas of the tools that each rollout's prompt offered."""
    if not getattr(trainer, "tools", None):
        return [[]] * count
    from transformers.utils.chat_template_utils import get_json_schema

    offered: dict[Any, Any] = {None: trainer.tools}
    names = [None] * count
    if len(getattr(trainer, "_batch_environments", None) or ()) == count:
        offered, names = trainer._env_tools, trainer._batch_environments
    schemas = {name: list(map(get_json_schema, offered[name])) for name in set(names)}
    return [schemas[name] for name in names]


class Generation(NamedTuple):
    """What is known of how a call's rollouts were made."""

    policy: Policy
    trainer: Any = None

    def complete(self, rows: list[Row], ids: Any, is_users: bool = False) -> None:
        """Add what the tokens show to each row. `is_users` if the user made the messages."""
        if self.trainer is not None:
            for row, tools in zip(rows, offered_tools(self.trainer, len(rows)), strict=True):
                if tools and row.get("tools") is None:
                    row["tools"] = tools
        never_closed = []
        for index, row in enumerate(rows):
            opened = row.get("starts_in_thinking")
            if not isinstance(opened, bool):
                opened = self.policy.opens_thinking(row["prompt"])
            if ids is None:
                row |= self.policy.columns(opened)
                continue
            tokens = [token for token in map(int, ids[index]) if token >= 0]  # -100 is padding.
            sampled = Sampled(tokens, [1] * len(tokens), opened)
            row |= self._columns(row, sampled, is_users)
            if opened and not is_cut_off(self.policy, sampled):
                closers = self.policy.markers.of("end_think", "break")
                never_closed.append(not closers.search(self.policy.decode(tokens)))
        if len(never_closed) >= _ENOUGH_TO_TELL and all(never_closed):
            warn_once(
                "The chat template opens a thought, and no finished completion closes it, so none "
                "has an answer. If thinking was switched off, give reward_function the same "
                "chat_template_kwargs, or starts_in_thinking=False."
            )

    def _columns(self, row: Row, sampled: Sampled, is_users: bool) -> Row:
        policy, completion = self.policy, row["completion"]
        # Spans count the characters of the text as it was given.
        found = (
            None if is_users or row.get("environment_spans") else self._read(completion, sampled)
        )
        if found is None:
            return as_given(policy, sampled, completion)
        if row.get("truncated") is None and row.get("finish_reason") is None:
            found["truncated"] = self._is_cut_off(sampled, completion)
        return found

    def _read(self, completion: Any, sampled: Sampled) -> Row | None:
        """None if the completion is not the trainer's own reading of these tokens."""
        policy = self.policy
        if isinstance(completion, str):
            if not self._fits(completion, sampled.ids, is_parsed=False):
                return None
            text = policy.turn_text(sampled.ids)
            return {"completion": text} | policy.columns(sampled.opened)
        if not isinstance(completion, list) or not all(isinstance(m, Mapping) for m in completion):
            return None
        if (mask := _tool_mask(policy, sampled.ids, completion)) is None:
            return None
        parsers = (getattr(policy.tokenizer, f"response_{n}", None) for n in ("template", "schema"))
        is_parsed = any(parsers) or len(completion) > 1
        said = [message.get("content") or "" for message in completion if is_policys(message)]
        if not all(isinstance(text, str) for text in said):
            return None
        if not self._fits("\n".join(said), sampled.ids, is_parsed):
            return None
        sampled = Sampled(sampled.ids, mask, sampled.opened)
        found = as_messages(policy, sampled, completion)
        return found and found | (count_columns(sampled) if 0 in mask else {})

    def _fits(self, text: str, ids: Sequence[int], is_parsed: bool) -> bool:
        """A function that wraps ours may have changed the text, and wants that judged."""
        stripped = self.policy.tokenizer.decode(ids, skip_special_tokens=True)
        forms = (stripped, self.policy.decode(ids), self.policy.turn_text(ids))
        if is_parsed:
            return all(piece in forms[0] or piece in forms[1] for piece in text.split()[:200])
        return "".join(text.split()) in ["".join(form.split()) for form in forms]

    def _is_cut_off(self, sampled: Sampled, completion: Any) -> bool:
        trainer = self.trainer
        settings = getattr(getattr(trainer, "args", None), "generation_kwargs", None) or {}
        stops_on_text = settings.keys() & {"stop", "stop_strings"}
        if stops_on_text or getattr(trainer, "rollout_func", None):
            if len(sampled.ids) < (getattr(trainer, "max_completion_length", None) or 0):
                return False
        # TRL leaves a call unanswered only when it reaches a limit.
        is_unanswered = getattr(trainer, "tools", None) and completion[-1].get("tool_calls")
        return bool(is_unanswered) or is_cut_off(self.policy, sampled)


def _tool_mask(policy: Policy, ids: Sequence[int], messages: list[Any]) -> list[int] | None:
    """TRL keeps its mask to itself, so find the tokens that the template gives each result."""
    mask, position = [1] * len(ids), 0
    haystack = "".join(map(chr, ids)) if len(messages) > 1 else ""
    for by_policy, run in groupby(messages, is_policys):
        if by_policy:
            continue
        needle = "".join(map(chr, _result_ids(policy, list(run))))
        start = haystack.find(needle, position + 1) if needle else -1
        if start < 0:
            return None
        position = start + len(needle)
        mask[start:position] = [0] * len(needle)
    return mask


def _result_ids(policy: Policy, results: list[Any]) -> list[int]:
    call = {"type": "function", "function": {"name": results[0].get("name"), "arguments": {}}}
    before = [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
    ]
    head, whole = policy.render(before, generate=False).rstrip(), policy.render(before + results)
    if not head or not whole.startswith(head):
        return []
    ids = policy.tokenizer.encode(whole, add_special_tokens=False)
    ids = ids[len(policy.tokenizer.encode(head, add_special_tokens=False)) :]
    return ids[1:] if ids and policy.is_end(ids[0]) else ids  # The policy stopped on that one.
