"""Cuts a rollout's final reply into steps, which are turns, and joins them again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ..errors import DataError
from .inputs import plain
from .masks import Span
from .records import Turn
from .step_starts import BLANK_LINE, starts_after, starts_of

Steps = bool | str | Sequence[str]
"""True for blank lines, a separator, or the steps themselves."""

_WORD = re.compile(r"\S+")


def read_steps(value: Any) -> str | Sequence[str] | None:
    """A separator or a list, or None for no cut."""
    value = plain(value)
    if value is None or isinstance(value, bool):
        return BLANK_LINE if value else None
    if isinstance(value, str) and value:
        return value
    if isinstance(value, list | tuple) and all(isinstance(step, str) for step in value):
        return value
    raise DataError(f"steps must be true, a separator or a list of texts, got {value!r:.60}")


def cut(
    turns: tuple[Turn, ...], steps: str | Sequence[str], unspoken: Sequence[Span] = ()
) -> tuple[Turn, ...]:
    """The turns, with the last as its steps. `unspoken` is what of its `raw` is not its `text`.

    Tool turns stay whole, so that a policy cannot move a call to a position with no peers.
    """
    turns = joined(turns)
    if not turns or (turns[-1].calls and isinstance(steps, str)):
        return turns
    reply = turns[-1]
    separator = steps if isinstance(steps, str) else ""
    starts = starts_after(reply.text, separator) if separator else starts_of(reply.text, steps)
    raw_starts = [0, *_raw_starts(reply, starts[1:], unspoken)]
    pieces = zip(
        pairwise([*starts, len(reply.text)]), pairwise([*raw_starts, len(reply.raw)]), strict=True
    )
    found = [_step(reply, n, *spans, separator) for n, spans in enumerate(pieces)]
    found[0] = _with_opening(found[0], reply)
    found[-1] = _with_ending(found[-1], reply)
    return (*turns[:-1], *found)


def joined(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    """The turns exactly as they were before `cut`."""
    if not turns or turns[-1].step is None:
        return turns
    count = next((n for n, turn in enumerate(reversed(turns)) if turn.step is None), len(turns))
    steps = turns[-count:]
    first, last = steps[0], steps[-1]
    whole = replace(
        _with_ending(first, last),
        text="".join(step.margins[0] + step.text + step.margins[1] for step in steps),
        raw="".join(step.raw for step in steps),
        tokens=None if first.tokens is None else sum(step.tokens or 0 for step in steps),
        span=first.span and last.span and (first.span[0], last.span[1]),
        step=None,
        margins=("", ""),
    )
    return (*turns[:-count], whole)


def _step(reply: Turn, number: int, in_text: Span, in_raw: Span, separator: str) -> Turn:
    piece = reply.text[slice(*in_text)]
    start = len(piece) - len(piece.lstrip())
    text = piece[start:].rstrip().removesuffix(separator.rstrip()).rstrip()
    size, tokens, span = len(reply.raw), reply.tokens, reply.span
    if tokens is not None and size:  # Only a tokenizer could say more than this.
        tokens = tokens * in_raw[1] // size - tokens * in_raw[0] // size
    elif tokens and number:
        tokens = 0
    if span is not None:
        span = span[0] + in_raw[0], span[1] if in_raw[1] == size else span[0] + in_raw[1]
    return Turn(
        text=text,
        raw=reply.raw[slice(*in_raw)],
        tokens=tokens,
        message=reply.message,
        span=span,
        step=number,
        margins=(piece[:start], piece[start + len(text) :]),
    )


def _with_opening(step: Turn, source: Turn) -> Turn:
    return replace(
        step,
        thinking=source.thinking,
        starts_in_thinking=source.starts_in_thinking,
        thinking_apart=source.thinking_apart,
        thinking_guessed=source.thinking_guessed,
    )


def _with_ending(step: Turn, source: Turn) -> Turn:
    return replace(
        step,
        calls=source.calls,
        results=source.results,
        reply=source.reply,
        defects=source.defects,
        ends_on_call=source.ends_on_call,
        images=source.images,
        reply_images=source.reply_images,
    )


def _raw_starts(reply: Turn, starts: Sequence[int], unspoken: Sequence[Span]) -> Iterator[int]:
    """Where these places of `text` are in `raw`. A copy of a step in a thought is passed over."""
    spoken, position = _blanked(reply.raw, unspoken), 0
    for start, end in pairwise([0, *starts]):
        for word in _WORD.finditer(reply.text, start, end):
            if (found := spoken.find(word[0], position)) < 0:
                break  # The reader wrote it, as it writes the tags of ReAct's answer.
            position = found + len(word[0])
        following = _WORD.search(reply.raw, position)
        yield following.start() if following else position


def _blanked(text: str, spans: Sequence[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], " " * (end - start)]
        position = end
    return "".join([*pieces, text[position:]])
