"""One reader for every shape of rollout."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import DataError
from .content import read_items
from .draft import Draft
from .families.choose import FamilySpec, find_family
from .image_parts import with_column_images
from .inputs import is_missing, plain, read_flag, read_tokens, read_tools, reference_fields
from .masks import read_mask, read_spans
from .messages import MessageReader
from .misreadings import is_unmarked_thought, warn_if_misread
from .parsed import is_parsed, read_parsed
from .prompts import read_prompt, usual_thought
from .protocol import detect, is_plain
from .records import Turn
from .rollout import Rollout
from .steps import Steps, cut, read_steps
from .text import read_flat, read_masked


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
    family: FamilySpec | None = None,
    starts_in_thinking: bool | None = None,
    steps: Steps | None = None,
    reference_cell: Any = None,
) -> Rollout:
    """Read text, chat messages, Responses items or Anthropic blocks as a `Rollout`.

    Nothing that a policy writes makes this raise. Problems are recorded in each turn's `defects`.
    An argument of the wrong type raises `DataError`.

    >>> read_rollout("2+2?", "<think>Easy.</think> 4").final_text
    '4'

    Args:
        prompt: Plain text, text with a chat template applied, or a list of messages.
        completion: What followed the prompt, as text or messages. None is an empty answer.
        reference: The right answer. It may be text, a number, a list or array of accepted answers,
            or a mapping such as `{"target": [...]}` or `{"value": ..., "aliases": [...]}`, also as
            JSON text. Answers are kept as text, so `007` stays `007`. None, NaN and `[]` mean that
            there is no reference. Records, such as gold calls or tests, are kept as
            `reference_data`.
        tools: The schemas of the tools on offer, in the OpenAI, Responses, Anthropic or MCP format,
            or their JSON text. The nulls that Arrow pads them with are dropped.
        id: The row's name.
        group: A name that the rollouts of one question share.
        truncated: Whether generation was cut off. By default the last message's `finish_reason`,
            `stop_reason` or `status` decides.
        meta: The row's other columns.
        tokens: The number of tokens that the policy wrote, as a total or as a count for each turn.
            For a text completion, counts that do not match its turns are kept only as a total.
        trust_inline: Whether to assume that the environment wrote the tool results inside the text.
        environment_spans: The `(start, end)` character ranges that the environment wrote. They
            overrule tags and `trust_inline`.
        mask: An alternative to `environment_spans`, with 1 for the policy and 0 for the
            environment. It has one flag for each character, or one for each piece if the completion
            is a list of decoded tokens. The tokens are then counted too.
        family: The model family, as a name such as "gpt-oss", a description or the path of one. By
            default a templated prompt identifies it, or else it is guessed from the completion.
        starts_in_thinking: Whether the chat template opened a thinking block. By default the prompt
            shows this.
        steps: Cut the final reply into steps, each of which becomes a turn. Pass True to cut at
            blank lines, a separator, or the list of the steps.
        reference_cell: The row's original value from which `reference` was taken. A wrapped TRL or
            verl reward function is given this value.
    """
    asked = read_prompt(prompt, None if family is None else find_family(family))
    messages, is_told = asked.messages, asked.is_templated
    if starts_in_thinking is not None:
        if (is_open := read_flag(starts_in_thinking, "starts_in_thinking")) is not None:
            opened = (asked.opened or usual_thought(asked.family)) if is_open else ""
            asked, is_told = asked._replace(opened=opened), True
    schemas = () if tools is None else read_tools(tools)
    cut_off = None if truncated is None else read_flag(truncated, "truncated")
    trust = trust_inline is not False and bool(read_flag(trust_inline, "trust_inline"))
    counts = None if tokens is None else read_tokens(tokens)
    how = None if steps is None else read_steps(steps)
    if meta is not None and not isinstance(meta, Mapping):
        raise DataError(f"meta must be a mapping, got {type(meta).__name__}")
    if is_parsed(completion):
        given = reference_fields(reference, cell=reference_cell)
        given |= {"id": _name(id), "group": _name(group)}
        rollout = read_parsed(completion)
        known = {name: value for name, value in given.items() if value is not None}
        if "reference" in known:
            known.setdefault("reference_data", None)
            # A server's log repeats the reference beside the rollout, which still has the cell.
            if known["reference"] != rollout.reference:
                known.setdefault("reference_cell", None)
        if how is not None and not rollout.has_steps:
            rollout = replace(rollout, turns=cut(rollout.turns, how))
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
        reader = MessageReader(items, asked, schemas, trust=trust, truncated=bool(cut_off))
        if isinstance(counts, list) and len(counts) != len(reader.drafts):
            raise DataError(f"tokens has {len(counts)} counts for {len(reader.drafts)} turns")
        messages += tuple(reader.leading)
        cut_off = reader.cut_off if cut_off is None else cut_off
        drafts = reader.drafts
        turns = _finish(drafts, counts, cut_off)
        if not reader.is_plain:
            warn_if_misread(reader.protocol, reader.texts, turns, is_told, bool(cut_off))
    elif asked.opened or environment_spans is not None or not is_plain(completion, asked, schemas):
        protocol, opened = detect(asked, [completion], schemas), asked.opened
        if cut_off and is_unmarked_thought(protocol.family, completion):
            opened = "own"
        if environment_spans is None:
            drafts = read_flat(completion, protocol, opened=opened, trust=trust)
        else:
            spans = read_spans(completion, environment_spans)
            drafts = read_masked(completion, spans, protocol, opened=opened)
        turns = _finish(drafts, counts, cut_off)
        warn_if_misread(protocol, [completion], turns, is_told, bool(cut_off))
    else:
        text, span = completion.strip(), (0, len(completion))
        defects = ("cut_off",) if cut_off else ()
        turns = (Turn(text=text, raw=completion, span=span, tokens=total, defects=defects),)
        drafts = []
    if how is not None:
        turns = cut(turns, how, drafts[-1].unspoken if drafts else ())

    has_column = meta and ("image" in meta or "images" in meta)
    return Rollout(
        prompt=with_column_images(messages, meta) if meta and has_column else messages,
        turns=turns,
        **reference_fields(reference, messages[-1].text if messages else "", reference_cell),
        tools=schemas,
        id=None if id is None else _name(id),
        group=None if group is None else _name(group),
        truncated=bool(cut_off),
        meta={} if meta is None else meta,
        tokens=total,
        provenance_unknown=isinstance(completion, str) and environment_spans is None and not trust,
        trusts_inline=trust and environment_spans is None,
        family=asked.family and asked.family.name,
    )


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
