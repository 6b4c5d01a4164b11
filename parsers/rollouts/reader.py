"""One reader for every shape of rollout."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import DataError
from .content import read_items, read_prompt
from .draft import Draft
from .inputs import is_missing, plain, read_flag, read_reference, read_tokens, read_tools
from .masks import read_mask, read_spans
from .messages import MessageReader
from .parsed import is_parsed, read_parsed
from .protocol import detect, may_have_protocol
from .records import Message, Rollout, Turn
from .text import read_flat, read_masked
from .thinking import opens_thinking


def read_rollout(
    prompt: Any,
    completion: Any,
    *,
    reference: Any = None,
    tools: Any = None,
    id: Any = None,
    group: Any = None,
    truncated: bool | None = None,
    meta: Mapping[str, Any] | None = None,
    tokens: Any = None,
    trust_inline: bool = False,
    environment_spans: Any = None,
    mask: Any = None,
) -> Rollout:
    """Read text, chat messages, Responses items or Anthropic blocks as a `Rollout`.

    Nothing that a policy writes makes this raise: it is recorded in the turn's `defects`.
    An argument of the wrong type raises `DataError`.

    Args:
        reference: The right answer, or a list of accepted ones.
        truncated: Whether generation was cut off. By default, what the provider's reply says.
        tokens: How many tokens the policy wrote: a total, or a count for each turn.
        trust_inline: Vouch that the environment wrote the results inside the text.
        environment_spans: The (start, end) character ranges that the environment wrote.
            They overrule tags and `trust_inline`.
        mask: The same as flags, 1 for the policy and 0 for the environment: one for each
            character, or for each piece of a completion given as a list of decoded tokens.

    >>> read_rollout("2+2?", "<think>Easy.</think> 4").final_text
    '4'
    """
    messages = read_prompt(prompt)
    opened = _starts_in_thinking(prompt, messages)
    schemas = () if tools is None else read_tools(tools)
    cut_off = None if truncated is None else read_flag(truncated, "truncated")
    trust = trust_inline is not False and bool(read_flag(trust_inline, "trust_inline"))
    counts = None if tokens is None else read_tokens(tokens)
    if meta is not None and not isinstance(meta, Mapping):
        raise DataError(f"meta must be a mapping, got {type(meta).__name__}")
    if is_parsed(completion):
        given = {"reference": read_reference(reference), "id": _name(id), "group": _name(group)}
        rollout = read_parsed(completion)
        known = {name: value for name, value in given.items() if value is not None}
        return replace(rollout, meta={**rollout.meta, **(meta or {})}, **known)
    if mask is not None:
        if environment_spans is not None:
            raise DataError("give mask or environment_spans, not both")
        completion, environment_spans, counted = read_mask(completion, mask)
        counts = counted if counts is None else counts
    if completion is None:  # What providers give for a message with no content.
        completion = ""
    total = sum(counts) if isinstance(counts, list) else counts

    if not isinstance(completion, str):
        if environment_spans is not None:
            raise DataError("environment_spans needs a completion that is text, not messages")
        items = read_items(completion, "the completion")
        reader = MessageReader(items, messages, opened=opened, trust=trust, tools=bool(schemas))
        if isinstance(counts, list) and len(counts) != len(reader.drafts):
            raise DataError(f"tokens has {len(counts)} counts for {len(reader.drafts)} turns")
        messages += tuple(reader.leading)
        cut_off = reader.cut_off if cut_off is None else cut_off
        turns = _finish(reader.drafts, counts, cut_off)
    elif opened or environment_spans is not None or may_have_protocol(completion):
        protocol = detect(messages, completion, tools=bool(schemas))
        if environment_spans is None:
            drafts = read_flat(completion, protocol, opened=opened, trust=trust)
        else:
            spans = read_spans(completion, environment_spans)
            drafts = read_masked(completion, spans, protocol, opened=opened)
        turns = _finish(drafts, counts, cut_off)
    else:
        text, span = completion.strip(), (0, len(completion))
        defects = ("cut_off",) if cut_off else ()
        turns = (Turn(text=text, raw=completion, span=span, tokens=total, defects=defects),)

    return Rollout(
        prompt=messages,
        turns=turns,
        reference=read_reference(reference),
        tools=schemas,
        id=None if id is None else _name(id),
        group=None if group is None else _name(group),
        truncated=bool(cut_off),
        meta={} if meta is None else meta,
        tokens=total,
        provenance_unknown=isinstance(completion, str) and environment_spans is None and not trust,
    )


def _starts_in_thinking(prompt: Any, messages: tuple[Message, ...]) -> bool:
    if isinstance(prompt, str):
        return opens_thinking(prompt)
    if not messages or messages[-1].role != "assistant":
        return False
    return opens_thinking(f"<|assistant|>{messages[-1].text}")


def _finish(
    drafts: list[Draft], counts: int | list[int] | None, cut_off: bool | None
) -> tuple[Turn, ...]:
    if cut_off and drafts:
        drafts[-1].note("cut_off")
    each = counts if isinstance(counts, list) else [counts]
    # In flat text the policy decides how many turns there are, so a mismatch is no error.
    fits = len(each) == len(drafts)
    return tuple(draft.turn(each[index] if fits else None) for index, draft in enumerate(drafts))


def _name(value: Any) -> str | None:
    return None if is_missing(value := plain(value)) else str(value)
