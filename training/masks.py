"""A trainer's mask, with 1 on the policy's tokens, as turns and as text."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby
from typing import Any

from ..parsers import DataError
from .batch import Row


def turn_spans(mask: Sequence[int]) -> list[tuple[int, int]]:
    """The start and end of each run of the policy's tokens."""
    flags = mask.tolist() if hasattr(mask, "tolist") else mask  # pyright: ignore[reportAttributeAccessIssue]
    spans, position = [], 0
    for by_policy, run in groupby(flags, bool):
        end = position + len(list(run))
        if by_policy:
            spans.append((position, end))
        position = end
    return spans


def masked_columns(tokenizer: Any, tokens: Sequence[int], mask: Sequence[int]) -> Row:
    """A completion, with the parts that the environment wrote and each turn's token count."""
    if len(tokens) != len(mask):
        raise DataError(f"the mask has {len(mask)} flags for {len(tokens)} tokens")
    text = decode_runs(lambda ids: tokenizer.decode(ids, skip_special_tokens=False), tokens, mask)
    counts = [end - start for start, end in turn_spans(mask)]
    return text | {"completion_tokens": sum(counts), "turn_tokens": counts}


def decode_runs(
    decode: Callable[[list[int]], str],
    tokens: Sequence[int],
    mask: Sequence[int],
    end_ids: Collection[int] = (),
) -> Row:
    """The text and the environment's spans in it, without the `end_ids` that close a turn."""
    text, spans = "", []
    pairs = zip(map(bool, mask), map(int, tokens), strict=True)
    for by_policy, run in groupby(pairs, lambda pair: pair[0]):
        ids = [token for _, token in run]
        while by_policy and ids and ids[-1] in end_ids:
            ids.pop()
        # Whole runs, as one token may hold half a character. An empty one would vanish, and
        # move every later turn's credit to its neighbour.
        piece = decode(ids) or " "
        if not by_policy:
            spans.append([len(text), len(text) + len(piece)])
        text += piece
    return {"completion": text, "environment_spans": spans}
